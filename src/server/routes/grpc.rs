//! gRPC and gRPC-Web. One handler serves every RPC of the package, by its path.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Extension, Request};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use prost::Message;
use tokio::time::Instant;
use tokio_util::io::ReaderStream;
use tonic::{Code, Status, Streaming};
use tonic_health::ServingStatus;
use tower::ServiceBuilder;

use crate::api::codec::Encoded;
use crate::api::proto::*;
use crate::api::{Action, DESCRIPTOR_SET, DESCRIPTORS, Rpc, StreamingRpc, value_count};
use crate::error::{Error, Result};
use crate::limits;
use crate::server::tickets::CdpUrls;
use crate::session::live::Watch;
use crate::session::{Sessions, Tenants, live};

/// Health needs no token, so anyone could make the daemon hold a larger request.
const HEALTH_REQUEST_BYTES: usize = 1024;
const CHUNK_BYTES: usize = 256 * 1024;
/// A call ends this long before its deadline, so that our diagnosis arrives and not the client's own.
pub const DEADLINE_MARGIN: Duration = Duration::from_millis(200);

type Replies = BoxStream<'static, Result<Vec<u8>>>;

pub fn routes(tenants: &Tenants) -> Router {
    let reflection = || {
        let ours = tonic_reflection::server::Builder::configure().register_encoded_file_descriptor_set(DESCRIPTOR_SET);
        ours.register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            // Lets grpcurl print an error's details.
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    let (reporter, health) = tonic_health::server::health_reporter();
    let mut healthy = tenants.health();
    tokio::spawn(async move {
        loop {
            let status =
                if healthy.borrow_and_update().is_ok() { ServingStatus::Serving } else { ServingStatus::NotServing };
            for service in DESCRIPTORS.services().map(|service| service.full_name().to_owned()).chain([String::new()]) {
                reporter.set_service_status(service, status).await;
            }
            if healthy.changed().await.is_err() {
                break;
            }
        }
    });
    let ours = DESCRIPTORS
        .services()
        .fold(Router::new(), |router, service| router.route(&format!("/{}/{{rpc}}", service.full_name()), post(serve)));
    ours.route_service("/grpc.health.v1.Health/{rpc}", health.max_decoding_message_size(HEALTH_REQUEST_BYTES))
        .route_service(
            "/grpc.reflection.v1.ServerReflection/{rpc}",
            reflection().build_v1().expect("valid descriptors"),
        )
        .route_service(
            "/grpc.reflection.v1alpha.ServerReflection/{rpc}",
            reflection().build_v1alpha().expect("valid descriptors"),
        )
        .route_layer(ServiceBuilder::new().layer(tonic_web::GrpcWebLayer::new()))
}

async fn serve(
    Extension(sessions): Extension<Arc<Sessions>>,
    Extension(urls): Extension<CdpUrls>,
    request: Request,
) -> Response {
    let path = request.uri().path().to_owned();
    let deadline =
        timeout(request.headers()).and_then(|left| Instant::now().checked_add(left - DEADLINE_MARGIN.min(left / 4)));
    // Taken as streams, because tonic's unary handler would refuse a large request without our reason.
    let handler = tower::service_fn(|mut request: tonic::Request<Streaming<Bytes>>| {
        let (sessions, urls, path) = (sessions.clone(), urls.clone(), path.clone());
        async move {
            let message = request.get_mut().message().await.map_err(|status| match status.code() {
                Code::OutOfRange => {
                    Error::limit(format!("the request is larger than the limit of {} bytes", limits::MESSAGE_BYTES))
                }
                _ => Error::invalid(status.message()),
            })?;
            let replies = answer(&sessions, &urls, &path, message.unwrap_or_default(), deadline).await?;
            let replies = replies.ok_or_else(|| Status::unimplemented(format!("this daemon has no {path}")))?;
            Ok::<_, Status>(tonic::Response::new(replies.map_ok(Bytes::from).map_err(Status::from)))
        }
    });
    let mut grpc = tonic::server::Grpc::new(Encoded).max_decoding_message_size(limits::MESSAGE_BYTES);
    grpc.streaming(handler, request).await.into_response()
}

async fn answer(
    sessions: &Arc<Sessions>,
    urls: &CdpUrls,
    path: &str,
    request: Bytes,
    deadline: Option<Instant>,
) -> Result<Option<Replies>> {
    check_size(path, &request)?;
    let reply = match path {
        <CreateSessionRequest as Rpc>::PATH => {
            let session = sessions.create(decode(request)?, deadline).await?;
            CreateSessionResponse { session: Some(urls.add(session)) }.encode_to_vec()
        }
        <ListSessionsRequest as Rpc>::PATH => {
            let mut page = sessions.list(&decode(request)?).await?;
            urls.add_to(&mut page.sessions);
            page.encode_to_vec()
        }
        <ReadDownloadRequest as StreamingRpc>::PATH => {
            return read_download(sessions, decode(request)?, deadline).await.map(Some);
        }
        <WatchEventsRequest as StreamingRpc>::PATH => {
            return Ok(Some(encoded(live::watch_events(sessions, &decode(request)?)?)));
        }
        <WatchScreenRequest as StreamingRpc>::PATH => {
            return Ok(Some(encoded(live::watch_screen(sessions, &decode(request)?)?)));
        }
        <SendInputRequest as Rpc>::PATH => {
            live::send_input(sessions, decode(request)?).await.map(|()| SendInputResponse {})?.encode_to_vec()
        }
        _ => {
            let Some(action) = Action::name_at(path).and_then(|name| Action::decode(name, request)) else {
                return Ok(None);
            };
            urls.add_to_reply(sessions.run(action.map_err(malformed)?, deadline).await?).encode_response()
        }
    };
    Ok(Some(stream::iter([Ok(reply)]).boxed()))
}

fn check_size(path: &str, request: &[u8]) -> Result<()> {
    // A field has at least two bytes, so most requests need no counting.
    let named = path[1..].split_once('/').filter(|_| request.len() > 2 * limits::REQUEST_VALUES);
    let rpc = named.and_then(|(service, rpc)| {
        DESCRIPTORS.get_service_by_name(service)?.methods().find(|method| method.name() == rpc)
    });
    rpc.map_or(Ok(()), |rpc| value_count::check_message(&rpc.input(), request))
}

async fn read_download(
    sessions: &Sessions,
    request: ReadDownloadRequest,
    deadline: Option<Instant>,
) -> Result<Replies> {
    let (download, file) = sessions.download(request, deadline).await?;
    let first = ReadDownloadResponse { download: Some(download), data: Vec::new() };
    let rest = ReaderStream::with_capacity(file, CHUNK_BYTES)
        .map_ok(|data| ReadDownloadResponse { download: None, data: data.into() });
    let pieces = stream::iter([Ok(first)])
        .chain(rest.map_err(|error| Error::internal(format!("cannot read the download: {error}"))));
    Ok(pieces.map_ok(|piece| piece.encode_to_vec()).boxed())
}

fn encoded<T: Message + 'static>(watch: Watch<T>) -> Replies {
    watch.map_ok(|item| item.encode_to_vec()).boxed()
}

fn decode<T: Message + Default>(request: Bytes) -> Result<T> {
    T::decode(request).map_err(malformed)
}

fn malformed(error: prost::DecodeError) -> Error {
    Error::invalid(error.to_string())
}

/// Reads a `grpc-timeout` header, such as `1500m`.
pub fn timeout(headers: &http::HeaderMap) -> Option<Duration> {
    let timeout = headers.get("grpc-timeout")?.to_str().ok()?;
    let (number, unit) = timeout.split_at_checked(timeout.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(number.parse().ok()?)
}

pub fn set_timeout(headers: &mut http::HeaderMap, left: Duration) {
    // It may have eight digits, which is more than a day.
    let text = format!("{}m", left.as_millis().min(99_999_999));
    headers.insert("grpc-timeout", text.try_into().expect("digits make a header"));
}
