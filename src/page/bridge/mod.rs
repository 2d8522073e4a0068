//! Typed calls into the page, and typed signals out of it. `src/injected/bridge.d.ts` is generated from these types.

mod busy;
pub mod calls;
pub mod clipboard;
mod closed_roots;
mod frames;
mod library;
pub mod operations;
mod outline;
mod readings;
mod remote;
mod reports;
pub mod scripts;
pub mod signals;
mod types;
#[cfg(test)]
mod typescript;

pub use busy::{
    BUSY_FRAME_TIMEOUT, answers_within, forget_passed_over, has_passed_over, passed_over, unless_busy, unless_silent,
};
pub use closed_roots::open_closed_roots;
pub use frames::{FrameReading, Framed, across_frames, introduce_children, introduce_listeners, to_main_frame};
pub use library::{
    PageCall, block_input, call, call_on, evaluate, is_world_gone, next_frame, post, stand_down, stand_down_frame,
    unblock_input,
};
pub use outline::{Detail, Edges, FieldOf, Item, Line, Outline, Scroll, rectangle};
pub use readings::*;
pub use remote::{Evaluated, ExceptionDetails, Remote};
pub use reports::*;
pub use types::*;
