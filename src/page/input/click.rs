//! Clicks, hovers and ticks.

use futures_util::future::{FutureExt, join_all};

use super::guard::{BLOCK_TIMEOUT, Sent, deliver, guarded};
use super::pointer::{self, Aimed, mouse_event, spread};
use super::{Button, Modifiers};
use crate::call::Call;
use crate::chrome::protocol::input::{MouseEvent, MouseEventType as Motion};
use crate::error::{Error, Reason, Result};
use crate::page::bridge::calls::SameElementPoint;
use crate::page::bridge::operations::{Aim, AimGoal, IsChecked, PointerGuard};
use crate::page::bridge::{self, ActionReport, LastEvent, Point, Verdict};
use crate::page::find::{Acted, Gesture, Landing, Search, until_landed};
use crate::page::model::Tab;
use crate::page::outcome::report;
use crate::selector::Selector;

pub(super) const POINTER_MISS: &str = "moves or is covered each time that the pointer arrives";

pub enum Target {
    Element(Selector),
    Point(Point),
}

#[derive(Clone)]
pub struct Click {
    pub button: Button,
    /// With 0, it only hovers.
    pub count: u32,
    pub modifiers: Modifiers,
    pub human: bool,
}

struct Clicking<'a> {
    click: &'a Click,
    aim: Aim,
    /// A press has moved the element once already.
    has_moved: bool,
}

impl Default for Click {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: Modifiers::default(), human: false }
    }
}

impl Click {
    /// A finger has no other buttons, and cannot hover.
    fn taps(&self, tab: &Tab) -> bool {
        let is_plain = self.count > 0 && self.button == Button::Left && self.modifiers.bits() == 0;
        is_plain && tab.context.settings().viewport.touch()
    }
}

pub async fn click(call: &Call, tab: &Tab, target: &Target, click: &Click) -> Result<Acted> {
    match target {
        Target::Point(point) => click_point(call, tab, *point, click).await,
        Target::Element(selector) => {
            let (found, report) =
                click_element(&mut Search::new(call, tab, selector)?, AimGoal::Element, click).await?;
            Ok(Acted::on(found, report))
        }
    }
}

/// Returns whether it had to click.
pub async fn set_checked(call: &Call, tab: &Tab, selector: &Selector, checked: bool) -> Result<(Acted, bool)> {
    let (mut search, wanted) = (Search::new(call, tab, selector)?, Some(checked.to_string()));
    let (found, mut report) = click_element(&mut search, AimGoal::Check { checked }, &Click::default()).await?;
    // A box that leads away from its page need not change, and the next page may not have it.
    report.value.take_if(|value| Some(&*value) != wanted.as_ref() && found.frame.is_being_left());
    if report.value.is_some() && report.value != wanted {
        match search.again(&found).run(IsChecked { checked }).await {
            Err(error) if error.reason == Reason::RefStale => search.run(IsChecked { checked }).await?,
            other => other?,
        };
        report.value = wanted;
    }
    let clicked = found.value.is_some();
    Ok((Acted::on(found, report), clicked))
}

/// Clicks until the click lands, unless the goal needs none.
pub(super) async fn click_element(
    search: &mut Search<'_>,
    goal: AimGoal,
    click: &Click,
) -> Result<(Aimed, ActionReport)> {
    let mut aim = Aim::new(goal, if click.count == 0 { PointerGuard::Hover } else { PointerGuard::Press });
    if click.human {
        aim.near = Some(Point { x: 0.5 + spread(0.25), y: 0.5 + spread(0.25) });
        if let Some(point) = pointer::aim(search, Aim { guard: PointerGuard::None, ..aim }).await?.value {
            pointer::glide(search.tab, point).await?;
        }
    }
    if click.count > 0 && !click.taps(search.tab) {
        search.report_after(LastEvent { r#type: "pointerup", count: click.count });
    }
    until_landed(search, &mut Clicking { click, aim, has_moved: false }).await
}

impl Gesture for Clicking<'_> {
    type Ready = Option<Point>;

    async fn find(&mut self, search: &mut Search<'_>) -> Result<Aimed> {
        pointer::aim(search, self.aim.clone()).await
    }

    async fn send(&mut self, search: &Search<'_>, found: &mut Aimed) -> Result<Landing> {
        let (call, tab, click) = (search.call, search.tab, self.click);
        let Some(point) = found.value else {
            return Ok(Landing::Landed(report::collect(call, &found.frame).await?.unwrap_or_default()));
        };
        let sending = deliver(call, || send_click(tab, point, click)).boxed();
        let Some(report) = guarded(search, &found.frame, sending).await? else {
            return Ok(Landing::Missed(POINTER_MISS));
        };
        if let Some(guard) = report.guard.as_ref().filter(|_| click.count > 0) {
            // An element that each press moves would otherwise be pressed without end.
            if guard.lost || (guard.moved && !std::mem::replace(&mut self.has_moved, true)) {
                return Ok(Landing::Missed(POINTER_MISS));
            }
            // Many menus open at the press and want no click.
            if guard.verdict == Verdict::Hit && !guard.clicked && (guard.moved || report.dom_changes == 0) {
                tab.context.add_note(
                    "the element got the press but no click, because it moved, left or was covered before the release",
                );
            }
        }
        Ok(Landing::Landed(report))
    }
}

async fn click_point(call: &Call, tab: &Tab, mut point: Point, click: &Click) -> Result<Acted> {
    let Point { x, y } = within_viewport(tab, point)?;
    let (frame, element) = report::begin(tab, Some(point)).await?;
    if click.human {
        // A script's hit test and Chrome's own round a fraction differently, so these are whole pixels.
        let near = Point { x: (x + spread(3.0)).round(), y: (y + spread(3.0)).round() };
        point = bridge::call(&frame, SameElementPoint { point, near }).await?.unwrap_or(point);
        pointer::glide(tab, point).await?;
    }
    deliver(call, || send_click(tab, point, click)).await?;
    // The point may be in a frame of another process, whose news the main frame's answer does not bring.
    let mut others = tab.frames();
    others.retain(|other| !other.is_local());
    join_all(others.iter().map(|other| bridge::answers_within(other, BLOCK_TIMEOUT)).collect::<Vec<_>>()).await;
    let value = report::collect(call, &frame).await?.and_then(|report| report.value);
    Ok(Acted { element, value, ..Acted::default() })
}

pub(super) fn within_viewport(tab: &Tab, point: Point) -> Result<Point> {
    let viewport = &tab.context.settings().viewport;
    let (Point { x, y }, width, height) = (point, viewport.width, viewport.height);
    // A phone shows a page that was not made for it at a quarter of its size, at the least.
    let zoom = if viewport.mobile() { 4.0 } else { 1.0 };
    if !(0.0..f64::from(width) * zoom).contains(&x) || !(0.0..f64::from(height) * zoom).contains(&y) {
        return Err(Error::invalid(format!("{x}, {y} is outside the viewport of {width} x {height}")));
    }
    Ok(point)
}

fn send_click(tab: &Tab, point: Point, click: &Click) -> Sent {
    if click.taps(tab) {
        return pointer::tap(tab, point, click.count);
    }
    let modifiers = click.modifiers.bits();
    // A second click on one spot needs no movement, as with a hand.
    let is_there = click.count > 0 && pointer::is_at(tab, point);
    let movement = MouseEvent { modifiers, ..mouse_event(Motion::Moved, point, None) };
    let mut events = if is_there { Vec::new() } else { vec![movement] };
    for count in 1..=click.count {
        events.extend([Motion::Pressed, Motion::Released].map(|motion| MouseEvent {
            click_count: Some(count),
            modifiers,
            ..mouse_event(motion, point, Some(click.button))
        }));
    }
    pointer::send_mouse(tab, events)
}
