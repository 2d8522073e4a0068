//! The HTTP/JSON routes.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Extension, Path, Query, Request};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::{StatusCode, header};
use serde_json::{Map, Value, json};
use tokio_util::io::ReaderStream;

use super::body::read_body;
use crate::api::proto::{CloseSessionRequest, GetSessionRequest, ReadDownloadRequest};
use crate::api::{Action, Reply, from_json, to_json};
use crate::error::{Error, Result};
use crate::limits;
use crate::server::status;
use crate::server::tickets::CdpUrls;
use crate::session::{Sessions, Tenants};
use crate::words::quote;

type Daemon = Extension<Arc<Sessions>>;
type Urls = Extension<CdpUrls>;

pub fn routes(tenants: Arc<Tenants>) -> Router {
    let asked = tenants.clone();
    Router::new()
        .route("/healthz", get(move || health(asked)))
        .route("/metrics", get(move || super::metrics::show(tenants)))
        .route("/api/sessions", post(create_session).get(list_sessions))
        .route("/api/sessions/{id}", get(get_session).delete(close_session))
        .route("/sessions/{id}/interact", post(interact))
        .route("/sessions/{id}/downloads/{download}", get(read_download))
        .merge(super::one_call::routes())
        .merge(super::watch::routes())
        .merge(super::devtools::routes())
        .merge(super::agent::routes())
        .merge(super::dashboard::routes())
        .method_not_allowed_fallback(async |request: Request| no_route(StatusCode::METHOD_NOT_ALLOWED, &request))
        .fallback(async |request: Request| no_route(StatusCode::NOT_FOUND, &request))
        .layer(axum::middleware::map_response(in_json))
}

async fn health(tenants: Arc<Tenants>) -> Result<&'static str> {
    let health = tenants.health().borrow().clone();
    match health {
        // Anyone may ask, and the cause can hold paths and Chrome's own words.
        Err(error) if tenants.has_tokens() => {
            Err(Error::new(error.reason, "no session can be made; the daemon's log says why"))
        }
        health => health.map(|()| "ok\n"),
    }
}

async fn create_session(Extension(sessions): Daemon, Extension(urls): Urls, request: Request) -> Result<Json<Value>> {
    let request = from_json::request("CreateSessionRequest", read_body(request).await?)?;
    Ok(Json(to_json::session(&urls.add(sessions.create(request, None).await?))))
}

async fn list_sessions(
    Extension(sessions): Daemon,
    Extension(urls): Urls,
    Query(query): Query<Map<String, Value>>,
) -> Result<Json<Value>> {
    let mut page = sessions.list(&from_json::request("ListSessionsRequest", query)?).await?;
    urls.add_to(&mut page.sessions);
    Ok(Json(to_json::sessions(&page)))
}

async fn get_session(
    Extension(sessions): Daemon,
    Extension(urls): Urls,
    Path(session_id): Path<String>,
) -> Result<Json<Value>> {
    match sessions.run(Action::GetSession(GetSessionRequest { session_id, options: None }), None).await? {
        Reply::GetSession(reply) => Ok(Json(to_json::session(&urls.add(reply.session.unwrap_or_default())))),
        other => unreachable!("get_session answered as {}", other.name()),
    }
}

async fn close_session(
    Extension(sessions): Daemon,
    Path(session_id): Path<String>,
) -> Result<Json<Map<String, Value>>> {
    let reply = sessions.run(Action::CloseSession(CloseSessionRequest { session_id, options: None }), None).await?;
    Ok(Json(to_json::reply(reply)))
}

async fn interact(
    Extension(sessions): Daemon,
    Extension(urls): Urls,
    Path(session_id): Path<String>,
    request: Request,
) -> Result<Response> {
    let mut action = from_json::action(read_body(request).await?)?;
    if !["", session_id.as_str()].contains(&action.session_id()) {
        return Err(Error::invalid("the body's session_id names another session than the path"));
    }
    *action.session_id_mut() = session_id;
    action.insist_on_png();
    let correlation_id = Some(&action.options().correlation_id).filter(|id| (1..=limits::ID_BYTES).contains(&id.len()));
    let echoes = json!({"action": action.name(), "correlation_id": correlation_id});
    Ok(match sessions.run(action, None).await {
        Ok(reply) => {
            let failure = if let Reply::Batch(batch) = &reply { batch.failure.as_ref() } else { None };
            let status = failure.map_or(StatusCode::OK, status::of_failed_step);
            (status, Json(to_json::reply(urls.add_to_reply(reply)))).into_response()
        }
        Err(error) => status::failure(&error, echoes),
    })
}

async fn read_download(
    Extension(sessions): Daemon,
    Path((session_id, download_id)): Path<(String, String)>,
) -> Result<Response> {
    let (_, file) = sessions.download(ReadDownloadRequest { session_id, download_id, options: None }, None).await?;
    // A site's file must never render as a page of the daemon's origin.
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, "attachment"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, Body::from_stream(ReaderStream::new(file))).into_response())
}

/// axum refuses a path or a query that it cannot decode in plain text.
async fn in_json(response: Response) -> Response {
    let is_plain =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/plain"));
    if response.status() == StatusCode::BAD_REQUEST && is_plain {
        return Error::invalid("the URL's path or query cannot be decoded").into_response();
    }
    response
}

fn no_route(status: StatusCode, request: &Request) -> Response {
    let problem = format!(
        "there is no {} {}. POST /api/sessions makes a session, and POST /sessions/ID/interact acts on it",
        request.method(),
        quote(request.uri().path())
    );
    (status, Error::invalid(problem)).into_response()
}
