//! What a session's task needs of its tenant.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::api::proto;
use crate::call::Call;
use crate::checkpoint::Checkpoint;
use crate::error::Error;
use crate::profile::Profile;
use crate::session::pool::capacity::Capacity;
use crate::session::pool::warm_pool::WarmPool;
use crate::store::{DEFAULT_TENANT, Store};

#[derive(Clone)]
pub struct Services {
    pub store: Arc<Store>,
    pub warm_pool: Arc<WarmPool>,
    pub capacity: Arc<Capacity>,
    pub forks: Arc<dyn Forks>,
    pub is_in_cluster: bool,
    /// With zero, no session is suspended.
    pub suspend_after: std::time::Duration,
    /// No call starts any more.
    pub draining: CancellationToken,
}

/// Makes copies of a session. The registry does, which a session's task does not know.
pub trait Forks: Send + Sync {
    fn fork<'a>(
        self: Arc<Self>,
        call: &'a Call,
        profile: &'a Profile,
        checkpoint: &'a Checkpoint,
        count: u32,
    ) -> BoxFuture<'a, Result<Vec<proto::Session>, Error>>;
}

pub fn log_action(
    tenant: &str,
    session: Option<&str>,
    action: &str,
    correlation_id: &str,
    began: Instant,
    failure: Option<&Error>,
) {
    let tenant = Some(tenant).filter(|tenant| *tenant != DEFAULT_TENANT);
    let correlation_id = Some(correlation_id).filter(|id| !id.is_empty());
    let ms = began.elapsed().as_micros() as f64 / 1000.0;
    let reason = failure.map(|error| error.reason.name());
    tracing::info!(tenant, session, action, correlation_id, ms, reason, "action");
}
