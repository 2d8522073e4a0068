//! What follows an action: waits for the loads that it began, and gathers its receipt.

use std::time::Duration;

use tokio::time::timeout;

use crate::api::proto::Receipt;
use crate::call::Call;
use crate::error::{Reason, Result};
use crate::page::model::state::{ActionRecord, Progress, State, Tick};
use crate::page::navigation::NAVIGATION_START_TIMEOUT;
use crate::page::{Context, Tab};
use crate::words::quote;

/// Without this answer a receipt may say that nothing followed, so a slow page gets time for it.
const COLLECT_TIMEOUT: Duration = Duration::from_secs(1);
/// For the last reads, when the call's own time may be up.
const LAST_READ_TIMEOUT: Duration = Duration::from_millis(75);

impl Context {
    pub fn answer_dialogs(&self, accept: Option<bool>, text: Option<String>) {
        self.state().dialog_answer = (accept, text);
    }

    /// Starts the record of a changing action. What the page did unasked before it becomes a note.
    pub fn begin_record(&self) {
        let state = &mut *self.state();
        let since = state.tick();
        let before = std::mem::take(&mut state.record);
        let dialogs = before.dialogs.iter().map(|dialog| {
            format!(
                "{} {} was {}",
                dialog.r#type,
                quote(&dialog.text),
                if dialog.accepted { "accepted" } else { "dismissed" }
            )
        });
        let tab = before
            .new_tab
            .filter(|id| state.active == *id)
            .map(|id| format!("tab {id} opened and became the active one"));
        let downloads = state.downloads.iter().filter(|download| before.downloads.contains(&download.id));
        let events =
            dialogs.chain(tab).chain(downloads.map(|download| format!("{} began to download", quote(&download.name))));
        state.record = ActionRecord {
            since,
            notes: events.map(|event| format!("earlier, {event}")).collect(),
            ..ActionRecord::default()
        };
    }

    /// Ends the record of an action that has no receipt to put it in. Only the news is kept.
    pub fn abandon_record(&self) {
        let record = &mut self.state().record;
        let ActionRecord { dialogs, downloads, new_tab, .. } = std::mem::take(record);
        *record = ActionRecord { dialogs, downloads, new_tab, ..ActionRecord::default() };
    }
}

impl Tab {
    /// Waits for the navigations, popups and downloads that the action began, and with `settle` for the
    /// page to come to rest. The action has been done, so running out of time here is only noted.
    pub async fn follow(&self, call: &Call, await_loads: bool, settle: bool, receipt: &mut Receipt) -> Result<()> {
        let since = self.context.state().record.since;
        let following = async {
            loop {
                if await_loads {
                    self.await_consequences(call, since).await;
                }
                let shown = self.shown().await?;
                let before = self.context.state().clock;
                if settle {
                    receipt.settled = Some(false);
                    receipt.settled = Some(shown.settle(since).await);
                    let changed = self.has_changed().await;
                    self.context.state().record.reacted |= changed;
                    self.collect_late(call, COLLECT_TIMEOUT).await;
                }
                if self.context.state().record.measures {
                    shown.read_title_and_measure().await;
                } else if !self.context.state().record.title_is_fresh || shown.id != self.id {
                    shown.read_title().await;
                }
                let moved_on = shown.with(|tab| {
                    let frame = tab.main_frame();
                    frame.awaited_at > before
                        && (frame.requested || frame.started.is_some() || frame.progress < Progress::Loaded)
                });
                if !await_loads || !moved_on.unwrap_or(false) {
                    return Ok(());
                }
            }
        };
        match call.bound(following, String::new).await {
            Err(error) if error.reason != Reason::TimedOut => Err(error),
            _ => self.close_record(call, since, receipt).await,
        }
    }

    async fn close_record(&self, call: &Call, since: Tick, receipt: &mut Receipt) -> Result<()> {
        let shown = self.shown().await?;
        if call.time_left().is_zero() {
            for tab in [self, &shown] {
                if tab
                    .with(|tab| tab.main_frame().started.as_ref().is_some_and(|started| started.at.0 > since))
                    .unwrap_or(false)
                {
                    tab.stop_loading();
                }
            }
            let _ = timeout(LAST_READ_TIMEOUT, shown.read_title()).await;
            if receipt.settled.is_some() {
                self.collect_late(call, LAST_READ_TIMEOUT).await;
            }
        }
        if receipt.settled.is_some() {
            self.stand_down();
        }
        let state = &mut *self.context.state();
        let record = std::mem::take(&mut state.record);
        self.fill_receipt(state, record, shown.id, receipt);
        Ok(())
    }

    /// Adds what the page did while it settled. A main frame tells its title too.
    async fn collect_late(&self, call: &Call, time_limit: Duration) {
        let acting = {
            let record = &mut self.context.state().record;
            record.title_is_fresh = false;
            record.acting_frame.clone()
        };
        if let Some(frame) = acting.and_then(|id| self.frame(&id)).or_else(|| self.main_frame()) {
            let _ = timeout(time_limit, self.unless_leaving(frame.collect(call))).await;
        }
    }

    fn fill_receipt(&self, state: &State, record: ActionRecord, shown: u32, receipt: &mut Receipt) {
        let shown = state.describe_tab(shown).unwrap_or_default();
        receipt.new_tab = record.new_tab.and_then(|id| state.describe_tab(id));
        receipt.tab_closed = !state.tabs.contains_key(&self.id);
        let navigated = [self.id, record.new_tab.unwrap_or_default()].into_iter().filter_map(|id| state.tabs.get(&id));
        let mut frames: Vec<_> =
            navigated.flat_map(|tab| tab.frames.values()).filter(|frame| frame.awaited_at > record.since).collect();
        frames.sort_by_key(|frame| (frame.parent.is_some(), frame.awaited_at));
        receipt.navigation = frames.into_iter().find_map(|frame| {
            let (_, navigation) = frame.ended.clone().filter(|(at, _)| *at > record.since)?;
            let loaded =
                navigation.failure.is_empty() && (navigation.same_document || frame.progress == Progress::Loaded);
            // A link that downloads never meant to show a page.
            (navigation.failure.is_empty() || record.downloads.is_empty())
                .then_some(crate::api::proto::Navigation { loaded, ..navigation })
        });
        receipt.downloads =
            state.downloads.iter().filter(|download| record.downloads.contains(&download.id)).cloned().collect();
        let quiet = !record.reacted && record.dom_changes == 0 && record.requests_begun == 0 && record.tabs_opened == 0;
        let silent = record.dialogs.is_empty() && record.console_errors.is_empty() && record.file_chooser.is_none();
        receipt.notes.extend(record.notes);
        receipt
            .notes
            .extend(record.file_chooser.map(|_| "a file chooser opened; upload with this selector answers it".into()));
        receipt.nothing_followed = receipt.settled == Some(true)
            && (quiet && silent && !receipt.tab_closed)
            && (receipt.navigation.is_none() && receipt.downloads.is_empty() && receipt.notes.is_empty());
        (receipt.url, receipt.title) = (shown.url, shown.title);
        receipt.dom_changes = record.dom_changes;
        receipt.dialogs = record.dialogs;
        receipt.console_errors = record.console_errors;
        receipt.failed_requests = record.failed_requests;
    }

    /// The tab that the receipt is about: a popup that the action opened, else this one while it is open.
    async fn shown(&self) -> Result<Tab> {
        let id = {
            let state = self.context.state();
            [state.record.new_tab, Some(self.id)].into_iter().flatten().find(|id| state.tabs.contains_key(id))
        };
        self.context.tab(id.unwrap_or(0)).await
    }

    async fn await_consequences(&self, call: &Call, since: Tick) {
        let _ = timeout(
            NAVIGATION_START_TIMEOUT,
            self.context.until_true(|state| state.record.tabs_opened >= state.record.tabs_announced),
        )
        .await;
        self.loaded(call, since, Progress::Loaded).await;
        let popup = self.context.update(|state| {
            let navigates = std::mem::take(&mut state.record.new_tab_navigates);
            let id = state.record.new_tab?;
            let tab = state.tabs.get_mut(&id)?;
            let frame = tab.main_frame_mut();
            if navigates && frame.awaited_at == 0 {
                (frame.requested, frame.awaited_at) = (true, since + 1);
            }
            Some(Tab::new(self.context.clone(), id, tab))
        });
        if let Some(popup) = popup {
            popup.loaded(call, since, Progress::Loaded).await;
        }
        self.download_began().await;
    }
}
