//! Follows a tab's requests: for `settle`, for receipts, for the logs, and for how a navigation ends.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;

use super::logs;
use super::logs::LoggedRequest;
use crate::api::proto::{FailedRequest, NetworkRequest};
use crate::egress;
use crate::page::events::TabEvent;
use crate::page::model::state::{Progress, Tick, list};
use crate::words::shorten;

const MAX_IN_FLIGHT: usize = 2000;
/// For the first bytes of a body, and for the next ones of a body that the page is reading.
const UNREAD_TIMEOUT: Duration = Duration::from_millis(400);
const STREAM_TIMEOUT: Duration = Duration::from_secs(2);
const URL_CHARACTERS: usize = 300;

/// A request in flight.
pub struct Request {
    pub frame: String,
    pub began: Tick,
    /// When to stop waiting for its end, which Chrome never tells of a `fetch` whose body goes unread.
    pub presumed_done: Option<Instant>,
    is_fetch: bool,
    method: String,
    pub url: String,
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
    timestamp: f64,
    redirect_response: Option<Response>,
}

#[derive(Deserialize)]
struct SentRequest {
    url: String,
    method: String,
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
    mime_type: String,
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
    timestamp: f64,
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

pub fn sent(at: TabEvent, event: Sent) -> Option<()> {
    let (url, method) = (event.request.url, shorten(&event.request.method, URL_CHARACTERS));
    at.record.requests_begun += 1;
    if let Some((hop, redirect)) = at.logs.request(&event.request_id).zip(event.redirect_response) {
        hop.shown.http_status = redirect.status;
        hop.finish(event.timestamp);
        at.tab.traffic.end(&event.request_id, redirect.encoded_data_length as u64);
    }
    if !url.starts_with("data:") {
        let (url, r#type) = (shorten(&url, logs::CHARACTERS), event.r#type.to_lowercase());
        let shown = NetworkRequest { method: method.clone(), url, r#type, tab_id: at.tab_id, ..Default::default() };
        at.logs.add_request(LoggedRequest {
            shown,
            key: event.request_id.clone(),
            link: at.link.clone(),
            began: event.timestamp,
        });
    }
    let is_icon = url.ends_with("/favicon.ico");
    if !is_icon && !url.starts_with("data:") && !url.starts_with("blob:") {
        let after_load = at.tab.main_frame().progress == Progress::Loaded;
        at.tab.traffic.begin(&event.request_id, &url, &event.r#type, after_load);
    }
    // Streams never end, a worker's script ends in the worker, and the icon is Chrome's own idea.
    let endless = matches!(event.r#type.as_str(), "EventSource" | "Media") || event.loader_id.is_empty();
    if !endless && !is_icon && at.tab.requests.len() < MAX_IN_FLIGHT {
        let url = shorten(&url, URL_CHARACTERS);
        at.tab.requests.insert(
            event.request_id,
            Request {
                frame: event.frame_id,
                began: at.now,
                presumed_done: None,
                is_fetch: event.r#type == "Fetch",
                method,
                url,
                http_status: 0,
            },
        );
    }
    Some(())
}

pub fn answered(at: TabEvent, Answered { request_id, response }: Answered) -> Option<()> {
    if let Some(logged) = at.logs.request(&request_id) {
        (logged.shown.http_status, logged.shown.mime_type) =
            (response.status, shorten(&response.mime_type, URL_CHARACTERS));
    }
    // A document's request has its loader's id.
    let mut navigations = at.tab.frames.values_mut().filter_map(|frame| frame.started.as_mut());
    if let Some(started) = navigations.find(|started| started.loader == request_id) {
        started.http_status = response.status;
    }
    let request = at.tab.requests.get_mut(&request_id)?;
    request.http_status = response.status;
    request.presumed_done = request.is_fetch.then(|| Instant::now() + UNREAD_TIMEOUT);
    if response.status >= 400 && request.began > at.record.since {
        list(&mut at.record.failed_requests, request.failed(String::new()));
    }
    Some(())
}

pub fn progressed(at: TabEvent, event: Ended) -> Option<()> {
    at.tab.traffic.receive(&event.request_id, event.data_length as u64);
    *at.tab.requests.get_mut(&event.request_id)?.presumed_done.as_mut()? = Instant::now() + STREAM_TIMEOUT;
    Some(())
}

pub fn ended(at: TabEvent, mut event: Ended) -> Option<()> {
    at.tab.traffic.end(&event.request_id, event.encoded_data_length as u64);
    let request = at.tab.requests.remove(&event.request_id);
    if let Some((socks_proxy, failure)) = at.context.socks_proxy.as_ref().zip(event.error_text.as_mut()) {
        let logged = || at.logs.request(&event.request_id).map(|logged| logged.shown.url.clone());
        let url = request.as_ref().map(|request| request.url.clone()).or_else(logged).unwrap_or_default();
        *failure = socks_proxy.explain(&url, failure).unwrap_or(std::mem::take(failure));
    }
    if let Some(logged) = at.logs.request(&event.request_id) {
        logged.link = at.link.clone();
        logged.shown.size_bytes = event.encoded_data_length as u32;
        // Chrome calls it aborted when a page has no use for an answer's body.
        logged.shown.failure =
            event.error_text.clone().filter(|_| !(event.canceled && logged.shown.http_status > 0)).unwrap_or_default();
        logged.finish(event.timestamp);
    }
    let failure = event.error_text?;
    for frame in at.tab.frames.values_mut() {
        let Some(started) = frame.started.as_mut().filter(|started| started.loader == event.request_id) else {
            continue;
        };
        if failure == "net::ERR_ABORTED" {
            at.record.expects_download |= !matches!(started.http_status, 0 | 204 | 205);
            frame.abort_navigation(at.now, &failure);
        } else {
            // Chrome's error page commits next.
            started.failure.clone_from(&failure);
        }
    }
    let request =
        request.filter(|request| request.began > at.record.since && request.http_status < 400 && !event.canceled)?;
    list(&mut at.record.failed_requests, request.failed(failure));
    Some(())
}

pub fn socket_created(at: TabEvent, Socket { request_id, url, .. }: Socket) -> Option<()> {
    at.tab.has_side_channel = true;
    if at.context.socks_proxy.is_some() {
        list(&mut at.record.sockets, (request_id, shorten(&url, URL_CHARACTERS)));
    }
    Some(())
}

/// Lists a WebSocket that a rule has refused, of which the page itself learns no cause.
pub fn socket_failed(at: TabEvent, event: Socket) -> Option<()> {
    let (_, url) = at.record.sockets.iter().find(|(id, _)| *id == event.request_id)?.clone();
    let failure = at
        .context
        .socks_proxy
        .as_ref()?
        .explain(&url, &event.error_message)
        .filter(|failure| egress::refusal(failure).is_some())?;
    list(&mut at.record.failed_requests, FailedRequest { method: "GET".into(), url, http_status: 0, failure });
    Some(())
}

impl Request {
    fn failed(&self, failure: String) -> FailedRequest {
        FailedRequest { method: self.method.clone(), url: self.url.clone(), http_status: self.http_status, failure }
    }
}
