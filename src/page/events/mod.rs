//! Hands Chrome's events to the features, as they arrive and before any later reply is seen.

mod flood;

use std::sync::Arc;

use super::bridge::signals;
use super::emulation::passkeys;
use super::model::{Context, State, TabEvent, clients};
use super::navigation::events::{self as frames, Committed};
use super::network::{console, downloads, interception, log, requests};
use super::outcome::dialogs;
use super::storage::{tracking, unpartitioned};
use super::watch::{overlay, screencast};
use super::{input, targets};
use crate::chrome::{Event, Listener};

impl Listener for Context {
    fn hear(self: Arc<Self>, event: &Event) -> bool {
        // Nothing waits for the commonest events.
        let sets_cookie = event.method == "Network.responseReceivedExtraInfo" && event.mentions("\"set-cookie\"");
        if (event.method.ends_with("ExtraInfo") && !sets_cookie) || event.method == "Network.policyUpdated" {
            log::on_event(&self, &mut self.state(), event);
            return false;
        }
        if event.method == "Page.screencastFrame" {
            return screencast::on_frame(&self, event).is_some();
        }
        self.update(|state| dispatch(&self, state, event)).is_some()
    }
}

fn dispatch(context: &Arc<Context>, state: &mut State, event: &Event) -> Option<()> {
    match event.method {
        "Target.attachedToTarget" => {
            let attached = event.read()?;
            tracking::on_attached(context, state, event.session, &attached);
            targets::on_attached(context, state, event.session, attached)
        }
        "Target.detachedFromTarget" => targets::on_detached(state, event.read()?),
        "Inspector.targetCrashed" => targets::on_crashed(context, state, event.session),
        "Browser.downloadWillBegin" => {
            downloads::on_begun(context, state, event.read()?).inspect(|()| tell_clients(context, state, event))
        }
        "Browser.downloadProgress" => {
            tell_clients(context, state, event);
            downloads::on_progress(context, state, event.read()?)
        }
        "Fetch.requestPaused" | "Fetch.authRequired" => {
            flood::count(context, state, event);
            let link = state.links().find(|(link, _)| link.session() == event.session)?.0.clone();
            match event.method {
                "Fetch.requestPaused" => unpartitioned::on_paused(context, state, link, event.read()?),
                _ => interception::on_challenge(context, state, &link, event.read()?),
            }
        }
        method if method.starts_with("WebAuthn.") => passkeys::on_event(state, event),
        _ => {
            flood::count(context, state, event);
            log::on_event(context, state, event);
            let mut at = state.tab_event(context, event.session)?;
            let (heard, tab_id) = (dispatch_in_tab(&mut at, event), at.tab_id);
            overlay::carry_over(state, tab_id, event);
            heard
        }
    }
}

fn tell_clients(context: &Context, state: &mut State, download: &Event) {
    clients(&mut state.features).iter().for_each(|client| client.hear_download(&context.id, download));
}

fn dispatch_in_tab(at: &mut TabEvent, event: &Event) -> Option<()> {
    match event.method {
        "Page.frameAttached" => frames::on_attached(at, event.read()?),
        "Page.frameDetached" => frames::on_detached(at, event.read()?),
        "Page.frameRequestedNavigation" => frames::on_requested(at, event.read()?),
        "Page.frameClearedScheduledNavigation" => frames::on_request_cleared(at, event.read()?),
        "Page.frameStartedNavigating" => frames::on_started(at, event.read()?),
        "Page.frameNavigated" => {
            let Committed { frame } = event.read()?;
            input::on_commit(at);
            input::prompts::on_commit(at, &frame.id);
            requests::on_commit(at, &frame.id, &frame.loader_id);
            tracking::on_commit(at, &frame.id, &frame.url);
            frames::on_commit(at, frame)
        }
        "Page.navigatedWithinDocument" => frames::on_moved_within_document(at, event.read()?),
        "Page.lifecycleEvent" => frames::on_progress(at, event.read()?),
        "Page.frameStoppedLoading" => frames::on_stopped(at, event.read()?),
        "Runtime.executionContextCreated" => frames::on_world_created(at, event.read()?),
        "Runtime.executionContextDestroyed" => frames::on_world_destroyed(at, event.read()?),
        "Runtime.executionContextsCleared" => frames::on_worlds_cleared(at),
        "Page.windowOpen" => targets::on_window_open(at, event.read()?),
        "Debugger.paused" => targets::on_paused(at),
        "Page.javascriptDialogOpening" => dialogs::on_dialog(at, event.read()?),
        "Page.javascriptDialogClosed" => dialogs::on_dialog_closed(at, event.read()?),
        "Page.fileChooserOpened" => dialogs::on_file_chooser(at, event.read()?),
        "Input.dragIntercepted" => input::on_drag_intercepted(at, event.read()?),
        "Runtime.bindingCalled" => signals::on_signal(at, event.read()?),
        "Runtime.consoleAPICalled" => console::on_logged(at, event.read()?),
        "Log.entryAdded" => console::on_browser_entry(at, event.read()?),
        "Runtime.exceptionThrown" => console::on_thrown(at, event.read()?),
        "Network.requestWillBeSent" => requests::on_sent(at, event.read()?),
        "Network.responseReceived" => requests::on_answered(at, event.read()?),
        "Network.dataReceived" => requests::on_data(at, event.read()?),
        "Network.loadingFinished" | "Network.loadingFailed" => requests::on_ended(at, event.read()?),
        "Network.webSocketCreated" => requests::on_socket_created(at, event.read()?),
        "Network.webSocketFrameSent" => requests::on_socket_message(at, true),
        "Network.webSocketFrameReceived" => requests::on_socket_message(at, false),
        "Network.webSocketFrameError" => requests::on_socket_failed(at, event.read()?),
        "Network.webTransportCreated" => requests::on_transport_created(at),
        "Network.responseReceivedExtraInfo" => tracking::on_cookie_set(at),
        "Storage.indexedDBContentUpdated" | "Storage.indexedDBListUpdated" => {
            tracking::on_database_changed(at, event.read()?)
        }
        "Storage.storageBucketCreatedOrUpdated" => tracking::on_bucket_found(at, event.read()?),
        method if method.starts_with("DOMStorage.") => tracking::on_item_changed(at, event.read()?),
        _ => None,
    }
}
