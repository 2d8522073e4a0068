//! The task that runs the calls of a session.

mod action_events;
mod batch;
mod export;
mod files;
mod recovery;
mod replay;
mod script;
mod services;
pub(super) mod stored_downloads;
mod suspension;
mod tracing;
mod worker;

pub use services::{Forks, Services, log_action};
pub use worker::{Ending, Worker};
