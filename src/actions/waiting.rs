//! WaitFor.

use crate::api::proto::{WaitForRequest, WaitForResponse};
use crate::call::Call;
use crate::error::{Error, Result};
use crate::page::bridge::operations::{Exists, IsVisible};
use crate::page::find::Search;
use crate::page::{Tab, bridge, navigation, script};
use crate::url_pattern;
use crate::words::choose;

#[derive(Clone, Copy)]
enum State {
    Visible,
    Hidden,
    Attached,
    Detached,
}

const STATES: &[(&str, State)] = &[
    ("visible", State::Visible),
    ("hidden", State::Hidden),
    ("attached", State::Attached),
    ("detached", State::Detached),
];

pub async fn wait_for(call: &Call, tab: &Tab, request: WaitForRequest) -> Result<WaitForResponse> {
    let state = choose("state", &request.state, STATES)?.unwrap_or(State::Visible);
    let mut element = None;
    match (request.selector.as_str(), request.url.as_str(), request.script.as_str()) {
        (selector, "", "") if !selector.is_empty() => {
            let mut search = Search::new(call, tab, &selector.parse()?)?;
            match state {
                State::Visible => element = Some(search.run(IsVisible {}).await?.element),
                State::Attached => element = Some(search.run(Exists {}).await?.element),
                State::Hidden => search.until_not(IsVisible {}, "visible").await?,
                State::Detached => search.until_not(Exists {}, "in the page").await?,
            }
        }
        ("", pattern, "") if !pattern.is_empty() => {
            navigation::reach_url(call, tab, |url| url_pattern::matches(pattern, url)).await?
        }
        ("", "", script) if !script.is_empty() => script::until_truthy(call, tab, script).await?,
        _ => return Err(Error::invalid("give one of selector, url and script")),
    }
    // That an element is nowhere is a statement about all frames.
    let notice = bridge::passed_over(tab).filter(|_| element.is_none()).unwrap_or_default();
    Ok(WaitForResponse { element, notice, ..Default::default() })
}
