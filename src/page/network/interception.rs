//! Pauses the requests that need something, and gives a session's headers and credentials to their origins alone.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::Deserialize;
use url::Url;

use crate::chrome::Link;
use crate::chrome::protocol::NameValue;
use crate::chrome::protocol::fetch::{AuthResponse, ContinueRequest, ContinueWithAuth, Disable, Enable, Pattern};
use crate::page::model::{State, TargetKind};

const DOCUMENT: &str = "Document";
/// The type of a service worker's own script, whose request Chrome's override of the user agent misses.
const OTHER: &str = "Other";
const REMEMBERED_CHALLENGES: usize = 256;

/// The origins whose documents are paused, so that something can be put in place before they load.
#[derive(Default)]
pub struct HeldDocuments(pub BTreeSet<String>);

/// What Chrome was last told to pause.
#[derive(Default)]
struct Patterns(Vec<Pattern>);

/// The latest requests that were given credentials. If one is challenged again, they were wrong.
#[derive(Default)]
struct Answered(VecDeque<String>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paused {
    #[serde(default)]
    pub frame_id: String,
    #[serde(default)]
    resource_type: String,
    request_id: String,
    request: PausedRequest,
}

#[derive(Deserialize)]
struct PausedRequest {
    url: String,
    headers: BTreeMap<String, String>,
}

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

impl Paused {
    /// The origin of the document that it asks for, if it does.
    pub fn document_origin(&self) -> Option<String> {
        (self.resource_type == DOCUMENT).then(|| origin_of(&self.request.url))
    }
}

/// Whether a target of that kind has requests to pause. Those of a dedicated worker are paused as its page's.
pub fn concerns(kind: TargetKind, state: &mut State) -> bool {
    kind != TargetKind::DedicatedWorker && !state.features.get::<Patterns>().0.is_empty()
}

pub fn prepare(link: &Link, kind: TargetKind, state: &mut State) {
    if concerns(kind, state) {
        send(link, &state.features.get::<Patterns>().0);
    }
}

/// Tells every target of a change in the settings or in the held documents.
pub fn update(state: &mut State) {
    let patterns = patterns(state);
    if patterns != state.features.get::<Patterns>().0 {
        state
            .links()
            .filter(|(_, kind)| *kind != TargetKind::DedicatedWorker)
            .for_each(|(link, _)| send(link, &patterns));
        *state.features.get() = Patterns(patterns);
    }
}

fn send(link: &Link, patterns: &[Pattern]) {
    match patterns {
        [] => link.post(Disable {}),
        _ => link.post(Enable { patterns: Some(patterns.into()), handle_auth_requests: Some(true) }),
    }
}

fn patterns(state: &mut State) -> Vec<Pattern> {
    let settings = state.settings().clone();
    let header_origins = settings.headers.iter().flat_map(|header| &header.origins);
    let origins = header_origins.chain(settings.http_credentials.iter().flat_map(|credentials| &credentials.origins));
    let mut patterns: BTreeSet<_> = origins.map(|origin| (format!("{origin}/*"), None)).collect();
    // A SOCKS proxy logs in to the proxy itself.
    if !settings.has_rule() && settings.proxy.as_ref().is_some_and(|proxy| !proxy.username.is_empty()) {
        patterns.insert(("*".into(), None));
    }
    patterns.extend(settings.identity_headers().next().map(|_| ("*".into(), Some(OTHER))));
    patterns
        .extend(state.features.get::<HeldDocuments>().0.iter().map(|origin| (format!("{origin}/*"), Some(DOCUMENT))));
    patterns.into_iter().map(|(url_pattern, resource_type)| Pattern { url_pattern, resource_type }).collect()
}

/// Chrome pauses each hop of a redirect anew, so a header does not follow one to another origin.
pub(in crate::page) fn on_paused(
    state: &State,
    link: &Link,
    Paused { request_id, mut request, resource_type, .. }: Paused,
) -> Option<()> {
    let origin = origin_of(&request.url);
    let mut changed = false;
    let scoped = state.settings().headers.iter().filter(|header| header.origins.contains(&origin));
    let identity = state.settings().identity_headers().filter(|_| resource_type == OTHER);
    for (name, value) in identity.chain(scoped.map(|header| (header.name.as_str(), &header.value))) {
        request.headers.retain(|other, _| !other.eq_ignore_ascii_case(name));
        request.headers.insert(name.into(), value.clone());
        changed = true;
    }
    let headers =
        changed.then(|| request.headers.into_iter().map(|(name, value)| NameValue::new(name, value)).collect());
    link.post(ContinueRequest { request_id, headers });
    Some(())
}

pub(in crate::page) fn on_challenge(state: &mut State, link: &Link, event: Challenged) -> Option<()> {
    let (settings, Answered(answered)) = (state.settings().clone(), state.features.get());
    let Challenge { source, origin } = event.auth_challenge;
    let login = if source == "Proxy" {
        settings.proxy.as_ref().map(|proxy| (proxy.username.clone(), proxy.password.clone()))
    } else {
        let credentials =
            settings.http_credentials.iter().find(|credentials| credentials.origins.contains(&origin_of(&origin)));
        credentials.map(|credentials| (credentials.username.clone(), credentials.password.clone()))
    };
    let challenge = format!("{} {source} {origin}", event.request_id);
    let auth_challenge_response = match login.filter(|_| !answered.contains(&challenge)) {
        Some((username, password)) => AuthResponse::ProvideCredentials { username, password },
        None => AuthResponse::CancelAuth,
    };
    answered.truncate(REMEMBERED_CHALLENGES);
    answered.push_front(challenge);
    link.post(ContinueWithAuth { request_id: event.request_id, auth_challenge_response });
    Some(())
}

fn origin_of(url: &str) -> String {
    Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}
