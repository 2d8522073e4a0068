//! The dashboard's WebSocket, with a session's events and pictures. A browser allows only six HTTP connections to a host.

use std::sync::Arc;

use axum::extract::{Extension, Path, Query, Request};
use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::{SinkExt, StreamExt};
use http::{HeaderMap, HeaderValue, header};
use prost::Message as _;
use serde_json::{Map, Value, json};
use tokio_tungstenite::tungstenite::Message;

use super::devtools::Admission;
use super::socket::{self, Socket};
use super::watch::for_session;
use crate::api::proto::{WatchScreenRequest, WatchScreenResponse as Picture};
use crate::api::to_json;
use crate::error::{Error, Result};
use crate::session::Sessions;
use crate::session::live::{self, Watch};
use crate::timeline::Event;

const PROTOCOL: &str = "browserd";
const QUALITY: u32 = 80;
/// A browser takes all that it is sent, so the page confirms each picture, and gets at most so many ahead.
const PICTURES_AHEAD: u32 = 2;
const CONFIRMATION_BYTES: usize = 1024;

/// A page can give a WebSocket no header but its list of protocols, so the token is one of those.
pub fn token_in(headers: &HeaderMap) -> Option<String> {
    let mut offered = headers.get(header::SEC_WEBSOCKET_PROTOCOL)?.to_str().ok()?.split(',');
    let encoded = offered.find_map(|protocol| protocol.trim().strip_prefix("bearer."))?;
    String::from_utf8(URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()
}

pub async fn open(
    Extension(sessions): Extension<Arc<Sessions>>,
    Extension(Admission { revoked, .. }): Extension<Admission>,
    Path(id): Path<String>,
    Query(query): Query<Map<String, Value>>,
    request: Request,
) -> Result<Response> {
    let events = live::watch_events(&sessions, &for_session("WatchEventsRequest", id.clone(), query)?)?;
    let (mut response, upgrading) = socket::accept(request, CONFIRMATION_BYTES)
        .ok_or_else(|| Error::invalid("this is the dashboard's WebSocket. Read /events and /screen instead"))?;
    let pictures =
        live::watch_screen(&sessions, &WatchScreenRequest { session_id: id, quality: QUALITY, ..Default::default() })?;
    response.headers_mut().insert(header::SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(PROTOCOL));
    tokio::spawn(revoked.run_until_cancelled_owned(async { serve(upgrading.await?, events, pictures).await }));
    Ok(response)
}

async fn serve(mut socket: Socket, mut events: Watch<Event>, mut pictures: Watch<Picture>) -> Option<()> {
    let mut unconfirmed = 0_u32;
    loop {
        let message = tokio::select! {
            biased;
            heard = socket.next() => {
                unconfirmed = unconfirmed.saturating_sub(heard?.ok()?.is_text().into());
                continue;
            }
            event = events.next() => match event {
                Some(Ok(event)) => json!({"event": to_json::message("WatchEventsResponse", &event.encode_to_vec())}),
                _ => break,
            },
            picture = pictures.next(), if unconfirmed < PICTURES_AHEAD => {
                let Some(Ok(picture)) = picture else { break };
                unconfirmed += 1;
                json!({"frame": to_json::message("WatchScreenResponse", &picture.encode_to_vec())})
            }
        };
        socket.send(Message::text(message.to_string())).await.ok()?;
    }
    socket.close(None).await.ok()
}
