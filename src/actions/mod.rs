//! One function an action, and what all of them share: the deadline, the receipt, the clean-up.

mod analysis;
mod checkpoints;
mod element;
mod narration;
mod navigation;
mod read;
mod receipt;
mod recording;
mod redaction;
mod validation;
mod waiting;

use std::sync::Arc;

pub use checkpoints::{needs_no_session, run_on_store};
pub use read::paging::Page;
pub use read::readings::Readings;
use read::{capture, content, extraction, logs, look};
pub use redaction::redact;
pub use validation::{validate, validate_options};

use crate::api::{Action, Reply};
use crate::call::Call;
use crate::error::{Error, Input, Reason, Result};
use crate::page::{Context, Tab};
use crate::store::Store;
use crate::words::quote;

/// What an action may need besides its page.
pub struct Resources<'a> {
    pub readings: &'a mut Readings,
    pub store: &'a Store,
}

/// Carries out an action on a page. Those on the session itself, batches and scripts belong to session/.
pub async fn run(context: &Arc<Context>, call: &Call, action: Action, resources: &mut Resources<'_>) -> Result<Reply> {
    let tab = call.bound(context.tab(call.options.tab_id), || "Chrome did not open a tab".into()).await?;
    // A popup may close itself at any moment. A call that named no tab and has done nothing goes on in the opener.
    let spare = (call.options.tab_id == 0 && tab.is_popup()).then(|| action.clone());
    let result = run_in(&tab, call, action, resources).await;
    match (spare, result) {
        (Some(action), Err(error)) if error.reason == Reason::TabNotFound && call.input() == Input::NotSent => {
            Box::pin(run(context, call, action, resources)).await
        }
        (_, result) => result,
    }
}

async fn run_in(tab: &Tab, call: &Call, action: Action, resources: &mut Resources<'_>) -> Result<Reply> {
    let context = &tab.context;
    context.answer_dialogs(validation::dialog_answer(&call.options)?, call.options.dialog_text.clone());
    tab.forget_passed_over();
    let uses_tab = uses_its_tab(&action);
    let result = tokio::select! {
        biased;
        result = perform(tab, call, action, resources) => result,
        crash = tab.crash(), if uses_tab => Err(crash),
    };
    context.answer_dialogs(None, None);
    if let Err(error) = &result {
        tab.stand_down();
        if error.reason == Reason::TimedOut {
            acted_on(tab, uses_tab).unblock();
        }
        context.abandon_record();
    }
    result.map_err(|mut error| {
        if error.reason == Reason::BrowserCrashed && !context.is_lost() {
            error.message += &tab.crash_cause();
        }
        error
    })
}

/// NewTab has a tab of its own, which it must not leave blank because another has crashed.
fn uses_its_tab(action: &Action) -> bool {
    !matches!(action, Action::NewTab(_))
}

fn acted_on(tab: &Tab, uses_tab: bool) -> Tab {
    tab.context.active_tab().filter(|_| !uses_tab).unwrap_or_else(|| tab.clone())
}

/// Whether it would seem whole without a frame. A look says for itself which one it lacks.
fn speaks_for_all_frames(reply: &Reply) -> bool {
    use Reply::*;
    match reply {
        WaitFor(waited) => waited.element.is_none(),
        other => matches!(other, ListInteractive(_) | ListLinks(_) | ListForms(_) | ViewportText(_) | Extract(_)),
    }
}

/// How an error names its action, such as `click "text=Buy"`. Typed text is never part of it.
pub fn subject(action: &Action) -> String {
    let named = action.texts().into_iter().filter(|(field, _)| ["selector", "url"].contains(field));
    let target = named.flat_map(|(_, texts)| texts).find(|text| !text.is_empty());
    target.map_or_else(|| action.name().into(), |target| format!("{} {}", action.name(), quote(target)))
}

async fn perform(tab: &Tab, call: &Call, action: Action, resources: &mut Resources<'_>) -> Result<Reply> {
    if action.changes_page() {
        tab.context.begin_record();
    }
    // A navigation does its own waiting, as far as its caller asked.
    let until = navigation::until(&action)?;
    let uses_tab = uses_its_tab(&action);
    let wants_look = call.options.look && !matches!(action, Action::Look(_));
    if call.options.settle && !action.changes_page() {
        let _ = tokio::time::timeout(call.time_left() / 2, tab.settle_now()).await;
    }
    let analysis = analysis::Analysis::begin(call, tab, &action).await;
    let acting = async {
        if call.options.settle && action.changes_page() && until.is_none() {
            tab.watch_everything().await;
        }
        dispatch(tab, call, action, resources).await
    };
    let mut reply = call.bound(acting, || acted_on(tab, uses_tab).stall()).await?;
    if speaks_for_all_frames(&reply) {
        *reply.notice_mut() = tab.passed_over().unwrap_or_default();
    }
    if let Some(receipt) = reply.receipt_mut() {
        tab.follow(call, until.is_none(), call.options.settle || until == Some(crate::page::Until::Stable), receipt)
            .await?;
        receipt::add_consequences(receipt);
        navigation::complete(&mut reply, tab);
    }
    if let Some(analysis) = analysis {
        analysis.finish(tab, &mut reply, &mut resources.readings.loads).await;
    }
    if wants_look {
        *reply.look_mut() = look_after(tab, call, &mut reply, resources.readings).await;
    }
    Ok(reply)
}

/// The action has been done, so a look that fails is only reported. It has a timeout of its own.
async fn look_after(tab: &Tab, call: &Call, reply: &mut Reply, readings: &mut Readings) -> String {
    let receipt = reply.receipt_mut().cloned().unwrap_or_default();
    let looking = Call::start(Default::default(), call.caller());
    let look = async {
        let shown = tab.context.tab(if receipt.new_tab.is_some() || receipt.tab_closed { 0 } else { tab.id }).await?;
        look::look_after(&looking, &shown, receipt.dom_changes, readings).await
    };
    looking.bound(look, || tab.stall()).await.unwrap_or_else(|error| format!("[no look: {error}]"))
}

async fn dispatch(tab: &Tab, call: &Call, action: Action, resources: &mut Resources<'_>) -> Result<Reply> {
    Ok(match action {
        Action::Navigate(request) => navigation::navigate(call, tab, request).await?.into(),
        Action::Refresh(request) => navigation::refresh(call, tab, request).await?.into(),
        Action::Back(request) => navigation::back(call, tab, request).await?.into(),
        Action::Forward(request) => navigation::forward(call, tab, request).await?.into(),
        Action::NewTab(request) => navigation::new_tab(call, tab, request).await?.into(),
        Action::ListTabs(_) => navigation::list_tabs(tab).await.into(),
        Action::SwitchTab(_) => navigation::switch_tab(call, tab)?.into(),
        Action::CloseTab(_) => navigation::close_tab(call, tab).await?.into(),
        Action::Click(request) => element::click(call, tab, request).await?.into(),
        Action::Hover(request) => element::hover(call, tab, request).await?.into(),
        Action::Drag(request) => element::drag(call, tab, request).await?.into(),
        Action::Type(request) => element::type_text(call, tab, request).await?.into(),
        Action::Fill(request) => element::fill(call, tab, request).await?.into(),
        Action::Select(request) => element::select(call, tab, request).await?.into(),
        Action::Check(request) => element::check(call, tab, request).await?.into(),
        Action::KeyPress(request) => element::key_press(call, tab, request).await?.into(),
        Action::Focus(request) => element::focus(call, tab, request).await?.into(),
        Action::ScrollTo(request) => element::scroll_to(call, tab, request).await?.into(),
        Action::Scroll(request) => element::scroll(call, tab, request).await?.into(),
        Action::SetAttribute(request) => element::set_attribute(call, tab, request).await?.into(),
        Action::Upload(request) => element::upload(call, tab, request).await?.into(),
        Action::WaitFor(request) => waiting::wait_for(call, tab, request).await?.into(),
        Action::Look(request) => look::look(call, tab, request, resources.readings).await?.into(),
        Action::ViewportText(request) => look::viewport_text(call, tab, request, resources.readings).await?.into(),
        Action::ListLinks(request) => look::list_links(call, tab, request).await?.into(),
        Action::ListForms(request) => look::list_forms(call, tab, request).await?.into(),
        Action::Extract(request) => content::extract(call, tab, request, resources.readings).await?.into(),
        Action::ListConsole(request) => logs::list_console(tab, request)?.into(),
        Action::ListRequests(request) => logs::list_requests(tab, request)?.into(),
        Action::GetResponseBody(request) => {
            logs::get_response_body(call, tab, request, resources.readings).await?.into()
        }
        Action::ListInteractive(request) => extraction::list_interactive(tab, request).await?.into(),
        Action::GetText(request) => extraction::get_text(call, tab, request).await?.into(),
        Action::GetValue(request) => extraction::get_value(call, tab, request).await?.into(),
        Action::GetAttribute(request) => extraction::get_attribute(call, tab, request).await?.into(),
        Action::ExecuteJs(request) => extraction::execute_js(call, tab, request).await?.into(),
        Action::ListDownloads(request) => extraction::list_downloads(tab, request)?.into(),
        Action::Screenshot(request) => capture::screenshot(call, tab, request).await?.into(),
        Action::Pdf(request) => capture::pdf(call, tab, request).await?.into(),
        // The session has set it, as it sets any action's.
        Action::Subtitle(_) => crate::api::proto::SubtitleResponse::default().into(),
        Action::Highlight(request) => narration::highlight(call, tab, request).await?.into(),
        Action::SaveState(request) => checkpoints::save_state(call, tab, request, resources.store).await?.into(),
        Action::LoadState(request) => checkpoints::load_state(call, tab, request, resources.store).await?.into(),
        Action::StartRecording(_) => recording::start_recording(call, tab).await?.into(),
        Action::StopRecording(_) => recording::stop_recording(call, tab).await?.into(),
        Action::ListStates(_)
        | Action::DeleteState(_)
        | Action::ExportState(_)
        | Action::ImportState(_)
        | Action::ForkSession(_)
        | Action::GetSession(_)
        | Action::UpdateSession(_)
        | Action::CloseSession(_)
        | Action::ExportFlow(_)
        | Action::Batch(_)
        | Action::Eval(_)
        | Action::RunFlow(_) => {
            return Err(Error::internal("this action is not one on a page"));
        }
    })
}
