//! The HTTP routes for watching a session and for a person's input.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Extension, Path, Query, Request};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::StreamExt;
use http::header;
use prost::Message;
use serde_json::{Map, Value, json};

use super::body::read_body;
use crate::api::{from_json, to_json};
use crate::error::{Error, Result};
use crate::session::live::Watch;
use crate::session::{Sessions, live};

type Daemon = Extension<Arc<Sessions>>;
type Parameters = Query<Map<String, Value>>;

pub fn routes() -> Router {
    Router::new()
        .route("/sessions/{id}/events", get(events))
        .route("/sessions/{id}/screen", get(screen))
        .route("/sessions/{id}/thumbnail", get(thumbnail))
        .route("/sessions/{id}/input", post(input))
}

async fn events(Extension(sessions): Daemon, Path(id): Path<String>, Query(query): Parameters) -> Result<Response> {
    Ok(lines("WatchEventsResponse", live::watch_events(&sessions, &from_query("WatchEventsRequest", id, query)?)?))
}

async fn screen(Extension(sessions): Daemon, Path(id): Path<String>, Query(query): Parameters) -> Result<Response> {
    Ok(lines("WatchScreenResponse", live::watch_screen(&sessions, &from_query("WatchScreenRequest", id, query)?)?))
}

async fn thumbnail(Extension(sessions): Daemon, Path(id): Path<String>, Query(query): Parameters) -> Result<Response> {
    let picture = live::thumbnail(&sessions, &from_query("WatchScreenRequest", id, query)?).await?;
    Ok(uncached("image/jpeg", picture.image.clone().into()))
}

async fn input(Extension(sessions): Daemon, Path(id): Path<String>, request: Request) -> Result<Json<Value>> {
    live::send_input(&sessions, for_session("SendInputRequest", id, read_body(request).await?)?).await?;
    Ok(Json(json!({"success": true})))
}

fn from_query<T: Message + Default>(name: &str, id: String, mut query: Map<String, Value>) -> Result<T> {
    query.retain(|_, value| value != "");
    for_session(name, id, query)
}

pub fn for_session<T: Message + Default>(name: &str, id: String, mut parameters: Map<String, Value>) -> Result<T> {
    if parameters.insert("session_id".into(), id.as_str().into()).is_some_and(|named| named != id) {
        return Err(Error::invalid("session_id names another session than the path"));
    }
    from_json::request(name, parameters)
}

/// One JSON object a line. When the daemon stops, the lines just end.
fn lines<T: Message + 'static>(name: &'static str, watch: Watch<T>) -> Response {
    let line = move |item: Arc<T>| format!("{}\n", Value::from(to_json::message(name, &item.encode_to_vec())));
    let lines = watch.filter_map(move |item| std::future::ready(item.ok().map(line).map(Ok::<_, Infallible>)));
    uncached("application/x-ndjson", Body::from_stream(lines))
}

fn uncached(content_type: &'static str, body: Body) -> Response {
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, body).into_response()
}
