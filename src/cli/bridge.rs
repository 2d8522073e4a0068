//! `browserd-mcp`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Parser;
use rmcp::ServiceExt;
use serde_json::Map;

use super::signals::stop_signal;
use super::{bridge_lines, input};
use crate::api::from_json;
use crate::api::proto::{CloseSessionRequest, CreateSessionRequest};
use crate::client::ClientError;
use crate::daemon::{Daemon, Remote};
use crate::error::Error;
use crate::mcp::Tools;
use crate::profile::Settings;

const PIPE_BYTES: usize = 64 * 1024;

/// Serves browserd's MCP tools over stdio.
#[derive(Parser)]
#[command(name = "browserd-mcp", version)]
struct Bridge {
    /// The daemon, as host:port or a URL [default: this machine's, started if none answers]
    #[arg(long, env = "BROWSERD_ADDR", value_name = "ADDR")]
    addr: Option<String>,
    /// A session that outlives this process [default: one of its own, closed when it ends]
    #[arg(long, env = "BROWSERD_SESSION", value_name = "ID")]
    session: Option<String>,
    /// A JSON file of [{"name", "value", "origins"}]. The model types {{name}} and never sees the value
    #[arg(long, env = "BROWSERD_SECRETS", value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// The only hosts that the model's pages may reach, such as example.com,*.example.com
    #[arg(long, env = "BROWSERD_ALLOWED_HOSTS", value_name = "HOSTS", value_delimiter = ',')]
    allowed_hosts: Vec<String>,
}

pub async fn run() -> Result<(), ClientError> {
    let Bridge { addr, session, secrets, allowed_hosts } = Bridge::parse();
    let secrets = secrets.map(|path| input::json_file(&path)).transpose()?;
    let mut model: CreateSessionRequest =
        from_json::request("CreateSessionRequest", Map::from_iter(secrets.map(|list| ("secrets".into(), list))))?;
    model.allowed_hosts = allowed_hosts;
    // A mistake in these is the user's to hear of now, and not the model's later.
    Settings::default().with(model.clone())?;
    let own = session.is_none().then(|| format!("mcp-{}", uuid::Uuid::new_v4().simple()));
    model.session_id = session.or(own.clone()).unwrap_or_default();

    let daemon = Arc::new(Daemon::Remote(Remote::new(addr)));
    let (library, stdio) = tokio::io::duplex(PIPE_BYTES);
    let serving = async {
        let service = Tools::new(daemon.clone(), model).serve(library).await;
        let _ =
            service.map_err(|error| Error::invalid(format!("no MCP client spoke on stdin: {error}")))?.waiting().await;
        Ok(())
    };
    // The relay ends once the library has, and has then written its last answers.
    let relaying = async { tokio::join!(serving, bridge_lines::relay(stdio)).0 };
    let result = tokio::select! { result = relaying => result, () = stop_signal() => Ok(()) };
    if let (Some(session_id), Daemon::Remote(remote)) = (own, &*daemon)
        && let Some(client) = remote.connected().await
    {
        // It may never have been made, or have expired.
        let _ = client.call(CloseSessionRequest { session_id, options: None }).await;
    }
    result
}
