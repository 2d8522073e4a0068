//! The text browser: nine commands that show a page as XML and act on it by position.

mod xml;

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::{Value, json};

use super::output::{note, print};
use crate::api::proto::CreateSessionRequest;
use crate::api::{Reply, from_json, to_text};
use crate::client::ClientError;
use crate::daemon::Daemon;
use crate::error::{Error, Result};

/// Typing at a person's pace needs longer than the default.
const MILLISECONDS_A_KEY: usize = 300;

#[derive(Subcommand)]
#[command(rename_all = "snake_case")]
#[allow(clippy::enum_variant_names, reason = "they are the commands' names")]
pub enum Command {
    /// Open a page in a browser of its own, and leave it running
    ItbStart { url: String },
    /// Print the viewport as XML
    ItbScreenshot { id: String },
    /// Scroll the window to a position
    #[command(allow_negative_numbers = true)]
    ItbScroll { id: String, x: f64, y: f64 },
    /// Glide the pointer to a point of the viewport, and click there
    ItbClick {
        id: String,
        /// Pixels from the left
        #[arg(short, long)]
        x: f64,
        /// Pixels from the top
        #[arg(short, long)]
        y: f64,
        /// With the right button
        #[arg(long)]
        right: bool,
        /// Twice
        #[arg(long)]
        double: bool,
    },
    /// Type into the focused element, or press keys together
    ItbInput {
        id: String,
        /// The text to type
        #[arg(short, long, allow_hyphen_values = true, required_unless_present = "keys", conflicts_with = "keys")]
        text: Option<String>,
        /// Keys to hold in turn and then release, such as CTRL SHIFT a
        #[arg(short, long, num_args = 1.., value_name = "KEY")]
        keys: Vec<String>,
    },
    /// Print every visible link of the page as XML
    ItbLinks { id: String },
    /// Print the forms in view as XML
    ItbForms { id: String },
    /// Load a URL, and wait until the page is stable
    ItbNavigate { id: String, url: String },
    /// Load the page again, and wait until it is stable
    ItbRefresh { id: String },
}

/// `browserd link-itb`.
pub fn link(folder: Option<PathBuf>) -> Result<()> {
    let failed =
        |path: &PathBuf, error: std::io::Error| Error::invalid(format!("cannot make {}: {error}", path.display()));
    let program = std::env::current_exe()
        .and_then(|program| program.canonicalize())
        .map_err(|error| Error::internal(error.to_string()))?;
    let folder = folder.unwrap_or_else(|| program.with_file_name(""));
    std::fs::create_dir_all(&folder).map_err(|error| failed(&folder, error))?;
    for command in Command::augment_subcommands(clap::Command::default()).get_subcommands() {
        let link = folder.join(command.get_name());
        // An earlier link gives way, and a real file does not.
        let cleared = if link.is_symlink() { std::fs::remove_file(&link) } else { Ok(()) };
        cleared.and_then(|()| std::os::unix::fs::symlink(&program, &link)).map_err(|error| failed(&link, error))?;
        print(&link.to_string_lossy());
    }
    Ok(())
}

pub async fn run(command: Command, daemon: &Daemon) -> std::result::Result<(), ClientError> {
    let (id, step) = match command {
        Command::ItbStart { url } => return start(daemon, &url).await,
        Command::ItbLinks { id } => return links(daemon, &id).await,
        Command::ItbScreenshot { id } => (id, json!({"action": "viewport_text", "max_bytes": u32::MAX})),
        Command::ItbForms { id } => (id, json!({"action": "list_forms"})),
        Command::ItbScroll { id, x, y } => (id, json!({"action": "scroll", "x": x, "y": y})),
        Command::ItbClick { id, x, y, right, double } => {
            let (button, click_count) = (if right { "right" } else { "left" }, if double { 2 } else { 1 });
            (
                id,
                json!({"action": "click", "x": x, "y": y, "button": button, "click_count": click_count, "human": true}),
            )
        }
        Command::ItbInput { id, text: Some(text), .. } => {
            let timeout_ms =
                (30_000 + text.len() * MILLISECONDS_A_KEY).min(crate::limits::TIMEOUT.as_millis() as usize);
            (id, json!({"action": "type", "text": text, "human": true, "timeout_ms": timeout_ms}))
        }
        Command::ItbInput { id, keys, .. } => (id, json!({"action": "key_press", "text": keys.join("+")})),
        Command::ItbNavigate { id, url } => (id, json!({"action": "navigate", "url": url, "wait_until": "stable"})),
        Command::ItbRefresh { id } => (id, json!({"action": "refresh", "wait_until": "stable"})),
    };
    match act(daemon, &id, step).await? {
        Reply::ViewportText(viewport) => print(&xml::viewport(&viewport)),
        Reply::ListForms(mut listed) => {
            // A form that is partly in view is shown whole.
            let Reply::ListForms(in_view) =
                act(daemon, &id, json!({"action": "list_forms", "scope": "viewport"})).await?
            else {
                unreachable!()
            };
            listed.forms.retain(|form| in_view.forms.iter().any(|seen| seen.r#ref == form.r#ref));
            print(&xml::forms(&listed.forms));
        }
        other => to_text::reply(other).said.iter().for_each(|said| print(said)),
    }
    Ok(())
}

async fn start(daemon: &Daemon, url: &str) -> std::result::Result<(), ClientError> {
    let session = daemon.create(CreateSessionRequest { dedicated_browser: true, ..Default::default() }).await?;
    if let Err(error) =
        act(daemon, &session.id, json!({"action": "navigate", "url": url, "wait_until": "stable"})).await
    {
        act(daemon, &session.id, json!({"action": "close_session"})).await?;
        return Err(error);
    }
    print(&format!("PID: {}\nSession ID: {}", session.browser_pid, session.id));
    Ok(())
}

async fn links(daemon: &Daemon, id: &str) -> std::result::Result<(), ClientError> {
    let (mut links, mut page_token) = (Vec::new(), String::new());
    while let Reply::ListLinks(page) =
        act(daemon, id, json!({"action": "list_links", "page_size": 10_000, "page_token": page_token})).await?
    {
        links.extend(page.links);
        page_token = page.next_page_token;
        if page_token.is_empty() {
            break;
        }
    }
    print(&xml::links(&links));
    Ok(())
}

async fn act(daemon: &Daemon, id: &str, mut step: Value) -> std::result::Result<Reply, ClientError> {
    step["session_id"] = id.into();
    let Value::Object(step) = step else { unreachable!("a step is an object") };
    let mut reply = daemon.run(&from_json::action(step)?).await?;
    let notice = std::mem::take(reply.notice_mut());
    if !notice.is_empty() {
        note(&format!("notice: {notice}"));
    }
    Ok(reply)
}
