//! Answers for a request that does not get as far as its face.

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::request::Parts as Head;
use http::{HeaderValue, header};
use tonic::{Code, Status};

use super::routes::one_call;
use super::status::codes;
use crate::error::{Error, Reason};

/// Answers in the caller's own protocol.
pub fn refusal_for(request: &Head) -> impl FnOnce(Error) -> Response + use<> {
    let kind = request.headers.get(header::CONTENT_TYPE).map_or(&b""[..], HeaderValue::as_bytes);
    let (is_grpc, is_web) = (kind.starts_with(b"application/grpc"), kind.starts_with(b"application/grpc-web"));
    let is_one_call = request.uri.path() == one_call::PATH;
    move |error| match (error.reason, codes(error.reason).0) {
        (Reason::Unauthenticated, _) if is_one_call => one_call::unauthorized(&error),
        (_, Code::Aborted | Code::Unavailable) if is_one_call => one_call::failed(error),
        // Whoever is not let in gets the HTTP status, which gRPC-Web's clients map by themselves.
        (_, Code::Unauthenticated | Code::PermissionDenied) if is_web => error.into_response(),
        _ if is_web => {
            ([(header::CONTENT_TYPE, "application/grpc-web+proto")], Status::from(error).into_http::<Body>())
                .into_response()
        }
        _ if is_grpc => Status::from(error).into_http::<Body>(),
        _ => error.into_response(),
    }
}
