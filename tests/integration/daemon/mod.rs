//! The daemon and its Chromes as processes.

#[cfg(target_os = "linux")]
mod containers;
#[cfg(target_os = "linux")]
mod draining;
#[cfg(target_os = "linux")]
mod endurance;
#[cfg(target_os = "linux")]
mod processes;
mod program;
