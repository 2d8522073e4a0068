//! Traces: what a session has done since StartTrace, within the limits, and the zip that Playwright's viewer opens.

mod film;
mod snapshots;
mod write;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::SystemTime;

use film::Film;
use serde_json::Value;
pub use snapshots::{Node, Snapshot};
use snapshots::{Packed, Packer};
pub use write::Written;

use crate::api::proto::{ConsoleMessage, Viewport, WatchScreenResponse as Picture};
use crate::har::Recording;
use crate::limits;
use crate::timeline::Event;

pub const FILE_NAME: &str = "trace.zip";
const MOST_PASSWORDS: usize = 200;
const CONSOLE_LINES: usize = 5000;
/// What an entry takes beside its texts.
const ENTRY_BYTES: usize = 1000;

#[derive(Clone)]
pub struct Trace {
    pub requests: Recording,
    began: SystemTime,
    viewport: Viewport,
    /// A failure is at the end. So when the newer half is full, it takes the older one's place.
    older: Vec<Arc<Entry>>,
    newer: Half,
    dropped_actions: usize,
    console: VecDeque<ConsoleMessage>,
    dropped_lines: usize,
    film: Film,
    /// A session forgets its old passwords, and never learns those that a person or a script has entered.
    passwords: Vec<String>,
}

#[derive(Clone, Default)]
struct Half {
    entries: Vec<Arc<Entry>>,
    bytes: usize,
    /// Snapshots refer only to those of their own half.
    packer: Packer,
}

struct Entry {
    action: TracedAction,
    snapshots: [Vec<Packed>; 2],
}

pub struct TracedAction {
    pub title: String,
    pub parameters: Value,
    pub began: SystemTime,
    pub ended: SystemTime,
    /// The event of its end, which holds no typed text.
    pub outcome: Event,
}

impl Trace {
    pub fn new(browser: String, viewport: Viewport) -> Self {
        let (older, newer, dropped_actions, console, dropped_lines, film, passwords) = Default::default();
        let (requests, began) = (Recording::new(browser), SystemTime::now());
        Self { requests, began, viewport, older, newer, dropped_actions, console, dropped_lines, film, passwords }
    }

    /// The snapshots are those of all frames, before the action and after it.
    pub fn add_action(&mut self, action: TracedAction, snapshots: [Vec<Snapshot>; 2]) {
        self.make_room();
        let packed = snapshots.map(|frames| frames.into_iter().map(|frame| self.newer.packer.pack(frame)).collect());
        let snapshot_bytes: usize = packed.iter().flat_map(|frames: &Vec<_>| frames).map(Packed::bytes).sum();
        let own_bytes = prost::Message::encoded_len(&action.outcome) + action.parameters.to_string().len();
        self.newer.bytes += ENTRY_BYTES + own_bytes + snapshot_bytes;
        self.newer.entries.push(Entry { action, snapshots: packed }.into());
    }

    pub fn add_console(&mut self, message: &ConsoleMessage) {
        if self.console.len() == CONSOLE_LINES {
            self.console.pop_front();
            self.dropped_lines += 1;
        }
        self.console.push_back(message.clone());
    }

    pub fn add_picture(&mut self, picture: Arc<Picture>) {
        self.film.add(picture);
    }

    pub fn add_password(&mut self, password: String) {
        if !self.passwords.contains(&password) {
            self.passwords.truncate(MOST_PASSWORDS - 1);
            self.passwords.insert(0, password);
        }
    }

    pub fn passwords(&self) -> &[String] {
        &self.passwords
    }

    fn make_room(&mut self) {
        if self.newer.bytes > limits::TRACE_BYTES / 2 {
            let dropped = std::mem::replace(&mut self.older, std::mem::take(&mut self.newer).entries);
            self.dropped_actions += dropped.len();
        }
    }
}
