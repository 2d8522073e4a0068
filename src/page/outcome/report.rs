//! Collects the page's own report on an action, and adds it to the action's record.

use std::time::Duration;

use tokio::time::timeout;

use crate::api::proto::Element;
use crate::call::Call;
use crate::error::{Reason, Result};
use crate::page::bridge::calls::{Begin, Collect, CollectOnce};
use crate::page::bridge::{self, ActionReport, PageCall, Point, signals};
use crate::page::model::{ActionRecord, Frame, Tab};
use crate::page::navigation::{START_TIMEOUT, title};
use crate::page::network::downloads;

/// A page's own report is just behind the input. If the document never saw the last event, none comes.
const OWN_REPORT_TIMEOUT: Duration = Duration::from_millis(10);

/// How the page has reacted to an action.
#[derive(Default)]
pub(super) struct Reaction {
    /// Its DOM or its controls have changed, whether or not that was counted.
    reacted: bool,
    dom_changes: u32,
}

impl Reaction {
    pub(super) fn of(record: &mut ActionRecord) -> &mut Self {
        record.features.get()
    }

    pub(super) fn note(&mut self, reacted: bool) {
        self.reacted |= reacted;
    }

    pub(super) fn is_any(&self) -> bool {
        self.reacted || self.dom_changes > 0
    }

    pub(super) fn dom_changes(&self) -> u32 {
        self.dom_changes
    }
}

/// How the note starts that tells of a form which the browser has refused.
pub const NOT_SUBMITTED: &str = "not submitted: ";

/// Begins an action on the page as a whole, and tells what is at its point.
pub async fn begin(tab: &Tab, point: Option<Point>) -> Result<(Frame, Option<Element>)> {
    let frame = tab.document().await?;
    let element = bridge::call(&frame, Begin { point }).await?.map(|found| found.into_element(&frame));
    Ok((frame, element))
}

/// Ends the guard and records the page's reaction. This round trip also brings any event about a navigation that
/// the input began. `None` if the document is going.
pub async fn collect(call: &Call, frame: &Frame) -> Result<Option<ActionReport>> {
    let report = ask(frame, Collect { go_on: call.options.settle }).await?;
    record(call, frame, report).await
}

/// As `collect`, for a page that was asked to report by itself. Like an answer, its report comes after all else
/// that it has told of the input.
pub async fn collect_own(call: &Call, frame: &Frame) -> Result<Option<ActionReport>> {
    let report = match timeout(OWN_REPORT_TIMEOUT, frame.tab.unless_leaving(signals::own_report(frame))).await {
        Ok(Some(Some(report))) => Some(report),
        _ => ask(frame, CollectOnce { go_on: call.options.settle }).await?,
    };
    record(call, frame, report).await
}

async fn ask(frame: &Frame, request: impl PageCall<Reply = ActionReport>) -> Result<Option<ActionReport>> {
    let answer = frame.tab.unless_leaving(bridge::call(frame, request)).await.unwrap_or(Ok(None));
    answer.or_else(|error| if error.reason == Reason::TabNotFound { Ok(None) } else { Err(error) })
}

async fn record(call: &Call, frame: &Frame, report: Option<ActionReport>) -> Result<Option<ActionReport>> {
    let (Some(mut report), tab) = (report, &frame.tab) else { return Ok(None) };
    if report.deferred {
        tab.unless_leaving(bridge::next_frame(tab)).await;
        let later = ask(frame, Collect { go_on: call.options.settle }).await?.unwrap_or_default();
        report.dom_changes += later.dom_changes;
    }
    if report.closing {
        let _ = timeout(START_TIMEOUT, tab.context.until_true(|state| !state.tabs.contains(tab.id))).await;
    }
    let state = &mut *tab.context.state();
    title::note_fresh(frame, state, &report.title);
    let reaction = Reaction::of(&mut state.record);
    reaction.dom_changes += report.dom_changes;
    reaction.note(report.reacted);
    if report.downloading {
        downloads::expect(&mut state.record);
    }
    if !report.invalid.is_empty() {
        state.record.add_note(format!("{NOT_SUBMITTED}{}", std::mem::take(&mut report.invalid).join(", ")));
    }
    Ok(Some(report))
}
