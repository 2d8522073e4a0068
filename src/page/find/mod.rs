//! Finds the element that a selector names, in any frame.

pub mod durable;
pub mod search;
pub mod survey;
