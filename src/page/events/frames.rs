//! Frames, their navigations and their JavaScript worlds.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::time::Instant;

use super::TabEvent;
use crate::api::proto::Navigation;
use crate::chrome::runtime::EvaluateParams;
use crate::page::model::state::{Isolated, Progress, Started, World};
use crate::page::storage::tracking;
use crate::page::targets::setup::{CALLERS_WORLD, WORLD};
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
    frame: CommittedFrame,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct CommittedFrame {
    id: String,
    loader_id: String,
    url: String,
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

pub fn attached(at: TabEvent, event: FrameEvent) -> Option<()> {
    at.tab.frames.entry(event.frame_id).or_default().parent = Some(event.parent_frame_id);
    Some(())
}

pub fn detached(at: TabEvent, event: FrameEvent) -> Option<()> {
    // A frame that moves to another process lives on, and that one may have spoken already.
    if event.reason != "swap" && event.frame_id != at.tab.main {
        at.tab.remove_frames_inside(&event.frame_id);
        at.tab.frames.remove(&event.frame_id);
        at.tab.revision += 1;
    }
    Some(())
}

pub fn requested(mut at: TabEvent, event: FrameEvent) -> Option<()> {
    match event.disposition.as_str() {
        "currentTab" => {
            let by_user = event.reason == "anchorClick" || event.reason.starts_with("formSubmission");
            mark_awaited(&mut at, &event.frame_id, by_user);
            at.tab.frames.get_mut(&event.frame_id)?.requested = true;
        }
        "download" => at.record.expects_download = true,
        _ => {
            at.record.tabs_announced += 1;
            at.record.new_tab_navigates = true;
        }
    }
    Some(())
}

pub fn request_cleared(at: TabEvent, event: FrameEvent) -> Option<()> {
    at.tab.frames.get_mut(&event.frame_id)?.requested = false;
    Some(())
}

pub fn started(mut at: TabEvent, event: FrameEvent) -> Option<()> {
    mark_awaited(&mut at, &event.frame_id, false);
    let frame = at.tab.frames.get_mut(&event.frame_id)?;
    frame.requested = false;
    frame.started = Some(Started {
        loader: event.loader_id,
        url: event.url,
        same_document: event.navigation_type.ends_with("ameDocument"),
        at: (at.now, Instant::now()),
        http_status: 0,
        failure: String::new(),
    });
    Some(())
}

pub fn committed(mut at: TabEvent, Committed { frame: committed }: Committed) -> Option<()> {
    at.tab.remove_frames_inside(&committed.id);
    at.tab.pointer_is_known = false;
    tracking::committed(&mut at, &committed.id, &committed.url);
    if committed.id == at.tab.main {
        at.tab.requests.retain(|request, _| *request == committed.loader_id);
        at.tab.traffic.restart(&committed.loader_id);
        at.tab.title.clear();
        at.tab.is_opening &= committed.url == "about:blank";
        at.tab.revived_url = None;
        at.tab.has_side_channel = false;
        at.record.title_is_fresh = false;
    }
    at.tab.revision += 1;
    let started =
        at.tab.frames.get_mut(&committed.id)?.started.take_if(|started| started.loader == committed.loader_id);
    if started.is_none() {
        mark_awaited(&mut at, &committed.id, false);
    }
    let frame = at.tab.frames.get_mut(&committed.id)?;
    let (http_status, failure) = started.map(|started| (started.http_status, started.failure)).unwrap_or_default();
    frame.is_error_page = committed.unreachable_url.is_some();
    frame.url = committed.unreachable_url.unwrap_or(committed.url + &committed.url_fragment);
    frame.loader = committed.loader_id;
    frame.http_status = http_status;
    frame.progress = Progress::Committed;
    // A popup's first page keeps the world of its blank one.
    if let Some(isolated) = &mut frame.isolated {
        isolated.has_overlay = false;
        isolated.documents.clear();
    }
    frame.committed_at = at.now;
    // Chrome fails an HTTP error that has no body of its own, but it is an answer like any other.
    let failure = if http_status >= 400 { String::new() } else { failure };
    frame.ended = Some((at.now, Navigation { url: frame.url.clone(), http_status, failure, ..Navigation::default() }));
    announce(&at, &committed.id);
    Some(())
}

pub fn moved_within_document(mut at: TabEvent, event: FrameEvent) -> Option<()> {
    let frame = at.tab.frames.get_mut(&event.frame_id)?;
    frame.started.take_if(|started| started.same_document);
    let is_new_url = std::mem::replace(&mut frame.url, event.url.clone()) != event.url;
    at.unsaved.anything = true;
    at.tab.revision += 1;
    match &mut frame.ended {
        // A page that tidies its URL as it loads is still a new page.
        Some((_, navigation)) if frame.committed_at > at.record.since => navigation.url = event.url,
        ended => {
            let navigation = Navigation {
                url: event.url,
                http_status: frame.http_status,
                same_document: true,
                ..Navigation::default()
            };
            *ended = Some((at.now, navigation));
        }
    }
    mark_awaited(&mut at, &event.frame_id, false);
    if is_new_url {
        announce(&at, &event.frame_id);
    }
    Some(())
}

fn announce(at: &TabEvent, frame: &str) {
    if frame == at.tab.main {
        let url = shorten(&at.tab.main_frame().url, URL_CHARACTERS);
        let text = format!("went to {}", shorten(&url, 200));
        at.publish(Event { url, ..Event::new("navigation", at.tab_id, text) });
    }
}

pub fn progressed(at: TabEvent, event: FrameEvent) -> Option<()> {
    let frame = at.tab.frames.get_mut(&event.frame_id).filter(|frame| frame.loader == event.loader_id)?;
    match event.name.as_str() {
        "DOMContentLoaded" if frame.progress < Progress::DomReady => frame.progress = Progress::DomReady,
        "load" => frame.progress = Progress::Loaded,
        _ => return None,
    }
    at.tab.revision += 1;
    Some(())
}

/// The only sign of the end of a load that the page stopped, or of a navigation without a request.
pub fn stopped(at: TabEvent, event: FrameEvent) -> Option<()> {
    let frame = at.tab.frames.get_mut(&event.frame_id)?;
    // Just after the load event it is no news, and must not make the page look restless.
    let was_loading = std::mem::replace(&mut frame.progress, Progress::Loaded) != Progress::Loaded;
    at.tab.revision += u64::from(was_loading);
    if let Some(started) = &frame.started {
        let loader = started.loader.clone();
        abort_unless_it_commits(&at, event.frame_id, loader);
    }
    Some(())
}

/// It may be the old document's load that has stopped, with the new one already on its way to the renderer.
/// The renderer tells of that commit before it answers a question asked now.
fn abort_unless_it_commits(at: &TabEvent, frame: String, loader: String) {
    let answer = at.link.call_as::<IgnoredAny, _>(EvaluateParams::new("0"));
    let (context, tab) = (Arc::downgrade(at.context), at.tab_id);
    tokio::spawn(async move {
        let _ = answer.await;
        context.upgrade()?.update(|state| {
            let now = state.tick();
            let tab = state.tabs.get_mut(&tab)?;
            let frame = tab.frames.get_mut(&frame)?;
            frame.started.as_ref().filter(|started| started.loader == loader)?;
            frame.abort_navigation(now, "net::ERR_ABORTED");
            tab.revision += 1;
            Some(())
        })
    });
}

pub fn world_created(at: TabEvent, WorldCreated { context }: WorldCreated) -> Option<()> {
    let has_library = at.link.session() == at.tab.link.session();
    let frame = at.tab.frames.get_mut(&context.aux_data.frame_id)?;
    let world = World { link: at.link.clone(), id: context.unique_id, number: context.id };
    if context.aux_data.is_default {
        frame.main_world = Some(world);
    } else if context.name == CALLERS_WORLD {
        frame.callers_world = Some(world);
    } else if context.name == WORLD {
        frame.silent_since = None;
        frame.isolated = Some(Isolated {
            world,
            has_library,
            has_overlay: false,
            own_report: None,
            documents: Default::default(),
            known_children: Vec::new(),
            known_listeners: Default::default(),
            ref_of_node: Default::default(),
            node_of_ref: Default::default(),
        });
    }
    at.tab.revision += 1;
    Some(())
}

pub fn world_destroyed(at: TabEvent, event: WorldDestroyed) -> Option<()> {
    at.tab.retain_worlds(|world| world.id != event.execution_context_unique_id);
    Some(())
}

pub fn worlds_cleared(at: TabEvent) -> Option<()> {
    at.tab.retain_worlds(|world| world.link.session() != at.link.session());
    Some(())
}

/// An action waits for the frames that hold its element and those that a link or form targets, but
/// not for a widget or an advertisement that happens to load.
fn mark_awaited(at: &mut TabEvent, frame: &str, by_user: bool) {
    let acting = at.record.acting_frame.as_deref();
    let holds_element = acting.is_some_and(|acting| at.tab.lineage(acting).any(|holder| holder == frame));
    if (by_user || holds_element || frame == at.tab.main)
        && let Some(frame) = at.tab.frames.get_mut(frame)
    {
        frame.awaited_at = at.now;
    }
}
