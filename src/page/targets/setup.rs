//! Prepares each new target while it is still paused.

use futures_util::future::{FutureExt, join_all};
use serde::de::IgnoredAny;

use super::client_setup;
use crate::chrome::protocol::emulation::SetFocusEmulationEnabled;
use crate::chrome::protocol::target::TargetInfo;
use crate::chrome::protocol::{log, network, page, runtime, storage};
use crate::chrome::{Browser, Link, Pending};
use crate::page::bridge::scripts::{INPUT_FILTER, LIBRARY, PAGE_WORLD, SIGNAL, WORLD};
use crate::page::emulation::{self, passkeys, scripts};
use crate::page::model::{State, TabState, TargetKind, clients};
use crate::page::network::interception;

/// Sends the whole set-up at once and resumes the target last. Gives the reply that its requests are paused.
pub fn prepare(link: &Link, kind: TargetKind, state: &mut State, browser: &Browser) -> Option<Pending<IgnoredAny>> {
    let pausing = send_setup(link, kind, state, browser);
    link.post(runtime::RunIfWaitingForDebugger {});
    pausing
}

/// A tab stays paused until it has its passkeys, and the DevTools clients have set it up too.
pub fn prepare_tab(tab: &mut TabState, target: &TargetInfo, state: &mut State, browser: &Browser) {
    let link = tab.link().clone();
    drop(send_setup(&link, TargetKind::Tab, state, browser));
    let mut awaited = Vec::from_iter(client_setup::wait(&clients(&mut state.features), target, tab));
    awaited.extend(passkeys::copy_to(state, &link).map(|copying| copying.map(drop).boxed()));
    if awaited.is_empty() {
        return link.post(runtime::RunIfWaitingForDebugger {});
    }
    tokio::spawn(join_all(awaited).map(move |_| link.post(runtime::RunIfWaitingForDebugger {})));
}

fn send_setup(link: &Link, kind: TargetKind, state: &mut State, browser: &Browser) -> Option<Pending<IgnoredAny>> {
    if !kind.is_worker() {
        prepare_for_documents(link, kind, browser);
    }
    // Chrome pauses workers even where a filter leaves them out, and then nothing would resume them.
    link.post(Browser::auto_attach(&[]));
    let pausing = interception::prepare(link, kind, state);
    emulation::apply(link, kind, browser, state.settings(), None);
    scripts::apply(state, link, kind, None);
    pausing
}

fn prepare_for_documents(link: &Link, kind: TargetKind, browser: &Browser) {
    link.post(page::Enable {});
    link.post(page::SetLifecycleEventsEnabled { enabled: true });
    link.post(runtime::Enable {});
    link.post(runtime::AddBinding { name: SIGNAL, execution_context_name: WORLD });
    // Sent once and compiled once for all of a tab's documents, the library costs each next to nothing until it
    // is called. A frame of another site mostly has one document and is never called, so it gets it on first use.
    for script in [INPUT_FILTER].into_iter().chain((kind == TargetKind::Tab).then_some(LIBRARY)) {
        link.post(page::AddScript { source: script.into(), world_name: Some(WORLD), run_immediately: true });
    }
    link.post(page::AddScript { source: PAGE_WORLD.into(), world_name: None, run_immediately: true });
    // Only the headless shell calls itself so, and only it has no print dialog to block the tab.
    if !browser.product.starts_with("HeadlessChrome") {
        link.post(page::AddScript { source: "window.print = function print() {}".into(), ..Default::default() });
    }
    link.post(storage::EnableDomStorage {});
    link.post(network::Enable {});
    link.post(log::Enable {});
    link.post(page::SetInterceptFileChooserDialog { enabled: true });
    if kind == TargetKind::Tab {
        link.post(SetFocusEmulationEnabled { enabled: true });
    }
}
