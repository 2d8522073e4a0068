//! What the readers say that a page shows.

mod accessibility;
mod agreement;
mod complete;
mod diffs;
mod generated;
pub mod hidden;
mod meaning;
mod outline;
mod refs;
