//! Moves the clock on in every document and worker.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use crate::chrome::protocol::runtime::Evaluate;
use crate::page::bridge::{self, BUSY_FRAME_TIMEOUT, Evaluated};
use crate::page::emulation::scripts::advancing;
use crate::page::model::{Context, WorldKind};

/// Fires the timers that fall due, for at most so long. The receipt notes where that was not all of them.
pub async fn advance_clock(context: &Arc<Context>, millis: f64, time_limit: Duration) {
    let awaited = |script: Evaluate| Evaluate { await_promise: Some(true), ..script };
    let workers = context.state().workers.distinct();
    let in_workers = workers.iter().map(async |link| {
        // A service worker that sleeps has no timers, and does not answer.
        timeout(BUSY_FRAME_TIMEOUT, link.call(Evaluate::new("0"))).await.ok()?.ok()?;
        link.call_as::<Evaluated, _>(awaited(Evaluate::new(advancing(millis)))).await.ok()
    });
    let frames: Vec<_> = context.open_tabs().iter().flat_map(|tab| tab.frames()).collect();
    let in_frames = frames.iter().map(async |frame| {
        let world = frame.with(|frame| frame.world(WorldKind::Main).cloned())??;
        let is_free =
            bridge::answers_within(frame, if frame.is_main() { time_limit } else { BUSY_FRAME_TIMEOUT }).await;
        let reply = world.link.call_as::<Evaluated, _>(awaited(world.evaluating(advancing(millis))));
        frame.tab.unless_leaving(is_free.then_some(reply)?).await?.ok()
    });
    let all = async { tokio::join!(join_all(in_workers.collect::<Vec<_>>()), join_all(in_frames.collect::<Vec<_>>())) };
    match timeout(time_limit, all).await {
        Ok((workers, frames)) if workers.iter().chain(&frames).flatten().any(|done| done.result.value == true) => {
            context.add_note("a page had more than 10,000 timers due, and past those each fired only once");
        }
        Ok(_) => {}
        Err(_) => context.add_note("a page is still firing its timers"),
    }
}
