//! Shows a session to a DevTools client, such as Playwright, as a browser of its own.
//!
//! Each client gets a DevTools session on the browser, over the pipe that we use too. One task passes its commands
//! to Chrome if they stay within its contexts, and passes back the replies and the events that are its own.

mod allowed;
mod auto_attach;
mod checks;
mod commands;
mod contexts;
mod downloads;
mod events;
mod inbox;
mod queue;
mod ranges;
mod relay;
mod replies;

pub use relay::{Access, Outbox, Relay};
