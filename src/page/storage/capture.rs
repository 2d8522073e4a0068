//! Reads a context into a checkpoint.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Answer, Known, origin_of, run_script};
use crate::address;
use crate::checkpoint::{Checkpoint, SavedTab};
use crate::chrome::protocol::storage::TrackIndexedDbForOriginParams;
use crate::error::Result;
use crate::page::bridge::frame::Frame;
use crate::page::find::survey::BUSY_FRAME_TIMEOUT;
use crate::page::targets::hidden_tab::Lazy;
use crate::page::{Context, Tab};

const READ_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Thoroughness {
    /// For recovery: trusts the signs of change, and leaves out scroll positions and form values.
    Changes,
    Everything,
}

/// The marks of change that a capture has taken off. If it is cut short, they go back.
struct TakenMarks<'a> {
    context: &'a Context,
    /// None once all has been read.
    origins: Option<Vec<String>>,
}

impl TakenMarks<'_> {
    /// Whether the origin had one.
    fn take(&mut self, origin: &str) -> bool {
        self.origins.get_or_insert_default().push(origin.into());
        self.context.state().unsaved.origins.remove(origin)
    }
}

impl Drop for TakenMarks<'_> {
    fn drop(&mut self) {
        if let Some(origins) = self.origins.take() {
            let unsaved = &mut self.context.state().unsaved;
            unsaved.origins.extend(origins);
            unsaved.quiet_databases.clear();
        }
    }
}

impl Context {
    pub async fn capture(self: &Arc<Self>, thoroughness: Thoroughness) -> Result<Checkpoint> {
        let known = &mut *self.known_storage.lock().await;
        let everything = thoroughness == Thoroughness::Everything;
        let mut unread = {
            let unsaved = &mut self.state().unsaved;
            // Only a capture for recovery is kept for recovery.
            unsaved.anything &= everything;
            unsaved.origins.clone()
        };
        let mut marks = TakenMarks { context: self, origins: Some(Vec::new()) };
        let (mut read, mut blind) = (BTreeSet::new(), false);
        let mut tabs = Vec::new();
        let mut open = self.open_tabs();
        open.retain(|tab| everything || tab.with(|tab| !tab.is_opening).unwrap_or(false));
        for tab in open {
            for (origin, frame) in tab.frames_by_origin() {
                let is_first = !read.contains(&origin);
                let writes_before = tab.with(|tab| tab.session_writes).ok();
                // Its mark goes before the read, so that one for a write meanwhile stays. A main frame keeps
                // its mark, because a page's last writes as it leaves may go untold.
                let was_marked = !frame.is_main() && is_first && marks.take(&origin);
                let Some(answer) =
                    self.read_frame(&frame, &origin, is_first.then_some(&mut *known), everything).await?
                else {
                    self.state().unsaved.origins.extend(was_marked.then_some(origin));
                    continue;
                };
                blind |= frame.is_main() && !answer.tells_of_cookies;
                let _ = tab.with(|tab| {
                    // After a write meanwhile, what Chrome has told is the newer.
                    if Some(tab.session_writes) == writes_before {
                        tab.session_storage.insert(origin.clone(), answer.session);
                    }
                });
                unread.remove(&origin);
                read.insert(origin);
            }
            tabs.extend(tab.saved(everything).await?);
        }
        if !tabs.iter().any(|tab| tab.active) {
            tabs.last_mut().into_iter().for_each(|newest| newest.active = true);
        }
        let shown: BTreeSet<_> = tabs.iter().filter_map(|tab| origin_of(&tab.url)).collect();
        let mut hidden_tab = Lazy::new(self);
        // A busy page is read when it is free again, unless someone is waiting.
        for origin in unread.into_iter().filter(|origin| everything || !shown.contains(origin)) {
            let request = json!({"origin": origin, "withDatabases": true});
            marks.take(&origin);
            match timeout(READ_TIMEOUT, hidden_tab.run_at(&origin, &request)).await.unwrap_or(Ok(None))? {
                Some(answer) => known.learn(&origin, &answer, true),
                None => drop(known.notes.insert(
                    origin.clone(),
                    vec![format!("the storage of {origin} could not be read, and may be out of date")],
                )),
            }
        }
        marks.origins = None;
        {
            let unsaved = &mut self.state().unsaved;
            unsaved.quiet_databases.retain(|origin| read.contains(origin));
            unsaved.origins.extend(shown);
            unsaved.blind_to_cookies = blind;
        }
        let notes = known.notes.values().flatten().take(10).cloned().collect();
        Ok(Checkpoint { cookies: self.cookies().await?, origins: known.origins.clone(), tabs, notes })
    }

    /// With `known`, this frame speaks for its origin; without, only its tab's sessionStorage is news.
    async fn read_frame(
        &self,
        frame: &Frame,
        origin: &str,
        known: Option<&mut Known>,
        everything: bool,
    ) -> Result<Option<Answer>> {
        if !frame.answers_within(if everything && frame.is_main() { READ_TIMEOUT } else { BUSY_FRAME_TIMEOUT }).await {
            return Ok(None);
        }
        let with_databases =
            known.is_some() && (self.state().unsaved.quiet_databases.insert(origin.into()) || everything);
        if with_databases {
            frame.tab.link.post(TrackIndexedDbForOriginParams::new(origin));
        }
        let request = json!({"origin": origin, "withDatabases": with_databases});
        let reading =
            frame.tab.unless_leaving(run_script::<Answer>(&frame.world.link, Some(frame.world.id.clone()), &request));
        let answer = timeout(READ_TIMEOUT, reading).await.ok().flatten().transpose()?.flatten();
        match (&answer, known) {
            (Some(answer), Some(known)) => known.learn(origin, answer, with_databases),
            (None, _) => drop(self.state().unsaved.quiet_databases.remove(origin)),
            _ => {}
        }
        Ok(answer)
    }
}

impl Known {
    fn learn(&mut self, origin: &str, answer: &Answer, with_databases: bool) {
        let storage = self.origins.entry(origin.into()).or_default();
        storage.local_storage.clone_from(&answer.local);
        if with_databases {
            storage.indexed_db.clone_from(&answer.databases);
            self.notes.insert(origin.into(), answer.notes.clone());
        }
        self.origins.retain(|_, storage| !storage.local_storage.is_empty() || !storage.indexed_db.is_empty());
        self.notes.retain(|_, notes| !notes.is_empty());
    }
}

impl Tab {
    /// One frame for each origin that the tab shows, the main frame first.
    pub(super) fn frames_by_origin(&self) -> Vec<(String, Frame)> {
        let urls = self.with(|tab| {
            tab.frames
                .iter()
                .map(|(id, frame)| (*id != tab.main, id.clone(), frame.url.clone()))
                .collect::<BTreeSet<_>>()
        });
        let mut seen = BTreeSet::new();
        let frames = urls.into_iter().flatten().filter_map(|(_, id, url)| origin_of(&url).zip(self.frame(&id)));
        frames.filter(|(origin, _)| seen.insert(origin.clone())).collect()
    }

    async fn saved(&self, with_view: bool) -> Result<Option<SavedTab>> {
        let mut view = None;
        if let Some(frame) = self.main_frame().filter(|_| with_view) {
            self.read_title().await;
            view = self
                .unless_leaving(frame.patiently(READ_TIMEOUT, frame.call("saveView", Value::Null)))
                .await
                .and_then(Result::ok)
                .flatten();
        }
        let state = self.context.state();
        Ok(state.describe_tab(self.id).map(|tab| {
            let mut session_storage = state.tabs[&self.id].session_storage.clone();
            session_storage.retain(|_, items| !items.is_empty());
            let url = state.tabs[&self.id].revived_url.clone().unwrap_or(tab.url);
            // Such as a blob, which nothing could open again.
            let url = if address::page_url(&url, true).is_ok() { url } else { "about:blank".into() };
            SavedTab { id: self.id, url, title: tab.title, active: tab.active, session_storage, view }
        }))
    }
}
