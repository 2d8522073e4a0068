//! WaitFor.

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::api::proto::{WaitForRequest, WaitForResponse};
use crate::call::Call;
use crate::error::{Error, Result};
use crate::page::{Operation, Search, Tab};
use crate::words::{choose, fits};

/// For each state: the page's test, and how to say that it still passes when it should not.
const STATES: &[(&str, (Operation, Option<&str>))] = &[
    ("visible", (Operation::Visible, None)),
    ("hidden", (Operation::Visible, Some("visible"))),
    ("attached", (Operation::Exists, None)),
    ("detached", (Operation::Exists, Some("in the page"))),
];

pub async fn wait_for(call: &Call, tab: &Tab, request: WaitForRequest) -> Result<WaitForResponse> {
    let state = choose("state", &request.state, STATES)?.unwrap_or(STATES[0].1);
    let mut element = None;
    match (request.selector.as_str(), request.url.as_str(), request.script.as_str()) {
        (selector, "", "") if !selector.is_empty() => {
            let mut search = Search::new(tab, call, &selector.parse()?)?;
            match state {
                (test, None) => element = Some(search.run::<IgnoredAny>(test, Value::Null).await?.element),
                (test, Some(still)) => search.until_not(test, still).await?,
            }
        }
        ("", pattern, "") if !pattern.is_empty() => tab.reach_url(call, |url| url_matches(pattern, url)).await?,
        ("", "", script) if !script.is_empty() => tab.until_truthy(call, script).await?,
        _ => return Err(Error::invalid("give one of selector, url and script")),
    }
    Ok(WaitForResponse { element, ..Default::default() })
}

fn url_matches(pattern: &str, url: &str) -> bool {
    if pattern.contains('*') { fits(pattern, url) } else { url.contains(pattern) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn url_patterns_match_a_part_or_the_whole() {
        for (pattern, matches) in [
            ("done", true),
            ("**/done.html*", true),
            ("http://*/d*l?a=1", true),
            ("*/done.html", false),
            ("done*", false),
            ("*a=1*a=1", false),
        ] {
            assert_eq!(super::url_matches(pattern, "http://localhost/done.html?a=1"), matches, "{pattern}");
        }
    }
}
