//! Does to a paused request what the session's routes want.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde::de::IgnoredAny;
use tokio::time::{sleep, timeout};

use super::paused::{DOCUMENT, Paused};
use super::{bodies, held, log};
use crate::chrome::{Link, Pending};
use crate::har::Asked;
use crate::http_message::{Answer, Handling, Headers};
use crate::page::model::{Context, State, TargetKind};
use crate::profile::Hit;

const REMEMBERED_HITS: usize = 256;
const PAGE_TYPES: &[&str] = &[DOCUMENT, "Script", "Stylesheet", "Image", "Font", "Media", "TextTrack"];
/// A page's news of a request comes from another process than the pause, and never if the worker began it.
const NEWS_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Routing {
    delayed: usize,
    /// The key, the URL and the DevTools session of the latest hits. Each tab pauses a service worker's requests anew.
    hits: VecDeque<(String, String, String)>,
}

/// Whether a request is being held or delayed.
pub(super) fn has_waiting(state: &mut State) -> bool {
    state.features.get::<Routing>().delayed > 0 || !held::is_empty(state)
}

pub(super) fn on_request(context: &Arc<Context>, state: &mut State, link: &Link, mut paused: Paused) {
    let go_on = |context: &Arc<Context>, state: &mut State, link: &Link, paused| {
        if let Some(unrouted) = route(context, state, link, paused) {
            link.post(unrouted.going_on(state.settings(), &Headers::default()));
        }
    };
    let is_worker = |(known, kind): (&Link, _)| kind == TargetKind::ServiceWorker && known.session() == link.session();
    if !(state.profile().read_routes(|routes| routes.needs_type(&paused.request.url)) && state.links().any(is_worker)) {
        return go_on(context, state, link, paused);
    }
    // All that a service worker passes on is a fetch to Chrome. Only the page tells what it is for.
    state.features.get::<Routing>().delayed += 1;
    let (context, link) = (context.clone(), link.clone());
    tokio::spawn(async move {
        let told = timeout(NEWS_TIMEOUT, context.until(|state| log::type_in_page(state, &paused.request.url))).await;
        let known = told.ok().and_then(|told| PAGE_TYPES.iter().find(|known| known.eq_ignore_ascii_case(&told)));
        known.inspect(|known| paused.resource_type = known.to_string());
        context.update(|state| {
            state.features.get::<Routing>().delayed -= 1;
            go_on(&context, state, &link, paused)
        })
    });
}

/// Gives the request back if no route takes it.
fn route(context: &Arc<Context>, state: &mut State, link: &Link, paused: Paused) -> Option<Paused> {
    let (profile, request) = (state.profile().clone(), &paused.request);
    let hits = &mut state.features.get::<Routing>().hits;
    if hits.iter().any(|(key, url, session)| key == paused.key() && *url == request.url && session != link.session()) {
        return Some(paused);
    }
    let headers = if request.method == "OPTIONS" { paused.request_headers() } else { Headers::default() };
    if let Some(method) = headers.get("access-control-request-method") {
        if !profile.read_routes(|routes| routes.would_keep(method, &request.url)) {
            return Some(paused);
        }
        drop(paused.answer(context, link, consent(method, &headers)));
        return None;
    }
    let asked = Asked { method: &request.method, url: &request.url, body: &request.post_data };
    let Some(Hit { delay, handling, note }) = profile.route(&asked, &paused.resource_type) else { return Some(paused) };
    hits.truncate(REMEMBERED_HITS - 1);
    hits.push_front((paused.key().into(), request.url.clone(), link.session().into()));
    note.into_iter().for_each(|note| state.record.add_note(note));
    // The count of hits is stored with the session.
    state.timeline().milestone.notify_one();
    let link = link.clone();
    let finish = move |context: &Arc<Context>, state: &mut State| match handling {
        Some(handling) => drop(handle(context, state, &link, &paused, handling)),
        None => held::hold(context, state, link, paused),
    };
    if delay.is_zero() {
        finish(context, state);
        return None;
    }
    state.features.get::<Routing>().delayed += 1;
    let (context, ended) = (Arc::downgrade(context), state.timeline().ended.clone());
    tokio::spawn(async move {
        ended.run_until_cancelled(sleep(delay)).await?;
        let context = context.upgrade()?;
        context.update(|state| {
            state.features.get::<Routing>().delayed -= 1;
            finish(&context, state);
        });
        Some(())
    });
    None
}

pub(super) fn handle(
    context: &Context,
    state: &mut State,
    link: &Link,
    paused: &Paused,
    handling: Handling,
) -> Pending<IgnoredAny> {
    match handling {
        Handling::Abort => paused.fail(link),
        Handling::Continue(changes) => link.call(paused.going_on(state.settings(), &changes)),
        Handling::Answer(answer) => {
            bodies::on_mocked(state, link, paused, &answer);
            paused.answer(context, link, answer)
        }
    }
}

/// The answer to a CORS preflight. It is not cached, since the route may go.
fn consent(method: &str, asked: &Headers) -> Answer {
    let mut headers = Headers::default();
    headers.set("access-control-allow-methods", method);
    headers.set("access-control-allow-headers", asked.get("access-control-request-headers").unwrap_or("*"));
    headers.set("access-control-max-age", "0");
    Answer::new(204, headers, Default::default())
}
