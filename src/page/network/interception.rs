//! Gives a session's headers and credentials to the origins that they are for, and to no other.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::Deserialize;
use url::Url;

use crate::chrome::Link;
use crate::chrome::protocol::fetch::{
    AuthChallengeResponse, AuthChallengeResponseResponse, ContinueRequestParams, ContinueWithAuthParams, EnableParams,
    HeaderEntry, RequestPattern,
};
use crate::page::Settings;

const REMEMBERED_CHALLENGES: usize = 256;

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

/// The command that pauses just the requests that need something, if any do.
pub fn enabling(settings: &Settings) -> Option<EnableParams> {
    let header_origins = settings.headers.iter().flat_map(|header| &header.origins);
    let origins = header_origins.chain(settings.http_credentials.iter().flat_map(|credentials| &credentials.origins));
    let mut patterns: BTreeSet<_> = origins.map(|origin| format!("{origin}/*")).collect();
    // A SOCKS proxy logs in to the proxy itself.
    if !settings.has_rule() && settings.proxy.as_ref().is_some_and(|proxy| !proxy.username.is_empty()) {
        patterns.insert("*".into());
    }
    let patterns: Vec<_> =
        patterns.into_iter().map(|url| RequestPattern { url_pattern: Some(url), ..Default::default() }).collect();
    (!patterns.is_empty()).then_some(EnableParams { patterns: Some(patterns), handle_auth_requests: Some(true) })
}

/// Chrome pauses each hop of a redirect anew, so a header does not follow one to another origin.
pub fn add_headers(link: &Link, settings: &Settings, Paused { request_id, mut request }: Paused) -> Option<()> {
    let origin = origin_of(&request.url);
    let mut changed = false;
    for header in settings.headers.iter().filter(|header| header.origins.contains(&origin)) {
        request.headers.retain(|name, _| !name.eq_ignore_ascii_case(&header.name));
        request.headers.insert(header.name.clone(), header.value.clone());
        changed = true;
    }
    let headers =
        changed.then(|| request.headers.into_iter().map(|(name, value)| HeaderEntry::new(name, value)).collect());
    link.post(ContinueRequestParams { headers, ..ContinueRequestParams::new(request_id) });
    Some(())
}

pub fn authenticate(
    link: &Link,
    settings: &Settings,
    answered: &mut VecDeque<String>,
    event: Challenged,
) -> Option<()> {
    let Challenge { source, origin } = event.auth_challenge;
    let login = if source == "Proxy" {
        settings.proxy.as_ref().map(|proxy| (proxy.username.clone(), proxy.password.clone()))
    } else {
        let credentials =
            settings.http_credentials.iter().find(|credentials| credentials.origins.contains(&origin_of(&origin)));
        credentials.map(|credentials| (credentials.username.clone(), credentials.password.clone()))
    };
    let challenge = format!("{} {source} {origin}", event.request_id);
    let (username, password) = login.filter(|_| !answered.contains(&challenge)).unzip();
    answered.truncate(REMEMBERED_CHALLENGES);
    answered.push_front(challenge);
    let response = match username {
        Some(_) => AuthChallengeResponseResponse::ProvideCredentials,
        None => AuthChallengeResponseResponse::CancelAuth,
    };
    link.post(ContinueWithAuthParams::new(event.request_id, AuthChallengeResponse { response, username, password }));
    Some(())
}

fn origin_of(url: &str) -> String {
    Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}
