//! browserd owns a pool of Chrome sessions and lets programs drive them over gRPC.
//!
//! The library's public part is the Rust client: [`Client`] and the messages in [`proto`].

mod actions;
mod address;
mod agent;
mod api;
mod call;
mod checkpoint;
mod chrome;
#[doc(hidden)]
pub mod cli;
mod client;
mod cluster;
mod cluster_lease;
mod compression;
mod daemon;
mod egress;
mod error;
mod exchange;
#[cfg(test)]
mod fuzz;
mod har;
mod http_message;
mod limits;
mod locations;
mod logins;
mod look;
#[cfg(feature = "mcp")]
mod mcp;
mod metrics;
mod notices;
mod page;
mod perf;
mod processes;
mod profile;
#[cfg(test)]
mod properties;
mod secrets;
mod selector;
mod server;
mod session;
mod store;
mod timeline;
mod tls;
mod totp;
mod trace;
mod unescaped;
mod url_pattern;
mod words;

/// The versions that the messages are built with.
pub use {prost, prost_types};

pub use crate::api::{Rpc, StreamingRpc, proto};
pub use crate::client::{Client, ClientError};
pub use crate::error::ScriptFailure;
