//! Reads what can be seen of a tab as lines of text and controls, through all of its frames.

use futures_util::future::{BoxFuture, FutureExt, join_all};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::proto::{Element, Rectangle, ScrollPosition};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::chrome::protocol::dom::BackendNodeId;
use crate::chrome::protocol::dom_debugger::GetEventListenersParams;
use crate::error::Result;
use crate::page::bridge::frame::Frame;
use crate::page::find::search::{Outcome, Search};
use crate::page::find::survey::BUSY_FRAME_TIMEOUT;
use crate::page::input::pointer::FramePoint;
use crate::page::{Operation, Point, Tab};
use crate::secrets::Redactor;
use crate::selector::Selector;

const WHOLE_VIEWPORT: Edges = [0.0, 0.0, 1.0, 1.0];
const UNREAD: &str = "busy or not loaded";
const CLICK_EVENTS: &[&str] = &["click", "dblclick", "mousedown", "pointerdown"];
/// Each costs two calls; a later scan learns of the rest.
const NEW_LISTENERS_A_SCAN: usize = 200;

/// Left, top, right and bottom.
type Edges = [f64; 4];

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Viewport,
    Page,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    Plain,
    /// All of each control's value and options.
    Unabridged,
    Places,
    /// Places, and the form of each control.
    Forms,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scan {
    pub lines: Vec<Line>,
    pub title: String,
    /// Of the page, or of the pane that scrolls in its place.
    pub scroll: Scroll,
    /// Where the viewport is on the page.
    pub origin: Point,
    #[serde(skip)]
    pub url: String,
    /// Differs for each document that the tab loads.
    #[serde(skip)]
    pub document: String,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scroll {
    pub x: f64,
    pub y: f64,
    pub max_x: f64,
    pub max_y: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Line {
    /// Such as `##` for a heading or `-` for a list's item.
    pub mark: String,
    pub in_dialog: bool,
    pub items: Vec<Item>,
}

/// Mirrors `Item` in js/controls.js.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Item {
    /// The node's number in the page, and after the scan its ref.
    #[serde(rename = "node")]
    pub reference: Option<u32>,
    /// Empty for text.
    pub role: String,
    pub name: String,
    pub tag: String,
    pub r#type: String,
    pub value: Option<String>,
    pub states: Vec<String>,
    pub options: Vec<String>,
    pub option_count: usize,
    pub context: String,
    pub url: String,
    /// The text on a control, where that is not its name.
    pub shown: Option<String>,
    /// In the main frame's viewport.
    #[serde(rename = "box")]
    pub edges: Option<Edges>,
    #[serde(skip)]
    pub field: Option<FieldOf>,
    frame: Option<String>,
}

/// A control as a field of a form.
#[derive(Deserialize)]
pub struct FieldOf {
    pub name: String,
    pub id: String,
    pub form: Option<FormOf>,
}

#[derive(Deserialize)]
pub struct FormOf {
    #[serde(rename = "node")]
    pub reference: u32,
    pub name: String,
    pub url: String,
    pub method: String,
    #[serde(rename = "box")]
    pub edges: Edges,
}

#[derive(Deserialize)]
struct Listeners {
    listeners: Vec<Listener>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listener {
    r#type: String,
    backend_node_id: Option<i64>,
}

impl Tab {
    pub async fn scan(&self, call: &Call, within: Option<&Selector>, scope: Scope, detail: Detail) -> Result<Scan> {
        let part = (scope == Scope::Viewport).then_some(WHOLE_VIEWPORT);
        loop {
            let revision = self.revision()?;
            let (frame, node) = match within {
                Some(selector) => Search::new(self, call, selector)?
                    .run::<IgnoredAny>(Operation::Exists, Value::Null)
                    .await
                    .map(|found| (found.frame, Some(found.node)))?,
                None => (self.document().await?, None),
            };
            // Once the page has answered, the time depends on its size.
            let allowing = async {
                if frame.answers_within(call.time_left()).await {
                    call.allow(NAVIGATION_TIMEOUT);
                }
                Ok(())
            };
            // Closed roots are rare, so the scan does not wait to hear of them.
            let scanning = scan_frame(frame.clone(), node, part, detail);
            let ((), scan, opened) = tokio::try_join!(biased; allowing, scanning, self.open_closed_roots())?;
            let scan = if opened { scan_frame(frame.clone(), node, part, detail).await? } else { scan };
            if let Some(mut scan) = scan {
                (scan.url, scan.document) = (self.url()?, frame.world.id);
                self.context.redactor().inspect(|redactor| scan.redact(redactor));
                return Ok(scan);
            }
            // The document or the element went away meanwhile, or there is no root element yet.
            let _ = tokio::time::timeout(BUSY_FRAME_TIMEOUT / 10, self.changed_since(revision)).await;
        }
    }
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

impl Item {
    pub fn is_unread_frame(&self) -> bool {
        self.states.iter().any(|state| state == UNREAD)
    }

    pub fn is_control(&self) -> bool {
        self.reference.is_some() && !["", "dialog", "frame", "pane"].contains(&self.role.as_str())
    }

    /// The item as a message, with its box moved by `offset`.
    pub fn element(&self, offset: Point) -> Element {
        Element {
            r#ref: self.reference.map(|number| format!("e{number}")).unwrap_or_default(),
            tag: self.tag.clone(),
            r#type: self.r#type.clone(),
            role: if self.role.is_empty() { "text".into() } else { self.role.clone() },
            name: self.name.clone(),
            visible: !self.states.iter().any(|state| state == "hover"),
            context: self.context.clone(),
            value: self.value.clone(),
            states: self.states.clone(),
            r#box: self.edges.map(|edges| rectangle(edges, offset)),
            ..Element::default()
        }
    }
}

pub fn rectangle([left, top, right, bottom]: Edges, offset: Point) -> Rectangle {
    Rectangle {
        x: (left + offset.x).round(),
        y: (top + offset.y).round(),
        width: (right - left).round(),
        height: (bottom - top).round(),
    }
}

impl From<Scroll> for ScrollPosition {
    fn from(Scroll { x, y, max_x, max_y, width, height }: Scroll) -> Self {
        Self { x, y, max_x, max_y, width, height }
    }
}

fn scan_frame(
    frame: Frame,
    node: Option<u32>,
    part: Option<Edges>,
    detail: Detail,
) -> BoxFuture<'static, Result<Option<Scan>>> {
    async move {
        let reading = read_frame(&frame, node, part, detail);
        let Some(mut scan) = frame.unless_busy(2 * BUSY_FRAME_TIMEOUT, reading).await? else {
            return Ok(None);
        };
        let owners =
            scan.lines.iter_mut().filter_map(|line| line.items.first_mut().filter(|item| item.frame.is_some()));
        let mut scans = Vec::new();
        for owner in owners {
            let (child, seen) = (owner.frame.as_deref().and_then(|id| frame.tab.frame(id)), owner.edges.take());
            scans.push(futures_util::future::OptionFuture::from(
                child.map(|child| scan_frame(child, None, part.and(seen), detail)),
            ));
        }
        let mut inner_scans = join_all(scans).await.into_iter();
        for mut line in std::mem::take(&mut scan.lines) {
            let in_dialog = line.in_dialog;
            let Some(owner) = line.items.first_mut().filter(|item| item.frame.is_some()) else {
                scan.lines.push(line);
                continue;
            };
            let Some(mut inner) = inner_scans.next().flatten().transpose()?.flatten() else {
                owner.states.push(UNREAD.into());
                scan.lines.push(line);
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
            if part.is_some() && inner.scroll.y + 1.0 < inner.scroll.max_y {
                owner.states.push("scrolls, more below".into());
            }
            // An empty frame is not worth a line.
            scan.lines.extend((!inner.lines.is_empty()).then_some(line).into_iter().chain(inner.lines));
        }
        Ok(Some(scan))
    }
    .boxed()
}

/// One frame's own lines, with refs and with places in the main frame's viewport.
async fn read_frame(frame: &Frame, node: Option<u32>, part: Option<Edges>, detail: Detail) -> Result<Option<Scan>> {
    tokio::try_join!(frame.introduce_children(), introduce_listeners(frame))?;
    let request = json!({"node": node, "part": part, "detail": detail});
    let Some(mut scan) = frame.call::<Scan>("outline", request).await? else { return Ok(None) };
    let viewport = Point { x: scan.scroll.width, y: scan.scroll.height };
    let mut items: Vec<_> = scan.lines.iter_mut().flat_map(|line| &mut line.items).collect();

    if detail == Detail::Forms {
        let nodes: Vec<_> = items.iter().filter(|item| item.is_control()).map(|item| item.reference).collect();
        let fields: Vec<FieldOf> = frame.call("formsOf", json!({"nodes": nodes})).await?.unwrap_or_default();
        items
            .iter_mut()
            .filter(|item| item.is_control())
            .zip(fields)
            .for_each(|(item, field)| item.field = Some(field));
    }
    let mut boxes = Vec::new();
    for item in items {
        item.reference = item.reference.map(|node| frame.ref_of(node));
        if let Some(form) = item.field.as_mut().and_then(|field| field.form.as_mut()) {
            form.reference = frame.ref_of(form.reference);
            boxes.push(&mut form.edges);
        }
        boxes.extend(item.edges.as_mut().filter(|_| item.frame.is_none()));
    }
    if !frame.is_main() && !boxes.is_empty() {
        let corners = boxes.iter().flat_map(|edges| {
            [(0, 1), (2, 1), (0, 3), (2, 3)].map(|(x, y)| FramePoint { x: edges[x], y: edges[y], viewport })
        });
        let corners = corners.collect();
        let Outcome::Done { done: mapped } = frame.to_main_frame(corners, false).await? else { return Ok(None) };
        boxes.into_iter().zip(mapped.chunks(4)).for_each(|(edges, corners)| *edges = FramePoint::bounds(corners));
    }
    Ok(Some(scan))
}

/// Tells the library which elements the page listens to for clicks, which no script can find out.
pub async fn introduce_listeners(frame: &Frame) -> Result<()> {
    let Some(world) = frame.tab.with(|tab| tab.frames.get(&frame.id)?.main_world.clone())? else { return Ok(()) };
    let Some(document) = frame.document_in(&world).await else { return Ok(()) };
    // Asked from an isolated world with `pierce`, Chrome 156 corrupts its heap and the page crashes soon after.
    let asking = GetEventListenersParams { object_id: document.into(), depth: Some(-1), pierce: None };
    let listeners =
        frame.world.link.call_as::<Listeners, _>(asking).await.map(|answer| answer.listeners).unwrap_or_default();
    let nodes = listeners
        .into_iter()
        .filter(|listener| CLICK_EVENTS.contains(&listener.r#type.as_str()))
        .filter_map(|listener| listener.backend_node_id);
    let new: Vec<_> = frame
        .with_isolated(|isolated| {
            nodes.filter(|node| isolated.known_listeners.insert(*node)).take(NEW_LISTENERS_A_SCAN).collect()
        })
        .unwrap_or_default();
    let calls: Vec<_> = new
        .into_iter()
        .map(|node| frame.call_on::<IgnoredAny>(BackendNodeId::new(node), "addListenedTo", json!({})))
        .collect();
    join_all(calls).await.into_iter().try_for_each(|result| result.map(drop))
}
