//! The pointer, the keyboard and files.

mod click;
mod drag;
mod guard;
mod key_table;
mod keyboard;
mod person;
mod pointer;
pub mod prompts;
mod routine;
mod upload;

pub use click::{Click, Target, click, set_checked};
pub(super) use drag::on_drag_intercepted;
pub use drag::{Destination, drag};
pub use guard::operate;
pub use key_table::{Chord, ForeignKey, Modifiers};
pub use keyboard::{Typing, fill, press, type_text};
pub use person::{HeldInput, PersonInput, Stroke, prepare_shortcut, prepare_strokes};
pub use pointer::Button;
pub(super) use pointer::on_commit;
pub use routine::{scroll, select};
pub use upload::{check_files, upload};
