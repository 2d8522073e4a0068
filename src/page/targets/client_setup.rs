//! Keeps a new tab's first script back until the DevTools clients have set the tab up.
//!
//! Only our own session holds the tab, and Chrome orders a client's commands only among themselves. A popup that can
//! reach its opener is paused in its renderer, and answers the clients while it waits. Any other is paused before
//! its first request, and Chrome keeps the clients' commands from its renderer until the document has committed.
//! That one is therefore paused a second time, by a `debugger` statement that runs before the page's scripts.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt, join_all};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use crate::chrome::protocol::debugger;
use crate::chrome::protocol::page::{AddScript, RemoveScript};
use crate::chrome::protocol::target::TargetInfo;
use crate::page::bridge::scripts::WORLD;
use crate::page::model::{Client, ClientSetup, TabEvent, TabState};

/// Bounds the wait for a paused renderer to confirm that it has the clients' set-up.
const APPLY_TIMEOUT: Duration = Duration::from_secs(2);

/// Hears that the tab has reached the `debugger` statement.
#[derive(Default)]
struct OnPause(Option<oneshot::Sender<()>>);

/// Ends when our session may resume the tab. There is nothing to wait for if no client has asked for that.
pub fn wait(clients: &[Arc<dyn Client>], target: &TargetInfo, tab: &mut TabState) -> Option<BoxFuture<'static, ()>> {
    let until =
        |stage| -> Vec<_> { clients.iter().filter_map(|client| client.until(&target.target_id, stage)).collect() };
    let sent = Some(until(ClientSetup::Sent)).filter(|sent| !sent.is_empty())?;
    let (sent, applied) = (join_all(sent).map(drop), join_all(until(ClientSetup::Applied)));
    if target.can_access_opener {
        return Some(sent.then(|()| timeout(APPLY_TIMEOUT, applied)).map(drop).boxed());
    }
    if target.is_loading_without_opener() {
        pause_first_document(tab, applied.map(drop));
    }
    Some(sent.boxed())
}

fn pause_first_document(tab: &mut TabState, applied: impl Future<Output = ()> + Send + 'static) {
    let (link, (on_pause, paused)) = (tab.link().clone(), oneshot::channel());
    *tab.features.get() = OnPause(Some(on_pause));
    link.post(debugger::Enable {});
    let added = link.call(AddScript { source: "debugger".into(), world_name: Some(WORLD), run_immediately: false });
    tokio::spawn(async move {
        // The server may take any time to answer, so the timeout begins with the pause.
        tokio::select! {
            () = applied => {}
            () = paused.then(|_| sleep(APPLY_TIMEOUT)) => {}
        }
        if let Ok(added) = added.await {
            link.post(RemoveScript { identifier: added.identifier });
        }
        // Disabling alone leaves the page paused if a client has a debugger on.
        link.post(debugger::Resume {});
        link.post(debugger::Disable {});
    });
}

pub fn on_paused(at: &mut TabEvent) -> Option<()> {
    at.tab.features.take::<OnPause>().0?.send(()).ok()
}
