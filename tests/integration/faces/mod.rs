//! gRPC, JSON, MCP and the command line, and who may call them.

mod access;
mod cli;
pub mod grpc;
mod json;
#[cfg(feature = "mcp")]
mod mcp;
mod mcp_hosts;
mod one_call;
#[cfg(target_os = "linux")]
mod oversize;
pub mod tenants;
mod text_browser;
mod tls;
