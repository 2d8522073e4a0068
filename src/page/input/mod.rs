//! The pointer, the keyboard and files.

pub mod drag;
pub mod gesture;
pub mod key_table;
pub mod keyboard;
pub mod person;
pub mod pointer;
pub mod upload;
