//! The dashboard's files, and the routes that were made for it.

use std::sync::Arc;

use axum::extract::{Extension, Path, Query, Request};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use http::header;
use prost::Message;
use serde_json::{Map, Value, json};

use super::body::read_body;
use crate::api::{Action, from_json, to_json};
use crate::error::{Error, Reason, Result};
use crate::session::{Load, PageOverview, Sessions, live};
use crate::words::quote;

type Daemon = Extension<Arc<Sessions>>;
type Object = Map<String, Value>;

/// With Trusted Types and no policy, no script of the page can turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($kind:literal in $folder:literal: $($name:literal)+;)+) => {
        &[
            ("/", "text/html; charset=utf-8", include_str!("../../dashboard/index.html")),
            $($((concat!("/dashboard/", $name), $kind, include_str!(concat!("../../dashboard/", $folder, $name))),)+)+
        ]
    };
}

/// The path, type and content of each.
const FILES: &[(&str, &str, &str)] = files! {
    "image/svg+xml" in "": "icon.svg";
    "text/css; charset=utf-8" in "": "base.css" "overview.css" "session.css";
    "text/javascript; charset=utf-8" in "js/":
        "api.js" "checkpoints.js" "dom.js" "downloads.js" "held.js" "live.js" "main.js" "overview.js" "page_prompt.js"
        "prompts.js" "repeat.js" "tabs.js"
        "screen.js" "session.js" "sessions.js" "takeover.js" "thumbnails.js" "timeline.js" "words.js";
};

/// Whether this is one of the files, which hold no data and so need no token.
pub fn is_static(path: &str) -> bool {
    FILES.iter().any(|(served, ..)| *served == path)
}

pub fn routes() -> Router {
    let files = FILES.iter().fold(Router::new(), |routes, &(path, kind, content)| {
        routes.route(path, get(async move || file(kind, content)))
    });
    files
        .route("/api/pool", get(pool))
        .route("/api/states", get(list_states).delete(delete_state))
        .route("/api/sessions/{id}/tabs", get(tabs))
        .route("/api/sessions/{id}/ending", get(ending))
        .route("/sessions/{id}/live", get(super::live_view::open))
        .route("/sessions/{id}/browse", post(browse))
}

fn file(kind: &'static str, content: &'static str) -> impl IntoResponse {
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, content)
}

async fn pool(Extension(sessions): Daemon) -> Result<Json<Load>> {
    sessions.load().await.map(Json)
}

async fn list_states(Extension(sessions): Daemon, Query(query): Query<Object>) -> Result<Json<Object>> {
    let action = Action::ListStates(from_json::request("ListStatesRequest", query)?);
    Ok(Json(to_json::reply(sessions.run(action, None).await?)))
}

/// The name is in the query, because a path cannot hold every name: a browser drops `..` from one.
async fn delete_state(Extension(sessions): Daemon, Query(query): Query<Object>) -> Result<Json<Object>> {
    let action = Action::DeleteState(from_json::request("DeleteStateRequest", query)?);
    Ok(Json(to_json::reply(sessions.run(action, None).await?)))
}

async fn tabs(Extension(sessions): Daemon, Path(id): Path<String>) -> Result<Json<Value>> {
    let PageOverview { tabs, failure, held_requests, downloads } = sessions.page_overview(&id).await?;
    Ok(Json(json!({
        "tabs": list("Tab", &tabs), "failure": failure,
        "held_requests": list("HeldRequest", &held_requests), "downloads": list("Download", &downloads),
    })))
}

async fn ending(Extension(sessions): Daemon, Path(id): Path<String>) -> Result<Json<Value>> {
    let unknown = || Error::new(Reason::SessionNotFound, format!("no session {} has ended here of late", quote(&id)));
    let ended = sessions.history.find(&id).ok_or_else(unknown)?;
    Ok(Json(json!({
        "ended_at": humantime::format_rfc3339_millis(ended.at).to_string(), "expired": ended.has_expired,
        "last_failure": ended.last_failure, "events": list("WatchEventsResponse", ended.events.iter().map(Arc::as_ref)),
    })))
}

fn list<'a, M: Message + 'a>(name: &str, messages: impl IntoIterator<Item = &'a M>) -> Value {
    messages.into_iter().map(|message| to_json::message(name, &message.encode_to_vec())).collect()
}

async fn browse(Extension(sessions): Daemon, Path(id): Path<String>, request: Request) -> Result<Json<Value>> {
    live::browse(&sessions, &id, from_json::action(read_body(request).await?)?).await?;
    Ok(Json(json!({"success": true})))
}
