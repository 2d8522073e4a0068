//! Notices what may have changed since the last capture.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::origins::origin_of;
use crate::checkpoint::Items;
use crate::page::model::{Context, State, TabEvent};
use crate::page::targets::{Attached, Preloads};

/// A page that makes up origins without end gets no more than this many saved.
const MAX_ORIGINS: usize = 1000;

#[derive(Default)]
pub(super) struct Unsaved {
    /// Origins whose storage may differ from what is known.
    pub(super) origins: BTreeSet<String>,
    /// Origins whose IndexedDB is as known, and is being watched.
    pub(super) quiet_databases: BTreeSet<String>,
    /// An open page could set a cookie unnoticed.
    pub(super) blind_to_cookies: bool,
    /// A worker's requests set cookies unnoticed, and it may outlive its page.
    has_had_workers: bool,
    /// Every origin that a frame has shown, and that may therefore have caches and files.
    pub(super) visited: BTreeSet<String>,
    /// How many tabs had closed when `quiet_databases` was last used.
    closed_tabs: u64,
}

/// A tab's sessionStorage by origin, as last read and as Chrome has told since.
#[derive(Default)]
pub(super) struct SessionStorage {
    pub(super) origins: BTreeMap<String, Items>,
    pub(super) writes: u64,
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

/// Ends once something may have changed since the last capture.
pub async fn until_unsaved(context: &Context) {
    context.until_true(|state| state.has_unsaved()).await;
}

/// Counts the signs of change.
pub fn changes(context: &Context) -> u64 {
    context.state().changes()
}

pub async fn until_changed(context: &Context, changes: u64) {
    context.until_true(|state| state.changes() != changes).await;
}

pub fn has_unsaved(context: &Context) -> bool {
    context.state().has_unsaved()
}

pub fn is_blind_to_cookies(context: &Context) -> bool {
    with_unsaved(context, |unsaved| unsaved.blind_to_cookies || unsaved.has_had_workers)
}

pub(super) fn with_unsaved<T>(context: &Context, change: impl FnOnce(&mut Unsaved) -> T) -> T {
    let state = &mut *context.state();
    let unsaved = state.features.get::<Unsaved>();
    // Chrome may have told of the databases' changes through a tab that has closed since.
    if std::mem::replace(&mut unsaved.closed_tabs, state.tabs.closed()) != state.tabs.closed() {
        unsaved.quiet_databases.clear();
    }
    change(unsaved)
}

/// The name of the script that puts an origin's sessionStorage in place.
pub(super) fn seed_name(origin: &str) -> String {
    format!("sessionStorage of {origin}")
}

pub(in crate::page) fn on_commit(at: &mut TabEvent, frame: &str, url: &str) {
    at.mark_unsaved();
    let Some(origin) = origin_of(url) else { return };
    at.tab.features.get::<Preloads>().withdraw(&seed_name(&origin));
    let visited = &mut at.features.get::<Unsaved>().visited;
    if visited.len() < MAX_ORIGINS {
        visited.insert(origin.clone());
    }
    // A frame that is gone by the next capture is read only if it has written: most are advertisements.
    if frame == at.tab.main_id() {
        add_origin(at, origin);
    }
}

/// Every context hears of the shared workers of all.
pub(in crate::page) fn on_attached(context: &Context, state: &mut State, parent_session: &str, event: &Attached) {
    let is_ours = !parent_session.is_empty() || event.is_in(context);
    if is_ours && event.is_worker() && !std::mem::replace(&mut state.features.get::<Unsaved>().has_had_workers, true) {
        state.mark_unsaved();
    }
}

pub(in crate::page) fn on_cookie_set(at: &mut TabEvent) -> Option<()> {
    at.mark_unsaved();
    Some(())
}

pub(in crate::page) fn on_item_changed(at: &mut TabEvent, event: ItemChanged) -> Option<()> {
    let origin = origin_of(&event.storage_id.security_origin)?;
    at.mark_unsaved();
    let session = at.tab.features.get::<SessionStorage>();
    if event.storage_id.is_local_storage {
        add_origin(at, origin);
    } else if session.origins.len() < MAX_ORIGINS {
        // Once the tab has left the origin, nothing can read this.
        session.writes += 1;
        let items = session.origins.entry(origin).or_default();
        match (event.key, event.new_value) {
            (Some(key), Some(value)) => drop(items.insert(key, value.into())),
            (Some(key), None) => drop(items.remove(&key)),
            (None, _) => items.clear(),
        }
    }
    Some(())
}

pub(in crate::page) fn on_database_changed(at: &mut TabEvent, event: DatabaseChanged) -> Option<()> {
    let origin = origin_of(&event.origin)?;
    at.features.get::<Unsaved>().quiet_databases.remove(&origin);
    add_origin(at, origin);
    Some(())
}

fn add_origin(at: &mut TabEvent, origin: String) {
    at.mark_unsaved();
    let origins = &mut at.features.get::<Unsaved>().origins;
    if origins.len() < MAX_ORIGINS {
        origins.insert(origin);
    }
}
