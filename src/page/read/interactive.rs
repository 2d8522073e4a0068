//! Lists the interactive elements of all frames.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;

use crate::api::proto::Element;
use crate::error::Result;
use crate::page::Tab;
use crate::page::bridge::frame::{Description, Frame};
use crate::page::find::survey::{BUSY_FRAME_TIMEOUT, Query, best, survey};
use crate::selector::Selector;

#[derive(Default, Deserialize)]
struct Listed {
    visible: usize,
    hidden: usize,
    elements: Vec<Description>,
}

/// Neighbours in one frame's own list.
struct Run {
    frame: Frame,
    start: usize,
    length: usize,
    visible: bool,
}

impl Tab {
    /// Some of the elements, visible ones first, and how many there are in all.
    pub async fn list_interactive(&self, mut skip: usize, take: usize) -> Result<(Vec<Element>, usize)> {
        let top = self.document().await?;
        self.open_closed_roots().await?;
        let everywhere = Selector::root();
        let mut runs = Vec::new();
        for found in survey(top.clone(), Query::new(&everywhere.parts, false), false).await? {
            let Listed { visible, hidden, .. } = list(&found.frame, 0, 0).await?;
            runs.push(Run { frame: found.frame.clone(), start: 0, length: visible, visible: found.shown });
            runs.push(Run { frame: found.frame, start: visible, length: hidden, visible: false });
        }
        runs.sort_by_key(|run| !run.visible);

        let mut elements = Vec::new();
        for run in &runs {
            let skipped = skip.min(run.length);
            let wanted = (run.length - skipped).min(take - elements.len());
            skip -= skipped;
            if wanted > 0 {
                let path = path_to(&run.frame, false).await?;
                let listed = list(&run.frame, run.start + skipped, wanted)
                    .await?
                    .elements
                    .into_iter()
                    .map(|found| run.frame.element(found));
                for element in listed.collect::<Vec<_>>() {
                    let selector = pinned(format!("{path}{}", element.selector), &top, &run.frame).await?;
                    elements.push(Element { selector, visible: run.visible, ..element });
                }
            }
        }
        Ok((elements, runs.iter().map(|run| run.length).sum()))
    }
}

async fn list(frame: &Frame, skip: usize, take: usize) -> Result<Listed> {
    let listing = frame.call("listInteractive", json!({"skip": skip, "take": take}));
    Ok(frame.unless_busy(10 * BUSY_FRAME_TIMEOUT, listing).await?.unwrap_or_default())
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
    let (mut path, mut inner) = (String::new(), frame.clone());
    while let Some(outer) = inner.parent() {
        let owners: HashMap<String, String> = outer.call("frameSelectors", json!(by_source)).await?.unwrap_or_default();
        path = format!("{} >> {path}", owners.get(&inner.id).map_or("iframe", String::as_str));
        inner = outer;
    }
    Ok(path)
}
