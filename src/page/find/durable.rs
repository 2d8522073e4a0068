//! Selectors that outlast a visit, for what an action named by ref or by point.

use serde::Deserialize;
use serde_json::json;

use crate::error::Result;
use crate::page::bridge::frame::Frame;
use crate::page::model::refs::resolve_ref;
use crate::page::read::interactive::{path_to, pinned};
use crate::page::{Context, Point, Tab};

/// From `selectorAtPoint` in js/durable.js.
#[derive(Deserialize)]
#[serde(untagged)]
enum AtPoint {
    Element { selector: String },
    Frame { frame: String, point: Point },
}

impl Tab {
    pub async fn selector_of_ref(&self, number: u32) -> Result<Option<String>> {
        let (frame, node) = resolve_ref(self, number)?;
        match frame.call("selectorOfNode", json!({"node": node})).await? {
            Some(selector) => self.seen_from_top(&frame, selector).await.map(Some),
            None => Ok(None),
        }
    }

    /// `None` where the very spot matters, as on a canvas.
    pub async fn selector_at(&self, mut point: Point) -> Result<Option<String>> {
        let mut frame = self.document().await?;
        loop {
            frame.introduce_children().await?;
            match frame.call("selectorAtPoint", json!(point)).await? {
                Some(AtPoint::Element { selector }) => return self.seen_from_top(&frame, selector).await.map(Some),
                Some(AtPoint::Frame { frame: id, point: inner }) => {
                    let Some(child) = self.frame(&id) else { return Ok(None) };
                    (frame, point) = (child, inner);
                }
                None => return Ok(None),
            }
        }
    }

    async fn seen_from_top(&self, frame: &Frame, selector: String) -> Result<String> {
        // The main frame wins a tie, and a busy advert must not hold up an action there.
        if frame.is_main() {
            return Ok(selector);
        }
        for outer in std::iter::successors(frame.parent(), Frame::parent) {
            outer.introduce_children().await?;
        }
        pinned(format!("{}{selector}", path_to(frame, false).await?), &self.document().await?, frame).await
    }
}

impl Context {
    /// What was last typed into password fields.
    pub fn passwords(&self) -> Vec<String> {
        self.state().passwords.clone()
    }
}
