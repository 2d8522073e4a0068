//! A session's latest events, numbered, for those who watch it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use tokio::sync::Notify;

pub use crate::api::proto::WatchEventsResponse as Event;
use crate::limits;
use crate::secrets::Redactor;
use crate::words::shorten;

const TEXT_CHARACTERS: usize = 1000;

#[derive(Default)]
pub struct Timeline {
    kept: Mutex<Kept>,
    added: Notify,
}

#[derive(Default)]
struct Kept {
    events: VecDeque<Arc<Event>>,
    last_sequence: u32,
    /// The running action's.
    correlation_id: String,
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
            let kept = &mut *self.kept.lock();
            kept.last_sequence = kept.last_sequence.saturating_add(1);
            event.sequence = kept.last_sequence;
            if event.correlation_id.is_empty() {
                event.correlation_id.clone_from(&kept.correlation_id);
            }
            if kept.events.len() == limits::EVENTS {
                kept.events.pop_front();
            }
            kept.events.push_back(Arc::new(event));
            kept.last_sequence
        };
        self.added.notify_waiters();
        sequence
    }
}
