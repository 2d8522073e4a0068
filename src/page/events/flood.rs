//! Stops a tab whose events come faster than they can be read, such as one that logs in a loop.
//!
//! All sessions of a Chrome share one pipe, and Chrome queues for it without limit. So what counts is not
//! how many events a page sends, but how many of them stand in front of everyone else's replies.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use crate::chrome::protocol::browser::GetVersion;
use crate::chrome::protocol::runtime::{Evaluate, TerminateExecution};
use crate::chrome::{Event, Link};
use crate::limits;
use crate::page::model::{Context, State, Tab};

/// The backlog is measured once in this many events, so an ordinary page never pays for it.
const MEASURE_EVERY: u64 = 2000;
/// A large event counts once more for each time that it has this many bytes.
const EVENT_BYTES: usize = 8 * 1024;
const STOP_TIMEOUT: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(2);
/// A tab that floods again within this time is closed.
const REPEAT_WINDOW: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Flood {
    events: u64,
    measured_at: u64,
    is_measuring: bool,
    /// The DevTools session that has sent most of the measured events, by a running majority vote.
    loudest: (String, u64),
    last_stopped: Option<(u32, Instant)>,
}

pub fn count(context: &Arc<Context>, state: &mut State, event: &Event) {
    let flood = state.features.get::<Flood>();
    let weight = 1 + (event.bytes() / EVENT_BYTES) as u64;
    flood.events += weight;
    if flood.is_measuring {
        let (session, votes) = &mut flood.loudest;
        match votes.checked_sub(weight) {
            _ if session == event.session => *votes += weight,
            Some(left) => *votes = left,
            None => flood.loudest = (event.session.into(), weight - *votes),
        }
    } else if flood.events - flood.measured_at >= MEASURE_EVERY {
        (flood.is_measuring, flood.measured_at, flood.loudest) = (true, flood.events, Default::default());
        let context = context.clone();
        tokio::spawn(async move {
            let ended = context.state().timeline().ended.clone();
            ended.run_until_cancelled(measure(&context)).await;
            context.state().features.get::<Flood>().is_measuring = false;
        });
    }
}

/// Whatever arrives before the answer to a new command was queued already.
async fn measure(context: &Arc<Context>) {
    let backlog = async {
        sleep(limits::BACKLOG_TIME).await;
        let is_long = |state: &mut State| {
            let flood = state.features.get::<Flood>();
            flood.events - flood.measured_at >= limits::BACKLOG_EVENTS
        };
        context.until_true(is_long).await;
    };
    tokio::select! {
        _ = context.browser.link.call(GetVersion {}) => return,
        () = backlog => {}
    }
    let loudest = {
        let state = &mut *context.state();
        state.tabs.of_session(&state.features.get::<Flood>().loudest.0)
    };
    let Some((id, link)) = loudest else { return };
    if let Ok(tab) = context.tab(id).await {
        let _ = timeout(STOP_TIMEOUT, stop(&tab, &link)).await;
    }
}

async fn stop(tab: &Tab, link: &Link) {
    let last = tab.context.state().features.get::<Flood>().last_stopped.replace((tab.id, Instant::now()));
    let is_repeat = last.is_some_and(|(id, at)| id == tab.id && at.elapsed() < REPEAT_WINDOW);
    let outcome = if is_repeat { " again, and was closed" } else { ", and any script that it was running was stopped" };
    let notice = format!("tab {} flooded Chrome with console messages, requests or other events{outcome}", tab.id);
    tracing::warn!("{notice}");
    tab.context.add_notice(notice);
    let stopped = link.call(TerminateExecution {});
    if is_repeat {
        let _ = tab.close().await;
        return;
    }
    let _ = stopped.await;
    // If no script was running, Chrome stops the next one. Let that be this one.
    let _ = timeout(PING_TIMEOUT, link.call(Evaluate::new("0"))).await;
}
