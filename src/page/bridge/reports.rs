//! What a page tells of an action once its input has arrived.

use serde::{Deserialize, Serialize};

/// The event with which some input ends, and how many of that type it has.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LastEvent {
    pub r#type: &'static str,
    pub count: u32,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ReportRequest {
    pub after: LastEvent,
    pub go_on: bool,
}

/// What the page tells of an action.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ActionReport {
    pub guard: Option<GuardReport>,
    /// The element's value, unless that is secret.
    pub value: Option<String>,
    pub value_length: usize,
    /// How the value departs from what was entered.
    pub remark: Option<String>,
    pub dropped: bool,
    pub dom_changes: u32,
    pub reacted: bool,
    pub downloading: bool,
    /// A `javascript:` link was clicked, which runs in a later task.
    pub deferred: bool,
    pub closing: bool,
    /// The fields that kept a form from being sent, in words.
    pub invalid: Vec<String>,
    pub title: String,
}

/// What a guard saw of the input.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct GuardReport {
    pub verdict: Verdict,
    /// It missed only after some keys had arrived.
    pub cut: bool,
    /// No event can have passed unseen.
    pub sure: bool,
    /// The press and the release made a click on the element.
    pub clicked: bool,
    /// The page drew the element anew between press and release, through no doing of the press.
    pub lost: bool,
    /// The element slid from under the pointer between press and release.
    pub moved: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Verdict {
    Hit,
    Miss,
    Unseen,
}
