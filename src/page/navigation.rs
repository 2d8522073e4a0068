//! Loading pages, and waiting for loads.

use std::time::Duration;

use tokio::time::timeout;
use url::Url;

use super::Tab;
use super::model::state::{FrameState, Progress, State, Tick};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::chrome::protocol::browser::GetVersionParams;
use crate::chrome::protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
};
use crate::egress;
use crate::error::{Error, Input, Reason, Result};
use crate::words::shorten;

/// How long a navigation that the page asked for may take to begin. Chrome drops some without a word.
pub const NAVIGATION_START_TIMEOUT: Duration = Duration::from_secs(1);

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

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    current_index: usize,
    entries: Vec<HistoryEntry>,
}

#[derive(serde::Deserialize)]
pub(super) struct HistoryEntry {
    id: i64,
    pub title: String,
}

impl Tab {
    pub async fn navigate(&self, call: &Call, destination: &Destination, until: Until) -> Result<()> {
        if let (Destination::Url(url), Some(socks_proxy)) = (destination, &self.context.socks_proxy) {
            socks_proxy.check_url(url)?;
        }
        call.allow(NAVIGATION_TIMEOUT);
        // A page in an endless loop would never let go, and once it is leaving, it cannot be stopped.
        while self.clone().stop_script_unless_it_yields(NAVIGATION_START_TIMEOUT).await {}
        let since = self.context.state().tick();
        match destination {
            Destination::Url(url) => self.go_to(call, url).await?,
            Destination::Reload => {
                self.expect_navigation(call, since)?;
                self.link.call(ReloadParams::default()).await?;
            }
            Destination::Back | Destination::Forward => {
                let (step, side) =
                    if matches!(destination, Destination::Back) { (-1, "earlier") } else { (1, "later") };
                let entry = self.history_entry(step).await?;
                let entry =
                    entry.ok_or_else(|| Error::new(Reason::NavigationFailed, format!("the tab has no {side} page")))?;
                self.expect_navigation(call, since)?;
                self.link.call(NavigateToHistoryEntryParams::new(entry.id)).await?;
            }
        }
        let progress = match until {
            Until::Commit => Progress::Committed,
            Until::DomContentLoaded => Progress::DomReady,
            Until::Load | Until::Stable => Progress::Loaded,
        };
        self.loaded(call, since, progress).await;
        // Even a blank page is now one that was asked for.
        let _ = self.with(|tab| tab.is_opening = false);
        self.check_arrival(since).await
    }

    /// The entry that many steps from the present one.
    pub(super) async fn history_entry(&self, step: isize) -> Result<Option<HistoryEntry>> {
        let History { current_index, entries } = self.link.call_as(GetNavigationHistoryParams {}).await?;
        Ok(current_index.checked_add_signed(step).and_then(|index| entries.into_iter().nth(index)))
    }

    /// Brings a crashed tab back at its URL, by a GET so that no form is sent twice, or else `blank`.
    pub async fn revive(&self, call: &Call, blank: bool) -> Result<()> {
        let url = self.with(|tab| {
            tab.crashed = false;
            if blank {
                "about:blank".into()
            } else {
                tab.revived_url.clone().unwrap_or_else(|| tab.main_frame().url.clone())
            }
        })?;
        let since = self.context.state().tick();
        self.link.call(NavigateParams::new(url)).await?;
        self.loaded(call, since, Progress::Loaded).await;
        // A crash also ends the load, and is told of a moment later. Only a living page answers this.
        self.unless_leaving(self.ping()).await.transpose()?;
        Ok(())
    }

    /// Waits for a URL that passes the test, and for its page to load.
    pub async fn reach_url(&self, call: &Call, test: impl Fn(&str) -> bool) -> Result<()> {
        loop {
            let revision = self.revision()?;
            let (url, progress) = self.with(|tab| (tab.main_frame().url.clone(), tab.main_frame().progress))?;
            match (test(&url), progress) {
                (true, Progress::Loaded) => return Ok(()),
                (true, _) => call.waiting(Reason::TimedOut, "the URL matches, but its page is still loading"),
                (false, _) => call.waiting(Reason::TimedOut, format!("the URL is still {}", shorten(&url, 200))),
            }
            self.changed_since(revision).await;
        }
    }

    /// Waits until the navigations since that tick have come so far, or to nothing. A page that
    /// redirects itself meanwhile is followed.
    pub(super) async fn loaded(&self, call: &Call, since: Tick, progress: Progress) {
        let awaited = |state: &State, test: &dyn Fn(&FrameState) -> bool| {
            let frames = state.tabs.get(&self.id).into_iter().flat_map(|tab| tab.frames.values());
            frames.filter(|frame| frame.awaited_at > since).any(test)
        };
        let loading =
            |frame: &FrameState| frame.started.is_some() || (frame.committed_at > since && frame.progress < progress);
        loop {
            if timeout(
                NAVIGATION_START_TIMEOUT,
                self.context.until_true(|state| !awaited(state, &|frame| frame.requested)),
            )
            .await
            .is_err()
            {
                let _ = self.with(|tab| tab.frames.values_mut().for_each(|frame| frame.requested = false));
            }
            if !awaited(&self.context.state(), &loading) {
                return call.stop_waiting();
            }
            call.allow(NAVIGATION_TIMEOUT);
            self.context
                .until_true(|state| {
                    if awaited(state, &|frame| frame.started.is_some()) {
                        call.stop_waiting();
                    } else {
                        call.waiting(Reason::TimedOut, STILL_LOADING);
                    }
                    !awaited(state, &loading)
                })
                .await;
        }
    }

    async fn go_to(&self, call: &Call, url: &Url) -> Result<()> {
        call.set_input(Input::Sent);
        let since = self.context.state().tick();
        let reply = self.link.call(NavigateParams::new(url.as_str())).await?;
        let Some(failure) = reply.error_text.filter(|failure| failure == "net::ERR_ABORTED") else { return Ok(()) };
        // A rival navigation is announced just after this one's end, and before the browser answers anything else.
        self.context.browser.link.call(GetVersionParams {}).await?;
        self.unless_leaving(self.ping()).await;
        let loader = reply.loader_id.map(String::from).unwrap_or_default();
        let rival = self.context.update(|state| {
            let now = state.tick();
            state.record.expects_download |= reply.is_download == Some(true);
            let frame = state.tabs.get_mut(&self.id)?.main_frame_mut();
            match &frame.started {
                Some(started) if started.loader != loader => return Some(started.url.clone()),
                _ if frame.committed_at > since => return Some(frame.url.clone()),
                _ => frame.abort_navigation(now, &failure),
            }
            None
        });
        rival.map_or(Ok(()), |rival| {
            Err(Error::new(Reason::NavigationInterrupted, format!("the page went to {} instead", shorten(&rival, 200))))
        })
    }

    /// For commands that answer before their navigation is announced.
    fn expect_navigation(&self, call: &Call, since: Tick) -> Result<()> {
        call.set_input(Input::Sent);
        self.with(|tab| {
            let frame = tab.main_frame_mut();
            (frame.requested, frame.awaited_at) = (true, since + 1);
        })
    }

    async fn check_arrival(&self, since: Tick) -> Result<()> {
        let ended = self.with(|tab| tab.main_frame().ended.clone())?;
        let Some((_, navigation)) = ended.filter(|(at, navigation)| *at > since && !navigation.failure.is_empty())
        else {
            return Ok(());
        };
        if let Some(refusal) = egress::refusal(&navigation.failure) {
            return Err(refusal);
        }
        if self.download_began().await {
            return Ok(());
        }
        let problem = match (navigation.http_status, navigation.failure.as_str()) {
            (status @ (204 | 205), _) => {
                format!("the server answered {status}, with no page; the tab stays where it was")
            }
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

    /// Waits for a download of which there has been a sign. Chrome announces it a little later.
    pub(super) async fn download_began(&self) -> bool {
        let began =
            self.context.until(|state| match (state.record.downloads.is_empty(), state.record.expects_download) {
                (true, true) => None,
                (none, _) => Some(!none),
            });
        timeout(2 * NAVIGATION_START_TIMEOUT, began).await.unwrap_or(false)
    }
}

const STILL_LOADING: &str =
    "the page is shown but has not finished loading. It can be used as it is; wait_until can ask for less";
