//! Reads a tab through all of its frames.

mod content;
mod interactive;
mod locators;
mod records;
mod scan;

pub use content::{rendered_text, seen};
pub use interactive::list_interactive;
pub use locators::list_locators;
pub use records::records;
pub use scan::{Scan, Scope, scan};

use super::bridge::Query;
use super::find::{Surveyed, survey};
use super::model::Frame;
use crate::error::Result;
use crate::selector::Selector;

/// A frame other than the main one gets this long for a reading whose time depends on its size.
const LONG_READING_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(5);

/// A document and those inside it, in document order.
async fn all_frames(top: &Frame) -> Result<Vec<Surveyed>> {
    survey(top.clone(), Query::new(&Selector::root().parts, false), false).await
}
