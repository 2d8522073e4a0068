//! The latest requests of a context, with their headers and timing.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::Deserialize;

use super::paused::Paused;
use super::{bodies, held};
use crate::api::proto::{NetworkRequest, Timing};
use crate::chrome::protocol::network::GetRequestPostData;
use crate::chrome::{Event, Link};
use crate::error::{Error, Reason, Result};
use crate::exchange::Exchange;
use crate::http_message::Headers;
use crate::page::model::{Context, State};
use crate::words::shorten;

const KEPT: usize = 1000;
const LISTED_URL_CHARACTERS: usize = 2000;
/// Unless a request is recorded, this much is kept of its URL, of its body and of each list of its headers.
const KEPT_CHARACTERS: usize = 8000;
const EARLY_HEADERS: usize = 200;

type Lines = BTreeMap<String, String>;

#[derive(Default)]
pub(super) struct Log {
    pub entries: VecDeque<Logged>,
    /// Headers from the wire that have come before the news of their request, by its key.
    early: VecDeque<(String, Side, Lines)>,
}

pub(super) struct Logged {
    pub id: u32,
    /// Chrome's id, which all hops of a redirect share.
    pub key: String,
    /// The process that holds its body.
    pub link: Link,
    pub exchange: Arc<Mutex<Exchange>>,
    pub is_recorded: bool,
    /// It is on Chrome's clock, in seconds. There is none while the request is known only from its pause.
    began: Option<f64>,
    /// For each side, whether its headers are those from the wire, which alone have the cookies.
    is_from_wire: [bool; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Request,
    Response,
}

/// The fields that we use of the Network domain's events.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct News {
    request_id: String,
    timestamp: f64,
    r#type: String,
    request: Request,
    #[serde(alias = "redirectResponse")]
    response: Option<Response>,
    headers: Lines,
    error_text: Option<String>,
    canceled: bool,
    encoded_data_length: f64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Request {
    url: String,
    method: String,
    headers: Lines,
    post_data: String,
    has_post_data: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Response {
    status: u32,
    status_text: String,
    protocol: String,
    mime_type: String,
    headers: Lines,
    from_service_worker: bool,
    timing: Phases,
}

/// They are in milliseconds from the request's start, and negative for what has not happened.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Phases {
    request_time: f64,
    dns_start: f64,
    dns_end: f64,
    connect_start: f64,
    connect_end: f64,
    send_start: f64,
    receive_headers_end: f64,
}

/// Gives them oldest first, each with its id.
pub fn list(context: &Context) -> Vec<(u32, NetworkRequest)> {
    let shown = |logged: &Logged| {
        let exchange = logged.exchange.lock();
        let shown = NetworkRequest {
            id: logged.id,
            method: exchange.method.clone(),
            url: shorten(&exchange.url, LISTED_URL_CHARACTERS),
            r#type: exchange.r#type.clone(),
            http_status: exchange.status,
            mime_type: exchange.mime_type.clone(),
            failure: exchange.failure.clone(),
            finished: exchange.is_finished,
            size_bytes: exchange.size_bytes,
            duration_ms: if exchange.is_finished { exchange.timing.total_ms as u32 } else { 0 },
            tab_id: exchange.tab_id,
        };
        (logged.id, shown)
    };
    context.state().features.get::<Log>().entries.iter().map(shown).collect()
}

/// A request by which a page sends something.
pub struct Submission {
    pub at: SystemTime,
    pub method: String,
    pub url: String,
    /// It is zero until the answer has come.
    pub status: u32,
}

/// Gives them oldest first.
pub fn submissions(context: &Context) -> Vec<Submission> {
    let submission = |logged: &Logged| {
        let exchange = logged.exchange.lock();
        let Exchange { method, url, status, r#type, .. } = &*exchange;
        let sends =
            !["GET", "HEAD", "OPTIONS"].contains(&&**method) && ["document", "xhr", "fetch"].contains(&&**r#type);
        sends.then(|| Submission {
            at: exchange.started_at(),
            method: method.clone(),
            url: url.clone(),
            status: *status,
        })
    };
    context.state().features.get::<Log>().entries.iter().filter_map(submission).collect()
}

/// A request as it is known now, with all of its body if Chrome still has that.
pub async fn read(context: &Context, id: u32) -> Result<Exchange> {
    let found = by_id(&mut context.state(), id)
        .map(|logged| (logged.exchange.lock().clone(), logged.link.clone(), logged.key.clone()));
    let (mut exchange, link, request_id) = found.ok_or_else(|| not_logged(id))?;
    // A tab that is between two pages would hold the question back.
    let is_leaving = context.state().tabs.get(exchange.tab_id).is_some_and(|tab| tab.main_frame().is_leaving());
    if exchange.is_request_cut
        && !is_leaving
        && let Ok(whole) = link.call(GetRequestPostData { request_id }).await
    {
        (exchange.request_body, exchange.is_request_cut) = (whole.post_data, false);
    }
    Ok(exchange)
}

pub(super) fn not_logged(id: u32) -> Error {
    Error::new(Reason::FileNotFound, format!("request {id} is not among those that list_requests shows"))
}

pub(super) fn by_id(state: &mut State, id: u32) -> Option<&Logged> {
    state.features.get::<Log>().entries.iter().find(|logged| logged.id == id)
}

pub(super) fn last_id(state: &mut State) -> u32 {
    state.features.get::<Log>().entries.back().map_or(0, |last| last.id)
}

/// Whether the request has been answered, or has ended otherwise.
pub(super) fn has_answer(state: &mut State, key: &str) -> bool {
    state.features.get::<Log>().announced(key).is_none_or(|logged| {
        let exchange = logged.exchange.lock();
        exchange.is_finished || exchange.status > 0
    })
}

/// The type of a page's request for that URL, if one awaits its answer.
pub(super) fn type_in_page(state: &mut State, url: &str) -> Option<String> {
    state.features.get::<Log>().entries.iter().rev().filter(|logged| logged.is_for(url)).find_map(|logged| {
        let exchange = logged.exchange.lock();
        (exchange.tab_id != 0 && exchange.status == 0 && !exchange.is_finished).then(|| exchange.r#type.clone())
    })
}

/// The entry of a paused request, whose own news may be yet to come.
pub(super) fn of_paused(state: &mut State, link: &Link, paused: &Paused) -> (u32, Arc<Mutex<Exchange>>) {
    let entries = &state.features.get::<Log>().entries;
    let is_it = |logged: &&Logged| logged.key == paused.key() && logged.is_for(&paused.request.url);
    if let Some(logged) = entries.iter().rfind(is_it).filter(|logged| !logged.exchange.lock().is_finished) {
        return (logged.id, logged.exchange.clone());
    }
    let (url, method, post_data) = (&paused.request.url, &paused.request.method, &paused.request.post_data);
    let request = Request {
        url: url.clone(),
        method: method.clone(),
        headers: paused.request_headers().0.into_iter().collect(),
        post_data: post_data.clone(),
        has_post_data: false,
    };
    let logged = add(state, link, paused.key(), request, &paused.resource_type);
    (logged.id, logged.exchange.clone())
}

/// Takes in an event of the Network domain from a tab, a frame or a worker.
pub(in crate::page) fn on_event(context: &Arc<Context>, state: &mut State, event: &Event) -> Option<()> {
    let link = |state: &State| Some(state.links().find(|(link, _)| link.session() == event.session)?.0.clone());
    match event.method {
        "Network.requestWillBeSent" => on_sent(state, &link(state)?, event.read()?),
        "Network.requestWillBeSentExtraInfo" => state.features.get::<Log>().on_wire(Side::Request, event.read()?),
        "Network.responseReceivedExtraInfo" => state.features.get::<Log>().on_wire(Side::Response, event.read()?),
        "Network.responseReceived" => {
            let (News { request_id, response, .. }, profile) = (event.read()?, state.profile().clone());
            let logged = state.features.get::<Log>().announced(&request_id)?;
            let bytes = logged.note_answer(response?);
            if logged.is_recorded {
                profile.recordings().count_head(bytes);
            }
            Some(())
        }
        "Network.loadingFinished" | "Network.loadingFailed" => on_ended(context, state, link(state)?, event.read()?),
        _ => None,
    }
}

fn on_sent(state: &mut State, link: &Link, news: News) -> Option<()> {
    let log = state.features.get::<Log>();
    if let Some(before) = log.announced(&news.request_id) {
        // Each tab of a service worker tells of its requests.
        if before.began == Some(news.timestamp) && before.is_for(&news.request.url) {
            return None;
        }
        if let Some(redirect) = news.response {
            before.note_answer(redirect);
            before.finish(news.timestamp);
        }
    }
    if news.request.url.starts_with("data:") {
        return None;
    }
    let is_it =
        |logged: &Logged| logged.began.is_none() && logged.key == news.request_id && logged.is_for(&news.request.url);
    let place = log.entries.iter().rposition(is_it);
    let early = [Side::Request, Side::Response].map(|side| log.take_early(&news.request_id, side));
    let logged = match place {
        Some(place) => &mut log.entries[place],
        None => add(state, link, &news.request_id, news.request, &news.r#type),
    };
    logged.began = Some(news.timestamp);
    logged.exchange.lock().r#type = news.r#type.to_lowercase();
    early.into_iter().flatten().for_each(|(side, lines)| _ = logged.set_headers(side, lines, true));
    Some(())
}

fn on_ended(context: &Arc<Context>, state: &mut State, link: Link, news: News) -> Option<()> {
    if news.error_text.is_some() {
        held::on_failed(state, &news.request_id);
    }
    let logged = state.features.get::<Log>().announced(&news.request_id)?;
    logged.link = link;
    logged.finish(news.timestamp);
    {
        let exchange = &mut *logged.exchange.lock();
        exchange.size_bytes = news.encoded_data_length as u32;
        // Chrome calls it aborted when a page has no use for an answer's body.
        if let Some(failure) = news.error_text.filter(|_| !(news.canceled && exchange.status > 0)) {
            let cause =
                context.socks_proxy.as_ref().and_then(|socks_proxy| socks_proxy.explain(&exchange.url, &failure));
            exchange.failure = cause.unwrap_or(failure);
        }
    }
    let id = logged.id;
    bodies::on_ended(context, state, id)
}

fn add<'a>(state: &'a mut State, link: &Link, key: &str, request: Request, r#type: &str) -> &'a mut Logged {
    let (id, tab_id) = (last_id(state) + 1, state.tabs.of_session(link.session()).map_or(0, |(id, _)| id));
    let (exchange, profile) = (Arc::<Mutex<Exchange>>::default(), state.profile().clone());
    let mut recordings = profile.recordings();
    let is_recorded = request.url.starts_with("http") && recordings.add(&exchange);
    let keeps_body = is_recorded && recordings.admits(request.post_data.len());
    let request_body =
        if keeps_body { request.post_data.clone() } else { shorten(&request.post_data, KEPT_CHARACTERS) };
    *exchange.lock() = Exchange {
        method: shorten(&request.method, 300),
        url: shorten(&request.url, KEPT_CHARACTERS),
        r#type: r#type.to_lowercase(),
        tab_id,
        is_request_cut: request_body != request.post_data || (request.has_post_data && request_body.is_empty()),
        request_body,
        timing: Timing { started_at: Some(SystemTime::now().into()), ..Timing::default() },
        ..Exchange::default()
    };
    let (key, link) = (key.into(), link.clone());
    let mut logged = Logged { id, key, link, exchange, is_recorded, began: None, is_from_wire: [false; 2] };
    let bytes = logged.set_headers(Side::Request, request.headers, false) + request.url.len().min(KEPT_CHARACTERS);
    if is_recorded {
        recordings.count_head(bytes);
    }
    let entries = &mut state.features.get::<Log>().entries;
    if entries.len() == KEPT {
        entries.pop_front();
    }
    entries.push_back(logged);
    entries.back_mut().expect("it has just been added")
}

impl Log {
    /// The latest hop of a request of which the Network domain has told.
    fn announced(&mut self, key: &str) -> Option<&mut Logged> {
        self.entries.iter_mut().rfind(|logged| logged.key == key && logged.began.is_some())
    }

    /// These come from the network's process, at any time around the other news of their hop.
    fn on_wire(&mut self, side: Side, news: News) -> Option<()> {
        let lacks_them = |logged: &&mut Logged| logged.key == news.request_id && !logged.is_from_wire[side as usize];
        match self.entries.iter_mut().find(lacks_them) {
            Some(logged) => _ = logged.set_headers(side, news.headers, true),
            None => {
                self.early.truncate(EARLY_HEADERS - 1);
                self.early.push_front((news.request_id, side, news.headers));
            }
        }
        Some(())
    }

    fn take_early(&mut self, key: &str, side: Side) -> Option<(Side, Lines)> {
        let place = self.early.iter().rposition(|early| early.0 == key && early.1 == side)?;
        self.early.remove(place).map(|(_, side, lines)| (side, lines))
    }

    /// Notes that a route has answered, so that the wire's headers of a later hop are not taken for this one's.
    pub(super) fn note_mocked(&mut self, key: &str) {
        self.announced(key).into_iter().for_each(|logged| logged.is_from_wire = [true; 2]);
    }
}

impl Logged {
    fn is_for(&self, url: &str) -> bool {
        let known = &self.exchange.lock().url;
        known.strip_suffix('…').map_or(known == url, |start| url.starts_with(start))
    }

    /// Returns how many bytes it has kept.
    fn set_headers(&mut self, side: Side, lines: Lines, is_from_wire: bool) -> usize {
        let exchange = &mut *self.exchange.lock();
        let kept = if side == Side::Request { &mut exchange.request_headers } else { &mut exchange.response_headers };
        if is_from_wire || !self.is_from_wire[side as usize] || kept.0.is_empty() {
            self.is_from_wire[side as usize] |= is_from_wire;
            *kept = Headers::from_lines(lines);
            // A replay needs all of an answer's, and Chrome bounds those itself.
            if !(self.is_recorded && side == Side::Response) {
                shorten_longest(kept);
            }
        }
        kept.bytes()
    }

    fn note_answer(&mut self, response: Response) -> usize {
        let bytes = self.set_headers(Side::Response, response.headers, false);
        let (exchange, phases) = (&mut *self.exchange.lock(), response.timing);
        (exchange.status, exchange.status_text) = (response.status, shorten(&response.status_text, 300));
        (exchange.protocol, exchange.mime_type) = (response.protocol, shorten(&response.mime_type, 300));
        exchange.is_from_service_worker = response.from_service_worker;
        let span = |start: f64, end: f64| if start < 0.0 { 0.0 } else { (end - start).max(0.0) };
        exchange.timing.dns_ms = span(phases.dns_start, phases.dns_end);
        exchange.timing.connect_ms = span(phases.connect_start, phases.connect_end);
        exchange.timing.wait_ms = span(phases.send_start.max(0.0), phases.receive_headers_end);
        let queued_ms = self.began.map_or(0.0, |began| (phases.request_time - began).max(0.0) * 1000.0);
        exchange.timing.total_ms = queued_ms + phases.receive_headers_end.max(0.0);
        bytes
    }

    fn finish(&mut self, at: f64) {
        let exchange = &mut *self.exchange.lock();
        if !std::mem::replace(&mut exchange.is_finished, true) {
            let total_ms = self.began.map_or(0.0, |began| (at - began).max(0.0) * 1000.0);
            exchange.timing.receive_ms =
                if exchange.status > 0 { (total_ms - exchange.timing.total_ms).max(0.0) } else { 0.0 };
            exchange.timing.total_ms = total_ms;
        }
    }
}

/// A page chooses how large its headers are, and a thousand requests are kept.
fn shorten_longest(headers: &mut Headers) {
    const MOST: usize = 100;
    if headers.bytes() > 2 * KEPT_CHARACTERS {
        headers.0.truncate(MOST);
        let share = KEPT_CHARACTERS / headers.0.len();
        headers.0.iter_mut().for_each(|(name, value)| (*name, *value) = (shorten(name, share), shorten(value, share)));
    }
}
