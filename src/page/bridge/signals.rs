//! What our scripts tell the daemon unasked.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::library::parse;
use super::{ActionReport, clipboard, decode};
use crate::error::Result;
use crate::page::model::{Context, Frame, Isolated, Listed, TabEvent};
use crate::profile::ClipboardPart;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Signal {
    /// The DOM has changed since the daemon asked to be woken.
    Changed,
    /// A script has changed a cookie.
    Cookies,
    /// The guard has judged the input. The document may be gone before the daemon can ask.
    Verdict { hit: bool },
    /// The answer to the running call, sent ahead because the page's handlers may remove the frame.
    Answer {
        #[cfg_attr(test, ts(type = "unknown"))]
        answer: Value,
    },
    /// The input has ended, and this is what `collect` would tell.
    Report { report: ActionReport },
    /// An alert, a status region or a toast has said this.
    Message { text: String },
    /// This replaces what is on the session's clipboard.
    Copied { origin: String, parts: Vec<ClipboardPart> },
    /// A script of the page reads the clipboard.
    ClipboardWanted { id: u32, origin: String, is_activated: bool },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BindingCalled {
    payload: String,
    execution_context_id: i64,
}

/// What the running action's latest try has signalled.
#[derive(Default)]
struct Signalled {
    hit: Option<bool>,
    answer: Option<Value>,
}

/// What the page has said during an action.
#[derive(Default)]
pub struct Messages(pub Listed<String>);

/// What a document has told unasked of its latest input.
#[derive(Default)]
struct OwnReport(Option<ActionReport>);

pub fn on_signal(at: &mut TabEvent, event: BindingCalled) -> Option<()> {
    let signal = parse(event.payload).inspect_err(|error| tracing::warn!("a signal was dropped: {error}"));
    match signal.ok()?? {
        Signal::Changed => at.tab.note_change(),
        Signal::Cookies => at.mark_unsaved(),
        Signal::Verdict { hit } => at.record.features.get::<Signalled>().hit = Some(hit),
        Signal::Answer { answer } => at.record.features.get::<Signalled>().answer = Some(answer),
        Signal::Report { report } => *sender(at, event.execution_context_id)?.features.get() = OwnReport(Some(report)),
        Signal::Message { text } => {
            let Messages(messages) = at.record.features.get();
            if !messages.contains(&text) {
                messages.add(text);
            }
        }
        Signal::Copied { origin, parts } => clipboard::on_copied(at, origin, parts),
        Signal::ClipboardWanted { id, origin, is_activated } => {
            let world = sender(at, event.execution_context_id)?.world.clone();
            clipboard::on_wanted(at, &world, id, &origin, is_activated);
        }
    }
    Some(())
}

fn sender<'a>(at: &'a mut TabEvent, world_number: i64) -> Option<&'a mut Isolated> {
    let mut worlds = at.tab.frames_mut().filter_map(|frame| frame.isolated());
    worlds.find(|isolated| isolated.world.number == world_number && isolated.world.link.session() == at.link.session())
}

/// Notes where the action tries next, and forgets what its last try signalled.
pub fn begin_try(frame: &Frame) {
    let record = &mut frame.tab.context.state().record;
    record.set_acting_frame(&frame.id);
    record.features.take::<Signalled>();
}

/// The answer that the latest try sent ahead, for when Chrome has given none.
pub fn take_advance_answer<T: DeserializeOwned>(context: &Context) -> Result<Option<T>> {
    let answer = context.state().record.features.get::<Signalled>().answer.take();
    answer.map(decode).transpose()
}

/// Waits to hear whether the input has reached its element.
pub async fn verdict(context: &Context) -> bool {
    context.until(|state| state.record.features.get::<Signalled>().hit).await
}

pub fn forget_own_report(frame: &Frame) {
    frame.with_feature(|OwnReport(report)| *report = None);
}

/// Waits for the document's own report. `None` if the document has gone.
pub async fn own_report(frame: &Frame) -> Option<ActionReport> {
    let told = frame.tab.context.until(|state| match frame.features_in(state) {
        Some(features) => features.take::<OwnReport>().0.map(Some),
        None => Some(None),
    });
    told.await
}
