//! Sessions: the registry, and one task with one bounded queue for each.

pub mod devtools;
mod flow_export;
mod handle;
mod lifecycle;
pub mod live;
mod pool;
mod run;

pub use lifecycle::{Load, PageOverview, Sessions, SessionsConfig, Tenants, Turn, Whereabouts};
