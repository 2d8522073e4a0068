//! The mouse, the keyboard, the address bar and the tab strip of a person who has control.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use crate::api::Action;
use crate::api::proto::SendInputRequest;
use crate::call::{Call, Caller};
use crate::error::{Error, Input, Reason, Result};
use crate::page::input::{Stroke, prepare_strokes};
use crate::page::navigation::{self, Destination, Until};
use crate::session::lifecycle::Sessions;
use crate::{actions, address, limits};

const INPUT_TIMEOUT: Duration = Duration::from_secs(5);

pub async fn browse(sessions: &Sessions, id: &str, action: Action) -> Result<()> {
    actions::validate(&action)?;
    let destination = match &action {
        Action::Navigate(request) => {
            Some(Destination::Url(address::page_url(&request.url, sessions.warm_pool.defaults.allow_file_urls)?))
        }
        Action::Back(_) => Some(Destination::Back),
        Action::Forward(_) => Some(Destination::Forward),
        Action::Refresh(_) => Some(Destination::Reload),
        Action::SwitchTab(_) if action.options().tab_id == 0 => return Err(Error::required("tab_id")),
        Action::SwitchTab(_) => None,
        _ => return Err(Error::invalid("action must be navigate, back, forward, refresh or switch_tab")),
    };
    let session = sessions.find(id)?;
    let context = session.context_for_a_person()?;
    let call = Call::start(action.options().clone(), Caller::default());
    let tab = context.tab(call.options.tab_id).await?;
    let Some(destination) = destination else {
        tab.activate();
        return Ok(());
    };
    let going = call.bound(navigation::navigate(&call, &tab, &destination, Until::Commit), || navigation::stall(&tab));
    let result = session.closed.run_until_cancelled(going).await.unwrap_or_else(|| Err(session.closed_error()));
    result.map_err(|mut error| {
        session.profile.redact(&mut error.message);
        Error { input: call.input(), ..error }
    })
}

pub async fn send_input(sessions: &Sessions, request: SendInputRequest) -> Result<()> {
    match request.events.len() {
        0 => return Err(Error::required("events")),
        1..=limits::INPUT_EVENTS => {}
        count => {
            return Err(Error::limit(format!("there are {count} events; the limit is {}", limits::INPUT_EVENTS)));
        }
    }
    let parse = |(index, event)| Stroke::parse(event).map_err(|error| error.about(format!("events[{index}]")));
    let strokes = request.events.into_iter().enumerate().map(parse).collect::<Result<Vec<_>>>()?;
    let session = sessions.find(&request.session_id)?;
    let context = session.context_for_a_person()?;
    let tab = context.tab(0).await?;
    let _ = timeout(INPUT_TIMEOUT, prepare_strokes(&tab, &strokes)).await;
    let sent = session.send_strokes(&tab, strokes)?;
    // An event may close its tab or replace its page, and then has no answer but an error.
    timeout(INPUT_TIMEOUT, join_all(sent)).await.map(drop).map_err(|_| Error {
        input: Input::Sent,
        ..Error::new(Reason::TimedOut, "the page is busy, and has not taken the input yet")
    })
}
