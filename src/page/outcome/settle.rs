//! Waits for a page to come to rest.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, timeout, timeout_at};

use super::report::Reaction;
use crate::page::bridge::calls::{FinishesInOneFrame, SilentStateChanged, WakeOnChange, WatchEverything};
use crate::page::bridge::{self, BUSY_FRAME_TIMEOUT, PageCall};
use crate::page::model::{Frame, State, Tab, Tick};
use crate::page::network::requests::{self, ActionRequests, TabRequests};

/// How long the page must be still. It is longer once the page has shown that it works in steps.
const FIRST_QUIET: Duration = Duration::from_millis(50);
const LATER_QUIET: Duration = Duration::from_millis(150);
const SETTLE_TIMEOUT: Duration = Duration::from_secs(5);
/// A DOM that goes on changing for this long with no request to wait for has a clock or an animation.
const RESTLESS_TIMEOUT: Duration = Duration::from_secs(2);

/// The tab's revision when the action began to watch everything.
#[derive(Default)]
struct RevisionBefore(Option<u64>);

/// Serves an action that only reads, and so has begun no request of its own.
pub async fn settle_now(tab: &Tab) {
    let now = tab.context.state().tick();
    settle(tab, now).await;
}

/// Lets a later `has_changed` see changes in any frame, also those that are no mutation.
pub async fn watch_everything(tab: &Tab) {
    match &tab.frames()[..] {
        [only] => bridge::post(only, WatchEverything {}),
        _ => drop(ask_frames(tab, WatchEverything {}).await),
    }
    let revision = tab.revision().ok();
    *tab.context.state().record.features.get() = RevisionBefore(revision);
}

/// False if the page did not come to rest in time.
pub(super) async fn settle(tab: &Tab, since: Tick) -> bool {
    timeout(SETTLE_TIMEOUT, come_to_rest(tab, since)).await.unwrap_or(false)
}

pub(super) async fn has_changed(tab: &Tab) -> bool {
    let (reacted, before) = {
        let record = &mut tab.context.state().record;
        (Reaction::of(record).is_any(), record.features.get::<RevisionBefore>().0)
    };
    reacted || tab.revision().ok() != before || ask_frames(tab, SilentStateChanged {}).await.contains(&true)
}

/// Ends when the requests begun since that tick are done and no frame's DOM has changed for a moment.
async fn come_to_rest(tab: &Tab, since: Tick) -> bool {
    let context = &tab.context;
    let activity = |state: &mut State| {
        (state.tabs.get(tab.id).map(|tab| tab.revision()), state.record.features.get::<ActionRequests>().begun())
    };
    let before = activity(&mut context.state());
    if is_done_in_one_frame(tab, since).await && activity(&mut context.state()) == before {
        return true;
    }
    let mut quiet = FIRST_QUIET;
    let mut last_request = Instant::now();
    while last_request.elapsed() < RESTLESS_TIMEOUT {
        if awaited(tab, &mut context.state(), since).is_some() {
            requests_done(tab, since).await;
            (last_request, quiet) = (Instant::now(), LATER_QUIET);
        }
        let before = activity(&mut context.state());
        ask_frames(tab, WakeOnChange {}).await;
        if timeout(quiet, context.until_true(|state| activity(state) != before)).await.is_err() {
            // A page too busy to say that it changed is not at rest.
            ask_frames(tab, WakeOnChange {}).await;
            let state = &mut *context.state();
            if activity(state) == before && awaited(tab, state, since).is_none() {
                return true;
            }
        }
        Reaction::of(&mut context.state().record).note(true);
        quiet = LATER_QUIET;
    }
    false
}

/// Whether the page has reacted, and has left itself no way to go on: then there is nothing to wait for.
async fn is_done_in_one_frame(tab: &Tab, since: Tick) -> bool {
    let reacted = Reaction::of(&mut tab.context.state().record).is_any();
    let is_candidate = tab.with(|tab| {
        let is_alone = tab.frames().len() == 1 && tab.features.get::<TabRequests>().is_silent();
        (reacted || tab.main_frame().committed_at() > since) && is_alone && !tab.main_frame().is_navigating()
    });
    let Some(frame) = tab.main_frame().filter(|_| is_candidate.unwrap_or(false)) else { return false };
    let asking = tab.unless_leaving(bridge::call(&frame, FinishesInOneFrame {}));
    matches!(timeout(BUSY_FRAME_TIMEOUT, asking).await, Ok(Some(Ok(Some(true)))))
}

/// If a request is still worth waiting for, until when at the most.
fn awaited(tab: &Tab, state: &mut State, since: Tick) -> Option<Instant> {
    let (tab, now) = (state.tabs.get_mut(tab.id)?, Instant::now());
    let ends = requests::presumed_ends(tab, since).into_iter().chain(tab.main_frame().started().map(|_| None));
    ends.map(|end| end.unwrap_or(now + SETTLE_TIMEOUT)).filter(|end| *end > now).max()
}

async fn requests_done(tab: &Tab, since: Tick) {
    loop {
        let Some(end) = awaited(tab, &mut tab.context.state(), since) else { return };
        let is_sooner = |state: &mut State| awaited(tab, state, since).is_none_or(|sooner| sooner < end);
        let _ = timeout_at(end, tab.context.until_true(is_sooner)).await;
    }
}

/// The replies of the frames that answer.
async fn ask_frames<C: PageCall + Clone>(tab: &Tab, request: C) -> Vec<C::Reply> {
    let frames = tab.frames();
    let time_limit = |frame: &Frame| if frame.is_main() { SETTLE_TIMEOUT } else { BUSY_FRAME_TIMEOUT };
    let mut asking = Vec::new();
    for frame in &frames {
        asking.push(bridge::unless_silent(frame, time_limit(frame), bridge::call(frame, request.clone())));
    }
    tab.unless_leaving(join_all(asking)).await.into_iter().flatten().filter_map(|answer| answer.ok()?).collect()
}
