//! The results of a session's latest calls by `request_id`, so that a repeat does not act again, also
//! after the daemon has died.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::OptionFuture;
use parking_lot::Mutex;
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

/// The default one keeps nothing in the store, and so serves only actions that pass the queue or need no session.
#[derive(Default)]
pub struct RequestIds {
    known: Mutex<Known>,
    stored: Option<(Arc<Store>, Claim)>,
}

#[derive(Default)]
struct Known {
    entries: VecDeque<Entry>,
    last_number: i64,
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
    /// It is absent until it has succeeded.
    #[prost(message, tag = 4)]
    result: Option<StepResult>,
    #[prost(int64, tag = 5)]
    number: i64,
}

struct Entry {
    call: StoredCall,
    result: Option<Result<Reply>>,
    bytes: usize,
}

impl RequestIds {
    pub fn stored_in(store: Arc<Store>, claim: Claim) -> Self {
        Self { known: Mutex::default(), stored: Some((store, claim)) }
    }

    /// Leaves the calls to the store, until `recall`.
    pub fn forget(&self) {
        self.known.lock().entries = VecDeque::new();
    }

    /// Takes over what the store knows.
    pub async fn recall(&self) -> Result<()> {
        let Some((store, claim)) = &self.stored else { return Ok(()) };
        for (number, stored) in store.requests(claim).await? {
            let mut call = StoredCall::decode(stored.as_slice())
                .map_err(|error| Error::new(Reason::StoreFailed, error.to_string()))?;
            let unknown = || Error {
                input: Input::Unknown,
                ..Error::new(
                    Reason::BrowserCrashed,
                    "this call began before the daemon restarted or the session was suspended, and its result is not \
                     known. It was not run again",
                )
            };
            let result = Some(call.result.take().and_then(|result| result.reply).ok_or_else(unknown));
            let known = &mut *self.known.lock();
            known.entries.push_back(Entry { call, result, bytes: 0 });
            known.last_number = known.last_number.max(number);
        }
        Ok(())
    }

    /// Runs the action, unless its `request_id` has a result already. `run` gets the call if it has an id, and fails
    /// if it could not even begin.
    pub async fn once<Running: Future<Output = Result<Result<Reply>>>>(
        &self,
        mut action: Action,
        run: impl FnOnce(Action, Option<StoredCall>) -> Running,
    ) -> Result<Result<Reply>> {
        let call = self.identify(&mut action);
        if let Some(result) = call.as_ref().and_then(|call| self.known.lock().result_of(call)) {
            return Ok(result);
        }
        let result = run(action, call.clone()).await?;
        if let Some(call) = call {
            self.remember(call, &result).await;
        }
        Ok(result)
    }

    /// Writes down that a call is about to act.
    pub async fn announce(&self, call: &StoredCall) -> Result<()> {
        match self.stored.as_ref().filter(|_| call.acts) {
            Some((store, claim)) => store.put_request(claim, call.number, &call.encode_to_vec()).await,
            None => Ok(()),
        }
    }

    fn identify(&self, action: &mut Action) -> Option<StoredCall> {
        let id = Some(action.options().request_id.clone()).filter(|id| !id.is_empty())?;
        let (acts, parameters) = (action.description().has_effect(), fingerprint(action));
        let known = &mut *self.known.lock();
        known.last_number += 1;
        Some(StoredCall { id, parameters, acts, result: None, number: known.last_number })
    }

    async fn remember(&self, call: StoredCall, result: &Result<Reply>) {
        if result.as_ref().is_err_and(|error| error.input == Input::NotSent) {
            // If this fails, a repeat after a restart is refused, which is the safe side.
            if let Some((store, claim)) = self.stored.as_ref().filter(|_| call.acts) {
                let _ = store.delete_request(claim, call.number).await;
            }
            return;
        }
        let bytes = result.as_ref().map_or(0, Reply::encoded_len);
        let reply = result.as_ref().ok().filter(|_| call.acts && bytes <= SMALL_BYTES).cloned();
        let answered =
            reply.map(|reply| StoredCall { result: Some(StepResult { reply: Some(reply) }), ..call.clone() });
        let forgotten = self.known.lock().add(Entry { call, result: Some(result.clone()), bytes });
        if let Some((store, claim)) = self.stored.clone().filter(|_| answered.is_some() || forgotten.is_some()) {
            // The caller need not wait: until this is written, a repeat is refused and not run.
            tokio::spawn(async move {
                if let Some(call) = answered {
                    store.put_request(&claim, call.number, &call.encode_to_vec()).await?;
                }
                OptionFuture::from(forgotten.map(|number| store.delete_request(&claim, number))).await.transpose()
            });
        }
    }
}

impl Known {
    /// `None` if the call has to run.
    fn result_of(&self, call: &StoredCall) -> Option<Result<Reply>> {
        let entry = self.entries.iter().rfind(|entry| entry.call.id == call.id)?;
        if entry.call.parameters != call.parameters {
            let problem =
                format!("request_id {} was used with other parameters. Give each call its own", quote(&call.id));
            return Some(Err(Error::invalid(problem)));
        }
        let too_large = "this call has run already, and its result was too large to keep";
        entry.result.clone().or_else(|| call.acts.then(|| Err(Error { input: Input::Sent, ..Error::limit(too_large) })))
    }

    /// Returns the number of a stored call that has had to give way.
    fn add(&mut self, new: Entry) -> Option<i64> {
        self.entries.retain(|entry| entry.call.id != new.call.id);
        // Reads have room of their own, so that they never push out a call that must not act twice.
        let is_alike = |entry: &Entry| entry.call.acts == new.call.acts;
        let is_full = self.entries.iter().filter(|entry| is_alike(entry)).count() >= limits::REMEMBERED_REQUESTS;
        let oldest = self.entries.iter().position(is_alike).filter(|_| is_full);
        let forgotten = oldest.and_then(|index| self.entries.remove(index)).filter(|entry| entry.call.acts);
        let mut total = new.bytes;
        for entry in self.entries.iter_mut().rev().filter(|entry| entry.bytes > SMALL_BYTES) {
            total += entry.bytes;
            if total > KEPT_BYTES {
                (entry.result, entry.bytes) = (None, 0);
            }
        }
        self.entries.push_back(new);
        forgotten.map(|entry| entry.call.number)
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
