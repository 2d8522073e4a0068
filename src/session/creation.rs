//! How sessions begin: new, from a saved state, as copies of another, or from the daemon's last run.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::future::try_join_all;
use tokio::time::Instant;

use super::handle::Session;
use super::places::Place;
use super::registry::{Sessions, checked_id};
use crate::api::proto::{self, CreateSessionRequest};
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::checkpoint::Checkpoint;
use crate::error::{Error, Result};
use crate::metrics;
use crate::page::Tabs;
use crate::store::SessionRecord;
use crate::timeline::RESTART_MARGIN;

impl Sessions {
    pub async fn create(
        self: &Arc<Self>,
        request: CreateSessionRequest,
        deadline: Option<Instant>,
    ) -> Result<proto::Session> {
        self.make(request, deadline).await.inspect_err(metrics::count_error)
    }

    async fn make(
        self: &Arc<Self>,
        request: CreateSessionRequest,
        deadline: Option<Instant>,
    ) -> Result<proto::Session> {
        if !request.session_id.is_empty() {
            self.check_vacant(checked_id(&request.session_id)?)?;
        }
        self.supply.defaults.with(request.clone())?;
        let checkpoint = match request.snapshot_name.as_str() {
            "" => None,
            name => Some(self.store.state(name).await?.1),
        };
        self.places.check_quota(self.all().len(), 1)?;
        let place = self.places.take_one(deadline).await?;
        let session = self
            .build(request, place, checkpoint.as_ref().map(|checkpoint| (checkpoint, Tabs::Kept)), deadline)
            .await?;
        self.admit(session).await
    }

    pub(super) async fn fork(
        self: &Arc<Self>,
        call: &Call,
        request: CreateSessionRequest,
        checkpoint: &Checkpoint,
        count: u32,
    ) -> Result<Vec<proto::Session>> {
        if count as usize >= self.places.total {
            return Err(Error::limit(format!(
                "count must be below the daemon's --max-sessions, which is {}",
                self.places.total
            )));
        }
        self.places.check_quota(self.all().len(), count)?;
        let places = self.places.take(count, Some(call.deadline())).await?;
        let request = CreateSessionRequest { session_id: String::new(), ..request };
        let copies = places
            .into_iter()
            .map(|place| self.build(request.clone(), place, Some((checkpoint, Tabs::Revived)), Some(call.deadline())));
        let copies = try_join_all(copies.collect::<Vec<_>>()).await?;
        // A task of its own, so that a deadline cannot leave only some of them made.
        let sessions = self.clone();
        let admitting = tokio::spawn(async move {
            try_join_all(copies.into_iter().map(|copy| sessions.admit(copy)).collect::<Vec<_>>()).await
        });
        admitting.await.map_err(|error| Error::internal(error.to_string()))?
    }

    /// Lists the sessions that the store has from the daemon's last run. Each comes back on first use.
    pub(super) async fn resume(self: &Arc<Self>) -> Result<()> {
        let records = self.store.sessions().await?;
        if let Err(error) = self.store.skip_events(RESTART_MARGIN).await {
            tracing::warn!("cannot note where the sessions' events go on: {error}");
        }
        for mut record in records.into_iter().rev() {
            record.last_event = record.last_event.saturating_add(RESTART_MARGIN);
            let expired = record.expires_at.is_some_and(|expiry| expiry < SystemTime::now());
            let life = record.life.clone();
            let idle_timeout =
                record.settings.as_ref().map_or(self.idle_timeout, |request| self.idle_timeout_of(request));
            if expired || self.register(Session::new(record, idle_timeout)).is_err() {
                self.store.delete_session(&life, true).await?;
            }
        }
        Ok(())
    }

    async fn build(
        &self,
        request: CreateSessionRequest,
        place: Place,
        start: Option<(&Checkpoint, Tabs)>,
        deadline: Option<Instant>,
    ) -> Result<Arc<Session>> {
        let context =
            self.supply.context(&self.supply.defaults.with(request.clone())?, request.dedicated_browser).await?;
        let random = || uuid::Uuid::new_v4().simple().to_string();
        let id = if request.session_id.is_empty() { random() } else { request.session_id.clone() };
        let idle_timeout = self.idle_timeout_of(&request);
        let record = SessionRecord {
            life: random(),
            id,
            created_at: SystemTime::now(),
            expires_at: None,
            last_tab: 0,
            last_ref: 0,
            last_event: 0,
            settings: Ok(request),
        };
        let session = Session::new(record, idle_timeout);
        if let Some((checkpoint, tabs)) = start {
            let call = Call::start(Default::default(), Caller { deadline, ..Caller::default() });
            call.allow(NAVIGATION_TIMEOUT);
            call.bound(context.restore(&call, checkpoint, tabs), || "the state could not be restored in time".into())
                .await?;
            let tabs = if tabs == Tabs::Kept { Vec::new() } else { checkpoint.tabs.clone() };
            session
                .journal
                .lock()
                .note_gap("The session began with saved cookies and storage, which a replay needs too.");
            session.set_last_capture(Arc::new(Checkpoint { tabs, ..checkpoint.clone() }));
        }
        session.set_place(place);
        session.set_context(context);
        Ok(session)
    }

    /// Makes a built session one that callers can reach, and that outlives the daemon.
    async fn admit(self: &Arc<Self>, session: Arc<Session>) -> Result<proto::Session> {
        self.register(session.clone())?;
        let recording = async {
            self.store.put_session(&session.record()).await?;
            futures_util::future::OptionFuture::from(
                session.last_capture().as_deref().map(|capture| self.store.put_capture(&session.life, capture)),
            )
            .await
            .transpose()
        };
        // A full disk need not stop anyone from browsing.
        if let Err(error) = recording.await {
            tracing::warn!(session = session.id, "the session is not in the store yet: {error}");
        }
        tracing::info!(session = session.id, "session created");
        Ok(session.describe())
    }

    fn idle_timeout_of(&self, request: &CreateSessionRequest) -> Duration {
        if request.idle_timeout_ms > 0 {
            Duration::from_millis(request.idle_timeout_ms.into())
        } else {
            self.idle_timeout
        }
    }
}
