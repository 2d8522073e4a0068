//! The faces that translate calls into actions.

pub mod agent;
pub mod body;
pub mod dashboard;
pub mod devtools;
pub mod grpc;
pub mod json;
pub mod live_view;
pub mod metrics;
pub mod one_call;
mod socket;
pub mod watch;
