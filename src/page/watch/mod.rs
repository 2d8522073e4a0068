//! Pictures of a tab: screenshots, the screencast, videos, and what is drawn on them for people.

pub mod overlay;
pub mod recording;
pub mod screencast;
pub mod screenshot;
pub mod watchers;
