//! Aims the pointer and moves it.

use std::time::Duration;

use futures_util::future::{FutureExt, TryFutureExt, try_join_all};
use serde_json::json;
use tokio::time::sleep;

use super::guard::Sent;
pub use crate::chrome::protocol::input::MouseButton as Button;
use crate::chrome::protocol::input::{MouseEvent, MouseEventType as Motion, TouchEvent};
use crate::error::Result;
use crate::page::bridge::calls::ScreenCorner;
use crate::page::bridge::operations::{Aim, PointerGuard, Spot};
use crate::page::bridge::{self, Point, Retry};
use crate::page::find::{Found, Obstacle, Search};
use crate::page::model::{Tab, TabEvent};
use crate::page::watch::overlay;

/// After this many tries in frames around the element, the next waits for a change and not only for a frame.
const QUICK_TRIES: u32 = 8;

#[derive(Default)]
struct Pointer {
    at: Point,
    /// The present document has seen the pointer get there.
    is_known: bool,
}

/// An element and where to point at it; nowhere if its goal needs no click.
pub(super) type Aimed = Found<Option<Point>>;

pub fn on_commit(at: &mut TabEvent) {
    at.tab.features.get::<Pointer>().is_known = false;
}

/// Waits until the pointer can reach the element, through every frame around it.
pub(super) async fn aim(search: &mut Search<'_>, mut aim: Aim) -> Result<Aimed> {
    loop {
        aim.tries = search.tries();
        let found = match search.attempt(&aim).await? {
            Ok(found) => found,
            Err(obstacle) => {
                aim.realign = false;
                search.wait(obstacle).await?;
                continue;
            }
        };
        let Some(Spot { point, reveals, nudges }) = found.value else {
            search.call.stop_waiting();
            return Ok(found.with(None));
        };
        let outcome = bridge::to_main_frame(&found.frame, vec![point], true).await?;
        let Ok(points) = search.judge(&found.element, outcome)? else {
            bridge::stand_down_frame(&found.frame);
            // A scroll crosses processes in its own time, so every other try only looks.
            aim.realign = !aim.realign;
            search.wait(Obstacle::Blocked((search.tries() < QUICK_TRIES).then_some(Retry::NextFrame))).await?;
            continue;
        };
        let point = on_screen(search.tab, Point { x: points[0].x, y: points[0].y }).await?;
        if nudges && matches!(aim.guard, PointerGuard::Press) {
            // Chrome would merge this movement with the next, so it is awaited.
            let at = search.tab.with(|tab| tab.features.get::<Pointer>().at)?;
            send_mouse(search.tab, vec![mouse_event(Motion::Moved, Point { x: at.x + 1.0, ..at }, None)]).await?;
        }
        if !reveals {
            search.call.stop_waiting();
            return Ok(found.with(Some(point)));
        }
        send_mouse(search.tab, vec![mouse_event(Motion::Moved, point, None)]).await?;
        search.missed(&found.element, "is not visible, and hovering near it does not show it").await?;
    }
}

/// A phone's screen may show only a part of the viewport, and input counts from the corner of that part.
async fn on_screen(tab: &Tab, point: Point) -> Result<Point> {
    if !tab.context.settings().viewport.mobile() {
        return Ok(point);
    }
    let corner = bridge::call(&tab.document().await?, ScreenCorner {}).await?.unwrap_or_default();
    Ok(Point { x: point.x - corner.x, y: point.y - corner.y })
}

pub(super) fn tap(tab: &Tab, point: Point, count: u32) -> Sent {
    let tab = tab.clone();
    overlay::draw_pointer(&tab, point, true);
    async move {
        for _ in 0..count {
            let down = TouchEvent { r#type: "touchStart", touch_points: vec![json!({"x": point.x, "y": point.y})] };
            let up = TouchEvent { r#type: "touchEnd", touch_points: Vec::new() };
            try_join_all([down, up].map(|event| tab.link.call(event))).await?;
        }
        // The click follows the end of the touch, and the page has had it before it draws.
        tab.unless_leaving(bridge::next_frame(&tab)).await;
        Ok(())
    }
    .boxed()
}

/// Sends the events together: a lone movement would wait for the next frame, and a press flushes it.
pub(super) fn send_mouse(tab: &Tab, events: Vec<MouseEvent>) -> Sent {
    let last = events.last().map(|last| Point { x: last.x, y: last.y });
    let pressed = events.iter().any(|event| event.r#type == Motion::Pressed);
    if let Some(at) = last {
        let _ = tab.with(|tab| *tab.features.get() = Pointer { at, is_known: true });
    }
    let replies: Vec<_> = events.into_iter().map(|event| tab.link.call(event)).collect();
    last.inspect(|at| overlay::draw_pointer(tab, *at, pressed));
    try_join_all(replies).map_ok(drop).boxed()
}

/// Whether the present document has seen the pointer get to that point.
pub(super) fn is_at(tab: &Tab, point: Point) -> bool {
    let is_there = |pointer: &mut Pointer| pointer.is_known && pointer.at == point;
    tab.with(|tab| is_there(tab.features.get())).unwrap_or(false)
}

/// Moves as a hand would: along a slight curve, slow at both ends.
pub(super) async fn glide(tab: &Tab, to: Point) -> Result<()> {
    let from = tab.with(|tab| tab.features.get::<Pointer>().at)?;
    let (steps, bend) = (fastrand::u32(10..20), spread(0.15));
    for step in 1..steps {
        let time = f64::from(step) / f64::from(steps);
        let along = time * time * (3.0 - 2.0 * time);
        let aside = bend * 4.0 * along * (1.0 - along);
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let point =
            Point { x: (from.x + dx * along - dy * aside).max(0.0), y: (from.y + dy * along + dx * aside).max(0.0) };
        let moved = send_mouse(tab, vec![mouse_event(Motion::Moved, point, None)]);
        tokio::join!(moved, sleep(Duration::from_millis(fastrand::u64(10..20)))).0?;
    }
    Ok(())
}

pub(super) fn mouse_event(motion: Motion, Point { x, y }: Point, button: Option<Button>) -> MouseEvent {
    let buttons = match (button, motion) {
        (None, _) | (_, Motion::Released) => 0,
        (Some(Button::Left), _) => 1,
        (Some(Button::Right), _) => 2,
        (Some(Button::Middle), _) => 4,
    };
    let (click_count, force) =
        (matches!(motion, Motion::Pressed | Motion::Released).then_some(1), (buttons != 0).then_some(0.5));
    MouseEvent { r#type: motion, x, y, button, buttons, click_count, force, ..Default::default() }
}

/// A random number between `-most` and `most`.
pub(super) fn spread(most: f64) -> f64 {
    (fastrand::f64() * 2.0 - 1.0) * most
}
