//! What has happened since the running action began, or else since the last one ended.

use std::ops::Deref;

use super::{Features, Tick};

/// How many of each kind of event a receipt lists.
const MOST_LISTED: usize = 10;

#[derive(Default)]
pub struct ActionRecord {
    /// What each feature has seen of the action.
    pub features: Features,
    since: Tick,
    acting_frame: Option<String>,
    notes: Listed<String>,
}

/// A list for a receipt. Once it is full, it takes no more.
pub struct Listed<T>(Vec<T>);

impl ActionRecord {
    pub fn new(since: Tick) -> Self {
        Self { since, ..Self::default() }
    }

    /// When the action began, or zero between actions.
    pub fn since(&self) -> Tick {
        self.since
    }

    /// The frame that holds the action's element.
    pub fn acting_frame(&self) -> Option<&str> {
        self.acting_frame.as_deref()
    }

    pub fn set_acting_frame(&mut self, frame: &str) {
        self.acting_frame = Some(frame.into());
    }

    pub fn add_note(&mut self, note: impl Into<String>) {
        self.notes.add(note.into());
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        self.notes.take()
    }
}

impl<T> Listed<T> {
    pub fn add(&mut self, item: T) {
        if self.0.len() < MOST_LISTED {
            self.0.push(item);
        }
    }

    pub fn take(&mut self) -> Vec<T> {
        std::mem::take(&mut self.0)
    }
}

impl<T> Default for Listed<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Listed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}
