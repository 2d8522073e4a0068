//! A tab that callers never see, for reaching the storage of an origin that is not open. Its requests
//! are answered here, so the site hears nothing of it.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::chrome::protocol::{fetch, network, page, target};
use crate::chrome::runtime::RunIfWaitingForDebuggerParams;
use crate::chrome::{Event, Link, Listener};
use crate::error::{Error, Result};
use crate::page::Context;
use crate::page::events::targets;
use crate::page::storage::{Answer, run_script};

pub struct HiddenTab {
    pub link: Link,
    browser: Link,
    target: String,
}

/// Answers every request with an empty page.
pub struct EmptyPages(std::sync::OnceLock<Link>);

pub type Opened = (HiddenTab, Arc<EmptyPages>);

/// Opens the tab when it is first needed.
pub struct Lazy<'a> {
    context: &'a Arc<Context>,
    opened: Option<Opened>,
}

impl<'a> Lazy<'a> {
    pub fn new(context: &'a Arc<Context>) -> Self {
        Self { context, opened: None }
    }

    pub async fn run_at(&mut self, origin: &str, request: &Value) -> Result<Option<Answer>> {
        if self.opened.is_none() {
            // A task of its own, so that a caller who gives up leaves no stray tab.
            let opening = tokio::spawn(open(self.context.clone()));
            self.opened = Some(opening.await.map_err(|error| Error::internal(error.to_string()))??);
        }
        let (HiddenTab { link, .. }, _) = self.opened.as_ref().expect("it has just been opened");
        link.call(page::NavigateParams::new(format!("{origin}/"))).await?;
        let answer = run_script(link, None, request).await?;
        if answer.is_none() {
            // Its renderer may have died.
            self.opened = None;
        }
        Ok(answer)
    }
}

/// A tab of the caller's own, at an empty page of that origin.
pub async fn open_at(context: &Arc<Context>, origin: &str) -> Result<Opened> {
    let context = context.clone();
    let opening = tokio::spawn(async move {
        // Only one such tab can be on its way, and captures open theirs under this lock.
        let _alone = context.known_storage.lock().await;
        open(context.clone()).await
    });
    let (hidden_tab, empty_pages) = opening.await.map_err(|error| Error::internal(error.to_string()))??;
    hidden_tab.link.call(page::NavigateParams::new(format!("{origin}/"))).await?;
    Ok((hidden_tab, empty_pages))
}

async fn open(context: Arc<Context>) -> Result<Opened> {
    // Chrome announces the tab before it tells us which one is ours.
    context.state().parked_tabs = Some(Vec::new());
    let create = target::CreateTargetParams {
        browser_context_id: Some(context.id.clone()),
        background: Some(true),
        ..target::CreateTargetParams::new("about:blank")
    };
    let created = context.browser.link.call(create).await.map(|created| String::from(created.target_id));
    let session = context.update(|state| targets::unpark(&context, state, created.as_deref().ok()));
    let (target, session) = (created?, session.ok_or_else(|| Error::internal("Chrome did not announce a new tab"))?);

    let empty_pages = Arc::new(EmptyPages(Default::default()));
    let link =
        empty_pages.0.get_or_init(|| context.browser.link.adopt(&session, Arc::downgrade(&empty_pages) as _)).clone();
    let hidden_tab = HiddenTab { link, browser: context.browser.link.clone(), target };
    hidden_tab.link.post(network::EnableParams::default());
    hidden_tab.link.post(network::SetBypassServiceWorkerParams::new(true));
    let intercepting = hidden_tab.link.call(fetch::EnableParams::default());
    hidden_tab.link.post(RunIfWaitingForDebuggerParams {});
    intercepting.await?;
    Ok((hidden_tab, empty_pages))
}

impl Listener for EmptyPages {
    fn hear(self: Arc<Self>, event: &Event) -> bool {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Paused {
            request_id: String,
        }
        if event.method == "Fetch.requestPaused"
            && let Some((link, Paused { request_id })) = self.0.get().zip(event.read())
        {
            let headers = [("Content-Type", "text/html"), ("Cache-Control", "no-store")]
                .map(|(name, value)| fetch::HeaderEntry::new(name, value));
            link.post(fetch::FulfillRequestParams {
                response_headers: Some(headers.into()),
                body: Some(String::new().into()),
                ..fetch::FulfillRequestParams::new(request_id, 200)
            });
        }
        false
    }
}

impl Drop for HiddenTab {
    fn drop(&mut self) {
        self.browser.post(target::CloseTargetParams::new(self.target.clone()));
    }
}
