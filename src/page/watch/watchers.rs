//! What a session shows to those who watch it. It outlives the session's contexts.

use std::sync::{Arc, Weak};

use tokio::sync::watch;

use super::recording::{Recorder, Source};
use super::screencast::Screen;
use super::tracing::Camera;
use crate::page::model::Context;
use crate::timeline::Timeline;

#[derive(Default)]
pub struct Watchers {
    pub timeline: Arc<Timeline>,
    pub screen: Arc<Screen>,
    pub recorder: Recorder,
    pub camera: Camera,
    context: watch::Sender<Weak<Context>>,
}

impl Watchers {
    /// From now on the events and the pictures come from this context.
    pub fn follow(&self, context: &Arc<Context>) {
        context.state().set_timeline(self.timeline.clone());
        self.context.send_replace(Arc::downgrade(context));
    }

    /// Lets go of the context, so that it can end.
    pub fn follow_none(&self) {
        self.screen.blank();
        self.context.send_replace(Weak::new());
    }

    /// It changes whenever the session gets or gives up a context.
    pub fn contexts(&self) -> watch::Receiver<Weak<Context>> {
        self.context.subscribe()
    }

    pub fn is_watched(&self) -> bool {
        self.screen.is_watched() || self.timeline.is_watched() || self.recorder.is_recording()
    }

    /// Serves the screen's viewers from this context until it is lost.
    pub async fn cast(&self, context: &Context) {
        tokio::select! { () = context.loss() => self.screen.blank(), () = self.screen.cast(context) => {} }
    }

    pub fn recording_source(&self) -> Source {
        Source { screen: self.screen.clone(), context: self.context.subscribe(), ended: self.timeline.ended.clone() }
    }
}
