//! What can be seen of a document, as lines of text and controls.

use serde::{Deserialize, Serialize};

use super::Point;
use crate::api::proto::{Element, Rectangle, ScrollPosition};

const UNREAD: &str = "busy or not loaded";

/// Left, top, right and bottom.
pub type Edges = [f64; 4];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Detail {
    Plain,
    /// All of each control's value and options.
    Unabridged,
    Places,
    /// Places, and the form of each control.
    Forms,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Outline {
    pub lines: Vec<Line>,
    /// The anchors of lines from earlier looks that have left the view, but not the page.
    #[cfg_attr(test, ts(type = "number[]"))]
    pub out_of_view: Vec<u64>,
    /// What the page draws only a part of, such as `19 of 300 rows`.
    pub partial: Vec<String>,
    pub title: String,
    /// The position of the page, or of the pane that scrolls in its place.
    pub scroll: Scroll,
    /// Where the viewport is on the page.
    pub origin: Point,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Scroll {
    pub x: f64,
    pub y: f64,
    pub max_x: f64,
    pub max_y: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Line {
    /// It is `##` for a heading or `-` for a list's item, for example.
    pub mark: String,
    pub in_dialog: bool,
    /// Stands for the element that it begins in. After the scan, no other frame has the same.
    #[cfg_attr(test, ts(type = "number"))]
    pub anchor: u64,
    /// Something in it changes by itself, as a clock does.
    pub is_restless: bool,
    #[cfg_attr(test, ts(type = "Item[]"))]
    pub items: Vec<Item>,
}

/// The page leaves out the fields that it has nothing for.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ItemFields"))]
pub struct Item {
    /// The node's number in the page, and after the scan its ref.
    #[serde(rename = "node")]
    pub reference: Option<u32>,
    /// Text has none.
    pub role: String,
    pub name: String,
    pub tag: String,
    pub r#type: String,
    pub value: Option<String>,
    pub states: Vec<String>,
    pub options: Vec<String>,
    pub option_count: usize,
    pub context: String,
    pub url: String,
    /// The text on a control, where that is not its name.
    pub shown: Option<String>,
    /// Its place in its frame's viewport, and after the scan in the main frame's.
    #[serde(rename = "box")]
    pub edges: Option<Edges>,
    /// It changes when a canvas is drawn again.
    pub digest: u32,
    #[serde(skip)]
    pub field: Option<FieldOf>,
    /// The id of the frame that it holds.
    pub frame: Option<String>,
}

/// A control as a field of a form.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FieldOf {
    pub name: String,
    pub id: String,
    pub form: Option<FormOf>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FormOf {
    #[serde(rename = "node")]
    pub reference: u32,
    pub name: String,
    pub url: String,
    pub method: String,
    #[serde(rename = "box")]
    pub edges: Edges,
}

impl Item {
    pub fn mark_unread_frame(&mut self) {
        self.states.push(UNREAD.into());
    }

    pub fn is_unread_frame(&self) -> bool {
        self.states.iter().any(|state| state == UNREAD)
    }

    pub fn is_control(&self) -> bool {
        self.reference.is_some() && !["", "calendar", "dialog", "frame", "pane"].contains(&self.role.as_str())
    }

    /// The item as a message, with its box moved by `offset`.
    pub fn element(&self, offset: Point) -> Element {
        Element {
            r#ref: self.reference.map(|number| format!("e{number}")).unwrap_or_default(),
            tag: self.tag.clone(),
            r#type: self.r#type.clone(),
            role: if self.role.is_empty() { "text".into() } else { self.role.clone() },
            name: self.name.clone(),
            visible: !self.states.iter().any(|state| state == "hover"),
            context: self.context.clone(),
            value: self.value.clone(),
            states: self.states.clone(),
            r#box: self.edges.map(|edges| rectangle(edges, offset)),
            ..Element::default()
        }
    }
}

pub fn rectangle([left, top, right, bottom]: Edges, offset: Point) -> Rectangle {
    Rectangle {
        x: (left + offset.x).round(),
        y: (top + offset.y).round(),
        width: (right - left).round(),
        height: (bottom - top).round(),
    }
}

impl From<Scroll> for ScrollPosition {
    fn from(Scroll { x, y, max_x, max_y, width, height }: Scroll) -> Self {
        Self { x, y, max_x, max_y, width, height }
    }
}
