//! Sessions: the registry, and one task with one bounded queue for each.

mod batch;
mod chronicle;
mod control;
mod creation;
mod handle;
mod keeper;
mod memory;
mod narration;
mod recovery;
mod registry;
mod supply;
mod watching;
mod worker;

pub use registry::{Sessions, SessionsConfig};
pub use watching::Watch;
