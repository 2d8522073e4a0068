//! Sessions, what they keep, and how they come back.

mod cookies;
#[cfg(target_os = "linux")]
mod kills;
#[cfg(target_os = "linux")]
mod leaks;
#[cfg(target_os = "linux")]
mod losses;
mod partitions;
mod queue;
#[cfg(target_os = "linux")]
mod recovery;
mod redaction;
mod secrets;
mod sessions;
pub mod site;
mod state_files;
mod states;
mod store;
mod suspension;
