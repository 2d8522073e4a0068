//! One function an action, and what all of them share: the deadline, the receipt, the clean-up.

mod capture;
mod element;
mod extraction;
mod navigation;
mod paging;
mod receipt;
mod validation;
mod waiting;

use std::sync::Arc;

pub use paging::Page;
pub use validation::validate;

use crate::api::{Action, Reply};
use crate::call::Call;
use crate::error::{Error, Reason, Result};
use crate::page::{Context, Tab};
use crate::words::quote;

/// Carries out an action on a page. Those on the session itself, and batches, belong to session/.
pub async fn run(context: &Arc<Context>, call: &Call, action: Action) -> Result<Reply> {
    let tab = call.bound(context.tab(call.options.tab_id), || "Chrome did not open a tab".into()).await?;
    context.answer_dialogs(validation::dialog_answer(&call.options)?, call.options.dialog_text.clone());
    let result = tokio::select! {
        biased;
        result = perform(&tab, call, action) => result,
        crash = tab.crash() => Err(crash),
    };
    context.answer_dialogs(None, None);
    if let Err(error) = &result {
        tab.stand_down();
        if error.reason == Reason::TimedOut {
            tab.unblock();
        }
        context.abandon_record();
    }
    result
}

/// How an error names its action, such as `click "text=Buy"`. Typed text is never part of it.
pub fn subject(action: &Action) -> String {
    let named = action.texts().into_iter().filter(|(field, _)| ["selector", "url"].contains(field));
    let target = named.flat_map(|(_, texts)| texts).find(|text| !text.is_empty());
    target.map_or_else(|| action.name().into(), |target| format!("{} {}", action.name(), quote(target)))
}

async fn perform(tab: &Tab, call: &Call, action: Action) -> Result<Reply> {
    if action.changes_page() {
        tab.context.begin_record();
    }
    // A navigation does its own waiting, as far as its caller asked.
    let until = navigation::until(&action)?;
    let mut reply = call.bound(dispatch(tab, call, action), || tab.stall()).await?;
    if let Some(receipt) = reply.receipt_mut() {
        tab.follow(call, until.is_none(), call.options.settle || until == Some(crate::page::Until::Stable), receipt)
            .await?;
        receipt::add_consequences(receipt);
        navigation::complete(&mut reply, tab);
    }
    Ok(reply)
}

async fn dispatch(tab: &Tab, call: &Call, action: Action) -> Result<Reply> {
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
        Action::ListInteractive(request) => extraction::list_interactive(tab, request).await?.into(),
        Action::GetText(request) => extraction::get_text(call, tab, request).await?.into(),
        Action::GetValue(request) => extraction::get_value(call, tab, request).await?.into(),
        Action::GetAttribute(request) => extraction::get_attribute(call, tab, request).await?.into(),
        Action::ExecuteJs(request) => extraction::execute_js(call, tab, request).await?.into(),
        Action::ListDownloads(request) => extraction::list_downloads(tab, request)?.into(),
        Action::Screenshot(request) => capture::screenshot(call, tab, request).await?.into(),
        Action::Pdf(request) => capture::pdf(call, tab, request).await?.into(),
        Action::GetSession(_) | Action::UpdateSession(_) | Action::CloseSession(_) | Action::Batch(_) => {
            return Err(Error::internal("this action is the session's own"));
        }
    })
}
