//! Opens a context, and brings one up to date with a session's profile.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use super::bridge::{self, calls::LearnListeners};
use super::emulation::{self, passkeys, permissions, scripts};
use super::model::{Context, State, Tab};
use super::network::interception;
use super::targets;
use super::watch::overlay;
use crate::api::proto::Proxy;
use crate::chrome::protocol::browser::SetDownloadBehavior;
use crate::chrome::protocol::target::CreateBrowserContext;
use crate::chrome::{ContextSlot, LOOPBACK_HOSTS};
use crate::egress::SocksProxy;
use crate::error::Result;
use crate::profile::Profile;

/// A busy frame or a sleeping worker takes a change once it runs again, and need not be waited for.
const BUSY_TIMEOUT: Duration = Duration::from_secs(1);

/// Makes a context with one blank tab that is ready for a script.
pub async fn open(browser: ContextSlot, profile: &Arc<Profile>) -> Result<Arc<Context>> {
    let context = create(browser, profile).await?;
    context.new_tab().await?;
    context.state().record = Default::default();
    apply(&context, profile).await?;
    Ok(context)
}

/// Has a context's renderer compile the library, which the first action would otherwise wait for.
pub fn warm_up(context: &Arc<Context>) {
    for frame in context.open_tabs().iter().filter_map(Tab::main_frame) {
        bridge::post(&frame, LearnListeners {});
    }
}

/// Makes a context with no tab, in the Chrome of another.
pub async fn open_beside(other: &Context, profile: &Arc<Profile>) -> Result<Arc<Context>> {
    let context = create(other.browser.clone(), profile).await?;
    apply(&context, profile).await?;
    Ok(context)
}

async fn create(browser: ContextSlot, profile: &Arc<Profile>) -> Result<Arc<Context>> {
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
    Ok(context)
}

/// Makes the profile the context's own, and tells every tab, frame and worker of what has changed in it. Later ones
/// get it as they attach. All is sent at once, so the result need only be awaited for Chrome's verdict.
///
/// Only the proxy and the egress rules cannot change, because Chrome fixes a context's proxy when it is made.
pub fn apply(context: &Arc<Context>, profile: &Arc<Profile>) -> impl Future<Output = Result<()>> + use<> {
    let sent = context.update(|state| send(context, state, profile));
    async move { sent?.await }
}

/// The profile is read under the state's lock, so that of two changes the later one stays.
fn send(
    context: &Arc<Context>,
    state: &mut State,
    profile: &Arc<Profile>,
) -> Result<impl Future<Output = Result<()>> + use<>> {
    let settings = profile.settings()?.in_chrome(context.browser.version());
    let before = state.set_profile(profile.clone(), settings.clone());
    overlay::apply(state);
    let granted = permissions::apply(context, &settings, &before);
    let mut others = interception::update(state);
    let links: Vec<_> = state.links().map(|(link, kind)| (link.clone(), kind)).collect();
    let mut verdicts = Vec::new();
    for (link, kind) in links {
        let mut sent = emulation::apply(&link, kind, &context.browser, &settings, Some(&before));
        sent.extend(scripts::apply(state, &link, kind, Some(&before)));
        match state.tabs.iter().find(|(_, tab)| tab.link().session() == link.session()) {
            Some((id, tab)) => verdicts.push((Tab::new(context.clone(), id, tab), sent)),
            None => others.extend(sent.into_iter().map(|(_, reply)| reply)),
        }
    }
    if settings.passkeys != before.passkeys {
        drop(passkeys::copy_to_tabs(state, ""));
    }
    let attaching = targets::attach_concerned(context, state);
    Ok(async move {
        let confirmed = verdicts.into_iter().map(|(tab, replies)| async move {
            // Chrome holds a command to a crashed tab until that is loaded again.
            tokio::select! { confirmed = emulation::confirm(replies) => confirmed, crash = tab.crash() => Err(crash) }
        });
        let others = timeout(BUSY_TIMEOUT, async { tokio::join!(join_all(others), attaching) });
        let (confirmed, _) = tokio::join!(join_all(confirmed.collect::<Vec<_>>()), others);
        confirmed.into_iter().chain([emulation::confirm(granted).await]).collect()
    })
}
