//! The results of a session's latest calls by `request_id`, so that a repeat does not act again.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use crate::api::{Action, Reply};
use crate::error::{Error, Input, Result};
use crate::limits;
use crate::words::quote;

/// The older results give way beyond this. Their ids stay, and still do not act twice.
const KEPT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Memory {
    entries: VecDeque<Entry>,
    hasher: RandomState,
}

pub struct Key {
    id: String,
    parameters: u64,
    changes_page: bool,
}

struct Entry {
    key: Key,
    result: Option<Result<Reply>>,
    bytes: usize,
}

pub enum Remembered {
    Result(Box<Result<Reply>>),
    /// The call has to run. It has a key if it has an id.
    Nothing(Option<Key>),
}

impl Memory {
    pub fn look_up(&self, action: &mut Action) -> Remembered {
        let id = action.options().request_id.clone();
        if id.is_empty() {
            return Remembered::Nothing(None);
        }
        let key = Key { id, parameters: self.fingerprint(action), changes_page: action.changes_page() };
        let Some(entry) = self.entries.iter().rfind(|entry| entry.key.id == key.id) else {
            return Remembered::Nothing(Some(key));
        };
        Remembered::Result(Box::new(match &entry.result {
            _ if entry.key.parameters != key.parameters => Err(Error::invalid(format!(
                "request_id {} was used with other parameters. Give each call its own",
                quote(&key.id)
            ))),
            Some(result) => result.clone(),
            None if !key.changes_page => return Remembered::Nothing(Some(key)),
            None => Err(Error {
                input: Input::Sent,
                ..Error::limit("this call has run already, and its result was too large to keep")
            }),
        }))
    }

    pub fn remember(&mut self, key: Option<Key>, result: &Result<Reply>) {
        let Some(key) = key.filter(|_| !result.as_ref().is_err_and(|error| error.input == Input::NotSent)) else {
            return;
        };
        self.entries.retain(|entry| entry.key.id != key.id);
        if self.entries.len() == limits::REMEMBERED_REQUESTS {
            self.entries.pop_front();
        }
        // Small results always stay; together they cannot weigh much.
        const SMALL: usize = KEPT_BYTES / limits::REMEMBERED_REQUESTS;
        let bytes = result.as_ref().map_or(0, Reply::encoded_len);
        let mut total = bytes;
        for entry in self.entries.iter_mut().rev().filter(|entry| entry.bytes > SMALL) {
            total += entry.bytes;
            if total > KEPT_BYTES {
                (entry.result, entry.bytes) = (None, 0);
            }
        }
        self.entries.push_back(Entry { key, result: Some(result.clone()), bytes });
    }

    /// A retry may have less time left or a new correlation id, and is still the same call.
    fn fingerprint(&self, action: &mut Action) -> u64 {
        let options = action.options().clone();
        *action.options_mut() =
            crate::api::proto::Options { timeout_ms: 0, correlation_id: String::new(), ..options.clone() };
        let fingerprint = self.hasher.hash_one((action.name(), action.encode_request()));
        *action.options_mut() = options;
        fingerprint
    }
}
