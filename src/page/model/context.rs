//! An isolated browser context with its tabs: the browser's side of a session.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::state::State;
use crate::api::proto;
use crate::chrome::protocol::browser::{BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams};
use crate::chrome::protocol::target::{CreateBrowserContextParams, CreateTargetParams, DisposeBrowserContextParams};
use crate::chrome::{CallError, ContextSlot};
use crate::egress::{Rules, SocksProxy};
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::notices::Notices;
use crate::page::storage::Known;
use crate::page::targets::setup;
use crate::page::targets::setup::TargetKind;
use crate::page::{Settings, Tab};
use crate::secrets::Redactor;

const DISPOSE_TIMEOUT: Duration = Duration::from_secs(10);

/// Dropping it discards its tabs, its data and its downloads.
pub struct Context {
    pub id: BrowserContextId,
    pub browser: ContextSlot,
    /// Also keeps a capture and a restore from running together.
    pub known_storage: tokio::sync::Mutex<Known>,
    /// All of its connections go through this, if it has an egress rule.
    pub socks_proxy: Option<SocksProxy>,
    state: Mutex<State>,
    changed: Notify,
}

impl Context {
    /// Makes a context with one blank tab that is ready for a script.
    pub async fn open(browser: ContextSlot, settings: &Settings) -> Result<Arc<Self>> {
        let socks_proxy = if settings.has_rule() { Some(SocksProxy::open().await?) } else { None };
        let socks_as_proxy =
            socks_proxy.as_ref().map(|socks_proxy| proto::Proxy { server: socks_proxy.server(), ..Default::default() });
        let proxy = socks_as_proxy.as_ref().or(settings.proxy.as_ref());
        let create = CreateBrowserContextParams {
            dispose_on_detach: Some(true),
            proxy_server: proxy.map(|proxy| proxy.server.clone()),
            // Chrome would otherwise reach loopback addresses directly.
            proxy_bypass_list: proxy.map(|proxy| [&["<-loopback>".to_owned()], &proxy.bypass[..]].concat().join(",")),
            ..Default::default()
        };
        let id = browser.link.call(create).await?.browser_context_id;
        let context = Arc::new(Self {
            id,
            browser,
            socks_proxy,
            known_storage: Default::default(),
            state: Mutex::default(),
            changed: Notify::new(),
        });
        context.browser.link.listen_to_browser(Arc::downgrade(&context) as _);
        context.browser.link.post(SetDownloadBehaviorParams {
            browser_context_id: Some(context.id.clone()),
            download_path: Some(context.download_folder().to_string_lossy().into()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::AllowAndName)
        });
        context.new_tab().await?;
        context.state().record = Default::default();
        context.configure(settings).await?;
        Ok(context)
    }

    /// Gives a context that is still unused its settings, other than a proxy.
    pub async fn configure(self: &Arc<Self>, settings: &Settings) -> Result<()> {
        if *std::mem::replace(&mut self.state().settings, Arc::new(settings.clone())) == *settings {
            return Ok(());
        }
        self.state().redactor = Redactor::new(&settings.secrets, &[]).map(Arc::new);
        let tab = self.tab(0).await?;
        for (setting, reply) in setup::apply(&tab.link, TargetKind::Tab, settings, &self.browser) {
            // Chrome holds a command to a crashed tab until that is loaded again.
            let reply = tokio::select! { reply = reply => reply, crash = tab.crash() => return Err(crash) };
            reply.map_err(|error| match error {
                CallError::Refused(_) if setting == "timezone" => {
                    Error::invalid("timezone is not an IANA name such as Europe/Berlin")
                }
                CallError::Refused(cause) => Error::invalid(format!("Chrome does not take this {setting}: {cause}")),
                other => other.into(),
            })?;
        }
        Ok(())
    }

    /// Opens its SOCKS proxy, if it has one, to what the rules allow.
    pub fn enforce(&self, rules: Rules) {
        if let Some(socks_proxy) = &self.socks_proxy {
            socks_proxy.enforce(rules);
        }
    }

    pub async fn set_viewport(&self, viewport: proto::Viewport) {
        let replies: Vec<_> = {
            let state = &mut *self.state();
            Arc::make_mut(&mut state.settings).viewport = viewport;
            state.tabs.values().map(|tab| setup::set_viewport(&tab.link, &state.settings)).collect()
        };
        // A busy tab takes it once it is free, and one that has closed needs it no more.
        let _ = timeout(Duration::from_secs(1), join_all(replies)).await;
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.state().settings.clone()
    }

    /// What keeps secrets out of replies, if there are any.
    pub fn redactor(&self) -> Option<Arc<Redactor>> {
        self.state().redactor.clone()
    }

    /// Keeps a typed password out of the URLs in replies, where a form may put it.
    pub fn note_password(&self, password: &str) {
        const KEPT: usize = 16;
        let state = &mut *self.state();
        if (1..=256).contains(&password.len()) && !state.passwords.iter().any(|known| known == password) {
            state.passwords.truncate(KEPT - 1);
            state.passwords.insert(0, password.into());
            state.redactor = Redactor::new(&state.settings.secrets, &state.passwords).map(Arc::new);
        }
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

    /// Its Chrome's product name and, if we started it, its process id.
    pub fn browser(&self) -> (String, Option<u32>) {
        (self.browser.product.clone(), self.browser.process_id)
    }

    /// The last tab id and the last ref that it has given out.
    pub fn last_numbers(&self) -> (u32, u32) {
        let State { last_tab, last_ref, .. } = *self.state();
        (last_tab, last_ref)
    }

    /// Goes on counting where a lost context left off, so that no tab id or ref is reused.
    pub fn count_on_from(&self, last_tab: u32, last_ref: u32) {
        let state = &mut *self.state();
        (state.last_tab, state.last_ref) = (state.last_tab.max(last_tab), state.last_ref.max(last_ref));
    }

    /// Gives the newest tab a higher id.
    pub async fn renumber(self: &Arc<Self>, tab: &Tab, id: u32) -> Result<Tab> {
        let id = id.max(tab.id);
        self.update(|state| {
            let moved = state.tabs.remove(&tab.id);
            state.tabs.extend(moved.map(|moved| (id, moved)));
            (state.active, state.last_tab) = (id, id);
        });
        self.tab(id).await
    }

    pub fn open_tabs(self: &Arc<Self>) -> Vec<Tab> {
        self.state().tabs.iter().map(|(id, tab)| Tab::new(self.clone(), *id, tab)).collect()
    }

    /// The tab with that id, or the active one for 0. There always is an active one.
    pub async fn tab(self: &Arc<Self>, id: u32) -> Result<Tab> {
        if id == 0 && self.state().tabs.is_empty() {
            return self.new_tab().await;
        }
        let state = self.state();
        let id = if id == 0 { state.active } else { id };
        state.tabs.get(&id).map(|tab| Tab::new(self.clone(), id, tab)).ok_or_else(|| {
            let open: Vec<_> = state.tabs.keys().map(u32::to_string).collect();
            Error::new(Reason::TabNotFound, format!("there is no tab {id}. Open tabs: {}", open.join(", ")))
        })
    }

    /// The tab with that id, or the active one for 0, if it has crashed.
    pub fn crashed_tab(self: &Arc<Self>, id: u32) -> Option<Tab> {
        let state = self.state();
        let id = if id == 0 { state.active } else { id };
        state.tabs.get(&id).filter(|tab| tab.crashed).map(|tab| Tab::new(self.clone(), id, tab))
    }

    pub fn active_tab(self: &Arc<Self>) -> Option<Tab> {
        let state = self.state();
        Some(Tab::new(self.clone(), state.active, state.tabs.get(&state.active)?))
    }

    /// The open tabs, with their titles as last read.
    pub fn tabs(&self) -> Vec<proto::Tab> {
        let state = self.state();
        state.tabs.keys().filter_map(|id| state.describe_tab(*id)).collect()
    }

    pub async fn tabs_with_fresh_titles(self: &Arc<Self>) -> Vec<proto::Tab> {
        join_all(self.open_tabs().iter().map(Tab::read_title)).await;
        self.tabs()
    }

    /// Opens a blank tab and makes it the active one.
    pub async fn new_tab(self: &Arc<Self>) -> Result<Tab> {
        if self.state().tabs.len() >= limits::TABS {
            return Err(Error::limit(format!("a session has at most {} tabs; close one first", limits::TABS)));
        }
        let create =
            CreateTargetParams { browser_context_id: Some(self.id.clone()), ..CreateTargetParams::new("about:blank") };
        let target = self.browser.link.call(create).await?.target_id;
        let ready = self.until(|state| {
            let (id, tab) = state.tabs.iter().find(|(_, tab)| tab.main == *target.inner())?;
            (tab.crashed || tab.main_frame().isolated.is_some()).then(|| Tab::new(self.clone(), *id, tab))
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

    pub fn download_folder(&self) -> PathBuf {
        self.browser.folder().join("downloads").join(self.id.inner())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Changes the state and wakes those who wait on it.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.changed.notify_waiters();
        result
    }

    /// Waits until the state gives an answer.
    pub async fn until<T>(&self, mut answer: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = answer(&mut self.state()) {
                return found;
            }
            changed.await;
        }
    }

    pub async fn until_true(&self, mut test: impl FnMut(&State) -> bool) {
        self.until(|state| test(state).then_some(())).await;
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let disposed = self.browser.link.call(DisposeBrowserContextParams::new(self.id.clone()));
        let (slot, downloads) = (self.browser.clone(), self.download_folder());
        let socks_proxy = self.socks_proxy.take();
        tokio::spawn(async move {
            let _ = timeout(DISPOSE_TIMEOUT, disposed).await;
            // Only now, or its pages might find another session's SOCKS proxy at that port.
            drop(socks_proxy);
            let _ = tokio::fs::remove_dir_all(downloads).await;
            drop(slot);
        });
    }
}
