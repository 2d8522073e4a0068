//! What a session shows to those who watch it. It outlives the session's contexts.

use std::sync::{Arc, Weak};

use tokio::sync::watch;

use super::recording::{Recorder, Source};
use super::screencast::Screen;
use crate::page::model::Context;
use crate::timeline::Timeline;

#[derive(Default)]
pub struct Watchers {
    pub timeline: Arc<Timeline>,
    pub screen: Arc<Screen>,
    pub recorder: Recorder,
    context: watch::Sender<Weak<Context>>,
}

impl Watchers {
    /// From now on the events and the pictures come from this context.
    pub fn follow(&self, context: &Arc<Context>) {
        context.state().set_timeline(self.timeline.clone());
        self.context.send_replace(Arc::downgrade(context));
    }

    /// Serves the screen's viewers from whichever context the session has. Never ends.
    pub async fn cast(&self) {
        let mut contexts = self.context.subscribe();
        loop {
            let context = contexts.borrow_and_update().upgrade();
            if let Some(context) = context {
                tokio::select! { () = context.loss() => self.screen.blank(), () = self.screen.cast(&context) => {} }
            }
            let _ = contexts.changed().await;
        }
    }

    pub fn recording_source(&self) -> Source {
        Source { screen: self.screen.clone(), context: self.context.subscribe(), ended: self.timeline.ended.clone() }
    }
}
