//! Sessions: the registry, and one task with one bounded queue for each.

mod batch;
mod browsing;
mod chronicle;
mod control;
mod creation;
mod ending;
mod export;
mod files;
mod handle;
mod health;
mod journal;
mod keeper;
mod memory;
mod narration;
mod overview;
mod ownership;
mod places;
mod recovery;
mod registry;
mod script;
mod supply;
mod tenants;
mod turn;
mod watching;
mod worker;

pub use overview::Load;
pub use ownership::Whereabouts;
pub use registry::Sessions;
pub use tenants::{SessionsConfig, Tenants};
pub use turn::Turn;
pub use watching::Watch;
