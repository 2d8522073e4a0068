//! Each tenant has a registry, Chromes and a view of the store to itself, so nothing of another's is within its reach.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::{RwLock, Semaphore, watch};

use super::registry::{Sessions, shutting_down};
use crate::chrome::{self, PoolConfig, Source};
use crate::egress::{DaemonRule, Egress, Names};
use crate::error::{Error, Reason, Result};
use crate::store::{DEFAULT_TENANT, Store, Tokens};

#[derive(Clone)]
pub struct SessionsConfig {
    pub pool: PoolConfig,
    pub store: Store,
    pub max_sessions: usize,
    pub warm_sessions: usize,
    /// Zero for never.
    pub idle_timeout: Duration,
    pub allow_file_urls: bool,
    /// Callers are not the machine's own user, and are trusted less.
    pub has_tokens: bool,
    /// Holds only with tokens.
    pub egress_rule: DaemonRule,
    pub tenant_sessions: Option<usize>,
    /// Holds only with tokens.
    pub tenant_bytes: u64,
}

/// What the tenants of a daemon have in common.
pub(super) struct Shared {
    pub free_places: Arc<Semaphore>,
    /// Why no session can be made, while that is so.
    pub health: watch::Sender<Result<()>>,
}

pub struct Tenants {
    shared: Shared,
    started: RwLock<Started>,
    pub tokens: Tokens,
}

struct Started {
    config: SessionsConfig,
    by_name: HashMap<String, Arc<Sessions>>,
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
            max_sessions,
            warm_sessions: 1,
            idle_timeout: Duration::ZERO,
            allow_file_urls: false,
            has_tokens: false,
            egress_rule: DaemonRule::default(),
            tenant_sessions: None,
            tenant_bytes: u64::MAX,
        }
    }

    pub(super) fn egress(&self) -> Egress {
        let names = match &self.pool.source {
            Source::Launch(launch) => Names::new(launch.resolver_rules()),
            Source::Attach(_) => Names::default(),
        };
        Egress { rule: self.has_tokens.then(|| self.egress_rule.clone()), names }
    }

    fn check(&self) -> Result<()> {
        if self.has_tokens && (self.allow_file_urls || matches!(self.pool.source, Source::Attach(_))) {
            return Err(Error::invalid(
                "--allow-file-urls and --cdp-url cannot be used with BROWSERD_TOKEN, or once a token has been created. \
                 Start the daemon without them",
            ));
        }
        Ok(())
    }
}

impl Tenants {
    pub async fn start(config: SessionsConfig) -> Result<Arc<Self>> {
        config.check()?;
        chrome::sweep();
        let shared = Shared {
            free_places: Arc::new(Semaphore::new(config.max_sessions)),
            health: watch::Sender::new(Err(Error::new(Reason::BrowserUnavailable, "Chrome is starting"))),
        };
        let (tokens, with_sessions) = (config.store.tokens(), config.store.tenants_with_sessions().await?);
        let tenants = Self { shared, tokens, started: RwLock::new(Started { config, by_name: HashMap::new() }) };
        // Their sessions must expire even if nobody calls.
        for name in with_sessions.iter().map(String::as_str).chain([DEFAULT_TENANT]) {
            tenants.get(name).await?;
        }
        Ok(Arc::new(tenants))
    }

    pub async fn get(&self, name: &str) -> Result<Arc<Sessions>> {
        if let Some(sessions) = self.started.read().await.by_name.get(name) {
            return Ok(sessions.clone());
        }
        let Started { config, by_name } = &mut *self.started.write().await;
        if !by_name.contains_key(name) {
            config.check()?;
            if self.shared.free_places.is_closed() {
                return Err(shutting_down());
            }
            let store = config.store.of_tenant(name, config.has_tokens.then_some(config.tenant_bytes));
            by_name
                .insert(name.into(), Sessions::start(SessionsConfig { store, ..config.clone() }, &self.shared).await?);
        }
        Ok(by_name[name].clone())
    }

    pub async fn all(&self) -> Vec<Arc<Sessions>> {
        self.started.read().await.by_name.values().cloned().collect()
    }

    pub async fn has_tokens(&self) -> bool {
        self.started.read().await.config.has_tokens
    }

    /// For when the first token is made while the daemon runs. The sessions that it has are suspended, and come
    /// back under the stricter rules.
    pub async fn require_tokens(&self) {
        {
            let Started { config, by_name } = &mut *self.started.write().await;
            if std::mem::replace(&mut config.has_tokens, true) {
                return;
            }
            tracing::info!("a token has been created, so every call needs one from now on");
            join_all(std::mem::take(by_name).values().map(|sessions| sessions.shut_down())).await;
        }
        if let Err(error) = self.get(DEFAULT_TENANT).await {
            tracing::error!("{error}");
            self.shared.health.send_replace(Err(error)).ok();
        }
    }

    /// Whether a session can be made, and if not, why.
    pub fn health(&self) -> watch::Receiver<Result<()>> {
        self.shared.health.subscribe()
    }

    /// Lets the calls under way finish for a short while, and then ends every Chrome.
    pub async fn shut_down(&self) {
        self.shared.free_places.close();
        let started = self.started.read().await.by_name.clone();
        // Stopping their warming first keeps a Chrome that comes up just now from reporting health.
        started.values().for_each(|sessions| sessions.draining.cancel());
        self.shared.health.send_replace(Err(shutting_down())).ok();
        join_all(started.values().map(|sessions| sessions.shut_down())).await;
        self.started.read().await.config.store.close().await;
    }
}
