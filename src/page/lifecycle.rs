//! Opens a context, and brings one up to date with a session's profile.

use std::sync::Arc;

use futures_util::future::join_all;

use super::emulation::{self, Applied};
use super::model::{Context, State, Tab};
use super::network::interception;
use super::watch::overlay;
use crate::api::proto::Proxy;
use crate::chrome::protocol::browser::SetDownloadBehavior;
use crate::chrome::protocol::target::CreateBrowserContext;
use crate::chrome::{ContextSlot, LOOPBACK_HOSTS};
use crate::egress::SocksProxy;
use crate::error::Result;
use crate::profile::Profile;

/// Makes a context with one blank tab that is ready for a script.
pub async fn open(browser: ContextSlot, profile: &Arc<Profile>) -> Result<Arc<Context>> {
    let settings = profile.settings()?;
    let socks_proxy = if settings.has_rule() { Some(SocksProxy::open().await?) } else { None };
    let ours = socks_proxy.as_ref().map(|ours| Proxy { server: ours.server(), ..Default::default() });
    let proxy = ours.as_ref().or(settings.proxy.as_ref());
    // A proxy on this machine could reach the daemon's own port, so those requests stay in Chrome, which fails them.
    let port = settings.egress.own_port;
    let hosts = LOOPBACK_HOSTS.iter().filter(|_| ours.is_none() && port != 0);
    let own_port: Vec<_> = hosts.map(|host| format!("{host}:{port}")).collect();
    let create = CreateBrowserContext {
        dispose_on_detach: true,
        proxy_server: proxy.map(|proxy| proxy.server.clone()),
        // Chrome would otherwise reach loopback addresses directly.
        proxy_bypass_list: proxy
            .map(|proxy| [&["<-loopback>".to_owned()], &proxy.bypass[..], &own_port].concat().join(",")),
    };
    let id = browser.link.call(create).await?.browser_context_id;
    let context = Context::new(id, browser, socks_proxy, profile.clone());
    context.browser.link.listen_to_browser(Arc::downgrade(&context) as _);
    context.browser.link.post(SetDownloadBehavior {
        behavior: "allowAndName",
        browser_context_id: context.id.clone(),
        download_path: context.download_folder().to_string_lossy().into(),
        events_enabled: true,
    });
    context.new_tab().await?;
    context.state().record = Default::default();
    apply(&context, profile).await?;
    Ok(context)
}

/// Makes the profile the context's own, and tells every tab, frame and worker of what has changed in it. Later ones
/// get it as they attach. All is sent at once, so the result need only be awaited for Chrome's verdict.
///
/// Only the proxy and the egress rules cannot change, because Chrome fixes a context's proxy when it is made.
pub fn apply(context: &Arc<Context>, profile: &Arc<Profile>) -> impl Future<Output = Result<()>> + use<> {
    let sent = context.update(|state| send(context, state, profile));
    async move {
        let confirmed = sent?.into_iter().map(|(tab, replies)| async move {
            // Chrome holds a command to a crashed tab until that is loaded again.
            tokio::select! { confirmed = emulation::confirm(replies) => confirmed, crash = tab.crash() => Err(crash) }
        });
        join_all(confirmed.collect::<Vec<_>>()).await.into_iter().collect()
    }
}

/// The profile is read under the state's lock, so that of two changes the later one stays.
fn send(context: &Arc<Context>, state: &mut State, profile: &Arc<Profile>) -> Result<Vec<(Tab, Vec<Applied>)>> {
    let settings = profile.settings()?;
    let before = state.set_profile(profile.clone(), settings.clone());
    overlay::apply(state);
    for (link, kind) in state.workers.links() {
        emulation::apply(link, kind, &settings, Some(&before));
    }
    // Chrome takes commands in order, so this holds before the next navigation.
    interception::update(state);
    let sent = state.tabs.iter().map(|(id, tab)| {
        let apply = |(link, kind)| emulation::apply(link, kind, &settings, Some(&before));
        (Tab::new(context.clone(), id, tab), tab.links().flat_map(apply).collect())
    });
    Ok(sent.collect())
}
