//! Keeps a tab usable when an action on it runs out of time.

use std::pin::pin;
use std::time::Duration;

use tokio::time::timeout;

use crate::call::NAVIGATION_TIMEOUT;
use crate::chrome::CallError;
use crate::chrome::protocol::page::{Crash, StopLoading};
use crate::chrome::protocol::runtime::TerminateExecution;
use crate::error::Result;
use crate::page::model::{Progress, Tab};
use crate::page::network::held;
use crate::page::network::requests::TabRequests;
use crate::page::targets::Discarded;
use crate::words::shorten;

/// How much longer a page's own script may run once it has made an action time out.
const RUNAWAY_TIMEOUT: Duration = Duration::from_secs(3);

/// How long a page may take to answer once its script has been told to stop.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);

pub enum Health {
    /// It has answered, or has gone.
    Free,
    /// It answers again, now that a script has been stopped.
    Stopped,
    /// It is busy outside any script, as with a costly XPath or layout.
    Stuck,
}

/// Why a call that noted no wait of its own ran out of time.
pub fn stall(tab: &Tab) -> String {
    if is_held(tab) {
        return "a route holds the request for the tab's next page. resolve_request lets it go on".into();
    }
    if let Some(kind) = tab.open_dialog() {
        return format!("the page has opened a dialog ({kind}), which waits for the DevTools client's answer");
    }
    let stall = tab.with(|tab| match tab.main_frame().started() {
        Some(started) => Some(format!("the tab is waiting for an answer from {}", shorten(&started.url, 200))),
        None if tab.main_frame().progress() < Progress::Loaded => {
            let url = tab.features.get::<TabRequests>().oldest_url()?;
            Some(format!("the page is still loading, and waiting for {url}"))
        }
        None => None,
    });
    stall.ok().flatten().unwrap_or_else(|| "the page did not answer. A script of its own may be keeping it busy".into())
}

/// Whether the tab answers nothing because a route holds its next page.
pub fn is_held(tab: &Tab) -> bool {
    held::holds_document(&mut tab.context.state(), &tab.main_id)
}

/// After a timeout, frees the tab of whatever would hold up the next action too.
pub fn unblock(tab: &Tab) {
    let since = tab.context.state().record.since();
    if is_held(tab) || tab.open_dialog().is_some() {
        return;
    }
    let Ok(started) = tab.with(|tab| tab.main_frame().started().map(|started| (started.tick, started.time))) else {
        return;
    };
    match started {
        Some((tick, time)) if (since > 0 && tick > since) || time.elapsed() > NAVIGATION_TIMEOUT => stop_loading(tab),
        Some(_) => {}
        None => {
            let (tab, stopping) = (tab.clone(), stop_script_unless_it_yields(tab.clone(), RUNAWAY_TIMEOUT));
            tokio::spawn(async move {
                tab.context.add_notice(match stopping.await {
                    Health::Free => return,
                    Health::Stopped => format!("a script of tab {} would not end, and was stopped", tab.id),
                    Health::Stuck => {
                        format!("tab {} was busy and could not be stopped; navigate or refresh frees it", tab.id)
                    }
                });
            });
        }
    }
}

pub fn stop_loading(tab: &Tab) {
    tab.link.post(StopLoading {});
    tab.context.update(|state| {
        let now = state.tick();
        let Some(tab) = state.tabs.get_mut(tab.id) else { return };
        tab.main_frame_mut().abort_navigation(now, "the server did not answer in time");
    });
}

/// Asks the page for a sign of life at once, and stops its script if none comes.
pub fn stop_script_unless_it_yields(tab: Tab, time_limit: Duration) -> impl Future<Output = Health> {
    let sign = tab.ping();
    async move {
        let mut sign = pin!(tab.unless_leaving(sign));
        if timeout(time_limit, &mut sign).await.is_ok() {
            return Health::Free;
        }
        tab.link.post(TerminateExecution {});
        match timeout(STOP_TIMEOUT, sign).await {
            Ok(Some(Err(CallError::Crashed | CallError::Exited | CallError::Detached))) => Health::Free,
            Ok(_) => Health::Stopped,
            Err(_) => Health::Stuck,
        }
    }
}

/// Makes a page ready to be left. One that is busy would never let go, and once it is leaving, it cannot be stopped.
pub(super) async fn free_for_leaving(tab: &Tab, time_limit: Duration) -> Result<()> {
    loop {
        match stop_script_unless_it_yields(tab.clone(), time_limit).await {
            Health::Free => return Ok(()),
            Health::Stopped => {}
            Health::Stuck => {
                tab.with(|tab| *tab.features.get() = Discarded(true))?;
                // Its only answer is the crash.
                let _ = tab.link.call(Crash {}).await;
                tab.context.add_note("the page before did not answer, and its process was ended");
                return Ok(());
            }
        }
    }
}
