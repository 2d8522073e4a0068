//! `/api/browser`: a whole errand in one call, with replies and errors of its own shape.

mod form;
mod plan;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Extension, Request};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::{StatusCode, header};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use self::plan::{ACTIONS, INVALID_BODY, Plan, Step};
use crate::api::proto::{ListTabsRequest, NavigateRequest};
use crate::api::{Action, Reply, from_json, to_json};
use crate::error::{Error, Reason, Result, Unserved};
use crate::limits;
use crate::notices::Notices;
use crate::server::status::mark;
use crate::session::{Sessions, Turn};

pub const PATH: &str = "/api/browser";
/// Leaves time for the reply to arrive within a minute.
const TIME_LIMIT: Duration = Duration::from_secs(59);
const LASTING_SESSION: &str = "api-browser";

pub fn routes() -> Router {
    Router::new().route(PATH, get(describe).post(call))
}

pub fn unauthorized(error: &Error) -> Response {
    (
        StatusCode::UNAUTHORIZED,
        [(header::WWW_AUTHENTICATE, "Bearer")],
        mark(error),
        Json(json!({"error": "Unauthorized"})),
    )
        .into_response()
}

async fn describe() -> Json<Value> {
    Json(json!({
        "service": "Browser Automation API",
        "version": env!("CARGO_PKG_VERSION"),
        "status": "beta",
        "capabilities": ACTIONS.map(|(name, meaning)| format!("{name} — {meaning}")),
        "note": "POST a JSON object with action, and url, selector, text or steps. A call ends within 60 s. \
                 Your calls share one session, so a login carries over; session_id picks another.",
    }))
}

async fn call(Extension(sessions): Extension<Arc<Sessions>>, request: Request) -> Response {
    let (mut turn, plan) = match prepare(&sessions, request).await {
        Ok(prepared) => prepared,
        Err(error) => {
            return (StatusCode::BAD_REQUEST, mark(&error), Json(json!({"error": error.message}))).into_response();
        }
    };
    match carry_out(&mut turn, plan).await {
        Ok(reply) => Json(reply).into_response(),
        Err(error) => {
            let unserved = Unserved::of(&error.reason.name(), error.input.name()).filter(|_| !turn.has_run());
            (unserved.map(Extension), failed(error)).into_response()
        }
    }
}

pub fn failed(error: Error) -> Response {
    (StatusCode::BAD_GATEWAY, mark(&error), Json(json!({"error": error.message, "service": "chrome"}))).into_response()
}

/// None if what names it is no text.
pub fn session_of(body: &Map<String, Value>) -> Option<&str> {
    from_json::session_named(body).map_or(Some(LASTING_SESSION), Value::as_str)
}

async fn prepare(sessions: &Arc<Sessions>, request: Request) -> Result<(Turn, Plan)> {
    let deadline = Instant::now() + TIME_LIMIT;
    let bytes = super::body::read_bytes(request).await?;
    let Ok(Value::Object(body)) = from_json::value(&bytes) else { return Err(Error::invalid(INVALID_BODY)) };
    let session_id = session_of(&body).ok_or_else(|| Error::invalid(INVALID_BODY))?;
    let turn = sessions.turn(session_id, deadline)?;
    let plan = Plan::read(&body, &turn)?;
    Ok((turn, plan))
}

async fn carry_out(turn: &mut Turn, plan: Plan) -> Result<Map<String, Value>> {
    let Plan { name, url, steps, mut reply } = plan;
    let mut errand = Errand { turn, notices: Notices::default() };
    if let Some(url) = url
        && !(["click", "type"].contains(&name) && errand.is_at(&url).await.map_err(|error| error.about(name))?)
    {
        errand.run(Action::Navigate(NavigateRequest { url: url.into(), ..Default::default() })).await?;
    }
    let (total, is_numbered) = (steps.len(), ["fill-form", "automate"].contains(&name));
    let (mut results, mut bytes) = (Vec::new(), 0);
    for (step, number) in steps.into_iter().zip(1..) {
        let done = match step {
            Step::Action(action) => errand.run(*action).await,
            Step::Field(field) => field.fill(&mut errand).await,
        };
        let counted = done.and_then(|done| {
            bytes += done.encoded_len();
            limits::check_bytes("the result", bytes, limits::MESSAGE_BYTES).map(|()| done)
        });
        let named = |error: Error| if is_numbered { error.about(format!("step {number} of {total}")) } else { error };
        results.push(result_json(counted.map_err(named)?));
    }
    let mut only = |key: &str| results.pop().and_then(|mut result| result.shift_remove(key)).unwrap_or_default();
    reply.extend(match name {
        "screenshot" => Some(("screenshot".into(), only("screenshot"))),
        "extract" => Some(("content".into(), only("value"))),
        "automate" => Some(("results".into(), results.into())),
        _ => None,
    });
    if !errand.notices.is_empty() {
        reply.insert("notice".into(), errand.notices.to_string().into());
    }
    Ok(reply)
}

fn result_json(reply: Reply) -> Map<String, Value> {
    let renamed = |(key, value): (String, Value)| (if key == "image" { "screenshot".into() } else { key }, value);
    to_json::reply(reply).into_iter().map(renamed).collect()
}

/// A call under way.
struct Errand<'a> {
    turn: &'a mut Turn,
    notices: Notices,
}

impl Errand<'_> {
    async fn run(&mut self, action: Action) -> Result<Reply> {
        let mut reply = self.turn.run(action).await?;
        self.notices.add(reply.notice_mut().clone());
        match reply {
            Reply::Batch(crate::api::proto::BatchResponse { failure: Some(failure), .. }) => {
                Err(Error::new(Reason::ScriptFailed, format!("batch: step {}: {}", failure.step, failure.message)))
            }
            reply => Ok(reply),
        }
    }

    async fn is_at(&mut self, url: &url::Url) -> Result<bool> {
        let Reply::ListTabs(listed) = self.run(Action::ListTabs(ListTabsRequest::default())).await? else {
            unreachable!("list_tabs answers with tabs")
        };
        // An app that routes by the fragment adds an empty route to the URL that it was opened with.
        let is_there =
            |shown: &str| shown.strip_prefix(url.as_str()).is_some_and(|rest| ["", "#", "#/"].contains(&rest));
        Ok(listed.tabs.iter().any(|tab| tab.active && is_there(&tab.url)))
    }
}
