//! One request and its answer as plain data, and what of them callers may see.

use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;

use crate::api::proto::Timing;
use crate::http_message::Headers;
use crate::logins::{Tokens, is_login_cookie, is_login_name, named_in};
use crate::secrets::Redactor;

pub const MASK: &str = "***";

/// Each hop of a redirect is one of its own.
#[derive(Clone, Default)]
pub struct Exchange {
    pub method: String,
    pub url: String,
    /// Chrome's type of resource, in lower case.
    pub r#type: String,
    /// It is zero for a worker's.
    pub tab_id: u32,
    pub request_headers: Headers,
    pub request_body: String,
    /// It has sent more than `request_body` holds.
    pub is_request_cut: bool,
    pub status: u32,
    pub status_text: String,
    pub protocol: String,
    pub mime_type: String,
    pub response_headers: Headers,
    pub body: KeptBody,
    pub is_from_service_worker: bool,
    pub failure: String,
    pub is_finished: bool,
    /// How many bytes came over the network.
    pub size_bytes: u32,
    pub timing: Timing,
}

/// An answer's body is kept only for a recording, or for an action that waits for it.
#[derive(Clone, Default)]
pub enum KeptBody {
    #[default]
    None,
    Whole(Bytes),
    /// It had this many bytes, which was past a limit.
    TooLarge(usize),
}

/// Hides logins in what is shown of requests.
#[derive(Default)]
pub struct Masks {
    redactor: Option<Arc<Redactor>>,
    /// The names of the headers that the session adds.
    own_headers: Vec<String>,
    /// Those that have been typed.
    passwords: Vec<String>,
    tokens: Option<Tokens>,
}

impl Exchange {
    pub fn started_at(&self) -> SystemTime {
        self.timing.started_at.and_then(|time| time.try_into().ok()).unwrap_or(SystemTime::UNIX_EPOCH)
    }

    pub fn may_have_body(&self) -> bool {
        let is_redirect = (300..400).contains(&self.status) && self.response_headers.get("location").is_some();
        !(is_redirect || matches!(self.status, 0 | 204 | 205) || self.method == "HEAD" || self.r#type == "preflight")
    }

    /// The values in it that are logins by their place or their name.
    fn logins(&self) -> Vec<&str> {
        let mut logins = Vec::new();
        for (name, value) in self.request_headers.0.iter().chain(&self.response_headers.0) {
            let pairs = value.split(';').filter_map(|pair| pair.split_once('='));
            let is_http_only = || value.split(';').any(|part| part.trim().eq_ignore_ascii_case("httponly"));
            let cookies: Vec<_> = match name.to_ascii_lowercase().as_str() {
                "cookie" => pairs.filter(|(name, _)| is_login_cookie(name)).collect(),
                "set-cookie" => pairs.take(1).filter(|(name, _)| is_login_cookie(name) || is_http_only()).collect(),
                _ => Vec::new(),
            };
            logins.extend(cookies.iter().map(|(_, value)| value.trim().trim_matches('"')));
            logins.extend(value.rsplit(' ').next().filter(|_| is_login_name(name)));
        }
        let json = match &self.body {
            KeptBody::Whole(body) if self.mime_type.contains("json") => str::from_utf8(body).ok(),
            _ => None,
        };
        let texts = [Some(self.url.as_str()), Some(&self.request_body), self.response_headers.get("location"), json];
        for text in texts.into_iter().flatten() {
            logins.extend(named_in(text).into_iter().map(|named| &text[named.place]));
        }
        logins
    }
}

impl Masks {
    pub fn new(redactor: Option<Arc<Redactor>>, own_headers: Vec<String>, passwords: Vec<String>) -> Self {
        Self { redactor, own_headers, passwords, tokens: None }
    }

    /// Also hides the logins of these requests wherever else they stand, as a token does in the answer that gave it.
    pub fn knowing(self, exchanges: &[Exchange]) -> Self {
        let passwords = self.passwords.iter().map(String::as_str);
        Self { tokens: Tokens::new(exchanges.iter().flat_map(Exchange::logins).chain(passwords)), ..self }
    }

    pub fn text(&self, text: &str) -> String {
        self.masked(text, Redactor::redact)
    }

    /// In what a page sends, a typed password is hidden wherever it stands.
    pub fn sent_text(&self, text: &str) -> String {
        self.masked(text, Redactor::redact_log)
    }

    fn masked(&self, text: &str, redact: fn(&Redactor, &mut String)) -> String {
        let mut text = text.to_owned();
        self.redactor.as_ref().inspect(|redactor| redact(redactor, &mut text));
        self.tokens.as_ref().inspect(|tokens| tokens.hide(&mut text, MASK));
        text
    }

    pub fn headers(&self, headers: &Headers) -> Headers {
        Headers(headers.0.iter().map(|(name, value)| (name.clone(), self.header(name, value))).collect())
    }

    fn header(&self, name: &str, value: &str) -> String {
        let masked_pair = |pair: &str| pair.split_once('=').map_or(MASK.into(), |(name, _)| format!("{name}={MASK}"));
        let name = name.to_ascii_lowercase();
        let is_own = self.own_headers.iter().any(|own| own.eq_ignore_ascii_case(&name));
        self.text(&match name.as_str() {
            "cookie" => value.split(';').map(masked_pair).collect::<Vec<_>>().join(";"),
            "set-cookie" => {
                let (pair, attributes) = value.split_at(value.find(';').unwrap_or(value.len()));
                masked_pair(pair) + attributes
            }
            _ if name.ends_with("authorization") => {
                let scheme = value.split_once(' ').map(|(scheme, _)| scheme);
                let scheme = scheme.filter(|scheme| scheme.len() <= 10 && scheme.chars().all(char::is_alphabetic));
                scheme.map_or(MASK.into(), |scheme| format!("{scheme} {MASK}"))
            }
            _ if is_own || is_login_name(&name) => MASK.into(),
            _ => value.into(),
        })
    }
}
