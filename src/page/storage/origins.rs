//! Reads and writes the storage of one origin, through a frame that shows it or through a hidden tab.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::checkpoint::{Database, Items, Storage};
use crate::chrome::protocol::runtime::Evaluate;
use crate::chrome::{CallError, Link};
use crate::error::{Error, Result};
use crate::page::bridge::Evaluated;
use crate::page::bridge::scripts::{STORAGE, json_literal};
use crate::page::model::{Context, Frame, Tab};
use crate::page::targets::HiddenTab;

/// Each origin's storage as last read or written, so that only what may have changed is read again.
#[derive(Default)]
pub struct Known {
    origins: BTreeMap<String, Storage>,
    notes: BTreeMap<String, Vec<String>>,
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

/// Reaches origins that no frame shows. It opens its tab when that is first needed.
pub struct ClosedOrigins<'a> {
    context: &'a Arc<Context>,
    tab: Option<HiddenTab>,
}

impl Known {
    /// The lock also keeps a capture and a restore from running together.
    pub async fn lock(context: &Context) -> OwnedMutexGuard<Self> {
        let known = context.state().features.get::<Arc<Mutex<Self>>>().clone();
        known.lock_owned().await
    }

    pub fn origins(&self) -> &BTreeMap<String, Storage> {
        &self.origins
    }

    pub fn notes(&self) -> impl Iterator<Item = &String> {
        self.notes.values().flatten()
    }

    pub fn learn(&mut self, origin: &str, answer: &Answer, with_databases: bool) {
        let storage = self.origins.entry(origin.into()).or_default();
        storage.local_storage.clone_from(&answer.local);
        if with_databases {
            storage.indexed_db.clone_from(&answer.databases);
            self.notes.insert(origin.into(), answer.notes.clone());
        }
        self.origins.retain(|_, storage| !storage.local_storage.is_empty() || !storage.indexed_db.is_empty());
        self.notes.retain(|_, notes| !notes.is_empty());
    }

    pub fn note_unread(&mut self, origin: &str) {
        let note = format!("the storage of {origin} could not be read, and may be out of date");
        self.notes.insert(origin.into(), vec![note]);
    }

    pub fn replace(&mut self, origins: BTreeMap<String, Storage>) {
        *self = Self { origins, notes: BTreeMap::new() };
    }
}

impl<'a> ClosedOrigins<'a> {
    pub fn new(context: &'a Arc<Context>) -> Self {
        Self { context, tab: None }
    }

    pub async fn run_at(&mut self, origin: &str, request: &Value) -> Result<Option<Answer>> {
        let tab = match &self.tab {
            Some(tab) => tab,
            None => self.tab.insert(HiddenTab::open(self.context).await?),
        };
        tab.go_to(origin).await?;
        let answer = run(&tab.link, None, request).await?;
        if answer.is_none() {
            // Its renderer may have died.
            self.tab = None;
        }
        Ok(answer)
    }
}

/// `None` if the document has gone or may have no storage.
pub async fn run_in(frame: &Frame, request: &Value) -> Result<Option<Answer>> {
    run(&frame.world.link, Some(frame.world.id.clone()), request).await
}

/// One frame for each origin that the tab shows, the main frame first.
pub fn frames_by_origin(tab: &Tab) -> Vec<(String, Frame)> {
    let urls = tab.with(|tab| {
        let frames = tab.frames().map(|(id, frame)| (id != tab.main_id(), id.clone(), frame.url().to_owned()));
        frames.collect::<BTreeSet<_>>()
    });
    let mut seen = BTreeSet::new();
    let frames = urls.into_iter().flatten().filter_map(|(_, id, url)| origin_of(&url).zip(tab.frame(&id)));
    frames.filter(|(origin, _)| seen.insert(origin.clone())).collect()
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
