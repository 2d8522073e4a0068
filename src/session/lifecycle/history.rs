//! The last events of sessions that have ended, so that a link to one still shows what went wrong.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::session::handle::Session;
use crate::timeline::Event;

const SESSIONS: usize = 20;
const EVENTS: usize = 200;
const KEPT_FOR: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct History(Mutex<VecDeque<Arc<EndedSession>>>);

pub struct EndedSession {
    id: String,
    pub at: SystemTime,
    pub has_expired: bool,
    pub last_failure: String,
    pub events: Vec<Arc<Event>>,
}

impl History {
    /// When it is full, a session that did not end in a failure goes first.
    pub(super) fn add(&self, session: &Session, has_expired: bool) {
        let (timeline, ended) = (&session.watchers.timeline, &mut *self.0.lock());
        ended.retain(|earlier| earlier.id != session.id && earlier.is_recent());
        if ended.len() == SESSIONS {
            ended.remove(ended.iter().position(|earlier| earlier.last_failure.is_empty()).unwrap_or(0));
        }
        let events = timeline.since(timeline.last_sequence().saturating_sub(EVENTS as u32));
        let (id, last_failure) = (session.id.clone(), timeline.last_failure());
        ended.push_back(EndedSession { id, at: SystemTime::now(), has_expired, last_failure, events }.into());
    }

    pub fn find(&self, id: &str) -> Option<Arc<EndedSession>> {
        self.0.lock().iter().find(|ended| ended.id == id && ended.is_recent()).cloned()
    }
}

impl EndedSession {
    fn is_recent(&self) -> bool {
        self.at.elapsed().unwrap_or_default() < KEPT_FOR
    }
}
