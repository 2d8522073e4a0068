//! Takes a context's cookies, storage and tabs out as a checkpoint, and puts one back.

mod capture;
mod cookies;
mod origins;
mod restore;
pub mod tracking;
pub(super) mod unpartitioned;

pub use capture::{Thoroughness, capture, pages};
pub use cookies::{cookies, put_cookies};
pub use restore::{Tabs, restore};
