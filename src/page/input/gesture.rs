//! Sends input under guard, and collects what came of it.

use std::time::Duration;

use futures_util::future::join_all;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::api::proto::Element;
use crate::call::Call;
use crate::chrome::CallError;
use crate::error::{Error, Input, Reason, Result};
use crate::page::bridge::frame::{Description, Frame, parse};
use crate::page::find::search::{Found, Search};
use crate::page::model::state::list;
use crate::page::navigation::NAVIGATION_START_TIMEOUT;
use crate::page::{Operation, Point, Tab};
use crate::selector::Selector;

/// A frame too busy to be block in this time is too busy to take a click.
pub const BLOCK_TIMEOUT: Duration = Duration::from_millis(100);
/// The guard's word travels apart from the browser's news of a navigation, and may be just behind it.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(1);
/// A page's own report is just behind the input. If the document never saw the last event, none comes.
const REPORT_TIMEOUT: Duration = Duration::from_millis(10);

/// An action's own part of its receipt.
#[derive(Default)]
pub struct Acted {
    pub element: Option<Element>,
    pub matched: u32,
    pub value: Option<String>,
    /// The value that the action should have left, where that is known.
    pub expected: Option<String>,
}

/// What `collect` in js/main.js tells.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Report {
    pub watch: Option<Watch>,
    pub value: Option<String>,
    pub value_length: usize,
    pub dropped: bool,
    pub dom_changes: u32,
    pub reacted: bool,
    downloading: bool,
    deferred: bool,
    closing: bool,
    invalid: Vec<String>,
    title: String,
}

#[derive(Deserialize)]
pub struct Watch {
    verdict: String,
    cut: bool,
    sure: bool,
    clicked: bool,
    pub lost: bool,
    pub moved: bool,
}

impl Watch {
    fn has_landed(&self) -> bool {
        self.verdict == "hit" || (self.verdict == "unseen" && !self.sure)
    }

    pub fn pressed_only(&self) -> bool {
        self.verdict == "hit" && !self.clicked
    }
}

/// The event with which some input ends. Told of it, the page sends its report unasked.
#[derive(Clone, Copy, Serialize)]
pub struct LastEvent {
    pub r#type: &'static str,
    pub count: u32,
}

/// Input commands on their way.
pub type Sent = futures_util::future::BoxFuture<'static, std::result::Result<(), CallError>>;

impl Acted {
    pub fn on<T>(found: Found<T>, report: Report) -> Self {
        Self { element: Some(found.element), matched: found.matched, value: report.value, expected: None }
    }
}

impl Tab {
    /// Runs an operation of js/operations.js that does its work in the page, without input.
    pub async fn operate<T: DeserializeOwned + Clone>(
        &self,
        call: &Call,
        selector: &Selector,
        operation: Operation,
        request: Value,
    ) -> Result<(Acted, T)> {
        let found = Search::new(self, call, selector)?.run::<T>(operation, request).await?;
        call.set_input(Input::Sent);
        let (value, report) = (found.value.clone(), found.frame.collect(call).await?.unwrap_or_default());
        Ok((Acted::on(found, report), value))
    }

    /// Begins an action on the page as a whole, and tells what is at its point.
    pub async fn begin(&self, point: Option<Point>) -> Result<(Frame, Option<Element>)> {
        let frame = self.document().await?;
        let element =
            frame.call::<Description>("begin", json!({"point": point})).await?.map(|found| frame.element(found));
        Ok((frame, element))
    }

    /// Sends input and waits for it to be taken. That it closed the tab is no failure.
    pub async fn deliver(&self, call: &Call, send: impl FnOnce() -> Sent) -> Result<()> {
        call.set_input(Input::Sent);
        match send().await {
            Ok(()) | Err(CallError::Detached) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

impl Frame {
    /// Sends input that this frame's guard is waiting for. `None` means that it missed and was cancelled.
    /// `last_event` is what the guard was told of the input, if anything.
    pub async fn guarded(
        &self,
        call: &Call,
        last_event: Option<LastEvent>,
        sending: impl Future<Output = Result<()>>,
    ) -> Result<Option<Report>> {
        self.with_isolated(|isolated| isolated.own_report = None);
        let input_before = call.input();
        // Chrome routes input between processes by the last frame drawn, which may be out of date.
        let mut others = self.tab.frames();
        others.retain(|frame| frame.id != self.id);
        let blocking: Vec<_> = others.iter().map(Frame::block).collect();
        let asked = join_all(blocking).await;
        sending.await?;
        for (frame, _) in others.iter().zip(asked).filter(|(_, asked)| *asked) {
            frame.post("browserdInput.block(false)");
        }

        let report = match last_event {
            Some(_) => self.await_own_report(call).await?,
            None => self.read_report("collect", call).await?,
        };
        let report = match self.record(call, report).await? {
            Some(Report { watch: Some(Watch { cut: true, .. }), .. }) => return Err(lost_focus()),
            Some(report) => report.watch.as_ref().is_none_or(Watch::has_landed).then_some(report),
            None => match timeout(VERDICT_TIMEOUT, self.tab.context.until(|state| state.record.hit)).await {
                Ok(hit) => hit.then(Report::default),
                Err(_) => {
                    call.set_input(Input::Unknown);
                    return Err(Error::new(
                        Reason::NavigationInterrupted,
                        "the page went away just as the input was sent",
                    ));
                }
            },
        };
        if report.is_none() {
            call.set_input(input_before);
        }
        Ok(report)
    }

    /// Ends the guard and adds the page's reaction to the action's record. This round trip also
    /// brings any event about a navigation that the input began. `None` if the document is going.
    pub async fn collect(&self, call: &Call) -> Result<Option<Report>> {
        self.record(call, self.read_report("collect", call).await?).await
    }

    async fn record(&self, call: &Call, report: Option<Report>) -> Result<Option<Report>> {
        let Some(mut report) = report else { return Ok(None) };
        // A `javascript:` link runs in a later task.
        if report.deferred {
            self.tab.unless_leaving(self.tab.next_frame()).await;
            let later = self.read_report("collect", call).await?.unwrap_or_default();
            report.dom_changes += later.dom_changes;
        }
        if report.closing {
            let _ = timeout(
                NAVIGATION_START_TIMEOUT,
                self.tab.context.until_true(|state| !state.tabs.contains_key(&self.tab.id)),
            )
            .await;
        }
        let state = &mut *self.tab.context.state();
        state.record.title_is_fresh = self.note_title(state, &report.title);
        let record = &mut state.record;
        record.dom_changes += report.dom_changes;
        record.reacted |= report.reacted;
        record.expects_download |= report.downloading;
        if !report.invalid.is_empty() {
            list(&mut record.notes, format!("not submitted: {}", std::mem::take(&mut report.invalid).join(", ")));
        }
        Ok(Some(report))
    }

    /// Makes the frame ignore input. False if it was not even asked, being known to be busy.
    async fn block(&self) -> bool {
        let mut asked = false;
        let asking = async {
            asked = true;
            Ok(self.evaluate("browserdInput.block(true)").await.ok())
        };
        let _ = self.patiently(BLOCK_TIMEOUT, asking).await;
        asked
    }

    /// Like an answer, the report comes after all else that the page has told of the input.
    async fn await_own_report(&self, call: &Call) -> Result<Option<Report>> {
        let told = self.tab.context.until(|state| {
            let frame = state.tabs.get_mut(&self.tab.id).and_then(|tab| tab.frames.get_mut(&self.id));
            match frame.and_then(|frame| frame.isolated.as_mut()).filter(|known| known.world.id == self.world.id) {
                Some(isolated) => isolated.own_report.take().map(Some),
                None => Some(None),
            }
        });
        match timeout(REPORT_TIMEOUT, self.tab.unless_leaving(told)).await {
            Ok(Some(Some(report))) => parse(report),
            _ => self.read_report("collectOnce", call).await,
        }
    }

    async fn read_report(&self, function: &str, call: &Call) -> Result<Option<Report>> {
        let asking = self.call(function, json!({"goOn": call.options.settle}));
        let answer = self.tab.unless_leaving(asking).await.unwrap_or(Ok(None));
        answer.or_else(|error| if error.reason == Reason::TabNotFound { Ok(None) } else { Err(error) })
    }

    pub async fn tell(&self, function: &str) -> Result<()> {
        self.call::<IgnoredAny>(function, Value::Null).await.map(drop)
    }
}

pub fn lost_focus() -> Error {
    Error::new(
        Reason::ElementNotActionable,
        "the field lost the focus part of the way, and the other keys were cancelled",
    )
}
