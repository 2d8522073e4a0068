//! Keeps a tab usable when an action on it runs out of time.

use std::time::Duration;

use tokio::time::timeout;

use crate::call::NAVIGATION_TIMEOUT;
use crate::chrome::protocol::page::StopLoading;
use crate::chrome::protocol::runtime::TerminateExecution;
use crate::page::model::{Progress, Tab};
use crate::page::network::requests::TabRequests;
use crate::words::shorten;

/// How much longer a page's own script may run once it has made an action time out.
const RUNAWAY_TIMEOUT: Duration = Duration::from_secs(3);

/// Why a call that noted no wait of its own ran out of time.
pub fn stall(tab: &Tab) -> String {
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

/// After a timeout, frees the tab of whatever would hold up the next action too.
pub fn unblock(tab: &Tab) {
    let since = tab.context.state().record.since();
    let Ok(started) = tab.with(|tab| tab.main_frame().started().map(|started| (started.tick, started.time))) else {
        return;
    };
    match started {
        Some((tick, time)) if (since > 0 && tick > since) || time.elapsed() > NAVIGATION_TIMEOUT => stop_loading(tab),
        Some(_) => {}
        None => {
            let (tab, stopping) = (tab.clone(), stop_script_unless_it_yields(tab.clone(), RUNAWAY_TIMEOUT));
            tokio::spawn(async move {
                if stopping.await {
                    tab.context.add_notice(format!("a script of tab {} would not end, and was stopped", tab.id));
                }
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

/// Asks the page for a sign of life at once. True if none came, and its script had to be stopped.
pub fn stop_script_unless_it_yields(tab: Tab, time_limit: Duration) -> impl Future<Output = bool> {
    let sign = tab.ping();
    async move {
        let stuck = timeout(time_limit, tab.unless_leaving(sign)).await.is_err();
        if stuck {
            tab.link.post(TerminateExecution {});
        }
        stuck
    }
}
