//! Waits for a page to come to rest.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, timeout, timeout_at};

use crate::page::Tab;
use crate::page::bridge::frame::Frame;
use crate::page::find::survey::BUSY_FRAME_TIMEOUT;
use crate::page::model::state::{ActionRecord, State, Tick};

/// How long the page must be still. It is longer once the page has shown that it works in steps.
const FIRST_QUIET: Duration = Duration::from_millis(50);
const LATER_QUIET: Duration = Duration::from_millis(150);
const SETTLE_CAP: Duration = Duration::from_secs(5);
/// A DOM that goes on changing for this long with no request to wait for has a clock or an animation.
const RESTLESS_CAP: Duration = Duration::from_secs(2);

impl Tab {
    /// For an action that only reads, and so has begun no request of its own.
    pub async fn settle_now(&self) {
        let now = self.context.state().tick();
        self.settle(now).await;
    }

    /// False if the page did not come to rest in time.
    pub async fn settle(&self, since: Tick) -> bool {
        timeout(SETTLE_CAP, self.come_to_rest(since)).await.unwrap_or(false)
    }

    /// Ends when the requests begun since that tick are done and no frame's DOM has changed for a moment.
    async fn come_to_rest(&self, since: Tick) -> bool {
        let activity = |state: &State| (state.tabs.get(&self.id).map(|tab| tab.revision), state.record.requests_begun);
        let before = activity(&self.context.state());
        if self.is_done_in_one_frame(since).await && activity(&self.context.state()) == before {
            return true;
        }
        let mut quiet = FIRST_QUIET;
        let mut last_request = Instant::now();
        while last_request.elapsed() < RESTLESS_CAP {
            if self.awaited(&self.context.state(), since).is_some() {
                self.requests_done(since).await;
                (last_request, quiet) = (Instant::now(), LATER_QUIET);
            }
            let before = activity(&self.context.state());
            self.ask_frames("wakeOnChange").await;
            if timeout(quiet, self.context.until_true(|state| activity(state) != before)).await.is_err() {
                // A page too busy to say that it changed is not at rest.
                self.ask_frames("wakeOnChange").await;
                let state = self.context.state();
                if activity(&state) == before && self.awaited(&state, since).is_none() {
                    return true;
                }
            }
            self.context.state().record.reacted = true;
            quiet = LATER_QUIET;
        }
        false
    }

    /// Whether the page has reacted, and has left itself no way to go on: then there is nothing to wait for.
    async fn is_done_in_one_frame(&self, since: Tick) -> bool {
        let is_candidate = {
            let State { tabs, record, .. } = &*self.context.state();
            tabs.get(&self.id).is_some_and(|tab| {
                let reacted = record.reacted || record.dom_changes > 0 || tab.main_frame().committed_at > since;
                let is_alone = tab.frames.len() == 1 && tab.requests.is_empty() && !tab.has_side_channel;
                reacted && is_alone && !tab.main_frame().requested && tab.main_frame().started.is_none()
            })
        };
        let Some(frame) = self.main_frame().filter(|_| is_candidate) else { return false };
        let asking = self.unless_leaving(frame.call_awaiting("finishesInOneFrame", serde_json::Value::Null));
        matches!(timeout(BUSY_FRAME_TIMEOUT, asking).await, Ok(Some(Ok(Some(true)))))
    }

    /// If a request is still worth waiting for, until when at the most.
    fn awaited(&self, state: &State, since: Tick) -> Option<Instant> {
        let (tab, now) = (state.tabs.get(&self.id)?, Instant::now());
        let requests =
            tab.requests.values().filter(|request| request.began > since && tab.frames.contains_key(&request.frame));
        let ends = requests.map(|request| request.presumed_done).chain(tab.main_frame().started.as_ref().map(|_| None));
        ends.map(|end| end.unwrap_or(now + SETTLE_CAP)).filter(|end| *end > now).max()
    }

    async fn requests_done(&self, since: Tick) {
        loop {
            let Some(end) = self.awaited(&self.context.state(), since) else { return };
            let _ = timeout_at(
                end,
                self.context.until_true(|state| self.awaited(state, since).is_none_or(|sooner| sooner < end)),
            )
            .await;
        }
    }

    /// Lets a later `has_changed` see changes in any frame, also those that are no mutation.
    pub async fn watch_everything(&self) {
        match &self.frames()[..] {
            [only] => only.post_call("watchEverything"),
            _ => drop(self.ask_frames("watchEverything").await),
        }
        let revision = self.revision().ok();
        self.context.state().record.revision_before = revision;
    }

    pub async fn has_changed(&self) -> bool {
        let ActionRecord { revision_before, reacted, dom_changes, .. } = self.context.state().record;
        reacted
            || dom_changes > 0
            || self.revision().ok() != revision_before
            || self.ask_frames("silentStateChanged").await
    }

    /// Calls a function in each frame that answers. True if one of them says so.
    async fn ask_frames(&self, function: &str) -> bool {
        let frames = self.frames();
        let time_limit = |frame: &Frame| if frame.is_main() { SETTLE_CAP } else { BUSY_FRAME_TIMEOUT };
        let asking: Vec<_> = frames
            .iter()
            .map(|frame| frame.patiently(time_limit(frame), frame.call(function, serde_json::Value::Null)))
            .collect();
        self.unless_leaving(join_all(asking)).await.into_iter().flatten().any(|answer| matches!(answer, Ok(Some(true))))
    }
}
