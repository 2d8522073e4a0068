//! Drags, whether the page follows the pointer itself or uses HTML5 drag and drop.

use std::time::Duration;

use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::timeout;

use super::click::{POINTER_MISS, within_viewport};
use super::guard::{Sent, deliver, guarded};
use super::pointer::{Aimed, aim, mouse_event, send_mouse};
use super::{Button, Target};
use crate::api::proto::Element;
use crate::call::Call;
use crate::chrome::protocol::input::{
    DragEvent, DragEventType, MouseEvent, MouseEventType as Motion, SetInterceptDrags,
};
use crate::error::{Error, Input, Result};
use crate::page::bridge::calls::{Begin, DragStarted, WatchForDrag};
use crate::page::bridge::operations::{Aim, AimGoal, Exists, PointerGuard};
use crate::page::bridge::{self, Point};
use crate::page::find::{Acted, Gesture, Landing, Search, until_landed};
use crate::page::model::{Frame, Tab, TabEvent};
use crate::page::outcome::report;

/// This is far enough for Chrome and for drag libraries to take a movement as a drag.
const START_DISTANCE: f64 = 10.0;
const STEPS: u32 = 4;
const DWELL_FRAMES: usize = 12;
const INTERCEPT_TIMEOUT: Duration = Duration::from_secs(1);

/// What an HTML5 drag carries, once Chrome has told.
#[derive(Default, Deserialize)]
pub struct Intercepted {
    data: Option<Value>,
}

/// The press that begins a drag. It has the button once that has landed.
struct Grab<'a> {
    tab: &'a Tab,
    held: Option<Held<'a>>,
}

/// The button while it is down. Dropping this lets go, so that a failed drag holds nothing.
struct Held<'a> {
    tab: &'a Tab,
    at: Point,
    data: Option<Value>,
    down: bool,
}

pub enum Destination {
    At(Target),
    /// A distance from where the drag begins.
    By(Point),
}

/// Also returns the element dropped on, if one was named.
pub async fn drag(call: &Call, tab: &Tab, source: &Target, to: &Destination) -> Result<(Acted, Option<Element>)> {
    let about_target = |error: Error| error.about("target");
    let mut destination = None;
    match to {
        Destination::At(Target::Element(target)) => {
            let search = destination.insert(Search::new(call, tab, target).map_err(about_target)?.labelled("target: "));
            // A target that is missing should fail before anything is pressed. It may be shown only during the drag.
            search.run(Exists {}).await.map_err(about_target)?;
        }
        Destination::At(Target::Point(point)) => drop(within_viewport(tab, *point)?),
        Destination::By(_) => {}
    }

    let (acted, mut frame, mut held) = grab(call, tab, source).await?;
    bridge::call(&frame, Begin { point: None }).await?;
    let start = held.at;
    let mut end = match *to {
        Destination::At(Target::Point(point)) => point,
        Destination::By(Point { x, y }) => Point { x: start.x + x, y: start.y + y },
        Destination::At(Target::Element(_)) => Point { x: start.x + START_DISTANCE, ..start },
    };
    let length = (end.x - start.x).hypot(end.y - start.y).max(f64::EPSILON);
    for distance in [START_DISTANCE / 2.0, START_DISTANCE] {
        held.move_to(between(start, end, distance / length)).await?;
        if held.data.is_none() && bridge::call(&frame, DragStarted {}).await? == Some(true) {
            let intercepted = tab.context.until(|state| state.record.features.take::<Intercepted>().data);
            held.data = timeout(INTERCEPT_TIMEOUT, intercepted).await.ok();
            held.send_drag(DragEventType::Enter).await?;
        }
    }
    let mut dropped_on = None;
    if let Some(destination) = &mut destination {
        report::collect(call, &frame).await?;
        let aimed = aim(destination, Aim::new(AimGoal::Element, PointerGuard::Drop)).await.map_err(about_target)?;
        (end, frame, dropped_on) = (aimed.value.unwrap_or_default(), aimed.frame, Some(aimed.element));
    }
    let from = held.at;
    // The pointer rests at the end, because sortable lists ignore it for a moment after each swap, and a map would
    // glide on.
    for step in (1..=STEPS).chain([STEPS; DWELL_FRAMES]) {
        held.move_to(between(from, end, f64::from(step) / f64::from(STEPS))).await?;
        bridge::next_frame(tab).await;
    }
    let html5 = held.data.is_some();
    held.release(call).await?;
    let report = report::collect(call, &frame).await?;
    if html5 && report.is_some_and(|report| !report.dropped) {
        tab.context.add_note("the target did not accept the drop");
    }
    Ok((acted, dropped_on))
}

async fn grab<'a>(call: &Call, tab: &'a Tab, source: &Target) -> Result<(Acted, Frame, Held<'a>)> {
    match source {
        Target::Element(selector) => {
            let mut grab = Grab { tab, held: None };
            let (found, _) = until_landed(&mut Search::new(call, tab, selector)?, &mut grab).await?;
            let acted = Acted { element: Some(found.element), matched: found.matched, ..Acted::default() };
            Ok((acted, found.frame, grab.held.expect("the press has landed")))
        }
        Target::Point(point) => {
            let (frame, element) = report::begin(tab, Some(within_viewport(tab, *point)?)).await?;
            let mut held = Held::ready(&frame, tab, *point).await?;
            deliver(call, || held.press()).await?;
            report::collect(call, &frame).await?;
            Ok((Acted { element, ..Acted::default() }, frame, held))
        }
    }
}

fn between(from: Point, to: Point, part: f64) -> Point {
    Point { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part }
}

pub fn on_drag_intercepted(at: &mut TabEvent, intercepted: Intercepted) -> Option<()> {
    *at.record.features.get() = intercepted;
    Some(())
}

impl Gesture for Grab<'_> {
    type Ready = Option<Point>;

    async fn find(&mut self, search: &mut Search<'_>) -> Result<Aimed> {
        aim(search, Aim::new(AimGoal::Element, PointerGuard::Press)).await
    }

    async fn send(&mut self, search: &Search<'_>, found: &mut Aimed) -> Result<Landing> {
        let mut held = Held::ready(&found.frame, self.tab, found.value.unwrap_or_default()).await?;
        let report = guarded(search, &found.frame, deliver(search.call, || held.press()).boxed()).await?;
        self.held = report.is_some().then_some(held);
        Ok(Landing::of(report, POINTER_MISS))
    }
}

impl<'a> Held<'a> {
    async fn ready(frame: &Frame, tab: &'a Tab, at: Point) -> Result<Self> {
        bridge::call(frame, WatchForDrag {}).await?;
        tab.link.post(SetInterceptDrags { enabled: true });
        Ok(Self { tab, at, data: None, down: false })
    }

    fn press(&mut self) -> Sent {
        self.down = true;
        send_mouse(self.tab, vec![mouse_event(Motion::Moved, self.at, None), self.button_event(Motion::Pressed)])
    }

    async fn move_to(&mut self, point: Point) -> Result<()> {
        self.at = point;
        if self.data.is_some() {
            return self.send_drag(DragEventType::Over).await;
        }
        Ok(send_mouse(self.tab, vec![self.button_event(Motion::Moved)]).await?)
    }

    async fn send_drag(&self, step: DragEventType) -> Result<()> {
        if let Some(data) = &self.data {
            self.tab.link.call(self.drag_event(step, data.clone())).await?;
        }
        Ok(())
    }

    async fn release(mut self, call: &Call) -> Result<()> {
        call.set_input(Input::Sent);
        self.send_drag(DragEventType::Drop).await?;
        self.down = false;
        if self.data.take().is_some() {
            return Ok(());
        }
        deliver(call, || send_mouse(self.tab, vec![self.button_event(Motion::Released)])).await
    }

    fn button_event(&self, motion: Motion) -> MouseEvent {
        mouse_event(motion, self.at, Some(Button::Left))
    }

    fn drag_event(&self, step: DragEventType, data: Value) -> DragEvent {
        DragEvent { r#type: step, x: self.at.x, y: self.at.y, data }
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        if let Some(data) = self.data.take() {
            self.tab.link.post(self.drag_event(DragEventType::Cancel, data));
        } else if self.down {
            // With no count, the release makes no click.
            drop(send_mouse(
                self.tab,
                vec![MouseEvent { click_count: Some(0), ..self.button_event(Motion::Released) }],
            ));
        }
        self.tab.link.post(SetInterceptDrags { enabled: false });
    }
}
