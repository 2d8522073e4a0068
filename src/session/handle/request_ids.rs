//! The results of a session's latest calls by `request_id`, so that a repeat does not act again, also
//! after the daemon has died.

use std::collections::VecDeque;
use std::sync::Arc;

use prost::Message;
use sha2::{Digest, Sha256};

use crate::api::proto::{Options, StepResult};
use crate::api::{Action, Reply};
use crate::error::{Error, Input, Reason, Result};
use crate::limits;
use crate::store::{Claim, Store};
use crate::words::quote;

/// The older results give way beyond this. Their ids stay, and still do not act twice.
const KEPT_BYTES: usize = 16 << 20;
/// Such results always stay, and only they are stored; together they cannot weigh much.
const SMALL_BYTES: usize = KEPT_BYTES / limits::REMEMBERED_REQUESTS;

pub struct RequestIds {
    entries: VecDeque<Entry>,
    last_number: i64,
    store: Arc<Store>,
    claim: Claim,
}

/// A call as the store has it. Its field numbers are part of the store's format.
#[derive(Clone, Message)]
pub struct StoredCall {
    #[prost(string, tag = 1)]
    id: String,
    #[prost(bytes = "vec", tag = 2)]
    parameters: Vec<u8>,
    #[prost(bool, tag = 3)]
    acts: bool,
    /// Absent until it has succeeded.
    #[prost(message, tag = 4)]
    result: Option<StepResult>,
    #[prost(int64, tag = 5)]
    number: i64,
}

struct Entry {
    key: StoredCall,
    result: Option<Result<Reply>>,
    bytes: usize,
}

pub enum Remembered {
    Result(Box<Result<Reply>>),
    /// The call has to run. It has a key if it has an id.
    Nothing(Option<Box<StoredCall>>),
}

impl RequestIds {
    pub fn new(store: Arc<Store>, claim: Claim) -> Self {
        Self { entries: VecDeque::new(), last_number: 0, store, claim }
    }

    /// Takes over what the daemon's last run knew.
    pub async fn recall(&mut self) -> Result<()> {
        for (number, stored) in self.store.requests(&self.claim).await? {
            let mut key = StoredCall::decode(stored.as_slice())
                .map_err(|error| Error::new(Reason::StoreFailed, error.to_string()))?;
            let unknown = || Error {
                input: Input::Unknown,
                ..Error::new(
                    Reason::BrowserCrashed,
                    "this call began before the daemon restarted, and its result is not known. It was not run again",
                )
            };
            let result = Some(key.result.take().and_then(|result| result.reply).ok_or_else(unknown));
            self.entries.push_back(Entry { key, result, bytes: 0 });
            self.last_number = number;
        }
        Ok(())
    }

    pub fn look_up(&mut self, action: &mut Action) -> Remembered {
        let id = action.options().request_id.clone();
        if id.is_empty() {
            return Remembered::Nothing(None);
        }
        self.last_number += 1;
        let acts = has_effect(action);
        let key =
            Box::new(StoredCall { id, parameters: fingerprint(action), acts, result: None, number: self.last_number });
        let Some(entry) = self.entries.iter().rfind(|entry| entry.key.id == key.id) else {
            return Remembered::Nothing(Some(key));
        };
        Remembered::Result(Box::new(match &entry.result {
            _ if entry.key.parameters != key.parameters => Err(Error::invalid(format!(
                "request_id {} was used with other parameters. Give each call its own",
                quote(&key.id)
            ))),
            Some(result) => result.clone(),
            None if !key.acts => return Remembered::Nothing(Some(key)),
            None => Err(Error {
                input: Input::Sent,
                ..Error::limit("this call has run already, and its result was too large to keep")
            }),
        }))
    }

    /// Writes down that a call is about to act.
    pub async fn announce(&self, key: &StoredCall) -> Result<()> {
        if key.acts { self.store.put_request(&self.claim, key.number, &key.encode_to_vec()).await } else { Ok(()) }
    }

    pub async fn remember(&mut self, key: StoredCall, result: &Result<Reply>) {
        if result.as_ref().is_err_and(|error| error.input == Input::NotSent) {
            // If this fails, a repeat after a restart is refused, which is the safe side.
            if key.acts {
                let _ = self.store.delete_request(&self.claim, key.number).await;
            }
            return;
        }
        self.entries.retain(|entry| entry.key.id != key.id);
        let is_full = self.entries.len() >= limits::REMEMBERED_REQUESTS;
        let forgotten = is_full
            .then(|| self.entries.pop_front())
            .flatten()
            .filter(|entry| entry.key.acts)
            .map(|entry| entry.key.number);
        let bytes = result.as_ref().map_or(0, Reply::encoded_len);
        let mut total = bytes;
        for entry in self.entries.iter_mut().rev().filter(|entry| entry.bytes > SMALL_BYTES) {
            total += entry.bytes;
            if total > KEPT_BYTES {
                (entry.result, entry.bytes) = (None, 0);
            }
        }
        let reply = result.as_ref().ok().filter(|_| key.acts && bytes <= SMALL_BYTES).cloned();
        if reply.is_some() || forgotten.is_some() {
            let stored =
                reply.map(|reply| StoredCall { result: Some(StepResult { reply: Some(reply) }), ..key.clone() });
            let (store, claim) = (self.store.clone(), self.claim.clone());
            // The caller need not wait: until this is written, a repeat is refused and not run.
            tokio::spawn(async move {
                if let Some(key) = stored {
                    store.put_request(&claim, key.number, &key.encode_to_vec()).await?;
                }
                futures_util::future::OptionFuture::from(forgotten.map(|number| store.delete_request(&claim, number)))
                    .await
                    .transpose()
            });
        }
        self.entries.push_back(Entry { key, result: Some(result.clone()), bytes });
    }
}

/// Whether running it twice may leave something else behind than running it once.
pub fn has_effect(action: &Action) -> bool {
    use Action::*;
    match action {
        ForkSession(_) | SaveState(_) | ImportState(_) | DeleteState(_) => true,
        ExportFlow(export) => export.clear || !export.path.is_empty(),
        other => other.changes_page(),
    }
}

/// A retry may have less time left or a new correlation id, and is still the same call.
fn fingerprint(action: &mut Action) -> Vec<u8> {
    let options = action.options().clone();
    *action.options_mut() = Options { timeout_ms: 0, correlation_id: String::new(), ..options.clone() };
    let fingerprint =
        Sha256::new().chain_update(action.name()).chain_update(action.encode_request()).finalize().to_vec();
    *action.options_mut() = options;
    fingerprint
}
