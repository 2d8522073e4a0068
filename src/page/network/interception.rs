//! Has Chrome pause the requests that need something, and hands each to what needs it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::paused::{DOCUMENT, OTHER, Paused, origin_of};
use super::{awaited, bodies, routing};
use crate::api::proto::Prompt;
use crate::chrome::protocol::fetch::{AuthResponse, ContinueRequest, ContinueWithAuth, Disable, Enable, Pattern};
use crate::chrome::protocol::network::{self, SetCacheDisabled};
use crate::chrome::{Link, Pending};
use crate::http_message::Answer;
use crate::page::model::{self, Asker, Context, State, TargetKind};
use crate::profile::{Control, Routes, Settings};

const REMEMBERED_CHALLENGES: usize = 256;

/// The origins whose documents are paused, so that something can be put in place before they load.
#[derive(Default)]
pub struct HeldDocuments(pub BTreeSet<String>);

/// The document that is to come in the place of a frame's next one.
pub struct GivenDocument {
    pub frame_id: String,
    pub origin: String,
    pub source: DocumentSource,
}

pub enum DocumentSource {
    Answer(Answer),
    /// It is fetched from this URL, which the page does not learn.
    Elsewhere(String),
}

/// What Chrome was last told.
#[derive(Default)]
struct Told {
    patterns: Vec<Pattern>,
    is_uncached: bool,
}

/// The latest requests that were given credentials. If one is challenged again, they were wrong.
#[derive(Default)]
pub struct Answered(VecDeque<String>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Challenged {
    request_id: String,
    auth_challenge: Challenge,
}

#[derive(Deserialize)]
struct Challenge {
    #[serde(default)]
    source: String,
    origin: String,
}

/// Whether a worker of that kind has requests to pause or to follow.
pub fn concerns(kind: TargetKind, state: &mut State) -> bool {
    let is_awaited = awaited::pattern(state).is_some();
    let Told { patterns, is_uncached } = state.features.get();
    *is_uncached || is_awaited || pauses(kind, patterns)
}

/// Gives the reply that tells that its requests are paused, if they are to be.
pub fn prepare(link: &Link, kind: TargetKind, state: &mut State) -> Option<Pending<IgnoredAny>> {
    let Told { patterns, is_uncached } = state.features.get();
    if kind.is_worker() {
        link.post(network::Enable {});
    }
    if *is_uncached {
        link.post(SetCacheDisabled { cache_disabled: true });
    }
    pauses(kind, patterns).then(|| send(link, kind, patterns))
}

/// Tells every target of a change in what needs requests. It holds for a page's own requests once the replies are in.
pub fn update(state: &mut State) -> Vec<Pending<IgnoredAny>> {
    // A cached answer would pass a route by, and leave a recording with a 304.
    let is_uncached = !state.profile().read_routes(Routes::is_empty) || state.profile().recordings().har.is_some();
    let (mut patterns, before) = (patterns(state), state.features.take::<Told>());
    // Chrome lets go of all that it has paused when it is told to pause no more.
    if patterns.is_empty() && routing::has_waiting(state) {
        patterns.clone_from(&before.patterns);
    }
    let mut replies = Vec::new();
    for (link, kind) in state.links() {
        if is_uncached != before.is_uncached {
            link.post(SetCacheDisabled { cache_disabled: is_uncached });
        }
        if patterns != before.patterns && kind != TargetKind::DedicatedWorker {
            replies.push(send(link, kind, &patterns));
        }
    }
    *state.features.get() = Told { patterns, is_uncached };
    replies
}

/// A dedicated worker's requests are paused as its page's. A shared worker's can be paused only if it began so.
fn pauses(kind: TargetKind, patterns: &[Pattern]) -> bool {
    kind == TargetKind::SharedWorker || (kind != TargetKind::DedicatedWorker && !patterns.is_empty())
}

fn send(link: &Link, kind: TargetKind, patterns: &[Pattern]) -> Pending<IgnoredAny> {
    let patterns = match patterns {
        [] if pauses(kind, patterns) => vec![Pattern::request("none:", None)],
        [] => return link.call(Disable {}),
        _ => patterns.into(),
    };
    link.call(Enable { patterns: Some(patterns), handle_auth_requests: Some(true) })
}

fn patterns(state: &mut State) -> Vec<Pattern> {
    let (settings, profile) = (state.settings().clone(), state.profile().clone());
    let header_origins = settings.headers.iter().flat_map(|header| &header.origins);
    let origins = header_origins.chain(settings.http_credentials.iter().flat_map(|credentials| &credentials.origins));
    let mut patterns: BTreeSet<_> = origins.map(|origin| Pattern::request(format!("{origin}/*"), None)).collect();
    // A SOCKS proxy logs in to the proxy itself.
    if !settings.has_rule() && settings.proxy.as_ref().is_some_and(|proxy| !proxy.username.is_empty()) {
        patterns.insert(Pattern::request("*", None));
    }
    patterns.extend(settings.identity_headers().next().map(|_| Pattern::request("*", Some(OTHER))));
    let documents_of = |origin: &String| Pattern::request(format!("{origin}/*"), Some(DOCUMENT));
    patterns.extend(state.features.get::<HeldDocuments>().0.iter().map(documents_of));
    patterns.extend(state.features.get::<Option<GivenDocument>>().iter().map(|given| documents_of(&given.origin)));
    profile
        .read_routes(|routes| patterns.extend(routes.patterns().map(|url| Pattern::request(url.for_chrome(), None))));
    // A shared worker's requests can be paused only if we ask before it has its script, which is of this type.
    if !(settings.headers.is_empty() && profile.read_routes(Routes::is_empty)) {
        patterns.insert(Pattern::request("*", Some(OTHER)));
    }
    // Chrome tells of a challenge only for a request that it has paused.
    patterns.extend((profile.control() != Control::Agent).then(|| Pattern::request("*", Some(DOCUMENT))));
    patterns.extend(bodies::patterns(state));
    patterns.into_iter().collect()
}

/// Chrome pauses each hop of a redirect anew, so a header does not follow one to another origin.
pub(in crate::page) fn on_paused(context: &Arc<Context>, state: &mut State, link: &Link, paused: Paused) -> Option<()> {
    if paused.is_answered() {
        return bodies::on_paused(context, state, link, paused);
    }
    let is_for = |given: &mut GivenDocument| paused.resource_type == DOCUMENT && paused.frame_id == given.frame_id;
    let given = state.features.get::<Option<GivenDocument>>().take_if(is_for);
    if given.is_some()
        && let Some(at) = state.tab_event(context, link.session())
    {
        at.tab.main_frame_mut().note_given_document();
    }
    match given.map(|given| given.source) {
        Some(DocumentSource::Answer(answer)) => drop(paused.answer(context, link, answer)),
        Some(DocumentSource::Elsewhere(url)) => {
            link.post(ContinueRequest { request_id: paused.request_id, url: Some(url), ..Default::default() });
        }
        None => routing::on_request(context, state, link, paused),
    }
    Some(())
}

pub(in crate::page) fn on_challenge(
    context: &Arc<Context>,
    state: &mut State,
    link: &Link,
    event: Challenged,
) -> Option<()> {
    let (settings, origin) = (state.settings().clone(), event.auth_challenge.origin.clone());
    let answer = state.features.get::<Answered>().answer(&settings, event);
    let is_unknown = matches!(answer.auth_challenge_response, AuthResponse::CancelAuth);
    match state.tab_event(context, link.session()).filter(|at| is_unknown && at.has_person()) {
        Some(mut at) => {
            let challenge = model::Challenge { link: link.clone(), request_id: answer.request_id, login: None };
            at.ask_person(
                Prompt { r#type: "login".into(), text: origin, ..Prompt::default() },
                Asker::Login(challenge),
            );
        }
        None => link.post(answer),
    }
    Some(())
}

impl Answered {
    pub fn answer(&mut self, settings: &Settings, event: Challenged) -> ContinueWithAuth {
        let Challenge { source, origin } = event.auth_challenge;
        let login = if source == "Proxy" {
            settings.proxy.as_ref().map(|proxy| (proxy.username.clone(), proxy.password.clone()))
        } else {
            let credentials =
                settings.http_credentials.iter().find(|credentials| credentials.origins.contains(&origin_of(&origin)));
            credentials.map(|credentials| (credentials.username.clone(), credentials.password.clone()))
        };
        let challenge = format!("{} {source} {origin}", event.request_id);
        let auth_challenge_response = match login.filter(|_| !self.0.contains(&challenge)) {
            Some((username, password)) => AuthResponse::ProvideCredentials { username, password },
            None => AuthResponse::CancelAuth,
        };
        self.0.truncate(REMEMBERED_CHALLENGES);
        self.0.push_front(challenge);
        ContinueWithAuth { request_id: event.request_id, auth_challenge_response }
    }
}
