//! The one place where an error becomes a gRPC status or an HTTP reply.

use std::collections::HashMap;
use std::time::Duration;

use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::{StatusCode, header};
use serde_json::{Value, json};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::api::proto::Failure;
use crate::client::ClientError;
use crate::error::{Error, Failed, Reason, ScriptFailure};

const RETRY_AFTER: Duration = Duration::from_secs(1);
/// A status travels in headers, twice and escaped, and clients drop a call whose headers pass 8 KiB.
const MESSAGE_WEIGHT: usize = 2800;
/// What a message and a script's look and log may have together. The latter travel only once.
const DETAIL_BYTES: usize = 4800;

pub fn codes(reason: Reason) -> (Code, StatusCode) {
    use Reason::*;
    match reason {
        InvalidArgument | InvalidSelector | LimitExceeded => (Code::InvalidArgument, StatusCode::BAD_REQUEST),
        Unauthenticated => (Code::Unauthenticated, StatusCode::UNAUTHORIZED),
        HostNotAllowed | OriginNotAllowed => (Code::PermissionDenied, StatusCode::FORBIDDEN),
        SessionNotFound | TabNotFound | StateNotFound | FileNotFound | ElementNotFound => {
            (Code::NotFound, StatusCode::NOT_FOUND)
        }
        SessionExists => (Code::AlreadyExists, StatusCode::CONFLICT),
        BrowserCrashed | NavigationInterrupted => (Code::Aborted, StatusCode::CONFLICT),
        ElementNotActionable | SelectorAmbiguous | RefStale | NavigationFailed | ScriptFailed | ControlPaused
        | ExpectationFailed | WrongStateKey | StoreFailed => {
            (Code::FailedPrecondition, StatusCode::UNPROCESSABLE_ENTITY)
        }
        PoolExhausted | QuotaExceeded => (Code::ResourceExhausted, StatusCode::TOO_MANY_REQUESTS),
        ShuttingDown | BrowserUnavailable | StoreUnavailable => (Code::Unavailable, StatusCode::SERVICE_UNAVAILABLE),
        TimedOut => (Code::DeadlineExceeded, StatusCode::GATEWAY_TIMEOUT),
        Internal => (Code::Internal, StatusCode::INTERNAL_SERVER_ERROR),
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let (code, _) = codes(error.reason);
        let mut weight = 0;
        let fitting = error.message.chars().take_while(|character| {
            weight += if character.is_ascii_alphanumeric() { 1 } else { 3 * character.len_utf8() };
            weight <= MESSAGE_WEIGHT
        });
        let message: String = fitting.collect();
        let mut metadata = HashMap::from([("input".to_owned(), error.input.name().to_owned())]);
        if let Some(script) = error.script {
            let room =
                DETAIL_BYTES.saturating_sub(message.len() + weight.min(MESSAGE_WEIGHT) * 3 / 4 + script.file.len());
            metadata.extend(script_metadata(*script, room).map(|(key, value)| (key.to_owned(), value)));
        }
        let mut details = ErrorDetails::with_error_info(error.reason.name(), "browserd", metadata);
        if code == Code::ResourceExhausted {
            details.set_retry_info(Some(RETRY_AFTER));
        }
        Self::with_error_details(code, message, details)
    }
}

/// With the end of the log and the start of the look, within `room` bytes.
fn script_metadata(
    ScriptFailure { file, line, step, look, log }: ScriptFailure,
    room: usize,
) -> [(&'static str, String); 5] {
    let log = log.join("\n");
    let log_bytes = room.saturating_sub(look.len()).max(room / 3);
    let log = (log.len().saturating_sub(log_bytes)..).find_map(|start| log.get(start..)).unwrap_or_default();
    let look = (0..=look.len().min(room - log.len())).rev().find_map(|end| look.get(..end)).unwrap_or_default();
    [("file", file), ("line", line.to_string()), ("step", step.to_string()), ("look", look.into()), ("log", log.into())]
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        failure(&self, json!({}))
    }
}

/// The HTTP reply for an error, with more keys from `extra`.
pub fn failure(error: &Error, extra: Value) -> Response {
    let (_, status) = codes(error.reason);
    let mut body = ClientError::from(error.clone()).to_json();
    for (key, value) in extra.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        body[key] = value.clone();
    }
    let advice = match status {
        StatusCode::TOO_MANY_REQUESTS => Some([(header::RETRY_AFTER, RETRY_AFTER.as_secs().to_string())]),
        StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer".to_owned())]),
        _ => None,
    };
    (status, advice, mark(error), Json(body)).into_response()
}

/// The HTTP status of a batch that has stopped at this step.
pub fn of_failed_step(failure: &Failure) -> StatusCode {
    match Reason::named(&failure.reason).map(|reason| codes(reason).1) {
        // Callers and proxies repeat what is unavailable, and the steps before this one have run.
        Some(StatusCode::SERVICE_UNAVAILABLE) if failure.step > 1 => StatusCode::CONFLICT,
        status => status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
    }
}

pub fn mark(error: &Error) -> Extension<Failed> {
    Extension(Failed(error.reason.name()))
}

/// None for a success, and for a reply that another node has made.
pub fn reason_of(response: &Response) -> Option<String> {
    let marks = response.extensions();
    let of_grpc = || Some(marks.get::<Status>()?.get_details_error_info()?.reason);
    marks.get::<Failed>().map(|Failed(reason)| reason.clone()).or_else(of_grpc)
}
