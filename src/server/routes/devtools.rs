//! The WebSockets of the DevTools endpoint.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Extension, Path, Query, Request};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use futures_util::stream::SplitSink;
use futures_util::{SinkExt, StreamExt, TryStreamExt};
use http::{HeaderName, HeaderValue, Uri};
use serde_json::{Map, Value, json};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{Error as SocketError, Message};
use tokio_util::sync::CancellationToken;

use super::socket::{self, Socket};
use crate::api::from_json;
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::server::tickets::CdpUrls;
use crate::session::Sessions;
use crate::session::devtools::{Access, Outbox, Relay};
use crate::words::first_bytes;

pub const NEW_SESSION_PATH: &str = "/cdp";
/// Playwright asks with a slash at the end.
const VERSION_PATHS: [&str; 2] = ["/json/version", "/json/version/"];
const SESSION_HEADER: HeaderName = HeaderName::from_static("browserd-session");
/// How long a client gets to read its last messages and the reason for the end.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);
/// A close frame has room for no more.
const REASON_BYTES: usize = 123;

type Daemon = Extension<Arc<Sessions>>;

/// How a request was let in.
#[derive(Clone)]
pub struct Admission {
    pub access: Access,
    pub revoked: CancellationToken,
}

pub fn routes() -> Router {
    let routes =
        Router::new().route(NEW_SESSION_PATH, get(to_new_session)).route("/sessions/{id}/cdp", get(to_session));
    VERSION_PATHS.iter().fold(routes, |routes, version| {
        routes
            .route(&format!("{NEW_SESSION_PATH}{version}"), get(version_of_new_session))
            .route(&format!("/sessions/{{id}}/cdp{version}"), get(version_of_session))
            .route(version, get(async || Err::<(), _>(no_session_named())))
    })
}

/// The session whose endpoint a path belongs to.
pub fn session_of(path: &str) -> Option<&str> {
    let (id, rest) = path.strip_prefix("/sessions/")?.split_once("/cdp")?;
    (rest.is_empty() || VERSION_PATHS.contains(&rest)).then_some(id)
}

/// Some clients ask here whatever path they were given. To answer would put them into a session that they did not name.
fn no_session_named() -> Error {
    Error::invalid("give the client a WebSocket URL: a session's cdp_url, or ws://ADDRESS/cdp for a new session")
}

async fn version_of_session(
    Extension(sessions): Daemon,
    Extension(urls): Extension<CdpUrls>,
    Extension(admission): Extension<Admission>,
    Path(id): Path<String>,
) -> Result<Json<Value>> {
    let session = urls.add(Relay::describe(&sessions, &id, admission.access)?);
    Ok(Json(json!({"Browser": session.browser, "Protocol-Version": "1.3", "webSocketDebuggerUrl": session.cdp_url})))
}

async fn version_of_new_session(Extension(urls): Extension<CdpUrls>, uri: Uri) -> Json<Value> {
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let url = format!("{}{NEW_SESSION_PATH}{query}", urls.base().unwrap_or_default());
    Json(json!({"Protocol-Version": "1.3", "webSocketDebuggerUrl": url}))
}

async fn to_session(
    Extension(sessions): Daemon,
    Extension(admission): Extension<Admission>,
    Path(id): Path<String>,
    request: Request,
) -> Result<Response> {
    // That there is no such session says more than that the request is no handshake.
    Relay::describe(&sessions, &id, admission.access)?;
    upgrade(request, admission.revoked, Relay::to_session(&sessions, &id, admission.access)).await
}

async fn to_new_session(
    Extension(sessions): Daemon,
    Extension(admission): Extension<Admission>,
    Query(query): Query<Map<String, Value>>,
    request: Request,
) -> Result<Response> {
    let settings = from_json::request("CreateSessionRequest", query)?;
    upgrade(request, admission.revoked, Relay::to_new_session(&sessions, settings, admission.access)).await
}

/// The relay is opened before the socket is, so that a refusal has an HTTP status and its whole reason.
async fn upgrade(
    request: Request,
    revoked: CancellationToken,
    opening: impl Future<Output = Result<(Relay, Outbox)>>,
) -> Result<Response> {
    // Chrome would end at a message of 100 MiB.
    let Some((mut response, upgrading)) = socket::accept(request, limits::MESSAGE_BYTES) else {
        return Err(Error::invalid("this is a WebSocket for DevTools clients, such as Playwright's connectOverCDP"));
    };
    let (relay, outbox) = opening.await?;
    response.headers_mut().extend(HeaderValue::from_str(relay.session_id()).map(|id| (SESSION_HEADER, id)));
    tokio::spawn(async move {
        if let Some(socket) = upgrading.await {
            serve(socket, relay, outbox, revoked).await;
        }
    });
    Ok(response)
}

async fn serve(socket: Socket, relay: Relay, outbox: Outbox, revoked: CancellationToken) {
    let (mut sink, mut stream) = socket.split();
    let commands = (&mut stream).take_while(|message| std::future::ready(!has_ended(message)));
    let commands = commands.map_err(|error| match error {
        SocketError::Capacity(_) => Error::limit(format!("a message had more than {} bytes", limits::MESSAGE_BYTES)),
        error => Error::invalid(error.to_string()),
    });
    let commands = commands.try_filter_map(|message| {
        std::future::ready(match message {
            Message::Text(text) => Ok(Some(text)),
            Message::Binary(_) => Err(Error::invalid("commands are JSON in text messages")),
            _ => Ok(None),
        })
    });
    let outcome = {
        let (running, writing) = (relay.run(commands, revoked), write(&mut sink, outbox));
        let (mut running, mut writing) = (std::pin::pin!(running), std::pin::pin!(writing));
        tokio::select! {
            biased;
            outcome = &mut running => {
                let _ = timeout(CLOSE_TIMEOUT, writing).await;
                outcome
            }
            _ = &mut writing => running.await,
        }
    };
    let closing = async {
        // If the client has closed first, this only sends the answer to that.
        let _ = sink.send(Message::Close(Some(close_frame(outcome)))).await;
        let _ = sink.flush().await;
        // Unread commands would have the system reset the connection, and the reason be lost.
        while let Some(Ok(_)) = stream.next().await {}
    };
    let _ = timeout(CLOSE_TIMEOUT, closing).await;
}

fn has_ended(message: &Result<Message, SocketError>) -> bool {
    use tokio_tungstenite::tungstenite::error::ProtocolError::ResetWithoutClosingHandshake;
    matches!(
        message,
        Ok(Message::Close(_)) | Err(SocketError::Io(_) | SocketError::Protocol(ResetWithoutClosingHandshake))
    )
}

async fn write(sink: &mut SplitSink<Socket, Message>, mut outbox: Outbox) -> Result<(), SocketError> {
    while let Some(message) = outbox.next().await {
        sink.feed(Message::text(message)).await?;
        if outbox.is_empty() {
            sink.flush().await?;
        }
    }
    Ok(())
}

fn close_frame(outcome: Result<()>) -> CloseFrame {
    let Err(error) = outcome else { return CloseFrame { code: CloseCode::Normal, reason: "".into() } };
    let code = match error.reason {
        Reason::SessionNotFound | Reason::ShuttingDown => CloseCode::Away,
        Reason::BrowserCrashed | Reason::Internal => CloseCode::Error,
        _ => CloseCode::Policy,
    };
    let reason = format!("{}: {error}", error.reason.name());
    CloseFrame { code, reason: first_bytes(&reason, REASON_BYTES).into() }
}
