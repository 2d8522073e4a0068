//! Begins an action's record, and turns it into a receipt.

use super::dialogs::{Dialogs, OpenChooser};
use super::report::Reaction;
use crate::address;
use crate::api::proto::{Navigation, Receipt};
use crate::page::bridge::signals::Messages;
use crate::page::model::{ActionRecord, Context, Progress, State, Tab, Tick};
use crate::page::network::console::ConsoleErrors;
use crate::page::network::downloads::ActionDownloads;
use crate::page::network::held;
use crate::page::network::requests::ActionRequests;
use crate::page::targets::Popups;
use crate::words::quote;

/// Starts the record of a changing action. What the page did unasked before it becomes a note.
pub fn begin_record(context: &Context) {
    let state = &mut *context.state();
    let since = state.tick();
    let mut before = std::mem::replace(&mut state.record, ActionRecord::new(since)).features;
    for dialog in before.get::<Dialogs>().0.iter() {
        let answer = if dialog.accepted { "accepted" } else { "dismissed" };
        state.record.add_note(format!("earlier, {} {} was {answer}", dialog.r#type, quote(&dialog.text)));
    }
    if let Some(id) = before.get::<Popups>().newest().filter(|id| state.tabs.active_id() == *id) {
        state.record.add_note(format!("earlier, tab {id} opened and became the active one"));
    }
    for download in before.get::<ActionDownloads>().describe(state) {
        state.record.add_note(format!("earlier, {} began to download", quote(&download.name)));
    }
}

/// Ends the record of an action that has no receipt to put it in. Only the news is kept.
pub fn abandon_record(context: &Context) {
    let record = &mut context.state().record;
    let mut before = std::mem::take(record).features;
    *record.features.get() = before.take::<Dialogs>();
    *record.features.get() = before.take::<Popups>().only_newest();
    *record.features.get() = before.take::<ActionDownloads>().without_expectation();
}

/// Ends the record. `shown` is the tab that the receipt is about.
pub(super) fn fill(acted_on: &Tab, shown: &Tab, receipt: &mut Receipt) {
    let state = &mut *acted_on.context.state();
    let mut record = std::mem::take(&mut state.record);
    let (popups, reaction) = (record.features.take::<Popups>(), record.features.take::<Reaction>());
    let mut requests = record.features.take::<ActionRequests>();
    let shown = state.tabs.describe(shown.id).unwrap_or_default();

    (receipt.url, receipt.title) = (shown.url, shown.title);
    receipt.new_tab = popups.newest().and_then(|id| state.tabs.describe(id));
    receipt.tab_closed = !state.tabs.contains(acted_on.id);
    receipt.downloads = record.features.get::<ActionDownloads>().describe(state);
    let tabs = [acted_on.id, popups.newest().unwrap_or_default()];
    receipt.navigation = navigation(state, tabs, record.since(), !receipt.downloads.is_empty());
    receipt.dom_changes = reaction.dom_changes();
    receipt.dialogs = record.features.get::<Dialogs>().0.take();
    receipt.messages = record.features.get::<Messages>().0.take();
    receipt.console_errors = record.features.get::<ConsoleErrors>().take();
    receipt.held_requests = held::for_receipt(state);
    receipt.failed_requests = requests.take_failed();
    receipt.notes.extend(record.take_notes());
    if record.features.get::<OpenChooser>().0.is_some() {
        receipt.notes.push("a file chooser opened; upload with this selector answers it".into());
    }
    let is_quiet = !reaction.is_any() && requests.begun() == 0 && !popups.any_opened();
    receipt.nothing_followed = receipt.settled == Some(true)
        && (is_quiet && !receipt.tab_closed && receipt.navigation.is_none() && receipt.downloads.is_empty())
        && (receipt.dialogs.is_empty() && receipt.console_errors.is_empty() && receipt.notes.is_empty());
}

/// Of the navigations that the action began, a main frame's comes first.
fn navigation(state: &State, tabs: [u32; 2], since: Tick, has_downloads: bool) -> Option<Navigation> {
    let frames = tabs.into_iter().filter_map(|id| state.tabs.get(id)).flat_map(|tab| tab.frames());
    let mut frames: Vec<_> = frames.map(|(_, frame)| frame).filter(|frame| frame.awaited_at() > since).collect();
    frames.sort_by_key(|frame| (frame.parent().is_some(), frame.awaited_at()));
    frames.into_iter().find_map(|frame| {
        let navigation = frame.ended_since(since)?.clone();
        let loaded =
            navigation.failure.is_empty() && (navigation.same_document || frame.progress() == Progress::Loaded);
        // A link that downloads never meant to show a page.
        (navigation.failure.is_empty() || !has_downloads).then_some(Navigation {
            loaded,
            url: address::shown(&navigation.url),
            ..navigation
        })
    })
}
