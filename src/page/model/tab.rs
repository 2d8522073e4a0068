//! A handle to one tab.

use std::sync::Arc;

use serde::de::IgnoredAny;

use super::{Context, Frame, TabState, WorldKind};
use crate::chrome::protocol::page::BringToFront;
use crate::chrome::protocol::runtime::Evaluate;
use crate::chrome::protocol::target::CloseTarget;
use crate::chrome::{CallError, Link, Pending};
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Tab {
    pub context: Arc<Context>,
    pub id: u32,
    pub(in crate::page) link: Link,
    pub(in crate::page) main_id: String,
}

impl Tab {
    pub(in crate::page) fn new(context: Arc<Context>, id: u32, state: &TabState) -> Self {
        Self { context, id, link: state.link().clone(), main_id: state.main_id().into() }
    }

    pub fn url(&self) -> Result<String> {
        self.with(|tab| tab.main_frame().url().into())
    }

    /// Why it shows Chrome's error page, if it does.
    pub fn load_failure(&self) -> Option<String> {
        self.with(|tab| tab.main_frame().load_failure()).ok()?
    }

    pub fn is_popup(&self) -> bool {
        self.with(|tab| tab.opener() != 0).unwrap_or(false)
    }

    pub fn activate(&self) {
        self.context.update(|state| {
            state.tabs.activate(self.id);
            state.mark_unsaved();
        });
        self.link.post(BringToFront {});
    }

    pub async fn close(&self) -> Result<()> {
        self.context.browser.link.call(CloseTarget { target_id: self.main_id.clone() }).await?;
        self.context.update(|state| state.remove_tab(self.id));
        Ok(())
    }

    /// Ends with the error for a call that was running when the tab or its Chrome died.
    pub async fn crash(&self) -> Error {
        self.context.crash(&|| Some(self.id)).await
    }

    pub fn took_too_much_memory(&self) -> bool {
        self.with(|tab| tab.took_too_much_memory()).unwrap_or(false)
    }

    /// What to say after "crashed", if the cause is known.
    pub fn crash_cause(&self) -> String {
        if self.took_too_much_memory() { self.context.browser.memory.cause() } else { String::new() }
    }

    /// Makes a round trip to the page, sent at once. Its answer comes after all that the page has told so far.
    pub(in crate::page) fn ping(&self) -> Pending<IgnoredAny> {
        self.link.call(Evaluate::new("0"))
    }

    /// Gives up on a call to the page once the tab is leaving it, when Chrome holds such calls back.
    pub(in crate::page) async fn unless_leaving<T>(&self, call: impl Future<Output = T>) -> Option<T> {
        tokio::select! { biased; answer = call => Some(answer), () = self.leaving() => None }
    }

    async fn leaving(&self) {
        self.context.until_true(|state| state.tabs.get(self.id).is_none_or(|tab| tab.main_frame().is_leaving())).await;
    }

    pub(in crate::page) fn with<T>(&self, read: impl FnOnce(&mut TabState) -> T) -> Result<T> {
        self.context.state().tabs.get_mut(self.id).map(read).ok_or_else(|| CallError::Detached.into())
    }

    pub(in crate::page) fn revision(&self) -> Result<u64> {
        self.with(|tab| tab.revision())
    }

    /// Ends once the tab may have changed since that revision, or has closed.
    pub(in crate::page) async fn changed_since(&self, revision: u64) {
        self.context.until_true(|state| state.tabs.get(self.id).is_none_or(|tab| tab.revision() != revision)).await;
    }

    /// The frame's current document, unless it is between two.
    pub(in crate::page) fn frame(&self, id: &str) -> Option<Frame> {
        let state = self.context.state();
        let frame = state.tabs.get(self.id)?.frame(id)?;
        let world = frame.world(WorldKind::Ours)?.clone();
        Some(Frame { tab: self.clone(), id: id.to_owned(), world, committed_at: frame.committed_at() })
    }

    pub(in crate::page) fn main_frame(&self) -> Option<Frame> {
        self.frame(&self.main_id)
    }

    /// The main frame's document, once there is one.
    pub(in crate::page) async fn document(&self) -> Result<Frame> {
        loop {
            let revision = self.revision()?;
            match self.main_frame() {
                Some(frame) => return Ok(frame),
                None => self.changed_since(revision).await,
            }
        }
    }

    pub(in crate::page) fn frames(&self) -> Vec<Frame> {
        let ids = self.with(|tab| tab.frames().map(|(id, _)| id.clone()).collect::<Vec<_>>()).unwrap_or_default();
        ids.iter().filter_map(|id| self.frame(id)).collect()
    }
}
