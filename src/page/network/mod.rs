//! Requests, downloads and the console: what a page loads and logs.

pub mod console;
pub mod downloads;
pub mod interception;
pub mod kept_downloads;
pub mod logs;
mod polling;
pub mod requests;
