//! Finds the places that a screenshot is to paint over.

use crate::call::Call;
use crate::error::{Error, Reason, Result};
use crate::page::bridge::calls::CornersOfAll;
use crate::page::bridge::{self, Edges, FramePoint, Outcome, Query};
use crate::page::find::{Search, survey_counting};
use crate::page::model::Tab;
use crate::selector::Selector;

/// The boxes of all visible matches, in the main frame's viewport. It fails rather than leave one out.
pub async fn boxes(call: &Call, tab: &Tab, selector: &Selector) -> Result<Vec<Edges>> {
    bridge::open_closed_roots(tab).await?;
    let search = Search::new(call, tab, selector)?;
    let gone = || Error::new(Reason::NavigationInterrupted, "a frame with something to mask went away meanwhile");
    let (top, parts) = search.start();
    let mut boxes = Vec::new();
    for found in survey_counting(top.ok_or_else(gone)?, Query::new(parts, false)).await? {
        if found.findings.matched > 0 && found.shown {
            let corners = bridge::call(&found.frame, CornersOfAll { query: found.query }).await?.ok_or_else(gone)?;
            let Outcome::Done { done } = bridge::to_main_frame(&found.frame, corners, false).await? else {
                return Err(gone());
            };
            boxes.extend(done.chunks(2).map(FramePoint::bounds));
        }
    }
    match bridge::passed_over(tab) {
        Some(gap) => Err(Error::new(Reason::TimedOut, format!("not all could be masked: {gap}"))),
        None => Ok(boxes),
    }
}
