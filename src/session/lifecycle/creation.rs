//! How sessions begin: new, from a saved state, as copies of another, or from the daemon's last run.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::future::{BoxFuture, FutureExt, try_join_all};
use tokio::time::Instant;

use super::host_memory;
use super::registry::{Sessions, checked_id};
use crate::api::proto::{self, CreateSessionRequest};
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::checkpoint::Checkpoint;
use crate::cluster::Cluster;
use crate::error::{Error, Result};
use crate::page::storage::{self, Tabs};
use crate::profile::Profile;
use crate::session::handle::Session;
use crate::session::pool::capacity::{Place, QuotaPermit};
use crate::session::run::Forks;
use crate::store::{Claim, Progress, SessionRecord};
use crate::timeline::RESTART_MARGIN;
use crate::words::shorten;

impl Sessions {
    pub async fn create(
        self: &Arc<Self>,
        request: CreateSessionRequest,
        deadline: Option<Instant>,
    ) -> Result<proto::Session> {
        let session = self.build_requested(request, deadline).await?;
        Ok(self.admit(vec![session]).await?.remove(0))
    }

    /// Makes a session that is never brought back. Only a cluster's store has a record of it, for finding its node.
    pub(in crate::session) async fn create_transient(
        self: &Arc<Self>,
        request: CreateSessionRequest,
    ) -> Result<Arc<Session>> {
        let session = self.build_requested(request, None).await?;
        session.make_transient();
        if self.cluster.is_none() {
            session.stop_recording();
        }
        self.admit(vec![session.clone()]).await.map(|_| session)
    }

    async fn build_requested(
        &self,
        mut request: CreateSessionRequest,
        deadline: Option<Instant>,
    ) -> Result<Arc<Session>> {
        if !request.session_id.is_empty() {
            self.check_vacant(checked_id(&request.session_id)?)?;
        }
        let inherits = host_memory::inherit(&self.store, &mut request).await?;
        let profile = Profile::new(&self.warm_pool.defaults, Ok(request.clone()));
        profile.settings()?;
        let checkpoint = match request.snapshot_name.as_str() {
            "" => None,
            name => Some(self.store.state(name).await?.1),
        };
        let quota_permit = self.quota_permits(&request.session_id, 1).await?.remove(0);
        let place = self.capacity.take_one(deadline).await?;
        let start = checkpoint.as_ref().map(|checkpoint| (checkpoint, Tabs::Kept));
        let session = self.build(profile, (quota_permit, place), start, deadline).await?;
        if inherits {
            session.add_notice(format!(
                "an earlier session of this id has expired, and this one is kept to its allowed_hosts ({}). \
                 Closing it lifts that",
                shorten(&request.allowed_hosts.join(", "), 200)
            ));
        }
        Ok(session)
    }

    /// Lists the sessions that the store has from the daemon's last run. Each comes back on first use.
    pub(super) async fn resume(self: &Arc<Self>) -> Result<()> {
        let records = self.store.sessions_left().await?;
        if let Err(error) = self.store.skip_events(RESTART_MARGIN).await {
            tracing::warn!("cannot note where the sessions' events go on: {error}");
        }
        for mut record in records.into_iter().rev() {
            record.progress.last_event = record.progress.last_event.saturating_add(RESTART_MARGIN);
            let expired = record.progress.expires_at.is_some_and(|expiry| expiry < SystemTime::now());
            let session = self.session_of(record, Some(self.capacity.old_quota_permit()));
            // Once the daemon is stopping, they are the next one's.
            if expired || self.register(session.clone(), None).is_err_and(|_| !self.is_draining()) {
                self.store.delete_session(&session.claim).await?;
                self.store.flush().await;
            }
        }
        Ok(())
    }

    /// A cluster's store has the last word, in `enrol`. Asking it here refuses at once, and before Chrome does any work.
    pub(in crate::session) async fn quota_permits(&self, chosen_id: &str, count: u32) -> Result<Vec<QuotaPermit>> {
        if self.cluster.is_some() {
            if !chosen_id.is_empty() && self.store.session(chosen_id).await?.is_some() {
                return Err(Error::session_exists(chosen_id));
            }
            if let Some(quota) = self.capacity.quota {
                self.store.check_quota(quota, count as usize).await?;
            }
        }
        self.capacity.quota_permits(count)
    }

    async fn build(
        &self,
        profile: Arc<Profile>,
        (quota_permit, place): (QuotaPermit, Place),
        start: Option<(&Checkpoint, Tabs)>,
        deadline: Option<Instant>,
    ) -> Result<Arc<Session>> {
        let (request, context) = (profile.request()?, self.warm_pool.context(&profile).await?);
        let random = || uuid::Uuid::new_v4().simple().to_string();
        let id = if request.session_id.is_empty() { random() } else { request.session_id.clone() };
        let shapes_pages = request.geolocation.is_some()
            || request.passkeys
            || !(request.device.is_empty() && request.base_url.is_empty() && request.init_scripts.is_empty());
        let record = SessionRecord {
            claim: Claim { life: random(), fence: 1 },
            node: None,
            id,
            created_at: SystemTime::now(),
            progress: Progress::default(),
            settings: Ok(request),
            extras: Default::default(),
        };
        let idle_timeout = self.idle_timeout_of(&record.settings);
        let session = Session::new(record, profile, idle_timeout, Some(quota_permit));
        if shapes_pages {
            session.journal().note_gap("A replay needs a session with the same settings, such as device or base_url.");
        }
        if let Some((checkpoint, tabs)) = start {
            let call = Call::start(Default::default(), Caller { deadline, ..Caller::default() });
            call.allow(NAVIGATION_TIMEOUT);
            let stalled = || "the state could not be restored in time".into();
            let restored = call.bound(storage::restore(&call, &context, checkpoint, tabs), stalled).await?;
            if !restored.notes.is_empty() {
                context
                    .add_notice(format!("the session began without all of its state: {}", restored.notes.join("; ")));
            }
            let tabs = if tabs == Tabs::Kept { Vec::new() } else { checkpoint.tabs.clone() };
            session.journal().note_gap("The session began with saved cookies and storage, which a replay needs too.");
            session.set_last_capture(Arc::new(Checkpoint { tabs, ..checkpoint.clone() }));
        }
        session.set_place(place);
        session.set_context(context);
        Ok(session)
    }

    /// Makes built sessions ones that callers can reach, and that outlive the daemon.
    async fn admit(self: &Arc<Self>, built: Vec<Arc<Session>>) -> Result<Vec<proto::Session>> {
        match &self.cluster {
            Some(cluster) => self.enrol(cluster, &built).await?,
            None => built.iter().try_for_each(|session| self.register(session.clone(), None))?,
        }
        for session in &built {
            if let Err(error) = self.remember_hosts(session).await {
                let _ = self.close(session).await;
                return Err(error.about("allowed_hosts cannot be kept"));
            }
            // A full disk need not stop anyone from browsing, and autosave tries again.
            if let Err(error) = self.write_beginning(session).await {
                tracing::warn!(session = session.id, "the session is not in the store yet: {error}");
            }
            tracing::info!(session = session.id, "session created");
        }
        Ok(built.iter().map(|session| session.describe()).collect())
    }

    /// In a cluster, a session exists only once the store says whose it is.
    async fn enrol(self: &Arc<Self>, cluster: &Arc<Cluster>, built: &[Arc<Session>]) -> Result<()> {
        let hold = |session: &Arc<Session>| cluster.hold(&session.claim.life).expect("its life is new");
        let holds: Vec<_> = built.iter().map(hold).collect();
        let records: Vec<_> =
            built.iter().zip(&holds).map(|(session, hold)| session.record(&hold.membership.id)).collect();
        self.store.enrol(&records, self.capacity.quota).await?;
        for (session, hold) in built.iter().zip(holds) {
            // The node has begun to stop. The session is made all the same, and its first call finds it another.
            if self.register(session.clone(), Some(hold)).is_err() {
                self.write_beginning(session).await?;
                self.store.release(&session.claim).await?;
            }
        }
        Ok(())
    }

    async fn remember_hosts(&self, session: &Session) -> Result<()> {
        let hosts = session.profile.settings()?.allowed_hosts.written();
        // A random id is not asked for again on first use, so nothing piles up for those.
        if !hosts.is_empty() && session.profile.read_request(|request| !request.session_id.is_empty())? {
            host_memory::remember(&self.store, &session.id, &hosts).await?;
        }
        Ok(())
    }

    async fn write_beginning(&self, session: &Session) -> Result<()> {
        if !session.is_recorded() {
            return Ok(());
        }
        if self.cluster.is_none() {
            self.store.add_session(&session.record(&self.store.slot.name)).await?;
        }
        match session.last_capture().filter(|_| !session.closed.is_cancelled()) {
            Some(capture) => self.store.put_capture(&session.claim, &capture).await,
            None => Ok(()),
        }
    }

    /// A session from its stored record, without its pages.
    pub(super) fn session_of(&self, record: SessionRecord, quota_permit: Option<QuotaPermit>) -> Arc<Session> {
        let profile = Profile::new(&self.warm_pool.defaults, record.settings.clone());
        profile.restore(&record.extras.additions);
        let idle_timeout = self.idle_timeout_of(&record.settings);
        Session::new(record, profile, idle_timeout, quota_permit)
    }

    fn idle_timeout_of(&self, settings: &Result<CreateSessionRequest>) -> Duration {
        let chosen = settings.as_ref().ok().map(|request| request.idle_timeout_ms).filter(|millis| *millis > 0);
        chosen.map_or(self.idle_timeout, |millis| Duration::from_millis(millis.into()))
    }
}

impl Forks for Sessions {
    fn fork<'a>(
        self: Arc<Self>,
        call: &'a Call,
        profile: &'a Profile,
        checkpoint: &'a Checkpoint,
        count: u32,
    ) -> BoxFuture<'a, Result<Vec<proto::Session>>> {
        async move {
            if count as usize >= self.capacity.total {
                return Err(Error::limit(format!(
                    "count must be below the daemon's --max-sessions, which is {}",
                    self.capacity.total
                )));
            }
            let quota_permits = self.quota_permits("", count).await?;
            let places = self.capacity.take(count, Some(call.deadline())).await?;
            let copy =
                |room| self.build(profile.fork(), room, Some((checkpoint, Tabs::Revived)), Some(call.deadline()));
            let copies = try_join_all(quota_permits.into_iter().zip(places).map(copy).collect::<Vec<_>>()).await?;
            // It has a task of its own, so that a deadline cannot leave only some of them made.
            let sessions = self.clone();
            let admitting = tokio::spawn(async move { sessions.admit(copies).await });
            admitting.await.map_err(|error| Error::internal(error.to_string()))?
        }
        .boxed()
    }
}
