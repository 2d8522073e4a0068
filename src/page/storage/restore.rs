//! Puts a checkpoint into a context.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::{Instant, timeout};

use super::seeds::Seed;
use super::{Answer, Known, run_script};
use crate::address;
use crate::api::proto::StateContents;
use crate::call::{Call, Caller};
use crate::checkpoint::{Checkpoint, Items, SavedTab};
use crate::chrome::protocol::page::NavigateParams;
use crate::chrome::protocol::storage::ClearDataForOriginParams;
use crate::error::{Input, Reason, Result};
use crate::page::find::survey::BUSY_FRAME_TIMEOUT;
use crate::page::targets::hidden_tab::Lazy;
use crate::page::{Context, Destination, Tab, Until};
use crate::words::{count, shorten};

/// A page that takes longer is left loading.
const LOAD_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Tabs {
    /// They stay as they are, and the active one gets the saved active one's sessionStorage.
    Kept,
    Replaced,
    /// As `Replaced`, in a fresh context, and each gets the id that it had.
    Revived,
}

impl Context {
    /// Replaces the cookies and the storage, and tells what it restored.
    pub async fn restore(self: &Arc<Self>, call: &Call, checkpoint: &Checkpoint, tabs: Tabs) -> Result<StateContents> {
        let known = &mut *self.known_storage.lock().await;
        let tabs = if checkpoint.tabs.is_empty() { Tabs::Kept } else { tabs };
        let tab = self.tab(call.options.tab_id).await?;
        if tabs != Tabs::Kept {
            // The old pages go first, so that none writes over what is restored.
            for other in self.open_tabs().iter().filter(|other| other.id != tab.id) {
                other.close().await?;
            }
            if tab.url()? != "about:blank" {
                tab.navigate(call, &Destination::Url(address::page_url("about:blank", false)?), Until::Load).await?;
            }
        }
        let mut contents = checkpoint.contents();
        contents.cookies = self.replace_cookies(&checkpoint.cookies).await? as u32;
        let left_out = checkpoint.cookies.len().saturating_sub(contents.cookies as usize);
        contents.notes.extend(
            (left_out > 0).then(|| format!("{} had expired or did not suit Chrome", count(left_out, "cookie"))),
        );
        contents.notes.extend(self.replace_storage(&tab, checkpoint, known).await?);

        if tabs == Tabs::Kept {
            let saved = checkpoint.active_tab().map(|saved| saved.session_storage.clone()).unwrap_or_default();
            (contents.tabs, contents.session_storage_items) = (0, saved.values().map(|items| items.len() as u32).sum());
            for other in self.open_tabs() {
                other.replace_session_storage(if other.id == tab.id { saved.clone() } else { BTreeMap::new() }).await?;
            }
        } else {
            contents.notes.extend(self.replace_tabs(call, tab, checkpoint, tabs).await?);
        }
        self.update(|state| state.unsaved.anything = true);
        Ok(contents)
    }

    async fn replace_storage(
        self: &Arc<Self>,
        tab: &Tab,
        checkpoint: &Checkpoint,
        known: &mut Known,
    ) -> Result<Vec<String>> {
        let open: BTreeMap<_, _> = self.open_tabs().iter().flat_map(Tab::frames_by_origin).collect();
        let visited = std::mem::take(&mut self.state().unsaved.origins);
        let origins: BTreeSet<_> = visited
            .iter()
            .chain(open.keys())
            .chain(known.origins.keys())
            .chain(checkpoint.origins.keys())
            .cloned()
            .collect();
        let (mut hidden_tab, mut notes) = (Lazy::new(self), Vec::new());
        // If this is cut short, the next capture must trust nothing that it knew.
        self.state().unsaved.origins.clone_from(&origins);
        self.state().unsaved.quiet_databases.clear();
        for origin in &origins {
            // Unlike a script's delete, this does not wait for the page to close its databases.
            let clear = || tab.link.call(ClearDataForOriginParams::new(origin, "local_storage,indexeddb"));
            clear().await?;
            let request =
                json!({"origin": origin, "write": checkpoint.origins.get(origin).cloned().unwrap_or_default()});
            // An open page keeps a copy of its localStorage, which only its own writes change at once.
            let mut written: Option<Answer> = None;
            if let Some(frame) = open.get(origin)
                && frame.answers_within(BUSY_FRAME_TIMEOUT).await
            {
                written = run_script(&frame.world.link, Some(frame.world.id.clone()), &request).await?;
            }
            if written.is_none() && checkpoint.origins.contains_key(origin) {
                written = hidden_tab.run_at(origin, &request).await?;
                // After a recovery there is no other copy, so one death of a renderer must not lose it.
                if written.is_none() {
                    clear().await?;
                    written = hidden_tab.run_at(origin, &request).await?;
                }
                notes.extend(written.is_none().then(|| format!("the storage of {origin} could not be written")));
            }
            notes.extend(written.into_iter().flat_map(|answer| answer.notes));
        }
        *known = Known { origins: checkpoint.origins.clone(), ..Known::default() };
        self.state().unsaved.origins = open.into_keys().collect();
        Ok(notes)
    }

    async fn replace_tabs(
        self: &Arc<Self>,
        call: &Call,
        first: Tab,
        checkpoint: &Checkpoint,
        how: Tabs,
    ) -> Result<Vec<String>> {
        let (mut opened, mut spare) = (Vec::new(), Some(first));
        for saved in &checkpoint.tabs {
            let tab = match spare.take() {
                Some(tab) => tab,
                None => self.new_tab().await?,
            };
            let tab = if how == Tabs::Revived { self.renumber(&tab, saved.id).await? } else { tab };
            tab.replace_session_storage(saved.session_storage.clone()).await?;
            opened.push((tab, saved));
        }
        let loads: Vec<_> = opened.iter().map(|(tab, saved)| tab.reopen(call, saved, how)).collect();
        let notes = join_all(loads).await.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        opened.iter().filter(|(_, saved)| Some(*saved) == checkpoint.active_tab()).for_each(|(tab, _)| tab.activate());
        self.state().record.new_tab = None;
        Ok(notes)
    }
}

impl Tab {
    async fn replace_session_storage(&self, saved: BTreeMap<String, Items>) -> Result<()> {
        let before = self.with(|tab| std::mem::replace(&mut tab.session_storage, saved.clone()))?;
        self.with(|tab| tab.session_seeds.clear())?;
        let open: BTreeMap<_, _> = self.frames_by_origin().into_iter().collect();
        let none = Items::new();
        for origin in before.keys().chain(saved.keys()).chain(open.keys()).collect::<BTreeSet<_>>() {
            let items = saved.get(origin).unwrap_or(&none);
            if let Some(frame) = open.get(origin) {
                let request = json!({"origin": origin, "write": {"session_storage": items}});
                let _ = timeout(
                    BUSY_FRAME_TIMEOUT,
                    run_script::<Answer>(&frame.world.link, Some(frame.world.id.clone()), &request),
                )
                .await;
            } else if !items.is_empty() || before.get(origin).is_some_and(|items| !items.is_empty()) {
                let seed = Seed::new(origin, items, before.contains_key(origin));
                seed.plant(&self.link);
                self.with(|tab| tab.session_seeds.insert(origin.clone(), seed))?;
            }
        }
        Ok(())
    }

    /// Loads a saved tab's page. A page that will not load is only a note.
    async fn reopen(&self, call: &Call, saved: &SavedTab, how: Tabs) -> Result<Option<String>> {
        let page_url = || address::page_url(&saved.url, self.context.settings().allow_file_urls);
        let revived_url = page_url().ok().filter(|_| how == Tabs::Revived).map(String::from);
        self.with(|tab| (tab.is_opening, tab.revived_url) = (false, revived_url))?;
        if saved.url == "about:blank" {
            return Ok(None);
        }
        let time_limit = LOAD_TIMEOUT.min(call.time_left() * 3 / 4);
        let loading = Call::start(
            Default::default(),
            Caller { deadline: Some(Instant::now() + time_limit), ..Caller::default() },
        );
        let load = async {
            self.navigate(&loading, &Destination::Url(page_url()?), Until::Load).await?;
            let Some(view) = &saved.view else { return Ok(0) };
            let mut missing = self.document().await?.call("restoreView", view.clone()).await?.unwrap_or(0);
            // An app may draw its form, or grow to its length, only after it has loaded.
            if missing > 0 || view["y"] != 0 {
                self.settle_now().await;
                missing = self.document().await?.call("restoreView", view.clone()).await?.unwrap_or(0);
            }
            Ok(missing)
        };
        let loaded = tokio::select! {
            biased;
            crash = self.crash() => Err(crash),
            loaded = loading.bound(load, || self.stall()) => loaded,
        };
        let place = format!("tab {} ({})", self.id, shorten(&saved.url, 200));
        match loaded {
            Ok(missing) => Ok((missing > 0).then(|| format!("{place} no longer has {}", count(missing, "form field")))),
            Err(error) if self.context.is_lost() => Err(error),
            // A revived tab may have the only copy of its URL, so a caller's hurry must not leave it blank.
            Err(error) if error.reason == Reason::TimedOut && how == Tabs::Revived && time_limit < LOAD_TIMEOUT => {
                if loading.input() == Input::NotSent {
                    self.link.post(NavigateParams::new(page_url()?));
                }
                Ok(Some(format!("{place} is still loading")))
            }
            Err(error) => {
                if error.reason == Reason::TimedOut && self.with(|tab| tab.main_frame().is_leaving()).unwrap_or(false) {
                    self.stop_loading();
                }
                // A crashed tab gets another try.
                let _ = self.with(|tab| tab.revived_url.take_if(|_| error.reason != Reason::BrowserCrashed));
                Ok(Some(format!("{place} did not load: {error}")))
            }
        }
    }
}
