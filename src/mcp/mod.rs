//! The MCP tools, the same over stdio and HTTP.

mod catalogue;
mod host_limit;

use std::sync::Arc;

use axum::extract::{Extension, Request};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use heck::ToSnakeCase;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ResourceContents, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Map, Value, json};

use self::host_limit::HostLimit;
use crate::api::proto::CreateSessionRequest;
use crate::api::to_text::{self, Text};
use crate::api::{Action, Reply, from_json};
use crate::client::ClientError;
use crate::daemon::Daemon;
use crate::error::{Error, Failed, Input, Unserved};
use crate::limits;
use crate::session::Sessions;
use crate::words::{choose, first_bytes, quote};

const MODEL_BYTES: u32 = 8000;
/// A reply that has no pages is cut here, unless the model has asked for more by `max_bytes`.
const MOST_BYTES: usize = 20_000;
const MODEL_ENTRIES: u32 = 50;
const MODEL_IMAGE_WIDTH: u32 = 1280;
const MODEL_IMAGE_QUALITY: u32 = 70;

type Arguments = Map<String, Value>;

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
    let host_limit = HostLimit::of(&sessions);
    let tools = Tools::new(
        Arc::new(Daemon::Local(sessions)),
        CreateSessionRequest { session_id: "default".into(), ..Default::default() },
    );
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
        let answer = context.ct.run_until_cancelled(async { self.interact(step?).await }).await;
        let answer = answer.unwrap_or_else(|| Err(Error::invalid("the call was cancelled").into()));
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
        let said = |text: String| Ok(CallToolResult::success(vec![ContentBlock::text(text)]));
        let name = step.get("action").and_then(Value::as_str).unwrap_or_default().to_snake_case();
        if ["help", "create_session", "list_sessions"].contains(&name.as_str()) {
            step.shift_remove("action");
        }
        match name.as_str() {
            "help" => {
                return said(catalogue::help(
                    step.iter().find(|(key, _)| *key != "session_id").and_then(|(_, topic)| topic.as_str()),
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
            _ => {}
        }
        // Other browser tools call it so.
        if let Some(reference) = step.shift_remove("ref") {
            step.entry("selector").or_insert(reference);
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
    ];
    let what = arguments
        .shift_remove("what")
        .map(|what| what.as_str().map_or_else(|| what.to_string(), str::to_owned))
        .unwrap_or_default();
    let step = choose("what", &what, &steps)?.unwrap_or_else(|| steps[0].1.clone());
    // The tool is declared read-only, so the caller cannot swap the action.
    if arguments.contains_key("action") {
        return Err(Error::invalid("observe takes what; for an action, use interact"));
    }
    Ok(step
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.clone(), value.clone()))
        .chain(arguments)
        .collect())
}

/// Defaults that suit a model's context, where the caller has given none.
fn size_for_model(action: &mut Action) {
    let default = |field: &mut u32, value| *field = if *field == 0 { value } else { *field };
    match action {
        Action::Extract(request) => default(&mut request.max_bytes, MODEL_BYTES),
        Action::ViewportText(request) => default(&mut request.max_bytes, MODEL_BYTES),
        Action::GetResponseBody(request) => default(&mut request.max_bytes, MODEL_BYTES),
        Action::ListLinks(request) => default(&mut request.page_size, MODEL_ENTRIES),
        Action::ListInteractive(request) => default(&mut request.page_size, MODEL_ENTRIES),
        Action::ListConsole(request) => default(&mut request.page_size, MODEL_ENTRIES),
        Action::ListRequests(request) => default(&mut request.page_size, MODEL_ENTRIES),
        Action::Screenshot(request) => {
            default(&mut request.max_width, MODEL_IMAGE_WIDTH);
            default(&mut request.quality, MODEL_IMAGE_QUALITY);
            if request.format.is_empty() {
                request.format = "jpeg".into();
            }
        }
        Action::Eval(request) => request.as_json = true,
        Action::Batch(batch) => batch.steps.iter_mut().filter_map(|step| step.action.as_mut()).for_each(size_for_model),
        _ => {}
    }
}

fn success(mut reply: Reply, is_new: bool, most_bytes: usize) -> CallToolResult {
    let failed = matches!(&reply, Reply::Batch(batch) if batch.failure.is_some());
    let mut files = files(&reply);
    if let Reply::Eval(script) = &mut reply {
        if script.json.strip_prefix('"').is_some_and(|text| text.starts_with(crate::agent::PNG_START)) {
            files.push(ContentBlock::image(std::mem::take(&mut script.json).trim_matches('"'), "image/png"));
        }
        script.log = last_lines(&script.log);
    }
    let Text { said, page, more, is_paged } = to_text::reply(reply);
    let mut lines: Vec<String> =
        is_new.then(|| "[new session]".into()).into_iter().chain(said.iter().map(|said| defused(said))).collect();
    if !page.is_empty() {
        let page = page.join("\n");
        // A cut in a list would lose the entries between it and the next page.
        let most_bytes = if is_paged { page.len() } else { most_bytes };
        let kept = first_bytes(&page, most_bytes).len();
        lines.push(format!("<page>\n{}\n</page>", defused(&page[..kept])));
        lines.extend((kept < page.len()).then(|| {
            format!(
                "[{} more bytes were left out; ask for less, or observe text or markdown page by page]",
                page.len() - kept
            )
        }));
    }
    lines.extend(more);
    let content = (!lines.is_empty()).then(|| ContentBlock::text(lines.join("\n"))).into_iter().chain(files).collect();
    if failed { CallToolResult::error(content) } else { CallToolResult::success(content) }
}

fn files(reply: &Reply) -> Vec<ContentBlock> {
    match reply {
        Reply::Screenshot(shot) => vec![ContentBlock::image(STANDARD.encode(&shot.image), &shot.mime_type)],
        Reply::Pdf(document) => vec![ContentBlock::resource(
            ResourceContents::blob(STANDARD.encode(&document.pdf), "browserd://page.pdf")
                .with_mime_type(&document.mime_type),
        )],
        Reply::Batch(batch) => {
            batch.results.iter().filter_map(|result| result.reply.as_ref()).flat_map(files).collect()
        }
        _ => Vec::new(),
    }
}

fn failure(error: &ClientError) -> CallToolResult {
    let caution = if error.input == Input::NotSent.name() {
        ""
    } else {
        "\nThe action may have had an effect: look before you repeat it."
    };
    let seen = error.script.as_ref().map(|script| {
        let log: String =
            last_lines(&script.log).iter().map(|line| format!("\nlog: {}", Value::from(line.as_str()))).collect();
        format!("{}\n<page>\n{}\n</page>", defused(&log), defused(&script.look))
    });
    let text = format!("{}: {}{caution}{}", error.reason, defused(&error.message), seen.unwrap_or_default());
    CallToolResult::error(vec![ContentBlock::text(text)])
}

/// As much of a log's end as suits a model.
fn last_lines(log: &[String]) -> Vec<String> {
    let mut bytes = 0;
    let is_beyond = |line: &String| {
        let is_full = bytes > MODEL_BYTES as usize;
        bytes += line.len();
        is_full
    };
    match log.iter().rposition(is_beyond) {
        Some(cut) => ["[earlier lines left out]".to_owned()].into_iter().chain(log[cut + 1..].to_vec()).collect(),
        None => log.to_vec(),
    }
}

/// Keeps a page from writing the tags that mark its own text.
fn defused(text: &str) -> String {
    let mut pieces = text.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let name = piece.trim_start_matches(|character: char| character == '/' || character.is_whitespace());
        let is_mark = name.get(..4).is_some_and(|name| name.eq_ignore_ascii_case("page"))
            && !name[4..].starts_with(|next: char| next.is_alphanumeric() || next == '-');
        text + if is_mark { "&lt;" } else { "<" } + piece
    })
}
