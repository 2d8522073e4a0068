//! Reads and writes the storage under one key, through a frame that shows it or through a hidden tab.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::timeout;

use crate::checkpoint::{Database, Items, Storage, StorageKey};
use crate::chrome::protocol::runtime::Evaluate;
use crate::chrome::protocol::storage::{GetStorageKey, GetStorageKeyForFrame, Key};
use crate::chrome::{CallError, Link};
use crate::error::{Error, Result};
use crate::page::bridge::scripts::{STORAGE, json_literal};
use crate::page::bridge::{BUSY_FRAME_TIMEOUT, Evaluated};
use crate::page::model::{Context, Frame, Tab, TabState};
use crate::page::targets::{HiddenDocument, HiddenTab};

const LOAD_TIMEOUT: Duration = Duration::from_secs(10);
/// This Chrome is known to have the command that takes the older one's place.
const GET_STORAGE_KEY_VERSION: u32 = 156;

/// Each key's storage as last read or written, so that only what may have changed is read again.
#[derive(Default)]
pub struct Known {
    origins: BTreeMap<StorageKey, Storage>,
    notes: BTreeMap<StorageKey, Vec<String>>,
}

/// What the script `STORAGE` answers.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Answer {
    local: Items,
    pub session: Items,
    databases: Vec<Database>,
    pub tells_of_cookies: bool,
    pub notes: Vec<String>,
}

/// Reaches origins that no frame shows. It opens its tab when that is first needed. An empty page in a caller's own
/// tab would save a third of that time, but would run the init scripts and stay in the history.
pub struct ClosedOrigins<'a> {
    context: &'a Arc<Context>,
    tab: Option<HiddenTab>,
}

impl Answer {
    pub fn into_storage(self) -> Storage {
        Storage { local_storage: self.local, indexed_db: self.databases }
    }
}

impl Known {
    /// The lock also keeps a capture and a restore from running together.
    pub async fn lock(context: &Context) -> OwnedMutexGuard<Self> {
        let known = context.state().features.get::<Arc<Mutex<Self>>>().clone();
        known.lock_owned().await
    }

    pub fn origins(&self) -> &BTreeMap<StorageKey, Storage> {
        &self.origins
    }

    pub fn notes(&self) -> impl Iterator<Item = &String> {
        self.notes.values().flatten()
    }

    pub fn learn(&mut self, key: &StorageKey, answer: &Answer, with_databases: bool) {
        let storage = self.origins.entry(key.clone()).or_default();
        storage.local_storage.clone_from(&answer.local);
        if with_databases {
            storage.indexed_db.clone_from(&answer.databases);
            self.notes.insert(key.clone(), answer.notes.clone());
        }
        self.origins.retain(|_, storage| !storage.local_storage.is_empty() || !storage.indexed_db.is_empty());
        self.notes.retain(|_, notes| !notes.is_empty());
    }

    pub fn note_unread(&mut self, key: &StorageKey) {
        let note = format!("the storage of {key} could not be read, and may be out of date");
        self.notes.insert(key.clone(), vec![note]);
    }

    pub fn replace(&mut self, origins: BTreeMap<StorageKey, Storage>) {
        *self = Self { origins, notes: BTreeMap::new() };
    }
}

impl<'a> ClosedOrigins<'a> {
    pub fn new(context: &'a Arc<Context>) -> Self {
        Self { context, tab: None }
    }

    pub async fn run_at(&mut self, key: &StorageKey, request: &Value) -> Result<Option<Answer>> {
        let answer = match self.load(&key.nesting()).await? {
            Some(document) => run(&document.link, Some(document.world_id), request).await?,
            None => None,
        };
        if answer.is_none() {
            // Its renderer may have died.
            self.tab = None;
        }
        Ok(answer)
    }

    /// The key of a frame that is nested so.
    pub async fn key_of(&mut self, nesting: &[String]) -> Result<Option<StorageKey>> {
        if nesting.iter().all(|origin| *origin == nesting[0]) {
            return Ok(nesting.first().map(|origin| StorageKey::first_party(origin)));
        }
        let Some(document) = self.load(nesting).await? else { return Ok(None) };
        Ok(ask_for_key(self.context, &document.link, &document.frame_id, &document.origin).await.ok().flatten())
    }

    async fn load(&mut self, nesting: &[String]) -> Result<Option<HiddenDocument>> {
        let tab = match &self.tab {
            Some(tab) => tab,
            None => self.tab.insert(HiddenTab::open(self.context).await?),
        };
        match timeout(LOAD_TIMEOUT, tab.nest(nesting)).await {
            Ok(Err(error)) if self.context.is_lost() => Err(error),
            loaded => Ok(loaded.ok().and_then(Result::ok)),
        }
    }
}

/// `None` if the document has gone or may have no storage.
pub async fn run_in(frame: &Frame, request: &Value) -> Result<Option<Answer>> {
    run(&frame.world.link, Some(frame.world.id.clone()), request).await
}

/// One frame for each key that the tab shows, the main frame first.
pub async fn frames_by_key(tab: &Tab) -> Vec<(StorageKey, Frame)> {
    let urls = tab.with(|tab| {
        let frames = tab.frames().map(|(id, frame)| (id != tab.main_id(), id.clone(), frame.url().to_owned()));
        frames.collect::<BTreeSet<_>>()
    });
    let frames = urls.into_iter().flatten().filter_map(|(_, id, url)| origin_of(&url).zip(tab.frame(&id)));
    let keyed = frames.map(|(origin, frame)| async move {
        let key = match frame.is_main() {
            true => StorageKey::first_party(&origin),
            false => ask_for_key(&tab.context, &frame.world.link, &frame.id, &origin).await.ok()??,
        };
        Some((key, frame))
    });
    let mut seen = BTreeSet::new();
    join_all(keyed.collect::<Vec<_>>())
        .await
        .into_iter()
        .flatten()
        .filter(|(key, _)| seen.insert(key.clone()))
        .collect()
}

/// The key of a frame's document of that origin. `None` if it has no storage that lasts, and an error if it has gone.
pub fn ask_for_key(
    context: &Context,
    link: &Link,
    frame_id: &str,
    origin: &str,
) -> impl Future<Output = Result<Option<StorageKey>, CallError>> + use<> {
    let (link, frame_id, origin) = (link.clone(), frame_id.to_owned(), origin.to_owned());
    let has_newer_command = context.browser.major_version >= GET_STORAGE_KEY_VERSION;
    async move {
        let ask = || match has_newer_command {
            true => link.call(GetStorageKey { frame_id: frame_id.clone() }),
            false => link.call(GetStorageKeyForFrame { frame_id: frame_id.clone() }),
        };
        let is_own = |key: &Key| key.storage_key.starts_with(&format!("{origin}/"));
        let mut reply = ask().await;
        // A renderer tells us of a new document before it tells the browser, which has heard of it after a round trip.
        if !reply.as_ref().is_ok_and(is_own) {
            let _ = timeout(BUSY_FRAME_TIMEOUT, link.call(Evaluate::new("0"))).await;
            reply = ask().await;
        }
        match reply {
            Ok(key) if is_own(&key) => Ok(StorageKey::from_chrome(&key.storage_key)),
            Err(CallError::Refused(cause)) if cause.contains("opaque") => Ok(None),
            other => Err(other.err().unwrap_or(CallError::Detached)),
        }
    }
}

/// The origins of the documents around a frame, outermost first, and then `origin` as the frame's own. `None` if the
/// tab's page has no origin.
pub fn nesting_of(tab: &TabState, frame: &str, origin: String) -> Option<Vec<String>> {
    if frame != tab.main_id() {
        origin_of(tab.main_frame().url())?;
    }
    let around = tab.lineage(frame).skip(1).filter_map(|id| origin_of(tab.frame(id)?.url()));
    let mut nesting: Vec<_> = std::iter::once(origin).chain(around).collect();
    nesting.reverse();
    nesting.dedup();
    Some(nesting)
}

/// The origin of an http or https URL. No other has storage that can be reached again.
pub fn origin_of(url: &str) -> Option<String> {
    url.starts_with("http").then(|| url::Url::parse(url).ok()).flatten().map(|url| url.origin().ascii_serialization())
}

async fn run(link: &Link, world: Option<String>, request: &Value) -> Result<Option<Answer>> {
    let evaluate = Evaluate {
        unique_context_id: world,
        await_promise: Some(true),
        silent: Some(true),
        ..Evaluate::new(format!("{STORAGE}({})", json_literal(request)))
    };
    match link.call_as::<Evaluated, _>(evaluate).await {
        Ok(Evaluated { result, .. }) => {
            let answer = result.value.as_str().map(serde_json::from_str).transpose();
            answer.map_err(|error| Error::internal(format!("unreadable storage: {error}")))
        }
        Err(CallError::Exited) => Err(CallError::Exited.into()),
        Err(_) => Ok(None),
    }
}
