//! The workers that have to be told of a session's settings. They belong to the context, as some outlive their tab.

use std::collections::HashMap;

use super::{Tabs, TargetKind};
use crate::chrome::Link;

#[derive(Default)]
pub struct Workers(Vec<Worker>);

struct Worker {
    link: Link,
    kind: TargetKind,
    target_id: String,
    /// The DevTools session that announced it. Its own ends with that one, and Chrome may not say so.
    parent: String,
}

impl Workers {
    pub fn links(&self) -> impl Iterator<Item = (&Link, TargetKind)> {
        self.0.iter().map(|worker| (&worker.link, worker.kind))
    }

    /// One link to each, although every tab of a service worker has its own.
    pub fn distinct(&self) -> Vec<Link> {
        let by_target: HashMap<_, _> = self.0.iter().map(|worker| (&worker.target_id, worker.link.clone())).collect();
        by_target.into_values().collect()
    }

    pub fn add(&mut self, link: Link, kind: TargetKind, target_id: String, parent: &str, tabs: &Tabs) {
        // A worker stands after the one that made it.
        for worker in std::mem::take(&mut self.0) {
            let parent = &worker.parent;
            let has_parent =
                tabs.of_session(parent).is_some() || self.links().any(|(link, _)| link.session() == parent);
            self.0.extend((has_parent || parent.is_empty()).then_some(worker));
        }
        self.0.push(Worker { link, kind, target_id, parent: parent.into() });
    }

    pub fn remove(&mut self, session: &str) {
        self.0.retain(|worker| worker.link.session() != session);
    }
}
