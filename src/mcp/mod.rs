//! The MCP tools, the same over stdio and HTTP.

mod arguments;
mod catalogue;
mod downloads;
mod host_limit;
mod replies;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Extension, Request};
use axum::response::{IntoResponse, Response};
use heck::ToSnakeCase;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use self::arguments::Arguments;
use self::host_limit::HostLimit;
use self::replies::{failure, said, size_for_model, success};
use crate::api::proto::CreateSessionRequest;
use crate::api::{from_json, help, to_text};
use crate::client::ClientError;
use crate::daemon::Daemon;
use crate::error::{Error, Failed, Unserved};
use crate::limits;
use crate::session::Sessions;
use crate::words::{choose, quote};

/// A reply that has no pages is cut here, unless the model has asked for more by `max_bytes`.
const MOST_BYTES: usize = 20_000;
/// A host gives up on a call of which it hears nothing, often after a minute.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Tools {
    daemon: Arc<Daemon>,
    /// The session for calls that name none, and the settings of any that is made on first use.
    session: Arc<CreateSessionRequest>,
    host_limit: HostLimit,
    /// For the reply over HTTP, where there is one call.
    marks: Arc<Mutex<http::Extensions>>,
}

/// Stateless, so a client that reconnects, or a daemon that restarts, loses no MCP session.
pub async fn answer_over_http(Extension(sessions): Extension<Arc<Sessions>>, request: Request) -> Response {
    let session_id = from_json::session_in_query(request.uri().query());
    let host_limit = HostLimit::of(&sessions, &session_id);
    let tools =
        Tools::new(Arc::new(Daemon::Local(sessions)), CreateSessionRequest { session_id, ..Default::default() });
    let (marks, tools) = (tools.marks.clone(), Tools { host_limit, ..tools });
    // server/auth/ has checked the Host and the Origin.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts().disable_allowed_origins();
    let config = config
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits::MESSAGE_BYTES);
    let service = StreamableHttpService::new(move || Ok(tools.clone()), Arc::<NeverSessionManager>::default(), config);
    let response = service.handle(request).await;
    (std::mem::take(&mut *marks.lock()), response).into_response()
}

/// Answers a tool call that never got to the tools, so that the model still hears why.
pub fn refusal(call: &[u8], error: Error) -> Response {
    let id = from_json::value(call).map(|mut call| call["id"].take()).unwrap_or_default();
    let mark = Extension(Failed(error.reason.name()));
    (mark, axum::Json(json!({"jsonrpc": "2.0", "id": id, "result": failure(&error.into())}))).into_response()
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("browserd", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalogue::tools(&self.session.secrets)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let step = match &*request.name {
            "interact" => Ok(arguments),
            "observe" => observation(arguments),
            "eval" | "karate_eval" => Ok(script(arguments)),
            other => {
                return Err(ErrorData::invalid_params(
                    format!("there is no tool {}; there are interact, observe and eval", quote(other)),
                    None,
                ));
            }
        };
        let answer = tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(Error::invalid("the call was cancelled").into()),
            answer = async { self.interact(arguments::tidy(step?)?).await } => answer,
            () = report_progress(&context) => unreachable!("it never ends"),
        };
        if let Err(error) = &answer {
            let mut marks = self.marks.lock();
            marks.insert(Failed(error.reason.clone()));
            if let Some(unserved) = Unserved::of(&error.reason, &error.input) {
                marks.insert(unserved);
            }
        }
        Ok(answer.unwrap_or_else(|error| failure(&error)).into())
    }
}

impl Tools {
    pub fn new(daemon: Arc<Daemon>, session: CreateSessionRequest) -> Self {
        Self { daemon, session: Arc::new(session), host_limit: HostLimit::default(), marks: Arc::default() }
    }

    async fn interact(&self, mut step: Arguments) -> Result<CallToolResult, ClientError> {
        let name = step.get("action").and_then(Value::as_str).unwrap_or_default().to_snake_case();
        if ["help", "create_session", "list_sessions", "read_download"].contains(&name.as_str()) {
            step.shift_remove("action");
        }
        match name.as_str() {
            "help" => {
                let other = step.iter().find(|(key, _)| !["session_id", "dialog"].contains(&key.as_str()));
                return said(catalogue::help(
                    step.get("topic").or(other.map(|(_, topic)| topic)).and_then(Value::as_str),
                )?);
            }
            "create_session" => {
                let mut request: CreateSessionRequest = from_json::request("CreateSessionRequest", step)?;
                if request.session_id.is_empty() {
                    request.session_id.clone_from(&self.session.session_id);
                }
                self.host_limit.narrow(&self.daemon, &self.session, &mut request).await?;
                // Otherwise a proxy of the model's choosing would get to read the user's secrets.
                if request.proxy.is_none() && !request.ignore_https_errors {
                    request.secrets.extend(self.session.secrets.iter().cloned());
                }
                return said(to_text::session(&self.daemon.create(request).await?));
            }
            "list_sessions" => {
                let listed = self.daemon.list(from_json::request("ListSessionsRequest", step)?).await?.sessions;
                return said(if listed.is_empty() {
                    "(none)".into()
                } else {
                    listed.iter().map(to_text::session).collect::<Vec<_>>().join("\n")
                });
            }
            "read_download" => {
                let id = from_json::session_named(&step)
                    .and_then(Value::as_str)
                    .unwrap_or(&self.session.session_id)
                    .to_owned();
                self.host_limit.enter(&self.daemon, &self.session, &id).await?;
                step.shift_remove("sessionId");
                step.insert("session_id".into(), id.into());
                return downloads::read(&self.daemon, &self.session, step).await;
            }
            _ => {}
        }
        let declines_look = step.get("look").is_some_and(|look| *look == false || *look == "false");
        let most_bytes = MOST_BYTES.max(step.get("max_bytes").and_then(Value::as_u64).unwrap_or(0) as usize);
        let mut action = from_json::action(step)?;
        if action.session_id().is_empty() {
            action.session_id_mut().clone_from(&self.session.session_id);
        }
        action.options_mut().look |= action.description().has_receipt() && !declines_look;
        size_for_model(&mut action);
        let settings = self.host_limit.enter(&self.daemon, &self.session, action.session_id()).await?;
        let (reply, is_new) = self.daemon.run_making_session(&action, &settings).await?;
        Ok(success(reply, is_new, most_bytes))
    }
}

/// Never ends.
async fn report_progress(context: &RequestContext<RoleServer>) {
    let began = Instant::now();
    while let Some(token) = context.meta.get_progress_token() {
        sleep(PROGRESS_INTERVAL).await;
        let seconds = began.elapsed().as_secs();
        let progress = ProgressNotificationParam::new(token, seconds as f64);
        let _ = context.peer.notify_progress(progress.with_message(format!("running for {seconds} s"))).await;
    }
    std::future::pending().await
}

/// The step that an `eval` call stands for. A script looks for itself.
fn script(mut arguments: Arguments) -> Arguments {
    arguments.insert("action".into(), "eval".into());
    arguments.entry("look").or_insert(false.into());
    arguments
}

/// The step that an `observe` call stands for.
fn observation(mut arguments: Arguments) -> Result<Arguments, Error> {
    let steps = [
        ("look", json!({"action": "look"})),
        ("screenshot", json!({"action": "screenshot"})),
        ("text", json!({"action": "extract"})),
        ("markdown", json!({"action": "extract", "format": "markdown"})),
        ("links", json!({"action": "list_links"})),
        ("forms", json!({"action": "list_forms"})),
        ("tabs", json!({"action": "list_tabs"})),
        ("console", json!({"action": "list_console", "newest_first": true})),
        ("requests", json!({"action": "list_requests", "newest_first": true})),
        ("download", json!({"action": "read_download"})),
    ];
    let what = arguments
        .shift_remove("what")
        .filter(|what| !arguments::is_empty(what))
        .map(|what| what.as_str().map_or_else(|| what.to_string(), str::to_owned))
        .unwrap_or_default();
    let step = choose("what", &what, &steps)?.unwrap_or_else(|| steps[0].1.clone());
    // The tool is declared read-only, so the caller cannot swap the action.
    if arguments.contains_key("action") {
        return Err(Error::invalid("observe takes what; for an action, use interact"));
    }
    // A model that fills in every parameter gives these their defaults, also where they have no use.
    let request = step["action"].as_str().and_then(help::request_of).filter(|_| what != "download");
    let has =
        |name: &str| request.as_ref().map_or(name != "scope", |request| request.get_field_by_name(name).is_some());
    arguments.retain(|name, _| !["scope", "max_bytes"].contains(&name.as_str()) || has(name));
    Ok(step
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.clone(), value.clone()))
        .chain(arguments)
        .collect())
}
