//! Loading pages, and where and how they connect.

mod awaiting;
mod egress;
mod egress_proxies;
#[cfg(target_os = "linux")]
mod floods;
mod har;
mod held;
mod logs;
mod navigation;
mod routes;
mod sending;
mod settings;
mod tabs;
