//! Applies Chrome's events to a context's state, as they arrive and before any later reply is seen.

mod console;
pub mod flood;
mod frames;
mod page;
pub(super) mod targets;

use std::sync::Arc;

use super::Context;
use super::model::state::{ActionRecord, State, TabState, Tick};
use super::network::logs::Logs;
use super::network::{downloads, interception, requests};
use super::storage::tracking::{self, Unsaved};
use super::watch::{overlay, screencast};
use crate::chrome::{Event, Link, Listener};
use crate::secrets::Redactor;
use crate::timeline::{self, Timeline};

/// The part of the state that an event from one tab may change.
pub struct TabEvent<'a> {
    pub tab: &'a mut TabState,
    pub record: &'a mut ActionRecord,
    pub logs: &'a mut Logs,
    pub unsaved: &'a mut Unsaved,
    pub tab_id: u32,
    pub link: &'a Link,
    pub now: Tick,
    pub context: &'a Arc<Context>,
    timeline: &'a Timeline,
    redactor: Option<&'a Redactor>,
}

impl TabEvent<'_> {
    /// Tells those who watch the session.
    fn publish(&self, event: timeline::Event) {
        self.timeline.publish(event, self.redactor);
    }
}

impl Listener for Context {
    fn hear(self: Arc<Self>, event: &Event) -> bool {
        // The commonest events say nothing that we use.
        let sets_cookie = event.method == "Network.responseReceivedExtraInfo" && event.mentions("\"set-cookie\"");
        if (event.method.ends_with("ExtraInfo") && !sets_cookie) || event.method == "Network.policyUpdated" {
            return false;
        }
        if event.method == "Page.screencastFrame" {
            return screencast::hear(&self, event).is_some();
        }
        self.update(|state| match event.method {
            "Target.attachedToTarget" => targets::attached(&self, state, event.session, event.read()?),
            "Target.detachedFromTarget" => targets::detached(state, event.read()?),
            "Browser.downloadWillBegin" => downloads::begun(&self, state, event.read()?),
            "Browser.downloadProgress" => downloads::progressed(&self, state, event.read()?),
            "Inspector.targetCrashed" => targets::crashed(&self, state, event.session),
            _ => {
                flood::count(&self, &mut state.flood, event);
                hear_from_tab(&self, state, event)
            }
        })
        .is_some()
    }
}

fn hear_from_tab(context: &Arc<Context>, state: &mut State, event: &Event) -> Option<()> {
    let (id, link) = state.tab_of_session(event.session)?;
    let now = state.tick();
    let at = TabEvent {
        tab: state.tabs.get_mut(&id)?,
        record: &mut state.record,
        logs: &mut state.logs,
        unsaved: &mut state.unsaved,
        tab_id: id,
        link: &link,
        now,
        context,
        timeline: &state.watchers.timeline,
        redactor: state.redactor.as_deref(),
    };
    let heard = match event.method {
        "Page.frameAttached" => frames::attached(at, event.read()?),
        "Page.frameDetached" => frames::detached(at, event.read()?),
        "Page.frameRequestedNavigation" => frames::requested(at, event.read()?),
        "Page.frameClearedScheduledNavigation" => frames::request_cleared(at, event.read()?),
        "Page.frameStartedNavigating" => frames::started(at, event.read()?),
        "Page.frameNavigated" => frames::committed(at, event.read()?),
        "Page.navigatedWithinDocument" => frames::moved_within_document(at, event.read()?),
        "Page.lifecycleEvent" => frames::progressed(at, event.read()?),
        "Page.frameStoppedLoading" => frames::stopped(at, event.read()?),
        "Runtime.executionContextCreated" => frames::world_created(at, event.read()?),
        "Runtime.executionContextDestroyed" => frames::world_destroyed(at, event.read()?),
        "Runtime.executionContextsCleared" => frames::worlds_cleared(at),
        "Page.windowOpen" => page::window_announced(at, event.read()?),
        "Page.javascriptDialogOpening" => page::dialog_opened(at, &state.dialog_answer, event.read()?),
        "Page.fileChooserOpened" => page::file_chooser_opened(at, event.read()?),
        "Input.dragIntercepted" => page::drag_intercepted(at, event.read()?),
        "Runtime.bindingCalled" => page::signalled(at, event.read()?),
        "Runtime.consoleAPICalled" => console::logged(at, event.read()?),
        "Runtime.exceptionThrown" => console::threw(at, event.read()?),
        "Network.requestWillBeSent" => requests::sent(at, event.read()?),
        "Network.responseReceived" => requests::answered(at, event.read()?),
        "Network.dataReceived" => requests::progressed(at, event.read()?),
        "Network.loadingFinished" | "Network.loadingFailed" => requests::ended(at, event.read()?),
        "Network.webSocketCreated" => requests::socket_created(at, event.read()?),
        "Network.webSocketFrameError" => requests::socket_failed(at, event.read()?),
        "Network.webTransportCreated" => page::channel_opened(at),
        "Network.responseReceivedExtraInfo" => tracking::cookie_set(at),
        "Storage.indexedDBContentUpdated" | "Storage.indexedDBListUpdated" => {
            tracking::database_changed(at, event.read()?)
        }
        method if method.starts_with("DOMStorage.") => tracking::item_changed(at, event.read()?),
        "Fetch.requestPaused" => interception::add_headers(&link, &state.settings, event.read()?),
        "Fetch.authRequired" => {
            interception::authenticate(&link, &state.settings, &mut state.authenticated, event.read()?)
        }
        _ => None,
    };
    overlay::carry_over(state, id, event);
    heard
}
