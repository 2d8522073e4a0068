//! Tabs and frames: what is known of them, and how to load, find, point, type and capture.

mod capture;
mod closed_roots;
mod context;
mod downloads;
mod drag;
mod events;
mod follow;
mod frame;
mod gesture;
mod interactive;
mod interception;
mod keyboard;
mod keys;
mod navigation;
mod network;
mod pointer;
mod script;
mod search;
mod settings;
mod setup;
mod state;
mod survey;
mod tab;
mod upload;

pub use capture::{Area, ImageFormat, Shot};
pub use context::Context;
pub use gesture::Acted;
pub use keyboard::Typing;
pub use keys::{Chord, Modifiers};
pub use navigation::{Destination, Until};
pub use pointer::{Button, Click, Point, Target};
pub use script::ScriptWorld;
pub use search::Search;
pub use settings::{Settings, checked_viewport};
pub use tab::Tab;
