//! Makes the viewport so tall that a pane which scrolls in the page's place shows all of its content.

use crate::error::Result;
use crate::page::bridge::calls::{FindPane, PaneOverflow, ScrollPane};
use crate::page::bridge::{self, Pane};
use crate::page::emulation;
use crate::page::model::Tab;

/// Chrome draws no taller page at once.
const TALLEST: f64 = 16_000.0;
/// A list that draws only what is in view may grow as it is measured.
const ROUNDS: usize = 3;

/// Dropping it gives the tab its viewport back.
pub struct TallViewport {
    tab: Tab,
    pane: Pane,
    /// The height of the pane's content that still does not show.
    pub hidden: f64,
}

impl TallViewport {
    /// `None` if the page scrolls as a whole, or not at all.
    pub async fn open(tab: &Tab) -> Result<Option<Self>> {
        let frame = tab.document().await?;
        let Some(pane) = bridge::call(&frame, FindPane {}).await? else { return Ok(None) };
        let (mut tall, mut viewport) =
            (Self { tab: tab.clone(), pane, hidden: pane.hidden }, tab.context.settings().viewport.clone());
        for _ in 0..ROUNDS {
            let (before, tallest) = (viewport.height, TALLEST.max(viewport.height.into()));
            viewport.height = (f64::from(before) + tall.hidden).min(tallest) as u32;
            if viewport.height == before {
                break;
            }
            tab.link.call(emulation::metrics(&viewport)).await?;
            // The page hears of the size in one frame, and draws what follows from it in the next.
            bridge::next_frame(tab).await;
            bridge::next_frame(tab).await;
            let hidden = bridge::call(&frame, PaneOverflow { node: pane.node }).await?.unwrap_or(0.0);
            if hidden >= tall.hidden {
                // The pane has a height of its own.
                viewport.height = before;
                tab.link.call(emulation::metrics(&viewport)).await?;
                break;
            }
            tall.hidden = hidden;
        }
        Ok(Some(tall))
    }

    /// As dropping it, and the pane is scrolled back too before this returns.
    pub async fn close(self) -> Result<()> {
        let (tab, Pane { node, top, .. }) = (self.tab.clone(), self.pane);
        drop(self);
        bridge::next_frame(&tab).await;
        bridge::call(&tab.document().await?, ScrollPane { node, top }).await.map(drop)
    }
}

impl Drop for TallViewport {
    fn drop(&mut self) {
        self.tab.link.post(emulation::metrics(&self.tab.context.settings().viewport));
    }
}
