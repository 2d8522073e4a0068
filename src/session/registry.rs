//! One tenant's sessions by id, and the way in for every face.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::handle::Session;
use super::keeper::{Keeper, RETRY_PAUSE};
use super::places::Places;
use super::supply::Supply;
use super::tenants::{SessionsConfig, Shared};
use super::worker::{Ending, Worker};
use crate::actions::{self, Page};
use crate::api::proto::{
    CloseSessionResponse, Download, ListSessionsRequest, ListSessionsResponse, ReadDownloadRequest,
};
use crate::api::{Action, Reply};
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::chrome::Pool;
use crate::error::{Error, Reason, Result};
use crate::page::Settings;
use crate::store::{DEFAULT_TENANT, Store};
use crate::words::{is_plain_id, quote, shorten};
use crate::{limits, metrics};

/// How long the calls under way get to finish when the daemon stops.
const DRAIN_PATIENCE: Duration = Duration::from_secs(5);
const LAST_CAPTURE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Sessions {
    by_id: Mutex<BTreeMap<String, Arc<Session>>>,
    pub(super) places: Places,
    pub(super) idle_timeout: Duration,
    pub(super) supply: Arc<Supply>,
    pub(super) store: Arc<Store>,
    /// The `allowed_hosts` that `/mcp` keeps a model to. It has no state of its own between calls.
    #[cfg(feature = "mcp")]
    pub mcp_hosts: Arc<Mutex<crate::egress::AllowedHosts>>,
    /// Held while a session is made on first use, so that racing callers make one.
    pub(super) first_use: tokio::sync::Mutex<()>,
    /// What its requests may still take, in bytes.
    pub request_bytes: Arc<tokio::sync::Semaphore>,
    workers: TaskTracker,
    /// No call starts any more.
    pub(super) draining: CancellationToken,
}

impl Sessions {
    pub(super) async fn start(config: SessionsConfig, shared: &Shared) -> Result<Arc<Self>> {
        let defaults =
            Settings { allow_file_urls: config.allow_file_urls, egress: config.egress().into(), ..Settings::default() };
        let supply =
            Arc::new(Supply::new(Pool::new(config.pool), defaults, config.warm_sessions, shared.health.clone()));
        let draining = CancellationToken::new();
        let warming = supply.clone();
        let stop = draining.clone();
        // The first Chrome tells whether any can start. Other tenants get theirs when they ask.
        let (starts_warm, cools) = (config.store.tenant() == DEFAULT_TENANT, config.has_tokens);
        tokio::spawn(async move {
            tokio::select! { biased; () = stop.cancelled() => {}, () = warming.keep_warm(starts_warm, cools) => {} }
        });
        let sessions = Arc::new(Self {
            by_id: Mutex::default(),
            first_use: Default::default(),
            store: Arc::new(config.store),
            places: Places::new(config.max_sessions, shared.free_places.clone(), config.tenant_sessions),
            idle_timeout: config.idle_timeout,
            supply,
            #[cfg(feature = "mcp")]
            mcp_hosts: Arc::default(),
            request_bytes: Arc::new(tokio::sync::Semaphore::new(limits::OPEN_REQUEST_BYTES)),
            workers: TaskTracker::new(),
            draining,
        });
        sessions.resume().await?;
        Ok(sessions)
    }

    /// Lists a session and starts its task.
    pub(super) fn register(self: &Arc<Self>, session: Arc<Session>) -> Result<()> {
        let mut by_id = self.by_id.lock();
        self.check_vacant_in(&by_id, &session.id)?;
        by_id.insert(session.id.clone(), session.clone());
        let sessions = self.clone();
        self.workers.spawn(async move {
            let mut keeper = Keeper::new(session.clone(), sessions.store.clone());
            let ending = tokio::select! {
                ending = Worker::new(session.clone(), sessions.clone()).work() => ending,
                () = keeper.keep() => unreachable!("it never ends"),
                () = session.audience.cast() => unreachable!("it never ends"),
            };
            if ending == Ending::Suspended {
                let _ = timeout(LAST_CAPTURE_PATIENCE, keeper.save(true)).await;
            } else {
                // A record that a full disk has kept would bring the session back after a restart.
                while sessions.remove(&session).await.is_err() && !sessions.draining.is_cancelled() {
                    sessions.draining.run_until_cancelled(tokio::time::sleep(RETRY_PAUSE)).await;
                }
            }
            tracing::info!(session = session.id, "session {}", format!("{ending:?}").to_lowercase());
        });
        Ok(())
    }

    pub fn list(&self, request: &ListSessionsRequest) -> Result<ListSessionsResponse> {
        // The token is an id rather than an offset, so that sessions coming and going skip none.
        let size = Page::new(request.page_size, "", 1000)?.size;
        let by_id = self.by_id.lock();
        let mut rest = by_id.range(request.page_token.clone()..).map(|(_, session)| session);
        let sessions = rest.by_ref().take(size).map(|session| session.describe()).collect();
        Ok(ListSessionsResponse {
            sessions,
            next_page_token: rest.next().map(|session| session.id.clone()).unwrap_or_default(),
        })
    }

    /// Runs any action. Dropping the future tells the session that the caller has hung up.
    pub async fn run(&self, action: Action, deadline: Option<Instant>) -> Result<Reply> {
        self.route(action, deadline).await.inspect_err(metrics::count_error)
    }

    async fn route(&self, action: Action, deadline: Option<Instant>) -> Result<Reply> {
        let subject = actions::subject(&action);
        let correlation_id = action.options().correlation_id.clone();
        let found = actions::validate(&action)
            .and_then(|()| (!actions::needs_no_session(&action)).then(|| self.find(action.session_id())).transpose());
        let session = found.map_err(|error| {
            let (session, correlation_id) =
                (shorten(action.session_id(), 64), shorten(&correlation_id, limits::ID_BYTES));
            tracing::info!(session, action = action.name(), correlation_id, reason = error.reason.name(), "refused");
            error.about(&subject)
        })?;
        let mut reply = match (session, &action) {
            (None, _) => actions::run_on_store(&self.store, action, self.supply.defaults.allow_file_urls).await,
            (Some(session), Action::CloseSession(_)) => {
                self.remove(&session).await.map(|()| CloseSessionResponse::default().into())
            }
            (Some(session), Action::GetSession(_) | Action::UpdateSession(_)) => {
                session.narrate(&action);
                session.manage(action).await
            }
            (Some(session), _) => return session.enqueue(action, deadline).await,
        }
        .map_err(|error| error.about(subject))?;
        *reply.correlation_id_mut() = correlation_id;
        Ok(reply)
    }

    /// Waits for a download to finish, and opens its file.
    pub async fn download(
        &self,
        request: ReadDownloadRequest,
        deadline: Option<Instant>,
    ) -> Result<(Download, tokio::fs::File)> {
        let session = self.find(&request.session_id)?;
        let call = Call::start(request.options.unwrap_or_default(), Caller { deadline, ..Caller::default() });
        session.set_subtitle(call.options.subtitle.as_deref(), &call.options);
        call.allow(NAVIGATION_TIMEOUT);
        let context =
            session.context().ok_or_else(|| Error::new(Reason::FileNotFound, "downloads do not outlive the daemon"))?;
        let finishing =
            call.bound(context.finished_download(&request.download_id), || "the download is still in progress".into());
        session.closed.run_until_cancelled(finishing).await.unwrap_or_else(|| Err(session.closed_error()))
    }

    /// Lets the calls under way finish for a short while, and then ends every Chrome.
    pub(super) async fn shut_down(&self) {
        self.draining.cancel();
        self.workers.close();
        if timeout(DRAIN_PATIENCE, self.workers.wait()).await.is_err() {
            self.by_id.lock().values().for_each(|session| session.closed.cancel());
            self.workers.wait().await;
        }
        self.by_id.lock().clear();
        self.supply.pool.shut_down().await;
    }

    pub(super) fn all(&self) -> Vec<Arc<Session>> {
        self.by_id.lock().values().cloned().collect()
    }

    pub(super) fn find(&self, id: &str) -> Result<Arc<Session>> {
        if self.draining.is_cancelled() {
            return Err(shutting_down());
        }
        self.by_id.lock().get(checked_id(id)?).cloned().ok_or_else(|| {
            Error::new(
                Reason::SessionNotFound,
                format!("there is no session {}. It may have been closed or have expired; create one", quote(id)),
            )
        })
    }

    /// Ends a session for good. It may be called twice.
    async fn remove(&self, session: &Arc<Session>) -> Result<()> {
        {
            let mut by_id = self.by_id.lock();
            // The id may already belong to a new session.
            if by_id.get(&session.id).is_some_and(|listed| Arc::ptr_eq(listed, session)) {
                by_id.remove(&session.id);
            }
        }
        let has_data = session.close();
        self.store.delete_session(&session.life, has_data).await
    }

    pub(super) fn check_vacant(&self, id: &str) -> Result<()> {
        self.check_vacant_in(&self.by_id.lock(), id)
    }

    fn check_vacant_in(&self, by_id: &BTreeMap<String, Arc<Session>>, id: &str) -> Result<()> {
        if self.draining.is_cancelled() {
            return Err(shutting_down());
        }
        if by_id.contains_key(id) {
            return Err(Error::new(
                Reason::SessionExists,
                format!("the session {} exists already. Use it, or close it first", quote(id)),
            ));
        }
        Ok(())
    }
}

pub fn shutting_down() -> Error {
    Error::new(Reason::ShuttingDown, "the daemon is shutting down")
}

pub fn checked_id(id: &str) -> Result<&str> {
    match id {
        "" => Err(Error::required("session_id")),
        _ if is_plain_id(id) => Ok(id),
        _ => Err(Error::invalid(format!("session_id {} must be 1 to 64 letters, digits, _ or -", quote(id)))),
    }
}
