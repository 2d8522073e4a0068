//! The content of an element as text or as HTML.

use std::time::Duration;

use super::LONG_READING_TIMEOUT;
use crate::error::{Error, Reason, Result};
use crate::page::bridge::calls::ReadContent;
use crate::page::bridge::operations::{ReadText, RenderedText};
use crate::page::bridge::{self, Content, FrameReading, Framed};
use crate::page::find::{Found, Search};
use crate::page::model::Frame;

/// Each level of frames adds its own depth of tags.
const DEEPEST_FRAME: usize = 4;

pub struct Seen {
    pub content: String,
    pub title: String,
}

struct Reading {
    request: ReadContent,
    depth: usize,
}

/// The text of the element's own document. Closed roots are looked for only where there is a sign of one.
pub async fn rendered_text(search: &mut Search<'_>) -> Result<String> {
    loop {
        let RenderedText { text, partial } = search.run(ReadText {}).await?.value;
        if !partial || !bridge::open_closed_roots(search.tab).await? {
            return Ok(text);
        }
    }
}

/// What a person could see of the element, with the content of its frames in their places, as text or shallow HTML.
pub async fn seen(found: Found<()>, html: bool) -> Result<Seen> {
    let (tab, request) = (found.frame.tab.clone(), ReadContent { node: Some(found.node), html });
    let Some(read) = bridge::across_frames(found.frame, Reading { request, depth: 0 }).await? else {
        return Err(match bridge::passed_over(&tab) {
            Some(busy) => Error::new(Reason::TimedOut, busy),
            None => Error::new(Reason::NavigationInterrupted, "the element went away while it was being read"),
        });
    };
    let mut seen = Seen { content: String::new(), title: read.own.title.clone() };
    join(read, &mut seen.content);
    Ok(seen)
}

impl FrameReading for Reading {
    type Own = Content;
    const TIMEOUT: Duration = LONG_READING_TIMEOUT;

    async fn read(&self, frame: &Frame) -> Result<Option<Content>> {
        bridge::call(frame, self.request.clone()).await
    }

    fn children(&self, own: &mut Content) -> Vec<(String, Self)> {
        let inner = || Self { request: ReadContent { node: None, ..self.request }, depth: self.depth + 1 };
        own.frames.drain(..).filter(|_| self.depth < DEEPEST_FRAME).map(|id| (id, inner())).collect()
    }
}

fn join(Framed { own, children, .. }: Framed<Reading>, content: &mut String) {
    let mut children = children.into_iter();
    for piece in own.pieces {
        *content += &piece;
        if let Some(child) = children.next().flatten() {
            join(child, content);
        }
    }
}
