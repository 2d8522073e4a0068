//! Loading pages, following the loads that pages begin themselves, and freeing a tab that is stuck.

pub mod events;
mod load;
mod stall;
pub mod title;

pub use load::{Destination, Until, answers, navigate, posted_url, reach_url, revive};
pub(super) use load::{START_TIMEOUT, check_alive, loaded};
pub use stall::{stall, unblock};
pub(super) use stall::{stop_loading, stop_script_unless_it_yields};
