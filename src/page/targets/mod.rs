//! Tabs, cross-site frames and workers as they come and go.

mod attach;
mod client_setup;
mod hidden_tab;
mod preload;
mod setup;
mod workers;

pub use attach::{Attached, Discarded, Popups, on_attached, on_crashed, on_detached, on_window_open};
pub use client_setup::on_paused;
pub use hidden_tab::{HiddenDocument, HiddenTab, Pause, is_hidden};
pub use preload::Preloads;
pub use workers::attach_concerned;
