//! Calls into our library in one document's isolated world. Once the document is gone, they answer `None`.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::calls::NextFrame;
use super::scripts::{LIBRARY, json_literal};
use super::{Evaluated, ExceptionDetails, Remote};
use crate::chrome::protocol::dom::ResolveNode;
use crate::chrome::protocol::runtime::{Argument, CallFunctionOn, Evaluate, ReleaseObject};
use crate::chrome::{CallError, Pending, replace_lone_surrogates};
use crate::error::{Error, Result};
use crate::page::model::{Frame, Tab, Tick, World};

/// A frame that is out of view or has scripts turned off never calls back.
const ANIMATION_FRAME_TIMEOUT: Duration = Duration::from_millis(150);

/// A call that `src/injected/main.js` answers. `calls.rs` declares them all.
pub trait PageCall: Serialize {
    const NAME: &str;
    const IS_ASYNC: bool;
    type Reply: DeserializeOwned;
}

/// Whether a document has the library, once that differs from what its tab's set-up gave it.
#[derive(Default)]
struct HasLibrary(Option<bool>);

/// DevTools' handles to a document, each with the id of its world. A popup's first page keeps the world of its
/// blank one, so the time of the commit counts too.
#[derive(Default)]
struct DocumentHandles(Vec<((String, Tick), String)>);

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

/// A call that answers with nothing also gives `None`.
pub async fn call<C: PageCall>(frame: &Frame, request: C) -> Result<Option<C::Reply>> {
    let reply = send(frame, C::NAME, json_literal(&request), C::IS_ASYNC);
    answer(frame, reply).await?.map_or(Ok(None), parse)
}

/// As `call`, without waiting. It runs before any later call to this frame.
pub fn post<C: PageCall>(frame: &Frame, request: C) {
    drop(send(frame, C::NAME, json_literal(&request), false));
}

/// As `call`, with a node that DevTools knows as the second argument.
pub async fn call_on<C: PageCall>(frame: &Frame, node: i64, request: C) -> Result<Option<C::Reply>> {
    let json = serde_json::to_string(&request).expect("a request is plain data");
    answer_on(frame, node, C::NAME, json).await?.map_or(Ok(None), parse)
}

/// Runs an expression that needs no library. It is sent at once.
pub fn evaluate(frame: &Frame, expression: &str) -> impl Future<Output = Result<Remote, CallError>> + use<> {
    let reply = frame.world.link.call_as::<Evaluated, _>(frame.world.evaluating(expression));
    async { Ok(reply.await?.result) }
}

/// Makes the frame ignore input.
pub fn block_input(frame: &Frame) -> impl Future<Output = Result<Remote, CallError>> + use<> {
    evaluate(frame, "browserdInput.block(true)")
}

pub fn unblock_input(frame: &Frame) {
    drop(evaluate(frame, "browserdInput.block(false)"));
}

/// Undoes what an interrupted action left in a tab's documents: guards, observers, blocked input.
pub fn stand_down(tab: &Tab) {
    tab.frames().iter().for_each(stand_down_frame);
}

pub fn stand_down_frame(frame: &Frame) {
    // It names `browserd` and not `browserdCall`, so that a library that has never run is not started for this.
    drop(evaluate(frame, "globalThis.browserdInput?.block(false); globalThis.browserd?.('collect', {}); 0"));
}

/// Waits for the page to draw, and so to hear of a scroll or move an animation on.
pub async fn next_frame(tab: &Tab) {
    if let Some(frame) = tab.main_frame() {
        let _ = timeout(ANIMATION_FRAME_TIMEOUT, call(&frame, NextFrame {})).await;
    }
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

/// DevTools' handle to the document as that world of the frame sees it.
pub(super) async fn document_in(frame: &Frame, world: &World) -> Option<String> {
    let key = (world.id.clone(), frame.with(|frame| frame.committed_at())?);
    let known = |DocumentHandles(handles): &mut _| {
        handles.iter().find(|(known, _): &&(_, String)| *known == key).map(|(_, handle)| handle.clone())
    };
    if let Some(handle) = frame.with_feature(known)? {
        return Some(handle);
    }
    let handle = world.link.call_as::<Evaluated, _>(world.evaluating("document")).await.ok()?.result.object_id?;
    frame.with_feature(|DocumentHandles(handles)| handles.push((key, handle.clone())));
    Some(handle)
}

pub(super) fn parse<T: DeserializeOwned>(json: String) -> Result<Option<T>> {
    let mut json = json.into_bytes();
    replace_lone_surrogates(&mut json);
    serde_json::from_slice(&json).map_err(unreadable)
}

pub(super) fn unreadable(error: serde_json::Error) -> Error {
    Error::internal(format!("our script's answer is unreadable: {error}"))
}

fn send(frame: &Frame, name: &str, literal: String, awaits: bool) -> Pending<Returned> {
    send_library(frame);
    let invocation = frame.world.evaluating(format!("browserdCall('{name}',{literal})"));
    frame.world.link.call_as(Evaluate { await_promise: awaits.then_some(true), ..invocation })
}

fn send_library(frame: &Frame) {
    let had_library = frame.with_feature(|HasLibrary(has)| has.replace(true).unwrap_or(frame.is_local()));
    if had_library == Some(false) {
        drop(evaluate(frame, LIBRARY));
    }
}

async fn answer_on(frame: &Frame, node: i64, name: &str, json: String) -> Result<Option<String>> {
    let link = &frame.world.link;
    let resolve = ResolveNode { backend_node_id: node, execution_context_id: frame.world.number };
    let Ok(Resolved { object: Remote { object_id: Some(object_id), .. } }) = link.call_as(resolve).await else {
        return Ok(None);
    };
    send_library(frame);
    let reply = link.call_as(CallFunctionOn {
        function_declaration: "function (name, json) { return browserdCall(name, json, this); }".into(),
        object_id: object_id.clone(),
        arguments: [name.into(), json.into()].map(|value| Argument { value }).into(),
        ..Default::default()
    });
    let answer = answer(frame, reply).await;
    link.post(ReleaseObject { object_id });
    answer
}

async fn answer(frame: &Frame, reply: Pending<Returned>) -> Result<Option<String>> {
    match reply.await {
        Ok(Returned { exception_details: None, result }) => Ok(result.value),
        Ok(Returned { exception_details: Some(exception), .. }) => {
            frame.with_feature(|HasLibrary(has)| *has = Some(false));
            Err(Error::internal(format!("our script failed in the page: {}", exception.headline())))
        }
        Err(CallError::Refused(message)) if is_world_gone(&message) => Ok(None),
        Err(CallError::Detached | CallError::Crashed) if !frame.is_local() => Ok(None),
        Err(error) => Err(error.into()),
    }
}
