//! What a trace takes from pages: their DOM, their pictures, and what they loaded before it began.

use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::screencast::{Screen, ViewerOptions};
use crate::api::proto::Timing;
use crate::chrome::Link;
use crate::chrome::protocol::network::Body;
use crate::chrome::protocol::page::{GetResourceContent, GetResourceTree};
use crate::error::Result;
use crate::exchange::Exchange;
use crate::page::bridge::calls::TakeSnapshot;
use crate::page::bridge::{self, DomSnapshot, FrameReading, Framed};
use crate::page::model::{Context, Frame, OpenDialog, Tab};
use crate::profile::Profile;
use crate::trace::Snapshot;

/// A page that is busy for longer has no snapshot, so that a trace slows a failing run only a little.
const SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(2);
const RESOURCES_TIMEOUT: Duration = Duration::from_secs(5);
const MOST_RESOURCES: usize = 500;
/// A shorter value is more likely the start of one, and would be masked in every text.
const SHORTEST_PASSWORD: usize = 4;
const LONGEST_PASSWORD: usize = 4096;
/// As a glance, it brings no toasts into the page.
const FILM: ViewerOptions = ViewerOptions { max_fps: 10, quality: 60, max_width: 800, is_glance: true };

/// Adds pictures to the session's trace while it runs.
#[derive(Default)]
pub struct Camera(Mutex<Option<AbortOnDropHandle<Option<()>>>>);

struct Reading;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resources {
    frame_tree: ResourceTree,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResourceTree {
    frame: ResourceOwner,
    resources: Vec<Resource>,
    #[serde(default)]
    child_frames: Vec<ResourceTree>,
}

#[derive(Deserialize)]
struct ResourceOwner {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resource {
    url: String,
    r#type: String,
    mime_type: String,
}

impl Camera {
    pub fn start(&self, screen: &Arc<Screen>, profile: Weak<Profile>) {
        let mut viewer = screen.join(FILM);
        *self.0.lock() = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                let picture = viewer.next().await;
                profile.upgrade()?.recordings().trace.as_mut()?.add_picture(picture);
            }
        })));
    }

    pub fn stop(&self) {
        self.0.lock().take();
    }
}

impl FrameReading for Reading {
    type Own = DomSnapshot;
    const TIMEOUT: Duration = bridge::BUSY_FRAME_TIMEOUT;

    async fn read(&self, frame: &Frame) -> Result<Option<DomSnapshot>> {
        bridge::call(frame, TakeSnapshot {}).await
    }

    fn children(&self, own: &mut DomSnapshot) -> Vec<(String, Self)> {
        own.frames.drain(..).map(|id| (id, Self)).collect()
    }
}

/// The tab's frames as they are now. It is empty if the tab cannot answer.
pub async fn snapshots(tab: &Tab) -> Vec<Snapshot> {
    let is_blocked = tab.with(|tab| tab.is_crashed() || tab.features.get::<OpenDialog>().0.is_some()).unwrap_or(true);
    let Some(top) = tab.main_frame().filter(|_| !is_blocked) else { return Vec::new() };
    let reading = timeout(SNAPSHOT_TIMEOUT, tab.unless_leaving(bridge::across_frames(top, Reading))).await;
    let mut unread: Vec<_> = reading.ok().flatten().and_then(Result::ok).flatten().into_iter().collect();
    let (mut snapshots, profile) = (Vec::new(), tab.context.profile());
    while let Some(Framed { frame, own, children, .. }) = unread.pop() {
        let DomSnapshot { nodes, url, doctype, viewport, mut passwords, .. } = own;
        passwords.retain(|password| (SHORTEST_PASSWORD..=LONGEST_PASSWORD).contains(&password.len()));
        if let Some(trace) = &mut profile.recordings().trace {
            passwords.into_iter().for_each(|password| trace.add_password(password));
        }
        let (is_main, time) = (frame.is_main(), SystemTime::now());
        snapshots.push(Snapshot { frame_id: frame.id, is_main, url, doctype, viewport, time, nodes });
        unread.extend(children.into_iter().flatten());
    }
    snapshots
}

/// Gives the trace the styles, images and fonts of the open pages, without which their snapshots could not be drawn.
pub async fn add_loaded_resources(context: &Context) {
    let links: Vec<_> =
        context.state().links().filter(|(_, kind)| !kind.is_worker()).map(|(link, _)| link.clone()).collect();
    let adding: Vec<_> = links.iter().map(|link| add_resources_of(context, link)).collect();
    let _ = timeout(RESOURCES_TIMEOUT, join_all(adding)).await;
}

async fn add_resources_of(context: &Context, link: &Link) -> Option<()> {
    let mut trees = vec![link.call_as::<Resources, _>(GetResourceTree {}).await.ok()?.frame_tree];
    let mut wanted = Vec::new();
    while let Some(ResourceTree { frame, resources, child_frames }) = trees.pop() {
        let is_drawn = |found: &Resource| {
            ["Stylesheet", "Image", "Font"].contains(&&*found.r#type) && found.url.starts_with("http")
        };
        wanted.extend(resources.into_iter().filter(is_drawn).map(|resource| (frame.id.clone(), resource)));
        trees.extend(child_frames);
    }
    wanted.sort_by_key(|(_, resource)| resource.r#type == "Image");
    for (frame_id, Resource { url, r#type, mime_type }) in wanted.into_iter().take(MOST_RESOURCES) {
        let Ok(body) = link.call_as::<Body, _>(GetResourceContent { frame_id, url: url.clone() }).await else {
            continue;
        };
        let profile = context.profile();
        let mut recordings = profile.recordings();
        let requests = &mut recordings.trace.as_mut()?.requests;
        let exchange = Exchange {
            method: "GET".into(),
            url,
            r#type: r#type.to_lowercase(),
            mime_type,
            status: 200,
            status_text: "Loaded before the trace".into(),
            is_finished: true,
            body: requests.share(body.into_bytes().into()),
            timing: Timing { started_at: Some(SystemTime::now().into()), ..Timing::default() },
            ..Exchange::default()
        };
        requests.add(&Arc::new(Mutex::new(exchange)));
    }
    Some(())
}
