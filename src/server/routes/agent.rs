//! The HTTP routes of the JavaScript agent.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Extension, Path, Request};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use http::{HeaderMap, HeaderName, header};
use serde_json::Value;

use super::body::read_body;
use super::watch::for_session;
use crate::agent::PROMPT;
use crate::api::proto::{EvalRequest, GetSessionRequest};
use crate::api::{Action, Reply};
use crate::error::Result;
use crate::session::Sessions;
use crate::words::shorten;

const LOG_HEADER: HeaderName = HeaderName::from_static("x-console-log");
const NOTICE_HEADER: HeaderName = HeaderName::from_static("x-notice");
/// Proxies refuse replies whose headers pass 8 KiB or so.
const LOG_HEADER_BYTES: usize = 4000;
const HEADER_LINE_CHARACTERS: usize = 300;

type Daemon = Extension<Arc<Sessions>>;

/// The daemon's scheme, host and port as the caller has named them.
#[derive(Clone)]
pub struct OwnOrigin(pub Option<String>);

pub fn routes() -> Router {
    Router::new().route("/sessions/{id}/proxy", post(proxy)).route("/sessions/{id}/prompt", get(prompt))
}

/// The body is the script's value and nothing else, so all else travels in headers.
async fn proxy(Extension(sessions): Daemon, Path(id): Path<String>, request: Request) -> Result<Response> {
    let request = EvalRequest { as_json: true, ..for_session("EvalRequest", id, read_body(request).await?)? };
    let reply = match sessions.run(Action::Eval(request), None).await? {
        Reply::Eval(reply) => reply,
        other => unreachable!("eval answered as {}", other.name()),
    };
    let log = (!reply.log.is_empty()).then(|| [(LOG_HEADER, log_header(&reply.log))]);
    let notice = (!reply.notice.is_empty()).then(|| [(NOTICE_HEADER, ascii_json(&reply.notice))]);
    Ok(([(header::CONTENT_TYPE, "application/json")], log, notice, reply.json).into_response())
}

async fn prompt(
    Extension(sessions): Daemon,
    Extension(OwnOrigin(origin)): Extension<OwnOrigin>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Response> {
    sessions.run(Action::GetSession(GetSessionRequest { session_id: id.clone(), options: None }), None).await?;
    let is_plain = |origin: &&str| origin.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".:-[]/".contains(&byte));
    let origin = origin.as_deref().filter(is_plain).unwrap_or("http://localhost:4444");
    let token =
        if headers.contains_key(header::AUTHORIZATION) { " -H \"Authorization: Bearer $BROWSERD_TOKEN\"" } else { "" };
    let proxy = format!("{origin}/sessions/{id}/proxy{token}");
    Ok(([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], PROMPT.replace("{proxy}", &proxy)).into_response())
}

/// The last lines that fit, as a JSON list.
fn log_header(log: &[String]) -> String {
    let mut bytes = 0;
    let fitting = log.iter().rev().map(|line| ascii_json(line)).take_while(|line| {
        bytes += line.len() + 1;
        bytes <= LOG_HEADER_BYTES
    });
    let mut lines: Vec<_> = fitting.collect();
    lines.extend((lines.len() < log.len()).then(|| ascii_json("[earlier lines left out]")));
    lines.reverse();
    format!("[{}]", lines.join(","))
}

fn ascii_json(line: &str) -> String {
    let json = Value::from(shorten(line, HEADER_LINE_CHARACTERS)).to_string();
    let escaped = |unit| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escaped).collect()
}
