//! Each tenant has a registry, Chromes and a view of the store to itself, so nothing of another's is within its reach.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::{RwLock, Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::registry::Sessions;
use crate::chrome::{self, PoolConfig, Source};
use crate::cluster::{Advertise, Cluster, ClusterConfig};
use crate::cluster_lease;
use crate::egress::{DaemonRule, Egress, Names};
use crate::error::{Error, Reason, Result};
use crate::session::pool::health::Health;
use crate::store::{DEFAULT_TENANT, Store};

#[derive(Clone)]
pub struct SessionsConfig {
    pub pool: PoolConfig,
    pub store: Store,
    /// Makes the daemon a node of the store's cluster.
    pub advertise: Option<Advertise>,
    /// Where it listens, unless that is loopback.
    pub public_address: Option<SocketAddr>,
    /// It is 0 if the daemon serves no port.
    pub own_port: u16,
    /// BROWSERD_TOKEN.
    pub token: Option<String>,
    pub max_sessions: usize,
    pub warm_sessions: usize,
    /// Zero for never.
    pub idle_timeout: Duration,
    /// With zero, no session is suspended.
    pub suspend_after: Duration,
    /// How long the calls under way get to finish when the daemon stops.
    pub drain_time: Duration,
    pub allow_file_urls: bool,
    /// Holds only with tokens.
    pub egress_rule: DaemonRule,
    pub tenant_sessions: Option<usize>,
    /// Holds only with tokens.
    pub tenant_bytes: u64,
}

/// What the tenants of a daemon have in common.
pub struct Shared {
    pub free_places: Arc<Semaphore>,
    pub health: Health,
    pub stopping: CancellationToken,
    pub cluster: Option<Arc<Cluster>>,
    has_tokens: AtomicBool,
}

pub struct Tenants {
    pub config: SessionsConfig,
    shared: Shared,
    by_name: RwLock<HashMap<String, Arc<Sessions>>>,
}

impl SessionsConfig {
    /// For a daemon that serves one command.
    pub fn small(source: Source, store: Store, max_sessions: usize) -> Self {
        Self {
            pool: PoolConfig {
                source,
                contexts_per_browser: max_sessions + 1,
                retire_after: usize::MAX,
                limits: Default::default(),
            },
            store,
            advertise: None,
            public_address: None,
            own_port: 0,
            token: None,
            max_sessions,
            warm_sessions: 1,
            idle_timeout: Duration::ZERO,
            suspend_after: Duration::ZERO,
            allow_file_urls: false,
            drain_time: Duration::from_secs(5),
            egress_rule: DaemonRule::default(),
            tenant_sessions: None,
            tenant_bytes: u64::MAX,
        }
    }

    pub(super) fn egress(&self, has_tokens: bool) -> Egress {
        let names = match &self.pool.source {
            Source::Launch(launch) => Names::new(launch.resolver_rules()),
            Source::Attach(_) => Names::default(),
        };
        Egress { rule: has_tokens.then(|| self.egress_rule.clone()), names, own_port: self.own_port }
    }

    fn check(&self, has_tokens: bool) -> Result<()> {
        if let Some(address) = self.public_address.filter(|_| !has_tokens) {
            return Err(Error::invalid(format!(
                "{address} is not a loopback address, and whoever reaches the daemon controls its browsers. \
                 Set BROWSERD_TOKEN, or run `browserd token create --tenant NAME` first"
            )));
        }
        if has_tokens && (self.allow_file_urls || matches!(self.pool.source, Source::Attach(_))) {
            return Err(Error::invalid(
                "--allow-file-urls and --cdp-url cannot be used with BROWSERD_TOKEN, or once a token has been created. \
                 Start the daemon without them",
            ));
        }
        Ok(())
    }
}

impl Shared {
    /// Callers are then not the machine's own user, and are trusted less.
    pub fn has_tokens(&self) -> bool {
        self.has_tokens.load(SeqCst)
    }
}

impl Tenants {
    pub async fn start(config: SessionsConfig) -> Result<Arc<Self>> {
        let has_tokens = config.token.is_some() || !config.store.tokens.list().await?.is_empty();
        config.check(has_tokens)?;
        chrome::sweep();
        let mut shared = Shared {
            free_places: Arc::new(Semaphore::new(config.max_sessions)),
            health: Health::starting(),
            stopping: CancellationToken::new(),
            cluster: None,
            has_tokens: has_tokens.into(),
        };
        if let Some(advertise) = config.advertise.clone() {
            shared.cluster = Some(join_cluster(advertise, &config, &shared).await?);
        }
        let with_sessions = config.store.tenants_with_sessions().await?;
        let tenants = Self { config, shared, by_name: RwLock::default() };
        // Their sessions must expire even if nobody calls.
        for name in with_sessions.iter().map(String::as_str).chain([DEFAULT_TENANT]) {
            tenants.get(name).await?;
        }
        Ok(Arc::new(tenants))
    }

    pub async fn get(&self, name: &str) -> Result<Arc<Sessions>> {
        if let Some(sessions) = self.find(name).await {
            return Ok(sessions);
        }
        let (config, mut by_name) = (&self.config, self.by_name.write().await);
        if !by_name.contains_key(name) {
            config.check(self.has_tokens())?;
            let store = config.store.of_tenant(name, self.has_tokens().then_some(config.tenant_bytes));
            by_name
                .insert(name.into(), Sessions::start(SessionsConfig { store, ..config.clone() }, &self.shared).await?);
        }
        Ok(by_name[name].clone())
    }

    /// None for a tenant that this daemon has not served yet.
    pub async fn find(&self, name: &str) -> Option<Arc<Sessions>> {
        self.by_name.read().await.get(name).cloned()
    }

    pub async fn all(&self) -> Vec<Arc<Sessions>> {
        self.by_name.read().await.values().cloned().collect()
    }

    pub fn cluster(&self) -> Option<&Arc<Cluster>> {
        self.shared.cluster.as_ref()
    }

    pub fn has_tokens(&self) -> bool {
        self.shared.has_tokens()
    }

    /// For when the first token is made while the daemon runs. The sessions that it has are suspended, and come
    /// back under the stricter rules.
    pub async fn require_tokens(&self) {
        {
            let mut by_name = self.by_name.write().await;
            if self.shared.has_tokens.swap(true, SeqCst) {
                return;
            }
            tracing::info!("a token has been created, so every call needs one from now on");
            join_all(std::mem::take(&mut *by_name).values().map(|sessions| sessions.shut_down())).await;
        }
        if let Err(error) = self.get(DEFAULT_TENANT).await {
            tracing::error!("{error}");
            self.shared.health.report(Err(error));
        }
    }

    /// Whether a session can be made, and if not, why.
    pub fn health(&self) -> watch::Receiver<Result<()>> {
        self.shared.health.watch()
    }

    /// Lets the calls under way finish for a short while, saves the sessions, and then ends every Chrome.
    pub async fn shut_down(&self) {
        self.shared.stopping.cancel();
        self.shared.free_places.close();
        self.shared.health.report(Err(Error::shutting_down()));
        self.cluster().inspect(|cluster| cluster.hurry());
        join_all(self.all().await.iter().map(|sessions| sessions.shut_down())).await;
    }

    /// After `shut_down`, and once nothing is served any more.
    pub async fn close(&self) {
        if let Some(cluster) = self.cluster() {
            cluster.leave().await;
        }
        self.config.store.close().await;
    }
}

async fn join_cluster(advertise: Advertise, config: &SessionsConfig, shared: &Shared) -> Result<Arc<Cluster>> {
    let (free, health) = (shared.free_places.clone(), shared.health.clone());
    let room = move || (!free.is_closed()).then(|| if health.is_good() { free.available_permits() } else { 0 });
    let cluster = Cluster::join(ClusterConfig {
        advertise,
        store: config.store.clone(),
        token: config.token.clone().unwrap_or_default(),
        addresses: config.egress_rule.nodes.clone(),
        room: Box::new(room),
    })
    .await?;
    tokio::spawn(shared.stopping.clone().run_until_cancelled_owned(follow_the_lease(shared.health.clone())));
    Ok(cluster)
}

/// Never ends.
async fn follow_the_lease(health: Health) {
    loop {
        cluster_lease::while_held(std::future::pending::<()>()).await;
        health.report(Err(cluster_lease::lapsed()));
        cluster_lease::until_held().await;
        if health.problem().is_some_and(|error| error.reason == Reason::StoreUnavailable) {
            health.report(Ok(()));
        }
    }
}
