//! How sessions begin, are found, are saved and end.

mod autosave;
mod creation;
mod ending;
mod history;
mod host_memory;
mod overview;
mod ownership;
mod registry;
mod tenants;
mod turn;

pub use overview::{Load, PageOverview};
pub use ownership::Whereabouts;
pub use registry::Sessions;
pub use tenants::{SessionsConfig, Tenants};
pub use turn::Turn;
