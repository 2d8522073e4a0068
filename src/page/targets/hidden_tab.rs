//! A tab that callers never see, for reaching an origin that is not open. Unless its owner takes its requests,
//! they are answered here, so the site hears nothing of it.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock, Weak};

use serde::de::IgnoredAny;
use serde_json::Value;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::attach::{park, unpark};
use crate::chrome::protocol::{NameValue, fetch, network, page, runtime, target};
use crate::chrome::{Browser, CallError, Event, Link, Listener, Pending};
use crate::error::{Error, Result};
use crate::page::bridge::scripts::json_literal;
use crate::page::model::{Context, State};
use crate::page::network::interception::Challenged;
use crate::page::network::paused::Paused;

/// The document may not have its root element yet.
const EMBED: &str = "origin => { const add = () => document.body.append(Object.assign(document.createElement('iframe'), \
    {src: origin + '/'})); document.body ? add() : addEventListener('DOMContentLoaded', add) }";

const REMEMBERED_TARGETS: usize = 256;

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

/// The ids of the hidden tabs, each as a target of the type `page` and one of the type `tab`. Chrome goes on telling
/// of a tab for a while after it is closed, so the newest are kept.
#[derive(Default)]
struct HiddenTargets(VecDeque<(String, Weak<EmptyPages>)>);

/// The newest document of a hidden tab or of one of its frames.
#[derive(Clone)]
pub struct HiddenDocument {
    pub link: Link,
    pub frame_id: String,
    pub world_id: String,
    pub origin: String,
}

/// Answers every request with an empty page, and notices new documents and a crash.
struct EmptyPages {
    browser: Link,
    newest: watch::Sender<Option<HiddenDocument>>,
    crashed: CancellationToken,
    taker: OnceLock<mpsc::UnboundedSender<Pause>>,
}

/// What its owner hears, once that has taken its requests.
pub enum Pause {
    Request(Box<Paused>),
    Challenge(Challenged),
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

    /// From now on its requests and their answers wait for the caller.
    pub async fn take_requests(&self) -> Result<mpsc::UnboundedReceiver<Pause>> {
        let (taker, pauses) = mpsc::unbounded_channel();
        let _ = self.listener.taker.set(taker);
        let patterns = Some(vec![fetch::Pattern::request("*", None), fetch::Pattern::response("*", None)]);
        self.link.post(network::SetCacheDisabled { cache_disabled: true });
        self.unless_crashed(self.link.call(fetch::Enable { patterns, handle_auth_requests: Some(true) })).await?;
        Ok(pauses)
    }

    /// Loads an empty page of that origin.
    pub async fn go_to(&self, origin: &str) -> Result<()> {
        self.link.call(page::Navigate { url: format!("{origin}/") }).await?;
        Ok(())
    }

    /// Loads empty pages of these origins, each in a frame of the one before, and gives the innermost.
    pub async fn nest(&self, origins: &[String]) -> Result<HiddenDocument> {
        let mut outer: Option<HiddenDocument> = None;
        for origin in origins {
            self.listener.newest.send_replace(None);
            match outer {
                None => self.go_to(origin).await?,
                Some(HiddenDocument { link, world_id, .. }) => {
                    let script = format!("({EMBED})(JSON.parse({}))", json_literal(origin));
                    link.post(runtime::Evaluate {
                        unique_context_id: Some(world_id),
                        ..runtime::Evaluate::new(script)
                    });
                }
            }
            let mut newest = self.listener.newest.subscribe();
            let loaded = newest.wait_for(|newest| newest.as_ref().is_some_and(|newest| newest.origin == *origin));
            outer = self.unless_crashed(async { Ok(loaded.await.ok().and_then(|newest| newest.clone())) }).await?;
        }
        outer.ok_or_else(|| Error::internal("no origin was named"))
    }
}

/// Chrome announces a hidden tab before it tells which one that is, so this waits for one that is on its way.
pub async fn is_hidden(context: &Context, target_id: &str) -> bool {
    let turn = context.state().features.get::<Opening>().0.clone();
    drop(turn.lock().await);
    context.state().features.get::<HiddenTargets>().0.iter().any(|(hidden, _)| hidden == target_id)
}

async fn open(context: Arc<Context>) -> Result<HiddenTab> {
    let turn = context.state().features.get::<Opening>().0.clone();
    let _alone = turn.lock().await;
    let browser = context.browser.link.clone();
    park(&mut context.state());
    let create =
        target::CreateTarget { url: "about:blank", browser_context_id: context.id.clone(), background: Some(true) };
    // Nothing names the `tab` target of a page, but the lists from just before and just after differ by it.
    let list_tabs = || browser.call(target::GetTargets { filter: vec![target::FilterEntry { r#type: "tab" }] });
    let (before, created, after) = (list_tabs(), browser.call(create), list_tabs());
    let created = created.await.map(|created| created.target_id);
    let session = context.update(|state| unpark(&context, state, created.as_deref().ok()));
    let (target_id, session) = (created?, session.ok_or_else(|| Error::internal("Chrome did not announce a new tab"))?);

    let listener = Arc::new(EmptyPages {
        browser: browser.clone(),
        newest: Default::default(),
        crashed: Default::default(),
        taker: OnceLock::new(),
    });
    let tab = HiddenTab { link: listener.link(&session), browser, target_id, listener };
    let (prepared, before, after) = (prepare(&tab.link), before.await?.target_infos, after.await?.target_infos);
    let is_new = |target: &target::TargetInfo| before.iter().all(|old| old.target_id != target.target_id);
    let new: Vec<_> =
        after.into_iter().filter(|target| target.browser_context_id == context.id).filter(is_new).collect();
    let outer = new.first().filter(|_| new.len() == 1).map(|target| target.target_id.clone());
    remember(&mut context.state(), &tab, outer);
    prepared.await?;
    Ok(tab)
}

fn remember(state: &mut State, tab: &HiddenTab, outer: Option<String>) {
    let HiddenTargets(targets) = state.features.get();
    targets.extend(outer.into_iter().chain([tab.target_id.clone()]).map(|id| (id, Arc::downgrade(&tab.listener))));
    let mut spare = targets.len().saturating_sub(REMEMBERED_TARGETS);
    targets.retain(|(_, open)| {
        let is_forgotten = spare > 0 && open.strong_count() == 0;
        spare -= usize::from(is_forgotten);
        !is_forgotten
    });
}

/// All is sent at once, and the reply tells that requests are intercepted.
fn prepare(link: &Link) -> Pending<IgnoredAny> {
    link.post(network::Enable {});
    link.post(network::SetBypassServiceWorker { bypass: true });
    link.post(runtime::Enable {});
    link.post(Browser::auto_attach(&[]));
    let intercepting = link.call(fetch::Enable::default());
    link.post(runtime::RunIfWaitingForDebugger {});
    intercepting
}

impl EmptyPages {
    fn link(self: &Arc<Self>, session: &str) -> Link {
        self.browser.adopt(session, Arc::downgrade(self) as _)
    }

    /// `Some` for a target that it has taken in.
    fn handle(self: &Arc<Self>, event: &Event) -> Option<()> {
        let text = |value: &Value| value.as_str().map(String::from);
        match event.method {
            "Inspector.targetCrashed" => self.crashed.cancel(),
            "Fetch.authRequired" => self.taker.get()?.send(Pause::Challenge(event.read()?)).ok()?,
            "Fetch.requestPaused" if self.taker.get().is_some() => {
                self.taker.get()?.send(Pause::Request(event.read()?)).ok()?;
            }
            "Fetch.requestPaused" => self.link(event.session).post(fetch::FulfillRequest {
                request_id: text(&event.read::<Value>()?["requestId"])?,
                response_code: 200,
                response_headers: vec![
                    NameValue::new("Content-Type", "text/html"),
                    NameValue::new("Cache-Control", "no-store"),
                ],
                ..Default::default()
            }),
            "Runtime.executionContextCreated" => {
                let world = &event.read::<Value>()?["context"];
                self.newest.send_replace(Some(HiddenDocument {
                    link: self.link(event.session),
                    frame_id: text(&world["auxData"]["frameId"])?,
                    world_id: text(&world["uniqueId"])?,
                    origin: text(&world["origin"])?,
                }));
            }
            "Target.attachedToTarget" => {
                let attached = event.read::<Value>().filter(|attached| attached["targetInfo"]["type"] == "iframe")?;
                drop(prepare(&self.link(attached["sessionId"].as_str()?)));
                return Some(());
            }
            _ => {}
        }
        None
    }
}

impl Listener for EmptyPages {
    fn hear(self: Arc<Self>, event: &Event) -> bool {
        self.handle(event).is_some()
    }
}

impl Drop for HiddenTab {
    fn drop(&mut self) {
        self.browser.post(target::CloseTarget { target_id: self.target_id.clone() });
    }
}
