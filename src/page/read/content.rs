//! The content of an element as text or as HTML.

use std::time::Duration;

use super::{LONG_READING_TIMEOUT, scroll_time};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Reason, Result};
use crate::page::bridge::calls::{ReadContent, ReadWholeValue};
use crate::page::bridge::operations::{ControlValue, ReadText, RenderedText};
use crate::page::bridge::{self, Content, FrameReading, Framed};
use crate::page::find::{Found, Search};
use crate::page::model::Frame;

/// How deep the tags of each level of frames may nest. Deeper frames give only their text.
const TAG_DEPTHS: [u32; 12] = [48, 48, 48, 48, 48, 12, 12, 12, 12, 6, 6, 6];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Text,
    /// Shallow HTML.
    Html,
    /// The same without what the layout shows to be no part of the story.
    Article,
}

pub struct Seen {
    pub content: String,
    pub title: String,
    pub partial: Vec<String>,
}

struct Reading {
    request: ReadContent,
    depth: usize,
}

/// The text of the element's own document. Closed roots are looked for only where there is a sign of one.
pub async fn rendered_text(search: &mut Search<'_>) -> Result<RenderedText> {
    loop {
        let text = search.run(ReadText {}).await?.value;
        if !text.partial || !bridge::open_closed_roots(search.tab).await? {
            return Ok(text);
        }
    }
}

/// A control's value. An editor that gives away only the lines that it draws is copied or scrolled through for it.
pub async fn whole_value(call: &Call, found: Found<ControlValue>) -> Result<serde_json::Value> {
    if !found.value.is_partial {
        return Ok(found.value.value);
    }
    call.allow(NAVIGATION_TIMEOUT);
    let whole = bridge::call(&found.frame, ReadWholeValue { node: found.node, scroll_ms: scroll_time(call) }).await?;
    let problem = "the editor could not be scrolled to its end in time. Give a longer timeout_ms";
    whole.map(Into::into).ok_or_else(|| Error::new(Reason::TimedOut, problem))
}

/// What a person could see of the element, with the content of its frames in their places.
pub async fn seen(found: Found<()>, shape: Shape, scroll_ms: Option<u32>) -> Result<Seen> {
    let tab = found.frame.tab.clone();
    let tag_depth = (shape != Shape::Text).then_some(TAG_DEPTHS[0]);
    let request = ReadContent { node: Some(found.node), tag_depth, scroll_ms, is_article: shape == Shape::Article };
    let Some(read) = bridge::across_frames(found.frame, Reading { request, depth: 0 }).await? else {
        return Err(match bridge::passed_over(&tab) {
            Some(busy) => Error::new(Reason::TimedOut, busy),
            None => Error::new(Reason::NavigationInterrupted, "the element went away while it was being read"),
        });
    };
    let mut seen = Seen { content: String::new(), title: read.own.title.clone(), partial: Vec::new() };
    join(read, &mut seen);
    Ok(seen)
}

impl FrameReading for Reading {
    type Own = Content;
    const TIMEOUT: Duration = LONG_READING_TIMEOUT;

    async fn read(&self, frame: &Frame) -> Result<Option<Content>> {
        bridge::call(frame, self.request.clone()).await
    }

    fn children(&self, own: &mut Content) -> Vec<(String, Self)> {
        let depth = self.depth + 1;
        let tag_depth = self.request.tag_depth.map(|_| TAG_DEPTHS.get(depth).copied().unwrap_or(0));
        // A frame that took longer would be passed over with all that it had read.
        let scroll_ms = self.request.scroll_ms.map(|ms| ms.min(Self::TIMEOUT.as_millis() as u32 * 3 / 5));
        own.frames
            .drain(..)
            .map(|id| (id, Self { request: ReadContent { node: None, tag_depth, scroll_ms, ..self.request }, depth }))
            .collect()
    }
}

fn join(Framed { own, children, .. }: Framed<Reading>, seen: &mut Seen) {
    seen.partial.extend(own.partial);
    let mut children = children.into_iter();
    for piece in own.pieces {
        seen.content += &piece;
        if let Some(child) = children.next().flatten() {
            join(child, seen);
        }
    }
}
