//! The bodies of answers. Chrome drops them with their page, so those that will be wanted are taken early.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::time::timeout;

use super::awaited;
use super::log::{self, Log};
use super::paused::{DOCUMENT, Paused};
use crate::chrome::protocol::fetch::{self, ContinueRequest, Pattern};
use crate::chrome::protocol::network::{self, Body};
use crate::chrome::{CallError, Link, Pending};
use crate::error::{Error, Reason, Result};
use crate::exchange::{Exchange, KeptBody};
use crate::http_message::Answer;
use crate::limits;
use crate::page::model::{Context, State};

/// Chrome never tells the end of a body that the page leaves unread.
const BODY_END_TIMEOUT: Duration = Duration::from_secs(2);

/// How many bodies are being read.
#[derive(Default)]
struct Reading(usize);

/// The body of a logged request once it has ended.
pub async fn read(context: &Context, id: u32) -> Result<Vec<u8>> {
    let missing = |problem: &str| Error::new(Reason::FileNotFound, format!("request {id} {problem}"));
    let found = log::by_id(&mut context.state(), id).map(|logged| (logged.key.clone(), logged.exchange.clone()));
    let (request_id, exchange) = found.ok_or_else(|| log::not_logged(id))?;
    let is_finished = || exchange.lock().is_finished;
    context.until_true(|state| is_finished() || exchange.lock().status > 0 || log::by_id(state, id).is_none()).await;
    let Exchange { status, body, .. } = exchange.lock().clone();
    if status == 0 || ((300..400).contains(&status) && status != 304) {
        return Err(missing("has no body: it failed or was redirected"));
    }
    if let KeptBody::Whole(body) = body {
        return Ok(body.into());
    }
    let _ = timeout(BODY_END_TIMEOUT, context.until_true(|_| is_finished())).await;
    let link =
        log::by_id(&mut context.state(), id).map(|logged| logged.link.clone()).ok_or_else(|| log::not_logged(id))?;
    match link.call(network::GetResponseBody { request_id }).await {
        Err(CallError::Refused(_) | CallError::Detached) => {
            Err(missing("has a body that the page has not read, or that Chrome no longer keeps"))
        }
        reply => Ok(reply?.into_bytes()),
    }
}

/// Gives the bodies that are on their way a moment to come.
pub async fn finish_reading(context: &Context) {
    let _ = timeout(BODY_END_TIMEOUT, context.until_true(|state| !is_reading(state))).await;
}

pub(super) fn is_reading(state: &mut State) -> bool {
    state.features.get::<Reading>().0 > 0
}

/// A page may leave these answers unread, or go away as soon as it has them.
pub(super) fn patterns(state: &mut State) -> Vec<Pattern> {
    let recorded = state.profile().recordings().har.as_ref().map(|_| [DOCUMENT, "XHR"]);
    let recorded = recorded.into_iter().flatten().map(|kind| Pattern::response("*", Some(kind)));
    recorded.chain(awaited::pattern(state).map(|url| Pattern::response(url.for_chrome(), None))).collect()
}

pub(super) fn on_paused(context: &Arc<Context>, state: &mut State, link: &Link, paused: Paused) -> Option<()> {
    let going_on = ContinueRequest { request_id: paused.request_id.clone(), ..Default::default() };
    let (status, headers) = (paused.response_status_code.unwrap_or(0), paused.response_headers());
    let kind = headers.get("content-type").unwrap_or_default();
    let length = headers.get("content-length").and_then(|length| length.parse::<usize>().ok());
    // The page gets nothing until the body has ended, which a stream never does.
    let is_finite =
        length.map_or(kind.contains("/json") || kind.contains("+json"), |length| length <= limits::HAR_BODY_BYTES);
    let is_awaited = awaited::wants(state, &paused.request.url) && length.is_none_or(|_| is_finite);
    let is_redirect = (300..400).contains(&status) && headers.get("location").is_some();
    if status == 0 || is_redirect || paused.request.method == "OPTIONS" || !(is_awaited || is_finite) {
        link.post(going_on);
        return Some(());
    }
    let (_, exchange) = log::of_paused(state, link, &paused);
    let (reply, link) = (link.call(fetch::GetResponseBody { request_id: paused.request_id }), link.clone());
    let noted = exchange.clone();
    keep_when_read(context, state, exchange, reply, move || {
        let exchange = &mut *noted.lock();
        exchange.status = status;
        if exchange.response_headers.0.is_empty() {
            exchange.response_headers = headers;
        }
        link.post(going_on);
    });
    Some(())
}

pub(super) fn on_mocked(state: &mut State, link: &Link, paused: &Paused, answer: &Answer) {
    state.features.get::<Log>().note_mocked(paused.key());
    let is_recorded = state.profile().recordings().is_any();
    if is_recorded || awaited::wants(state, &paused.request.url) {
        let (_, exchange) = log::of_paused(state, link, paused);
        exchange.lock().status = answer.status;
        keep(state, &exchange, answer.body.clone());
    }
}

pub(super) fn on_ended(context: &Arc<Context>, state: &mut State, id: u32) -> Option<()> {
    let logged = state.features.get::<Log>().entries.iter().rfind(|logged| logged.id == id)?;
    let (exchange, link, request_id) = (logged.exchange.clone(), logged.link.clone(), logged.key.clone());
    let (is_recorded, kind) = (logged.is_recorded, exchange.lock().r#type.clone());
    let is_wanted = (is_recorded && state.profile().recordings().wants_body(&kind))
        || awaited::pattern(state).is_some_and(|url| url.matches(&exchange.lock().url));
    let is_lacking =
        matches!(&*exchange.lock(), found @ Exchange { body: KeptBody::None, .. } if found.may_have_body());
    (is_wanted && is_lacking)
        .then(|| keep_when_read(context, state, exchange, link.call(network::GetResponseBody { request_id }), || ()))
}

fn keep_when_read(
    context: &Arc<Context>,
    state: &mut State,
    exchange: Arc<Mutex<Exchange>>,
    reply: Pending<Body>,
    then: impl FnOnce() + Send + 'static,
) {
    state.features.get::<Reading>().0 += 1;
    let context = Arc::downgrade(context);
    tokio::spawn(async move {
        let body = reply.await.map(Body::into_bytes);
        context.upgrade()?.update(|state| {
            state.features.get::<Reading>().0 -= 1;
            body.into_iter().for_each(|body| keep(state, &exchange, body.into()));
            then();
        });
        Some(())
    });
}

fn keep(state: &mut State, exchange: &Mutex<Exchange>, body: Bytes) {
    let is_awaited = awaited::wants(state, &exchange.lock().url) && body.len() <= awaited::BODY_BYTES;
    if !matches!(exchange.lock().body, KeptBody::None) {
        return;
    }
    let kept = if is_awaited { KeptBody::Whole(body) } else { state.profile().recordings().keep(body) };
    exchange.lock().body = kept;
}

/// Frees the bodies that the log still has of a recording or of a wait.
pub fn forget(context: &Context) {
    let state = &mut *context.state();
    if !state.profile().recordings().is_any() {
        state.features.get::<Log>().entries.iter().for_each(|logged| logged.exchange.lock().body = KeptBody::None);
    }
}
