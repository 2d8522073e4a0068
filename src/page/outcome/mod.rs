//! What follows an action: the page's report, the wait for loads and for rest, and the receipt.

pub mod dialogs;
mod follow;
mod receipt;
pub(super) mod report;
mod settle;
pub mod vitals;

pub use follow::follow;
pub use receipt::{abandon_record, begin_record};
pub use report::NOT_SUBMITTED;
pub use settle::{settle_now, watch_everything};
