//! browserd owns a pool of Chrome sessions and lets programs drive them over gRPC.
//!
//! The library's public part is the Rust client: [`Client`] and the messages in [`proto`].

mod actions;
mod address;
mod api;
mod call;
mod chrome;
#[doc(hidden)]
pub mod cli;
mod client;
mod error;
mod limits;
mod page;
mod selector;
mod server;
mod session;
mod words;

pub use api::{Rpc, StreamingRpc, proto};
pub use client::{Client, ClientError};
