//! Tests of the real daemon with a real Chrome, on loopback. One binary, so that it is linked once.

mod support;

mod access;
mod capture;
mod clicking;
mod controls;
mod dialogs;
mod dragging;
mod files;
mod frames;
mod grpc;
mod interactive;
mod json;
mod navigation;
mod network;
#[cfg(target_os = "linux")]
mod processes;
mod program;
mod queue;
mod receipts;
mod scripts;
mod selectors;
mod sessions;
mod tabs;
mod typing;
mod waiting;
