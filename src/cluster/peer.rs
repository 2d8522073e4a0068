//! Another node, and the HTTP/2 connections to it.

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderName, HeaderValue, Request, Response, StatusCode, Version, header};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;

use super::{Advertise, LEASE};
use crate::tls;

/// What nodes ask of each other, with the pass of the one that is asked.
pub const SESSIONS_PATH: &str = "/cluster/sessions";
pub const LOAD_PATH: &str = "/cluster/load";
pub const PASS_HEADER: HeaderName = HeaderName::from_static("browserd-pass");

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// Half of what the server takes. Beyond that, a call would wait unseen behind others that may take minutes.
const CALLS_A_CONNECTION: usize = 100;
/// The connection's window holds those of all its calls, so a reader who stalls holds up nobody else.
const WINDOW_BYTES: u32 = 256 * 1024;

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Peer {
    pub id: String,
    pub address: Advertise,
    pass: String,
    authority: Option<Arc<str>>,
    standing: Mutex<Standing>,
    links: tokio::sync::Mutex<Vec<Link>>,
    /// Its lease has ended, and with it all calls to it.
    gone: CancellationToken,
}

#[derive(Default)]
struct Standing {
    free_places: Option<usize>,
    is_late: bool,
}

#[derive(Clone)]
struct Link {
    sender: SendRequest<Full<Bytes>>,
    /// Each call holds a clone, so its count tells how many there are.
    calls: Arc<()>,
}

/// With the cause.
pub enum Undelivered {
    NotSent(String),
    /// The peer may have acted.
    Broken(String),
}

/// Runs a connection's tasks until the peer is gone.
#[derive(Clone)]
struct Until(CancellationToken);

impl Peer {
    pub(super) fn new(id: String, address: Advertise, pass: String, authority: Option<Arc<str>>) -> Self {
        let (standing, links, gone) = Default::default();
        Self { id, address, pass, authority, standing, links, gone }
    }

    pub(super) fn note(&self, free_places: Option<usize>, is_late: bool) {
        *self.standing.lock() = Standing { free_places, is_late };
    }

    pub(super) fn give_up(&self) {
        self.gone.cancel();
    }

    /// None if it is stopping or may be dead.
    pub fn room(&self) -> Option<usize> {
        let standing = self.standing.lock();
        standing.free_places.filter(|_| !standing.is_late)
    }

    /// Dropping the future, or the reply, tells the peer that the caller has hung up.
    pub async fn send(&self, request: Request<Bytes>) -> Result<Response<BoxBody<Bytes, hyper::Error>>, Undelivered> {
        let Link { mut sender, calls } = self.reach(self.link()).await?;
        let answer = self.gone.run_until_cancelled(sender.try_send_request(request.map(Full::new))).await;
        let reply = answer.ok_or_else(|| Undelivered::Broken(gone()))?.map_err(|mut failure| {
            let was_sent = failure.take_message().is_none();
            let error = failure.into_error();
            let cause = match self.gone.is_cancelled() {
                true => gone(),
                false => error.source().map_or_else(|| error.to_string(), ToString::to_string),
            };
            if was_sent { Undelivered::Broken(cause) } else { Undelivered::NotSent(cause) }
        })?;
        let counting = move |frame| {
            let _counted = &calls;
            frame
        };
        Ok(reply.map(|body| body.map_frame(counting).boxed()))
    }

    /// Sends the request for a WebSocket over a connection of its own, and joins that to the caller's if it is granted.
    pub async fn tunnel(
        &self,
        request: Request<Bytes>,
        caller: OnUpgrade,
    ) -> Result<Response<BoxBody<Bytes, hyper::Error>>, Undelivered> {
        let connecting = async { Ok(http1::handshake(TokioIo::new(self.dial("http/1.1").await?)).await?) };
        let (mut sender, connection) = self.reach(connecting).await?;
        tokio::spawn(self.gone.clone().run_until_cancelled_owned(connection.with_upgrades()));
        let mut request = request.map(Full::new);
        let host = request.uri().authority().and_then(|host| HeaderValue::from_str(host.as_str()).ok());
        request.headers_mut().extend(host.map(|host| (header::HOST, host)));
        request.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("upgrade"));
        request.headers_mut().insert(header::UPGRADE, HeaderValue::from_static("websocket"));
        *request.version_mut() = Version::HTTP_11;
        let mut reply = sender.send_request(request).await.map_err(|error| Undelivered::Broken(error.to_string()))?;
        if reply.status() == StatusCode::SWITCHING_PROTOCOLS {
            let own = hyper::upgrade::on(&mut reply);
            tokio::spawn(self.gone.clone().run_until_cancelled_owned(async move {
                let (caller, own) = tokio::try_join!(caller, own).ok()?;
                tokio::io::copy_bidirectional(&mut TokioIo::new(caller), &mut TokioIo::new(own)).await.ok()
            }));
        }
        Ok(reply.map(BodyExt::boxed))
    }

    /// Reads one of the routes for nodes, or tells why it could not.
    pub async fn ask(&self, path: &str, query: &[(&str, &str)], time_limit: Duration) -> Result<Bytes, String> {
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        let request = Request::get(format!("{}{path}?{query}", self.address)).header(PASS_HEADER, &self.pass);
        let asking = async {
            let sent = self.send(request.body(Bytes::new()).map_err(|error| error.to_string())?).await;
            let reply = sent.map_err(|(Undelivered::NotSent(cause) | Undelivered::Broken(cause))| cause)?;
            if !reply.status().is_success() {
                return Err(format!("what is there answered {}", reply.status()));
            }
            Ok(reply.into_body().collect().await.map_err(|error| error.to_string())?.to_bytes())
        };
        timeout(time_limit, asking).await.unwrap_or_else(|_| Err("it did not answer".into()))
    }

    async fn reach<T>(&self, connecting: impl Future<Output = Result<T, Failure>>) -> Result<T, Undelivered> {
        if self.standing.lock().is_late {
            return Err(Undelivered::NotSent("it has stopped renewing its lease".into()));
        }
        let connected =
            timeout(CONNECT_TIMEOUT, connecting).await.unwrap_or_else(|_| Err("no connection in time".into()));
        let connected = connected.map_err(|error| Undelivered::NotSent(error.to_string()))?;
        if self.gone.is_cancelled() { Err(Undelivered::NotSent(gone())) } else { Ok(connected) }
    }

    async fn link(&self) -> Result<Link, Failure> {
        let mut links = self.links.lock().await;
        links.retain(|link| !link.sender.is_closed());
        if let Some(link) = links.iter().find(|link| Arc::strong_count(&link.calls) <= CALLS_A_CONNECTION) {
            return Ok(link.clone());
        }
        let link = Link { sender: self.connect().await?, calls: Arc::default() };
        links.push(link.clone());
        Ok(link)
    }

    async fn dial(&self, protocol: &str) -> Result<Either<TcpStream, TlsStream<TcpStream>>, Failure> {
        let tcp = TcpStream::connect(&self.address.resolve().await?[..]).await?;
        tcp.set_nodelay(true)?;
        Ok(if self.address.scheme() == "https" {
            let name = ServerName::try_from(self.address.host().to_owned())?;
            let connector = tls::connector(self.authority.as_deref());
            Either::Right(connector.with_alpn(vec![protocol.into()]).connect(name, tcp).await?)
        } else {
            Either::Left(tcp)
        })
    }

    async fn connect(&self) -> Result<SendRequest<Full<Bytes>>, Failure> {
        let stream = self.dial("h2").await?;
        let (sender, connection) = Builder::new(Until(self.gone.clone()))
            .timer(TokioTimer::new())
            // For when the way to it breaks while its lease goes on, or while PostgreSQL cannot tell.
            .keep_alive_interval(LEASE / 2)
            .keep_alive_timeout(LEASE)
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES * (CALLS_A_CONNECTION as u32 + 1))
            .handshake(TokioIo::new(stream))
            .await?;
        tokio::spawn(self.gone.clone().run_until_cancelled_owned(connection));
        Ok(sender)
    }
}

fn gone() -> String {
    "its lease has ended".into()
}

impl<F: Future<Output: Send> + Send + 'static> hyper::rt::Executor<F> for Until {
    fn execute(&self, task: F) {
        tokio::spawn(self.0.clone().run_until_cancelled_owned(task));
    }
}
