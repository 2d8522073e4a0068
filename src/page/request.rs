//! Sends one HTTP request as the session. It is a hidden tab's navigation, so it has Chrome's cookies, proxy and TLS
//! and needs no consent by CORS. Its answer is taken before it can become a page.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use tokio::sync::mpsc::UnboundedReceiver;
use url::Url;

use super::model::Context;
use super::network::interception::Answered;
use super::network::paused::Paused;
use super::targets::{HiddenTab, Pause};
use crate::call::Call;
use crate::chrome::CallError;
use crate::chrome::protocol::fetch::{ContinueRequest, FailRequest, Read, TakeResponseBody};
use crate::chrome::protocol::page::Navigate;
use crate::error::{Error, Input, Reason, Result};
use crate::http_message::{Answer, Headers};
use crate::{egress, limits};

const REDIRECTS: usize = 20;
const PIECE_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub url: Url,
    pub headers: Headers,
    pub body: Option<Bytes>,
}

struct Sender<'a> {
    call: &'a Call,
    context: &'a Context,
    tab: HiddenTab,
    pauses: UnboundedReceiver<Pause>,
}

/// Follows redirects, and gives the last URL with its answer.
pub async fn send(call: &Call, context: &Arc<Context>, mut request: Request) -> Result<(Url, Answer)> {
    if context.settings().offline {
        return Err(Error::new(Reason::NavigationFailed, "the session is offline"));
    }
    context.check_reach(&request.url)?;
    let tab = HiddenTab::open(context).await?;
    let mut sender = Sender { call, context, pauses: tab.take_requests().await?, tab };
    for _ in 0..=REDIRECTS {
        let answer = sender.exchange(&request).await?;
        // No tab is told of the cookies that it has set.
        context.update(|state| state.mark_unsaved());
        match redirect(&request.url, answer.status, &answer.headers) {
            Some(url) => request.follow(answer.status, url),
            None => return Ok((request.url, answer)),
        }
        context.check_reach(&request.url)?;
    }
    Err(Error::new(Reason::NavigationFailed, format!("it was redirected more than {REDIRECTS} times")))
}

fn redirect(from: &Url, status: u32, headers: &Headers) -> Option<Url> {
    let location = headers.get("location").filter(|_| matches!(status, 301..=303 | 307 | 308))?;
    from.join(location).ok().filter(|url| ["http", "https"].contains(&url.scheme()))
}

impl Request {
    fn follow(&mut self, status: u32, url: Url) {
        if (status == 303 && self.method != "HEAD") || (status < 303 && self.method == "POST") {
            (self.method, self.body) = ("GET".into(), None);
            self.headers.remove("content-type");
        }
        // Any of the caller's headers may be a key.
        if url.origin() != self.url.origin() {
            self.headers.0.retain(|(name, _)| ["content-type", "accept"].contains(&name.to_ascii_lowercase().as_str()));
        }
        self.url = url;
    }
}

impl Sender<'_> {
    async fn exchange(&mut self, request: &Request) -> Result<Answer> {
        let (settings, link, mut answered) = (self.context.settings(), self.tab.link.clone(), Answered::default());
        let mut changes = Headers::default();
        changes.0.extend(
            [("accept", "*/*"), ("upgrade-insecure-requests", "")].map(|(name, value)| (name.into(), value.into())),
        );
        settings.identity_headers().for_each(|(name, value)| changes.set(name, value));
        changes.0.extend(request.headers.0.iter().cloned());
        self.call.waiting(Reason::TimedOut, "the server has not answered");
        let mut navigation = link.call(Navigate { url: request.url.to_string() });
        loop {
            let pause = tokio::select! {
                biased;
                Some(pause) = self.pauses.recv() => pause,
                ended = self.tab.unless_crashed(&mut navigation) => return Err(self.failure(request, &ended?.error_text)),
            };
            match pause {
                Pause::Challenge(challenge) => link.post(answered.answer(&settings, challenge)),
                Pause::Request(paused) if !paused.is_answered() => {
                    self.call.set_input(Input::Sent);
                    link.post(ContinueRequest {
                        method: Some(request.method.clone()),
                        post_data: request.body.as_ref().map(|body| STANDARD.encode(body)),
                        ..paused.going_on(&settings, &changes)
                    });
                }
                // The navigation's own end names the cause more exactly.
                Pause::Request(paused) if paused.response_status_code.is_none() => {
                    link.post(ContinueRequest { request_id: paused.request_id, ..Default::default() });
                }
                Pause::Request(paused) => {
                    let answer = self.read(&paused).await;
                    link.post(FailRequest { request_id: paused.request_id, error_reason: "Aborted" });
                    self.tab.unless_crashed(navigation).await?;
                    self.call.stop_waiting();
                    return answer;
                }
            }
        }
    }

    async fn read(&self, paused: &Paused) -> Result<Answer> {
        let (status, headers) = (paused.response_status_code.unwrap_or_default(), paused.response_headers());
        let (link, mut body) = (&self.tab.link, Vec::new());
        if (300..400).contains(&status) && headers.get("location").is_some() {
            return Ok(Answer { status, headers, body: Bytes::new() });
        }
        self.call.waiting(Reason::TimedOut, "the server's answer has not ended");
        let cut = |error| match error {
            CallError::Refused(_) => Error::new(Reason::NavigationFailed, "the server's answer broke off"),
            other => other.into(),
        };
        let handle = link.call(TakeResponseBody { request_id: paused.request_id.clone() }).await.map_err(cut)?.stream;
        loop {
            let piece = link.call(Read { handle: handle.clone(), size: PIECE_BYTES }).await.map_err(cut)?;
            body.extend(piece.body.into_bytes());
            if body.len() > limits::BODY_BYTES {
                return Err(Error::limit(format!("the answer has more than {} bytes", limits::BODY_BYTES)));
            }
            if piece.eof {
                return Ok(Answer { status, headers, body: body.into() });
            }
        }
    }

    fn failure(&self, request: &Request, failure: &str) -> Error {
        let socks_proxy = self.context.socks_proxy.as_ref();
        let cause =
            socks_proxy.and_then(|proxy| proxy.explain(request.url.as_str(), failure)).unwrap_or(failure.into());
        egress::refusal(&cause).unwrap_or_else(|| Error::new(Reason::NavigationFailed, cause))
    }
}
