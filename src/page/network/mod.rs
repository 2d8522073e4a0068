//! Requests, their log, their interception, and downloads.

pub mod downloads;
pub mod interception;
pub mod logs;
pub mod requests;
