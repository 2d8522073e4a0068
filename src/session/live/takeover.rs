//! The mouse, the keyboard, the address bar and the tab strip of a person who has control.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{OptionFuture, join_all};
use tokio::time::timeout;

use crate::api::Action;
use crate::api::proto::SendInputRequest;
use crate::call::{Call, Caller};
use crate::error::{Error, Input, Reason, Result};
use crate::page::Context;
use crate::page::input::{PersonInput, Stroke, prepare_strokes, prompts};
use crate::page::navigation::{self, Destination, Until};
use crate::session::handle::Session;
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
        Action::SwitchTab(_) | Action::CloseTab(_) if action.options().tab_id == 0 => {
            return Err(Error::required("tab_id"));
        }
        Action::SwitchTab(_) | Action::CloseTab(_) => None,
        _ => return Err(Error::invalid("action must be navigate, back, forward, refresh, switch_tab or close_tab")),
    };
    let session = sessions.find(id)?;
    let context = session.context_for_a_person()?;
    let call = Call::start(action.options().clone(), Caller::default());
    let tab = context.tab(call.options.tab_id).await?;
    let browsing = async {
        match &destination {
            Some(destination) => navigation::navigate(&call, &tab, destination, Until::Commit).await,
            None if matches!(action, Action::CloseTab(_)) => {
                tab.close().await?;
                // The person needs a tab to type an address into.
                context.tab(0).await.map(drop)
            }
            None => {
                tab.activate();
                Ok(())
            }
        }
    };
    let going = call.bound(until_asked(&context, browsing), || navigation::stall(&tab));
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
    let parse = |(index, event)| PersonInput::parse(event).map_err(|error| error.about(format!("events[{index}]")));
    let inputs = request.events.into_iter().enumerate().map(parse).collect::<Result<Vec<_>>>()?;
    let session = sessions.find(&request.session_id)?;
    let context = session.context_for_a_person()?;
    let mut strokes = Vec::new();
    for input in inputs {
        match input {
            PersonInput::Stroke(stroke) => {
                // The next key would go to a picker that nobody sees.
                let must_wait = stroke.may_open_picker();
                strokes.push(stroke);
                if must_wait {
                    strike(&session, &context, std::mem::take(&mut strokes)).await?;
                }
            }
            PersonInput::Answer(answer) => {
                strike(&session, &context, std::mem::take(&mut strokes)).await?;
                unless_busy(until_asked(&context, prompts::answer(&context, answer))).await?;
            }
        }
    }
    strike(&session, &context, strokes).await
}

async fn strike(session: &Session, context: &Arc<Context>, strokes: Vec<Stroke>) -> Result<()> {
    let Some(may_open_picker) = strokes.last().map(Stroke::may_open_picker) else { return Ok(()) };
    let (tab, presses) = (context.tab(0).await?, strokes.iter().any(Stroke::is_press));
    match tab.open_dialog() {
        Some(kind) if presses => {
            return Err(Error::new(Reason::ElementNotActionable, format!("the page's {kind} waits for an answer")));
        }
        // What was held must still be let go.
        Some(_) => return session.send_strokes(&tab, strokes).map(drop),
        None if presses => prompts::close_picker(&tab),
        None => {}
    }
    let _ = timeout(INPUT_TIMEOUT, prepare_strokes(&tab, &strokes)).await;
    let striking = async {
        // An event may close its tab or replace its page, and then has no answer but an error.
        join_all(session.send_strokes(&tab, strokes)?).await;
        OptionFuture::from(may_open_picker.then(|| prompts::take_picker(&tab))).await;
        Ok(())
    };
    unless_busy(until_asked(context, striking)).await
}

/// A page that asks something goes on only when the person has answered, and they need this call's reply for that.
async fn until_asked(context: &Context, work: impl Future<Output = Result<()>>) -> Result<()> {
    let before = prompts::shown(context).map(|prompt| prompt.id);
    tokio::select! {
        biased;
        result = work => result,
        () = prompts::until_blocked(context, before) => Ok(()),
    }
}

async fn unless_busy(work: impl Future<Output = Result<()>>) -> Result<()> {
    timeout(INPUT_TIMEOUT, work).await.map_err(|_| Error {
        input: Input::Sent,
        ..Error::new(Reason::TimedOut, "the page is busy, and has not taken the input yet")
    })?
}
