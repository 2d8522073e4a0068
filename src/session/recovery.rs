//! Makes a session usable again after its tab or its Chrome has died.

use super::worker::Worker;
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::Result;

impl Worker {
    /// Runs before each action. The time that it takes is not the action's.
    pub(super) async fn recover(&mut self, call: &Call) -> Result<()> {
        let lost = self.session.context();
        if lost.is_lost() {
            let context = self.supply.context(&lost.settings(), self.session.dedicated).await?;
            context.succeed(&lost);
            self.session.replace_context(context);
            self.note(
                "Chrome died and was replaced. The session has a blank tab; its tabs, cookies and storage were lost"
                    .into(),
            );
            call.restart();
        } else if let Some(tab) = lost.crashed_tab(call.options.tab_id) {
            let reloading = Call::start(Default::default(), call.caller());
            reloading.allow(NAVIGATION_TIMEOUT);
            tokio::select! {
                biased;
                _ = reloading.bound(tab.revive(&reloading), String::new) => {}
                crash = tab.crash() => return Err(crash.about(format!("tab {} had crashed and was loaded again, but", tab.id))),
            }
            self.note(format!(
                "tab {} crashed and was loaded again. Cookies and storage were kept; what was typed into it was lost",
                tab.id
            ));
            call.restart();
        }
        Ok(())
    }

    fn note(&mut self, notice: String) {
        tracing::warn!(session = self.session.id, "{notice}");
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }
}
