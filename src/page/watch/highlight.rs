//! Draws a ring around an element.

use std::time::Duration;

use super::overlay;
use crate::call::Call;
use crate::error::Result;
use crate::page::bridge::calls::DrawHighlight;
use crate::page::bridge::operations::Corners;
use crate::page::bridge::{self, ActionReport};
use crate::page::find::{Acted, Found, Gesture, Landing, Search, until_landed};
use crate::page::model::Tab;
use crate::selector::Selector;

struct Highlight(Duration);

/// Scrolls the element into view first. The ring is drawn in the element's own frame.
pub async fn highlight(call: &Call, tab: &Tab, selector: &Selector, duration: Duration) -> Result<Acted> {
    let (found, report) = until_landed(&mut Search::new(call, tab, selector)?, &mut Highlight(duration)).await?;
    Ok(Acted::on(found, report))
}

impl Gesture for Highlight {
    type Ready = ();

    async fn find(&mut self, search: &mut Search<'_>) -> Result<Found<()>> {
        Ok(search.run(Corners {}).await?.with(()))
    }

    async fn send(&mut self, _: &Search<'_>, found: &mut Found<()>) -> Result<Landing> {
        overlay::install_in(&found.frame);
        let drawn =
            bridge::call(&found.frame, DrawHighlight { node: found.node, ms: self.0.as_millis() as u32 }).await?;
        Ok(Landing::of((drawn == Some(true)).then(ActionReport::default), "is replaced each time before it is marked"))
    }
}
