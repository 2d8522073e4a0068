//! Follows a tab's requests: for `settle`, for receipts, and for how a navigation ends.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;

use super::downloads;
use super::polling::Polls;
use crate::api::proto::FailedRequest;
use crate::egress;
use crate::page::model::{Listed, Progress, TabEvent, TabState, Tick};
use crate::perf::Traffic;
use crate::words::shorten;

const MAX_IN_FLIGHT: usize = 2000;
/// These bound the wait for the first bytes of a body, and for the next ones of a body that the page is reading.
const UNREAD_TIMEOUT: Duration = Duration::from_millis(400);
const STREAM_TIMEOUT: Duration = Duration::from_secs(2);
/// Not every message on a socket gets a reply.
const REPLY_TIMEOUT: Duration = Duration::from_millis(500);
const URL_CHARACTERS: usize = 300;

/// The requests of a tab's present page.
#[derive(Default)]
pub struct TabRequests {
    in_flight: HashMap<String, Request>,
    traffic: Traffic,
    /// The page has a worker or a socket, which may bring news at any time without a request.
    has_side_channel: bool,
    polls: Polls,
}

/// The requests that have begun during an action.
#[derive(Default)]
pub struct ActionRequests {
    begun: usize,
    socket: SocketUse,
    failed: Listed<FailedRequest>,
    /// The ids and URLs of the WebSockets begun under an egress rule.
    sockets: Listed<(String, String)>,
    /// The ids of those that a route wants to hold.
    to_be_held: Listed<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum SocketUse {
    #[default]
    None,
    /// The page has sent a message, and a reply is worth waiting for until then.
    Sent(Instant),
    Answered,
}

struct Request {
    frame: String,
    began: Tick,
    /// When to stop waiting for its end, which Chrome never tells of a `fetch` whose body goes unread.
    presumed_done: Option<Instant>,
    is_fetch: bool,
    is_image: bool,
    polls: bool,
    method: String,
    url: String,
    http_status: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sent {
    request_id: String,
    loader_id: String,
    #[serde(default)]
    frame_id: String,
    #[serde(default)]
    r#type: String,
    request: SentRequest,
    redirect_response: Option<Response>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SentRequest {
    url: String,
    method: String,
    #[serde(default)]
    post_data: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answered {
    request_id: String,
    response: Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: u32,
    #[serde(default)]
    encoded_data_length: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ended {
    request_id: String,
    error_text: Option<String>,
    #[serde(default)]
    canceled: bool,
    #[serde(default)]
    encoded_data_length: f64,
    #[serde(default)]
    data_length: f64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Socket {
    request_id: String,
    url: String,
    error_message: String,
}

impl TabRequests {
    pub fn traffic(&self) -> &Traffic {
        &self.traffic
    }

    pub fn has_side_channel(&self) -> bool {
        self.has_side_channel
    }

    /// The URLs of the images that are on their way.
    pub fn loading_images(&self) -> Vec<String> {
        self.in_flight.values().filter(|request| request.is_image).map(|request| request.url.clone()).collect()
    }

    pub fn oldest_url(&self) -> Option<&str> {
        Some(&self.in_flight.values().min_by_key(|request| request.began)?.url)
    }
}

impl ActionRequests {
    pub fn begun(&self) -> usize {
        self.begun
    }

    /// It changes whenever there is something new to wait for.
    pub fn activity(&self) -> (usize, SocketUse) {
        (self.begun, self.socket)
    }

    pub fn has_used_socket(&self) -> bool {
        self.socket != SocketUse::None
    }

    pub fn socket_reply_by(&self) -> Option<Instant> {
        if let SocketUse::Sent(end) = self.socket { Some(end) } else { None }
    }

    pub(super) fn to_be_held(&self) -> &[String] {
        &self.to_be_held
    }

    pub fn take_failed(&mut self) -> Vec<FailedRequest> {
        self.failed.take()
    }
}

/// For each request in flight that began since that tick, when to stop waiting for it, if ever.
pub(in crate::page) fn presumed_ends(tab: &mut TabState, since: Tick) -> Vec<Option<Instant>> {
    let requests = tab.features.get::<TabRequests>().in_flight.values();
    let requests = requests.filter(|request| request.began > since && !request.polls);
    let requests: Vec<_> = requests.map(|request| (request.frame.clone(), request.presumed_done)).collect();
    requests.into_iter().filter(|(frame, _)| tab.frame(frame).is_some()).map(|(_, end)| end).collect()
}

pub(in crate::page) fn note_side_channel(tab: &mut TabState) {
    tab.features.get::<TabRequests>().has_side_channel = true;
}

pub(in crate::page) fn on_commit(at: &mut TabEvent, frame: &str, loader: &str) {
    if frame == at.tab.main_id() {
        let requests = at.tab.features.get::<TabRequests>();
        requests.in_flight.retain(|request, _| request == loader);
        requests.traffic.restart(loader);
        requests.has_side_channel = false;
    }
}

pub(in crate::page) fn on_sent(at: &mut TabEvent, event: Sent) -> Option<()> {
    let (url, method) = (event.request.url, shorten(&event.request.method, URL_CHARACTERS));
    if let Some(frame) = at.tab.frames_mut().find(|frame| frame.is_loading(&event.request_id)) {
        frame.note_request(&method);
    }
    let after_load = at.tab.main_frame().progress() == Progress::Loaded;
    let requests = at.tab.features.get::<TabRequests>();
    let polls = event.r#type != "Document"
        && event.redirect_response.is_none()
        && requests.polls.note([&method, &url, &event.request.post_data], at.now, at.record.since());
    at.record.features.get::<ActionRequests>().begun += usize::from(!polls);
    if at.profile.read_routes(|routes| routes.would_hold(&method, &url, &event.r#type)) {
        at.record.features.get::<ActionRequests>().to_be_held.add(event.request_id.clone());
    }
    if let Some(redirect) = event.redirect_response {
        requests.traffic.end(&event.request_id, redirect.encoded_data_length as u64);
    }
    let is_icon = url.ends_with("/favicon.ico");
    if !is_icon && !url.starts_with("data:") && !url.starts_with("blob:") {
        requests.traffic.begin(&event.request_id, &url, &event.r#type, after_load);
    }
    // Streams never end, a worker's script ends in the worker, and the icon is Chrome's own idea.
    let endless = matches!(event.r#type.as_str(), "EventSource" | "Media") || event.loader_id.is_empty();
    if !endless && !is_icon && requests.in_flight.len() < MAX_IN_FLIGHT {
        let request = Request {
            frame: event.frame_id,
            began: at.now,
            presumed_done: None,
            is_fetch: event.r#type == "Fetch",
            is_image: event.r#type == "Image",
            polls,
            method,
            url: shorten(&url, URL_CHARACTERS),
            http_status: 0,
        };
        requests.in_flight.insert(event.request_id, request);
    }
    Some(())
}

pub(in crate::page) fn on_answered(at: &mut TabEvent, Answered { request_id, response }: Answered) -> Option<()> {
    // A document's request has its loader's id.
    if let Some(frame) = at.tab.frames_mut().find(|frame| frame.is_loading(&request_id)) {
        frame.note_response(response.status);
    }
    let request = at.tab.features.get::<TabRequests>().in_flight.get_mut(&request_id)?;
    request.http_status = response.status;
    request.presumed_done = request.is_fetch.then(|| Instant::now() + UNREAD_TIMEOUT);
    if response.status >= 400 && request.began > at.record.since() {
        at.record.features.get::<ActionRequests>().failed.add(request.failed(String::new()));
    }
    Some(())
}

pub(in crate::page) fn on_data(at: &mut TabEvent, event: Ended) -> Option<()> {
    let requests = at.tab.features.get::<TabRequests>();
    requests.traffic.receive(&event.request_id, event.data_length as u64);
    *requests.in_flight.get_mut(&event.request_id)?.presumed_done.as_mut()? = Instant::now() + STREAM_TIMEOUT;
    Some(())
}

pub(in crate::page) fn on_ended(at: &mut TabEvent, mut event: Ended) -> Option<()> {
    let requests = at.tab.features.get::<TabRequests>();
    requests.traffic.end(&event.request_id, event.encoded_data_length as u64);
    let request = requests.in_flight.remove(&event.request_id);
    if let Some((socks_proxy, failure)) = at.context.socks_proxy.as_ref().zip(event.error_text.as_mut()) {
        let url = request.as_ref().map_or("", |request| &request.url);
        *failure = socks_proxy.explain(url, failure).unwrap_or(std::mem::take(failure));
    }
    let failure = event.error_text?;
    for frame in at.tab.frames_mut().filter(|frame| frame.is_loading(&event.request_id)) {
        if failure != "net::ERR_ABORTED" {
            frame.note_failure(&failure);
            continue;
        }
        if frame.started().is_some_and(|started| !matches!(started.http_status, 0 | 204 | 205)) {
            downloads::expect(at.record);
        }
        frame.abort_navigation(at.now, &failure);
    }
    let request =
        request.filter(|request| request.began > at.record.since() && request.http_status < 400 && !event.canceled)?;
    at.record.features.get::<ActionRequests>().failed.add(request.failed(failure));
    Some(())
}

pub(in crate::page) fn on_transport_created(at: &mut TabEvent) -> Option<()> {
    note_side_channel(at.tab);
    Some(())
}

pub(in crate::page) fn on_socket_created(at: &mut TabEvent, Socket { request_id, url, .. }: Socket) -> Option<()> {
    note_side_channel(at.tab);
    let origin = crate::address::origin(&url.replacen("ws", "http", 1)).unwrap_or_default();
    if let Some(header) = at.settings.headers.iter().find(|header| header.origins.contains(&origin)) {
        // Chrome could only add it to the handshakes with all origins alike, which would give it away.
        at.record.add_note(format!("a WebSocket to {origin} was opened without the header {}", header.name));
    }
    if at.context.socks_proxy.is_some() {
        at.record.features.get::<ActionRequests>().sockets.add((request_id, shorten(&url, URL_CHARACTERS)));
    }
    Some(())
}

pub(in crate::page) fn on_socket_message(at: &mut TabEvent, is_sent: bool) -> Option<()> {
    let socket = &mut at.record.features.get::<ActionRequests>().socket;
    *socket = match (*socket, is_sent) {
        (SocketUse::None, true) => SocketUse::Sent(Instant::now() + REPLY_TIMEOUT),
        (SocketUse::Sent(_), false) => SocketUse::Answered,
        _ => return None,
    };
    Some(())
}

/// Lists a WebSocket that a rule has refused, of which the page itself learns no cause.
pub(in crate::page) fn on_socket_failed(at: &mut TabEvent, event: Socket) -> Option<()> {
    let ActionRequests { sockets, failed, .. } = at.record.features.get();
    let (_, url) = sockets.iter().find(|(id, _)| *id == event.request_id)?.clone();
    let failure = at.context.socks_proxy.as_ref()?.explain(&url, &event.error_message)?;
    egress::refusal(&failure)?;
    failed.add(FailedRequest { method: "GET".into(), url, http_status: 0, failure });
    Some(())
}

impl Request {
    fn failed(&self, failure: String) -> FailedRequest {
        FailedRequest { method: self.method.clone(), url: self.url.clone(), http_status: self.http_status, failure }
    }
}
