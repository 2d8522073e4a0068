//! Notices what may have changed since the last capture.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::origin_of;
use crate::page::Context;
use crate::page::events::TabEvent;

/// A page that makes up origins without end gets no more than this many saved.
const MAX_ORIGINS: usize = 1000;

#[derive(Default)]
pub struct Unsaved {
    pub anything: bool,
    /// Origins whose storage may differ from what is known.
    pub origins: BTreeSet<String>,
    /// Origins whose IndexedDB is as known, and is being watched.
    pub quiet_databases: BTreeSet<String>,
    /// An open page could set a cookie unnoticed.
    pub blind_to_cookies: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemChanged {
    storage_id: StorageId,
    key: Option<String>,
    new_value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StorageId {
    #[serde(default)]
    security_origin: String,
    is_local_storage: bool,
}

#[derive(Deserialize)]
pub struct DatabaseChanged {
    origin: String,
}

impl Unsaved {
    pub fn add_origin(&mut self, origin: String) {
        self.anything = true;
        if self.origins.len() < MAX_ORIGINS {
            self.origins.insert(origin);
        }
    }
}

impl Context {
    /// Ends once something may have changed since the last capture.
    pub async fn unsaved(&self) {
        self.until_true(|state| state.unsaved.anything).await;
    }

    pub fn has_unsaved(&self) -> bool {
        self.state().unsaved.anything
    }

    pub fn is_blind_to_cookies(&self) -> bool {
        self.state().unsaved.blind_to_cookies
    }
}

/// A frame has a new document.
pub fn committed(at: &mut TabEvent, frame: &str, url: &str) {
    at.unsaved.anything = true;
    let Some(origin) = origin_of(url) else { return };
    at.tab.session_seeds.remove(&origin);
    // A frame that is gone by the next capture is read only if it has written: most are advertisements.
    if frame == at.tab.main {
        at.unsaved.add_origin(origin);
    }
}

pub fn cookie_set(at: TabEvent) -> Option<()> {
    at.unsaved.anything = true;
    Some(())
}

pub fn item_changed(at: TabEvent, ItemChanged { storage_id, key, new_value }: ItemChanged) -> Option<()> {
    let origin = origin_of(&storage_id.security_origin)?;
    at.unsaved.anything = true;
    if storage_id.is_local_storage {
        at.unsaved.add_origin(origin);
    } else if at.tab.session_storage.len() < MAX_ORIGINS {
        // Once the tab has left the origin, nothing can read this.
        at.tab.session_writes += 1;
        let items = at.tab.session_storage.entry(origin).or_default();
        match (key, new_value) {
            (Some(key), Some(value)) => drop(items.insert(key, value.into())),
            (Some(key), None) => drop(items.remove(&key)),
            (None, _) => items.clear(),
        }
    }
    Some(())
}

pub fn database_changed(at: TabEvent, event: DatabaseChanged) -> Option<()> {
    let origin = origin_of(&event.origin)?;
    at.unsaved.quiet_databases.remove(&origin);
    at.unsaved.add_origin(origin);
    Some(())
}
