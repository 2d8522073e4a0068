//! Decides when a session's tabs may rest.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::{Session, Status};
use crate::page::Context;
use crate::page::watch::resting;
use crate::profile::Control;

const CHECK_INTERVAL: Duration = Duration::from_secs(2);

impl Session {
    /// It runs in the session's task, so no action begins while it tells a tab to rest. It never ends.
    pub async fn rest_tabs(&self, context: &Arc<Context>) {
        loop {
            sleep(CHECK_INTERVAL).await;
            self.wake_tabs_in_use();
            resting::rest_unused(context);
        }
    }

    /// A DevTools client may be driving any tab, and everyone else sees or drives the active one.
    pub(super) fn wake_tabs_in_use(&self) {
        let Some(context) = self.living_context() else { return };
        let is_seen =
            self.watchers.screen.is_watched() || context.is_headed() || self.profile.control() != Control::Agent;
        let ids = match self.has_clients() {
            true => context.tabs().iter().map(|tab| tab.tab_id).collect(),
            false if self.status() == Status::Busy => vec![0, self.watchers.timeline.running_tab()],
            false => Vec::from_iter(is_seen.then_some(0)),
        };
        ids.into_iter().filter_map(|id| context.find_tab(id)).for_each(|tab| resting::wake(&tab));
    }
}
