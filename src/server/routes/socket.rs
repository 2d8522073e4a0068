//! Turns a request into a WebSocket.

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

/// The whole buffer is zeroed for each read.
const READ_BUFFER_BYTES: usize = 16 * 1024;

pub type Socket = WebSocketStream<TokioIo<Upgraded>>;

/// The answer to the handshake, and the socket that follows once that has been sent. `None` if it is no handshake.
pub fn accept(mut request: Request, message_bytes: usize) -> Option<(Response, impl Future<Output = Option<Socket>>)> {
    let response = create_response_with_body(&request, Body::empty).ok()?;
    let upgrading = request.extensions_mut().remove::<OnUpgrade>()?;
    let config = WebSocketConfig::default()
        .max_message_size(Some(message_bytes))
        .max_frame_size(Some(message_bytes))
        .read_buffer_size(READ_BUFFER_BYTES);
    Some((response, async move {
        Some(WebSocketStream::from_raw_socket(TokioIo::new(upgrading.await.ok()?), Role::Server, Some(config)).await)
    }))
}
