//! The workers that have to be told of a session's settings. They belong to the context, as some outlive their tab.

use super::{Tabs, TargetKind};
use crate::chrome::Link;

#[derive(Default)]
pub struct Workers(Vec<Worker>);

struct Worker {
    link: Link,
    kind: TargetKind,
    /// The DevTools session that announced it. Its own ends with that one, and Chrome may not say so.
    parent: String,
}

impl Workers {
    pub fn links(&self) -> impl Iterator<Item = (&Link, TargetKind)> {
        self.0.iter().map(|worker| (&worker.link, worker.kind))
    }

    pub fn add(&mut self, link: Link, kind: TargetKind, parent: &str, tabs: &Tabs) {
        // A worker stands after the one that made it.
        for worker in std::mem::take(&mut self.0) {
            let parent = &worker.parent;
            let has_parent =
                tabs.of_session(parent).is_some() || self.links().any(|(link, _)| link.session() == parent);
            self.0.extend((has_parent || parent.is_empty()).then_some(worker));
        }
        self.0.push(Worker { link, kind, parent: parent.into() });
    }

    pub fn remove(&mut self, session: &str) {
        self.0.retain(|worker| worker.link.session() != session);
    }
}
