//! Keeps a session's record in the store up to date, beside its actions and never in their way.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use tokio::time::{Instant, sleep};

use crate::checkpoint::Checkpoint;
use crate::error::{Error, Reason, Result};
use crate::page::Context;
use crate::page::storage::{self, Thoroughness, tracking};
use crate::session::handle::Session;
use crate::store::{Progress, Store};

/// Changes come in bursts, and one capture serves a burst.
const GATHERING: Duration = Duration::from_millis(400);
/// Only a page on plain http is polled, since it can set a cookie without any sign.
const COOKIE_POLL: Duration = Duration::from_secs(1);
pub const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// However much a page stores, capturing takes no more than one part in this many of its time.
const TIME_SHARE: u32 = 5;

pub struct Autosave {
    session: Arc<Session>,
    store: Arc<Store>,
    /// The last capture is in the store, and not only in memory.
    is_stored: bool,
    /// The revision of the settings that the store has.
    revision: u32,
    /// The progress as it was last written.
    progress: Option<Progress>,
    has_failed: bool,
}

impl Autosave {
    pub fn new(session: Arc<Session>, store: Arc<Store>) -> Self {
        Self { session, store, is_stored: false, revision: 0, progress: None, has_failed: false }
    }

    /// Never ends.
    pub async fn keep(&mut self) {
        let mut pause = GATHERING;
        loop {
            let context = self.session.living_context();
            let cookies_changed = tokio::select! {
                () = self.session.touched.notified() => false,
                () = self.session.watchers.timeline.milestone.notified() => false,
                () = sleep(RETRY_PAUSE), if self.has_failed => true,
                Some(changed) = OptionFuture::from(context.as_deref().map(|context| self.change_in(context))) => changed,
            };
            sleep(pause).await;
            let began = Instant::now();
            self.save(cookies_changed).await;
            pause = GATHERING.max(began.elapsed() * (TIME_SHARE - 1));
        }
    }

    pub async fn save(&mut self, cookies_changed: bool) {
        let captured = self.capture(cookies_changed).await.err().filter(|_| self.session.living_context().is_some());
        let error = self.write().await.err().or(captured);
        if let Some(error) = error.as_ref().filter(|_| !self.has_failed) {
            tracing::warn!(session = self.session.id, "cannot keep the session for recovery: {error}");
        }
        // The store may mend by itself; a state that is too large gets smaller only by a change.
        self.has_failed =
            error.is_some_and(|error| matches!(error.reason, Reason::StoreFailed | Reason::StoreUnavailable));
    }

    async fn capture(&mut self, cookies_changed: bool) -> Result<()> {
        let Some(context) = self.session.living_context() else { return Ok(()) };
        if cookies_changed || tracking::has_unsaved(&context) {
            let captured = storage::capture(&context, Thoroughness::Changes).await?;
            // Pages that die with their Chrome look closed and empty on the way.
            if !context.is_lost() && self.session.last_capture().as_deref() != Some(&captured) {
                self.session.set_last_capture(Arc::new(captured));
                self.is_stored = false;
            }
        }
        Ok(())
    }

    /// It writes also once Chrome has died, as the store may have been away until then.
    async fn write(&mut self) -> Result<()> {
        let (session, store) = (&self.session, &self.store);
        if !session.is_recorded() {
            return Ok(());
        }
        let (settings, revision) = session.profile.request_after(self.revision).unzip();
        let progress = session.progress();
        let has_changed = settings.is_some() || self.progress.as_ref() != Some(&progress);
        if has_changed && !store.update_session(&session.claim, &progress, settings.as_ref()).await? {
            if store.is_shared() {
                // Another node has it.
                session.give_up();
                return Ok(());
            }
            // The disk was full when it was made.
            store.add_session(&session.record(&store.slot.name)).await?;
        }
        (self.revision, self.progress) = (revision.unwrap_or(self.revision), Some(progress));
        if let Some(capture) = session.last_capture().filter(|_| !self.is_stored) {
            // If it is refused, the next round finds out whose the session is.
            store.put_capture(&session.claim, &capture).await.inspect_err(|_| self.progress = None)?;
            self.is_stored = true;
        }
        Ok(())
    }

    /// True if it is the cookies, of which the context itself knows nothing.
    async fn change_in(&self, context: &Context) -> bool {
        let polling = async {
            while tracking::is_blind_to_cookies(context) {
                sleep(COOKIE_POLL).await;
                let kept = self.session.last_capture();
                if storage::cookies(context).await?
                    != kept.as_deref().map_or(&[][..], |kept: &Checkpoint| &kept.cookies)
                {
                    return Ok::<_, Error>(true);
                }
            }
            std::future::pending().await
        };
        tokio::select! { () = tracking::until_unsaved(context) => false, Ok(changed) = polling => changed }
    }
}
