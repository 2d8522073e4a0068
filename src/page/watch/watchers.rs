//! What a session shows to those who watch it. It outlives the session's contexts.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::recording::{Captions, Recording};
use super::screencast::Screen;
use crate::page::Context;
use crate::timeline::Timeline;

#[derive(Default)]
pub struct Watchers {
    pub timeline: Timeline,
    pub screen: Arc<Screen>,
    /// The session has closed.
    pub ended: CancellationToken,
    pub recording: tokio::sync::Mutex<Option<Recording>>,
    pub captions: Mutex<Captions>,
    context: watch::Sender<Weak<Context>>,
}

impl Watchers {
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

    /// Tells the recording, now or later, of the subtitle.
    pub fn set_caption(&self, text: &str) {
        self.captions.lock().set(text);
    }

    pub fn is_recording(&self) -> bool {
        self.recording.try_lock().map_or(true, |recording| recording.is_some())
    }

    pub fn context(&self) -> Option<Arc<Context>> {
        self.context.borrow().upgrade().filter(|context| !context.is_lost())
    }
}

impl Context {
    pub fn set_watchers(self: &Arc<Self>, watchers: Arc<Watchers>) {
        self.state().watchers = watchers.clone();
        watchers.context.send_replace(Arc::downgrade(self));
    }

    pub fn watchers(&self) -> Arc<Watchers> {
        self.state().watchers.clone()
    }

    pub fn active_tab_id(&self) -> u32 {
        self.state().active
    }

    /// Whether someone watches or records the screen.
    pub fn is_watched(&self) -> bool {
        self.state().watchers.screen.is_watched()
    }
}
