//! The HAR and the trace that a session may be recording. They share its requests.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

use crate::exchange::{Exchange, KeptBody};
use crate::har::Recording;
use crate::trace::Trace;

#[derive(Clone, Default)]
pub struct Recordings {
    pub har: Option<Recording>,
    pub trace: Option<Box<Trace>>,
}

impl Recordings {
    pub fn is_any(&self) -> bool {
        self.har.is_some() || self.trace.is_some()
    }

    /// Whether any has room for it.
    pub fn add(&mut self, exchange: &Arc<Mutex<Exchange>>) -> bool {
        self.each().fold(false, |is_added, recording| recording.add(exchange) | is_added)
    }

    pub fn count_head(&mut self, bytes: usize) {
        self.each().for_each(|recording| recording.count_head(bytes));
    }

    /// Counts a request's body, and tells whether any has room for it.
    pub fn admits(&mut self, bytes: usize) -> bool {
        self.each().fold(false, |fits, recording| recording.admits(bytes) | fits)
    }

    /// A trace's viewer runs no script and plays nothing.
    pub fn wants_body(&self, resource_type: &str) -> bool {
        self.har.is_some() || (self.trace.is_some() && !["script", "media"].contains(&resource_type))
    }

    pub fn keep(&mut self, body: Bytes) -> KeptBody {
        let in_trace = self.trace.as_mut().map(|trace| trace.requests.share(body.clone()));
        let bytes = body.len();
        self.har.as_mut().map(|har| har.keep(body)).or(in_trace).unwrap_or(KeptBody::TooLarge(bytes))
    }

    fn each(&mut self) -> impl Iterator<Item = &mut Recording> {
        self.har.iter_mut().chain(self.trace.iter_mut().map(|trace| &mut trace.requests))
    }
}
