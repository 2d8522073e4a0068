//! The one port: who may call, and the faces that translate calls into actions.

mod access;
mod cluster;
mod dashboard;
mod forward;
mod grpc;
mod heap;
mod intake;
mod json;
mod keys;
mod listener;
mod metrics;
mod one_call;
mod proxy;
mod status;
mod strangers;
mod subject;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use keys::Keyring;
pub use listener::Listener;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::session::Tenants;

/// How long the last replies get to reach their callers.
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);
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
    let routes = routes.layer(axum::middleware::from_fn(intake::meter));
    let keyring = Keyring::new(tenants.clone());
    let door = access::Door { tenants: tenants.clone(), keyring: keyring.clone(), scheme: listener.scheme() };
    let routes = routes.layer(axum::middleware::from_fn_with_state(Arc::new(door), access::admit));
    let routes = routes.into_make_service_with_connect_info::<strangers::Standing>();
    let start = |listener: Listener| {
        let closing = CancellationToken::new();
        let serving = axum::serve(listener, routes.clone()).with_graceful_shutdown(closing.clone().cancelled_owned());
        (closing, tokio::spawn(serving.into_future()))
    };
    let spare = tenants.cluster().and_then(|_| listener.twin().ok());
    let (closing, mut serving) = start(listener);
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
        () = keyring.watch() => unreachable!("it never ends"),
        () = heap::keep_small() => unreachable!("it never ends"),
        ended = &mut serving => Err(Error::internal(format!("the port is served no more: {ended:?}"))),
    };
    tracing::info!("shutting down");
    // The port stays open meanwhile, so that callers are served by another node, or hear why they are refused.
    let began = Instant::now();
    tenants.shut_down().await;
    if outcome.is_ok() && tenants.cluster().is_some_and(|cluster| !cluster.roomiest().is_empty()) {
        sleep_until(began + LINGER).await;
    }
    let latest = Instant::now() + drain_time;
    // A load balancer takes a closed port for a dead node, and cuts the calls that it has there. So lasting
    // connections are sent away and their calls finished first, while the port is served anew.
    let rounds = if tenants.cluster().is_some() { 2 } else { 1 };
    let mut servers = vec![(closing, serving)];
    servers.extend(spare.filter(|_| outcome.is_ok()).map(start));
    for (closing, mut serving) in servers.into_iter().filter(|(_, serving)| !serving.is_finished()) {
        closing.cancel();
        // A node waits again, for the calls that were on their way. A stream never ends by itself.
        for _ in 0..rounds {
            let _ = timeout_at(latest, open.answered()).await;
            if timeout(CLOSE_PATIENCE, &mut serving).await.is_ok() {
                break;
            }
        }
    }
    tenants.close().await;
    outcome
}
