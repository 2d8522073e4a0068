//! Takes in the targets that Chrome attaches, and notes their ends.

use std::sync::Arc;

use serde::Deserialize;

use super::{Preloads, setup, workers};
use crate::chrome::Link;
use crate::chrome::protocol::runtime::RunIfWaitingForDebugger;
use crate::chrome::protocol::target::{CloseTarget, TargetInfo};
use crate::limits;
use crate::page::model::{Context, Phase, State, TabEvent, TabState, TargetKind};

/// The tabs that an action has opened.
#[derive(Default)]
pub struct Popups {
    announced: usize,
    opened: usize,
    newest: Option<u32>,
    newest_navigates: bool,
}

/// Whether we are ending a tab's renderer for a navigation, which its end must then not fail.
#[derive(Default)]
pub struct Discarded(pub bool);

/// While a hidden tab is being opened, it holds the new tabs that might be that one.
#[derive(Default)]
struct Parked(Option<Vec<Attached>>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attached {
    session_id: String,
    target_info: TargetInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Detached {
    session_id: String,
}

#[derive(Deserialize)]
pub struct WindowOpen {
    url: String,
}

impl Attached {
    pub fn is_in(&self, context: &Context) -> bool {
        self.target_info.browser_context_id == context.id
    }

    pub fn is_worker(&self) -> bool {
        self.target_info.r#type.ends_with("worker")
    }
}

impl Popups {
    /// Notes that the page has asked for a tab, and whether that will load a page.
    pub fn announce(&mut self, navigates: bool) {
        self.announced += 1;
        self.newest_navigates = navigates;
    }

    pub fn any_opened(&self) -> bool {
        self.opened > 0
    }

    pub fn have_all_opened(&self) -> bool {
        self.opened >= self.announced
    }

    pub fn newest(&self) -> Option<u32> {
        self.newest
    }

    /// Whether the newest was to load a page. It says so only once.
    pub fn take_newest_navigates(&mut self) -> bool {
        std::mem::take(&mut self.newest_navigates)
    }

    /// Forgets all but which tab is the newest.
    pub fn only_newest(self) -> Self {
        Self { newest: self.newest, ..Self::default() }
    }

    pub fn forget_newest(&mut self) {
        self.newest = None;
    }
}

pub fn on_window_open(at: &mut TabEvent, event: WindowOpen) -> Option<()> {
    let is_blank = ["about:", "javascript:"].iter().any(|scheme| event.url.starts_with(scheme));
    at.record.features.get::<Popups>().announce(!is_blank);
    Some(())
}

pub fn on_attached(context: &Arc<Context>, state: &mut State, parent_session: &str, event: Attached) -> Option<()> {
    let target = &event.target_info;
    let is_ours = target.r#type == "page" && event.is_in(context);
    if let Some(parked) = state.features.get::<Parked>().0.as_mut().filter(|_| is_ours && target.opener_id.is_none()) {
        parked.push(event);
        return Some(());
    }
    match (parent_session, target.r#type.as_str()) {
        ("", _) if !event.is_in(context) => None,
        ("", "page") => {
            add_tab(context, state, event);
            Some(())
        }
        (_, "iframe") => add_frame(context, state, parent_session, event),
        _ => {
            let Attached { session_id, target_info: TargetInfo { target_id, r#type, .. } } = event;
            workers::add(context, state, parent_session, &session_id, target_id, &r#type)
        }
    }
}

pub fn on_detached(state: &mut State, Detached { session_id }: Detached) -> Option<()> {
    state.workers.remove(&session_id);
    let (id, _) = state.tabs.of_session(&session_id)?;
    let tab = state.tabs.get_mut(id)?;
    if tab.link().session() == session_id {
        state.remove_tab(id);
    } else {
        tab.remove_link(&session_id);
    }
    Some(())
}

pub fn on_crashed(context: &Context, state: &mut State, session: &str) -> Option<()> {
    let (id, _) = state.tabs.of_session(session)?;
    let tab = state.tabs.get_mut(id)?;
    let was_ended = context.browser.memory.explains_crash(&context.id);
    if tab.link().session() == session {
        if !tab.features.take::<Discarded>().0 {
            tab.note_crash(was_ended);
        }
    } else if was_ended {
        state.notices.add(format!("a frame of tab {id} crashed{}", context.browser.memory.cause()));
    }
    tab.forget_worlds_of(session);
    Some(())
}

/// Holds new tabs back, because Chrome announces a hidden tab before it tells us which one that is.
pub(super) fn park(state: &mut State) {
    *state.features.get() = Parked(Some(Vec::new()));
}

/// Lets the parked tabs in, but for the hidden one, whose DevTools session it returns.
pub(super) fn unpark(context: &Arc<Context>, state: &mut State, hidden: Option<&str>) -> Option<String> {
    let mut session = None;
    for event in state.features.take::<Parked>().0.into_iter().flatten() {
        if Some(event.target_info.target_id.as_str()) == hidden {
            session = Some(event.session_id);
        } else {
            add_tab(context, state, event);
        }
    }
    session
}

fn add_tab(context: &Arc<Context>, state: &mut State, Attached { session_id, target_info: target }: Attached) {
    let link = adopt(context, &session_id);
    state.record.features.get::<Popups>().opened += 1;
    if state.tabs.count() >= limits::TABS {
        link.post(RunIfWaitingForDebugger {});
        context.browser.link.post(CloseTarget { target_id: target.target_id });
        return state
            .record
            .add_note(format!("a popup was closed, because a session has at most {} tabs", limits::TABS));
    }
    let opener =
        state.tabs.iter().find(|(_, tab)| Some(tab.main_id()) == target.opener_id.as_deref()).map(|(id, _)| id);
    // A link opened with a modifier key has no opener in Chrome's eyes.
    let was_announced = state.record.features.get::<Popups>().announced > 0;
    let opener = opener.unwrap_or(if was_announced { state.tabs.active_id() } else { 0 });
    let is_first = state.tabs.last_id() == 0;
    if !is_first {
        state.mark_unsaved();
    }
    let phase = if is_first { Phase::Open } else { Phase::Opening };
    let mut tab = TabState::new(link, target.target_id.clone(), opener, phase);
    setup::prepare_tab(&mut tab, &target, state, &context.browser);
    let id = state.tabs.add(tab);
    state.record.features.get::<Popups>().newest = Some(id);
}

fn add_frame(context: &Arc<Context>, state: &mut State, parent_session: &str, event: Attached) -> Option<()> {
    let target = event.target_info;
    let tab = state.tabs.get_mut(state.tabs.of_session(parent_session)?.0)?;
    let (link, frame) = (adopt(context, &event.session_id), tab.add_frame(target.target_id));
    if let Some(parent) = target.parent_frame_id.filter(|_| frame.parent().is_none()) {
        frame.set_parent(parent);
    }
    tab.features.get::<Preloads>().install(&link);
    tab.add_link(link.clone());
    setup::prepare(&link, TargetKind::Frame, state, &context.browser);
    Some(())
}

pub(super) fn adopt(context: &Arc<Context>, session: &str) -> Link {
    context.browser.link.adopt(session, Arc::downgrade(context) as _)
}
