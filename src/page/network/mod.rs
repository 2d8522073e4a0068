//! Requests, downloads and the console: what a page loads and logs.

pub mod awaited;
pub mod bodies;
pub mod console;
pub mod downloads;
pub mod held;
pub mod interception;
pub mod kept_downloads;
pub mod log;
pub mod paused;
mod polling;
pub mod requests;
mod routing;
