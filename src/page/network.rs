//! Follows a tab's requests: for `settle`, for receipts, and for how a navigation ends.

use serde::Deserialize;

use super::events::TabEvent;
use super::state::{Tick, list};
use crate::api::proto::FailedRequest;
use crate::words::shorten;

const MAX_IN_FLIGHT: usize = 2000;
const URL_CHARACTERS: usize = 300;

/// A request in flight.
pub struct Request {
    pub frame: String,
    pub began: Tick,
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
struct Response {
    status: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ended {
    request_id: String,
    error_text: Option<String>,
    #[serde(default)]
    canceled: bool,
}

pub fn sent(at: TabEvent, event: Sent) -> Option<()> {
    let SentRequest { url, method } = event.request;
    at.followed.requests_begun += 1;
    // Streams never end, a worker's script ends in the worker, and the icon is Chrome's own idea.
    let endless = matches!(event.r#type.as_str(), "EventSource" | "Media") || event.loader_id.is_empty();
    if !endless && !url.ends_with("/favicon.ico") && at.tab.requests.len() < MAX_IN_FLIGHT {
        let url = shorten(&url, URL_CHARACTERS);
        at.tab
            .requests
            .insert(event.request_id, Request { frame: event.frame_id, began: at.now, method, url, http_status: 0 });
    }
    Some(())
}

pub fn answered(at: TabEvent, Answered { request_id, response }: Answered) -> Option<()> {
    // A document's request has its loader's id.
    let mut navigations = at.tab.frames.values_mut().filter_map(|frame| frame.started.as_mut());
    if let Some(started) = navigations.find(|started| started.loader == request_id) {
        started.http_status = response.status;
    }
    let request = at.tab.requests.get_mut(&request_id)?;
    request.http_status = response.status;
    if response.status >= 400 && request.began > at.followed.since {
        list(&mut at.followed.failed_requests, request.failed(String::new()));
    }
    Some(())
}

pub fn ended(at: TabEvent, event: Ended) -> Option<()> {
    let request = at.tab.requests.remove(&event.request_id);
    let failure = event.error_text?;
    for frame in at.tab.frames.values_mut() {
        let Some(started) = frame.started.as_mut().filter(|started| started.loader == event.request_id) else {
            continue;
        };
        if failure == "net::ERR_ABORTED" {
            at.followed.expects_download |= !matches!(started.http_status, 0 | 204 | 205);
            frame.abort_navigation(at.now, &failure);
        } else {
            // Chrome's error page commits next.
            started.failure.clone_from(&failure);
        }
    }
    let request =
        request.filter(|request| request.began > at.followed.since && request.http_status < 400 && !event.canceled)?;
    list(&mut at.followed.failed_requests, request.failed(failure));
    Some(())
}

impl Request {
    fn failed(&self, failure: String) -> FailedRequest {
        FailedRequest { method: self.method.clone(), url: self.url.clone(), http_status: self.http_status, failure }
    }
}
