//! The latest console messages and requests of a context.

use std::collections::VecDeque;
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::api::proto::{ConsoleMessage, NetworkRequest};
use crate::chrome::protocol::network::GetResponseBodyParams;
use crate::chrome::{CallError, Link};
use crate::error::{Error, Reason, Result};
use crate::page::Context;
use crate::words::shorten;

const KEPT: usize = 1000;
pub const CHARACTERS: usize = 2000;

#[derive(Default)]
pub struct Logs {
    last_number: u32,
    console: VecDeque<(u32, ConsoleMessage)>,
    requests: VecDeque<LoggedRequest>,
}

pub struct LoggedRequest {
    pub shown: NetworkRequest,
    /// Chrome's id, which all hops of a redirect share.
    pub key: String,
    /// The process that holds its body.
    pub link: Link,
    /// On Chrome's clock, in seconds.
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

impl Context {
    /// Oldest first, each with a number that rises.
    pub fn console(&self) -> Vec<(u32, ConsoleMessage)> {
        self.state().logs.console.iter().cloned().collect()
    }

    /// As `console`.
    pub fn requests(&self) -> Vec<(u32, NetworkRequest)> {
        self.state().logs.requests.iter().map(|request| (request.shown.id, request.shown.clone())).collect()
    }

    /// The body of a logged request once it has ended.
    pub async fn response_body(&self, id: u32) -> Result<Vec<u8>> {
        let missing = |problem: &str| Error::new(Reason::FileNotFound, format!("request {id} {problem}"));
        let ended = self.until(|state| match state.logs.requests.iter().find(|request| request.shown.id == id) {
            Some(request) if !request.shown.finished && request.shown.http_status == 0 => None,
            found => Some(found.map(|request| (request.key.clone(), request.link.clone(), request.shown.clone()))),
        });
        let (key, link, shown) = ended.await.ok_or_else(|| missing("is not among those that list_requests shows"))?;
        if shown.http_status == 0 || ((300..400).contains(&shown.http_status) && shown.http_status != 304) {
            return Err(missing("has no body: it failed or was redirected"));
        }
        let finished = self.until_true(|state| {
            state.logs.requests.iter().all(|request| request.shown.id != id || request.shown.finished)
        });
        // Chrome never tells the end of a body that the page leaves unread.
        let _ = tokio::time::timeout(std::time::Duration::from_secs(2), finished).await;
        let body = match link.call(GetResponseBodyParams::new(key)).await {
            Err(CallError::Refused(_) | CallError::Detached) => {
                return Err(missing("has a body that the page has not read, or that Chrome no longer keeps"));
            }
            reply => reply?,
        };
        Ok(if body.base64_encoded { STANDARD.decode(body.body).unwrap_or_default() } else { body.body.into() })
    }
}

fn keep<T>(ring: &mut VecDeque<T>, item: T) {
    if ring.len() == KEPT {
        ring.pop_front();
    }
    ring.push_back(item);
}
