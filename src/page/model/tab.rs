//! A handle to one tab, and keeping the tab usable when an action on it fails.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;

use super::state::{Progress, TabState};
use crate::call::NAVIGATION_TIMEOUT;
use crate::chrome::protocol::page::{BringToFrontParams, StopLoadingParams};
use crate::chrome::protocol::target::CloseTargetParams;
use crate::chrome::runtime::{EvaluateParams, TerminateExecutionParams};
use crate::chrome::{CallError, Link, Pending};
use crate::error::{Error, Result};
use crate::page::Context;
use crate::page::bridge::frame::Frame;
use crate::words::shorten;

const TITLE_TIMEOUT: Duration = Duration::from_millis(500);
/// A frame that is out of view or has scripts turned off never calls back.
const ANIMATION_FRAME_TIMEOUT: Duration = Duration::from_millis(150);
/// How much longer a page's own script may run once it has made an action time out.
const RUNAWAY_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Tab {
    pub context: Arc<Context>,
    pub id: u32,
    pub link: Link,
    pub main: String,
}

impl Tab {
    pub fn new(context: Arc<Context>, id: u32, state: &TabState) -> Self {
        Self { context, id, link: state.link.clone(), main: state.main.clone() }
    }

    pub fn url(&self) -> Result<String> {
        self.with(|tab| tab.main_frame().url.clone())
    }

    pub fn is_popup(&self) -> bool {
        self.with(|tab| tab.opener != 0).unwrap_or(false)
    }

    pub fn activate(&self) {
        self.context.update(|state| (state.active, state.unsaved.anything) = (self.id, true));
        self.link.post(BringToFrontParams {});
    }

    pub async fn close(&self) -> Result<()> {
        self.context
            .browser
            .link
            .call_as::<serde::de::IgnoredAny, _>(CloseTargetParams::new(self.main.clone()))
            .await?;
        self.context.update(|state| state.remove_tab(self.id));
        Ok(())
    }

    /// Ends with the error for a call that was running when the tab or its Chrome died.
    pub async fn crash(&self) -> Error {
        tokio::select! {
            () = self.context.loss() => CallError::Exited.into(),
            () = self.context.until_true(|state| state.tabs.get(&self.id).is_some_and(|tab| tab.crashed)) => CallError::Crashed.into(),
        }
    }

    /// What to say after "crashed", if the cause is known.
    pub fn crash_cause(&self) -> String {
        let is_known = self.with(|tab| tab.took_too_much_memory).unwrap_or(false);
        if is_known { self.context.browser.memory.cause() } else { String::new() }
    }

    /// Why a call that noted no wait of its own ran out of time.
    pub fn stall(&self) -> String {
        let stall = self.with(|tab| {
            let oldest = tab.requests.values().min_by_key(|request| request.began);
            match (&tab.main_frame().started, oldest.filter(|_| tab.main_frame().progress < Progress::Loaded)) {
                (Some(started), _) => {
                    Some(format!("the tab is waiting for an answer from {}", shorten(&started.url, 200)))
                }
                (_, Some(request)) => Some(format!("the page is still loading, and waiting for {}", request.url)),
                _ => None,
            }
        });
        stall
            .ok()
            .flatten()
            .unwrap_or_else(|| "the page did not answer. A script of its own may be keeping it busy".into())
    }

    pub fn stand_down(&self) {
        self.frames().iter().for_each(Frame::stand_down);
    }

    /// After a timeout, frees the tab of whatever would hold up the next action too.
    pub fn unblock(&self) {
        let since = self.context.state().record.since;
        let Ok(started) = self.with(|tab| tab.main_frame().started.as_ref().map(|started| started.at)) else { return };
        match started {
            Some((tick, at)) if (since > 0 && tick > since) || at.elapsed() > NAVIGATION_TIMEOUT => self.stop_loading(),
            Some(_) => {}
            None => {
                let (tab, stopping) = (self.clone(), self.clone().stop_script_unless_it_yields(RUNAWAY_TIMEOUT));
                tokio::spawn(async move {
                    if stopping.await {
                        let notice = format!("a script of tab {} would not end, and was stopped", tab.id);
                        tab.context.add_notice(notice);
                    }
                });
            }
        }
    }

    pub fn stop_loading(&self) {
        self.link.post(StopLoadingParams {});
        self.context.update(|state| {
            let now = state.tick();
            let Some(tab) = state.tabs.get_mut(&self.id) else { return };
            tab.main_frame_mut().abort_navigation(now, "the server did not answer in time");
        });
    }

    /// A round trip to the page, sent at once. Its answer comes after all that the page has told so far.
    pub fn ping(&self) -> Pending<serde::de::IgnoredAny> {
        self.link.call_as(EvaluateParams::new("0"))
    }

    /// Asks the page for a sign of life at once. True if none came, and its script had to be stopped.
    pub fn stop_script_unless_it_yields(self, time_limit: Duration) -> impl Future<Output = bool> {
        let sign = self.ping();
        async move {
            let stuck = timeout(time_limit, self.unless_leaving(sign)).await.is_err();
            if stuck {
                self.link.post(TerminateExecutionParams {});
            }
            stuck
        }
    }

    pub async fn read_title(&self) {
        let Some(frame) = self.main_frame() else { return };
        if let Some(Ok(title)) = self.await_title(&frame, frame.title()).await {
            frame.note_title(&mut self.context.state(), &title);
        }
    }

    /// Waits a moment for an answer that has the title in it. A page too busy for that gets the one in its history.
    pub async fn await_title<T>(&self, frame: &Frame, asking: impl Future<Output = T>) -> Option<T> {
        if let Ok(answer) = timeout(TITLE_TIMEOUT, self.unless_leaving(asking)).await {
            return answer;
        }
        let entry = self.history_entry(0).await.ok()??;
        frame.note_title(&mut self.context.state(), &entry.title);
        None
    }

    /// Waits for the page to draw, and so to hear of a scroll or move an animation on.
    pub async fn next_frame(&self) {
        self.next_frame_within(Duration::ZERO).await;
    }

    /// As `next_frame`, giving a slow page that long if it is longer.
    pub async fn next_frame_within(&self, time_limit: Duration) {
        if let Some(frame) = self.main_frame() {
            let _ = timeout(
                time_limit.max(ANIMATION_FRAME_TIMEOUT),
                frame.call_awaiting::<serde::de::IgnoredAny>("nextFrame", json!(null)),
            )
            .await;
        }
    }

    /// Gives up on a call to the page once the tab is leaving it, when Chrome holds such calls back.
    pub async fn unless_leaving<T>(&self, call: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            answer = call => Some(answer),
            () = self.context.until_true(|state| state.tabs.get(&self.id).is_none_or(|tab| tab.main_frame().is_leaving())) => None,
        }
    }

    pub fn with<T>(&self, read: impl FnOnce(&mut TabState) -> T) -> Result<T> {
        self.context.state().tabs.get_mut(&self.id).map(read).ok_or_else(|| CallError::Detached.into())
    }

    pub fn revision(&self) -> Result<u64> {
        self.with(|tab| tab.revision)
    }

    /// Ends once the tab may have changed since that revision, or has closed.
    pub async fn changed_since(&self, revision: u64) {
        self.context.until_true(|state| state.tabs.get(&self.id).is_none_or(|tab| tab.revision != revision)).await;
    }

    /// The frame's current document, unless it is between two.
    pub fn frame(&self, id: &str) -> Option<Frame> {
        let state = self.context.state();
        let frame = state.tabs.get(&self.id)?.frames.get(id)?;
        let world = frame.isolated.as_ref()?.world.clone();
        Some(Frame { tab: self.clone(), id: id.to_owned(), world, committed_at: frame.committed_at })
    }

    pub fn main_frame(&self) -> Option<Frame> {
        self.frame(&self.main)
    }

    /// The main frame's document, once there is one.
    pub async fn document(&self) -> Result<Frame> {
        loop {
            let revision = self.revision()?;
            match self.main_frame() {
                Some(frame) => return Ok(frame),
                None => self.changed_since(revision).await,
            }
        }
    }

    pub fn frames(&self) -> Vec<Frame> {
        let ids = self.with(|tab| tab.frames.keys().cloned().collect::<Vec<_>>()).unwrap_or_default();
        ids.iter().filter_map(|id| self.frame(id)).collect()
    }
}
