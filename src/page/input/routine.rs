//! Sends the inputs that a routine in the page asks for. `src/injected/widgets/` decides which, one after the other.

use futures_util::future::{BoxFuture, FutureExt};

use super::click::click_element;
use super::guard::{deliver, guarded};
use super::keyboard::{insert, send_chord, send_text};
use super::pointer::{aim, mouse_event, send_mouse};
use super::{Chord, Click, Modifiers};
use crate::api::phrases::element_phrase;
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::chrome::protocol::input::{MouseEvent, MouseEventType as Motion};
use crate::error::{Error, Input, Reason, Result};
use crate::page::bridge::calls::NextStep;
use crate::page::bridge::operations::{
    Aim, AimGoal, Finished, PointerGuard, Purpose, ScrollBy, ScrolledTo, SelectOptions, Step,
};
use crate::page::bridge::{self, ActionReport};
use crate::page::find::{Acted, Found, Search};
use crate::page::model::{Frame, Tab};
use crate::page::outcome::report;
use crate::selector::Selector;

pub async fn select(call: &Call, tab: &Tab, selector: &Selector, values: Vec<String>) -> Result<Acted> {
    let mut search = Search::new(call, tab, selector)?;
    let (found, is_done) = search.run(SelectOptions { values }).await?.split();
    let report = if is_done { report_on_act(call, &found.frame).await? } else { run(&search, &found).await?.0 };
    Ok(Acted::on(found, report))
}

pub async fn scroll(call: &Call, tab: &Tab, selector: &Selector, distance: ScrollBy) -> Result<(Acted, ScrolledTo)> {
    let mut search = Search::new(call, tab, selector)?;
    let (found, scrolled) = search.run(distance).await?.split();
    let (report, scrolled) = match scrolled {
        Some(_) => (report_on_act(call, &found.frame).await?, scrolled),
        None => run(&search, &found).await?,
    };
    Ok((Acted::on(found, report), scrolled.unwrap_or_default()))
}

/// Runs the routine that an operation on that element has started, to its end.
pub(super) fn run<'a, T: Sync>(
    search: &'a Search<'a>,
    found: &'a Found<T>,
) -> BoxFuture<'a, Result<(ActionReport, Option<ScrolledTo>)>> {
    async move {
        let (call, frame, phrase) = (search.call, &found.frame, element_phrase(&found.element));
        let (mut has_landed, mut may_leave) = (true, false);
        let Finished { value, remark, scrolled } = loop {
            call.waiting(Reason::TimedOut, format!("{phrase} did not get to its value in time"));
            let asking = bridge::call(frame, NextStep { has_landed, time_ms: call.time_left().as_millis() as u32 });
            match search.tab.unless_leaving(asking).await.transpose()?.flatten() {
                Some(Step::Finished(finished)) => break finished,
                Some(Step::Refused { problem }) => {
                    return Err(Error::new(Reason::ElementNotActionable, format!("{phrase} {problem}")));
                }
                Some(step) => {
                    may_leave = !matches!(step, Step::Click { purpose: Purpose::Opening, .. });
                    has_landed = send(search, frame, step).await?;
                    // The widget answers, so from here on the time depends on how far away the value is.
                    call.allow(NAVIGATION_TIMEOUT);
                }
                None if may_leave => {
                    break Finished {
                        remark: Some("the page left before it could be read back".into()),
                        ..Finished::default()
                    };
                }
                None => {
                    return Err(Error::new(
                        Reason::NavigationInterrupted,
                        format!("the page left before {phrase} was set"),
                    ));
                }
            }
        };
        call.stop_waiting();
        let report = report::collect(call, frame).await?.unwrap_or_default();
        Ok((ActionReport { value, remark, ..report }, scrolled))
    }
    .boxed()
}

async fn report_on_act(call: &Call, frame: &Frame) -> Result<ActionReport> {
    call.set_input(Input::Sent);
    Ok(report::collect(call, frame).await?.unwrap_or_default())
}

/// False if the input did not land.
async fn send(search: &Search<'_>, frame: &Frame, step: Step) -> Result<bool> {
    let (call, tab) = (search.call, search.tab);
    let keys = match step {
        Step::Click { node, purpose } => {
            let held = Vec::from_iter((purpose == Purpose::Addition).then(|| "ControlOrMeta".into()));
            let click = Click { modifiers: Modifiers::parse(&held)?, ..Click::default() };
            return match click_element(&mut search.for_node(frame, node), AimGoal::Element, &click).await {
                Err(error) if error.reason == Reason::RefStale => Ok(false),
                clicked => clicked.map(|_| true),
            };
        }
        Step::Wheel { node, x, y } => {
            let aimed = aim(&mut search.for_node(frame, node), Aim::new(AimGoal::Element, PointerGuard::None)).await?;
            let point = aimed.value.unwrap_or_default();
            let turn = MouseEvent { delta_x: Some(x), delta_y: Some(y), ..mouse_event(Motion::Wheel, point, None) };
            deliver(call, || send_mouse(tab, vec![mouse_event(Motion::Moved, point, None), turn])).await?;
            return Ok(report::collect(call, frame).await?.is_some());
        }
        Step::Press { key, count } => {
            let chord: Chord = key.parse()?;
            async move {
                for _ in 0..count {
                    deliver(call, || send_chord(tab, &chord)).await?;
                }
                Ok(())
            }
            .boxed()
        }
        Step::Keys { text } => async move {
            for character in text.replace("\r\n", "\n").chars() {
                deliver(call, || send_text(tab, &[character])).await?;
            }
            Ok(())
        }
        .boxed(),
        Step::Insert { text } => async move { deliver(call, || insert(tab, &text)).await }.boxed(),
        Step::Finished(_) | Step::Refused { .. } => return Ok(false),
    };
    // The first search may expect a report unasked, which these keys do not send.
    Ok(guarded(&search.for_node(frame, 0), frame, keys).await?.is_some())
}
