//! Calls into the page, and signals out of it.

pub mod busy;
pub mod closed_roots;
pub mod frame;
pub mod operation;
pub mod remote;
