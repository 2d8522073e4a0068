//! Makes a session usable again after its tab, its Chrome or its daemon has died.

use std::sync::Arc;

use futures_util::FutureExt;

use super::worker::Worker;
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::checkpoint::{Checkpoint, contents_phrase};
use crate::error::{Error, Reason, Result};
use crate::page::{Context, Tab, Tabs};
use crate::store::Progress;
use crate::timeline::Event;

/// Refs may have been given out since the session's record was last written.
const REF_MARGIN: u32 = 2000;

impl Worker {
    /// The session's context, fit for an action. The time that this takes is not the action's.
    pub async fn recover(&mut self, call: &Call) -> Result<Arc<Context>> {
        let recovering = Call::start(Default::default(), call.caller());
        recovering.allow(2 * NAVIGATION_TIMEOUT);
        let stalled = || "the session could not be brought back in time".to_owned();
        let context = match self.session.living_context() {
            Some(context) => context,
            None => {
                let rebuilt = recovering.bound(self.rebuild(&recovering), stalled).await;
                // The next call may be in just as much of a hurry.
                if rebuilt.is_err() && call.caller().deadline.is_some() && recovering.time_left().is_zero() {
                    self.session.wanted.notify_one();
                }
                call.restart();
                rebuilt?
            }
        };
        if let Some(tab) = context.crashed_tab(call.options.tab_id) {
            self.reload(&recovering, &tab).await?;
            call.restart();
        }
        Ok(context)
    }

    async fn rebuild(&mut self, call: &Call) -> Result<Arc<Context>> {
        let (session, sessions) = (self.session.clone(), self.sessions.clone());
        let request = session.request()?;
        if !session.has_place() {
            session.set_place(sessions.capacity.take_one(Some(call.deadline())).await?);
        }
        if session.last_capture().is_none() {
            session.set_last_capture(Arc::new(sessions.store.capture(&session.claim).await?.unwrap_or_default()));
        }
        let mut checkpoint = Checkpoint::clone(&session.last_capture().unwrap_or_default());
        // Twice in a row, the pages themselves are the likely cause.
        let pages_are_suspect = self.failed_rebuilds >= 2;
        if pages_are_suspect {
            checkpoint.tabs.iter_mut().for_each(|tab| tab.url = "about:blank".into());
        }
        let (cause, (last_tab, last_ref)) = match session.context() {
            Some(lost) => ("its Chrome died", lost.last_numbers()),
            None => {
                let Progress { last_tab, last_ref, .. } = session.progress();
                let cause = if sessions.cluster.is_some() {
                    "its node was lost or its daemon restarted"
                } else {
                    "the daemon restarted"
                };
                (cause, (last_tab, last_ref + REF_MARGIN))
            }
        };

        let context = sessions
            .warm_pool
            .context(&sessions.warm_pool.defaults.with(request.clone())?, request.dedicated_browser)
            .await?;
        let restored = tokio::select! {
            restored = context.restore(call, &checkpoint, Tabs::Revived) => restored,
            () = context.loss() => Err(Error::new(Reason::BrowserCrashed, "Chrome has exited")),
        };
        self.failed_rebuilds = if restored.is_ok() { 0 } else { self.failed_rebuilds + 1 };
        let restored = restored.map_err(|error| match context.is_lost() {
            true => Error::new(
                Reason::BrowserCrashed,
                "Chrome died again while the session was being brought back. Try again",
            ),
            false => error,
        })?;
        context.count_on_from(last_tab, last_ref);
        // Only now, so that a half-restored context is never captured over the whole one.
        session.set_context(context.clone());
        let pages = if pages_are_suspect {
            "the pages, which crashed Chrome each time"
        } else {
            "what was typed into the pages, their history"
        };
        self.note_recovery(0, format!(
            "the session was restored after {cause}, as of about a second before: {}. Lost: {pages}, refs and downloads",
            contents_phrase(&restored)
        ));
        Ok(context)
    }

    async fn reload(&mut self, call: &Call, tab: &Tab) -> Result<()> {
        let cause = tab.crash_cause();
        let reloaded = tokio::select! {
            biased;
            _ = call.bound(tab.revive(call, false), String::new) => tab.crash().now_or_never().map_or(Ok(()), Err),
            crash = tab.crash() => Err(crash),
        };
        if let Err(crash) = reloaded {
            // Left as it is, every later call would crash it again, even one that navigates away.
            let _ = call.bound(tab.revive(call, true), String::new).await;
            return Err(Error {
                message: format!("tab {} crashed{cause}, and again when it was reloaded. It is now blank", tab.id),
                ..crash
            });
        }
        self.note_recovery(
            tab.id,
            format!(
                "tab {} crashed{cause} and was loaded again. Cookies and storage were kept; what was typed into it was lost",
                tab.id
            ),
        );
        Ok(())
    }

    /// Brings the session back between calls, with no caller's deadline.
    pub async fn recover_unasked(&mut self) {
        if let Err(error) = self.recover(&Call::start(Default::default(), Default::default())).await {
            self.session.publish(Event::new("recovery", 0, format!("the session could not be brought back: {error}")));
        }
    }

    fn note_recovery(&mut self, tab_id: u32, notice: String) {
        self.session.publish(Event::new("recovery", tab_id, notice.as_str()));
        self.note(notice);
    }

    pub fn note(&mut self, notice: String) {
        tracing::warn!(session = self.session.id, "{notice}");
        self.notices.add(notice);
    }
}
