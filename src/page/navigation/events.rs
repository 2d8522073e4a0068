//! Frames, their navigations and their JavaScript worlds.

use std::sync::Arc;

use serde::Deserialize;

use super::title;
use crate::chrome::protocol::runtime::Evaluate;
use crate::error::Reason;
use crate::page::bridge::scripts::{CALLERS_WORLD, WORLD};
use crate::page::model::{Commit, Phase, Progress, TabEvent, World, WorldKind};
use crate::page::network::downloads;
use crate::page::targets::Popups;
use crate::timeline::{Event, URL_CHARACTERS};
use crate::words::shorten;

/// The fields that we use of the Page domain's frame events; each has some of them.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct FrameEvent {
    frame_id: String,
    parent_frame_id: String,
    loader_id: String,
    url: String,
    name: String,
    reason: String,
    disposition: String,
    navigation_type: String,
}

#[derive(Deserialize)]
pub struct Committed {
    pub frame: CommittedFrame,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CommittedFrame {
    pub id: String,
    pub loader_id: String,
    pub url: String,
    url_fragment: String,
    unreachable_url: Option<String>,
}

#[derive(Deserialize)]
pub struct WorldCreated {
    context: CreatedWorld,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct CreatedWorld {
    id: i64,
    unique_id: String,
    name: String,
    aux_data: WorldOwner,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct WorldOwner {
    frame_id: String,
    is_default: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorldDestroyed {
    execution_context_unique_id: String,
}

pub fn on_attached(at: &mut TabEvent, event: FrameEvent) -> Option<()> {
    at.tab.add_frame(event.frame_id).set_parent(event.parent_frame_id);
    Some(())
}

pub fn on_detached(at: &mut TabEvent, event: FrameEvent) -> Option<()> {
    // A frame that moves to another process lives on, and that one may have spoken already.
    if event.reason != "swap" {
        at.tab.remove_frame(&event.frame_id);
    }
    Some(())
}

pub fn on_requested(at: &mut TabEvent, event: FrameEvent) -> Option<()> {
    match event.disposition.as_str() {
        "currentTab" => {
            let by_user = event.reason == "anchorClick" || event.reason.starts_with("formSubmission");
            mark_awaited(at, &event.frame_id, by_user);
            at.tab.frame_mut(&event.frame_id)?.set_requested(true);
        }
        "download" => downloads::expect(at.record),
        _ => at.record.features.get::<Popups>().announce(true),
    }
    Some(())
}

pub fn on_request_cleared(at: &mut TabEvent, event: FrameEvent) -> Option<()> {
    at.tab.frame_mut(&event.frame_id)?.set_requested(false);
    Some(())
}

pub fn on_started(at: &mut TabEvent, event: FrameEvent) -> Option<()> {
    mark_awaited(at, &event.frame_id, false);
    let same_document = event.navigation_type.ends_with("ameDocument");
    at.tab.frame_mut(&event.frame_id)?.start_navigation(at.now, event.loader_id, event.url, same_document);
    Some(())
}

pub fn on_commit(at: &mut TabEvent, committed: CommittedFrame) -> Option<()> {
    let CommittedFrame { id, loader_id: loader, url, url_fragment, unreachable_url } = committed;
    at.tab.remove_frames_inside(&id);
    if id == at.tab.main_id() {
        at.tab.set_title(String::new());
        title::mark_stale(at.record);
        if *at.tab.phase() != Phase::Opening || url != "about:blank" {
            at.tab.set_phase(Phase::Open);
        }
    }
    at.tab.note_change();
    if !at.tab.frame(&id)?.is_loading(&loader) {
        mark_awaited(at, &id, false);
    }
    let is_error_page = unreachable_url.is_some();
    let url = unreachable_url.unwrap_or(url + &url_fragment);
    at.tab.frame_mut(&id)?.commit(at.now, Commit { loader, url, is_error_page });
    announce(at, &id);
    Some(())
}

pub fn on_moved_within_document(at: &mut TabEvent, event: FrameEvent) -> Option<()> {
    let frame = at.tab.frame_mut(&event.frame_id)?;
    let is_new_url = frame.url() != event.url;
    frame.move_within_document(at.now, at.record.since(), event.url);
    at.mark_unsaved();
    at.tab.note_change();
    mark_awaited(at, &event.frame_id, false);
    if is_new_url {
        announce(at, &event.frame_id);
    }
    Some(())
}

pub fn on_progress(at: &mut TabEvent, event: FrameEvent) -> Option<()> {
    let frame = at.tab.frame_mut(&event.frame_id).filter(|frame| frame.has_loader(&event.loader_id))?;
    match event.name.as_str() {
        "DOMContentLoaded" if frame.progress() < Progress::DomReady => frame.set_progress(Progress::DomReady),
        "load" => frame.set_progress(Progress::Loaded),
        _ => return None,
    }
    at.tab.note_change();
    Some(())
}

/// This is the only sign of the end of a load that the page stopped, or of a navigation without a request.
pub fn on_stopped(at: &mut TabEvent, event: FrameEvent) -> Option<()> {
    let frame = at.tab.frame_mut(&event.frame_id)?;
    let loader = frame.started().map(|started| started.loader.clone());
    // Just after the load event it is no news, and must not make the page look restless.
    if frame.progress() != Progress::Loaded {
        frame.set_progress(Progress::Loaded);
        at.tab.note_change();
    }
    if let Some(loader) = loader {
        abort_unless_it_commits(at, event.frame_id, loader);
    }
    Some(())
}

pub fn on_world_created(at: &mut TabEvent, WorldCreated { context }: WorldCreated) -> Option<()> {
    let frame = at.tab.frame_mut(&context.aux_data.frame_id)?;
    let world = World { link: at.link.clone(), id: context.unique_id, number: context.id };
    match context.name.as_str() {
        _ if context.aux_data.is_default => frame.add_world(WorldKind::Main, world),
        CALLERS_WORLD => frame.add_world(WorldKind::Callers, world),
        WORLD => frame.add_world(WorldKind::Ours, world),
        _ => {}
    }
    at.tab.note_change();
    Some(())
}

pub fn on_world_destroyed(at: &mut TabEvent, event: WorldDestroyed) -> Option<()> {
    at.tab.forget_worlds(|world| world.id == event.execution_context_unique_id);
    Some(())
}

pub fn on_worlds_cleared(at: &mut TabEvent) -> Option<()> {
    at.tab.forget_worlds_of(at.link.session());
    Some(())
}

fn announce(at: &TabEvent, frame: &str) {
    if frame == at.tab.main_id() {
        let url = shorten(at.tab.main_frame().url(), URL_CHARACTERS);
        let (text, failure_reason) = match at.tab.main_frame().load_failure() {
            Some(failure) => {
                (format!("{} did not load: {failure}", shorten(&url, 200)), Reason::NavigationFailed.name())
            }
            None => (format!("went to {}", shorten(&url, 200)), String::new()),
        };
        at.publish(Event { url, failure_reason, ..Event::new("navigation", at.tab_id, text) });
    }
}

/// It may be the old document's load that has stopped, with the new one already on its way to the renderer.
/// The renderer tells of that commit before it answers a question asked now.
fn abort_unless_it_commits(at: &TabEvent, frame: String, loader: String) {
    let answer = at.link.call(Evaluate::new("0"));
    let (context, tab) = (Arc::downgrade(at.context), at.tab_id);
    tokio::spawn(async move {
        let _ = answer.await;
        context.upgrade()?.update(|state| {
            let now = state.tick();
            let tab = state.tabs.get_mut(tab)?;
            tab.frame_mut(&frame).filter(|frame| frame.is_loading(&loader))?.abort_navigation(now, "net::ERR_ABORTED");
            tab.note_change();
            Some(())
        })
    });
}

/// An action waits for the frames that hold its element and those that a link or form targets, but
/// not for a widget or an advertisement that happens to load.
fn mark_awaited(at: &mut TabEvent, frame: &str, by_user: bool) {
    let acting = at.record.acting_frame();
    let holds_element = acting.is_some_and(|acting| at.tab.lineage(acting).any(|holder| holder == frame));
    if (by_user || holds_element || frame == at.tab.main_id())
        && let Some(frame) = at.tab.frame_mut(frame)
    {
        frame.mark_awaited(at.now);
    }
}
