//! Carries a reading from frame to frame, and tells each document what only DevTools can know of it.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt, OptionFuture, join_all, try_join_all};
use serde::Deserialize;

use super::calls::{AddListenedTo, AddOwner, LearnListeners, Relay};
use super::library::document_in;
use super::{FramePoint, Outcome, Retry, call, call_on, unless_busy};
use crate::chrome::protocol::dom::{GetEventListeners, GetFrameOwner};
use crate::error::Result;
use crate::page::model::{Frame, WorldKind};

const CLICK_EVENTS: &[&str] = &["click", "dblclick", "mousedown", "pointerdown"];
/// Each costs two calls; a later reading learns of the rest.
const NEW_LISTENERS_A_READING: usize = 3000;
/// A node that listens for more types than this is a framework's root, which hears everything.
const MOST_EVENT_TYPES: usize = 24;

/// A reading that each frame does for itself, and that goes on in the child frames which it meets.
pub trait FrameReading: Send + Sync + Sized + 'static {
    type Own: Send;
    /// A frame other than the main one is passed over after this long.
    const TIMEOUT: Duration;

    /// Reads the frame itself. Its library knows the child frames' elements by then.
    fn read(&self, frame: &Frame) -> impl Future<Output = Result<Option<Self::Own>>> + Send;

    /// The ids of the child frames to go on in, each with its reading.
    fn children(&self, own: &mut Self::Own) -> Vec<(String, Self)>;
}

pub struct Framed<R: FrameReading> {
    pub frame: Frame,
    pub reading: R,
    pub own: R::Own,
    /// There is one for each of `children`, which is `None` if that frame was busy or has gone.
    pub children: Vec<Option<Framed<R>>>,
}

/// The child frames whose elements a document's library knows.
#[derive(Default)]
struct KnownChildren(Vec<String>);

/// The nodes that a document's library knows the page to listen to, as DevTools numbers them.
#[derive(Default)]
struct KnownListeners(HashSet<i64>);

#[derive(Deserialize)]
struct Listeners {
    listeners: Vec<Listener>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listener {
    r#type: String,
    backend_node_id: Option<i64>,
}

/// Reads a frame and those inside it. Siblings are read together, so that a busy one does not hold up the rest.
pub fn across_frames<R: FrameReading>(frame: Frame, reading: R) -> BoxFuture<'static, Result<Option<Framed<R>>>> {
    async move {
        let own = async {
            introduce_children(&frame).await?;
            reading.read(&frame).await
        };
        let Some(mut own) = unless_busy(&frame, R::TIMEOUT, own).await? else { return Ok(None) };
        let go_on = |(id, inner): (String, R)| {
            OptionFuture::from(frame.tab.frame(&id).map(|child| across_frames(child, inner)))
        };
        let children = join_all(reading.children(&mut own).into_iter().map(go_on).collect::<Vec<_>>()).await;
        let children = children.into_iter().map(|child| child.unwrap_or(Ok(None))).collect::<Result<_>>()?;
        Ok(Some(Framed { frame, reading, own, children }))
    }
    .boxed()
}

/// Tells the library which element holds each child frame that it does not know yet.
pub async fn introduce_children(frame: &Frame) -> Result<()> {
    let known = frame.with_feature(|KnownChildren(known)| known.clone()).unwrap_or_default();
    let children: Vec<String> = frame.tab.with(|tab| {
        let children = tab.frames().filter(|(_, child)| child.parent() == Some(&frame.id));
        children.filter(|(_, child)| child.world(WorldKind::Ours).is_some()).map(|(id, _)| id.clone()).collect()
    })?;
    let introduce = async |child: &String| match frame.world.link.call(GetFrameOwner { frame_id: child.clone() }).await
    {
        Ok(owner) => call_on(frame, owner.backend_node_id, AddOwner { frame: child.clone() }).await,
        // The frame has just been removed.
        Err(_) => Ok(None),
    };
    try_join_all(children.iter().filter(|child| !known.contains(child)).map(introduce).collect::<Vec<_>>()).await?;
    frame.with_feature(|KnownChildren(known)| *known = children);
    Ok(())
}

/// Tells the library which elements the page listens to for clicks. DevTools is far slower at that than the page's
/// own world, and so serves only where that cannot tell.
pub async fn introduce_listeners(frame: &Frame) -> Result<()> {
    if call(frame, LearnListeners {}).await? != Some(false) {
        return Ok(());
    }
    let world = frame.tab.with(|tab| tab.frame(&frame.id)?.world(WorldKind::Main).cloned())?;
    let Some(world) = world else { return Ok(()) };
    let Some(object_id) = document_in(frame, &world).await else { return Ok(()) };
    // Asked with an object of an isolated world, Chrome 156 corrupts its heap and the page crashes soon after.
    let asking = frame.world.link.call_as::<Listeners, _>(GetEventListeners { object_id, depth: -1, pierce: true });
    let listeners = asking.await.map(|answer| answer.listeners).unwrap_or_default();
    let mut types: HashMap<_, HashSet<_>> = HashMap::new();
    for listener in &listeners {
        types.entry(listener.backend_node_id).or_default().insert(&listener.r#type);
    }
    let nodes = listeners
        .iter()
        .filter(|listener| CLICK_EVENTS.contains(&listener.r#type.as_str()))
        .filter_map(|listener| listener.backend_node_id.filter(|node| types[&Some(*node)].len() <= MOST_EVENT_TYPES));
    let keep_new = |KnownListeners(known): &mut _| {
        nodes.filter(|node| HashSet::insert(known, *node)).take(NEW_LISTENERS_A_READING).collect()
    };
    let new: Vec<_> = frame.with_feature(keep_new).unwrap_or_default();
    let calls: Vec<_> = new.into_iter().map(|node| call_on(frame, node, AddListenedTo {})).collect();
    join_all(calls).await.into_iter().try_for_each(|result| result.map(drop))
}

/// Maps points into the main frame's viewport. With `reachable`, nothing may cover them on the way.
pub async fn to_main_frame(
    frame: &Frame,
    mut points: Vec<FramePoint>,
    reachable: bool,
) -> Result<Outcome<Vec<FramePoint>>> {
    let blocked = "is in a frame that is being replaced";
    let gone = || Outcome::Blocked { blocked: blocked.into(), retry: Some(Retry::NextFrame) };
    let mut frame = frame.clone();
    while !frame.is_main() {
        let Some(parent) = frame.parent() else { return Ok(gone()) };
        introduce_children(&parent).await?;
        match call(&parent, Relay { frame: frame.id, points, reachable }).await? {
            Some(Outcome::Done { done }) => (points, frame) = (done, parent),
            other => return Ok(other.unwrap_or_else(gone)),
        }
    }
    Ok(Outcome::Done { done: points })
}
