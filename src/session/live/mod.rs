//! Watching a session and taking it over. Nothing here waits in its queue.

mod takeover;
mod watching;

pub use takeover::{browse, send_input};
pub use watching::{Watch, thumbnail, watch_events, watch_screen};
