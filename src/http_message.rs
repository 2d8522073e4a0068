//! Headers, bodies and answers as callers give them.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::api::proto::{AddRouteRequest, ResolveRequestRequest};
use crate::api::to_json;
use crate::error::{Error, Result};
use crate::limits;
use crate::words::quote;

const CONTENT_TYPE: &str = "content-type";
/// Chrome fails every request that has one of these set.
const CHROMES_OWN: &[&str] = &[
    "connection",
    "content-length",
    "host",
    "keep-alive",
    "set-cookie",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
/// They tell how a body has travelled, which no longer holds for one that we hand over.
const OF_TRANSFER: &[&str] = &["content-encoding", "content-length", "transfer-encoding"];

/// In their order. A name may come more than once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Headers(pub Vec<(String, String)>);

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub status: u32,
    pub headers: Headers,
    pub body: Bytes,
}

/// What becomes of a paused request.
#[derive(Clone, Debug, PartialEq)]
pub enum Handling {
    Answer(Answer),
    Abort,
    /// It goes on with these headers changed.
    Continue(Headers),
}

/// The three ways to give a body.
pub struct Body {
    pub text: Option<String>,
    pub json: Option<prost_types::Value>,
    pub data: Vec<u8>,
}

/// The fields that AddRoute and ResolveRequest share.
pub struct GivenHandling {
    status: u32,
    headers: BTreeMap<String, String>,
    body: Body,
    abort: bool,
    request_headers: BTreeMap<String, String>,
}

impl Headers {
    /// Chrome joins the values of one name with line breaks.
    pub fn from_lines(lines: impl IntoIterator<Item = (String, String)>) -> Self {
        let split = |(name, values): (String, String)| {
            values.split('\n').map(|value| (name.clone(), value.to_owned())).collect::<Vec<_>>()
        };
        Self(lines.into_iter().flat_map(split).collect())
    }

    /// Checks those that a caller gives for a request.
    pub fn for_request(given: BTreeMap<String, String>) -> Result<Self> {
        given.keys().try_for_each(|name| check_request_header(name))?;
        Self(given.into_iter().collect()).checked()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.remove(name);
        self.0.push((name.into(), value.into()));
    }

    pub fn set_default(&mut self, name: &str, value: impl Into<String>) {
        if self.get(name).is_none() {
            self.set(name, value);
        }
    }

    /// An empty value removes its header.
    pub fn change(&mut self, changes: &Self) {
        for (name, value) in &changes.0 {
            if value.is_empty() { self.remove(name) } else { self.set(name, value) }
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(name, value)| name.len() + value.len()).sum()
    }

    /// By names in lower case, with the values of one name on lines of their own.
    pub fn into_map(self) -> BTreeMap<String, String> {
        let mut map = BTreeMap::<String, String>::new();
        for (name, value) in self.0.into_iter().filter(|(name, _)| !name.starts_with(':')) {
            map.entry(name.to_ascii_lowercase()).and_modify(|known| *known += &format!("\n{value}")).or_insert(value);
        }
        map
    }

    /// Makes the content type say UTF-8 if the text needs that.
    pub fn declare_text(&mut self, text: &str) {
        let essence = self.get(CONTENT_TYPE).filter(|_| !text.is_ascii()).and_then(|kind| kind.split(';').next());
        if let Some(essence) = essence.filter(|essence| !essence.starts_with("multipart/")) {
            self.set(CONTENT_TYPE, format!("{essence}; charset=utf-8"));
        }
    }

    fn checked(self) -> Result<Self> {
        limits::check_bytes("the list of headers", self.bytes(), limits::HEADER_BYTES)?;
        for (name, value) in &self.0 {
            check_header_name(name)?;
            if value.contains(|letter: char| letter.is_control() && letter != '\t') {
                return Err(Error::invalid(format!("the header {} must be one line of text", quote(name))));
            }
        }
        Ok(self)
    }
}

impl Answer {
    pub fn new(status: u32, mut headers: Headers, body: Bytes) -> Self {
        OF_TRANSFER.iter().for_each(|name| headers.remove(name));
        Self { status, headers, body }
    }
}

impl Body {
    /// Gives the bytes, if there are any, and notes their type in the headers.
    pub fn into_bytes(self, headers: &mut Headers) -> Result<Option<Bytes>> {
        Ok(match (self.text, self.json, self.data.is_empty()) {
            (None, None, true) => None,
            (None, None, false) => Some(self.data.into()),
            (Some(text), None, true) => {
                headers.declare_text(&text);
                Some(text.into())
            }
            (None, Some(json), true) => {
                headers.set_default(CONTENT_TYPE, "application/json");
                if has_rounded_number(&json) {
                    return Err(Error::invalid(
                        "json has a whole number beyond 2^53, which may have been rounded. Give the text as body",
                    ));
                }
                Some(to_json::value(json).to_string().into())
            }
            _ => return Err(Error::invalid("give only one of body, json and data")),
        })
    }
}

impl GivenHandling {
    /// `None` if nothing is given.
    pub fn check(self) -> Result<Option<Handling>> {
        let has_head = self.status != 0 || !self.headers.is_empty();
        // Several cookies need several headers of one name.
        let (cookies, others): (Vec<_>, Vec<_>) =
            self.headers.into_iter().partition(|(name, _)| name.eq_ignore_ascii_case("set-cookie"));
        let mut headers = Headers([Headers::from_lines(cookies).0, others].concat()).checked()?;
        let body = self.body.into_bytes(&mut headers)?;
        Ok(Some(match (has_head || body.is_some(), self.abort, !self.request_headers.is_empty()) {
            (false, false, false) => return Ok(None),
            (true, false, false) => {
                let status = if self.status == 0 { 200 } else { self.status };
                if !(200..600).contains(&status) {
                    return Err(Error::invalid(format!("status cannot be {status}; it is from 200 to 599")));
                }
                Handling::Answer(Answer::new(status, headers, body.unwrap_or_default()))
            }
            (false, true, false) => Handling::Abort,
            (false, false, true) => Handling::Continue(Headers::for_request(self.request_headers)?),
            _ => return Err(Error::invalid("give only one of an answer, abort and request_headers")),
        }))
    }
}

macro_rules! given_handling {
    ($($request:ident),*) => {$(
        impl From<$request> for GivenHandling {
            fn from($request { status, headers, body, json, data, abort, request_headers, .. }: $request) -> Self {
                Self { status, headers, body: Body { text: body, json, data }, abort, request_headers }
            }
        }
    )*};
}

given_handling!(AddRouteRequest, ResolveRequestRequest);

/// Whether it may be the name of a header or of a method.
pub fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

/// Gives it in capitals.
pub fn checked_method(method: &str) -> Result<String> {
    match is_token(method) && method.len() <= 32 && !method.contains(['*', '|']) {
        true => Ok(method.to_ascii_uppercase()),
        false => Err(Error::invalid(format!("{} is not an HTTP method such as GET or POST", quote(method)))),
    }
}

pub fn check_request_header(name: &str) -> Result<()> {
    check_header_name(name)?;
    let lower = name.to_ascii_lowercase();
    if CHROMES_OWN.contains(&lower.as_str()) || lower.starts_with("proxy-") {
        return Err(Error::invalid(format!("the header {} is one that only Chrome may set", quote(name))));
    }
    Ok(())
}

fn check_header_name(name: &str) -> Result<()> {
    match is_token(name) {
        true => Ok(()),
        false => Err(Error::invalid(format!("the header {} needs a name of letters, digits and hyphens", quote(name)))),
    }
}

/// A protobuf number is a double, so an id of 64 bits would change on its way.
fn has_rounded_number(json: &prost_types::Value) -> bool {
    use prost_types::value::Kind;
    match &json.kind {
        Some(Kind::NumberValue(number)) => (2f64.powi(53)..=2f64.powi(64)).contains(&number.abs()),
        Some(Kind::ListValue(list)) => list.values.iter().any(has_rounded_number),
        Some(Kind::StructValue(object)) => object.fields.values().any(has_rounded_number),
        _ => false,
    }
}
