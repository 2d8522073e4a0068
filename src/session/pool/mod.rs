//! What the sessions of a tenant share: room for their pages, and warm contexts.

pub mod capacity;
pub mod health;
pub mod warm_pool;
