//! Tabs and cross-site frames as they come and go.

pub mod hidden_tab;
pub mod setup;
