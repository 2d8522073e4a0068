//! Sends input under guard, and tells whether it landed.

use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use tokio::time::timeout;

use crate::call::Call;
use crate::chrome::CallError;
use crate::error::{Error, Input, Reason, Result};
use crate::page::bridge::operations::Operation;
use crate::page::bridge::{self, ActionReport, GuardReport, Verdict, signals};
use crate::page::find::{Acted, Search};
use crate::page::model::{Frame, Tab};
use crate::page::outcome::report;
use crate::selector::Selector;

/// A frame too busy to be blocked in this time is too busy to take a click.
pub(super) const BLOCK_TIMEOUT: Duration = Duration::from_millis(100);
/// The guard's word travels apart from the browser's news of a navigation, and may be just behind it.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(1);

/// Input commands on their way.
pub(super) type Sent = BoxFuture<'static, Result<(), CallError>>;

/// Runs an operation that does its work in the page, without input.
pub async fn operate<O: Operation>(
    call: &Call,
    tab: &Tab,
    selector: &Selector,
    operation: O,
) -> Result<(Acted, O::Done)> {
    let (found, done) = Search::new(call, tab, selector)?.run(operation).await?.split();
    call.set_input(Input::Sent);
    let report = report::collect(call, &found.frame).await?.unwrap_or_default();
    Ok((Acted::on(found, report), done))
}

/// Sends input and waits for it to be taken. That it closed the tab is no failure.
pub(super) async fn deliver(call: &Call, send: impl FnOnce() -> Sent) -> Result<()> {
    call.set_input(Input::Sent);
    match send().await {
        Ok(()) | Err(CallError::Detached) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Sends input that the frame's guard is waiting for. `None` means that it missed and was cancelled.
pub(super) async fn guarded(
    search: &Search<'_>,
    frame: &Frame,
    sending: BoxFuture<'_, Result<()>>,
) -> Result<Option<ActionReport>> {
    let (call, input_before) = (search.call, search.call.input());
    signals::forget_own_report(frame);
    // Chrome routes input between processes by the last frame drawn, which may be out of date.
    let mut others = frame.tab.frames();
    others.retain(|other| other.id != frame.id);
    let asked = join_all(others.iter().map(block).collect::<Vec<_>>()).await;
    sending.await?;
    others.iter().zip(asked).filter(|(_, asked)| *asked).for_each(|(other, _)| bridge::unblock_input(other));

    let report = match search.expects_own_report() {
        true => report::collect_own(call, frame).await?,
        false => report::collect(call, frame).await?,
    };
    let report = match report {
        Some(ActionReport { guard: Some(GuardReport { cut: true, .. }), .. }) => return Err(lost_focus()),
        Some(report) => report.guard.as_ref().is_none_or(has_landed).then_some(report),
        None => match timeout(VERDICT_TIMEOUT, signals::verdict(&frame.tab.context)).await {
            Ok(hit) => hit.then(ActionReport::default),
            Err(_) => {
                call.set_input(Input::Unknown);
                return Err(Error::new(Reason::NavigationInterrupted, "the page went away just as the input was sent"));
            }
        },
    };
    if report.is_none() {
        call.set_input(input_before);
    }
    Ok(report)
}

pub(super) fn lost_focus() -> Error {
    Error::new(
        Reason::ElementNotActionable,
        "the field lost the focus part of the way, and the other keys were cancelled",
    )
}

fn has_landed(guard: &GuardReport) -> bool {
    guard.verdict == Verdict::Hit || (guard.verdict == Verdict::Unseen && !guard.sure)
}

/// Makes the frame ignore input. False if it was not even asked, being known to be busy.
async fn block(frame: &Frame) -> bool {
    let mut asked = false;
    let asking = async {
        asked = true;
        Ok(bridge::block_input(frame).await.ok())
    };
    let _ = bridge::unless_silent(frame, BLOCK_TIMEOUT, asking).await;
    asked
}
