//! Serves storage from a browser that did not partition it, such as Playwright's. Which site's pages a frame was in is
//! not known, so a frame's document waits until its partition has had a copy of what its origin holds.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::origins::{ClosedOrigins, nesting_of};
use super::tracking::with_unsaved;
use crate::checkpoint::{StorageKey, Unpartitioned};
use crate::chrome::Link;
use crate::error::Result;
use crate::page::model::{Context, Features, State};
use crate::page::network::interception::{self, HeldDocuments};
use crate::page::network::paused::Paused;

const COPY_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Default)]
struct Origins {
    all: Unpartitioned,
    /// The nestings that need nothing more. Its lock also makes two frames of one partition take turns.
    served: Arc<Mutex<HashSet<Vec<String>>>>,
}

pub(super) fn get(context: &Context) -> Unpartitioned {
    context.state().features.get::<Origins>().all.clone()
}

pub(super) fn set(context: &Context, all: Unpartitioned) {
    let state = &mut *context.state();
    *state.features.get() = HeldDocuments(all.keys().cloned().collect());
    *state.features.get() = Origins { all, served: Arc::default() };
    interception::update(state);
}

pub(super) fn has_origin(features: &mut Features, origin: &str) -> bool {
    features.get::<Origins>().all.contains_key(origin)
}

/// Notes that a partition is getting its copy. False if it is to have none, or has had it.
pub(super) fn claim(all: &mut Unpartitioned, key: &StorageKey) -> bool {
    key.top_level_site().is_some() && all.get_mut(key.origin()).is_some_and(|copied| copied.insert(key.clone()))
}

pub(in crate::page) fn on_paused(context: &Arc<Context>, state: &mut State, link: Link, event: Paused) -> Option<()> {
    let nesting = event.document_origin().filter(|origin| has_origin(&mut state.features, origin)).and_then(|origin| {
        let (_, tab) = state.tabs.iter().find(|(_, tab)| tab.frame(&event.frame_id).is_some())?;
        nesting_of(tab, &event.frame_id, origin).filter(|nesting| nesting.len() > 1)
    });
    let Some(nesting) = nesting else { return interception::on_paused(context, state, &link, event) };
    let (context, served) = (context.clone(), state.features.get::<Origins>().served.clone());
    tokio::spawn(async move {
        let mut served = served.lock().await;
        if !served.contains(&nesting) {
            if !matches!(timeout(COPY_TIMEOUT, copy(&context, &nesting)).await, Ok(Ok(true))) {
                context.add_notice(format!("a frame did not get its saved storage: {}", nesting.join(" > ")));
            }
            served.insert(nesting);
        }
        context.update(|state| interception::on_paused(&context, state, &link, event))
    });
    Some(())
}

/// False if it has failed.
async fn copy(context: &Arc<Context>, nesting: &[String]) -> Result<bool> {
    let mut closed = ClosedOrigins::new(context);
    let Some(key) = closed.key_of(nesting).await? else { return Ok(false) };
    if !claim(&mut context.state().features.get::<Origins>().all, &key) {
        return Ok(true);
    }
    let (origin, source) = (key.origin(), StorageKey::first_party(key.origin()));
    let Some(read) = closed.run_at(&source, &json!({"origin": origin, "withDatabases": true})).await? else {
        return Ok(false);
    };
    let written = closed.run_at(&key, &json!({"origin": origin, "write": read.into_storage()})).await?;
    with_unsaved(context, |unsaved| unsaved.origins.insert(key));
    context.update(State::mark_unsaved);
    Ok(written.is_some_and(|written| written.notes.is_empty()))
}
