//! Puts a checkpoint into a context.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt, join_all, try_join_all};
use serde_json::json;
use tokio::time::{Instant, timeout};

use super::origins::{ClosedOrigins, Known, frames_by_key, run_in};
use super::tracking::{SessionStorage, seed_name, with_unsaved};
use super::{cookies, unpartitioned};
use crate::address;
use crate::api::proto::StateContents;
use crate::call::{Call, Caller};
use crate::checkpoint::{Checkpoint, Items, SavedTab, StorageKey};
use crate::chrome::protocol::network::ClearBrowserCache;
use crate::chrome::protocol::storage::ClearData;
use crate::error::{Reason, Result};
use crate::page::bridge::calls::RestoreView;
use crate::page::bridge::scripts::{SEED, json_literal};
use crate::page::bridge::{self, BUSY_FRAME_TIMEOUT, SavedView, ViewLosses};
use crate::page::emulation::passkeys;
use crate::page::model::{Context, Phase, Source, Tab};
use crate::page::navigation::{self, Destination, Until};
use crate::page::outcome::settle_now;
use crate::page::targets::{Popups, Preloads};
use crate::words::{count, quote, shorten};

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

/// Replaces the cookies and the storage, and tells what it restored.
pub fn restore<'a>(
    call: &'a Call,
    context: &'a Arc<Context>,
    checkpoint: &'a Checkpoint,
    tabs: Tabs,
) -> BoxFuture<'a, Result<StateContents>> {
    write_context(call, context, checkpoint, if checkpoint.tabs.is_empty() { Tabs::Kept } else { tabs }).boxed()
}

async fn write_context(
    call: &Call,
    context: &Arc<Context>,
    checkpoint: &Checkpoint,
    tabs: Tabs,
) -> Result<StateContents> {
    let known = &mut *Known::lock(context).await;
    let tab = context.tab(call.options.tab_id).await?;
    checkpoint.masked.iter().for_each(|value| context.profile().mask_password(value));
    if tabs != Tabs::Kept {
        // The old pages go first, so that none writes over what is restored.
        for other in context.open_tabs().iter().filter(|other| other.id != tab.id) {
            other.close().await?;
        }
        if tab.url()? != "about:blank" {
            let blank = Destination::Url(address::page_url("about:blank", false)?);
            navigation::navigate(call, &tab, &blank, Until::Load).await?;
        }
    }
    clear_caches(&tab).await?;
    let mut contents = checkpoint.contents();
    contents.cookies = cookies::replace(context, &checkpoint.cookies).await? as u32;
    let left_out = checkpoint.cookies.len().saturating_sub(contents.cookies as usize);
    if left_out > 0 {
        contents.notes.push(format!("{} had expired or did not suit Chrome", count(left_out, "cookie")));
    }
    let refused = passkeys::replace(context, checkpoint.passkeys.clone()).await;
    contents.notes.extend((refused > 0).then(|| format!("{} did not suit Chrome", count(refused, "passkey"))));
    contents.notes.extend(replace_storage(&tab, checkpoint, known).await?);

    if tabs == Tabs::Kept {
        let saved = checkpoint.active_tab().map(|saved| saved.session_storage.clone()).unwrap_or_default();
        (contents.tabs, contents.session_storage_items) = (0, saved.values().map(|items| items.len() as u32).sum());
        for other in context.open_tabs() {
            replace_session_storage(&other, if other.id == tab.id { saved.clone() } else { BTreeMap::new() }).await?;
        }
    } else {
        contents.notes.extend(replace_tabs(call, tab, checkpoint, tabs).await?);
    }
    context.update(|state| state.mark_unsaved());
    Ok(contents)
}

/// Removes what a checkpoint does not hold and so cannot replace, as that would still be the last user's.
async fn clear_caches(tab: &Tab) -> Result<()> {
    let visited = with_unsaved(&tab.context, |unsaved| unsaved.visited.clone());
    if visited.is_empty() {
        return Ok(());
    }
    let storage_types = "service_workers,cache_storage,file_systems";
    let cleared =
        visited.into_iter().map(|key| tab.link.call(ClearData { storage_key: key.to_chrome(), storage_types }));
    try_join_all(cleared.collect::<Vec<_>>()).await?;
    tab.link.call(ClearBrowserCache {}).await?;
    Ok(())
}

async fn replace_storage(tab: &Tab, checkpoint: &Checkpoint, known: &mut Known) -> Result<Vec<String>> {
    let context = &tab.context;
    let mut open = BTreeMap::new();
    for tab in context.open_tabs() {
        open.extend(frames_by_key(&tab).await);
    }
    let (mut saved, mut unpartitioned) = (checkpoint.origins.clone(), checkpoint.unpartitioned.clone());
    for key in open.keys().filter(|key| unpartitioned::claim(&mut unpartitioned, key)) {
        let own = saved.get(&StorageKey::first_party(key.origin())).cloned();
        saved.extend(own.map(|own| (key.clone(), own)));
    }
    unpartitioned::set(context, unpartitioned);
    let (mut closed, mut notes, mut gone) = (ClosedOrigins::new(context), Vec::new(), Vec::new());
    for nesting in with_unsaved(context, |unsaved| unsaved.unwatched.clone()) {
        gone.extend(closed.key_of(&nesting).await?);
    }
    let keys = with_unsaved(context, |unsaved| {
        // If this is cut short, the next capture must trust nothing that it knew.
        unsaved.origins.extend(open.keys().chain(known.origins().keys()).chain(saved.keys()).chain(&gone).cloned());
        unsaved.quiet_databases.clear();
        unsaved.origins.clone()
    });
    for key in &keys {
        // Unlike a script's delete, this does not wait for the page to close its databases.
        let clear =
            || tab.link.call(ClearData { storage_key: key.to_chrome(), storage_types: "local_storage,indexeddb" });
        clear().await?;
        let request = json!({"origin": key.origin(), "write": saved.get(key).cloned().unwrap_or_default()});
        // An open page keeps a copy of its localStorage, which only its own writes change at once.
        let mut written = None;
        if let Some(frame) = open.get(key)
            && bridge::answers_within(frame, BUSY_FRAME_TIMEOUT).await
        {
            written = run_in(frame, &request).await?;
        }
        if written.is_none() && saved.contains_key(key) {
            written = closed.run_at(key, &request).await?;
            // After a recovery there is no other copy, so one death of a renderer must not lose it.
            if written.is_none() {
                clear().await?;
                written = closed.run_at(key, &request).await?;
            }
            notes.extend(written.is_none().then(|| format!("the storage of {key} could not be written")));
        }
        notes.extend(written.into_iter().flat_map(|answer| answer.notes));
    }
    known.replace(saved);
    with_unsaved(context, |unsaved| unsaved.origins = open.into_keys().collect());
    Ok(notes)
}

async fn replace_tabs(call: &Call, first: Tab, checkpoint: &Checkpoint, how: Tabs) -> Result<Vec<String>> {
    let (context, mut opened, mut spare) = (first.context.clone(), Vec::new(), Some(first));
    for saved in &checkpoint.tabs {
        let mut tab = match spare.take() {
            Some(tab) => tab,
            None => context.new_tab().await?,
        };
        if how == Tabs::Revived {
            let id = saved.id.max(tab.id);
            context.update(|state| state.tabs.renumber(tab.id, id));
            tab = context.tab(id).await?;
        }
        replace_session_storage(&tab, saved.session_storage.clone()).await?;
        opened.push((tab, saved));
    }
    let loads: Vec<_> = opened.iter().map(|(tab, saved)| reopen(call, tab, saved, how)).collect();
    let notes = join_all(loads).await.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    opened.iter().filter(|(_, saved)| Some(*saved) == checkpoint.active_tab()).for_each(|(tab, _)| tab.activate());
    context.state().record.features.get::<Popups>().forget_newest();
    Ok(notes)
}

async fn replace_session_storage(tab: &Tab, saved: BTreeMap<StorageKey, Items>) -> Result<()> {
    let before = tab.with(|tab| std::mem::replace(&mut tab.features.get::<SessionStorage>().origins, saved.clone()))?;
    let open: BTreeMap<_, _> = frames_by_key(tab).await.into_iter().collect();
    tab.with(|tab| tab.features.get::<Preloads>().withdraw_all(&seed_name("")))?;
    let (none, unpartitioned) = (Items::new(), unpartitioned::get(&tab.context));
    let is_partitioned = |origin| saved.keys().any(|key| key.origin() == origin && key.top_level_site().is_some());
    for key in before.keys().chain(saved.keys()).chain(open.keys()).collect::<BTreeSet<_>>() {
        let origin = key.origin();
        let is_for_any_frame = unpartitioned.contains_key(origin) && !is_partitioned(origin);
        let items =
            saved.get(&if is_for_any_frame { StorageKey::first_party(origin) } else { key.clone() }).unwrap_or(&none);
        if let Some(frame) = open.get(key) {
            let request = json!({"origin": origin, "write": {"session_storage": items}});
            let _ = timeout(BUSY_FRAME_TIMEOUT, run_in(frame, &request)).await;
        } else if !items.is_empty() || before.get(key).is_some_and(|items| !items.is_empty()) {
            // The items go in when the tab next reaches the origin, before the page's first script.
            let request = json!({"origin": origin, "site": key.top_level_site(), "inAnyFrame": is_for_any_frame,
                "items": items, "overOthers": before.contains_key(key)});
            let script = format!("{SEED}({})", json_literal(&request));
            tab.with(|state| state.features.get::<Preloads>().add(seed_name(key), script, &tab.link))?;
        }
    }
    Ok(())
}

/// Loads a saved tab's page. A page that will not load is only a note.
async fn reopen(call: &Call, tab: &Tab, saved: &SavedTab, how: Tabs) -> Result<Option<String>> {
    let place = format!("tab {} ({})", tab.id, shorten(&saved.url, 200));
    if saved.is_posted || saved.is_given {
        tab.with(|tab| tab.set_phase(Phase::Open))?;
        let source = if saved.is_posted { Source::Post } else { Source::SetContent };
        return Ok(Some(format!("{place} is blank, because its page came from {}", source.phrase())));
    }
    let url = address::page_url(&saved.url, tab.context.settings().allow_file_urls);
    let restoring = url.as_ref().ok().filter(|_| how == Tabs::Revived).map(|url| Phase::Restoring(url.to_string()));
    tab.with(|tab| tab.set_phase(restoring.unwrap_or(Phase::Open)))?;
    if saved.url == "about:blank" {
        return Ok(None);
    }
    let deadline = Some(Instant::now() + LOAD_TIMEOUT.min(call.time_left() * 3 / 4));
    let loading = Call::start(Default::default(), Caller { deadline, ..Caller::default() });
    let load = async {
        let destination = Destination::Url(url?);
        match navigation::navigate(&loading, tab, &destination, Until::Load).await {
            // Chrome says only this of a page whose new process has died before it could show.
            Err(error) if error.message == "net::ERR_ABORTED" => {
                navigation::navigate(&loading, tab, &destination, Until::Load).await?
            }
            loaded => loaded?,
        }
        let Some(view) = &saved.view else { return Ok(ViewLosses::default()) };
        let mut losses = restore_view(tab, view).await?;
        // An app may draw its form, or grow to its length, only after it has loaded.
        if losses.missing > 0 || !losses.changed.is_empty() || view["y"] != 0 {
            settle_now(tab).await;
            losses = restore_view(tab, view).await?;
        }
        Ok(losses)
    };
    let loaded = tokio::select! {
        biased;
        crash = tab.crash() => Err(crash),
        loaded = loading.bound(load, || navigation::stall(tab)) => loaded,
    };
    match loaded {
        Ok(losses) => Ok(losses_phrase(&losses).map(|phrase| format!("{place} {phrase}"))),
        Err(error) if tab.context.is_lost() => Err(error),
        Err(error) => {
            if error.reason == Reason::TimedOut && tab.with(|tab| tab.main_frame().is_leaving()).unwrap_or(false) {
                navigation::stop_loading(tab);
            }
            // A crashed tab keeps its URL for another try.
            if error.reason != Reason::BrowserCrashed {
                let _ = tab.with(|tab| tab.set_phase(Phase::Open));
            }
            Ok(Some(format!("{place} did not load: {error}")))
        }
    }
}

fn losses_phrase(ViewLosses { missing, changed }: &ViewLosses) -> Option<String> {
    let names: Vec<_> = changed.iter().map(|name| quote(name)).collect();
    let names = shorten(&names.join(", "), 200);
    let phrases = [
        (*missing > 0).then(|| format!("no longer has {}", count(*missing, "form field"))),
        (!changed.is_empty()).then(|| format!("has other values in the hidden fields {names}, so check its form")),
    ];
    phrases.into_iter().flatten().reduce(|first, second| format!("{first}, and {second}"))
}

async fn restore_view(tab: &Tab, view: &serde_json::Value) -> Result<ViewLosses> {
    let restored = bridge::call(&tab.document().await?, RestoreView { view: SavedView(view.clone()) }).await?;
    Ok(restored.unwrap_or_default())
}
