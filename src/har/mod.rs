//! HTTP Archives: recording them, writing them as HAR 1.2, and answering requests from one.

mod recording;
mod replay;
#[cfg(test)]
mod tests;
mod write;

pub use recording::Recording;
pub use replay::{Asked, Replay};
pub use write::entry_without_content;

pub const FILE_NAME: &str = "session.har";
