//! One tenant's sessions by id, and the way in for every face.

use std::sync::Arc;
use std::time::Duration;

use dashmap::{DashMap, Entry};
use futures_util::FutureExt;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::history::History;
use super::tenants::{SessionsConfig, Shared};
use crate::api::proto::{CloseSessionResponse, Download, ReadDownloadRequest};
use crate::api::{Action, Reply, Runs};
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::chrome::{Pool, Source};
use crate::cluster::{Cluster, Hold};
use crate::error::{Error, Reason, Result};
use crate::page::network::downloads;
use crate::profile::Settings;
use crate::session::handle::{RequestIds, Session};
use crate::session::pool::capacity::Capacity;
use crate::session::pool::warm_pool::WarmPool;
use crate::session::run::log_action;
use crate::store::{DEFAULT_TENANT, Store};
use crate::words::{is_plain_id, quote, shorten};
use crate::{actions, limits};

pub struct Sessions {
    by_id: DashMap<String, Arc<Session>>,
    pub(in crate::session) capacity: Arc<Capacity>,
    pub(super) idle_timeout: Duration,
    pub(super) suspend_after: Duration,
    /// The `request_id`s of the calls that end a session or need none.
    request_ids: RequestIds,
    pub(in crate::session) warm_pool: Arc<WarmPool>,
    pub(super) store: Arc<Store>,
    /// A daemon on its own has none.
    pub(super) cluster: Option<Arc<Cluster>>,
    pub(super) drain_time: Duration,
    /// The `allowed_hosts` of the model's session at `/mcp` as last seen, which outlast that session.
    #[cfg(feature = "mcp")]
    pub mcp_hosts: Arc<parking_lot::Mutex<Option<crate::egress::AllowedHosts>>>,
    /// It is held while a session is made on first use, so that racing callers make one.
    pub(super) first_use: tokio::sync::Mutex<()>,
    /// What its requests may still take, in bytes.
    pub request_bytes: Arc<tokio::sync::Semaphore>,
    pub history: History,
    workers: TaskTracker,
    /// No call starts any more.
    pub(in crate::session) draining: CancellationToken,
}

impl Sessions {
    pub(super) async fn start(mut config: SessionsConfig, shared: &Shared) -> Result<Arc<Self>> {
        let egress = config.egress(shared.has_tokens()).into();
        if let Source::Launch(launch) = &mut config.pool.source {
            launch.closed_port = config.own_port;
        }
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
            by_id: DashMap::new(),
            first_use: Default::default(),
            #[cfg(feature = "mcp")]
            mcp_hosts: Arc::default(),
            store: Arc::new(config.store),
            cluster: shared.cluster.clone(),
            drain_time: config.drain_time,
            capacity: Capacity::new(config.max_sessions, shared.free_places.clone(), config.tenant_sessions).into(),
            idle_timeout: config.idle_timeout,
            suspend_after: config.suspend_after,
            request_ids: RequestIds::default(),
            warm_pool,
            request_bytes: Arc::new(tokio::sync::Semaphore::new(limits::OPEN_REQUEST_BYTES)),
            history: History::default(),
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

    #[cfg(feature = "mcp")]
    pub fn store(&self) -> Arc<Store> {
        self.store.clone()
    }

    #[cfg(feature = "mcp")]
    pub fn redactor(&self, id: &str) -> Result<Option<Arc<crate::secrets::Redactor>>> {
        Ok(self.find(id)?.profile.redactor())
    }

    /// Lists a session and starts its task.
    pub(super) fn register(self: &Arc<Self>, session: Arc<Session>, hold: Option<Hold>) -> Result<()> {
        self.check_serving()?;
        let Entry::Vacant(vacant) = self.by_id.entry(session.id.clone()) else {
            return Err(Error::session_exists(&session.id));
        };
        vacant.insert(session.clone());
        self.workers.spawn(self.clone().live(session, hold).boxed());
        Ok(())
    }

    /// Runs any action. Dropping the future tells the session that the caller has hung up.
    pub async fn run(&self, mut action: Action, deadline: Option<Instant>) -> Result<Reply> {
        let description = action.description();
        let outlives_sessions = matches!(action, Action::CloseSession(_))
            || (description.runs == Runs::OnStore && description.has_effect());
        if !outlives_sessions || action.options().request_id.is_empty() {
            return self.run_once(action, deadline).await;
        }
        actions::validate(&action).map_err(|error| error.about(actions::subject(&action)))?;
        let options = action.options().clone();
        // Callers choose their ids for one session, and another's caller may choose the same.
        action.options_mut().request_id = format!("{}/{}", action.session_id(), options.request_id);
        let running = self.request_ids.once(action, |mut action, _| {
            action.options_mut().request_id.clear();
            self.run_once(action, deadline).map(Ok).boxed()
        });
        let mut reply = running.await??;
        *reply.correlation_id_mut() = options.correlation_id;
        Ok(reply)
    }

    async fn run_once(&self, action: Action, deadline: Option<Instant>) -> Result<Reply> {
        let (name, subject, began) = (action.name(), actions::subject(&action), Instant::now());
        let (correlation_id, runs) = (action.options().correlation_id.clone(), action.description().runs);
        let found = actions::validate(&action)
            .and_then(|()| (runs != Runs::OnStore).then(|| self.find(action.session_id())).transpose());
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
            (Some(session), _) if runs != Runs::BesideQueue => return session.enqueue(action, deadline).await,
            (Some(session), Action::CloseSession(_)) => {
                self.close(session).await.map(|()| CloseSessionResponse::default().into())
            }
            (Some(session), _) => session.manage_beside_queue(action).boxed().await,
        };
        if !is_routine {
            let session = session.as_ref().map(|session| session.id.as_str());
            log_action(self.tenant(), session, name, &correlation_id, began, result.as_ref().err());
        }
        let mut reply = result.map_err(|error| error.about(subject))?;
        *reply.correlation_id_mut() = correlation_id;
        Ok(reply)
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
            let mut contexts = session.watchers.contexts();
            if session.context().is_none() {
                session.note_use();
                session.wake();
                call.bound(contexts.changed().map(Ok), || "the suspended session did not come back".into()).await?.ok();
            }
            let context = session.context().ok_or_else(|| session.closed_error())?;
            let opening = async {
                let id = match request.download_id.as_str() {
                    "" => downloads::newest_unread(&call, &context).await?,
                    id => id.into(),
                };
                downloads::finished(&context, &id).await.inspect(|_| downloads::note_read(&context, &id))
            };
            call.bound(opening, || "the download is still in progress".into()).await
        };
        let result = session.closed.run_until_cancelled(finishing).await.unwrap_or_else(|| Err(session.closed_error()));
        log_action(
            self.tenant(),
            Some(&session.id),
            "read_download",
            &call.options.correlation_id,
            began,
            result.as_ref().err(),
        );
        result
    }

    /// Lets the calls under way finish for a short while, and then ends every Chrome.
    pub(super) async fn shut_down(&self) {
        self.draining.cancel();
        self.workers.close();
        if timeout(self.drain_time, self.workers.wait()).await.is_err() {
            self.own().iter().for_each(|session| session.give_up());
            self.workers.wait().await;
        }
        self.warm_pool.pool.shut_down().await;
    }

    /// Up to `count` of this daemon's own, in the order of their ids.
    pub(super) fn own_from(&self, first: &str, count: usize, skip_idle: bool) -> Vec<Arc<Session>> {
        let mut sessions = self.own();
        sessions.retain(|session| *session.id >= *first && !(skip_idle && session.is_idle()));
        sessions.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        sessions.truncate(count);
        sessions
    }

    pub(super) fn own(&self) -> Vec<Arc<Session>> {
        self.by_id.iter().map(|listed| listed.clone()).collect()
    }

    pub(super) fn get(&self, id: &str) -> Option<Arc<Session>> {
        self.by_id.get(id).map(|listed| listed.clone())
    }

    pub(in crate::session) fn find(&self, id: &str) -> Result<Arc<Session>> {
        self.check_serving()?;
        self.get(checked_id(id)?).ok_or_else(|| {
            Error::new(
                Reason::SessionNotFound,
                format!("there is no session {}. It may have been closed or have expired; create one", quote(id)),
            )
        })
    }

    pub(super) fn unlist(&self, session: &Arc<Session>) {
        // The id may already belong to a new session.
        self.by_id.remove_if(&session.id, |_, listed| Arc::ptr_eq(listed, session));
    }

    pub(super) fn check_vacant(&self, id: &str) -> Result<()> {
        self.check_serving()?;
        if self.by_id.contains_key(id) { Err(Error::session_exists(id)) } else { Ok(()) }
    }

    fn check_serving(&self) -> Result<()> {
        if self.draining.is_cancelled() { Err(Error::shutting_down()) } else { Ok(()) }
    }
}

pub fn checked_id(id: &str) -> Result<&str> {
    match id {
        "" => Err(Error::required("session_id")),
        _ if is_plain_id(id) => Ok(id),
        _ => Err(Error::invalid(format!("session_id {} must be 1 to 64 letters, digits, _ or -", quote(id)))),
    }
}
