//! Tabs, cross-site frames and workers as they come and go.

mod attach;
mod hidden_tab;
mod preload;
mod setup;

pub use attach::{Attached, Discarded, Popups, on_attached, on_crashed, on_detached, on_window_open};
pub use hidden_tab::{HiddenDocument, HiddenTab};
pub use preload::Preloads;
