//! Frames that are too busy to answer: how long they are waited for, and saying that they were left out.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use url::Url;

use super::evaluate;
use crate::error::Result;
use crate::page::model::{Frame, Tab};

pub const BUSY_FRAME_TIMEOUT: Duration = Duration::from_millis(500);

/// Since when a document has left a call unanswered.
#[derive(Default)]
struct Silence(Option<Instant>);

/// The frames of a tab that were too busy for the running action's latest try.
#[derive(Default)]
struct PassedOver(HashSet<String>);

/// Runs `work` unless the frame is too busy to answer. The time counts from when the frame first fell silent, so an
/// endless loop costs it only once.
pub async fn unless_silent<T>(
    frame: &Frame,
    time_limit: Duration,
    work: impl Future<Output = Result<Option<T>>>,
) -> Result<Option<T>> {
    let now = Instant::now();
    let deadline = silent_since(frame).unwrap_or(now) + time_limit;
    if deadline <= now {
        return Ok(None);
    }
    timeout_at(deadline, work).await.unwrap_or_else(|_| {
        note_silence(frame, now);
        Ok(None)
    })
}

/// Runs a read that must wait for a main frame, but passes over a busy frame inside it, and notes that.
pub async fn unless_busy<T>(
    frame: &Frame,
    time_limit: Duration,
    reading: impl Future<Output = Result<Option<T>>>,
) -> Result<Option<T>> {
    if frame.is_main() {
        return reading.await;
    }
    let answer = unless_silent(frame, time_limit, async { reading.await.map(Some) }).await?;
    if answer.is_none() {
        let _ = frame.tab.with(|tab| tab.features.get::<PassedOver>().0.insert(frame.id.clone()));
    }
    Ok(answer.flatten())
}

/// Whether the frame is free to answer a call.
pub async fn answers_within(frame: &Frame, time_limit: Duration) -> bool {
    let asking = unless_silent(frame, time_limit, async { Ok(evaluate(frame, "0").await.ok()) });
    matches!(frame.tab.unless_leaving(asking).await, Some(Ok(Some(_))))
}

/// Words for a frame that has been left out of a read, if one has. They name only its host, since a URL's path may
/// hold a secret.
pub fn passed_over(tab: &Tab) -> Option<String> {
    let ids = passed_over_ids(tab).ok()?;
    let url = tab.with(|tab| ids.iter().filter_map(|id| Some(tab.frame(id)?.url().to_owned())).min()).ok()??;
    let host = Url::parse(&url).ok().and_then(|url| Some(format!(" of {}", url.host_str()?)));
    Some(format!("a frame{} was too busy to answer, and was passed over", host.unwrap_or_default()))
}

/// The last action or try says nothing of the next.
pub fn forget_passed_over(tab: &Tab) {
    let _ = tab.with(|tab| tab.features.take::<PassedOver>());
}

/// Whether that frame, or one around it, has been passed over.
pub fn has_passed_over(tab: &Tab, frame: &str) -> Result<bool> {
    let ids = passed_over_ids(tab)?;
    tab.with(|tab| tab.lineage(frame).any(|id| ids.contains(id) && tab.frame(id).is_some()))
}

fn passed_over_ids(tab: &Tab) -> Result<HashSet<String>> {
    tab.with(|tab| tab.features.get::<PassedOver>().0.clone())
}

fn silent_since(frame: &Frame) -> Option<Instant> {
    frame.with_feature(|Silence(since)| *since)?
}

fn note_silence(frame: &Frame, since: Instant) {
    if frame.with_feature(|Silence(known)| known.is_none() && known.replace(since).is_none()) != Some(true) {
        return;
    }
    // Only a weak handle waits, because the answer may never come and the context must still close.
    let (context, tab, id) = (Arc::downgrade(&frame.tab.context), frame.tab.id, frame.id.clone());
    let answer = evaluate(frame, "0");
    tokio::spawn(async move {
        let _ = answer.await;
        context.upgrade()?.update(|state| {
            state.tabs.get_mut(tab)?.note_change();
            // A capture may have passed it over.
            state.mark_unsaved();
            state.tabs.get_mut(tab)?.frame_mut(&id)?.isolated()?.features.take::<Silence>().0
        })
    });
}
