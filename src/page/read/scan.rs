//! Reads what can be seen of a tab as lines of text and controls, through all of its frames.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt};

use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::Result;
use crate::page::bridge::calls::{FormsOf, ReadOutline};
use crate::page::bridge::operations::Exists;
use crate::page::bridge::{
    self, Detail, Edges, FramePoint, FrameReading, Framed, Item, Line, Outcome, Outline, Point, Scroll,
};
use crate::page::find::Search;
use crate::page::model::{Frame, Tab, ref_of};
use crate::secrets::Redactor;
use crate::selector::Selector;

const WHOLE_VIEWPORT: Edges = [0.0, 0.0, 1.0, 1.0];
const RETRY_PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Viewport,
    Page,
}

#[derive(Default)]
pub struct Scan {
    pub lines: Vec<Line>,
    pub out_of_view: Vec<u64>,
    pub partial: Vec<String>,
    pub title: String,
    /// The position of the page, or of the pane that scrolls in its place.
    pub scroll: Scroll,
    /// Where the viewport is on the page.
    pub origin: Point,
    pub url: String,
    /// It differs for each document that the tab loads.
    pub document: String,
}

#[derive(Clone)]
struct Scanning(ReadOutline);

pub fn scan<'a>(
    call: &'a Call,
    tab: &'a Tab,
    within: Option<&'a Selector>,
    scope: Scope,
    detail: Detail,
) -> BoxFuture<'a, Result<Scan>> {
    let part = (scope == Scope::Viewport).then_some(WHOLE_VIEWPORT);
    async move {
        loop {
            let revision = tab.revision()?;
            let (frame, node) = match within {
                Some(selector) => {
                    let found = Search::new(call, tab, selector)?.run(Exists {}).await?;
                    (found.frame, Some(found.node))
                }
                None => (tab.document().await?, None),
            };
            // Once the page has answered, the time depends on its size.
            let allowing = async {
                if bridge::answers_within(&frame, call.time_left()).await {
                    call.allow(NAVIGATION_TIMEOUT);
                }
                Ok(())
            };
            let read = || bridge::across_frames(frame.clone(), Scanning(ReadOutline { node, part, detail }));
            // Closed roots are rare, so the scan does not wait to hear of them.
            let ((), scanned, opened) = tokio::try_join!(biased; allowing, read(), bridge::open_closed_roots(tab))?;
            if let Some(scanned) = if opened { read().await? } else { scanned } {
                let Outline { lines, out_of_view, partial, title, scroll, origin } = join(scanned);
                let mut scan = Scan {
                    lines,
                    out_of_view,
                    partial,
                    title,
                    scroll,
                    origin,
                    url: tab.url()?,
                    document: frame.world.id,
                };
                tab.context.profile().redactor().inspect(|redactor| scan.redact(redactor));
                return Ok(scan);
            }
            // The document or the element went away meanwhile, or there is no root element yet.
            let _ = tokio::time::timeout(RETRY_PAUSE, tab.changed_since(revision)).await;
        }
    }
    .boxed()
}

impl Scan {
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.lines.iter().flat_map(|line| &line.items)
    }

    fn redact(&mut self, redactor: &Redactor) {
        let items = self.lines.iter_mut().flat_map(|line| &mut line.items);
        let texts = items.flat_map(|item| {
            [&mut item.name, &mut item.context, &mut item.url]
                .into_iter()
                .chain(&mut item.value)
                .chain(&mut item.shown)
                .chain(&mut item.options)
                .chain(&mut item.states)
        });
        texts.chain([&mut self.title, &mut self.url]).for_each(|text| redactor.redact(text));
    }
}

impl FrameReading for Scanning {
    type Own = Outline;
    const TIMEOUT: Duration = Duration::from_secs(1);

    /// Gives the frame's own lines, with refs and with places in the main frame's viewport.
    async fn read(&self, frame: &Frame) -> Result<Option<Outline>> {
        bridge::introduce_listeners(frame).await?;
        let Some(mut outline) = bridge::call(frame, self.0.clone()).await? else { return Ok(None) };
        let of_frame = BuildHasherDefault::<DefaultHasher>::default().hash_one(&frame.id);
        outline
            .lines
            .iter_mut()
            .map(|line| &mut line.anchor)
            .chain(&mut outline.out_of_view)
            .for_each(|anchor| *anchor ^= of_frame);
        let viewport = Point { x: outline.scroll.width, y: outline.scroll.height };
        let mut items: Vec<_> = outline.lines.iter_mut().flat_map(|line| &mut line.items).collect();

        if self.0.detail == Detail::Forms {
            let nodes = items.iter().filter(|item| item.is_control()).filter_map(|item| item.reference).collect();
            let fields = bridge::call(frame, FormsOf { nodes }).await?.unwrap_or_default();
            let controls = items.iter_mut().filter(|item| item.is_control());
            controls.zip(fields).for_each(|(item, field)| item.field = Some(field));
        }
        let mut boxes = Vec::new();
        for item in items {
            item.reference = item.reference.map(|node| ref_of(frame, node));
            if let Some(form) = item.field.as_mut().and_then(|field| field.form.as_mut()) {
                form.reference = ref_of(frame, form.reference);
                boxes.push(&mut form.edges);
            }
            boxes.extend(item.edges.as_mut().filter(|_| item.frame.is_none()));
        }
        if !frame.is_main() && !boxes.is_empty() {
            let corners = boxes.iter().flat_map(|edges| {
                [(0, 1), (2, 1), (0, 3), (2, 3)].map(|(x, y)| FramePoint { x: edges[x], y: edges[y], viewport })
            });
            let corners = corners.collect();
            let Outcome::Done { done: mapped } = bridge::to_main_frame(frame, corners, false).await? else {
                return Ok(None);
            };
            boxes.into_iter().zip(mapped.chunks(4)).for_each(|(edges, corners)| *edges = FramePoint::bounds(corners));
        }
        Ok(Some(outline))
    }

    fn children(&self, outline: &mut Outline) -> Vec<(String, Self)> {
        let inner = |owner: &mut Item| {
            // An owner's box is the part of its frame that is in view.
            let part = self.0.part.and(owner.edges.take());
            Some((owner.frame.clone()?, Self(ReadOutline { node: None, part, ..self.0 })))
        };
        outline.lines.iter_mut().filter_map(frame_owner).filter_map(inner).collect()
    }
}

/// Puts the lines of each child frame after the line of its owner.
fn join(Framed { reading, own: mut outline, children, .. }: Framed<Scanning>) -> Outline {
    let mut children = children.into_iter();
    for mut line in std::mem::take(&mut outline.lines) {
        let in_dialog = line.in_dialog;
        let Some(owner) = frame_owner(&mut line) else {
            outline.lines.push(line);
            continue;
        };
        let Some(mut inner) = children.next().flatten().map(join) else {
            owner.mark_unread_frame();
            outline.lines.push(line);
            continue;
        };
        for line in &mut inner.lines {
            line.in_dialog |= in_dialog;
            let uncovered = line
                .items
                .iter_mut()
                .filter(|item| item.is_control() && !item.states.iter().any(|state| state == "covered"));
            uncovered.for_each(|control| control.states.extend(owner.states.iter().cloned()));
        }
        if reading.0.part.is_some() && inner.scroll.y + 1.0 < inner.scroll.max_y {
            owner.states.push("scrolls, more below".into());
        }
        outline.out_of_view.append(&mut inner.out_of_view);
        outline.partial.append(&mut inner.partial);
        // An empty frame is not worth a line.
        outline.lines.extend((!inner.lines.is_empty()).then_some(line).into_iter().chain(inner.lines));
    }
    outline
}

fn frame_owner(line: &mut Line) -> Option<&mut Item> {
    line.items.first_mut().filter(|item| item.frame.is_some())
}
