//! Tabs and cross-site frames coming and going.

use std::sync::Arc;

use serde::Deserialize;

use crate::chrome::protocol::target::CloseTargetParams;
use crate::chrome::runtime::RunIfWaitingForDebuggerParams;
use crate::limits;
use crate::page::Context;
use crate::page::model::state::{State, TabState, list};
use crate::page::network::interception;
use crate::page::targets::setup;
use crate::page::targets::setup::TargetKind;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attached {
    session_id: String,
    target_info: TargetInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfo {
    target_id: String,
    r#type: String,
    browser_context_id: Option<String>,
    opener_id: Option<String>,
    parent_frame_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Detached {
    session_id: String,
}

pub fn attached(context: &Arc<Context>, state: &mut State, parent_session: &str, event: Attached) -> Option<()> {
    let target = &event.target_info;
    let is_ours = target.r#type == "page" && target.browser_context_id.as_ref() == Some(context.id.inner());
    if let Some(parked) = state.parked_tabs.as_mut().filter(|_| is_ours && target.opener_id.is_none()) {
        parked.push(event);
        return Some(());
    }
    let target = event.target_info;
    let adopt = || context.browser.link.adopt(&event.session_id, Arc::downgrade(context) as _);
    if !parent_session.is_empty() {
        let (id, _) = state.tab_of_session(parent_session)?;
        let tab = state.tabs.get_mut(&id)?;
        if target.r#type != "iframe" {
            tab.has_side_channel = true;
            // A service worker makes the page's requests for it, so those need the headers too.
            let intercepting = interception::enabling(&state.settings).filter(|_| target.r#type == "service_worker")?;
            let link = adopt();
            link.post(intercepting);
            link.post(RunIfWaitingForDebuggerParams {});
            tab.remote_links.push(link);
            return Some(());
        }
        let link = adopt();
        let parent = &mut tab.frames.entry(target.target_id).or_default().parent;
        *parent = parent.take().or(target.parent_frame_id);
        tab.session_seeds.values().for_each(|seed| seed.plant(&link));
        setup::prepare(&link, TargetKind::Frame, &state.settings, &context.browser);
        tab.remote_links.push(link);
        return Some(());
    }
    if !is_ours {
        return None;
    }
    let link = adopt();
    state.record.tabs_opened += 1;
    if state.tabs.len() >= limits::TABS {
        link.post(RunIfWaitingForDebuggerParams {});
        context.browser.link.post(CloseTargetParams::new(target.target_id));
        list(
            &mut state.record.notes,
            format!("a popup was closed, because a session has at most {} tabs", limits::TABS),
        );
        return Some(());
    }
    setup::prepare(&link, TargetKind::Tab, &state.settings, &context.browser);
    let opener = state.tabs.iter().find(|(_, tab)| Some(&tab.main) == target.opener_id.as_ref()).map(|(id, _)| *id);
    // A link opened with a modifier key has no opener in Chrome's eyes.
    let opener = opener.unwrap_or(if state.record.tabs_announced > 0 { state.active } else { 0 });
    let is_opening = state.last_tab > 0;
    state.unsaved.anything |= is_opening;
    state.last_tab += 1;
    state.active = state.last_tab;
    state.record.new_tab = Some(state.last_tab);
    state.tabs.insert(state.last_tab, TabState { is_opening, ..TabState::new(link, target.target_id, opener) });
    Some(())
}

/// Lets the parked tabs in, but for the hidden_tab one, whose DevTools session it returns.
pub fn unpark(context: &Arc<Context>, state: &mut State, hidden_tab: Option<&str>) -> Option<String> {
    let mut session = None;
    for event in state.parked_tabs.take().into_iter().flatten() {
        if Some(event.target_info.target_id.as_str()) == hidden_tab {
            session = Some(event.session_id);
        } else {
            attached(context, state, "", event);
        }
    }
    session
}

pub fn detached(state: &mut State, Detached { session_id }: Detached) -> Option<()> {
    let (id, _) = state.tab_of_session(&session_id)?;
    let tab = state.tabs.get_mut(&id)?;
    if tab.link.session() == session_id {
        state.remove_tab(id);
    } else {
        tab.remote_links.retain(|link| link.session() != session_id);
        tab.retain_worlds(|world| world.link.session() != session_id);
    }
    Some(())
}

pub fn crashed(context: &Context, state: &mut State, session: &str) -> Option<()> {
    let (id, _) = state.tab_of_session(session)?;
    let tab = state.tabs.get_mut(&id)?;
    let was_ended = context.browser.memory.explains_crash(context.id.inner());
    if tab.link.session() == session {
        (tab.crashed, tab.took_too_much_memory) = (true, was_ended);
    } else if was_ended {
        state.notices.add(format!("a frame of tab {id} crashed{}", context.browser.memory.cause()));
    }
    tab.retain_worlds(|world| world.link.session() != session);
    Some(())
}
