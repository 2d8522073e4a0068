//! Sessions: the registry, and one task with one bounded queue for each.

mod flow_export;
mod handle;
mod lifecycle;
mod live;
mod pool;
mod run;

pub use lifecycle::overview::Load;
pub use lifecycle::ownership::Whereabouts;
pub use lifecycle::registry::Sessions;
pub use lifecycle::tenants::{SessionsConfig, Tenants};
pub use lifecycle::turn::Turn;
pub use live::watching::Watch;
