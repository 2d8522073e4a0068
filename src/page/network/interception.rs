//! Gives a session's headers and credentials to the origins that they are for, and to no other.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::Deserialize;
use url::Url;

use crate::chrome::protocol::NameValue;
use crate::chrome::protocol::fetch::{AuthResponse, ContinueRequest, ContinueWithAuth, Pattern};
use crate::page::model::TabEvent;
use crate::profile::Settings;

const REMEMBERED_CHALLENGES: usize = 256;

/// The latest requests that were given credentials. If one is challenged again, they were wrong.
#[derive(Default)]
struct Answered(VecDeque<String>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paused {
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

/// The patterns that pause just the requests that need something.
pub fn patterns(settings: &Settings) -> Vec<Pattern> {
    let header_origins = settings.headers.iter().flat_map(|header| &header.origins);
    let origins = header_origins.chain(settings.http_credentials.iter().flat_map(|credentials| &credentials.origins));
    let mut patterns: BTreeSet<_> = origins.map(|origin| format!("{origin}/*")).collect();
    // A SOCKS proxy logs in to the proxy itself.
    if !settings.has_rule() && settings.proxy.as_ref().is_some_and(|proxy| !proxy.username.is_empty()) {
        patterns.insert("*".into());
    }
    patterns.into_iter().map(|url_pattern| Pattern { url_pattern }).collect()
}

/// Chrome pauses each hop of a redirect anew, so a header does not follow one to another origin.
pub(in crate::page) fn on_paused(at: &mut TabEvent, Paused { request_id, mut request }: Paused) -> Option<()> {
    let origin = origin_of(&request.url);
    let mut changed = false;
    for header in at.settings.headers.iter().filter(|header| header.origins.contains(&origin)) {
        request.headers.retain(|name, _| !name.eq_ignore_ascii_case(&header.name));
        request.headers.insert(header.name.clone(), header.value.clone());
        changed = true;
    }
    let headers =
        changed.then(|| request.headers.into_iter().map(|(name, value)| NameValue::new(name, value)).collect());
    at.link.post(ContinueRequest { request_id, headers });
    Some(())
}

pub(in crate::page) fn on_challenge(at: &mut TabEvent, event: Challenged) -> Option<()> {
    let (settings, Answered(answered)) = (at.settings, at.features.get());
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
    at.link.post(ContinueWithAuth { request_id: event.request_id, auth_challenge_response });
    Some(())
}

fn origin_of(url: &str) -> String {
    Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}
