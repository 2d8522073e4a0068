//! The one port: who may call, and the faces that translate calls into actions.

mod auth;
mod cluster;
mod heap;
mod listener;
mod peer_user;
mod port;
mod refusal;
mod request_limits;
mod routes;
mod status;
mod tickets;
mod unauthenticated;

use std::sync::Arc;
use std::time::Duration;

use auth::tokens::TokenCache;
use cluster::forward;
pub use listener::Listener;
use routes::{grpc, json};
use tokio::time::{Instant, sleep_until};

use crate::error::{Error, Result};
use crate::session::Tenants;

/// How long a stopping node goes on forwarding, while the load balancer and the other nodes learn that it stops.
const LINGER: Duration = Duration::from_secs(3);

/// Serves until `stop` ends, and then shuts the sessions down. It calls `ready` once it is sure to serve.
pub async fn serve(
    listener: Listener,
    tenants: Arc<Tenants>,
    ready: impl FnOnce(),
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let mut routes = grpc::routes(&tenants).merge(json::routes(tenants.clone()));
    #[cfg(feature = "mcp")]
    {
        routes = routes.route("/mcp", axum::routing::any(crate::mcp::answer_over_http));
    }
    let (open, drain_time) = (forward::OpenCalls::default(), tenants.config.drain_time);
    if let Some(cluster) = tenants.cluster().cloned() {
        let forwarding = forward::Forwarding { cluster, drain_time, open: open.clone() };
        routes = routes.layer(axum::middleware::from_fn_with_state(forwarding, forward::route));
        routes = routes.merge(cluster::routes(tenants.clone()));
    }
    let routes = routes.layer(axum::middleware::from_fn(request_limits::meter));
    let tokens = TokenCache::new(tenants.clone());
    let authenticator =
        auth::Authenticator { tenants: tenants.clone(), tokens: tokens.clone(), scheme: listener.scheme() };
    let routes = routes.layer(axum::middleware::from_fn_with_state(Arc::new(authenticator), auth::admit));
    let mut port = port::Port::open(listener, routes, tenants.cluster().is_some());
    let running = async {
        if let Some(cluster) = tenants.cluster() {
            cluster.check_address().await?;
        }
        ready();
        stop.await;
        Ok(())
    };
    let outcome = tokio::select! {
        outcome = running => outcome,
        () = tokens.watch() => unreachable!("it never ends"),
        () = heap::keep_small() => unreachable!("it never ends"),
        ended = port.failure() => Err(Error::internal(format!("the port is served no more: {ended:?}"))),
    };
    tracing::info!("shutting down");
    // The port stays open meanwhile, so that callers are served by another node, or hear why they are refused.
    let began = Instant::now();
    tenants.shut_down().await;
    if outcome.is_ok() && tenants.cluster().is_some_and(|cluster| !cluster.roomiest().is_empty()) {
        sleep_until(began + LINGER).await;
    }
    port.close(&open, Instant::now() + drain_time).await;
    tenants.close().await;
    outcome
}
