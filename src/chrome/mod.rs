//! Chrome processes and the DevTools connection to them. Nothing here knows of pages or protobuf.

mod browser;
mod connection;
mod discovery;
pub mod envelope;
mod launch;
mod memory;
mod pool;
pub mod protocol;
mod scratch;
mod wire;

pub use browser::{Browser, OLDEST_VERSION, PageLimits};
pub use connection::{CallError, Event, Link, Listener, Pending, Tap, TappedLink};
pub use discovery::find_chrome;
pub use launch::{Kind, LOOPBACK_HOSTS, Launch};
pub use pool::{ContextSlot, Pool, PoolConfig, Source};
pub use scratch::{Scratch, sweep};
pub use wire::replace_lone_surrogates;
