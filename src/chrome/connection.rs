//! The DevTools client: matches replies to commands and hands events to listeners.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::envelope;
use super::protocol::Command;
use super::protocol::runtime::RunIfWaitingForDebugger;
use super::protocol::target::{DetachFromTarget, TargetInfo};
use crate::error::{Error, Reason};
use crate::limits;

/// Hears events before the caller of any later reply wakes, so it must not block.
pub trait Listener: Send + Sync {
    /// Returns whether a browser-wide event was this listener's.
    fn hear(self: Arc<Self>, event: &Event) -> bool;
}

/// Takes the messages of DevTools sessions as Chrome has written them, in their order. It must not block.
pub trait Tap: Send + Sync {
    fn take(&self, message: &str);

    /// Tells of a reply that could not be read. It may be another tap's.
    fn miss(&self, id: u64, error: &CallError);
}

pub struct Event<'a> {
    pub method: &'a str,
    /// The DevTools session that it came from; empty for the browser's own.
    pub session: &'a str,
    params: Option<&'a RawValue>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    #[error("Chrome has exited")]
    Exited,
    #[error("the page has crashed")]
    Crashed,
    #[error("the tab has closed")]
    Detached,
    #[error("the page's answer has more than {} bytes. Ask for less", limits::DEVTOOLS_MESSAGE_BYTES)]
    TooLarge,
    #[error("{0}")]
    Refused(String),
}

/// The way to one target, or to the browser itself.
#[derive(Clone)]
pub struct Link {
    connection: Arc<Connection>,
    session: Arc<str>,
}

/// A DevTools session whose replies and events go to a tap, until this is dropped.
pub struct TappedLink(Link);

/// The reply to a command that is already on its way.
pub struct Pending<T>(RawPending, PhantomData<fn() -> T>);

struct RawPending {
    connection: Arc<Connection>,
    id: u64,
    reply: oneshot::Receiver<RawReply>,
}

type RawReply = Result<Box<RawValue>, CallError>;

pub struct Connection {
    // Unbounded, but each session waits for its replies before it sends more.
    outgoing: mpsc::UnboundedSender<String>,
    routes: Mutex<Routes>,
    closed: CancellationToken,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    pending: HashMap<u64, (Arc<str>, oneshot::Sender<RawReply>)>,
    targets: HashMap<Arc<str>, Weak<dyn Listener>>,
    browser: Vec<Weak<dyn Listener>>,
    taps: HashMap<Arc<str>, Weak<dyn Tap>>,
}

#[derive(Serialize)]
struct Outgoing<'a> {
    id: u64,
    method: &'a str,
    #[serde(rename = "sessionId", skip_serializing_if = "str::is_empty")]
    session: &'a str,
    params: &'a RawValue,
}

#[derive(Deserialize)]
struct Incoming<'a> {
    id: Option<u64>,
    #[serde(default)]
    method: &'a str,
    #[serde(default, rename = "sessionId")]
    session: &'a str,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    code: i64,
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AboutSession {
    session_id: String,
    target_info: Option<TargetInfo>,
}

impl Event<'_> {
    pub fn bytes(&self) -> usize {
        self.params.map_or(0, |params| params.get().len())
    }

    /// Whether the parameters have this text in any letter case: a look that is cheaper than reading them.
    pub fn mentions(&self, text: &str) -> bool {
        let params = self.params.map_or("", RawValue::get).as_bytes();
        params.windows(text.len()).any(|window| window.eq_ignore_ascii_case(text.as_bytes()))
    }

    /// Reads the parameters. Chrome's events change shape, so `T` should ask only for what it needs.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let read = serde_json::from_str(self.params?.get());
        read.inspect_err(|error| tracing::warn!(method = self.method, %error, "unreadable DevTools event")).ok()
    }
}

impl Link {
    /// Sends a command at once, so that several can travel together.
    pub fn call<C: Command>(&self, command: C) -> Pending<C::Reply> {
        self.call_as(command)
    }

    /// As `call`, reading the reply as a type of the caller's.
    pub fn call_as<T, C: Command>(&self, command: C) -> Pending<T> {
        let params = serde_json::value::to_raw_value(&command).expect("commands are plain data");
        Pending(self.send(C::METHOD, &params), PhantomData)
    }

    fn send(&self, method: &str, params: &RawValue) -> RawPending {
        let (sender, reply) = oneshot::channel();
        RawPending { connection: self.connection.clone(), id: self.write(method, params, Some(sender)), reply }
    }

    fn write(&self, method: &str, params: &RawValue, caller: Option<oneshot::Sender<RawReply>>) -> u64 {
        let id = {
            let mut routes = self.connection.routes.lock();
            // Chrome takes no larger id.
            routes.last_id = routes.last_id % i32::MAX as u64 + 1;
            let id = routes.last_id;
            if let Some(caller) = caller.filter(|_| !self.is_closed()) {
                routes.pending.insert(id, (self.session.clone(), caller));
            }
            id
        };
        let message = Outgoing { id, method, session: &self.session, params };
        let message = serde_json::to_string(&message).expect("commands are plain data");
        tracing::trace!(target: "browserd::devtools", "> {message}");
        // If Chrome is gone, closing the connection answers this call.
        let _ = self.connection.outgoing.send(message);
        id
    }

    /// Sends a command whose reply does not matter.
    pub fn post<C: Command>(&self, command: C) {
        drop(self.call(command));
    }

    pub fn session(&self) -> &str {
        &self.session
    }

    /// The link to a newly attached target, whose events go to `listener`.
    pub fn adopt(&self, session: &str, listener: Weak<dyn Listener>) -> Link {
        let session: Arc<str> = session.into();
        self.connection.routes.lock().targets.insert(session.clone(), listener);
        Link { connection: self.connection.clone(), session }
    }

    pub fn tap(&self, session: &str, tap: Weak<dyn Tap>) -> TappedLink {
        let session: Arc<str> = session.into();
        self.connection.routes.lock().taps.insert(session.clone(), tap);
        TappedLink(Link { connection: self.connection.clone(), session })
    }

    pub fn listen_to_browser(&self, listener: Weak<dyn Listener>) {
        let mut routes = self.connection.routes.lock();
        routes.browser.retain(|listener| listener.strong_count() > 0);
        routes.browser.push(listener);
    }

    pub fn is_closed(&self) -> bool {
        self.connection.closed.is_cancelled()
    }

    pub async fn closed(&self) {
        self.connection.closed.cancelled().await;
    }
}

impl TappedLink {
    /// Returns the id that the reply will have.
    pub fn send_raw(&self, method: &str, params: &RawValue) -> u64 {
        self.0.write(method, params, None)
    }

    pub fn send<C: Command>(&self, command: C) -> u64 {
        self.send_raw(C::METHOD, &serde_json::value::to_raw_value(&command).expect("commands are plain data"))
    }
}

impl Drop for TappedLink {
    fn drop(&mut self) {
        self.0.connection.routes.lock().taps.remove(&self.0.session);
    }
}

impl<T: DeserializeOwned> Future for Pending<T> {
    type Output = Result<T, CallError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let raw = ready!(Pin::new(&mut self.0.reply).poll(context)).unwrap_or(Err(CallError::Exited))?;
        Poll::Ready(
            serde_json::from_str(raw.get()).map_err(|error| CallError::Refused(format!("unreadable reply: {error}"))),
        )
    }
}

impl Drop for RawPending {
    fn drop(&mut self) {
        self.connection.routes.lock().pending.remove(&self.id);
    }
}

impl Connection {
    /// The connection, and the messages that its transport must send.
    pub fn new() -> (Arc<Self>, mpsc::UnboundedReceiver<String>) {
        let (outgoing, to_send) = mpsc::unbounded_channel();
        (Arc::new(Self { outgoing, routes: Mutex::default(), closed: CancellationToken::new() }), to_send)
    }

    pub fn browser_link(self: &Arc<Self>) -> Link {
        Link { connection: self.clone(), session: "".into() }
    }

    /// Gives the message to the tap of its session, and returns whether there is one.
    pub fn divert(&self, message: &[u8]) -> bool {
        let tap = envelope::session(message).and_then(|session| self.routes.lock().taps.get(session)?.upgrade());
        let Some(tap) = tap else { return false };
        let message = String::from_utf8_lossy(message);
        tracing::trace!(target: "browserd::devtools", "< {message}");
        tap.take(&message);
        true
    }

    pub fn receive(self: &Arc<Self>, message: &str) {
        tracing::trace!(target: "browserd::devtools", "< {message}");
        let message: Incoming = match serde_json::from_str(message) {
            Ok(message) => message,
            Err(error) => {
                tracing::warn!(%error, "unreadable DevTools message");
                return self.give_up_on(message.as_bytes(), CallError::Refused(format!("unreadable reply: {error}")));
            }
        };
        let Some(id) = message.id else {
            return self.announce(&Event { method: message.method, session: message.session, params: message.params });
        };
        let Some((_, sender)) = self.routes.lock().pending.remove(&id) else { return };
        const SESSION_NOT_FOUND: i64 = -32001;
        let _ = sender.send(match (message.result, message.error) {
            (Some(result), _) => Ok(result.to_owned()),
            (_, Some(Refusal { code: SESSION_NOT_FOUND, .. })) => Err(CallError::Detached),
            (_, Some(refusal)) if refusal.message == "Target crashed" => Err(CallError::Crashed),
            (_, refusal) => Err(CallError::Refused(refusal.map(|refusal| refusal.message).unwrap_or_default())),
        });
    }

    /// Fails the call that a message answers, when only its start can be read.
    pub fn give_up_on(&self, message: &[u8], error: CallError) {
        let Some((id, _)) = envelope::id(message) else { return };
        let mut routes = self.routes.lock();
        match routes.pending.remove(&id) {
            Some((_, sender)) => drop(sender.send(Err(error))),
            None => {
                let taps: Vec<_> = routes.taps.values().filter_map(Weak::upgrade).collect();
                drop(routes);
                taps.iter().for_each(|tap| tap.miss(id, &error));
            }
        }
    }

    /// Fails every call, now and from now on.
    pub fn close(&self) {
        let mut routes = self.routes.lock();
        self.closed.cancel();
        routes.pending.clear();
    }

    fn announce(self: &Arc<Self>, event: &Event) {
        let listeners: Vec<_> = match (self.routes.lock(), event.session) {
            (routes, "") => routes.browser.iter().filter_map(Weak::upgrade).collect(),
            (routes, session) => routes.targets.get(session).and_then(Weak::upgrade).into_iter().collect(),
        };
        let claimed = listeners.into_iter().any(|listener| listener.hear(event));
        match event.method {
            "Inspector.targetCrashed" => self.fail_calls(event.session, &CallError::Crashed),
            "Target.detachedFromTarget" => {
                let Some(AboutSession { session_id, .. }) = event.read() else { return };
                self.routes.lock().targets.remove(session_id.as_str());
                self.fail_calls(&session_id, &CallError::Detached);
            }
            // A worker, or someone else's page in a shared Chrome. It is paused, and would stay so.
            "Target.attachedToTarget" if !claimed => {
                let Some(AboutSession { session_id, target_info }) = event.read() else { return };
                if target_info.is_some_and(|target| target.is_browser()) {
                    return;
                }
                let link = |session: &str| Link { connection: self.clone(), session: session.into() };
                let (resumed, parent) = (link(&session_id).call(RunIfWaitingForDebugger {}), link(event.session));
                // Detaching first would leave it paused.
                tokio::spawn(async move {
                    let _ = resumed.await;
                    parent.post(DetachFromTarget { session_id });
                });
            }
            _ => {}
        }
    }

    fn fail_calls(&self, session: &str, error: &CallError) {
        for (_, (_, sender)) in self.routes.lock().pending.extract_if(|_, (owner, _)| **owner == *session) {
            let _ = sender.send(Err(error.clone()));
        }
    }
}

impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Exited | CallError::Crashed => Self::new(Reason::BrowserCrashed, error.to_string()),
            CallError::Detached => Self::new(Reason::TabNotFound, error.to_string()),
            CallError::TooLarge => Self::limit(error.to_string()),
            CallError::Refused(message) => Self::internal(format!("Chrome refused a command: {message}")),
        }
    }
}
