//! The part of a relay that Chrome's connection and the contexts call. It queues what they tell, and answers at once.

use std::collections::{HashMap, VecDeque};

use futures_util::future::{BoxFuture, FutureExt};
use serde_json::Value;
use tokio::sync::watch;

use super::queue;
use crate::chrome::{CallError, Event, Tap};
use crate::page::devtools::{Client, ClientSetup};

/// A tab may be set up before it is asked after, so the newest are kept.
const REMEMBERED_SETUPS: usize = 512;

pub enum Incoming {
    Message(String),
    Missed(u64, CallError),
    DownloadBegun { context_id: String, params: Value },
    DownloadProgress { context_id: String, params: Value },
}

pub struct Inbox {
    queue: queue::Sender<Incoming>,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    pauses_new_tabs: bool,
    setups: VecDeque<(String, ClientSetup)>,
    /// The target of each of the client's sessions that has the domain `Page` on.
    listening: HashMap<String, String>,
}

impl Inbox {
    pub fn new(queue: queue::Sender<Incoming>) -> Self {
        Self { queue, state: Default::default() }
    }

    pub fn pause_new_tabs(&self, pauses: bool) {
        self.state.send_modify(|state| state.pauses_new_tabs = pauses);
    }

    pub fn note_setup(&self, target_id: &str, stage: ClientSetup) {
        self.state.send_modify(|state| {
            state.setups.truncate(REMEMBERED_SETUPS - 1);
            state.setups.push_front((target_id.into(), stage));
        });
    }

    /// The tab no longer waits for this client.
    pub fn resume(&self, target_id: &str) {
        self.note_setup(target_id, ClientSetup::Applied);
    }

    pub fn listen_to_dialogs(&self, session: &str, target_id: &str) {
        self.state.send_modify(|state| drop(state.listening.insert(session.into(), target_id.into())));
    }

    /// Returns whether it had been listening.
    pub fn stop_listening(&self, session: &str) -> bool {
        self.state.send_if_modified(|state| state.listening.remove(session).is_some())
    }
}

impl Tap for Inbox {
    fn take(&self, message: &str) {
        self.queue.push(Incoming::Message(message.into()), message.len());
    }

    fn miss(&self, id: u64, error: &CallError) {
        self.queue.push(Incoming::Missed(id, error.clone()), size_of::<Incoming>());
    }
}

impl Client for Inbox {
    fn until(&self, target_id: &str, stage: ClientSetup) -> Option<BoxFuture<'static, ()>> {
        let (mut state, target_id) = (self.state.subscribe(), target_id.to_owned());
        let pauses = state.borrow().pauses_new_tabs;
        let reached = async move {
            let is_it = |(id, reached): &(String, ClientSetup)| *id == target_id && *reached >= stage;
            let _ = state.wait_for(|state| !state.pauses_new_tabs || state.setups.iter().any(is_it)).await;
        };
        pauses.then(|| reached.boxed())
    }

    fn answers_dialogs(&self, target_id: &str) -> bool {
        self.state.borrow().listening.values().any(|target| target == target_id)
    }

    fn hear_download(&self, context_id: &str, event: &Event) {
        let (context_id, params) = (context_id.into(), event.read().unwrap_or_default());
        let incoming = match event.method {
            "Browser.downloadWillBegin" => Incoming::DownloadBegun { context_id, params },
            _ => Incoming::DownloadProgress { context_id, params },
        };
        self.queue.push(incoming, event.bytes());
    }
}
