//! Lists the interactive elements of all frames.

use super::{LONG_READING_TIMEOUT, all_frames};
use crate::api::proto::Element;
use crate::error::Result;
use crate::page::bridge::calls::ListInteractive;
use crate::page::bridge::{self, InteractiveElements};
use crate::page::find::{path_to, pinned};
use crate::page::model::{Frame, Tab};

/// Neighbours in one frame's own list.
struct Run {
    frame: Frame,
    start: usize,
    length: usize,
    visible: bool,
}

/// Some of the elements, visible ones first, and how many there are in all.
pub async fn list_interactive(tab: &Tab, mut skip: usize, take: usize) -> Result<(Vec<Element>, usize)> {
    let top = tab.document().await?;
    bridge::open_closed_roots(tab).await?;
    let mut runs = Vec::new();
    for found in all_frames(&top).await? {
        let introducing = async { bridge::introduce_listeners(&found.frame).await.map(Some) };
        bridge::unless_busy(&found.frame, LONG_READING_TIMEOUT, introducing).await?;
        let InteractiveElements { visible, hidden, .. } = list(&found.frame, 0, 0).await?;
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
            for found in list(&run.frame, run.start + skipped, wanted).await?.elements {
                let element = found.into_element(&run.frame);
                let selector = pinned(format!("{path}{}", element.selector), &top, &run.frame).await?;
                elements.push(Element { selector, visible: run.visible, ..element });
            }
        }
    }
    Ok((elements, runs.iter().map(|run| run.length).sum()))
}

async fn list(frame: &Frame, skip: usize, take: usize) -> Result<InteractiveElements> {
    let listing = bridge::call(frame, ListInteractive { skip, take });
    Ok(bridge::unless_busy(frame, LONG_READING_TIMEOUT, listing).await?.unwrap_or_default())
}
