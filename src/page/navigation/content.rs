//! Shows given HTML as a page. It is a real navigation, so init scripts, routes and loading work as ever.

use std::net::Ipv4Addr;

use axum::Router;
use axum::http::header;
use axum::routing::get;
use bytes::Bytes;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::load::{Destination, Until, navigate_unchecked};
use crate::address::is_loopback;
use crate::call::Call;
use crate::chrome::protocol::network::SetBypassServiceWorker;
use crate::error::{Error, Result};
use crate::http_message::{Answer, Headers};
use crate::page::model::Tab;
use crate::page::network::interception::{self, DocumentSource, GivenDocument};

/// Chrome trusts the host, which it does not do for `about:blank`, and connects to nothing on that port.
const DEFAULT_URL: &str = "http://content.localhost:9/";
const HTML: &str = "text/html; charset=utf-8";

/// Dropping it takes the document back, if Chrome has not asked for it.
struct Giving<'a> {
    tab: &'a Tab,
    _server: Option<AbortOnDropHandle<()>>,
}

pub async fn set_content(call: &Call, tab: &Tab, html: Bytes, url: Option<Url>, until: Until) -> Result<()> {
    url.iter().try_for_each(|url| tab.context.check_reach(url))?;
    let url = url.unwrap_or_else(|| DEFAULT_URL.parse().expect("it is a URL"));
    // Chrome would only scroll to the fragment.
    if url.fragment().is_some() && tab.url()?.split('#').next() == url.as_str().split('#').next() {
        let blank = Destination::Url("about:blank".parse().expect("it is a URL"));
        navigate_unchecked(call, tab, &blank, Until::Load).await?;
    }
    match show(call, tab, html.clone(), url.clone(), until).await {
        // Now and then Chrome drops the new process of a page before it has shown. No server hears of a second try.
        Err(error) if error.message == "net::ERR_ABORTED" => show(call, tab, html, url, until).await,
        shown => shown,
    }
}

async fn show(call: &Call, tab: &Tab, html: Bytes, url: Url, until: Until) -> Result<()> {
    let (source, server) = source_of(tab, &url, html).await?;
    let _giving = Giving { tab, _server: server };
    tab.link.post(SetBypassServiceWorker { bypass: true });
    tab.context.update(|state| {
        let origin = url.origin().ascii_serialization();
        *state.features.get() = Some(GivenDocument { frame_id: tab.main_id.clone(), origin, source });
        interception::update(state);
    });
    navigate_unchecked(call, tab, &Destination::Url(url), until).await
}

/// No permission lets a page on plain http load from this machine, unless the page itself has come from it.
async fn source_of(tab: &Tab, url: &Url, html: Bytes) -> Result<(DocumentSource, Option<AbortOnDropHandle<()>>)> {
    let is_trusted = url.scheme() == "https" || url.host().is_some_and(|host| is_loopback(&host));
    let is_direct = !tab.context.settings().chrome_kind().is_proxied && tab.context.browser.process_id.is_some();
    if is_trusted || !is_direct {
        let headers = Headers(vec![("content-type".into(), HTML.into()), ("cache-control".into(), "no-store".into())]);
        return Ok((DocumentSource::Answer(Answer::new(200, headers, html)), None));
    }
    let no_port = |error| Error::internal(format!("no port to serve the document from: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(no_port)?;
    let (address, path) = (listener.local_addr().map_err(no_port)?, format!("/{}", uuid::Uuid::new_v4()));
    let headers = [(header::CONTENT_TYPE, HTML), (header::CACHE_CONTROL, "no-store"), (header::CONNECTION, "close")];
    let router = Router::new().route(&path, get(async move || (headers, html)));
    let server = tokio::spawn(async move { drop(axum::serve(listener, router).await) });
    Ok((DocumentSource::Elsewhere(format!("http://{address}{path}")), Some(AbortOnDropHandle::new(server))))
}

impl Drop for Giving<'_> {
    fn drop(&mut self) {
        self.tab.link.post(SetBypassServiceWorker { bypass: false });
        let state = &mut *self.tab.context.state();
        state.features.take::<Option<GivenDocument>>();
        interception::update(state);
    }
}
