//! Reads a tab through all of its frames.

pub mod content;
pub mod interactive;
pub mod locators;
pub mod records;
pub mod scan;
