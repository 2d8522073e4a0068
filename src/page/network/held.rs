//! The requests that a route holds until a caller resolves them.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::paused::Paused;
use super::requests::ActionRequests;
use super::{log, routing};
use crate::api::proto::HeldRequest;
use crate::chrome::{CallError, Link};
use crate::error::{Error, Reason, Result};
use crate::http_message::Handling;
use crate::limits;
use crate::page::model::{Context, State, Tick};
use crate::timeline::{Event, URL_CHARACTERS};
use crate::words::{duration, shorten};

const BODY_CHARACTERS: usize = 100_000;
const LISTED: usize = 10;
/// The pause comes from another process than the news of its request, and never if a service worker answers.
const PAUSE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
struct HeldRequests(Vec<Held>);

struct Held {
    shown: HeldRequest,
    link: Link,
    paused: Paused,
    since: Tick,
    is_in_receipt: bool,
    _expiry: AbortOnDropHandle<Option<()>>,
}

pub fn any(context: &Context) -> bool {
    !is_empty(&mut context.state())
}

/// Gives them without their bodies.
pub fn list(context: &Context) -> Vec<HeldRequest> {
    all(&mut context.state()).iter().map(|held| HeldRequest { body: String::new(), ..held.shown.clone() }).collect()
}

/// Ends the message of a timeout, since the page may have been waiting for a held request.
pub fn reminder(context: &Context) -> String {
    let Some(HeldRequest { id, method, url, .. }) = list(context).pop() else { return String::new() };
    format!(". A route holds request {id} ({method} {}) until resolve_request", shorten(&url, 200))
}

/// Whether that frame's next document is held, so that the frame answers nothing.
pub(in crate::page) fn holds_document(state: &mut State, frame: &str) -> bool {
    all(state).iter().any(|held| held.paused.frame_id == frame && held.paused.document_origin().is_some())
}

pub async fn resolve(context: &Context, id: u32, handling: Handling) -> Result<()> {
    let sent = context.update(|state| {
        let held = take(state, id)?;
        Some(routing::handle(context, state, &held.link, &held.paused, handling))
    });
    match sent.ok_or_else(|| not_held(id))?.await {
        Err(CallError::Refused(_) | CallError::Detached) => Err(not_held(id)),
        sent => Ok(sent.map(drop)?),
    }
}

pub fn not_held(id: u32) -> Error {
    let problem = "it has been resolved, or its page has given it up. list_routes shows those that are";
    Error::new(Reason::FileNotFound, format!("request {id} is not held: {problem}"))
}

/// Ends once a request has been held since that tick, and still is.
pub(in crate::page) async fn until_any(context: &Context, since: Tick) {
    context.until_true(|state| all(state).iter().any(|held| held.since > since)).await;
}

/// Waits until those of the running action's requests are held that a route wants to hold.
pub(in crate::page) async fn until_expected(context: &Context) {
    let have_come = context.until_true(|state| {
        let expected = state.record.features.get::<ActionRequests>().to_be_held().to_vec();
        expected.iter().all(|key| all(state).iter().any(|held| held.paused.key() == key) || log::has_answer(state, key))
    });
    let _ = timeout(PAUSE_TIMEOUT, have_come).await;
}

/// Those that no receipt has had.
pub(in crate::page) fn for_receipt(state: &mut State) -> Vec<HeldRequest> {
    let new = all(state).iter_mut().filter(|held| !held.is_in_receipt).take(LISTED);
    new.map(|held| {
        held.is_in_receipt = true;
        held.shown.clone()
    })
    .collect()
}

pub(super) fn is_empty(state: &mut State) -> bool {
    all(state).is_empty()
}

pub(super) fn hold(context: &Arc<Context>, state: &mut State, link: Link, paused: Paused) {
    let (id, exchange) = log::of_paused(state, &link, &paused);
    let masks = state.profile().masks();
    let (method, url) =
        (shorten(&paused.request.method, 32), shorten(&masks.text(&paused.request.url), URL_CHARACTERS));
    let subject = format!("request {id} ({method} {})", shorten(&url, 200));
    if all(state).len() >= limits::HELD_REQUESTS {
        drop(paused.fail(&link));
        return state
            .notices
            .add(format!("a request failed, because a session holds at most {}", limits::HELD_REQUESTS));
    }
    let body = shorten(&masks.sent_text(&paused.request.post_data), BODY_CHARACTERS);
    let shown = HeldRequest { id, method, url, body };
    let held_request = Some(HeldRequest { body: shorten(&shown.body, URL_CHARACTERS), ..shown.clone() });
    let tab_id = exchange.lock().tab_id;
    state.publish(Event { held_request, ..Event::new("request_held", tab_id, format!("{subject} is held")) });
    let context = Arc::downgrade(context);
    let expiry = tokio::spawn(async move {
        sleep(limits::HOLD_TIME).await;
        context.upgrade()?.update(|state| {
            let held = take(state, id)?;
            drop(held.paused.fail(&held.link));
            state.notices.add(format!("{subject} failed, as nobody resolved it in {}", duration(limits::HOLD_TIME)));
            Some(())
        })
    });
    let since = state.tick();
    all(state).push(Held { shown, link, paused, since, is_in_receipt: false, _expiry: AbortOnDropHandle::new(expiry) });
}

/// Its page has given it up.
pub(super) fn on_failed(state: &mut State, key: &str) {
    state.features.get::<HeldRequests>().0.retain(|held| held.paused.key() != key);
}

fn take(state: &mut State, id: u32) -> Option<Held> {
    all(state).extract_if(.., |held| held.shown.id == id).next()
}

/// Leaves out those whose tab or worker has gone.
fn all(state: &mut State) -> &mut Vec<Held> {
    let mut all = state.features.take::<HeldRequests>().0;
    all.retain(|held| state.links().any(|(link, _)| link.session() == held.link.session()));
    let kept = &mut state.features.get::<HeldRequests>().0;
    *kept = all;
    kept
}
