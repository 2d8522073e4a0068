//! One function an action, and what all of them share: the deadline, the receipt, the clean-up.

mod analysis;
mod awaiting;
mod checkpoints;
mod clipboard;
mod clock;
mod cookies;
mod dispatch;
mod element;
mod expect;
mod narration;
mod navigation;
mod network;
mod read;
mod receipt;
mod recording;
mod redaction;
mod script;
mod tracing;
mod validation;
mod waiting;

use std::sync::Arc;

pub use checkpoints::run_on_store;
pub use dispatch::Resources;
use futures_util::future::{BoxFuture, FutureExt};
pub use network::resolve_request;
pub use read::paging::Page;
pub use read::readings::Readings;
pub use redaction::redact;
pub use validation::{validate, validate_options};

use crate::api::{Action, Changes, Reply};
use crate::call::Call;
use crate::error::{Input, Reason, Result};
use crate::page::navigation::{Until, is_held, stall, unblock};
use crate::page::network::{downloads, held};
use crate::page::watch::resting;
use crate::page::{Context, Tab, bridge, outcome};
use crate::words::quote;

/// Carries out an action that runs on a page. Those on the session itself belong to session/.
pub fn run<'a>(
    context: &'a Arc<Context>,
    call: &'a Call,
    mut action: Action,
    mut resources: Resources<'a>,
) -> BoxFuture<'a, Result<Reply>> {
    async move {
        loop {
            let tab = call.bound(context.tab(call.options.tab_id), || "Chrome did not open a tab".into()).await?;
            // A popup may close itself at any moment. A call that named no tab and has done nothing goes on in the opener.
            let spare = (call.options.tab_id == 0 && tab.is_popup()).then(|| action.clone());
            match (spare, run_in(&tab, call, action, &mut resources).await) {
                (Some(spare), Err(error)) if error.reason == Reason::TabNotFound && call.input() == Input::NotSent => {
                    action = spare;
                }
                (_, result) => return result,
            }
        }
    }
    .boxed()
}

/// How an error names its action, such as `click "text=Buy"`. Typed text is never part of it.
pub fn subject(action: &Action) -> String {
    let named = action.texts().into_iter().filter(|(field, _)| ["selector", "url"].contains(field));
    let target = named.flat_map(|(_, texts)| texts).find(|text| !text.is_empty());
    target.map_or_else(|| action.name().into(), |target| format!("{} {}", action.name(), quote(target)))
}

async fn run_in(tab: &Tab, call: &Call, action: Action, resources: &mut Resources<'_>) -> Result<Reply> {
    let context = &tab.context;
    resting::wake(tab);
    outcome::dialogs::answer_with(context, validation::dialog_answer(&call.options)?, call.options.dialog_text.clone());
    bridge::forget_passed_over(tab);
    call.act_on(Some(tab.id));
    let acted_on = || call.acted_on();
    let result = tokio::select! {
        biased;
        result = perform(tab, call, action, resources) => result,
        crash = context.crash(&acted_on) => Err(crash),
    };
    outcome::dialogs::answer_with(context, None, None);
    if let Err(error) = &result {
        bridge::stand_down(tab);
        if error.reason == Reason::TimedOut {
            unblock(&tab_of(call, tab));
        }
        outcome::abandon_record(context);
    }
    result.map_err(|mut error| {
        if error.reason == Reason::BrowserCrashed && !context.is_lost() {
            error.message += &tab_of(call, tab).crash_cause();
        }
        if error.reason == Reason::TimedOut && !is_held(&tab_of(call, tab)) {
            error.message += &held::reminder(context);
        }
        error
    })
}

/// The tab that the call acts on by now, or else the one that it began in.
fn tab_of(call: &Call, first: &Tab) -> Tab {
    call.acted_on().and_then(|id| first.context.find_tab(id)).unwrap_or_else(|| first.clone())
}

async fn perform(tab: &Tab, call: &Call, action: Action, resources: &mut Resources<'_>) -> Result<Reply> {
    let (description, settle) = (action.description(), call.options.settle);
    if description.has_receipt() {
        outcome::begin_record(&tab.context);
    }
    if description.changes == Changes::Page {
        downloads::note_action(&tab.context);
    }
    // A navigation does its own waiting, as far as its caller asked.
    let until = navigation::until(&action)?;
    let wants_look = call.options.look && !matches!(action, Action::Look(_));
    if settle && !description.has_receipt() {
        let _ = tokio::time::timeout(call.time_left() / 2, outcome::settle_now(tab)).await;
    }
    let analysis = analysis::Analysis::begin(call, tab, description.measures_load).await;
    let acting = async {
        if settle && description.has_receipt() && until.is_none() {
            outcome::watch_everything(tab).await;
        }
        let awaiting = awaiting::Awaiting::begin(call, tab).boxed().await?;
        let mut reply = dispatch::dispatch(call, tab, action, resources).await?;
        if let Some(receipt) = reply.receipt_mut() {
            awaiting.finish(call, tab, receipt).boxed().await?;
        }
        Ok(reply)
    };
    let mut reply = call.bound(acting, || stall(&tab_of(call, tab))).await?;
    if let Some(gap) = bridge::passed_over(tab).filter(|_| description.reads_all_frames) {
        let notice = reply.notice_mut();
        *notice = if notice.is_empty() { gap } else { format!("{notice}; {gap}") };
    }
    if let Some(receipt) = reply.receipt_mut() {
        outcome::follow(call, tab, until.is_none(), settle || until == Some(Until::Stable), receipt).boxed().await?;
        receipt::add_consequences(receipt, call.options.wait_for_download);
        navigation::complete(&mut reply, tab);
    }
    if let Some(analysis) = analysis {
        analysis.finish(tab, &mut reply, &mut resources.readings.loads).boxed().await;
    }
    if wants_look {
        *reply.look_mut() = look_after(tab, call, &mut reply, resources.readings).boxed().await;
    }
    Ok(reply)
}

/// The action has been done, so a look that fails is only reported. It has a timeout of its own.
async fn look_after(tab: &Tab, call: &Call, reply: &mut Reply, readings: &mut Readings) -> String {
    let receipt = reply.receipt_mut().cloned().unwrap_or_default();
    let looking = Call::start(Default::default(), call.caller());
    let look = async {
        let shown = tab.context.tab(if receipt.new_tab.is_some() || receipt.tab_closed { 0 } else { tab.id }).await?;
        resting::wake(&shown);
        if is_held(&shown) {
            return Ok("[no look: a route holds the next page]".into());
        }
        read::look::look_after(&looking, &shown, receipt.dom_changes, readings).await
    };
    looking.bound(look, || stall(tab)).await.unwrap_or_else(|error| format!("[no look: {error}]"))
}
