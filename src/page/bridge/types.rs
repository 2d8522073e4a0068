//! The data that calls carry into the page and back.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::library::unreadable;
use crate::api::proto::Element;
use crate::error::Result;
use crate::page::model::{Frame, ref_of};
use crate::selector::Part;

/// CSS pixels from the top left of a viewport, which is the main frame's unless said otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// A point in some frame's viewport, and the size of that viewport.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FramePoint {
    pub x: f64,
    pub y: f64,
    pub viewport: Point,
}

/// A selector as one frame sees it.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Query {
    pub parts: Arc<[Part]>,
    /// The parts at which it may begin here.
    pub starts: Vec<usize>,
    pub strict: bool,
}

/// How an operation on an element went.
#[derive(Deserialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Outcome<T> {
    /// It cannot be done for now.
    Blocked {
        blocked: String,
        #[cfg_attr(test, ts(optional))]
        retry: Option<Retry>,
    },
    /// It can never be done.
    Refused {
        refused: String,
    },
    Done {
        done: T,
    },
}

/// When another try is worthwhile. Without one, that is after the page has changed.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Retry {
    /// Nothing is in the way, but the try was not allowed to act.
    Now,
    NextFrame,
    /// The try has scrolled, and the page should hear of that first.
    AfterScroll,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Attempted {
    Invalid {
        problem: String,
    },
    /// The node that the query starts with has left the page.
    Stale,
    Missing,
    Ambiguous {
        rivals: Vec<Rival>,
    },
    Several {
        count: u32,
        examples: Vec<String>,
    },
    #[serde(rename_all = "camelCase")]
    Found {
        #[cfg_attr(test, ts(type = "Outcome<unknown>"))]
        outcome: Outcome<Value>,
        element: Box<Description>,
        matched: u32,
        place_in_snapshot: Option<u32>,
        naming: Option<Box<Naming>>,
    },
}

/// How a flow finds an element again.
#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Naming {
    /// There is none if the exact form of the given selector will do.
    pub selector: Option<String>,
    pub traits: Option<Traits>,
}

/// What an element is known by, beside its selector.
#[derive(Clone, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Traits {
    /// Its role or else its tag, and the type of a text field.
    pub role: String,
    pub name: String,
    /// Such as `name=total`.
    pub key: String,
    pub row: String,
    /// The names of the elements of its kind on either side of it.
    pub after: String,
    pub before: String,
}

/// What the daemon is told of an element.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Description {
    pub node: u32,
    tag: String,
    r#type: String,
    role: String,
    name: String,
    visible: bool,
    context: String,
    #[cfg_attr(test, ts(optional))]
    label: Option<String>,
    #[cfg_attr(test, ts(optional))]
    selector: Option<String>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Findings {
    /// What is wrong with the selector, if anything.
    pub invalid: Option<String>,
    /// The rank of the best match. Lower is better.
    pub rank: Option<f64>,
    pub matched: u32,
    /// How many matches are visible. Only a strict query is told this and the examples.
    pub visible: u32,
    /// As `visible`, but as a look would judge it.
    pub seen: u32,
    pub examples: Vec<String>,
    pub rivals: Vec<Rival>,
    pub nearest: Vec<Candidate>,
    pub children: Vec<ChildFrame>,
}

/// One of the best matches, where these are all partial.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rival {
    pub text: String,
    pub phrase: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Candidate {
    pub text: String,
    pub score: f64,
}

/// A child frame in which a query goes on.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChildFrame {
    pub frame: String,
    pub starts: Vec<usize>,
    pub visible: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum AtPoint {
    Element { selector: String },
    Frame { frame: String, point: Point },
}

/// A page's scroll position and form values. The daemon only stores it, so its shape is part of a state's format.
#[derive(Clone, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SavedView(
    #[cfg_attr(
        test,
        ts(
            type = "{ x: number, y: number, fields: { field: string, value: string | boolean | string[] }[], hidden?: Record<string, number> }"
        )
    )]
    pub Value,
);

/// What a page lacks of its saved view.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ViewLosses {
    /// How many fields with a value it no longer has.
    pub missing: usize,
    /// The names of the hidden fields that now have another value.
    pub changed: Vec<String>,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Mark {
    pub label: String,
    /// Left, top, right and bottom, as fractions of the image.
    pub r#box: [f64; 4],
}

impl FramePoint {
    /// Left, top, right and bottom of the box around some points.
    pub fn bounds(points: &[Self]) -> [f64; 4] {
        let grow = |[left, top, right, bottom]: [f64; 4], at: &Self| {
            [left.min(at.x), top.min(at.y), right.max(at.x), bottom.max(at.y)]
        };
        points.iter().fold([f64::MAX, f64::MAX, f64::MIN, f64::MIN], grow)
    }
}

impl Query {
    pub fn new(parts: &[Part], strict: bool) -> Self {
        Self { parts: parts.into(), starts: vec![0], strict }
    }
}

impl Description {
    /// The element as callers see it, with a ref that lasts as long as the node.
    pub fn into_element(self, frame: &Frame) -> Element {
        let Self { node, tag, r#type, role, name, label, selector, visible, context } = self;
        let (r#ref, label, selector) =
            (format!("e{}", ref_of(frame, node)), label.unwrap_or_default(), selector.unwrap_or_default());
        Element { r#ref, tag, r#type, role, name, label, selector, visible, context, ..Element::default() }
    }
}

/// Reads what an operation has given.
pub fn decode<T: DeserializeOwned>(done: Value) -> Result<T> {
    serde_json::from_value(done).map_err(unreadable)
}

/// A field for which Chrome draws something outside the page.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Picker {
    pub node: u32,
    pub r#type: String,
    pub name: String,
    pub value: String,
    /// Each has its label, the label of its group, and whether it is disabled.
    pub options: Vec<(String, String, bool)>,
}
