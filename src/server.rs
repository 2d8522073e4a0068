//! The one port: who may call, and the faces that translate calls into actions.

mod access;
mod dashboard;
mod grpc;
mod intake;
mod json;
mod keys;
mod listener;
mod metrics;
mod one_call;
mod proxy;
mod status;
mod strangers;
mod watch;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use keys::Keyring;
pub use listener::Listener;
use tokio_util::sync::CancellationToken;

use crate::session::Tenants;

/// How long the last replies get to reach their callers.
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);
const TRIM_INTERVAL: Duration = Duration::from_secs(10);

/// Serves until `stop` ends, and then shuts the sessions down.
pub async fn serve(
    listener: Listener,
    tenants: Arc<Tenants>,
    token: Option<String>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let routes = grpc::routes(&tenants).merge(json::routes(tenants.clone()));
    #[cfg(feature = "mcp")]
    let routes = routes.route("/mcp", axum::routing::any(crate::mcp::answer_over_http));
    let routes = routes.layer(axum::middleware::from_fn(intake::meter));
    let keyring = Keyring::new(tenants.clone(), token.as_deref());
    let door = access::Door { tenants: tenants.clone(), keyring: keyring.clone(), scheme: listener.scheme() };
    let routes = routes.layer(axum::middleware::from_fn_with_state(Arc::new(door), access::admit));
    let routes = routes.into_make_service_with_connect_info::<strangers::Standing>();
    let closing = CancellationToken::new();
    let mut serving = tokio::spawn(
        axum::serve(listener, routes).with_graceful_shutdown(closing.clone().cancelled_owned()).into_future(),
    );
    let failure = tokio::select! {
        () = stop => None,
        () = keyring.watch() => unreachable!("it never ends"),
        () = give_back_memory() => unreachable!("it never ends"),
        ended = &mut serving => Some(ended),
    };
    tracing::info!("shutting down");
    // The port stays open meanwhile, so that callers hear why they are refused.
    tenants.shut_down().await;
    closing.cancel();
    match failure {
        Some(ended) => ended?,
        None => tokio::time::timeout(CLOSE_PATIENCE, serving).await.unwrap_or(Ok(Ok(())))?,
    }
}

/// glibc keeps freed memory that lies between used blocks, so the daemon would stay at its largest size.
async fn give_back_memory() {
    loop {
        tokio::time::sleep(TRIM_INTERVAL).await;
        // SAFETY: malloc_trim touches only memory that is free.
        #[cfg(target_env = "gnu")]
        let _ = tokio::task::spawn_blocking(|| unsafe { libc::malloc_trim(0) }).await;
    }
}
