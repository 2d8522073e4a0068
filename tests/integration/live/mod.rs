//! Watching a session and taking it over.

mod dashboard;
mod dashboard_control;
mod demo;
mod events;
mod handoff;
mod narration;
mod prompts;
mod recording;
mod resting;
mod screen;
mod tracing;
