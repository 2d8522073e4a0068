//! Watching a session and taking it over.

mod dashboard;
mod demo;
mod events;
mod handoff;
mod narration;
mod recording;
mod screen;
