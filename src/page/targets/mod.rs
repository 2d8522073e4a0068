//! Tabs, cross-site frames and workers as they come and go.

mod attach;
mod hidden_tab;
mod preload;
mod setup;
mod workers;

pub use attach::{Attached, Discarded, Popups, on_attached, on_crashed, on_detached, on_window_open};
pub use hidden_tab::{HiddenDocument, HiddenTab, Pause, is_hidden};
pub use preload::Preloads;
pub use workers::attach_concerned;
