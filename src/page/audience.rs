//! What a session shows to those who watch it. It outlives the session's contexts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Context;
use crate::timeline::{Event, Timeline};

#[derive(Default)]
pub struct Audience {
    pub timeline: Timeline,
    viewers: AtomicUsize,
}

impl Context {
    pub fn set_audience(&self, audience: Arc<Audience>) {
        self.state().audience = audience;
    }

    /// Whether someone watches or records the screen.
    #[allow(dead_code)]
    pub fn is_watched(&self) -> bool {
        self.state().audience.viewers.load(Ordering::Relaxed) > 0
    }

    /// Tells the watchers and the recording of a new caption; `""` for none.
    #[allow(dead_code)]
    pub fn publish_subtitle(&self, text: &str) {
        let state = self.state();
        state.audience.timeline.publish(Event::new("subtitle", state.active, text), state.redactor.as_deref());
    }
}
