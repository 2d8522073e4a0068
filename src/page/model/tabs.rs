//! A context's open tabs, by the ids that callers know.

use std::collections::BTreeMap;

use super::TabState;
use crate::address;
use crate::api::proto;
use crate::chrome::Link;

#[derive(Default)]
pub struct Tabs {
    by_id: BTreeMap<u32, TabState>,
    active: u32,
    last_id: u32,
    closed: u64,
}

impl Tabs {
    pub fn get(&self, id: u32) -> Option<&TabState> {
        self.by_id.get(&id)
    }

    pub fn get_mut(&mut self, id: u32) -> Option<&mut TabState> {
        self.by_id.get_mut(&id)
    }

    pub fn contains(&self, id: u32) -> bool {
        self.by_id.contains_key(&id)
    }

    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    /// Gives them oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &TabState)> {
        self.by_id.iter().map(|(id, tab)| (*id, tab))
    }

    pub fn active_id(&self) -> u32 {
        self.active
    }

    /// Callers name the active tab as 0.
    pub fn resolve(&self, id: u32) -> u32 {
        if id == 0 { self.active } else { id }
    }

    pub fn last_id(&self) -> u32 {
        self.last_id
    }

    /// How many tabs have closed so far.
    pub fn closed(&self) -> u64 {
        self.closed
    }

    /// The tab that a DevTools session belongs to.
    pub fn of_session(&self, session: &str) -> Option<(u32, Link)> {
        let link_in = |tab: &TabState| Some(tab.links().find(|(link, _)| link.session() == session)?.0.clone());
        self.iter().find_map(|(id, tab)| Some((id, link_in(tab)?)))
    }

    pub fn describe(&self, id: u32) -> Option<proto::Tab> {
        let tab = self.get(id)?;
        let (url, title) = (address::shown(tab.main_frame().url()), tab.title().into());
        Some(proto::Tab { tab_id: id, url, title, active: id == self.active, opener_tab_id: tab.opener() })
    }

    /// Makes the tab the active one, and returns its id.
    pub fn add(&mut self, tab: TabState) -> u32 {
        self.last_id += 1;
        self.active = self.last_id;
        self.by_id.insert(self.last_id, tab);
        self.last_id
    }

    pub(super) fn activate(&mut self, id: u32) {
        self.active = id;
    }

    /// Gives the newest tab a higher id.
    pub fn renumber(&mut self, old: u32, new: u32) {
        let moved = self.by_id.remove(&old);
        self.by_id.extend(moved.map(|moved| (new, moved)));
        (self.active, self.last_id) = (new, new);
    }

    pub(super) fn count_on_from(&mut self, last_id: u32) {
        self.last_id = self.last_id.max(last_id);
    }

    /// Returns whether it was open.
    pub(super) fn remove(&mut self, id: u32) -> bool {
        let Some(closed) = self.by_id.remove(&id) else { return false };
        self.closed += 1;
        if self.active == id {
            let newest = self.by_id.keys().next_back().copied().unwrap_or_default();
            self.active = if self.contains(closed.opener()) { closed.opener() } else { newest };
        }
        true
    }
}
