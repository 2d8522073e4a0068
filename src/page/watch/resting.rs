//! A tab that nobody drives or watches stops drawing. Its timers and its connections go on.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::page::bridge;
use crate::page::bridge::calls::SetResting;
use crate::page::model::{Context, Tab};

const REST_AFTER: Duration = Duration::from_secs(5);

/// When a tab was last in use.
struct LastUse(Instant);

/// Some document of the tab may be resting.
#[derive(Default)]
struct HasRested(bool);

/// Whether a document has been told to rest.
#[derive(Default)]
struct IsResting(bool);

impl Default for LastUse {
    fn default() -> Self {
        Self(Instant::now())
    }
}

/// The tab draws again before any later call reaches it.
pub fn wake(tab: &Tab) {
    let has_rested = tab.with(|tab| {
        *tab.features.get() = LastUse::default();
        tab.features.take::<HasRested>().0
    });
    if has_rested.unwrap_or(false) {
        set_resting(tab, false);
    }
}

/// Also reaches the documents that a resting tab has loaded by itself.
pub fn rest_unused(context: &Arc<Context>) {
    let ids: Vec<_> = context.state().tabs.iter().map(|(id, _)| id).collect();
    for tab in ids.into_iter().filter_map(|id| context.find_tab(id)) {
        let is_due = tab.with(|tab| {
            let is_due = tab.features.get::<LastUse>().0.elapsed() >= REST_AFTER && !tab.is_crashed();
            tab.features.get::<HasRested>().0 |= is_due;
            is_due
        });
        if is_due.unwrap_or(false) {
            set_resting(&tab, true);
        }
    }
}

fn set_resting(tab: &Tab, is_resting: bool) {
    for frame in tab.frames() {
        if frame.with_feature(|IsResting(was)| std::mem::replace(was, is_resting)) == Some(!is_resting) {
            bridge::post(&frame, SetResting { is_resting });
        }
    }
}
