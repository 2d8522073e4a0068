//! Reads the body of a request, within the limit on a message.

use axum::body::Body;
use axum::extract::Request;
use http::{HeaderMap, header};
use serde_json::{Map, Value};

use crate::api::from_json;
use crate::error::{Error, Result};
use crate::limits;

/// The body is JSON whatever its Content-Type says, because `curl -d` calls it a form.
pub async fn read_body(request: Request) -> Result<Map<String, Value>> {
    from_json::object(&read_bytes(request).await?)
}

pub async fn read_bytes(request: Request) -> Result<bytes::Bytes> {
    let (head, body) = request.into_parts();
    read_up_to(&head.headers, body, limits::MESSAGE_BYTES).await
}

/// The limit may leave room for a message's framing.
pub async fn read_up_to(headers: &HeaderMap, body: Body, limit: usize) -> Result<bytes::Bytes> {
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    limits::check_bytes("the request", declared.filter(|bytes| *bytes > limit).unwrap_or(0), limits::MESSAGE_BYTES)?;
    let body = axum::body::to_bytes(body, limit).await;
    body.map_err(|error| {
        Error::limit(format!("cannot read the request within {} bytes: {error}", limits::MESSAGE_BYTES))
    })
}
