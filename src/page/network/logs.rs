//! The latest console messages and requests of a context.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::api::proto::{ConsoleMessage, NetworkRequest};
use crate::chrome::protocol::network::GetResponseBody;
use crate::chrome::{CallError, Link};
use crate::error::{Error, Reason, Result};
use crate::page::model::{Context, State};
use crate::words::shorten;

const KEPT: usize = 1000;
pub(super) const CHARACTERS: usize = 2000;
/// Chrome never tells the end of a body that the page leaves unread.
const BODY_END_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Logs {
    last_number: u32,
    console: VecDeque<(u32, ConsoleMessage)>,
    requests: VecDeque<LoggedRequest>,
}

pub(super) struct LoggedRequest {
    pub shown: NetworkRequest,
    /// Chrome's id, which all hops of a redirect share.
    pub key: String,
    /// The process that holds its body.
    pub link: Link,
    /// It is on Chrome's clock, in seconds.
    pub began: f64,
}

impl Logs {
    pub fn log(&mut self, tab_id: u32, level: &str, text: &str, source: String) {
        let message = ConsoleMessage {
            level: level.into(),
            text: shorten(text, CHARACTERS),
            source,
            tab_id,
            time: Some(SystemTime::now().into()),
        };
        self.last_number += 1;
        keep(&mut self.console, (self.last_number, message));
    }

    pub fn add_request(&mut self, mut request: LoggedRequest) {
        request.shown.id = self.requests.back().map_or(1, |last| last.shown.id + 1);
        keep(&mut self.requests, request);
    }

    pub fn request(&mut self, key: &str) -> Option<&mut LoggedRequest> {
        self.requests.iter_mut().rfind(|request| request.key == key)
    }
}

impl LoggedRequest {
    pub fn finish(&mut self, at: f64) {
        (self.shown.finished, self.shown.duration_ms) = (true, ((at - self.began) * 1000.0) as u32);
    }
}

/// Gives them oldest first, each with a number that rises.
pub fn console(context: &Context) -> Vec<(u32, ConsoleMessage)> {
    context.state().features.get::<Logs>().console.iter().cloned().collect()
}

/// Gives them as `console` does.
pub fn requests(context: &Context) -> Vec<(u32, NetworkRequest)> {
    let state = &mut *context.state();
    state.features.get::<Logs>().requests.iter().map(|request| (request.shown.id, request.shown.clone())).collect()
}

/// The body of a logged request once it has ended.
pub async fn response_body(context: &Context, id: u32) -> Result<Vec<u8>> {
    let missing = |problem: &str| Error::new(Reason::FileNotFound, format!("request {id} {problem}"));
    let ended = context.until(|state| match find(state, id) {
        Some(request) if !request.shown.finished && request.shown.http_status == 0 => None,
        found => Some(found.map(|request| (request.key.clone(), request.link.clone(), request.shown.http_status))),
    });
    let (request_id, link, status) =
        ended.await.ok_or_else(|| missing("is not among those that list_requests shows"))?;
    if status == 0 || ((300..400).contains(&status) && status != 304) {
        return Err(missing("has no body: it failed or was redirected"));
    }
    let finished = context.until_true(|state| find(state, id).is_none_or(|request| request.shown.finished));
    let _ = tokio::time::timeout(BODY_END_TIMEOUT, finished).await;
    let body = match link.call(GetResponseBody { request_id }).await {
        Err(CallError::Refused(_) | CallError::Detached) => {
            return Err(missing("has a body that the page has not read, or that Chrome no longer keeps"));
        }
        reply => reply?,
    };
    Ok(if body.base64_encoded { STANDARD.decode(body.body).unwrap_or_default() } else { body.body.into() })
}

fn find(state: &mut State, id: u32) -> Option<&LoggedRequest> {
    state.features.get::<Logs>().requests.iter().find(|request| request.shown.id == id)
}

fn keep<T>(ring: &mut VecDeque<T>, item: T) {
    if ring.len() == KEPT {
        ring.pop_front();
    }
    ring.push_back(item);
}
