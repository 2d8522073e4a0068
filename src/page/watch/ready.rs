//! Waits for what a picture of a page would otherwise lack.

use std::time::Duration;

use futures_util::future::join_all;

use crate::call::Call;
use crate::error::Result;
use crate::page::bridge::calls::ReadyToDraw;
use crate::page::bridge::{self, BUSY_FRAME_TIMEOUT, Edges};
use crate::page::model::Tab;
use crate::page::network::requests::TabRequests;

/// A font that takes longer gives way to another, and the picture must still be taken in time.
const DEFAULT_WAIT: Duration = Duration::from_millis(3500);

/// `within` is a part of the page, or else the viewport counts. Gives a notice if something has not come.
pub async fn until_ready(call: &Call, tab: &Tab, within: Option<Edges>) -> Result<Option<String>> {
    let share = call.time_left() * 7 / 10;
    let time = if call.options.timeout_ms == 0 { share.min(DEFAULT_WAIT) } else { share };
    let (loading_images, is_loading) = tab.with(|tab| {
        let requests = tab.features.get::<TabRequests>();
        (requests.loading_images(), requests.oldest_url().is_some())
    })?;
    let mut frames = tab.frames();
    frames.retain(|frame| frame.is_main() || is_loading);
    let asking = frames.iter().map(async |frame| {
        let within = within.filter(|_| frame.is_main());
        let request = ReadyToDraw { within, loading_images: loading_images.clone(), time_ms: time.as_millis() as u32 };
        let is_free = frame.is_main() || bridge::answers_within(frame, BUSY_FRAME_TIMEOUT).await;
        // A document that runs no scripts runs no timer of ours either.
        let asked = tokio::time::timeout(time + time / 10, bridge::call(is_free.then_some(frame)?, request));
        tab.unless_leaving(asked).await?.map_or(Some("something".into()), |answer| answer.ok()?)
    });
    let lacking = join_all(asking.collect::<Vec<_>>()).await.into_iter().flatten().next();
    Ok(lacking.map(|lacking| format!("{lacking} had not loaded in time, which a longer timeout_ms may mend")))
}
