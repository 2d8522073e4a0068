//! A tab that callers never see, for reaching an origin that is not open. Its requests are answered here, so the
//! site hears nothing of it.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::attach::{park, unpark};
use crate::chrome::protocol::{NameValue, fetch, network, page, runtime, target};
use crate::chrome::{CallError, Event, Link, Listener};
use crate::error::{Error, Result};
use crate::page::model::Context;

/// Dropping it closes the tab.
pub struct HiddenTab {
    pub link: Link,
    browser: Link,
    target_id: String,
    listener: Arc<EmptyPages>,
}

/// Only one hidden tab of a context can be on its way at a time.
#[derive(Default)]
struct Opening(Arc<tokio::sync::Mutex<()>>);

/// Answers every request with an empty page, and notices a crash.
#[derive(Default)]
struct EmptyPages {
    link: OnceLock<Link>,
    crashed: CancellationToken,
}

impl HiddenTab {
    pub async fn open(context: &Arc<Context>) -> Result<Self> {
        // It has a task of its own, so that a caller who gives up leaves no stray tab.
        let opening = tokio::spawn(open(context.clone()));
        opening.await.map_err(|error| Error::internal(error.to_string()))?
    }

    /// Chrome holds a command to a crashed tab for ever, so this fails in its place.
    pub async fn unless_crashed<T>(&self, reply: impl Future<Output = Result<T, CallError>>) -> Result<T, CallError> {
        self.listener.crashed.run_until_cancelled(reply).await.unwrap_or(Err(CallError::Crashed))
    }

    /// Loads an empty page of that origin.
    pub async fn go_to(&self, origin: &str) -> Result<()> {
        self.link.call(page::Navigate { url: format!("{origin}/") }).await?;
        Ok(())
    }
}

async fn open(context: Arc<Context>) -> Result<HiddenTab> {
    let turn = context.state().features.get::<Opening>().0.clone();
    let _alone = turn.lock().await;
    let browser = context.browser.link.clone();
    park(&mut context.state());
    let create =
        target::CreateTarget { url: "about:blank", browser_context_id: context.id.clone(), background: Some(true) };
    let created = browser.call(create).await.map(|created| created.target_id);
    let session = context.update(|state| unpark(&context, state, created.as_deref().ok()));
    let (target_id, session) = (created?, session.ok_or_else(|| Error::internal("Chrome did not announce a new tab"))?);

    let listener = Arc::<EmptyPages>::default();
    let link = listener.link.get_or_init(|| browser.adopt(&session, Arc::downgrade(&listener) as _)).clone();
    let tab = HiddenTab { link, browser, target_id, listener };
    tab.link.post(network::Enable {});
    tab.link.post(network::SetBypassServiceWorker { bypass: true });
    let intercepting = tab.link.call(fetch::Enable::default());
    tab.link.post(runtime::RunIfWaitingForDebugger {});
    intercepting.await?;
    Ok(tab)
}

impl Listener for EmptyPages {
    fn hear(self: Arc<Self>, event: &Event) -> bool {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Paused {
            request_id: String,
        }
        if event.method == "Inspector.targetCrashed" {
            self.crashed.cancel();
        }
        if event.method == "Fetch.requestPaused"
            && let Some((link, Paused { request_id })) = self.link.get().zip(event.read())
        {
            let response_headers =
                vec![NameValue::new("Content-Type", "text/html"), NameValue::new("Cache-Control", "no-store")];
            link.post(fetch::FulfillRequest { request_id, response_code: 200, response_headers, body: String::new() });
        }
        false
    }
}

impl Drop for HiddenTab {
    fn drop(&mut self) {
        self.browser.post(target::CloseTarget { target_id: self.target_id.clone() });
    }
}
