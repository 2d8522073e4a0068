//! A session's task from start to end, and what then becomes of its record: deleted, kept, or handed over.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{FutureExt, OptionFuture};
use tokio::time::{sleep, timeout};

use super::autosave::{Autosave, RETRY_PAUSE};
use super::host_memory;
use super::registry::Sessions;
use crate::cluster::Hold;
use crate::error::Result;
use crate::session::handle::Session;
use crate::session::run::{Ending, Services, Worker, stored_downloads};

/// With the last capture, it fits into the 30 s that Kubernetes gives a pod to stop.
const DOWNLOADS_TIMEOUT: Duration = Duration::from_secs(10);

impl Sessions {
    /// In a cluster it has a hold.
    pub(super) async fn live(self: Arc<Self>, session: Arc<Session>, hold: Option<Hold>) {
        let mut autosave = Autosave::new(session.clone(), self.store.clone());
        let heeding_the_lease = async {
            if let Some(hold) = &hold {
                hold.membership.lost.cancelled().await;
                session.give_up();
            }
            std::future::pending::<()>().await
        };
        let ending = tokio::select! {
            biased;
            () = heeding_the_lease => unreachable!("it never ends"),
            ending = Worker::new(session.clone(), self.services()).work().boxed() => ending,
            () = autosave.keep(), if session.is_recorded() => unreachable!("it never ends"),
            () = serve_pages(&session) => unreachable!("it never ends"),
        };
        self.unlist(&session);
        if ending == Ending::Suspended && !session.is_transient() {
            self.hand_over(&session, autosave).boxed().await;
        } else {
            self.history.add(&session, ending == Ending::Expired);
            self.erase(&session).boxed().await;
        }
        tracing::info!(session = session.id, "session {}", format!("{ending:?}").to_lowercase());
    }

    fn services(self: &Arc<Self>) -> Services {
        Services {
            store: self.store.clone(),
            warm_pool: self.warm_pool.clone(),
            capacity: self.capacity.clone(),
            forks: self.clone(),
            suspend_after: self.suspend_after,
            is_in_cluster: self.cluster.is_some(),
            draining: self.draining.clone(),
        }
    }

    /// Ends a session for good, and returns once its record is gone.
    pub(in crate::session) async fn close(&self, session: &Arc<Session>) -> Result<()> {
        if session.profile.read_request(|request| !request.allowed_hosts.is_empty()).unwrap_or(true) {
            // If this fails, the rule outlives the session, which is the safe side.
            let _ = host_memory::remember(&self.store, &session.id, &[]).await;
        }
        self.unlist(session);
        session.close();
        session.erased.wait().await.clone()
    }

    async fn hand_over(&self, session: &Session, mut autosave: Autosave) {
        // A node's sessions are all saved at once, and nothing else waits for it to stop.
        autosave.finish(if self.cluster.is_some() { self.drain_time } else { Duration::ZERO }).await;
        if session.is_recorded()
            && let Ok(Err(error)) =
                timeout(DOWNLOADS_TIMEOUT, stored_downloads::store(session, &self.store).boxed()).await
        {
            tracing::warn!(session = session.id, "cannot keep the session's downloads: {error}");
        }
        session.give_up();
        session.end_pages();
        // If this fails, the end of the node's lease or its sweep does as much.
        if self.cluster.is_some() {
            let _ = self.store.release(&session.claim).await;
        }
        let _ = session.erased.set(Err(session.closed_error()));
    }

    async fn erase(&self, session: &Session) {
        let may_hold_login = session.may_hold_login();
        session.close();
        if session.is_transient() && self.cluster.is_none() {
            return drop(session.erased.set(Ok(())));
        }
        // A record that a full disk has kept would bring the session back after a restart.
        loop {
            let deleted = self.store.delete_session(&session.claim).await;
            // The sync is slow, so the closer waits for it only if there is something to hide.
            if deleted.is_ok() && may_hold_login {
                self.store.flush().await;
            }
            let has_moved = self.cluster.is_some() && matches!(deleted, Ok(false));
            let outcome = if has_moved { Err(session.moved_error()) } else { deleted.clone().map(drop) };
            let _ = session.erased.set(outcome);
            if deleted.is_ok() && !may_hold_login {
                self.store.flush().await;
            }
            if deleted.is_ok() || self.draining.is_cancelled() {
                return;
            }
            self.draining.run_until_cancelled(sleep(RETRY_PAUSE)).await;
        }
    }
}

/// Serves the viewers and rests the tabs of whichever context the session has. It never ends.
async fn serve_pages(session: &Session) {
    let mut contexts = session.watchers.contexts();
    loop {
        // It is boxed so that a suspended session keeps no room for it.
        let serving = contexts.borrow_and_update().upgrade().map(|context| {
            async move {
                tokio::select! { () = session.watchers.cast(&context) => {}, () = session.rest_tabs(&context) => {} }
            }
            .boxed()
        });
        let serving = async {
            OptionFuture::from(serving).await;
            std::future::pending().await
        };
        tokio::select! { biased; _ = contexts.changed() => {}, () = serving => {} }
    }
}
