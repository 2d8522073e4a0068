//! The visible content of an element, with that of its frames in their places.

use futures_util::future::{BoxFuture, FutureExt};
use serde::Deserialize;
use serde_json::json;

use crate::error::{Error, Reason, Result};
use crate::page::bridge::frame::Frame;
use crate::page::find::search::Found;
use crate::page::find::survey::BUSY_FRAME_TIMEOUT;

/// As in js/flatten.js.
const FRAME_MARK: char = '\0';

#[derive(Deserialize)]
pub struct Seen {
    pub content: String,
    pub title: String,
}

impl<T> Found<T> {
    /// As text, or as shallow HTML.
    pub async fn seen(self, html: bool) -> Result<Seen> {
        let gone = || Error::new(Reason::NavigationInterrupted, "the element went away while it was being read");
        seen(self.frame, Some(self.node), html, 0).await?.ok_or_else(gone)
    }
}

fn seen(frame: Frame, node: Option<u32>, html: bool, depth: usize) -> BoxFuture<'static, Result<Option<Seen>>> {
    /// Each level adds its own depth of tags.
    const DEEPEST_FRAME: usize = 4;
    async move {
        frame.introduce_children().await?;
        let Some(own) = frame.call::<Seen>("content", json!({"node": node, "html": html})).await? else {
            return Ok(None);
        };
        let (mut content, mut pieces) = (String::new(), own.content.split(FRAME_MARK));
        while let Some(piece) = pieces.next() {
            content += piece;
            if let Some(child) = pieces.next().and_then(|id| frame.tab.frame(id)).filter(|_| depth < DEEPEST_FRAME) {
                let inner =
                    child.unless_busy(10 * BUSY_FRAME_TIMEOUT, seen(child.clone(), None, html, depth + 1)).await?;
                content.extend(inner.map(|inner| inner.content));
            }
        }
        Ok(Some(Seen { content, ..own }))
    }
    .boxed()
}
