//! A context, its tabs and their frames: what is known of them, and the handles to them. Nothing here knows a feature.

mod clients;
mod context;
mod features;
mod frame;
mod frame_state;
mod prompts;
mod record;
mod refs;
mod state;
mod tab;
mod tab_state;
mod tabs;
mod workers;

pub use clients::{Client, ClientSetup, Clients, clients};
pub use context::Context;
pub use features::Features;
pub use frame::Frame;
pub use frame_state::{Commit, FrameState, Isolated, Progress, Source, World, WorldKind};
pub use prompts::{Asker, Challenge, DialogOpening, OpenDialog, OpenPrompt};
pub use record::{ActionRecord, Listed};
pub use refs::{ref_of, resolve_ref, stale};
pub use state::{State, TabEvent, Tick};
pub use tab::Tab;
pub use tab_state::{Phase, TabState, TargetKind};
pub use tabs::Tabs;
pub use workers::Workers;
