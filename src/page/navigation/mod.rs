//! Loading pages, following the loads that pages begin themselves, and freeing a tab that is stuck.

mod content;
pub mod events;
mod load;
mod stall;
pub mod title;

pub use content::set_content;
pub use load::{Destination, Until, answers, navigate, reach_url, revive, unrepeatable_page};
pub(super) use load::{START_TIMEOUT, check_alive, loaded};
pub use stall::{is_held, stall, unblock};
pub(super) use stall::{stop_loading, stop_script_unless_it_yields};
