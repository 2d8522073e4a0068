//! One tenant's sessions by id, and the way in for every face.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::tenants::{SessionsConfig, Shared};
use crate::api::proto::{CloseSessionResponse, Download, ReadDownloadRequest};
use crate::api::{Action, Reply};
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::chrome::Pool;
use crate::cluster::{Cluster, Hold};
use crate::error::{Error, Reason, Result};
use crate::page::Settings;
use crate::session::handle::Session;
use crate::session::pool::capacity::Capacity;
use crate::session::pool::warm_pool::WarmPool;
use crate::store::{DEFAULT_TENANT, Store};
use crate::words::{is_plain_id, quote, shorten};
use crate::{actions, limits};

pub struct Sessions {
    by_id: Mutex<BTreeMap<String, Arc<Session>>>,
    pub capacity: Capacity,
    pub idle_timeout: Duration,
    pub warm_pool: Arc<WarmPool>,
    pub store: Arc<Store>,
    /// None for a daemon on its own.
    pub cluster: Option<Arc<Cluster>>,
    pub drain_time: Duration,
    /// The `allowed_hosts` of the model's session at `/mcp` as last seen, which outlast that session.
    #[cfg(feature = "mcp")]
    pub mcp_hosts: Arc<Mutex<Option<crate::egress::AllowedHosts>>>,
    /// Held while a session is made on first use, so that racing callers make one.
    pub first_use: tokio::sync::Mutex<()>,
    /// What its requests may still take, in bytes.
    pub request_bytes: Arc<tokio::sync::Semaphore>,
    workers: TaskTracker,
    /// No call starts any more.
    pub draining: CancellationToken,
}

impl Sessions {
    pub async fn start(config: SessionsConfig, shared: &Shared) -> Result<Arc<Self>> {
        let egress = config.egress(shared.has_tokens()).into();
        let defaults = Settings { allow_file_urls: config.allow_file_urls, egress, ..Settings::default() };
        let warm_pool =
            Arc::new(WarmPool::new(Pool::new(config.pool), defaults, config.warm_sessions, shared.health.clone()));
        let draining = shared.stopping.child_token();
        let warming = warm_pool.clone();
        let stop = draining.clone();
        // The first Chrome tells whether any can start. Other tenants get theirs when they ask.
        let (starts_warm, cools) = (config.store.tenant() == DEFAULT_TENANT, shared.has_tokens());
        tokio::spawn(async move {
            tokio::select! { biased; () = stop.cancelled() => {}, () = warming.keep_warm(starts_warm, cools) => {} }
        });
        let sessions = Arc::new(Self {
            by_id: Mutex::default(),
            first_use: Default::default(),
            #[cfg(feature = "mcp")]
            mcp_hosts: Arc::default(),
            store: Arc::new(config.store),
            cluster: shared.cluster.clone(),
            drain_time: config.drain_time,
            capacity: Capacity::new(config.max_sessions, shared.free_places.clone(), config.tenant_sessions),
            idle_timeout: config.idle_timeout,
            warm_pool,
            request_bytes: Arc::new(tokio::sync::Semaphore::new(limits::OPEN_REQUEST_BYTES)),
            workers: TaskTracker::new(),
            draining,
        });
        if sessions.cluster.is_none() {
            sessions.resume().await?;
        }
        Ok(sessions)
    }

    pub fn tenant(&self) -> &str {
        self.store.tenant()
    }

    /// The store, if other nodes use it too.
    #[cfg(feature = "mcp")]
    pub fn shared_store(&self) -> Option<Arc<Store>> {
        self.store.is_shared().then(|| self.store.clone())
    }

    /// Lists a session and starts its task.
    pub fn register(self: &Arc<Self>, session: Arc<Session>, hold: Option<Hold>) -> Result<()> {
        let mut by_id = self.by_id.lock();
        self.check_vacant_in(&by_id, &session.id)?;
        by_id.insert(session.id.clone(), session.clone());
        self.workers.spawn(self.clone().live(session, hold));
        Ok(())
    }

    /// Runs any action. Dropping the future tells the session that the caller has hung up.
    pub async fn run(&self, action: Action, deadline: Option<Instant>) -> Result<Reply> {
        let (name, subject, began) = (action.name(), actions::subject(&action), Instant::now());
        let correlation_id = action.options().correlation_id.clone();
        let found = actions::validate(&action)
            .and_then(|()| (!actions::needs_no_session(&action)).then(|| self.find(action.session_id())).transpose());
        let session = found.map_err(|error| {
            let (session, correlation_id) =
                (shorten(action.session_id(), 64), shorten(&correlation_id, limits::ID_BYTES));
            tracing::info!(session, action = name, correlation_id, reason = error.reason.name(), "refused");
            error.about(&subject)
        })?;
        // The dashboard asks for its session again and again.
        let is_routine = matches!(action, Action::GetSession(_)) && correlation_id.is_empty();
        let result = match (&session, &action) {
            (None, _) => actions::run_on_store(&self.store, action, self.warm_pool.defaults.allow_file_urls).await,
            (Some(session), Action::CloseSession(_)) => {
                self.close(session).await.map(|()| CloseSessionResponse::default().into())
            }
            (Some(session), Action::GetSession(_) | Action::UpdateSession(_)) => {
                session.narrate(&action);
                session.manage_once(action, &self.store).await
            }
            (Some(session), _) => return session.enqueue(action, deadline).await,
        };
        if !is_routine {
            self.log_action(session.as_deref(), name, &correlation_id, began, &result);
        }
        let mut reply = result.map_err(|error| error.about(subject))?;
        *reply.correlation_id_mut() = correlation_id;
        Ok(reply)
    }

    pub fn log_action<T>(
        &self,
        session: Option<&Session>,
        action: &str,
        correlation_id: &str,
        began: Instant,
        result: &Result<T>,
    ) {
        let tenant = Some(self.tenant()).filter(|tenant| *tenant != DEFAULT_TENANT);
        let session = session.map(|session| session.id.as_str());
        let correlation_id = Some(correlation_id).filter(|id| !id.is_empty());
        let ms = began.elapsed().as_micros() as f64 / 1000.0;
        let reason = result.as_ref().err().map(|error| error.reason.name());
        tracing::info!(tenant, session, action, correlation_id, ms, reason, "action");
    }

    /// Waits for a download to finish, and opens its file.
    pub async fn download(
        &self,
        request: ReadDownloadRequest,
        deadline: Option<Instant>,
    ) -> Result<(Download, tokio::fs::File)> {
        let options = request.options.unwrap_or_default();
        actions::validate_options(&options)?;
        let session = self.find(&request.session_id)?;
        let began = Instant::now();
        let call = Call::start(options, Caller { deadline, ..Caller::default() });
        session.set_subtitle(call.options.subtitle.as_deref(), &call.options);
        call.allow(NAVIGATION_TIMEOUT);
        let finishing = async {
            let context = session
                .context()
                .ok_or_else(|| Error::new(Reason::FileNotFound, "downloads do not outlive the daemon"))?;
            call.bound(context.finished_download(&request.download_id), || "the download is still in progress".into())
                .await
        };
        let result = session.closed.run_until_cancelled(finishing).await.unwrap_or_else(|| Err(session.closed_error()));
        self.log_action(Some(&session), "read_download", &call.options.correlation_id, began, &result);
        result
    }

    /// Lets the calls under way finish for a short while, and then ends every Chrome.
    pub async fn shut_down(&self) {
        self.draining.cancel();
        self.workers.close();
        if timeout(self.drain_time, self.workers.wait()).await.is_err() {
            self.by_id.lock().values().for_each(|session| session.give_up());
            self.workers.wait().await;
        }
        self.warm_pool.pool.shut_down().await;
    }

    /// Up to `count` of this daemon's own, in the order of their ids.
    pub fn own_from(&self, first: &str, count: usize) -> Vec<Arc<Session>> {
        self.by_id.lock().range(first.to_owned()..).take(count).map(|(_, session)| session.clone()).collect()
    }

    pub fn find(&self, id: &str) -> Result<Arc<Session>> {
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

    pub fn unlist(&self, session: &Arc<Session>) {
        let mut by_id = self.by_id.lock();
        // The id may already belong to a new session.
        if by_id.get(&session.id).is_some_and(|listed| Arc::ptr_eq(listed, session)) {
            by_id.remove(&session.id);
        }
    }

    pub fn check_vacant(&self, id: &str) -> Result<()> {
        self.check_vacant_in(&self.by_id.lock(), id)
    }

    fn check_vacant_in(&self, by_id: &BTreeMap<String, Arc<Session>>, id: &str) -> Result<()> {
        if self.draining.is_cancelled() {
            return Err(shutting_down());
        }
        if by_id.contains_key(id) { Err(Error::session_exists(id)) } else { Ok(()) }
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
