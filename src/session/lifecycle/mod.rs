//! How sessions begin, are found, are saved and end.

pub mod autosave;
pub mod creation;
pub mod ending;
pub mod overview;
pub mod ownership;
pub mod registry;
pub mod tenants;
pub mod turn;
