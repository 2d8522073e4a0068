//! One Chrome, started by us or attached to.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use url::Url;

use super::connection::{Connection, Link};
use super::memory::MemoryGuard;
use super::protocol::browser::GetVersion;
use super::protocol::target::{FilterEntry, SetAutoAttach};
use super::scratch::Scratch;
use super::{Launch, wire};
use crate::cluster_lease;
use crate::error::{Error, Reason, Result};
use crate::metrics::COUNTS;

/// The oldest major version of Chrome that has all the commands that we send.
pub const OLDEST_VERSION: u32 = 134;
const START_TIMEOUT: Duration = Duration::from_secs(20);
const PROBE_PAUSE: Duration = Duration::from_secs(5);
const SILENT_SECONDS: u32 = 30;

/// Dropping it ends a Chrome that we started, and leaves any other running.
pub struct Browser {
    pub link: Link,
    pub product: String,
    pub major_version: u32,
    pub is_headed: bool,
    /// Absent for a Chrome that we attached to.
    pub process_id: Option<u32>,
    pub limits: PageLimits,
    pub memory: Arc<MemoryGuard>,
    folder: PathBuf,
    _stop: DropGuard,
}

/// Zero for no limit.
#[derive(Clone, Copy, Default)]
pub struct PageLimits {
    /// Of one renderer.
    pub memory_bytes: u64,
    /// Of one context's downloads together.
    pub download_bytes: u64,
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Browser {
    pub async fn launch(
        launch: &Launch,
        limits: PageLimits,
        stop: CancellationToken,
        tasks: &TaskTracker,
    ) -> Result<Self> {
        let failed = |cause: String| unavailable(format!("{} did not start: {cause}", launch.program.display()));
        let scratch = create_scratch()?;
        let folder = scratch.path().to_owned();
        let (mut process, from_chrome, to_chrome) = launch.start(&folder).map_err(|error| failed(error.to_string()))?;
        let (connection, to_send) = Connection::new();
        let (link, pid, guard) = (connection.browser_link(), process.id, stop.clone().drop_guard());
        COUNTS.chrome_starts.inc();
        let (report, ending) = oneshot::channel();
        let last_ending = launch.last_ending.clone();
        tasks.spawn(async move {
            tokio::select! {
                _ = cluster_lease::while_held(wire::run_pipe(&connection, to_send, from_chrome, to_chrome)) => {}
                () = process.exited() => {}
                () = frozen(connection.browser_link()) => tracing::warn!(pid, "Chrome does not answer, and is ended"),
                () = stop.cancelled() => {}
            }
            let asked_for = stop.is_cancelled();
            COUNTS.chrome_deaths.inc_by((!asked_for).into());
            connection.close();
            let ending = process.end().await;
            let _ = tokio::task::spawn_blocking(|| drop(scratch)).await;
            match report.send(ending) {
                // Only a start that fails waits for the report, and puts it into its own error.
                Err(ending) => {
                    match asked_for {
                        true => tracing::info!(pid, "Chrome stopped"),
                        false => tracing::warn!(pid, "Chrome died: {ending}"),
                    }
                    *last_ending.lock() = ending;
                }
                Ok(()) => tracing::info!(pid, "Chrome stopped"),
            }
        });
        match Self::greet(link, Some(pid), limits, folder, guard).await {
            Ok(browser) => Ok(Self { is_headed: launch.headed, ..browser }),
            Err(cause) => Err(failed(format!("{cause}; {}", ending.await.unwrap_or_default()))),
        }
    }

    pub async fn attach(url: &Url, limits: PageLimits, stop: CancellationToken, tasks: &TaskTracker) -> Result<Self> {
        let failed = |cause: Failure| {
            let place = url.origin().ascii_serialization();
            unavailable(format!("cannot attach to {place}: {cause}. Is Chrome running with --remote-debugging-port?"))
        };
        let connecting = async {
            let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
            Ok(tokio_tungstenite::connect_async_with_config(socket_url(url).await?, Some(unlimited), true).await?.0)
        };
        let socket = timeout(START_TIMEOUT, connecting).await.map_err(Failure::from).flatten().map_err(failed)?;
        let scratch = create_scratch()?;
        let (connection, to_send) = Connection::new();
        let (link, folder, guard) = (connection.browser_link(), scratch.path().to_owned(), stop.clone().drop_guard());
        tasks.spawn(async move {
            stop.run_until_cancelled(cluster_lease::while_held(wire::run_websocket(&connection, to_send, socket)))
                .await;
            connection.close();
            drop(scratch);
        });
        Self::greet(link, None, limits, folder, guard).await.map_err(failed)
    }

    /// A private folder that goes when this Chrome does.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Such as `156.0.8078.159`.
    pub fn version(&self) -> &str {
        self.product.rsplit('/').next().unwrap_or_default()
    }

    /// Has new targets start paused, so that they are set up before their first script. Without types, all do.
    pub fn auto_attach(types: &[&'static str]) -> SetAutoAttach {
        let filter = (!types.is_empty()).then(|| types.iter().map(|kind| FilterEntry { r#type: kind }).collect());
        SetAutoAttach { auto_attach: true, wait_for_debugger_on_start: true, flatten: true, filter }
    }

    async fn greet(
        link: Link,
        process_id: Option<u32>,
        limits: PageLimits,
        folder: PathBuf,
        stop: DropGuard,
    ) -> std::result::Result<Self, Failure> {
        let replies = futures_util::future::try_join(
            link.call(GetVersion {}),
            link.call(Self::auto_attach(&["page", "shared_worker"])),
        );
        let (version, _) = timeout(START_TIMEOUT, replies).await.map_err(|_| "it did not answer")??;
        let major_version = major_version(&version.product).ok_or_else(|| {
            format!("it is {}, and browserd needs Chrome or Chromium {OLDEST_VERSION} or newer", version.product)
        })?;
        tracing::info!(pid = process_id, product = version.product, "Chrome is ready");
        let is_headed = !version.user_agent.contains("Headless");
        let memory = MemoryGuard::new(limits.memory_bytes);
        if let Some(pid) = process_id {
            let (watching, link) = (memory.clone().watch(pid), link.clone());
            tokio::spawn(async move {
                tokio::select! { () = watching => {}, () = link.closed() => {} }
            });
        }
        Ok(Self {
            link,
            limits,
            memory,
            product: version.product,
            major_version,
            is_headed,
            process_id,
            folder,
            _stop: stop,
        })
    }
}

/// Of a product such as `HeadlessChrome/156.0.8078.159`, unless it is too old.
fn major_version(product: &str) -> Option<u32> {
    product.split(['/', '.']).nth(1)?.parse().ok().filter(|major| *major >= OLDEST_VERSION)
}

/// Ends once Chrome has left a question unanswered for `SILENT_SECONDS`. They are counted one by one, so that a
/// pause of the daemon itself is not held against it.
async fn frozen(link: Link) {
    let silence = async || {
        for _ in 0..SILENT_SECONDS {
            sleep(Duration::from_secs(1)).await;
        }
    };
    loop {
        sleep(PROBE_PAUSE).await;
        tokio::select! { _ = link.call(GetVersion {}) => {}, () = silence() => return }
    }
}

/// Asks Chrome's HTTP endpoint for its WebSocket, unless the URL already is that.
async fn socket_url(url: &Url) -> std::result::Result<String, Failure> {
    if url.scheme() == "ws" {
        return Ok(url.to_string());
    }
    let client =
        hyper_util::client::legacy::Client::builder(hyper_util::rt::TokioExecutor::new()).build_http::<String>();
    let body = client.get(url.join("/json/version")?.as_str().parse()?).await?.into_body().collect().await?.to_bytes();
    let version: serde_json::Value = serde_json::from_slice(&body)?;
    Ok(version["webSocketDebuggerUrl"].as_str().ok_or("it is not a DevTools endpoint")?.to_owned())
}

fn create_scratch() -> Result<Scratch> {
    Scratch::create().map_err(|error| unavailable(format!("cannot make a temporary folder: {error}. Check TMPDIR")))
}

fn unavailable(message: String) -> Error {
    Error::new(Reason::BrowserUnavailable, message)
}
