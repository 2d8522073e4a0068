//! Notices what may have changed since the last capture.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use futures_util::future::OptionFuture;
use serde::Deserialize;

use super::origins::{ask_for_key, nesting_of, origin_of};
use super::unpartitioned;
use crate::checkpoint::{Items, StorageKey};
use crate::chrome::protocol::storage::{GetUsageAndQuota, TrackBuckets, TrackIndexedDb};
use crate::page::model::{Context, State, TabEvent};
use crate::page::targets::{Attached, Preloads};

/// A page that makes up origins without end gets no more than this many saved.
const MAX_ORIGINS: usize = 1000;

#[derive(Default)]
pub(super) struct Unsaved {
    /// The keys whose storage may differ from what is known.
    pub(super) origins: BTreeSet<StorageKey>,
    /// The keys whose IndexedDB is as known, and is being watched.
    pub(super) quiet_databases: BTreeSet<StorageKey>,
    /// An open page could set a cookie unnoticed.
    pub(super) blind_to_cookies: bool,
    /// A worker's requests set cookies unnoticed, and it may outlive its page.
    has_had_workers: bool,
    /// Every key that a frame has had, and that may therefore have caches and files.
    pub(super) visited: BTreeSet<StorageKey>,
    /// The nestings of frames that are not being watched yet, or were gone before they could be.
    pub(super) unwatched: BTreeSet<Vec<String>>,
    /// How many tabs had closed when `quiet_databases` was last used.
    closed_tabs: u64,
}

/// A tab's sessionStorage by key, as last read and as Chrome has told since.
#[derive(Default)]
pub(super) struct SessionStorage {
    pub(super) origins: BTreeMap<StorageKey, Items>,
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
    storage_key: String,
    is_local_storage: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Keyed {
    storage_key: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BucketFound {
    bucket_info: BucketInfo,
}

#[derive(Deserialize)]
struct BucketInfo {
    bucket: Keyed,
}

/// The keys of frames whose databases and files Chrome tells this tab of.
#[derive(Default)]
struct Watched(BTreeSet<StorageKey>);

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

/// The name of the script that puts a key's sessionStorage in place.
pub(super) fn seed_name(key: impl Display) -> String {
    format!("sessionStorage of {key}")
}

pub(in crate::page) fn on_commit(at: &mut TabEvent, frame: &str, url: &str) {
    at.mark_unsaved();
    let Some(origin) = origin_of(url) else { return };
    if frame == at.tab.main_id() {
        let key = StorageKey::first_party(&origin);
        note_visit(at, &key);
        return add_origin(at, key);
    }
    // A frame that is gone by the next capture is read only if it has stored something: most are advertisements.
    let Some(nesting) = nesting_of(at.tab, frame, origin.clone()) else { return };
    let unwatched = &mut at.features.get::<Unsaved>().unwatched;
    let is_new = unwatched.len() < MAX_ORIGINS && unwatched.insert(nesting.clone());
    let (context, link) = (Arc::downgrade(at.context), at.tab.link().clone());
    let key = ask_for_key(at.context, &at.link, frame, &origin);
    tokio::spawn(async move {
        if let Some(key) = key.await.ok()? {
            let watching = context.upgrade().and_then(|context| {
                context.update(|state| Some(watch(&mut state.tab_event(&context, link.session())?, key)))
            });
            watching?.await;
        }
        let context = context.upgrade().filter(|_| is_new)?;
        Some(with_unsaved(&context, |unsaved| unsaved.unwatched.remove(&nesting)))
    });
}

fn note_visit(at: &mut TabEvent, key: &StorageKey) {
    let preloads = at.tab.features.get::<Preloads>();
    preloads.withdraw(&seed_name(key));
    if unpartitioned::has_origin(at.features, key.origin()) {
        preloads.withdraw(&seed_name(key.origin()));
    }
    let visited = &mut at.features.get::<Unsaved>().visited;
    if visited.len() < MAX_ORIGINS {
        visited.insert(key.clone());
    }
}

/// Has Chrome tell of a frame's databases. The result ends once it has told of those that are there already.
fn watch(at: &mut TabEvent, key: StorageKey) -> impl Future<Output = ()> + use<> {
    note_visit(at, &key);
    let (link, Watched(watched)) = (at.tab.link().clone(), at.tab.features.get());
    let told = (watched.len() < MAX_ORIGINS && watched.insert(key.clone())).then(|| {
        link.post(TrackIndexedDb { storage_key: key.to_chrome() });
        link.post(TrackBuckets { storage_key: key.to_chrome(), enable: true });
        // This question waits in the same queue as the search for buckets.
        link.call(GetUsageAndQuota { origin: key.origin().into() })
    });
    async { drop(OptionFuture::from(told).await) }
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
    let origin = StorageKey::from_chrome(&event.storage_id.storage_key)?;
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

pub(in crate::page) fn on_database_changed(at: &mut TabEvent, event: Keyed) -> Option<()> {
    let origin = StorageKey::from_chrome(&event.storage_key)?;
    at.features.get::<Unsaved>().quiet_databases.remove(&origin);
    add_origin(at, origin);
    Some(())
}

/// A key has a bucket once it has had a database or a file. Chrome also tells of one that is there already.
pub(in crate::page) fn on_bucket_found(at: &mut TabEvent, event: BucketFound) -> Option<()> {
    on_database_changed(at, event.bucket_info.bucket)
}

fn add_origin(at: &mut TabEvent, origin: StorageKey) {
    at.mark_unsaved();
    let origins = &mut at.features.get::<Unsaved>().origins;
    if origins.len() < MAX_ORIGINS {
        origins.insert(origin);
    }
}
