//! The task that runs the calls of a session.

pub mod action_events;
pub mod batch;
pub mod export;
pub mod files;
pub mod narration;
pub mod recovery;
pub mod script;
pub mod worker;
