//! What is known of one browser context.

use std::sync::Arc;

use super::{ActionRecord, Context, Features, TabState, Tabs, TargetKind, Workers};
use crate::chrome::Link;
use crate::notices::Notices;
use crate::profile::{Profile, Settings};
use crate::timeline::{Event, Timeline};

/// Orders events against the start of an action.
pub type Tick = u64;

pub struct State {
    pub tabs: Tabs,
    pub workers: Workers,
    pub record: ActionRecord,
    /// What the next reply has to tell.
    pub notices: Notices,
    /// The state of each feature that lasts as long as the context.
    pub features: Features,
    profile: Arc<Profile>,
    /// The profile's settings as Chrome was last told of them.
    settings: Arc<Settings>,
    timeline: Arc<Timeline>,
    clock: Tick,
    /// How many signs there have been that something in a checkpoint has changed.
    changes: u64,
    saved_changes: u64,
}

/// The part of the state that an event from one tab may change.
pub struct TabEvent<'a> {
    pub tab: &'a mut TabState,
    pub record: &'a mut ActionRecord,
    pub features: &'a mut Features,
    pub tab_id: u32,
    /// The link that the event came through, which may be that of a frame or a worker.
    pub link: Link,
    pub now: Tick,
    pub context: &'a Arc<Context>,
    pub settings: &'a Settings,
    pub profile: &'a Profile,
    timeline: &'a Timeline,
    changes: &'a mut u64,
}

impl State {
    pub(super) fn new(profile: Arc<Profile>) -> Self {
        let (tabs, workers, record, notices, features, settings, timeline) = Default::default();
        Self {
            tabs,
            workers,
            record,
            notices,
            features,
            profile,
            settings,
            timeline,
            clock: 0,
            changes: 0,
            saved_changes: 0,
        }
    }

    pub fn now(&self) -> Tick {
        self.clock
    }

    pub fn tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    pub fn profile(&self) -> &Arc<Profile> {
        &self.profile
    }

    pub fn settings(&self) -> &Arc<Settings> {
        &self.settings
    }

    /// Returns the settings from before.
    pub fn set_profile(&mut self, profile: Arc<Profile>, settings: Arc<Settings>) -> Arc<Settings> {
        self.profile = profile;
        std::mem::replace(&mut self.settings, settings)
    }

    pub fn timeline(&self) -> &Arc<Timeline> {
        &self.timeline
    }

    /// Until a session takes the context, its events go to nobody.
    pub fn set_timeline(&mut self, timeline: Arc<Timeline>) {
        self.timeline = timeline;
    }

    /// Tells those who watch the session.
    pub fn publish(&self, event: Event) {
        self.timeline.publish(event, self.profile.redactor().as_deref());
    }

    /// Whether something that a checkpoint holds may have changed since the last capture.
    pub fn has_unsaved(&self) -> bool {
        self.changes > self.saved_changes
    }

    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn mark_unsaved(&mut self) {
        self.changes += 1;
    }

    pub fn mark_saved(&mut self) {
        self.saved_changes = self.changes;
    }

    /// The links to all of its tabs, frames and workers.
    pub fn links(&self) -> impl Iterator<Item = (&Link, TargetKind)> {
        self.tabs.iter().flat_map(|(_, tab)| tab.links()).chain(self.workers.links())
    }

    pub fn remove_tab(&mut self, id: u32) {
        self.changes += u64::from(self.tabs.remove(id));
    }

    /// `None` if that DevTools session belongs to none of the tabs.
    pub fn tab_event<'a>(&'a mut self, context: &'a Arc<Context>, session: &str) -> Option<TabEvent<'a>> {
        let (tab_id, link) = self.tabs.of_session(session)?;
        let now = self.tick();
        let Self { tabs, record, features, profile, settings, timeline, changes, .. } = self;
        let tab = tabs.get_mut(tab_id)?;
        Some(TabEvent { tab, record, features, tab_id, link, now, context, settings, profile, timeline, changes })
    }
}

impl TabEvent<'_> {
    /// Tells those who watch the session, and returns the event's number.
    pub fn publish(&self, event: Event) -> u32 {
        self.timeline.publish(event, self.profile.redactor().as_deref())
    }

    /// A console line or a dialog's text as callers may see it.
    pub fn redacted_log(&self, mut text: String) -> String {
        self.profile.redactor().inspect(|redactor| redactor.redact_log(&mut text));
        text
    }

    pub fn mark_unsaved(&mut self) {
        *self.changes += 1;
    }
}
