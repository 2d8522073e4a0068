//! Drags, whether the page follows the pointer itself or uses HTML5 drag and drop.

use std::time::Duration;

use chromiumoxide_types::{Command, Method, MethodId};
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::pointer::mouse_event;
use crate::api::proto::Element;
use crate::call::Call;
use crate::chrome::protocol::input::{
    DispatchDragEventType as DragStep, DispatchMouseEventType as Motion, SetInterceptDragsParams,
};
use crate::error::{Input, Result};
use crate::page::find::search::Search;
use crate::page::model::state::list;
use crate::page::{Acted, Button, Operation, Point, Tab};
use crate::selector::Selector;

/// Far enough for Chrome and for drag libraries to take a movement as a drag.
const START_DISTANCE: f64 = 10.0;
const STEPS: u32 = 4;
const DWELL_FRAMES: usize = 12;
const INTERCEPT_TIMEOUT: Duration = Duration::from_secs(1);

/// The button while it is down. Dropping this lets go, so that a failed drag holds nothing.
struct Held<'a> {
    tab: &'a Tab,
    at: Point,
    data: Option<Value>,
    down: bool,
}

/// The ready-made command leaves out an empty list of items, which Chrome insists on.
#[derive(Serialize)]
struct DragEvent {
    r#type: DragStep,
    #[serde(flatten)]
    at: Point,
    data: Value,
}

impl Method for DragEvent {
    fn identifier(&self) -> MethodId {
        "Input.dispatchDragEvent".into()
    }
}

impl Command for DragEvent {
    type Response = IgnoredAny;
}

impl Tab {
    /// Also returns the element dropped on.
    pub async fn drag(&self, call: &Call, source: &Selector, target: &Selector) -> Result<(Acted, Element)> {
        let about_target = |error: crate::error::Error| error.about("target");
        let mut destination = Search::new(self, call, target).map_err(about_target)?.labelled("target: ");
        // A target that is missing should fail before anything is pressed. It may be shown only during the drag.
        destination.run::<IgnoredAny>(Operation::Exists, Value::Null).await.map_err(about_target)?;

        let mut search = Search::new(self, call, source)?;
        let (found, mut held) = loop {
            let found = search.aim(Operation::Aim, json!({"guard": "press"})).await?;
            let at = found.value.unwrap_or_default();
            found.frame.tell("watchForDrag").await?;
            self.link.post(SetInterceptDragsParams::new(true));
            let mut held = Held { tab: self, at, data: None, down: false };
            let press = || {
                held.down = true;
                self.send_mouse(vec![
                    mouse_event(Motion::MouseMoved, at, None),
                    mouse_event(Motion::MousePressed, at, Some(&Button::Left)),
                ])
            };
            if found.frame.guarded(call, None, self.deliver(call, press)).await?.is_some() {
                break (found, held);
            }
            drop(held);
            search.missed(&found.element, "moves or is covered each time that the pointer arrives").await?;
        };

        found.frame.call::<IgnoredAny>("begin", json!({})).await?;
        let start = held.at;
        for distance in [START_DISTANCE / 2.0, START_DISTANCE] {
            held.move_to(Point { x: start.x + distance, y: start.y }).await?;
            if held.data.is_none() && found.frame.call("dragStarted", Value::Null).await? == Some(true) {
                held.data =
                    timeout(INTERCEPT_TIMEOUT, self.context.until(|state| state.record.drag_data.take())).await.ok();
                held.send_drag(DragStep::DragEnter).await?;
            }
        }
        found.frame.collect(call).await?;
        let dropped_on = destination.aim(Operation::Aim, json!({"guard": "drop"})).await.map_err(about_target)?;
        let (from, to) = (held.at, dropped_on.value.unwrap_or_default());
        // The pointer rests on the target, because sortable lists ignore it for a moment after each swap.
        for step in (1..=STEPS).chain([STEPS; DWELL_FRAMES]) {
            let part = f64::from(step) / f64::from(STEPS);
            held.move_to(Point { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part }).await?;
            self.next_frame().await;
        }
        let html5 = held.data.is_some();
        held.release(call).await?;
        let report = dropped_on.frame.collect(call).await?;
        if html5 && report.is_some_and(|report| !report.dropped) {
            list(&mut self.context.state().record.notes, "the target did not accept the drop".into());
        }
        Ok((Acted { element: Some(found.element), matched: found.matched, ..Acted::default() }, dropped_on.element))
    }
}

impl Held<'_> {
    async fn move_to(&mut self, point: Point) -> Result<()> {
        self.at = point;
        if self.data.is_some() {
            return self.send_drag(DragStep::DragOver).await;
        }
        Ok(self.tab.send_mouse(vec![mouse_event(Motion::MouseMoved, point, Some(&Button::Left))]).await?)
    }

    async fn send_drag(&self, step: DragStep) -> Result<()> {
        if let Some(data) = &self.data {
            self.tab.link.call(DragEvent { r#type: step, at: self.at, data: data.clone() }).await?;
        }
        Ok(())
    }

    async fn release(mut self, call: &Call) -> Result<()> {
        call.set_input(Input::Sent);
        self.send_drag(DragStep::Drop).await?;
        self.down = false;
        if self.data.take().is_some() {
            return Ok(());
        }
        self.tab
            .deliver(call, || {
                self.tab.send_mouse(vec![mouse_event(Motion::MouseReleased, self.at, Some(&Button::Left))])
            })
            .await
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        if let Some(data) = self.data.take() {
            self.tab.link.post(DragEvent { r#type: DragStep::DragCancel, at: self.at, data });
        } else if self.down {
            // With no count, the release makes no click.
            let release = mouse_event(Motion::MouseReleased, self.at, Some(&Button::Left));
            drop(self.tab.send_mouse(vec![crate::chrome::protocol::input::DispatchMouseEventParams {
                click_count: Some(0),
                ..release
            }]));
        }
        self.tab.link.post(SetInterceptDragsParams::new(false));
    }
}
