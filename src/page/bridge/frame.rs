//! Calls into our library in one document's isolated world.

use chromiumoxide_types::Command;
use futures_util::future::join_all;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::remote::{Evaluated, ExceptionDetails, Remote};
use crate::api::proto::Element;
use crate::chrome::protocol::dom::{BackendNodeId, GetFrameOwnerParams, ResolveNodeParams};
use crate::chrome::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId, ReleaseObjectParams,
};
use crate::chrome::{CallError, replace_lone_surrogates};
use crate::error::{Error, Result};
use crate::page::Tab;
use crate::page::model::state::{FrameState, Isolated, State, Tick, World};
use crate::words::shorten;

pub const LIBRARY: &str = include_str!(concat!(env!("OUT_DIR"), "/library.js"));
const TITLE_CHARACTERS: usize = 1000;

/// One document of a frame. Once that is gone, calls answer `None`.
#[derive(Clone)]
pub struct Frame {
    pub tab: Tab,
    pub id: String,
    pub world: World,
    /// Tells this document from the next, even where that keeps the world.
    pub committed_at: Tick,
}

/// Mirrors `Description` in js/globals.d.ts.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Description {
    pub node: u32,
    tag: String,
    r#type: String,
    role: String,
    name: String,
    label: String,
    selector: String,
    visible: bool,
    context: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Returned {
    result: ReturnedJson,
    exception_details: Option<ExceptionDetails>,
}

#[derive(Deserialize)]
struct ReturnedJson {
    value: Option<String>,
}

#[derive(Deserialize)]
struct Resolved {
    object: Remote,
}

impl Frame {
    pub fn is_main(&self) -> bool {
        self.id == self.tab.main
    }

    pub fn parent(&self) -> Option<Frame> {
        self.tab.frame(&self.with(|frame| frame.parent.clone())??)
    }

    /// Whether this document or one around it has asked for another, or has gone.
    pub fn is_being_left(&self) -> bool {
        let is_left =
            |frame: &mut FrameState| frame.requested || frame.is_leaving() || frame.committed_at != self.committed_at;
        self.with(is_left).unwrap_or(true) || self.parent().is_some_and(|parent| parent.is_being_left())
    }

    /// Calls a function of js/main.js. One that returns nothing also gives `None`.
    pub async fn call<T: DeserializeOwned>(&self, function: &str, argument: Value) -> Result<Option<T>> {
        self.send(self.invocation(function, &argument)).await
    }

    /// As `call`, without waiting. It runs before any later call to this frame.
    pub fn post_call(&self, function: &str) {
        self.send_library();
        self.world.link.post(self.invocation(function, &Value::Null));
    }

    pub async fn call_awaiting<T: DeserializeOwned>(&self, function: &str, argument: Value) -> Result<Option<T>> {
        self.send(EvaluateParams { await_promise: Some(true), ..self.invocation(function, &argument) }).await
    }

    /// Awaits a call of a function that changes a control. The page's handlers may then remove the frame, so
    /// that Chrome gives no answer, but the function has sent its own ahead.
    pub async fn or_advance_answer<T: DeserializeOwned>(
        &self,
        calling: impl Future<Output = Result<Option<T>>>,
    ) -> Result<Option<T>> {
        self.tab.context.state().record.advance_answer = None;
        let answer = calling.await?;
        match (answer, self.tab.context.state().record.advance_answer.take()) {
            (None, Some(advance)) => parse(advance),
            (answer, _) => Ok(answer),
        }
    }

    /// Calls a function with a node that DevTools knows as its argument's `self`.
    pub async fn call_on<T: DeserializeOwned>(
        &self,
        node: BackendNodeId,
        function: &str,
        argument: Value,
    ) -> Result<Option<T>> {
        let execution_context_id = Some(ExecutionContextId::new(self.world.number));
        let resolve = ResolveNodeParams { backend_node_id: Some(node), execution_context_id, ..Default::default() };
        let Ok(Resolved { object: Remote { object_id: Some(object), .. } }) = self.world.link.call_as(resolve).await
        else {
            return Ok(None);
        };
        let arguments = [function.to_owned(), argument.to_string()]
            .map(|text| CallArgument { value: Some(text.into()), ..Default::default() });
        let call = CallFunctionOnParams {
            object_id: Some(object.clone().into()),
            arguments: Some(arguments.into()),
            ..CallFunctionOnParams::new("function (name, json) { return browserdCall(name, json, this); }")
        };
        let answer = self.send(call).await;
        self.world.link.post(ReleaseObjectParams::new(object));
        answer
    }

    /// Runs an expression that needs no library. It is sent at once.
    pub fn evaluate(&self, expression: &str) -> impl Future<Output = std::result::Result<Remote, CallError>> + use<> {
        let command =
            EvaluateParams { unique_context_id: Some(self.world.id.clone()), ..EvaluateParams::new(expression) };
        let reply = self.world.link.call_as::<Evaluated, _>(command);
        async { Ok(reply.await?.result) }
    }

    /// DevTools' handle to the document as that world of this frame sees it.
    pub async fn document_in(&self, world: &World) -> Option<String> {
        if let Some(known) = self.with_isolated(|isolated| isolated.documents.get(&world.id).cloned())? {
            return Some(known);
        }
        let asking = EvaluateParams { unique_context_id: Some(world.id.clone()), ..EvaluateParams::new("document") };
        let document = world.link.call_as::<Evaluated, _>(asking).await.ok()?.result.object_id?;
        self.with_isolated(|isolated| isolated.documents.insert(world.id.clone(), document.clone()));
        Some(document)
    }

    pub fn post(&self, expression: &str) {
        drop(self.evaluate(expression));
    }

    /// Undoes what an interrupted action left in the document: guards, observers, a block SOCKS proxy.
    pub fn stand_down(&self) {
        self.post("globalThis.browserdInput?.block(false); globalThis.browserd?.('collect', {}); 0");
    }

    pub fn title(&self) -> impl Future<Output = std::result::Result<String, CallError>> + use<> {
        let reply = self.evaluate("document.title");
        async { Ok(reply.await?.value.as_str().unwrap_or_default().to_owned()) }
    }

    /// Makes it the tab's title, and says so, unless the next page has come since this one told it.
    pub fn note_title(&self, state: &mut State, title: &str) -> bool {
        let shown = state.tabs.get_mut(&self.tab.id);
        let shown = shown.filter(|tab| self.is_main() && tab.main_frame().committed_at == self.committed_at);
        shown.map(|tab| tab.title = shorten(title, TITLE_CHARACTERS)).is_some()
    }

    /// Tells the library which element holds each child frame that it does not know yet.
    pub async fn introduce_children(&self) -> Result<()> {
        let known = self.with_isolated(|isolated| isolated.known_children.clone()).unwrap_or_default();
        let children: Vec<String> = self.tab.with(|tab| {
            let is_child = |frame: &FrameState| frame.parent.as_ref() == Some(&self.id) && frame.isolated.is_some();
            tab.frames.iter().filter(|(_, frame)| is_child(frame)).map(|(id, _)| id.clone()).collect()
        })?;
        let introduce = async |child: &String| match self.world.link.call(GetFrameOwnerParams::new(child.clone())).await
        {
            Ok(owner) => self.call_on::<IgnoredAny>(owner.backend_node_id, "addOwner", json!({"frame": child})).await,
            // The frame has just been removed.
            Err(_) => Ok(None),
        };
        let introductions: Vec<_> = children.iter().filter(|child| !known.contains(child)).map(introduce).collect();
        join_all(introductions).await.into_iter().collect::<Result<Vec<_>>>()?;
        self.with_isolated(|isolated| isolated.known_children = children);
        Ok(())
    }

    /// The element as callers see it, with a ref that lasts as long as the node.
    pub fn element(&self, description: Description) -> Element {
        let Description { node, tag, r#type, role, name, label, selector, visible, context } = description;
        Element {
            r#ref: format!("e{}", self.ref_of(node)),
            tag,
            r#type,
            role,
            name,
            label,
            selector,
            visible,
            context,
            ..Element::default()
        }
    }

    /// The argument goes in as a string literal, so nothing in it can run.
    fn invocation(&self, function: &str, argument: &Value) -> EvaluateParams {
        let expression = format!("browserdCall('{function}',{})", Value::from(argument.to_string()));
        EvaluateParams { unique_context_id: Some(self.world.id.clone()), ..EvaluateParams::new(expression) }
    }

    fn send_library(&self) {
        if self.with_isolated(|isolated| std::mem::replace(&mut isolated.has_library, true)) == Some(false) {
            self.post(LIBRARY);
        }
    }

    async fn send<T: DeserializeOwned>(&self, command: impl Command) -> Result<Option<T>> {
        self.send_library();
        match self.world.link.call_as::<Returned, _>(command).await {
            Ok(Returned { exception_details: None, result }) => result.value.map_or(Ok(None), parse),
            Ok(Returned { exception_details: Some(exception), .. }) => {
                self.with_isolated(|isolated| isolated.has_library = false);
                Err(Error::internal(format!("our script failed in the page: {}", exception.headline())))
            }
            Err(CallError::Refused(message)) if is_world_gone(&message) => Ok(None),
            Err(CallError::Detached | CallError::Crashed) if self.world.link.session() != self.tab.link.session() => {
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    pub fn with<T>(&self, read: impl FnOnce(&mut FrameState) -> T) -> Option<T> {
        self.tab.with(|tab| tab.frames.get_mut(&self.id).map(read)).ok()?
    }

    pub fn with_isolated<T>(&self, read: impl FnOnce(&mut Isolated) -> T) -> Option<T> {
        self.with(|frame| frame.isolated.as_mut().filter(|isolated| isolated.world.id == self.world.id).map(read))?
    }
}

pub fn parse<T: DeserializeOwned>(json: String) -> Result<Option<T>> {
    let mut json = json.into_bytes();
    replace_lone_surrogates(&mut json);
    serde_json::from_slice(&json)
        .map_err(|error| Error::internal(format!("our script's answer is unreadable: {error}")))
}

/// Whether Chrome refused a command because its document had gone.
pub fn is_world_gone(refusal: &str) -> bool {
    [
        "Cannot find context",
        "uniqueContextId not found",
        "context was destroyed",
        "navigated or closed",
        "Promise was collected",
    ]
    .iter()
    .any(|sign| refusal.contains(sign))
}
