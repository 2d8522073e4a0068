//! Reads a context into a checkpoint.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt};
use serde_json::json;
use tokio::time::timeout;

use super::origins::{Answer, ClosedOrigins, Known, frames_by_key, nesting_of, origin_of, run_in};
use super::tracking::{SessionStorage, with_unsaved};
use super::{cookies, unpartitioned};
use crate::address;
use crate::checkpoint::{Checkpoint, SavedTab, StorageKey};
use crate::chrome::protocol::storage::TrackIndexedDb;
use crate::error::Result;
use crate::page::bridge::calls::SaveView;
use crate::page::bridge::{self, BUSY_FRAME_TIMEOUT};
use crate::page::emulation::passkeys;
use crate::page::model::{Context, Frame, Phase, Source, Tab, TabState};
use crate::page::navigation::title;

/// A data URL can have megabytes, which are left to the capture.
const LONGEST_PAGE_URL: usize = 16 * 1024;
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const LISTED_NOTES: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Thoroughness {
    /// It serves recovery, so it trusts the signs of change, and leaves out scroll positions and form values.
    Changes,
    Everything,
}

/// The marks of change that a capture has taken off. If it is cut short, they go back.
struct TakenMarks<'a> {
    context: &'a Context,
    /// It is `None` once all has been read.
    origins: Option<Vec<StorageKey>>,
}

impl TakenMarks<'_> {
    /// Whether the key had one.
    fn take(&mut self, key: &StorageKey) -> bool {
        self.origins.get_or_insert_default().push(key.clone());
        with_unsaved(self.context, |unsaved| unsaved.origins.remove(key))
    }
}

impl Drop for TakenMarks<'_> {
    fn drop(&mut self) {
        if let Some(origins) = self.origins.take() {
            with_unsaved(self.context, |unsaved| {
                unsaved.origins.extend(origins);
                unsaved.quiet_databases.clear();
            });
        }
    }
}

pub fn capture(context: &Arc<Context>, thoroughness: Thoroughness) -> BoxFuture<'_, Result<Checkpoint>> {
    read_context(context, thoroughness == Thoroughness::Everything).boxed()
}

async fn read_context(context: &Arc<Context>, everything: bool) -> Result<Checkpoint> {
    let known = &mut *Known::lock(context).await;
    // Only a capture for recovery is kept for recovery.
    if !everything {
        context.state().mark_saved();
    }
    let (mut unread, unwatched) = with_unsaved(context, |unsaved| (unsaved.origins.clone(), unsaved.unwatched.clone()));
    let mut open_nestings = BTreeSet::new();
    let mut marks = TakenMarks { context, origins: Some(Vec::new()) };
    let (mut read, mut blind) = (BTreeSet::new(), false);
    let mut tabs = Vec::new();
    let mut open = context.open_tabs();
    open.retain(|tab| everything || tab.with(|tab| *tab.phase() != Phase::Opening).unwrap_or(false));
    for tab in open {
        for (key, frame) in frames_by_key(&tab).await {
            let is_first = !read.contains(&key);
            let writes_before = tab.with(|tab| tab.features.get::<SessionStorage>().writes).ok();
            // Its mark goes before the read, so that one for a write meanwhile stays. A main frame keeps
            // its mark, because a page's last writes as it leaves may go untold.
            let was_marked = !frame.is_main() && is_first && marks.take(&key);
            let Some(answer) = read_frame(&frame, &key, is_first.then_some(&mut *known), everything).await? else {
                with_unsaved(context, |unsaved| unsaved.origins.extend(was_marked.then_some(key)));
                continue;
            };
            blind |= frame.is_main() && !answer.tells_of_cookies;
            let _ = tab.with(|tab| {
                let session = tab.features.get::<SessionStorage>();
                // After a write meanwhile, what Chrome has told is the newer.
                if Some(session.writes) == writes_before {
                    session.origins.insert(key.clone(), answer.session);
                }
            });
            open_nestings.extend(tab.with(|tab| nesting_of(tab, &frame.id, key.origin().into())).ok().flatten());
            unread.remove(&key);
            read.insert(key);
        }
        tabs.extend(read_tab(&tab, everything).await);
    }
    if !tabs.iter().any(|tab| tab.active) {
        tabs.last_mut().into_iter().for_each(|newest| newest.active = true);
    }
    let shown: BTreeSet<_> =
        tabs.iter().filter_map(|tab| Some(StorageKey::first_party(&origin_of(&tab.url)?))).collect();
    let mut closed = ClosedOrigins::new(context);
    for nesting in unwatched.difference(&open_nestings) {
        unread.extend(closed.key_of(nesting).await?.filter(|key| !read.contains(key)));
    }
    // A busy page is read when it is free again, unless someone is waiting.
    for key in unread.into_iter().filter(|key| everything || !shown.contains(key)) {
        let request = json!({"origin": key.origin(), "withDatabases": true});
        marks.take(&key);
        match timeout(READ_TIMEOUT, closed.run_at(&key, &request)).await.unwrap_or(Ok(None))? {
            Some(answer) => known.learn(&key, &answer, true),
            None => known.note_unread(&key),
        }
    }
    marks.origins = None;
    with_unsaved(context, |unsaved| {
        unsaved.quiet_databases.retain(|key| read.contains(key));
        unsaved.origins.extend(shown);
        unsaved.unwatched.retain(|nesting| !unwatched.contains(nesting) || open_nestings.contains(nesting));
        unsaved.blind_to_cookies = blind;
    });
    let notes = known.notes().take(LISTED_NOTES).cloned().collect();
    let masked = context.profile().masked_in(&tabs.iter().map(|tab| &*tab.url).collect::<Vec<_>>());
    let (origins, unpartitioned) = (known.origins().clone(), unpartitioned::get(context));
    let passkeys = passkeys::list(context);
    Ok(Checkpoint { cookies: cookies(context).await?, origins, unpartitioned, tabs, passkeys, notes, masked })
}

/// With `known`, this frame speaks for its key; without, only its tab's sessionStorage is news.
async fn read_frame(
    frame: &Frame,
    key: &StorageKey,
    known: Option<&mut Known>,
    everything: bool,
) -> Result<Option<Answer>> {
    let (tab, time_limit) = (&frame.tab, if everything && frame.is_main() { READ_TIMEOUT } else { BUSY_FRAME_TIMEOUT });
    if !bridge::answers_within(frame, time_limit).await {
        return Ok(None);
    }
    let with_databases = known.is_some()
        && (with_unsaved(&tab.context, |unsaved| unsaved.quiet_databases.insert(key.clone())) || everything);
    if with_databases {
        tab.link.post(TrackIndexedDb { storage_key: key.to_chrome() });
    }
    let request = json!({"origin": key.origin(), "withDatabases": with_databases});
    let reading = tab.unless_leaving(run_in(frame, &request));
    let answer = timeout(READ_TIMEOUT, reading).await.ok().flatten().transpose()?.flatten();
    match (&answer, known) {
        (Some(answer), Some(known)) => known.learn(key, answer, with_databases),
        (None, _) => drop(with_unsaved(&tab.context, |unsaved| unsaved.quiet_databases.remove(key))),
        _ => {}
    }
    Ok(answer)
}

async fn read_tab(tab: &Tab, with_view: bool) -> Option<SavedTab> {
    let mut view = None;
    if let Some(frame) = tab.main_frame().filter(|_| with_view) {
        title::read(tab).await;
        let saving = bridge::unless_silent(&frame, READ_TIMEOUT, bridge::call(&frame, SaveView {}));
        view = tab.unless_leaving(saving).await.and_then(Result::ok).flatten().map(|view| view.0);
    }
    let tabs = &mut tab.context.state().tabs;
    let (active, state) = (tabs.active_id() == tab.id, tabs.get_mut(tab.id)?);
    let mut session_storage = state.features.get::<SessionStorage>().origins.clone();
    session_storage.retain(|_, items| !items.is_empty());
    Some(SavedTab { title: state.title().into(), session_storage, view, ..page_of(tab.id, state, active) })
}

/// Which page each tab shows. That is known without asking Chrome.
pub fn pages(context: &Context) -> Vec<SavedTab> {
    let tabs = &context.state().tabs;
    let open =
        tabs.iter().filter(|(_, tab)| *tab.phase() != Phase::Opening && tab.lasting_url().len() <= LONGEST_PAGE_URL);
    open.map(|(id, tab)| page_of(id, tab, tabs.active_id() == id)).collect()
}

fn page_of(id: u32, tab: &TabState, active: bool) -> SavedTab {
    // Nothing could open a blob again, for example.
    let url = Some(tab.lasting_url()).filter(|url| address::page_url(url, true).is_ok()).unwrap_or("about:blank");
    let source = tab.main_frame().source();
    let (is_posted, is_given) = (source == Source::Post, source == Source::SetContent);
    SavedTab { id, url: url.into(), active, is_posted, is_given, ..SavedTab::default() }
}
