//! Tests of the real daemon with a real Chrome, on loopback. One binary, so that it is linked once.

mod support;

mod access;
mod accessibility;
mod agent_pages;
mod agent_scripts;
mod capture;
mod cli;
mod clicking;
#[cfg(all(target_os = "linux", feature = "mcp"))]
mod cluster;
#[cfg(all(target_os = "linux", feature = "mcp"))]
mod cluster_faults;
#[cfg(target_os = "linux")]
mod containers;
mod controls;
mod dashboard;
mod demo;
mod dialogs;
mod dragging;
#[cfg(target_os = "linux")]
mod draining;
mod egress;
mod egress_proxies;
#[cfg(target_os = "linux")]
mod endurance;
mod events;
mod extract;
mod files;
#[cfg(target_os = "linux")]
mod floods;
mod flow_export;
mod flow_run;
mod flows;
mod frames;
mod grpc;
mod handoff;
mod interactive;
mod json;
mod keeping;
#[cfg(target_os = "linux")]
mod kills;
mod logs;
mod look;
mod look_diffs;
mod look_hidden;
#[cfg(feature = "mcp")]
mod mcp;
mod narration;
mod navigation;
mod network;
mod one_call;
#[cfg(target_os = "linux")]
mod oversize;
mod perf_diff;
#[cfg(target_os = "linux")]
mod processes;
mod program;
mod queue;
mod receipts;
mod recording;
#[cfg(target_os = "linux")]
mod recovery;
mod refs;
mod round_trips;
mod screen;
mod scripts;
mod secrets;
mod selectors;
mod sessions;
mod state_files;
mod states;
mod store;
mod tabs;
mod tenants;
mod text_browser;
mod tls;
mod typing;
mod waiting;
