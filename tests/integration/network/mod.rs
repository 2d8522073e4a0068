//! Loading pages, and where and how they connect.

mod egress;
mod egress_proxies;
#[cfg(target_os = "linux")]
mod floods;
mod logs;
mod navigation;
mod settings;
mod tabs;
