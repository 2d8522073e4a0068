//! Loading pages, and waiting for loads.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::timeout;
use url::Url;

use super::stall::free_for_leaving;
use crate::api::proto::Navigation;
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::chrome::CallError;
use crate::chrome::protocol::browser::GetVersion;
use crate::chrome::protocol::page::{GetNavigationHistory, Navigate, NavigateToHistoryEntry, Reload};
use crate::egress;
use crate::error::{Error, Input, Reason, Result};
use crate::page::model::{Context, FrameState, Phase, Progress, Source, State, Tab, Tick};
use crate::page::network::{downloads, held};
use crate::words::shorten;

/// How long a navigation that the page asked for may take to begin. Chrome drops some without a word.
pub const START_TIMEOUT: Duration = Duration::from_secs(1);
const STILL_LOADING: &str =
    "the page is shown but has not finished loading. It can be used as it is; wait_until can ask for less";

pub enum Destination {
    Url(Url),
    Reload,
    Back,
    Forward,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    Commit,
    DomContentLoaded,
    Load,
    Stable,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    current_index: usize,
    entries: Vec<HistoryEntry>,
}

#[derive(Deserialize)]
pub(super) struct HistoryEntry {
    id: i64,
    pub title: String,
}

pub async fn navigate(call: &Call, tab: &Tab, destination: &Destination, until: Until) -> Result<()> {
    if let Destination::Url(url) = destination {
        tab.context.check_reach(url)?;
    }
    navigate_unchecked(call, tab, destination, until).await
}

/// A request that a route holds may be one that the page needs, so the wait ends with it.
pub(super) async fn navigate_unchecked(call: &Call, tab: &Tab, destination: &Destination, until: Until) -> Result<()> {
    call.allow(NAVIGATION_TIMEOUT);
    free_for_leaving(tab, START_TIMEOUT).await?;
    let since = tab.context.state().tick();
    tokio::select! {
        biased;
        arrived = arrive(call, tab, destination, until, since) => arrived,
        () = held::until_any(&tab.context, since) => {
            call.stop_waiting();
            Ok(())
        }
    }
}

async fn arrive(call: &Call, tab: &Tab, destination: &Destination, until: Until, since: Tick) -> Result<()> {
    match destination {
        Destination::Url(url) => go_to(call, tab, url).await?,
        Destination::Reload => {
            expect_navigation(call, tab, since)?;
            tab.link.call(Reload {}).await?;
        }
        Destination::Back | Destination::Forward => {
            let (step, side) = if matches!(destination, Destination::Back) { (-1, "earlier") } else { (1, "later") };
            let entry = history_entry(tab, step).await?;
            let entry =
                entry.ok_or_else(|| Error::new(Reason::NavigationFailed, format!("the tab has no {side} page")))?;
            expect_navigation(call, tab, since)?;
            tab.link.call(NavigateToHistoryEntry { entry_id: entry.id }).await?;
        }
    }
    let progress = match until {
        Until::Commit => Progress::Committed,
        Until::DomContentLoaded => Progress::DomReady,
        Until::Load | Until::Stable => Progress::Loaded,
    };
    loaded(call, tab, since, progress).await;
    // Even a blank page is now one that was asked for.
    let _ = tab.with(|tab| (*tab.phase() == Phase::Opening).then(|| tab.set_phase(Phase::Open)));
    check_arrival(tab, since).await
}

/// The URL of a tab's page and what it came from, if loading that URL would not bring it back.
pub fn unrepeatable_page(tab: &Tab) -> Option<(String, Source)> {
    let page = tab.with(|tab| (tab.main_frame().url().to_owned(), tab.main_frame().source())).ok()?;
    (page.1 != Source::Url).then_some(page)
}

/// Such as `tab 1 (https://example.com/) answered 410`, for each of the tabs that has a page from a server.
pub fn answers(context: &Context, only: Option<u32>) -> Vec<String> {
    let tabs = &context.state().tabs;
    let answered = tabs.iter().filter(|(id, _)| only.is_none_or(|only| only == *id)).filter_map(|(id, tab)| {
        let Navigation { url, http_status, .. } = tab.main_frame().ended_since(0)?;
        (*http_status > 0).then(|| format!("tab {id} ({}) answered {http_status}", shorten(url, 200)))
    });
    answered.collect()
}

/// A crash also ends a load, and is told of a moment later. Only a living page answers, so this fails for a dead one.
pub async fn check_alive(tab: &Tab) -> Result<()> {
    match tab.unless_leaving(tab.ping()).await {
        Some(Err(error @ (CallError::Crashed | CallError::Exited))) => Err(error.into()),
        _ => Ok(()),
    }
}

/// Brings a crashed tab back at its URL, or else `blank`.
pub async fn revive(call: &Call, tab: &Tab, blank: bool) -> Result<()> {
    let url = tab.with(|tab| {
        tab.clear_crash();
        if blank { "about:blank" } else { tab.lasting_url() }.to_owned()
    })?;
    let since = tab.context.state().tick();
    tab.link.call(Navigate { url }).await?;
    loaded(call, tab, since, Progress::Loaded).await;
    check_alive(tab).await
}

/// Waits for a URL that passes the test, and for its page to load.
pub async fn reach_url(call: &Call, tab: &Tab, test: impl Fn(&str) -> bool) -> Result<()> {
    loop {
        let revision = tab.revision()?;
        let (url, progress) = tab.with(|tab| (tab.main_frame().url().to_owned(), tab.main_frame().progress()))?;
        match (test(&url), progress) {
            (true, Progress::Loaded) => return Ok(()),
            (true, _) => call.waiting(Reason::TimedOut, "the URL matches, but its page is still loading"),
            (false, _) => call.waiting(Reason::TimedOut, format!("the URL is still {}", shorten(&url, 200))),
        }
        tab.changed_since(revision).await;
    }
}

/// Waits until the navigations since that tick have come so far, or to nothing. A page that redirects itself
/// meanwhile is followed.
pub async fn loaded(call: &Call, tab: &Tab, since: Tick, progress: Progress) {
    let awaited = |state: &State, test: &dyn Fn(&FrameState) -> bool| {
        let frames = state.tabs.get(tab.id).into_iter().flat_map(|tab| tab.frames()).map(|(_, frame)| frame);
        frames.filter(|frame| frame.awaited_at() > since).any(test)
    };
    let loading =
        |frame: &FrameState| frame.started().is_some() || (frame.committed_at() > since && frame.progress() < progress);
    loop {
        let begun = tab.context.until_true(|state| !awaited(state, &FrameState::is_requested));
        if timeout(START_TIMEOUT, begun).await.is_err() {
            let _ = tab.with(|tab| tab.frames_mut().for_each(|frame| frame.set_requested(false)));
        }
        if !awaited(&tab.context.state(), &loading) {
            return call.stop_waiting();
        }
        call.allow(NAVIGATION_TIMEOUT);
        let ended = tab.context.until_true(|state| {
            if awaited(state, &|frame| frame.started().is_some()) {
                call.stop_waiting();
            } else {
                call.waiting(Reason::TimedOut, STILL_LOADING);
            }
            !awaited(state, &loading)
        });
        ended.await;
    }
}

/// The entry that many steps from the present one.
pub(super) async fn history_entry(tab: &Tab, step: isize) -> Result<Option<HistoryEntry>> {
    let History { current_index, entries } = tab.link.call_as(GetNavigationHistory {}).await?;
    Ok(current_index.checked_add_signed(step).and_then(|index| entries.into_iter().nth(index)))
}

async fn go_to(call: &Call, tab: &Tab, url: &Url) -> Result<()> {
    call.set_input(Input::Sent);
    let since = tab.context.state().tick();
    let reply = tab.link.call(Navigate { url: url.to_string() }).await?;
    if reply.error_text != "net::ERR_ABORTED" {
        return Ok(());
    }
    // A rival navigation is announced just after this one's end, and before the browser answers anything else.
    tab.context.browser.link.call(GetVersion {}).await?;
    tab.unless_leaving(tab.ping()).await;
    let rival = tab.context.update(|state| {
        let now = state.tick();
        if reply.is_download {
            downloads::expect(&mut state.record);
        }
        let frame = state.tabs.get_mut(tab.id)?.main_frame_mut();
        match frame.started() {
            Some(started) if started.loader != reply.loader_id => return Some(started.url.clone()),
            _ if frame.committed_at() > since => return Some(frame.url().to_owned()),
            _ => frame.abort_navigation(now, &reply.error_text),
        }
        None
    });
    rival.map_or(Ok(()), |rival| {
        Err(Error::new(Reason::NavigationInterrupted, format!("the page went to {} instead", shorten(&rival, 200))))
    })
}

/// Some commands answer before their navigation is announced.
fn expect_navigation(call: &Call, tab: &Tab, since: Tick) -> Result<()> {
    call.set_input(Input::Sent);
    tab.with(|tab| tab.main_frame_mut().expect_navigation(since))
}

async fn check_arrival(tab: &Tab, since: Tick) -> Result<()> {
    let ended = tab.with(|tab| tab.main_frame().ended_since(since).cloned())?;
    let Some(navigation) = ended.filter(|navigation| !navigation.failure.is_empty()) else { return Ok(()) };
    check_alive(tab).await?;
    if let Some(refusal) = egress::refusal(&navigation.failure) {
        return Err(refusal);
    }
    if navigation.failure == "net::ERR_ABORTED" && downloads::has_begun(&tab.context).await {
        return Ok(());
    }
    let problem = match (navigation.http_status, navigation.failure.as_str()) {
        (status @ (204 | 205), _) => format!("the server answered {status}, with no page; the tab stays where it was"),
        (_, failure) if failure.contains("ERR_CERT_") => {
            format!("{failure}. A session with ignore_https_errors would go on")
        }
        (_, failure) if failure.contains("ERR_INVALID_AUTH") => {
            format!("{failure}. Give the session http_credentials for this origin")
        }
        (_, failure) => failure.to_owned(),
    };
    Err(Error::new(Reason::NavigationFailed, problem))
}
