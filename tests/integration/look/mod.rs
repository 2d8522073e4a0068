//! What the readers say that a page shows.

mod accessibility;
mod agreement;
mod complete;
mod diffs;
mod generated;
pub mod hidden;
mod later_changes;
mod meaning;
mod outline;
mod refs;
