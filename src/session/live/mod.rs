//! Watching a session and taking it over. Nothing here waits in its queue.

pub mod browsing;
pub mod watching;
