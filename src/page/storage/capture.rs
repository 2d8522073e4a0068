//! Reads a context into a checkpoint.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt};
use serde_json::json;
use tokio::time::timeout;

use super::cookies;
use super::origins::{Answer, ClosedOrigins, Known, frames_by_origin, origin_of, run_in};
use super::tracking::{SessionStorage, with_unsaved};
use crate::address;
use crate::checkpoint::{Checkpoint, SavedTab};
use crate::chrome::protocol::storage::TrackIndexedDbForOrigin;
use crate::error::Result;
use crate::page::bridge::calls::SaveView;
use crate::page::bridge::{self, BUSY_FRAME_TIMEOUT};
use crate::page::model::{Context, Frame, Phase, Tab};
use crate::page::navigation::title;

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
    origins: Option<Vec<String>>,
}

impl TakenMarks<'_> {
    /// Whether the origin had one.
    fn take(&mut self, origin: &str) -> bool {
        self.origins.get_or_insert_default().push(origin.into());
        with_unsaved(self.context, |unsaved| unsaved.origins.remove(origin))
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
    let mut unread = with_unsaved(context, |unsaved| unsaved.origins.clone());
    let mut marks = TakenMarks { context, origins: Some(Vec::new()) };
    let (mut read, mut blind) = (BTreeSet::new(), false);
    let mut tabs = Vec::new();
    let mut open = context.open_tabs();
    open.retain(|tab| everything || tab.with(|tab| *tab.phase() != Phase::Opening).unwrap_or(false));
    for tab in open {
        for (origin, frame) in frames_by_origin(&tab) {
            let is_first = !read.contains(&origin);
            let writes_before = tab.with(|tab| tab.features.get::<SessionStorage>().writes).ok();
            // Its mark goes before the read, so that one for a write meanwhile stays. A main frame keeps
            // its mark, because a page's last writes as it leaves may go untold.
            let was_marked = !frame.is_main() && is_first && marks.take(&origin);
            let Some(answer) = read_frame(&frame, &origin, is_first.then_some(&mut *known), everything).await? else {
                with_unsaved(context, |unsaved| unsaved.origins.extend(was_marked.then_some(origin)));
                continue;
            };
            blind |= frame.is_main() && !answer.tells_of_cookies;
            let _ = tab.with(|tab| {
                let session = tab.features.get::<SessionStorage>();
                // After a write meanwhile, what Chrome has told is the newer.
                if Some(session.writes) == writes_before {
                    session.origins.insert(origin.clone(), answer.session);
                }
            });
            unread.remove(&origin);
            read.insert(origin);
        }
        tabs.extend(read_tab(&tab, everything).await);
    }
    if !tabs.iter().any(|tab| tab.active) {
        tabs.last_mut().into_iter().for_each(|newest| newest.active = true);
    }
    let shown: BTreeSet<_> = tabs.iter().filter_map(|tab| origin_of(&tab.url)).collect();
    let mut closed = ClosedOrigins::new(context);
    // A busy page is read when it is free again, unless someone is waiting.
    for origin in unread.into_iter().filter(|origin| everything || !shown.contains(origin)) {
        let request = json!({"origin": origin, "withDatabases": true});
        marks.take(&origin);
        match timeout(READ_TIMEOUT, closed.run_at(&origin, &request)).await.unwrap_or(Ok(None))? {
            Some(answer) => known.learn(&origin, &answer, true),
            None => known.note_unread(&origin),
        }
    }
    marks.origins = None;
    with_unsaved(context, |unsaved| {
        unsaved.quiet_databases.retain(|origin| read.contains(origin));
        unsaved.origins.extend(shown);
        unsaved.blind_to_cookies = blind;
    });
    let notes = known.notes().take(LISTED_NOTES).cloned().collect();
    let masked = context.profile().masked_in(&tabs.iter().map(|tab| &*tab.url).collect::<Vec<_>>());
    Ok(Checkpoint { cookies: cookies(context).await?, origins: known.origins().clone(), tabs, notes, masked })
}

/// With `known`, this frame speaks for its origin; without, only its tab's sessionStorage is news.
async fn read_frame(
    frame: &Frame,
    origin: &str,
    known: Option<&mut Known>,
    everything: bool,
) -> Result<Option<Answer>> {
    let (tab, time_limit) = (&frame.tab, if everything && frame.is_main() { READ_TIMEOUT } else { BUSY_FRAME_TIMEOUT });
    if !bridge::answers_within(frame, time_limit).await {
        return Ok(None);
    }
    let with_databases = known.is_some()
        && (with_unsaved(&tab.context, |unsaved| unsaved.quiet_databases.insert(origin.into())) || everything);
    if with_databases {
        tab.link.post(TrackIndexedDbForOrigin { origin: origin.into() });
    }
    let request = json!({"origin": origin, "withDatabases": with_databases});
    let reading = tab.unless_leaving(run_in(frame, &request));
    let answer = timeout(READ_TIMEOUT, reading).await.ok().flatten().transpose()?.flatten();
    match (&answer, known) {
        (Some(answer), Some(known)) => known.learn(origin, answer, with_databases),
        (None, _) => drop(with_unsaved(&tab.context, |unsaved| unsaved.quiet_databases.remove(origin))),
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
    // Nothing could open a blob again, for example.
    let url = Some(state.lasting_url()).filter(|url| address::page_url(url, true).is_ok()).unwrap_or("about:blank");
    let is_posted = state.main_frame().is_posted();
    Some(SavedTab {
        id: tab.id,
        url: url.into(),
        title: state.title().into(),
        active,
        session_storage,
        view,
        is_posted,
    })
}
