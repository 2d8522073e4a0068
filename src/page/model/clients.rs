//! The DevTools clients that drive a context beside us.

use std::sync::{Arc, Weak};

use futures_util::future::BoxFuture;

use super::Features;
use crate::chrome::Event;

/// How far the commands have come with which a client sets a new tab up.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum ClientSetup {
    Sent,
    /// Chrome has answered them, or the client will send none.
    Applied,
}

/// Its methods run under the context's lock, so they must not call the context.
pub trait Client: Send + Sync {
    /// Ends when a new tab's set-up has come so far. There is nothing to wait for if the client sets none up.
    fn until(&self, target_id: &str, stage: ClientSetup) -> Option<BoxFuture<'static, ()>>;

    fn answers_dialogs(&self, target_id: &str) -> bool;

    /// A download's beginning is always this context's, but its progress may be any context's.
    fn hear_download(&self, context_id: &str, event: &Event);
}

#[derive(Default)]
pub struct Clients(pub Vec<Weak<dyn Client>>);

pub fn clients(of_context: &mut Features) -> Vec<Arc<dyn Client>> {
    of_context.get::<Clients>().0.iter().filter_map(Weak::upgrade).collect()
}
