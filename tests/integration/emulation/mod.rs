//! What a session passes for: its device, its place, its time and its keys.

mod clock;
mod devices;
mod keys;
mod settings;
