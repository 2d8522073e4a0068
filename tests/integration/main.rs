//! Tests of the real daemon with a real Chrome, on loopback. One binary, so that it is linked once.

mod agent;
mod cases;
#[cfg(all(target_os = "linux", feature = "mcp"))]
mod cluster;
mod daemon;
mod devtools;
mod emulation;
mod faces;
mod input;
mod layers;
mod live;
mod look;
mod network;
mod read;
mod state;
mod support;
mod widgets;
