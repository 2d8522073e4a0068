//! The sessions by id, and the way in for every face.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::handle::Session;
use super::supply::Supply;
use super::worker::Worker;
use crate::actions::{self, Page};
use crate::api::proto::{
    self, CloseSessionResponse, CreateSessionRequest, Download, ListSessionsRequest, ListSessionsResponse,
    ReadDownloadRequest,
};
use crate::api::{Action, Reply};
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::chrome::{Pool, PoolConfig};
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::Settings;
use crate::words::{quote, shorten};

/// How long CreateSession waits its turn for a place.
const PLACE_PATIENCE: Duration = Duration::from_secs(2);
/// How long the calls under way get to finish when the daemon stops.
const DRAIN_PATIENCE: Duration = Duration::from_secs(5);

pub struct SessionsConfig {
    pub pool: PoolConfig,
    pub max_sessions: usize,
    pub warm_sessions: usize,
    /// Zero for never.
    pub idle_timeout: Duration,
    pub allow_file_urls: bool,
}

pub struct Sessions {
    by_id: Mutex<BTreeMap<String, Arc<Session>>>,
    places: Arc<Semaphore>,
    max_sessions: usize,
    idle_timeout: Duration,
    supply: Arc<Supply>,
    workers: TaskTracker,
    /// No call starts any more.
    draining: CancellationToken,
}

impl Sessions {
    pub fn start(config: SessionsConfig) -> Arc<Self> {
        let defaults = Settings { allow_file_urls: config.allow_file_urls, ..Settings::default() };
        let supply = Arc::new(Supply::new(Pool::new(config.pool), defaults, config.warm_sessions));
        let draining = CancellationToken::new();
        let warming = supply.clone();
        let stop = draining.clone();
        tokio::spawn(async move {
            tokio::select! { biased; () = stop.cancelled() => {}, () = warming.keep_warm() => {} }
        });
        Arc::new(Self {
            by_id: Mutex::default(),
            places: Arc::new(Semaphore::new(config.max_sessions)),
            max_sessions: config.max_sessions,
            idle_timeout: config.idle_timeout,
            supply,
            workers: TaskTracker::new(),
            draining,
        })
    }

    /// Whether a session can be made, and if not, why.
    pub fn health(&self) -> watch::Receiver<Result<()>> {
        self.supply.health.subscribe()
    }

    pub async fn create(
        self: &Arc<Self>,
        request: CreateSessionRequest,
        deadline: Option<Instant>,
    ) -> Result<proto::Session> {
        let id = match request.session_id.as_str() {
            "" => uuid::Uuid::new_v4().simple().to_string(),
            chosen => checked_id(chosen)?.to_owned(),
        };
        let dedicated = request.dedicated_browser;
        let idle_timeout = if request.idle_timeout_ms > 0 {
            Duration::from_millis(request.idle_timeout_ms.into())
        } else {
            self.idle_timeout
        };
        let settings = self.supply.defaults.with(request)?;
        self.check_vacant(&self.by_id.lock(), &id)?;

        let patience = Instant::now() + PLACE_PATIENCE;
        let waiting = timeout_at(
            deadline.map_or(patience, |deadline| deadline.min(patience)),
            self.places.clone().acquire_owned(),
        );
        let place = waiting.await.map_err(|_| self.exhausted())?.map_err(|_| shutting_down())?;
        let context = self.supply.context(&settings, dedicated).await?;

        let session = Session::new(id.clone(), context, dedicated, idle_timeout, place);
        let mut by_id = self.by_id.lock();
        self.check_vacant(&by_id, &id)?;
        by_id.insert(id, session.clone());
        let (registry, described) = (self.clone(), session.describe());
        tracing::info!(session = session.id, "session created");
        self.workers.spawn(async move {
            let why = Worker::new(session.clone(), registry.supply.clone()).work(&registry.draining).await;
            registry.remove(&session);
            tracing::info!(session = session.id, "session {why}");
        });
        Ok(described)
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
        let subject = actions::subject(&action);
        let correlation_id = action.options().correlation_id.clone();
        let session = actions::validate(&action).and_then(|()| self.find(action.session_id())).map_err(|error| {
            let (session, correlation_id) =
                (shorten(action.session_id(), 64), shorten(&correlation_id, limits::ID_BYTES));
            tracing::info!(session, action = action.name(), correlation_id, reason = error.reason.name(), "refused");
            error.about(&subject)
        })?;
        let mut reply = match action {
            Action::CloseSession(_) => {
                self.remove(&session);
                CloseSessionResponse::default().into()
            }
            Action::GetSession(_) | Action::UpdateSession(_) => {
                session.manage(action).await.map_err(|error| error.about(subject))?
            }
            _ => session.enqueue(action, deadline).await?,
        };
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
        call.allow(NAVIGATION_TIMEOUT);
        let context = session.context();
        let finishing =
            call.bound(context.finished_download(&request.download_id), || "the download is still in progress".into());
        session.closed.run_until_cancelled(finishing).await.unwrap_or_else(|| Err(session.closed_error()))
    }

    /// Lets the calls under way finish for a short while, and then ends every Chrome.
    pub async fn shut_down(&self) {
        self.draining.cancel();
        self.supply.health.send_replace(Err(shutting_down())).ok();
        self.places.close();
        self.workers.close();
        if timeout(DRAIN_PATIENCE, self.workers.wait()).await.is_err() {
            self.by_id.lock().values().for_each(|session| session.closed.cancel());
            self.workers.wait().await;
        }
        self.supply.pool.shut_down().await;
    }

    fn find(&self, id: &str) -> Result<Arc<Session>> {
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

    fn remove(&self, session: &Arc<Session>) {
        let mut by_id = self.by_id.lock();
        // The id may already belong to a new session.
        if by_id.get(&session.id).is_some_and(|listed| Arc::ptr_eq(listed, session)) {
            by_id.remove(&session.id);
        }
        session.close();
    }

    fn check_vacant(&self, by_id: &BTreeMap<String, Arc<Session>>, id: &str) -> Result<()> {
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

    fn exhausted(&self) -> Error {
        let problem =
            format!("all {} sessions are in use. Close one, try again, or raise --max-sessions", self.max_sessions);
        Error::new(Reason::PoolExhausted, problem)
    }
}

pub fn shutting_down() -> Error {
    Error::new(Reason::ShuttingDown, "the daemon is shutting down")
}

fn checked_id(id: &str) -> Result<&str> {
    match id {
        "" => Err(Error::required("session_id")),
        _ if id.len() <= 64 && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) => Ok(id),
        _ => Err(Error::invalid(format!("session_id {} must be 1 to 64 letters, digits, _ or -", quote(id)))),
    }
}
