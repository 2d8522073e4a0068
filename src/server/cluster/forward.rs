//! In a cluster, takes each request to the node that has its session: this one, or one hop away.
//!
//! The request goes as it came, with its caller's own token, and the reply comes back as it is. So every face and
//! every action is forwarded alike, and no node takes another's word for who is calling.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::request::Parts as Head;
use http::{HeaderName, HeaderValue, Method, StatusCode, Uri, Version, header};
use hyper::upgrade::OnUpgrade;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tokio_util::task::TaskTracker;

use super::subject::Subject;
use crate::cluster::{Cluster, LEASE, Peer, Undelivered};
use crate::error::{Error, Input, Reason, Result, Unserved};
use crate::server::refusal::refusal_for;
use crate::server::routes::body::read_up_to;
use crate::server::routes::grpc;
use crate::session::{Sessions, Whereabouts};
use crate::store::Claim;
use crate::{cluster_lease, limits, metrics};

/// Marks a forwarded request, with the id of the node that it is meant for. It only ever leads to a refusal.
const HOP: HeaderName = HeaderName::from_static("browserd-hop");
/// How a node answers a hop that it has done nothing about, and will not.
const REFUSED: StatusCode = StatusCode::MISDIRECTED_REQUEST;
const GRPC_UNAVAILABLE: &str = "14";
/// gRPC-Web may come in base64. Each face has its own, exact limit.
const BODY_BYTES: usize = limits::MESSAGE_BYTES / 3 * 4 + 64;
const PAUSES: std::ops::RangeInclusive<Duration> = Duration::from_millis(5)..=Duration::from_millis(250);
/// Those of one connection, and `Origin`, which has been checked against this node's scheme.
const NOT_PASSED_ON: [&str; 7] =
    ["connection", "expect", "keep-alive", "origin", "proxy-connection", "transfer-encoding", "upgrade"];

#[derive(Clone)]
pub struct Forwarding {
    pub cluster: Arc<Cluster>,
    pub drain_time: Duration,
    /// The requests that have no answer yet.
    pub open: OpenCalls,
}

#[derive(Clone, Default)]
pub struct OpenCalls(Arc<Mutex<TaskTracker>>);

struct Errand {
    cluster: Arc<Cluster>,
    sessions: Arc<Sessions>,
    head: Head,
    body: Bytes,
    next: Next,
    subject: Subject,
    /// Another node has sent it, so it goes no further.
    is_hop: bool,
    deadline: Option<Instant>,
    /// This node's own answer, from when the session was not here.
    refusal: Option<Response>,
    /// Why it has not been served so far.
    obstacle: String,
}

pub async fn route(State(forwarding): State<Forwarding>, request: Request, next: Next) -> Response {
    // Reflection answers before its request has ended.
    let is_ours = !request.uri().path().starts_with("/grpc.");
    let Some(sessions) = request.extensions().get::<Arc<Sessions>>().filter(|_| is_ours).cloned() else {
        return next.run(request).await;
    };
    let _open = forwarding.open.0.lock().token();
    let (head, body) = request.into_parts();
    let (cluster, refuse, began) = (forwarding.cluster, refusal_for(&head), Instant::now());
    let (version, tenant) = (head.version, sessions.clone());
    let serving = async {
        let hop = head.headers.get(HOP);
        // It may have lain unread while this node was frozen, and its caller been told that it failed.
        if hop.is_some_and(|meant| *meant != cluster.node_id() || !cluster_lease::is_held()) {
            return Ok(REFUSED.into_response());
        }
        let body =
            if head.method == Method::GET { Bytes::new() } else { read_up_to(&head.headers, body, BODY_BYTES).await? };
        let Some(subject) = Subject::of(&head, &body) else {
            // Without a lease it does not know which tokens hold.
            if head.uri.path() != "/metrics" {
                cluster_lease::check()?;
            }
            return Ok(next.run(Request::from_parts(head, body.into())).await);
        };
        let (is_hop, deadline) = (hop.is_some(), grpc::timeout(&head.headers).and_then(|left| began.checked_add(left)));
        let obstacle = "it is changing its node".into();
        let mut errand =
            Errand { cluster, sessions, head, body, next, subject, is_hop, deadline, refusal: None, obstacle };
        // Long enough for a dead owner's lease to end, or for a stopping one to hand over.
        match errand.run(began + LEASE * 3 / 2 + forwarding.drain_time).await {
            #[cfg(feature = "mcp")]
            Err(error) if errand.head.uri.path() == "/mcp" => Ok(crate::mcp::refusal(&errand.body, error)),
            served => served,
        }
    };
    let mut response = serving.await.unwrap_or_else(refuse);
    // HTTP/1 has no other way to send a caller elsewhere before the connection closes under its next call.
    if version < Version::HTTP_2 && tenant.is_draining() {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

impl OpenCalls {
    /// Waits for those that are open now, and not for any that come meanwhile.
    pub async fn answered(&self) {
        let open = std::mem::take(&mut *self.0.lock());
        open.close();
        open.wait().await;
    }
}

impl Errand {
    async fn run(&mut self, time_limit: Instant) -> Result<Response> {
        let latest = self.deadline.map_or(time_limit, |deadline| time_limit.min(deadline - grpc::DEADLINE_MARGIN));
        let mut pause = *PAUSES.start();
        loop {
            cluster_lease::check()?;
            if let Some(response) = self.attempt().await? {
                return Ok(response);
            }
            if self.is_hop {
                return Ok(REFUSED.into_response());
            }
            if Instant::now() + pause > latest {
                let problem = format!("the session cannot be reached just now: {}. Try again", self.obstacle);
                return Err(Error::new(Reason::BrowserUnavailable, problem));
            }
            sleep(pause).await;
            pause = (pause * 2).min(*PAUSES.end());
        }
    }

    /// None if nothing has been done, and it may go better in a moment.
    async fn attempt(&mut self) -> Result<Option<Response>> {
        let Some(id) = self.subject.id().map(str::to_owned) else { return self.place(None).await };
        if self.sessions.serves(&id) {
            return Ok(self.here().await);
        }
        let (cluster, sessions) = (self.cluster.clone(), self.sessions.clone());
        if let Some(owner) = cluster.last_owner(sessions.tenant(), &id).filter(|_| !self.is_hop) {
            match self.send(&owner).await? {
                None => cluster.note_owner(sessions.tenant(), &id, None),
                answered => return Ok(answered),
            }
        }
        match sessions.locate(&cluster, &id).await? {
            Whereabouts::At(owner) if !self.is_hop => {
                cluster.note_owner(sessions.tenant(), &id, Some(&owner));
                self.send(&owner).await
            }
            // Another call has adopted it meanwhile.
            Whereabouts::Changing if sessions.serves(&id) => Ok(self.here().await),
            Whereabouts::At(_) | Whereabouts::Changing => Ok(None),
            Whereabouts::Unowned(claim) => self.place(Some(claim)).await,
            Whereabouts::Nowhere => match self.refusal.take().filter(|_| !sessions.is_draining()) {
                Some(refusal) => Ok(Some(refusal)),
                // A stopping node would say that it is stopping, and not that there is no such session.
                None if matches!(self.subject, Subject::Existing(_)) && !sessions.is_draining() => {
                    Ok(self.here().await)
                }
                None => self.place(None).await,
            },
        }
    }

    /// Finds a node with room for a new session, or for one that has no owner.
    async fn place(&mut self, unowned: Option<Claim>) -> Result<Option<Response>> {
        let (cluster, sessions) = (self.cluster.clone(), self.sessions.clone());
        let reservation = sessions.reserve();
        if reservation.is_none() {
            if self.is_hop {
                return Ok(None);
            }
            for is_second_try in [false, true] {
                if is_second_try {
                    cluster.refresh().await;
                }
                for peer in cluster.roomiest() {
                    if let Some(response) = self.send(&peer).await? {
                        return Ok(Some(response));
                    }
                }
            }
            // There is no room anywhere. The face waits its turn here, and says why if it does not come.
            if sessions.is_draining() {
                return Ok(self.here().await.or_else(|| self.refusal.take()));
            }
        }
        if let Some(claim) = unowned {
            sessions.adopt(&cluster, claim).await?;
            if !self.subject.id().is_some_and(|id| sessions.serves(id)) {
                return Ok(None);
            }
        }
        Ok(self.here().await)
    }

    /// None if nothing was done because the session is not here, as when it has left while the call was in its queue.
    async fn here(&mut self) -> Option<Response> {
        let response = self.next.clone().run(self.request().map(Body::from)).await;
        let is_unserved = response.status() == StatusCode::SERVICE_UNAVAILABLE
            || response.headers().get("grpc-status").is_some_and(|code| code == GRPC_UNAVAILABLE)
            || response.extensions().get::<Unserved>().is_some();
        let is_astray = || self.subject.id().map_or(self.sessions.is_draining(), |id| !self.sessions.serves(id));
        if is_unserved && is_astray() {
            self.refusal = Some(response);
            return None;
        }
        Some(response)
    }

    /// None if the peer has done nothing.
    async fn send(&mut self, peer: &Peer) -> Result<Option<Response>> {
        let request =
            self.hop_to(peer).map_err(|error| Error::invalid(format!("cannot forward the request: {error}")))?;
        let upgrading = self.head.extensions.get::<OnUpgrade>().filter(|_| self.head.method == Method::GET);
        let sent = match upgrading.filter(|_| self.head.headers.contains_key(header::SEC_WEBSOCKET_KEY)) {
            Some(caller) => peer.tunnel(request, caller.clone()).await,
            None => peer.send(request).await,
        };
        let cause = match sent {
            Ok(response) if response.status() == REFUSED => "it does not take the call".into(),
            Ok(mut response) => {
                metrics::COUNTS.forwards.inc();
                *response.version_mut() = self.head.version;
                return Ok(Some(response.map(Body::new)));
            }
            Err(Undelivered::NotSent(cause)) => cause,
            Err(Undelivered::Broken(cause)) if self.head.method == Method::GET => cause,
            Err(Undelivered::Broken(cause)) => {
                tracing::warn!(node = %peer.address, "a forwarded call broke off: {cause}");
                let problem = format!("the session's node was lost during the call ({cause}). It was not run again");
                return Err(Error { input: Input::Unknown, ..Error::new(Reason::BrowserCrashed, problem) });
            }
        };
        self.obstacle = format!("its node was asked, but {cause}");
        Ok(None)
    }

    fn hop_to(&self, peer: &Peer) -> std::result::Result<Request<Bytes>, http::Error> {
        let (mut head, body) = self.request().into_parts();
        // The caller's own name for the cluster, which some replies repeat.
        let host = head.headers.get(header::HOST).and_then(|host| host.to_str().ok());
        let authority = head.uri.authority().map(|authority| authority.as_str()).or(host).unwrap_or("localhost");
        let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
        head.uri = Uri::builder().scheme(peer.address.scheme()).authority(authority).path_and_query(path).build()?;
        (head.version, head.extensions) = (Version::HTTP_2, Default::default());
        for name in NOT_PASSED_ON {
            head.headers.remove(name);
        }
        head.headers.insert(header::CONTENT_LENGTH, body.len().into());
        head.headers.insert(HOP, HeaderValue::from_str(&peer.id)?);
        Ok(Request::from_parts(head, body))
    }

    /// With the time that it has left.
    fn request(&self) -> Request<Bytes> {
        let mut head = self.head.clone();
        if let Some(deadline) = self.deadline {
            grpc::set_timeout(&mut head.headers, deadline.saturating_duration_since(Instant::now()));
        }
        Request::from_parts(head, self.body.clone())
    }
}
