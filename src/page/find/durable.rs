//! Selectors that outlast a visit, for what an action named by ref or by point.

use futures_util::future::try_join_all;

use super::survey::{best, survey};
use crate::error::Result;
use crate::page::bridge::calls::{FindSuccessor, FrameSelectors, SelectorAtPoint, SelectorOfNode};
use crate::page::bridge::{self, AtPoint, Point, Query, Traits};
use crate::page::model::{Frame, Tab, resolve_ref};
use crate::selector::Selector;

/// Its questions go out when it is first polled, so they can travel together with those of the action.
pub async fn selector_of_ref(tab: &Tab, number: u32) -> Result<Option<String>> {
    let (frame, node) = resolve_ref(tab, number)?;
    match tokio::try_join!(biased; bridge::call(&frame, SelectorOfNode { node }), path_to(&frame, false))? {
        (Some(selector), path) => seen_from_top(&frame, path + &selector).await.map(Some),
        (None, _) => Ok(None),
    }
}

/// `None` where the very spot matters, as on a canvas.
pub async fn selector_at(tab: &Tab, mut point: Point) -> Result<Option<String>> {
    let mut frame = tab.document().await?;
    loop {
        bridge::introduce_children(&frame).await?;
        match bridge::call(&frame, SelectorAtPoint { point }).await? {
            Some(AtPoint::Element { selector }) => {
                return seen_from_top(&frame, path_to(&frame, false).await? + &selector).await.map(Some);
            }
            Some(AtPoint::Frame { frame: id, point: inner }) => {
                let Some(child) = tab.frame(&id) else { return Ok(None) };
                (frame, point) = (child, inner);
            }
            None => return Ok(None),
        }
    }
}

/// A selector for the one element, in all frames, that is clearly the recorded one.
pub async fn successor(tab: &Tab, traits: &Traits) -> Result<Option<String>> {
    let ask = async |frame: Frame| {
        let asking = bridge::call(&frame, FindSuccessor { traits: traits.clone() });
        bridge::unless_busy(&frame, bridge::BUSY_FRAME_TIMEOUT, asking)
            .await
            .map(|found| found.map(|found| (frame.clone(), found)))
    };
    let answers = try_join_all(tab.frames().into_iter().map(ask).collect::<Vec<_>>()).await?;
    match &answers.into_iter().flatten().collect::<Vec<_>>()[..] {
        [(frame, selector)] => Ok(Some(path_to(frame, false).await? + selector)),
        _ => Ok(None),
    }
}

/// A selector was proved within its own frame. If another frame has a better match, this rules that out.
pub async fn pinned(selector: String, top: &Frame, frame: &Frame) -> Result<String> {
    if top.tab.frames().len() == 1 {
        return Ok(selector);
    }
    let parts = selector.parse::<Selector>()?.parts;
    let surveyed = survey(top.clone(), Query::new(&parts, false), false).await?;
    let rivalled = best(&surveyed).is_some_and(|best| best.frame.id != frame.id);
    Ok(if rivalled { selector + " >> nth=0" } else { selector })
}

/// The start of a selector that leads into this frame, with `by_source` through each frame's `src`.
pub async fn path_to(frame: &Frame, by_source: bool) -> Result<String> {
    let lineage: Vec<_> = std::iter::successors(Some(frame.clone()), Frame::parent).collect();
    let steps: Vec<_> = lineage.windows(2).rev().map(|pair| step_into(&pair[0], &pair[1], by_source)).collect();
    Ok(try_join_all(steps).await?.concat())
}

async fn step_into(inner: &Frame, outer: &Frame, by_source: bool) -> Result<String> {
    bridge::introduce_children(outer).await?;
    let owners = bridge::call(outer, FrameSelectors { by_source }).await?.unwrap_or_default();
    Ok(format!("{} >> ", owners.get(&inner.id).map_or("iframe", String::as_str)))
}

async fn seen_from_top(frame: &Frame, selector: String) -> Result<String> {
    // The main frame wins a tie, and a busy advert must not hold up an action there.
    match frame.tab.main_frame().filter(|_| !frame.is_main()) {
        Some(top) => pinned(selector, &top, frame).await,
        None => Ok(selector),
    }
}
