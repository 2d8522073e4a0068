//! What is read from a page: its content, its records, its controls and its DOM.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Description;
use crate::selector::Part;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Content {
    /// The content, cut at each child frame.
    pub pieces: Vec<String>,
    /// The ids of the frames that stand between the pieces.
    pub frames: Vec<String>,
    pub title: String,
    /// What it has only a part of, such as `19 of 300 rows`.
    pub partial: Vec<String>,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordField {
    pub name: String,
    pub parts: Vec<Part>,
    pub attribute: String,
    pub all: bool,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ExtractedRecord"))]
pub struct Record(#[cfg_attr(test, ts(type = "Record<string, string | string[] | null>"))] pub Map<String, Value>);

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Records {
    pub records: Vec<Record>,
    pub partial: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Table {
    pub records: Vec<Record>,
    /// How many tables there were, of which it is the first.
    pub tables: usize,
    pub partial: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Pane {
    pub node: u32,
    pub top: f64,
    /// The height of its content that does not fit into it.
    pub hidden: f64,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct InteractiveElements {
    pub visible: usize,
    pub hidden: usize,
    pub elements: Vec<Description>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LocatorList"))]
pub struct Locators {
    pub total: u32,
    pub elements: Vec<LocatedControl>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LocatedControl {
    pub element: Description,
    pub value: Option<String>,
    pub states: Vec<String>,
}

/// A document for a trace.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DomSnapshot {
    pub nodes: Vec<crate::trace::Node>,
    pub url: String,
    pub doctype: String,
    pub viewport: (u32, u32),
    /// The ids of its child frames.
    pub frames: Vec<String>,
    /// The values of its password fields, which `nodes` lacks.
    pub passwords: Vec<String>,
}
