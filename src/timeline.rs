//! A session's latest events, numbered, for those who watch it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::{Mutex, MutexGuard};
use prost::Message;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

pub use crate::api::proto::WatchEventsResponse as Event;
use crate::compression::Compressed;
use crate::limits;
use crate::secrets::Redactor;
use crate::words::shorten;

const TEXT_CHARACTERS: usize = 1000;
pub const URL_CHARACTERS: usize = 2000;
const IDLE_BYTES: usize = 3000;
/// The store learns the last number at least once in this many events.
const MILESTONE: u32 = 10_000;
/// A daemon goes on this far above the last number that the store has, so that none is used twice.
pub const RESTART_MARGIN: u32 = 10 * MILESTONE;

#[derive(Default)]
pub struct Timeline {
    kept: Mutex<Kept>,
    added: Notify,
    /// Each stream of its events holds a clone.
    streams: Arc<()>,
    /// The last number, or another count in the session's record, needs storing.
    pub milestone: Notify,
    /// The session has closed.
    pub ended: CancellationToken,
}

#[derive(Default)]
struct Kept {
    /// They are encoded, which takes a fraction of the room.
    events: VecDeque<Vec<u8>>,
    /// It has the events from `shrink` until they are next needed.
    packed: Option<Compressed>,
    last_sequence: u32,
    running: Running,
    /// The latest action that has failed, until a changing one succeeds.
    failure: Option<Box<Event>>,
    /// The number after which this daemon's events begin.
    resumed_at: u32,
}

#[derive(Message)]
struct Events {
    #[prost(bytes = "vec", repeated, tag = 1)]
    events: Vec<Vec<u8>>,
}

/// The action under way.
#[derive(Default)]
pub struct Running {
    /// The number of the event of its start.
    pub sequence: u32,
    pub correlation_id: String,
    pub tab_id: u32,
}

impl Event {
    pub(crate) fn new(kind: &str, tab_id: u32, text: impl Into<String>) -> Self {
        Self { r#type: kind.into(), tab_id, text: text.into(), ..Self::default() }
    }
}

impl Timeline {
    /// Numbers and keeps an event, and returns its number. A receipt in it must be redacted already.
    pub fn publish(&self, mut event: Event, redactor: Option<&Redactor>) -> u32 {
        if let Some(redactor) = redactor {
            let dialog = event.dialog.iter_mut().map(|dialog| &mut dialog.text);
            let download = event.download.iter_mut().flat_map(|download| [&mut download.name, &mut download.url]);
            let texts = [&mut event.text, &mut event.url].into_iter().chain(dialog).chain(download);
            texts.for_each(|text| redactor.redact(text));
        }
        if event.text.len() > TEXT_CHARACTERS || event.text.contains(['\n', '\r']) {
            event.text = shorten(&event.text, TEXT_CHARACTERS).replace("\r\n", " ").replace(['\n', '\r'], " ");
        }
        event.time = Some(SystemTime::now().into());
        let sequence = {
            let kept = &mut *self.with_events();
            kept.last_sequence = kept.last_sequence.saturating_add(1);
            event.sequence = kept.last_sequence;
            if event.correlation_id.is_empty() {
                event.correlation_id.clone_from(&kept.running.correlation_id);
            }
            kept.note_outcome(&event);
            if kept.events.len() == limits::EVENTS {
                kept.events.pop_front();
            }
            kept.events.push_back(event.encode_to_vec());
            kept.last_sequence
        };
        self.added.notify_waiters();
        if sequence % MILESTONE == 0 {
            self.milestone.notify_one();
        }
        sequence
    }

    /// It counts as watched while the result lives.
    pub fn begin_watching(&self) -> impl Send + use<> {
        self.streams.clone()
    }

    pub fn is_watched(&self) -> bool {
        Arc::strong_count(&self.streams) > 1
    }

    /// Returns the one before.
    pub fn set_running(&self, running: Running) -> Running {
        std::mem::replace(&mut self.kept.lock().running, running)
    }

    /// The tab of the action under way, or zero.
    pub fn running_tab(&self) -> u32 {
        self.kept.lock().running.tab_id
    }

    pub fn last_sequence(&self) -> u32 {
        self.kept.lock().last_sequence
    }

    pub fn last_failure(&self) -> String {
        self.kept.lock().failure.as_ref().map(|failure| failure.text.clone()).unwrap_or_default()
    }

    /// The events after this number, as far as they are kept.
    pub fn since(&self, sequence: u32) -> Vec<Arc<Event>> {
        let kept = self.with_events();
        let count = kept.events.len().min(kept.last_sequence.saturating_sub(sequence) as usize);
        kept.events.range(kept.events.len() - count..).map(|event| decoded(event)).collect()
    }

    /// Keeps only the latest events, for a session that may now be idle for a day.
    pub fn shrink(&self) {
        let kept = &mut *self.with_events();
        let mut events = std::mem::take(&mut kept.events);
        let sums = events.iter().rev().scan(0, |bytes, event| {
            *bytes += event.len();
            Some(*bytes)
        });
        let count = sums.take_while(|bytes| *bytes <= IDLE_BYTES).count();
        let latest = Events { events: events.split_off(events.len() - count).into() };
        kept.packed = Some(Compressed::of(&latest.encode_to_vec()));
    }

    /// It may be called only before the first event.
    pub fn count_on_from(&self, last_sequence: u32) {
        let kept = &mut *self.kept.lock();
        (kept.last_sequence, kept.resumed_at) = (last_sequence, last_sequence);
    }

    /// Waits for the event that follows this number, or gives a gap if that one is not kept.
    pub async fn next_after(&self, after: u32) -> Arc<Event> {
        loop {
            let added = self.added.notified();
            if let Some(event) = self.with_events().after(after) {
                return event;
            }
            added.await;
        }
    }

    fn with_events(&self) -> MutexGuard<'_, Kept> {
        let mut kept = self.kept.lock();
        if let Some(packed) = kept.packed.take() {
            kept.events = Events::decode(&packed.expand()[..]).expect("we encoded it").events.into();
        }
        kept
    }
}

impl Kept {
    fn note_outcome(&mut self, event: &Event) {
        let is_around_failure =
            self.failure.as_ref().is_some_and(|step| step.parent_sequence == event.started_sequence);
        match event.r#type.as_str() {
            "action_failed" if !(is_around_failure && event.action_name == "batch") => {
                self.failure = Some(event.clone().into())
            }
            "action_finished" if event.receipt.is_some() => self.failure = None,
            _ => {}
        }
    }

    fn after(&self, after: u32) -> Option<Arc<Event>> {
        let last_lost = self.last_sequence.saturating_sub(self.events.len() as u32);
        let text = if after > self.last_sequence {
            format!("this session has had no event {after}; its events follow from the oldest that it has")
        } else if after < last_lost && last_lost == self.resumed_at {
            "the daemon restarted or the session moved, and its events from before that are not kept".into()
        } else if after < last_lost {
            format!("the events after {after} and up to {last_lost} are no longer kept")
        } else {
            return self.events.get((after - last_lost) as usize).map(|event| decoded(event));
        };
        Some(Arc::new(Event {
            sequence: last_lost,
            time: Some(SystemTime::now().into()),
            ..Event::new("gap", 0, text)
        }))
    }
}

fn decoded(event: &[u8]) -> Arc<Event> {
    Event::decode(event).expect("we encoded it").into()
}
