//! Frames that are too busy to answer: how long they are waited for, and saying that they were left out.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use url::Url;

use super::frame::Frame;
use crate::error::Result;
use crate::page::Tab;
use crate::page::model::state::FrameState;

/// How long a frame that may hold an element puts off the verdict that the element is gone.
const SILENT_FRAME_TIMEOUT: Duration = Duration::from_secs(5);

impl Frame {
    /// Runs `work` unless the frame is too busy to answer. The timeout counts from when the frame
    /// first fell silent, so an endless loop costs it only once.
    pub async fn patiently<T>(
        &self,
        time_limit: Duration,
        work: impl Future<Output = Result<Option<T>>>,
    ) -> Result<Option<T>> {
        let now = Instant::now();
        let deadline = self.with(|frame| frame.silent_since).flatten().unwrap_or(now) + time_limit;
        if deadline <= now {
            return Ok(None);
        }
        timeout_at(deadline, work).await.unwrap_or_else(|_| {
            self.note_silence(now);
            Ok(None)
        })
    }

    /// Runs a read that must wait for a main frame, but passes over a busy frame inside it, and notes that.
    pub async fn unless_busy<T>(
        &self,
        time_limit: Duration,
        reading: impl Future<Output = Result<Option<T>>>,
    ) -> Result<Option<T>> {
        if self.is_main() {
            return reading.await;
        }
        let answer = self.patiently(time_limit, async { reading.await.map(Some) }).await?;
        if answer.is_none() {
            self.with(|frame| frame.was_passed_over = true);
        }
        Ok(answer.flatten())
    }

    /// Whether it is free to answer a call.
    pub async fn answers_within(&self, time_limit: Duration) -> bool {
        let asking = self.patiently(time_limit, async { Ok(self.evaluate("0").await.ok()) });
        matches!(self.tab.unless_leaving(asking).await, Some(Ok(Some(_))))
    }

    fn note_silence(&self, since: Instant) {
        if self.with(|frame| frame.silent_since.is_none() && frame.silent_since.replace(since).is_none()) != Some(true)
        {
            return;
        }
        // Only a weak handle waits, because the answer may never come and the context must still close.
        let (context, tab, id) = (Arc::downgrade(&self.tab.context), self.tab.id, self.id.clone());
        let answer = self.evaluate("0");
        tokio::spawn(async move {
            let _ = answer.await;
            context.upgrade()?.update(|state| {
                let tab = state.tabs.get_mut(&tab)?;
                tab.revision += 1;
                // A capture may have passed it over.
                state.unsaved.anything = true;
                tab.frames.get_mut(&id)?.silent_since.take()
            })
        });
    }
}

impl Tab {
    /// Words for a frame that has been left out of a read, if one has. A URL's path may hold a secret.
    pub fn passed_over(&self) -> Option<String> {
        let url_of = |frame: &FrameState| frame.was_passed_over.then(|| frame.url.clone());
        let url = self.with(|tab| tab.frames.values().filter_map(url_of).min()).ok()??;
        let host = Url::parse(&url).ok().and_then(|url| Some(format!(" of {}", url.host_str()?)));
        Some(format!("a frame{} was too busy to answer, and was passed over", host.unwrap_or_default()))
    }

    /// For a new action or try, of which the last says nothing.
    pub fn forget_passed_over(&self) {
        let _ = self.with(|tab| tab.frames.values_mut().for_each(|frame| frame.was_passed_over = false));
    }

    /// Whether that frame, or one around it, has been passed over.
    pub fn has_passed_over(&self, frame: &str) -> Result<bool> {
        self.with(|tab| tab.lineage(frame).filter_map(|id| tab.frames.get(id)).any(|frame| frame.was_passed_over))
    }

    /// Whether a frame that has been passed over may yet answer. One in an endless loop is given up on.
    pub fn awaits_a_frame(&self) -> Result<bool> {
        let may_answer =
            |frame: &FrameState| frame.silent_since.is_none_or(|since| since.elapsed() < SILENT_FRAME_TIMEOUT);
        self.with(|tab| tab.frames.values().any(|frame| frame.was_passed_over && may_answer(frame)))
    }
}
