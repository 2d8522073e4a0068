//! Tabs and frames: what is known of them, and how to load, find, point, type and capture.

mod bridge;
mod events;
mod find;
mod input;
mod model;
mod navigation;
mod network;
mod outcome;
mod read;
mod script;
mod storage;
mod targets;
mod watch;

pub use bridge::operation::Operation;
pub use find::search::Search;
pub use input::gesture::Acted;
pub use input::key_table::{Chord, Modifiers};
pub use input::keyboard::Typing;
pub use input::person::{HeldInput, Stroke};
pub use input::pointer::{Button, Click, Point, Target};
pub use model::context::Context;
pub use model::settings::{Settings, checked_viewport};
pub use model::tab::Tab;
pub use navigation::{Destination, Until};
pub use read::scan::{Detail, Item, Line, Scan, Scope, Scroll, rectangle};
pub use script::ScriptWorld;
pub use storage::{Tabs, Thoroughness};
pub use watch::screencast::ViewerOptions;
pub use watch::screenshot::{Area, ImageFormat, Shot};
pub use watch::watchers::Watchers;
