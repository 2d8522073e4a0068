//! Pictures of a tab: screenshots, the screencast, videos, and what is drawn on them for people.

mod highlight;
pub mod masks;
pub mod overlay;
pub mod pdf;
mod ready;
pub mod recording;
pub mod resting;
pub mod screencast;
pub mod screenshot;
pub mod tall_viewport;
pub mod tracing;
mod watchers;

pub use highlight::highlight;
pub use watchers::Watchers;
