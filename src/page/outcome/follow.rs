//! Waits for what an action has begun.

use std::time::Duration;

use tokio::time::timeout;

use super::report::{self, Reaction};
use super::{receipt, settle, vitals};
use crate::api::proto::Receipt;
use crate::call::Call;
use crate::error::{Reason, Result};
use crate::page::bridge;
use crate::page::model::{Progress, Tab, Tick};
use crate::page::navigation::{self, START_TIMEOUT, title};
use crate::page::network::{downloads, held};
use crate::page::targets::Popups;

/// Without this answer a receipt may say that nothing followed, so a slow page gets time for it.
const COLLECT_TIMEOUT: Duration = Duration::from_secs(1);
/// It bounds the last reads, when the call's own time may be up.
const LAST_READ_TIMEOUT: Duration = Duration::from_millis(75);

/// Waits for the navigations, popups and downloads that the action began, and with `settle` for the page to come to
/// rest. The action has been done, so running out of time here is only noted.
pub async fn follow(call: &Call, tab: &Tab, await_loads: bool, settle: bool, receipt: &mut Receipt) -> Result<()> {
    let (context, since) = (&tab.context, tab.context.state().record.since());
    let following = async {
        loop {
            if await_loads {
                await_consequences(call, tab, since).await;
            }
            let shown = shown(tab).await?;
            let has_failed =
                shown.with(|tab| tab.main_frame().ended_since(since).is_some_and(|ended| !ended.failure.is_empty()));
            if has_failed.unwrap_or(false) {
                navigation::check_alive(&shown).await?;
            }
            let before = context.now();
            if settle {
                receipt.settled = Some(false);
                receipt.settled = Some(settle::settle(&shown, since).await);
                let changed = settle::has_changed(tab).await;
                Reaction::of(&mut context.state().record).note(changed);
                collect_late(call, tab, COLLECT_TIMEOUT).await;
            }
            if vitals::is_wanted(context) {
                vitals::read_title_and_measure(&shown).await;
            } else if !title::is_fresh(&mut context.state().record) || shown.id != tab.id {
                title::read(&shown).await;
            }
            let moved_on = shown.with(|tab| {
                let frame = tab.main_frame();
                frame.awaited_at() > before && (frame.is_navigating() || frame.progress() < Progress::Loaded)
            });
            if !await_loads || !moved_on.unwrap_or(false) {
                return Ok(());
            }
        }
    };
    // What a held request keeps from happening is not waited for.
    let until_held = async {
        held::until_expected(context).await;
        tokio::select! {
            biased;
            () = held::until_any(context, since) => Ok(true),
            followed = following => followed.map(|()| false),
        }
    };
    match call.bound(until_held, String::new).await {
        Err(error) if error.reason != Reason::TimedOut => Err(error),
        Ok(true) => {
            let _ = timeout(LAST_READ_TIMEOUT, title::read(&shown(tab).await?)).await;
            bridge::stand_down(tab);
            receipt.settled = None;
            finish(call, tab, since, receipt).await
        }
        _ => finish(call, tab, since, receipt).await,
    }
}

async fn finish(call: &Call, tab: &Tab, since: Tick, receipt: &mut Receipt) -> Result<()> {
    let shown = shown(tab).await?;
    if call.time_left().is_zero() {
        for tab in [tab, &shown] {
            if tab.with(|tab| tab.main_frame().started().is_some_and(|started| started.tick > since)).unwrap_or(false) {
                navigation::stop_loading(tab);
            }
        }
        let _ = timeout(LAST_READ_TIMEOUT, title::read(&shown)).await;
        if receipt.settled.is_some() {
            collect_late(call, tab, LAST_READ_TIMEOUT).await;
        }
    }
    if receipt.settled.is_some() {
        bridge::stand_down(tab);
    }
    receipt::fill(tab, &shown, receipt);
    Ok(())
}

/// Adds what the page did while it settled. A main frame tells its title too.
async fn collect_late(call: &Call, tab: &Tab, time_limit: Duration) {
    let acting = {
        let record = &mut tab.context.state().record;
        title::mark_stale(record);
        record.acting_frame().map(String::from)
    };
    if let Some(frame) = acting.and_then(|id| tab.frame(&id)).or_else(|| tab.main_frame()) {
        let _ = timeout(time_limit, tab.unless_leaving(report::collect(call, &frame))).await;
    }
}

/// The tab that the receipt is about: a popup that the action opened, else this one while it is open.
async fn shown(tab: &Tab) -> Result<Tab> {
    let id = {
        let state = &mut *tab.context.state();
        let popup = state.record.features.get::<Popups>().newest();
        [popup, Some(tab.id)].into_iter().flatten().find(|id| state.tabs.contains(*id))
    };
    tab.context.tab(id.unwrap_or(0)).await
}

async fn await_consequences(call: &Call, tab: &Tab, since: Tick) {
    let opened = tab.context.until_true(|state| state.record.features.get::<Popups>().have_all_opened());
    let _ = timeout(START_TIMEOUT, opened).await;
    navigation::loaded(call, tab, since, Progress::Loaded).await;
    let popup = tab.context.update(|state| {
        let popups = state.record.features.get::<Popups>();
        let (navigates, id) = (popups.take_newest_navigates(), popups.newest()?);
        let popup = state.tabs.get_mut(id)?;
        if navigates && popup.main_frame().awaited_at() == 0 {
            popup.main_frame_mut().expect_navigation(since);
        }
        Some(Tab::new(tab.context.clone(), id, popup))
    });
    if let Some(popup) = popup {
        navigation::loaded(call, &popup, since, Progress::Loaded).await;
    }
    downloads::has_begun(&tab.context).await;
}
