//! An isolated browser context with its tabs: the browser's side of a session.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tokio::time::timeout;
use url::Url;

use super::refs::LastRef;
use super::{State, Tab, Tick, WorldKind};
use crate::api::proto;
use crate::chrome::protocol::target::{CreateTarget, DisposeBrowserContext};
use crate::chrome::{CallError, ContextSlot, Link};
use crate::egress::{Rules, SocksProxy};
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::notices::Notices;
use crate::profile::{Profile, Settings};

const DISPOSE_TIMEOUT: Duration = Duration::from_secs(10);

/// Dropping it discards its tabs, its data and its downloads.
pub struct Context {
    pub(in crate::page) id: String,
    pub(in crate::page) browser: ContextSlot,
    /// All of its connections go through this, if it has an egress rule.
    pub(in crate::page) socks_proxy: Option<SocksProxy>,
    state: Mutex<State>,
    changed: Notify,
}

impl Context {
    pub(in crate::page) fn new(
        id: String,
        browser: ContextSlot,
        socks_proxy: Option<SocksProxy>,
        profile: Arc<Profile>,
    ) -> Arc<Self> {
        Arc::new(Self { id, browser, socks_proxy, state: Mutex::new(State::new(profile)), changed: Notify::new() })
    }

    /// Opens its SOCKS proxy, if it has one, to what the rules allow.
    pub fn enforce(&self, rules: Rules) {
        if let Some(socks_proxy) = &self.socks_proxy {
            socks_proxy.enforce(rules);
        }
    }

    /// Refuses a URL that the rules can be seen at once to forbid.
    pub(in crate::page) fn check_reach(&self, url: &Url) -> Result<()> {
        self.settings().egress.refuse_own_port(url)?;
        self.socks_proxy.iter().try_for_each(|socks_proxy| socks_proxy.check_url(url))
    }

    pub fn profile(&self) -> Arc<Profile> {
        self.state().profile().clone()
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.state().settings().clone()
    }

    /// A document whose `committed_at` is higher came after this moment.
    pub fn now(&self) -> Tick {
        self.state().now()
    }

    /// Whether its Chrome is gone.
    pub fn is_lost(&self) -> bool {
        self.browser.link.is_closed()
    }

    /// Ends when its Chrome does, without keeping the context open meanwhile.
    pub fn loss(&self) -> impl Future<Output = ()> + use<> {
        let link = self.browser.link.clone();
        async move { link.closed().await }
    }

    /// Ends with the error for a call that was running when Chrome died, or the tab that `tab_id` names at the time.
    pub async fn crash(&self, tab_id: &(dyn Fn() -> Option<u32> + Sync)) -> Error {
        let crashed =
            self.until_true(|state| tab_id().and_then(|id| state.tabs.get(id)).is_some_and(|tab| tab.is_crashed()));
        tokio::select! {
            () = self.loss() => CallError::Exited.into(),
            () = crashed => CallError::Crashed.into(),
        }
    }

    /// Its Chrome's product name and, if we started it, its process id.
    pub fn browser(&self) -> (String, Option<u32>) {
        (self.browser.product.clone(), self.browser.process_id)
    }

    pub fn browser_link(&self) -> &Link {
        &self.browser.link
    }

    pub fn is_headed(&self) -> bool {
        self.browser.is_headed
    }

    /// The last tab id and the last ref that it has given out.
    pub fn last_numbers(&self) -> (u32, u32) {
        let state = &mut *self.state();
        (state.tabs.last_id(), state.features.get::<LastRef>().0)
    }

    /// Goes on counting where a lost context left off, so that no tab id or ref is reused.
    pub fn count_on_from(&self, last_tab: u32, last_ref: u32) {
        let state = &mut *self.state();
        state.tabs.count_on_from(last_tab);
        let LastRef(last) = state.features.get();
        *last = last_ref.max(*last);
    }

    pub(in crate::page) fn open_tabs(self: &Arc<Self>) -> Vec<Tab> {
        self.state().tabs.iter().map(|(id, tab)| Tab::new(self.clone(), id, tab)).collect()
    }

    /// The tab with that id, or the active one for 0, if it is open.
    pub fn find_tab(self: &Arc<Self>, id: u32) -> Option<Tab> {
        let tabs = &self.state().tabs;
        let id = tabs.resolve(id);
        Some(Tab::new(self.clone(), id, tabs.get(id)?))
    }

    /// As `find_tab`, but there always is an active tab.
    pub async fn tab(self: &Arc<Self>, id: u32) -> Result<Tab> {
        if id == 0 && self.state().tabs.count() == 0 {
            return self.new_tab().await;
        }
        self.find_tab(id).ok_or_else(|| {
            let tabs = &self.state().tabs;
            let open: Vec<_> = tabs.iter().map(|(id, _)| id.to_string()).collect();
            let problem = format!("there is no tab {}. Open tabs: {}", tabs.resolve(id), open.join(", "));
            Error::new(Reason::TabNotFound, problem)
        })
    }

    /// As `find_tab`, if that tab has crashed.
    pub fn crashed_tab(self: &Arc<Self>, id: u32) -> Option<Tab> {
        self.find_tab(id).filter(|tab| tab.with(|tab| tab.is_crashed()).unwrap_or(false))
    }

    pub fn active_tab_id(&self) -> u32 {
        self.state().tabs.active_id()
    }

    /// The open tabs, with their titles as last read.
    pub fn tabs(&self) -> Vec<proto::Tab> {
        let tabs = &self.state().tabs;
        tabs.iter().filter_map(|(id, _)| tabs.describe(id)).collect()
    }

    /// Opens a blank tab and makes it the active one.
    pub async fn new_tab(self: &Arc<Self>) -> Result<Tab> {
        if self.state().tabs.count() >= limits::TABS {
            return Err(Error::limit(format!("a session has at most {} tabs; close one first", limits::TABS)));
        }
        let create = CreateTarget { url: "about:blank", browser_context_id: self.id.clone(), background: None };
        let target = self.browser.link.call(create).await?.target_id;
        let ready = self.until(|state| {
            let (id, tab) = state.tabs.iter().find(|(_, tab)| tab.main_id() == target)?;
            let is_ready = tab.is_crashed() || tab.main_frame().world(WorldKind::Ours).is_some();
            is_ready.then(|| Tab::new(self.clone(), id, tab))
        });
        tokio::select! {
            tab = ready => Ok(tab),
            () = self.loss() => Err(CallError::Exited.into()),
        }
    }

    pub fn add_notice(&self, notice: String) {
        self.state().notices.add(notice);
    }

    pub fn take_notices(&self) -> Notices {
        std::mem::take(&mut self.state().notices)
    }

    /// Adds a note to the running action's receipt.
    pub(in crate::page) fn add_note(&self, note: impl Into<String>) {
        self.state().record.add_note(note);
    }

    pub(in crate::page) fn download_folder(&self) -> PathBuf {
        self.browser.folder().join("downloads").join(&self.id)
    }

    pub(in crate::page) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Changes the state and wakes those who wait on it.
    pub(in crate::page) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.changed.notify_waiters();
        result
    }

    /// Waits until the state gives an answer.
    pub(in crate::page) async fn until<T>(&self, mut answer: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = answer(&mut self.state()) {
                return found;
            }
            changed.await;
        }
    }

    pub(in crate::page) fn until_true(&self, mut test: impl FnMut(&mut State) -> bool) -> impl Future<Output = ()> {
        self.until(move |state| test(state).then_some(()))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let disposed = self.browser.link.call(DisposeBrowserContext { browser_context_id: self.id.clone() });
        let (slot, downloads) = (self.browser.clone(), self.download_folder());
        let socks_proxy = self.socks_proxy.take();
        tokio::spawn(async move {
            let _ = timeout(DISPOSE_TIMEOUT, disposed).await;
            // Any sooner, its pages might find another session's proxy at that port.
            drop(socks_proxy);
            let _ = tokio::fs::remove_dir_all(downloads).await;
            drop(slot);
        });
    }
}
