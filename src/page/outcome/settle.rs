//! Waits for a page to come to rest.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, timeout, timeout_at};

use super::report::Reaction;
use crate::page::bridge::calls::{ComeToRest, SilentStateChanged, WatchEverything};
use crate::page::bridge::{self, BUSY_FRAME_TIMEOUT, PageCall};
use crate::page::model::{Frame, State, Tab, Tick};
use crate::page::network::requests::{self, ActionRequests, TabRequests};

/// A page gets this long to act on a body that has just come, and on what a socket brings in several messages.
const BODY_QUIET_MS: u32 = 20;
const SOCKET_QUIET_MS: u32 = 150;
const SETTLE_TIMEOUT: Duration = Duration::from_secs(5);

/// The tab's revision when the action began to watch everything.
#[derive(Default)]
struct RevisionBefore(Option<u64>);

/// Serves an action that only reads, and so has begun no request of its own.
pub async fn settle_now(tab: &Tab) {
    let now = tab.context.state().tick();
    settle(tab, now).await;
    bridge::stand_down(tab);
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

/// Ends when the action's own requests are done, and each frame has found the rest of its work done after them.
async fn come_to_rest(tab: &Tab, since: Tick) -> bool {
    let progress = || {
        let state = &mut *tab.context.state();
        let committed_at = state.tabs.get(tab.id).map(|tab| tab.main_frame().committed_at());
        (committed_at, state.record.features.get::<ActionRequests>().activity())
    };
    loop {
        let had_to_wait = awaited(tab, &mut tab.context.state(), since).is_some();
        requests_done(tab, since).await;
        let before = progress();
        let is_calm = frames_at_rest(tab, since, had_to_wait).await;
        if progress() == before && awaited(tab, &mut tab.context.state(), since).is_none() {
            return is_calm;
        }
    }
}

async fn frames_at_rest(tab: &Tab, since: Tick, after_requests: bool) -> bool {
    let is_new = tab.with(|tab| tab.main_frame().committed_at() > since).unwrap_or(false);
    let has_side_channel = tab.with(|tab| tab.features.get::<TabRequests>().has_side_channel()).unwrap_or(false);
    let (quiet_ms, has_reacted, acting) = {
        let record = &mut tab.context.state().record;
        let requests = record.features.get::<ActionRequests>();
        let (has_requested, has_used_socket) = (requests.begun() > 0, requests.has_used_socket());
        let quiet_ms = if has_used_socket { SOCKET_QUIET_MS } else { u32::from(after_requests) * BODY_QUIET_MS };
        (quiet_ms, is_new || has_requested || Reaction::of(record).is_any(), record.acting_frame().map(String::from))
    };
    let frames = tab.frames();
    let asking = frames.iter().map(async |frame| {
        // Another site's frame is mostly an advertisement, which must not hold up the page.
        let follows = frame.is_local() || acting.as_ref() == Some(&frame.id);
        let request = ComeToRest { quiet_ms, is_blind: follows && (has_side_channel || !has_reacted), follows };
        let time_limit = if follows { SETTLE_TIMEOUT } else { BUSY_FRAME_TIMEOUT };
        let answer = bridge::unless_silent(frame, time_limit, bridge::call(frame, request)).await;
        !follows || !matches!(answer, Ok(Some(false)))
    });
    let answers = tab.unless_leaving(join_all(asking.collect::<Vec<_>>())).await;
    answers.into_iter().flatten().all(|is_calm| is_calm)
}

/// If a request is still worth waiting for, until when at the most.
fn awaited(tab: &Tab, state: &mut State, since: Tick) -> Option<Instant> {
    let reply = state.record.features.get::<ActionRequests>().socket_reply_by();
    let (tab, now) = (state.tabs.get_mut(tab.id)?, Instant::now());
    let navigation = tab.main_frame().started().map(|_| None);
    let ends = requests::presumed_ends(tab, since).into_iter().chain(navigation).chain(reply.map(Some));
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
