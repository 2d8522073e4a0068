//! The requests that a session has made since StartHar, within the limits.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

use crate::exchange::{Exchange, KeptBody};
use crate::limits;
use crate::words::count;

#[derive(Clone, Default)]
pub struct Recording {
    /// Chrome's product and version.
    pub(super) browser: String,
    /// The log of requests goes on filling these in.
    exchanges: Vec<Arc<Mutex<Exchange>>>,
    /// How many requests came once it was full.
    left_out: usize,
    head_bytes: usize,
    body_bytes: usize,
    /// Those that `share` has kept.
    shared_bodies: HashSet<Bytes>,
}

impl Recording {
    pub fn new(browser: String) -> Self {
        Self { browser, ..Default::default() }
    }

    /// False if there is no room for it.
    pub fn add(&mut self, exchange: &Arc<Mutex<Exchange>>) -> bool {
        let has_room = self.exchanges.len() < limits::HAR_ENTRIES && self.head_bytes < limits::HAR_BYTES / 2;
        if has_room {
            self.exchanges.push(exchange.clone());
        } else {
            self.left_out += 1;
        }
        has_room
    }

    /// Counts URLs and headers, which large bodies must not crowd out.
    pub fn count_head(&mut self, bytes: usize) {
        self.head_bytes += bytes;
    }

    /// Counts a body of that size, if there is room for it.
    pub fn admits(&mut self, bytes: usize) -> bool {
        let fits = bytes <= limits::HAR_BODY_BYTES && self.body_bytes + bytes <= limits::HAR_BYTES;
        self.body_bytes += if fits { bytes } else { 0 };
        fits
    }

    pub fn keep(&mut self, body: Bytes) -> KeptBody {
        if self.admits(body.len()) { KeptBody::Whole(body) } else { KeptBody::TooLarge(body.len()) }
    }

    /// As `keep`, for a format that writes equal bodies once.
    pub fn share(&mut self, body: Bytes) -> KeptBody {
        if let Some(known) = self.shared_bodies.get(&body) {
            return KeptBody::Whole(known.clone());
        }
        let kept = self.keep(body.clone());
        self.shared_bodies.extend(matches!(kept, KeptBody::Whole(_)).then_some(body));
        kept
    }

    /// The requests as they are now.
    pub fn exchanges(&self) -> Vec<Exchange> {
        self.exchanges.iter().map(|exchange| exchange.lock().clone()).collect()
    }

    /// Tells how many requests came once it was full, if any did.
    pub fn gap(&self) -> Option<String> {
        (self.left_out > 0).then(|| format!("it was full, and lacks {}", count(self.left_out, "later request")))
    }
}
