//! A request that Chrome has paused, and the ways to end that.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::Url;

use crate::chrome::protocol::NameValue;
use crate::chrome::protocol::browser::{Permission, SetPermission};
use crate::chrome::protocol::fetch::{ContinueRequest, FailRequest, FulfillRequest};
use crate::chrome::{Link, Pending};
use crate::http_message::{Answer, Headers};
use crate::page::model::Context;
use crate::profile::Settings;

pub(super) const DOCUMENT: &str = "Document";
/// The type of a service worker's own script, whose request Chrome's override of the user agent misses.
pub(super) const OTHER: &str = "Other";
/// Chrome has split the first of these into finer ones, of which the second is for this machine.
const LOCAL_PERMISSIONS: [&str; 2] = ["local-network-access", "loopback-network"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paused {
    #[serde(default)]
    pub frame_id: String,
    #[serde(default)]
    pub resource_type: String,
    pub request_id: String,
    network_id: Option<String>,
    pub request: PausedRequest,
    /// With this or the next, it is the answer that has been paused.
    pub response_status_code: Option<u32>,
    pub response_error_reason: Option<String>,
    #[serde(default)]
    response_headers: Vec<NameValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PausedRequest {
    pub url: String,
    pub method: String,
    #[serde(default)]
    pub post_data: String,
    headers: BTreeMap<String, String>,
}

impl Paused {
    pub fn is_answered(&self) -> bool {
        self.response_status_code.is_some() || self.response_error_reason.is_some()
    }

    /// The origin of the document that it asks for, if it does.
    pub fn document_origin(&self) -> Option<String> {
        (self.resource_type == DOCUMENT && !self.is_answered()).then(|| origin_of(&self.request.url))
    }

    /// The id that the Network domain's events have for it.
    pub(super) fn key(&self) -> &str {
        self.network_id.as_ref().unwrap_or(&self.request_id)
    }

    pub fn request_headers(&self) -> Headers {
        Headers::from_lines(self.request.headers.clone())
    }

    pub fn response_headers(&self) -> Headers {
        Headers::from_lines(self.response_headers.iter().map(|header| (header.name.clone(), header.value.clone())))
    }

    /// The command that lets it go on, with the session's headers for its origin and then these changes.
    pub fn going_on(&self, settings: &Settings, changes: &Headers) -> ContinueRequest {
        let origin = origin_of(&self.request.url);
        let scoped = settings.headers.iter().filter(|header| header.origins.contains(&origin));
        let identity = settings.identity_headers().filter(|_| self.resource_type == OTHER);
        let own: Vec<_> = identity.chain(scoped.map(|header| (header.name.as_str(), &header.value))).collect();
        let headers = (!own.is_empty() || !changes.0.is_empty()).then(|| {
            let mut headers = self.request_headers();
            own.into_iter().for_each(|(name, value)| headers.set(name, value));
            headers.change(changes);
            // Chrome adds this one again unless it is told that it is empty.
            changes.get("referer").inspect(|referer| headers.set("referer", *referer));
            for_chrome(headers)
        });
        ContinueRequest { request_id: self.request_id.clone(), headers, ..Default::default() }
    }

    pub fn fail(&self, link: &Link) -> Pending<IgnoredAny> {
        link.call(FailRequest { request_id: self.request_id.clone(), error_reason: "Failed" })
    }

    /// Adds what a server would have said, and what a page of another origin needs in order to read it.
    pub(super) fn answer(&self, context: &Context, link: &Link, answer: Answer) -> Pending<IgnoredAny> {
        let Answer { status, mut headers, body } = answer;
        if !body.is_empty() || self.resource_type == DOCUMENT {
            headers.set_default("content-type", self.likely_type(&body));
        }
        let asking = self.request_headers().get("origin").map(String::from);
        if let Some(origin) = asking.filter(|_| headers.get("access-control-allow-origin").is_none()) {
            let names: Vec<_> = headers.0.iter().map(|(name, _)| name.as_str()).collect();
            headers.set_default("access-control-expose-headers", names.join(", "));
            headers.set("access-control-allow-origin", origin);
            headers.set("access-control-allow-credentials", "true");
        }
        headers.set("content-length", body.len().to_string());
        // Chrome takes a document that came from no address for a public one, which may not load from this machine.
        for (origin, name) in
            self.document_origin().iter().flat_map(|origin| LOCAL_PERMISSIONS.map(|name| (origin, name)))
        {
            context.browser.link.post(SetPermission {
                permission: Permission { name },
                setting: "granted",
                browser_context_id: context.id.clone(),
                origin: Some(origin.clone()),
            });
        }
        let phrase = http::StatusCode::from_u16(status as u16).ok().and_then(|status| status.canonical_reason());
        link.call(FulfillRequest {
            request_id: self.request_id.clone(),
            response_code: status,
            response_phrase: Some(phrase.unwrap_or("Unknown")),
            response_headers: for_chrome(headers),
            body: STANDARD.encode(body),
        })
    }

    fn likely_type(&self, body: &[u8]) -> String {
        let by_name = || mime_guess::from_path(Url::parse(&self.request.url).ok()?.path()).first_raw();
        let is_text = str::from_utf8(body).is_ok();
        let kind = match self.resource_type.as_str() {
            DOCUMENT if is_text => "text/html",
            "Script" => "text/javascript",
            "Stylesheet" => "text/css",
            _ => by_name().unwrap_or(if is_text { "text/plain" } else { "application/octet-stream" }),
        };
        if kind.starts_with("text/") { format!("{kind}; charset=utf-8") } else { kind.into() }
    }
}

pub fn origin_of(url: &str) -> String {
    Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

fn for_chrome(headers: Headers) -> Vec<NameValue> {
    headers.0.into_iter().map(|(name, value)| NameValue::new(name, value)).collect()
}
