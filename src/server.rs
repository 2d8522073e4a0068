//! The one port: who may call, and the faces that translate calls into actions.

mod access;
mod dashboard;
mod grpc;
mod json;
mod proxy;
mod status;
mod watch;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::session::Sessions;

/// How long the last replies get to reach their callers.
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);
/// How much a socket may hold that it has not sent. More would be old frames for a slow viewer.
#[cfg(target_os = "linux")]
const UNSENT_BYTES: u32 = 64 * 1024;

/// Serves until `stop` ends, and then shuts the sessions down.
pub async fn serve(
    listener: TcpListener,
    sessions: Arc<Sessions>,
    token: Option<String>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let routes = grpc::routes(sessions.clone()).merge(json::routes(sessions.clone()));
    #[cfg(feature = "mcp")]
    let routes = routes.route_service("/mcp", crate::mcp::http_service(sessions.clone()));
    let routes = routes.layer(axum::middleware::from_fn_with_state(token.map(Arc::from), access::admit));
    let listener = listener.tap_io(tune);
    let closing = CancellationToken::new();
    let mut serving = tokio::spawn(
        axum::serve(listener, routes).with_graceful_shutdown(closing.clone().cancelled_owned()).into_future(),
    );
    let failure = tokio::select! {
        () = stop => None,
        ended = &mut serving => Some(ended),
    };
    tracing::info!("shutting down");
    // The port stays open meanwhile, so that callers hear why they are refused.
    sessions.shut_down().await;
    closing.cancel();
    match failure {
        Some(ended) => ended?,
        None => tokio::time::timeout(CLOSE_PATIENCE, serving).await.unwrap_or(Ok(Ok(())))?,
    }
}

fn tune(connection: &mut TcpStream) {
    let _ = connection.set_nodelay(true);
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&*connection).set_tcp_notsent_lowat(UNSENT_BYTES);
}
