//! Reads a tab through all of its frames.

mod content;
mod interactive;
mod locators;
mod observe;
mod records;
mod scan;

pub use content::{Shape, rendered_text, seen, whole_value};
pub use interactive::list_interactive;
pub use locators::list_locators;
pub use observe::{Moment, Observed, observe, observe_page};
pub use records::{count, records, table};
pub use scan::{Scan, Scope, scan};

use super::bridge::{self, Query};
use super::find::{Surveyed, survey};
use super::model::{Frame, Tab};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::Result;
use crate::selector::Selector;

/// A frame other than the main one gets this long for a reading whose time depends on its size.
const LONG_READING_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(5);

/// The milliseconds for which a reading may scroll. The rest of its time is for scrolling back and answering.
pub fn scroll_time(call: &Call) -> u32 {
    (call.time_left().as_millis() * 4 / 5) as u32
}

/// Once the page has answered, a reading's time depends only on its size.
pub async fn allow_for_size(call: &Call, tab: &Tab) -> Result<()> {
    if bridge::answers_within(&tab.document().await?, call.time_left()).await {
        call.allow(NAVIGATION_TIMEOUT);
    }
    Ok(())
}

/// A document and those inside it, in document order.
async fn all_frames(top: &Frame) -> Result<Vec<Surveyed>> {
    survey(top.clone(), Query::new(&Selector::root().parts, false), false).await
}
