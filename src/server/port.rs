//! Serves the port, and closes it without cutting a call short.

use std::io;
use std::time::Duration;

use axum::Router;
use axum::extract::connect_info::IntoMakeServiceWithConnectInfo;
use tokio::task::{JoinError, JoinHandle};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::cluster::forward::OpenCalls;
use super::listener::Listener;
use super::unauthenticated::ConnectionAuth;

/// How long the last replies get to reach their callers.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

type Routes = IntoMakeServiceWithConnectInfo<Router, ConnectionAuth>;

pub struct Port {
    routes: Routes,
    server: Server,
    /// A node's second handle to the port.
    spare: Option<Listener>,
}

struct Server {
    closing: CancellationToken,
    serving: JoinHandle<io::Result<()>>,
}

impl Port {
    pub fn open(listener: Listener, routes: Router, is_node: bool) -> Self {
        let routes = routes.into_make_service_with_connect_info();
        let spare = is_node.then(|| listener.twin().ok()).flatten();
        Self { server: Server::start(listener, routes.clone()), routes, spare }
    }

    /// Ends only if serving breaks down.
    pub async fn failure(&mut self) -> Result<io::Result<()>, JoinError> {
        (&mut self.server.serving).await
    }

    /// Gives the open calls until `latest` to be answered.
    pub async fn close(self, open: &OpenCalls, latest: Instant) {
        let Some(spare) = self.spare else { return self.server.stop(open, latest, 1).await };
        // A load balancer takes a closed port for a dead node, and cuts the calls that it has there. So lasting
        // connections are sent away and their calls finished first, while the port is served anew.
        let second = Server::start(spare, self.routes);
        for server in [self.server, second] {
            // A node waits again, for the calls that were on their way.
            server.stop(open, latest, 2).await;
        }
    }
}

impl Server {
    fn start(listener: Listener, routes: Routes) -> Self {
        let closing = CancellationToken::new();
        let serving = axum::serve(listener, routes).with_graceful_shutdown(closing.clone().cancelled_owned());
        Self { closing, serving: tokio::spawn(serving.into_future()) }
    }

    /// The waits are counted, because a stream never ends by itself.
    async fn stop(mut self, open: &OpenCalls, latest: Instant, waits: u32) {
        self.closing.cancel();
        for _ in 0..waits {
            if self.serving.is_finished() {
                return;
            }
            let _ = timeout_at(latest, open.answered()).await;
            let _ = timeout(CLOSE_TIMEOUT, &mut self.serving).await;
        }
    }
}
