//! Sessions: the registry, and one task with one bounded queue for each.

mod batch;
mod handle;
mod memory;
mod recovery;
mod registry;
mod supply;
mod worker;

pub use registry::{Sessions, SessionsConfig};
