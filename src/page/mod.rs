//! Tabs and frames: what is known of them, and how to load, find, point, type and capture.

pub mod bridge;
pub mod devtools;
mod emulation;
mod events;
pub mod find;
pub mod input;
mod lifecycle;
mod model;
pub mod navigation;
pub mod network;
pub mod outcome;
pub mod read;
pub mod request;
pub mod script;
pub mod storage;
mod targets;
pub mod watch;

pub use lifecycle::{apply, open, open_beside, warm_up};
pub use model::{Context, Tab};
