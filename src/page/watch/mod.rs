//! Pictures of a tab: screenshots, the screencast, videos, and what is drawn on them for people.

mod highlight;
pub mod overlay;
pub mod recording;
pub mod screencast;
pub mod screenshot;
mod watchers;

pub use highlight::highlight;
pub use watchers::Watchers;
