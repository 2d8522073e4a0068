//! What follows an action, and the wait for it.

pub mod follow;
pub mod settle;
pub mod vitals;
