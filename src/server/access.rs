//! Who may call. Every request of every face passes here.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::header;
use sha2::{Digest, Sha256};
use url::Url;

use super::dashboard;
use crate::address::is_loopback;
use crate::error::{Error, Reason, Result};

pub async fn admit(State(token): State<Option<Arc<str>>>, request: Request, next: Next) -> Response {
    let Err(error) = check(&request, token.as_deref()) else { return next.run(request).await };
    let is_grpc = text(&request, header::CONTENT_TYPE)
        .is_some_and(|kind| kind == "application/grpc" || kind.starts_with("application/grpc+"));
    if is_grpc { tonic::Status::from(error).into_http::<Body>() } else { error.into_response() }
}

fn check(request: &Request, token: Option<&str>) -> Result<()> {
    let authority = request.uri().authority().map(|authority| authority.as_str()).or(text(request, header::HOST));
    // A page whose own name resolves to this machine would otherwise count as the same origin.
    let own = authority.and_then(|authority| Url::parse(&format!("http://{authority}")).ok());
    let Some(own) = own.filter(|own| own.host().is_some_and(|host| is_loopback(&host))) else {
        return Err(Error::new(
            Reason::HostNotAllowed,
            "the daemon answers only to loopback names, such as localhost and 127.0.0.1",
        ));
    };
    let own_origin = own.origin().ascii_serialization();
    let foreign = request
        .headers()
        .get_all(header::ORIGIN)
        .iter()
        .any(|origin| !origin.as_bytes().eq_ignore_ascii_case(own_origin.as_bytes()));
    if foreign {
        return Err(Error::new(Reason::OriginNotAllowed, "web pages may not call the daemon"));
    }
    let path = request.uri().path();
    let is_open = || path == "/healthz" || path.starts_with("/grpc.health.v1.Health/") || dashboard::is_static(path);
    let Some(token) = token.filter(|_| !is_open()) else { return Ok(()) };
    let given = text(request, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    // Comparing digests keeps the time taken from telling anything of the token.
    match given.filter(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && Sha256::digest(given.trim()) == Sha256::digest(token)
    }) {
        Some(_) => Ok(()),
        None => Err(Error::new(
            Reason::Unauthenticated,
            "this daemon needs its token: set BROWSERD_TOKEN, or send Authorization: Bearer …",
        )),
    }
}

fn text(request: &Request, name: header::HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}
