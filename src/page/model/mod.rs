//! A context, its tabs and their frames: what is known of them, and the handles to them.

pub mod context;
pub mod refs;
pub mod settings;
pub mod state;
pub mod tab;
