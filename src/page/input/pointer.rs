//! Clicks and hovers.

use std::time::Duration;

use futures_util::future::{FutureExt, TryFutureExt, try_join_all};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::gesture::{LastEvent, Report, Sent};
use crate::call::Call;
pub use crate::chrome::protocol::input::MouseButton as Button;
use crate::chrome::protocol::input::{DispatchMouseEventParams, DispatchMouseEventType as Motion};
use crate::error::{Error, Reason, Result};
use crate::page::bridge::frame::Frame;
use crate::page::find::search::{Attempt, Found, Outcome, Search};
use crate::page::model::state::list;
use crate::page::{Acted, Modifiers, Operation, Tab};
use crate::selector::Selector;

/// CSS pixels from the top left of the main frame's viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub enum Target {
    Element(Selector),
    Point(Point),
}

#[derive(Clone)]
pub struct Click {
    pub button: Button,
    /// 0 only hovers.
    pub count: u32,
    pub modifiers: Modifiers,
    pub human: bool,
}

/// A point in some frame's viewport.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct FramePoint {
    pub x: f64,
    pub y: f64,
    pub viewport: Point,
}

/// From `aimAt` in js/aim.js.
#[derive(Clone, Copy, Deserialize)]
struct Spot {
    #[serde(flatten)]
    point: FramePoint,
    /// It is not on the element, but where a hover will show the element.
    #[serde(default)]
    reveals: bool,
}

impl FramePoint {
    /// Left, top, right and bottom of the box around some points.
    pub fn bounds(points: &[Self]) -> [f64; 4] {
        let grow = |[left, top, right, bottom]: [f64; 4], at: &Self| {
            [left.min(at.x), top.min(at.y), right.max(at.x), bottom.max(at.y)]
        };
        points.iter().fold([f64::MAX, f64::MAX, f64::MIN, f64::MIN], grow)
    }
}

/// An element and where to point at it; nowhere if the operation found nothing left to do.
pub type Aimed = Found<Option<Point>>;

impl Default for Click {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: Modifiers::default(), human: false }
    }
}

impl Tab {
    pub async fn click(&self, call: &Call, target: &Target, click: &Click) -> Result<Acted> {
        match target {
            Target::Point(point) => self.click_point(call, *point, click).await,
            Target::Element(selector) => {
                let (found, report) =
                    Search::new(self, call, selector)?.click(Operation::Aim, json!({}), click).await?;
                Ok(Acted::on(found, report))
            }
        }
    }

    /// Returns whether it had to click.
    pub async fn set_checked(&self, call: &Call, selector: &Selector, checked: bool) -> Result<(Acted, bool)> {
        let (request, wanted) = (json!({"checked": checked}), Some(checked.to_string()));
        let mut search = Search::new(self, call, selector)?;
        let (found, mut report) = search.click(Operation::AimToCheck, request.clone(), &Click::default()).await?;
        // A box that leads away from its page need not change, and the next page may not have it.
        report.value.take_if(|value| Some(&*value) != wanted.as_ref() && found.frame.is_being_left());
        if report.value.is_some() && report.value != wanted {
            match search.again(&found).run::<IgnoredAny>(Operation::Checked, request.clone()).await {
                Err(error) if error.reason == Reason::RefStale => {
                    search.run::<IgnoredAny>(Operation::Checked, request).await?
                }
                other => other?,
            };
            report.value = wanted;
        }
        let clicked = found.value.is_some();
        Ok((Acted::on(found, report), clicked))
    }

    async fn click_point(&self, call: &Call, point: Point, click: &Click) -> Result<Acted> {
        let viewport = &self.context.settings().viewport;
        if !(0.0..f64::from(viewport.width)).contains(&point.x) || !(0.0..f64::from(viewport.height)).contains(&point.y)
        {
            let (width, height) = (viewport.width, viewport.height);
            return Err(Error::invalid(format!(
                "{}, {} is outside the viewport of {width} x {height}",
                point.x, point.y
            )));
        }
        let (frame, element) = self.begin(Some(point)).await?;
        let mut point = point;
        if click.human {
            // Whole pixels, because a script's hit test and Chrome's own round a fraction differently.
            let near = Point { x: (point.x + spread(3.0)).round(), y: (point.y + spread(3.0)).round() };
            point = frame.call("sameElementPoint", json!({"point": point, "near": near})).await?.unwrap_or(point);
            self.glide(point).await?;
        }
        self.deliver(call, || self.send_click(point, click)).await?;
        // The point may be in a frame of another process, whose news the main frame's answer does not bring.
        let mut others = self.frames();
        others.retain(|other| other.world.link.session() != self.link.session());
        let flushes: Vec<_> = others.iter().map(|frame| frame.answers_within(super::gesture::BLOCK_TIMEOUT)).collect();
        futures_util::future::join_all(flushes).await;
        let value = frame.collect(call).await?.and_then(|report| report.value);
        Ok(Acted { element, value, ..Acted::default() })
    }

    fn send_click(&self, point: Point, click: &Click) -> Sent {
        let modifiers = Some(click.modifiers.bits());
        // A second click on one spot needs no movement, as with a hand.
        let is_there =
            click.count > 0 && self.with(|tab| tab.pointer_is_known && tab.pointer == point).unwrap_or(false);
        let movement = DispatchMouseEventParams { modifiers, ..mouse_event(Motion::MouseMoved, point, None) };
        let mut events = if is_there { Vec::new() } else { vec![movement] };
        for count in 1..=click.count {
            events.extend([Motion::MousePressed, Motion::MouseReleased].map(|motion| DispatchMouseEventParams {
                click_count: Some(count.into()),
                modifiers,
                ..mouse_event(motion, point, Some(&click.button))
            }));
        }
        self.send_mouse(events)
    }

    /// Sends the events together: a lone movement would wait for the next frame, and a press flushes it.
    pub fn send_mouse(&self, events: Vec<DispatchMouseEventParams>) -> Sent {
        if let Some(last) = events.last() {
            let _ = self.with(|tab| (tab.pointer, tab.pointer_is_known) = (Point { x: last.x, y: last.y }, true));
        }
        let pressed = events.iter().any(|event| event.r#type == Motion::MousePressed);
        let replies: Vec<_> = events.into_iter().map(|event| self.link.call(event)).collect();
        self.draw_pointer(pressed);
        try_join_all(replies).map_ok(drop).boxed()
    }

    /// Moves as a hand would: along a slight curve, slow at both ends.
    async fn glide(&self, to: Point) -> Result<()> {
        let from = self.with(|tab| tab.pointer)?;
        let (steps, bend) = (fastrand::u32(10..20), spread(0.15));
        for step in 1..steps {
            let time = f64::from(step) / f64::from(steps);
            let along = time * time * (3.0 - 2.0 * time);
            let aside = bend * 4.0 * along * (1.0 - along);
            let (dx, dy) = (to.x - from.x, to.y - from.y);
            let point = Point {
                x: (from.x + dx * along - dy * aside).max(0.0),
                y: (from.y + dy * along + dx * aside).max(0.0),
            };
            let moved = self.send_mouse(vec![mouse_event(Motion::MouseMoved, point, None)]);
            tokio::join!(moved, sleep(Duration::from_millis(fastrand::u64(10..20)))).0?;
        }
        Ok(())
    }
}

impl Search<'_> {
    /// Aims with `operation` and clicks until the click lands.
    pub async fn click(&mut self, operation: Operation, mut request: Value, click: &Click) -> Result<(Aimed, Report)> {
        if click.human {
            request["near"] = json!({"x": 0.5 + spread(0.25), "y": 0.5 + spread(0.25)});
            request["guard"] = "none".into();
            if let Some(point) = self.aim(operation, request.clone()).await?.value {
                self.tab.glide(point).await?;
            }
        }
        request["guard"] = if click.count == 0 { "hover" } else { "press" }.into();
        self.last_event = (click.count > 0).then_some(LastEvent { r#type: "pointerup", count: click.count });
        let mut has_moved = false;
        loop {
            let found = self.aim(operation, request.clone()).await?;
            let Some(point) = found.value else {
                let report = found.frame.collect(self.call).await?.unwrap_or_default();
                return Ok((found, report));
            };
            let sending = self.tab.deliver(self.call, || self.tab.send_click(point, click));
            let report = found.frame.guarded(self.call, self.last_event, sending).await?;
            let watch = report.as_ref().and_then(|report| report.watch.as_ref()).filter(|_| click.count > 0);
            let (lost, moved, pressed_only) =
                watch.map(|watch| (watch.lost, watch.moved, watch.pressed_only())).unwrap_or_default();
            // An element that each press moves would otherwise be pressed without end.
            let again = lost || (moved && !std::mem::replace(&mut has_moved, true));
            let Some(report) = report.filter(|_| !again) else {
                self.missed(&found.element, "moves or is covered each time that the pointer arrives").await?;
                continue;
            };
            // Many menus open at the press and want no click.
            if pressed_only && (moved || report.dom_changes == 0) {
                let note =
                    "the element got the press but no click, because it moved, left or was covered before the release";
                list(&mut self.tab.context.state().record.notes, note.into());
            }
            return Ok((found, report));
        }
    }

    /// Waits until the pointer can reach the element, through every frame around it.
    pub async fn aim(&mut self, operation: Operation, mut request: Value) -> Result<Aimed> {
        let mut realign = false;
        loop {
            request["tries"] = self.tries.into();
            request["realign"] = realign.into();
            let found = match self.attempt::<Option<Spot>>(operation, request.clone()).await? {
                Attempt::Done(found) => found,
                other => {
                    realign = false;
                    self.wait(&other).await?;
                    continue;
                }
            };
            let Some(Spot { point, reveals }) = found.value else { return Ok(self.end_with(found.with(None))) };
            let outcome = found.frame.to_main_frame(vec![point], true).await?;
            if let Ok(points) = self.judge(&found.element, outcome)? {
                let point = Point { x: points[0].x, y: points[0].y };
                if !reveals {
                    return Ok(self.end_with(found.with(Some(point))));
                }
                self.tab.send_mouse(vec![mouse_event(Motion::MouseMoved, point, None)]).await?;
                self.missed(&found.element, "is not visible, and hovering near it does not show it").await?;
                continue;
            }
            found.frame.stand_down();
            // A scroll crosses processes in its own time, so every other try only looks.
            realign = !realign;
            self.wait(&Attempt::<()>::Blocked { soon: self.tries < 8 }).await?;
        }
    }
}

impl Frame {
    /// Maps points into the main frame's viewport. With `reachable`, nothing may cover them on the way.
    pub async fn to_main_frame(
        &self,
        mut points: Vec<FramePoint>,
        reachable: bool,
    ) -> Result<Outcome<Vec<FramePoint>>> {
        let gone = || Outcome::Blocked { blocked: "is in a frame that is being replaced".into(), soon: true };
        let mut frame = self.clone();
        while !frame.is_main() {
            let Some(parent) = frame.parent() else { return Ok(gone()) };
            parent.introduce_children().await?;
            match parent.call("relay", json!({"frame": frame.id, "points": points, "reachable": reachable})).await? {
                Some(Outcome::Done { done }) => (points, frame) = (done, parent),
                other => return Ok(other.unwrap_or_else(gone)),
            }
        }
        Ok(Outcome::Done { done: points })
    }
}

pub fn mouse_event(motion: Motion, point: Point, button: Option<&Button>) -> DispatchMouseEventParams {
    let held = match (button, &motion) {
        (None, _) | (_, Motion::MouseReleased) => 0,
        (Some(Button::Right), _) => 2,
        (Some(Button::Middle), _) => 4,
        (Some(_), _) => 1,
    };
    DispatchMouseEventParams {
        button: button.cloned(),
        buttons: Some(held),
        click_count: (motion != Motion::MouseMoved).then_some(1),
        force: (held != 0).then_some(0.5),
        ..DispatchMouseEventParams::new(motion, point.x, point.y)
    }
}

/// A random number between `-most` and `most`.
fn spread(most: f64) -> f64 {
    (fastrand::f64() * 2.0 - 1.0) * most
}
