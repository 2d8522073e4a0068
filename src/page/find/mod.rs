//! Finds the element that a selector names, in any frame, and keeps trying until an operation on it succeeds.

mod ambiguity;
mod durable;
mod gesture;
mod search;
mod survey;
pub mod targets;

pub(super) use durable::{path_to, pinned};
pub use durable::{selector_at, selector_of_ref, successor};
pub use gesture::Acted;
pub(super) use gesture::{Gesture, Landing, until_landed};
pub use search::{Found, Search};
pub(super) use search::{Obstacle, pause};
pub(super) use survey::{Surveyed, survey, survey_counting};
