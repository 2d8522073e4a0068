//! Keeps a tab's title, of whose changes Chrome tells nothing.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use super::load::history_entry;
use crate::api::proto;
use crate::chrome::CallError;
use crate::page::bridge;
use crate::page::model::{ActionRecord, Context, Frame, State, Tab};
use crate::words::shorten;

const TITLE_TIMEOUT: Duration = Duration::from_millis(500);
const TITLE_CHARACTERS: usize = 1000;

/// Whether the running action has read the title since it last could have changed.
#[derive(Default)]
struct IsFresh(bool);

pub async fn tabs_with_fresh_titles(context: &Arc<Context>) -> Vec<proto::Tab> {
    join_all(context.open_tabs().iter().map(read)).await;
    context.tabs()
}

pub(in crate::page) async fn read(tab: &Tab) {
    let Some(frame) = tab.main_frame() else { return };
    if let Some(Ok(title)) = await_answer(&frame, ask(&frame)).await {
        note(&frame, &mut tab.context.state(), &title);
    }
}

/// The question is sent at once.
pub(in crate::page) fn ask(frame: &Frame) -> impl Future<Output = Result<String, CallError>> + use<> {
    let reply = bridge::evaluate(frame, "document.title");
    async { Ok(reply.await?.value.as_str().unwrap_or_default().to_owned()) }
}

/// Waits a moment for an answer that has the title in it. A page too busy for that gets the one in its history.
pub(in crate::page) async fn await_answer<T>(frame: &Frame, asking: impl Future<Output = T>) -> Option<T> {
    if let Ok(answer) = timeout(TITLE_TIMEOUT, frame.tab.unless_leaving(asking)).await {
        return answer;
    }
    let entry = history_entry(&frame.tab, 0).await.ok()??;
    note(frame, &mut frame.tab.context.state(), &entry.title);
    None
}

/// Makes it the tab's title, and says so, unless the next page has come since this one told it.
pub(in crate::page) fn note(frame: &Frame, state: &mut State, title: &str) -> bool {
    let shown = state.tabs.get_mut(frame.tab.id);
    let shown = shown.filter(|tab| frame.is_main() && tab.main_frame().committed_at() == frame.committed_at);
    shown.map(|tab| tab.set_title(shorten(title, TITLE_CHARACTERS))).is_some()
}

/// As `note`, for a title that came with the action's own last answer, and so need not be read again.
pub(in crate::page) fn note_fresh(frame: &Frame, state: &mut State, title: &str) {
    let is_shown = note(frame, state, title);
    *state.record.features.get() = IsFresh(is_shown);
}

pub(in crate::page) fn is_fresh(record: &mut ActionRecord) -> bool {
    record.features.get::<IsFresh>().0
}

pub(in crate::page) fn mark_stale(record: &mut ActionRecord) {
    record.features.take::<IsFresh>();
}
