//! A session's routes: which requests they take, and what those get.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use prost::Message;

use crate::api::proto::{self, AddRouteRequest};
use crate::error::{Error, Reason, Result};
use crate::har::{Asked, Replay};
use crate::http_message::{Answer, GivenHandling, Handling, Headers, checked_method};
use crate::limits;
use crate::url_pattern::UrlPattern;
use crate::words::{choose, count, duration, quote, shorten};

/// Each of our names, with Chrome's types that it takes in.
const RESOURCE_TYPES: &[(&str, &[&str])] = &[
    ("image", &["Image"]),
    ("font", &["Font"]),
    ("media", &["Media", "TextTrack"]),
    ("script", &["Script"]),
    ("stylesheet", &["Stylesheet"]),
    ("document", &["Document"]),
    ("fetch", &["XHR", "Fetch", "EventSource", "Ping"]),
    ("xhr", &["XHR", "Fetch", "EventSource", "Ping"]),
];

#[derive(Clone, Default)]
pub struct Routes {
    all: Vec<Route>,
    last_number: u32,
}

#[derive(Clone)]
struct Route {
    number: u32,
    rule: Arc<Rule>,
    hits: u32,
    /// The entries of its HAR that have answered.
    served: BTreeSet<u32>,
}

/// An AddRoute that has been checked.
pub struct Rule {
    /// The request itself, which is what is stored.
    encoded: Bytes,
    pattern: UrlPattern,
    methods: Vec<String>,
    resource_types: Vec<String>,
    chrome_types: Vec<&'static str>,
    times: u32,
    delay: Duration,
    effect: Effect,
}

enum Effect {
    Fixed(Handling),
    Replay(Replay),
    Hold,
}

/// What a route wants for a request.
pub struct Hit {
    pub delay: Duration,
    /// Without one, the request is to be held.
    pub handling: Option<Handling>,
    /// Why it fails, where the caller would not expect that.
    pub note: Option<String>,
}

#[derive(Message)]
pub(super) struct StoredRoutes {
    #[prost(message, repeated, tag = 1)]
    all: Vec<StoredRoute>,
    #[prost(uint32, tag = 2)]
    last_number: u32,
}

#[derive(Message)]
struct StoredRoute {
    #[prost(uint32, tag = 1)]
    number: u32,
    #[prost(bytes = "bytes", tag = 2)]
    request: Bytes,
    #[prost(uint32, tag = 3)]
    hits: u32,
    #[prost(uint32, repeated, tag = 4)]
    served: Vec<u32>,
}

impl Rule {
    pub fn new(mut request: AddRouteRequest) -> Result<Self> {
        (request.session_id, request.options) = Default::default();
        let (encoded, pattern) = (request.encode_to_vec().into(), UrlPattern::parse("url", &request.url)?);
        let methods = request.methods.iter().map(|method| checked_method(method)).collect::<Result<_>>()?;
        let resource_types = std::mem::take(&mut request.resource_types);
        let mut chrome_types = Vec::new();
        for name in &resource_types {
            chrome_types.extend(choose("resource_types", name, RESOURCE_TYPES)?.unwrap_or_default());
        }
        let (times, delay) = (request.times, Duration::from_millis(request.delay_ms.into()));
        if delay > limits::HOLD_TIME {
            return Err(Error::limit(format!("delay_ms is at most {}", limits::HOLD_TIME.as_millis())));
        }
        let (har, hold) = (request.har.take(), request.hold);
        let effect = match (GivenHandling::from(request).check()?, har, hold) {
            (Some(handling), None, false) => Effect::Fixed(handling),
            (None, Some(har), false) => Effect::Replay(Replay::parse(&har)?),
            (None, None, true) => Effect::Hold,
            (None, None, false) if !delay.is_zero() => Effect::Fixed(Handling::Continue(Headers::default())),
            (None, None, false) => Effect::Fixed(Handling::Answer(Answer::new(200, Headers::default(), Bytes::new()))),
            _ => return Err(Error::invalid("give only one of an answer, abort, request_headers, har and hold")),
        };
        Ok(Self { encoded, pattern, methods, resource_types, chrome_types, times, delay, effect })
    }

    /// Such as `answers 200 with 12 bytes`.
    pub fn summary(&self) -> String {
        let effect = match &self.effect {
            Effect::Fixed(Handling::Answer(Answer { status, body, .. })) => {
                format!("answers {status} with {}", count(body.len(), "byte"))
            }
            Effect::Fixed(Handling::Abort) => "fails its requests".into(),
            Effect::Fixed(Handling::Continue(changes)) if changes.0.is_empty() => "lets its requests go on".into(),
            Effect::Fixed(Handling::Continue(changes)) => {
                format!("changes {}", count(changes.0.len(), "request header"))
            }
            Effect::Replay(replay) => format!("answers from a HAR of {}", count(replay.entry_count(), "request")),
            Effect::Hold => "holds its requests".into(),
        };
        if self.delay.is_zero() { effect } else { format!("{effect} after {}", duration(self.delay)) }
    }
}

impl Route {
    fn id(&self) -> String {
        format!("r{}", self.number)
    }

    fn is_live(&self) -> bool {
        self.rule.times == 0 || self.hits < self.rule.times
    }

    fn takes(&self, method: &str, url: &str, resource_type: &str) -> bool {
        let Rule { methods, chrome_types, pattern, .. } = &*self.rule;
        self.is_live()
            && (methods.is_empty() || methods.iter().any(|known| known.eq_ignore_ascii_case(method)))
            && (chrome_types.is_empty() || chrome_types.contains(&resource_type))
            && pattern.matches(url)
    }
}

impl Routes {
    /// Returns its id.
    pub fn add(&mut self, rule: Rule) -> Result<String> {
        if self.all.len() >= limits::ROUTES {
            return Err(Error::limit(format!("a session has at most {} routes; remove one first", limits::ROUTES)));
        }
        limits::check_bytes(
            "the list of routes with this one",
            self.bytes() + rule.encoded.len(),
            limits::ROUTE_BYTES,
        )?;
        self.last_number += 1;
        let route = Route { number: self.last_number, rule: Arc::new(rule), hits: 0, served: BTreeSet::new() };
        let id = route.id();
        self.all.push(route);
        Ok(id)
    }

    /// The empty id stands for all. Returns how many have gone.
    pub fn remove(&mut self, id: &str) -> Result<usize> {
        match self.all.extract_if(.., |route| id.is_empty() || route.id() == id).count() {
            0 if !id.is_empty() => Err(Error::new(
                Reason::FileNotFound,
                format!("there is no route {}; list_routes shows them", quote(id)),
            )),
            removed => Ok(removed),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.all.iter().map(|route| route.rule.encoded.len()).sum()
    }

    pub fn describe(&self) -> Vec<proto::Route> {
        let describe = |route: &Route| proto::Route {
            route_id: route.id(),
            url: route.rule.pattern.as_str().into(),
            methods: route.rule.methods.clone(),
            resource_types: route.rule.resource_types.clone(),
            times: route.rule.times,
            hits: route.hits,
            summary: route.rule.summary(),
        };
        self.all.iter().map(describe).collect()
    }

    pub fn patterns(&self) -> impl Iterator<Item = &UrlPattern> {
        self.all.iter().filter(|route| route.is_live()).map(|route| &route.rule.pattern)
    }

    /// Whether the route that takes such a request depends on its type.
    pub fn needs_type(&self, url: &str) -> bool {
        self.all
            .iter()
            .any(|route| route.is_live() && !route.rule.chrome_types.is_empty() && route.rule.pattern.matches(url))
    }

    /// Whether such a `fetch` would be kept from its server, which then must not be asked for its consent either.
    pub fn would_keep(&self, method: &str, url: &str) -> bool {
        let route = self.all.iter().rfind(|route| route.takes(method, url, "XHR"));
        route.is_some_and(|route| !matches!(route.rule.effect, Effect::Fixed(Handling::Continue(_))))
    }

    pub fn would_hold(&self, method: &str, url: &str, resource_type: &str) -> bool {
        let route = self.all.iter().rfind(|route| route.takes(method, url, resource_type));
        route.is_some_and(|route| matches!(route.rule.effect, Effect::Hold) && route.rule.delay.is_zero())
    }

    /// Counts a hit of the newest route that takes the request. Also tells whether later requests depend on that.
    pub(super) fn hit(&mut self, asked: &Asked, resource_type: &str) -> Option<(Hit, bool)> {
        let route = self.all.iter_mut().rfind(|route| route.takes(asked.method, asked.url, resource_type))?;
        route.hits = route.hits.saturating_add(1);
        let served_before = route.served.len();
        let (handling, note) = match &route.rule.effect {
            Effect::Fixed(handling) => (Some(handling.clone()), None),
            Effect::Hold => (None, None),
            Effect::Replay(replay) => match replay.answer(asked, &mut route.served) {
                Ok(handling) => (Some(handling), None),
                Err(lack) => {
                    let note = format!("the HAR has {lack} for {} {}", asked.method, shorten(asked.url, 200));
                    (Some(Handling::Abort), Some(note).filter(|_| !asked.url.ends_with("/favicon.ico")))
                }
            },
        };
        let matters = route.rule.times > 0 || route.served.len() > served_before;
        Some((Hit { delay: route.rule.delay, handling, note }, matters))
    }

    pub(super) fn to_stored(&self) -> Option<StoredRoutes> {
        let stored = |Route { number, rule, hits, served }: &Route| StoredRoute {
            number: *number,
            request: rule.encoded.clone(),
            hits: *hits,
            served: served.iter().copied().collect(),
        };
        (self.last_number > 0)
            .then(|| StoredRoutes { all: self.all.iter().map(stored).collect(), last_number: self.last_number })
    }

    pub(super) fn from_stored(stored: StoredRoutes) -> Result<Self> {
        let route = |StoredRoute { number, request, hits, served }| {
            let request = AddRouteRequest::decode(request).map_err(|error| Error::invalid(error.to_string()))?;
            Ok(Route { number, rule: Arc::new(Rule::new(request)?), hits, served: served.into_iter().collect() })
        };
        Ok(Self { all: stored.all.into_iter().map(route).collect::<Result<_>>()?, last_number: stored.last_number })
    }
}
