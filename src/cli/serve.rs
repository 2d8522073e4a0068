//! `browserd serve`.

use std::io::IsTerminal;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use tokio::net::TcpListener;
use tracing_subscriber::EnvFilter;

use super::output::print;
use super::{ChromeArgs, stop_signal};
use crate::chrome::{PageLimits, PoolConfig};
use crate::egress::{DaemonRule, Network};
use crate::error::{Error, Result};
use crate::locations::{DEFAULT_ADDRESS, listen_address, make_data_dir};
use crate::server::{self, Listener};
use crate::session::{SessionsConfig, Tenants};
use crate::store::{Store, Tokens};

#[derive(Args)]
pub struct ServeArgs {
    /// The address to listen on. Any but a loopback one needs a token
    #[arg(long, env = "BROWSERD_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// Change only the port of --listen; 0 picks a free one
    #[arg(long, env = "BROWSERD_PORT", value_name = "N")]
    port: Option<u16>,
    /// Where the daemon keeps its data [default: browserd in the user's data folder]
    #[arg(long, env = "BROWSERD_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    chrome: ChromeArgs,
    /// The most sessions at one time
    #[arg(long, env = "BROWSERD_MAX_SESSIONS", value_name = "N", default_value = "64")]
    max_sessions: NonZeroU32,
    /// How many blank sessions to keep ready
    #[arg(long, env = "BROWSERD_WARM_SESSIONS", value_name = "N", default_value = "2")]
    warm_sessions: u32,
    /// How many sessions share one Chrome
    #[arg(long, env = "BROWSERD_SESSIONS_PER_BROWSER", value_name = "N", default_value = "32")]
    sessions_per_browser: NonZeroU32,
    /// How many sessions a Chrome serves before it is replaced
    #[arg(long, env = "BROWSERD_RETIRE_AFTER", value_name = "N", default_value = "250")]
    retire_after: NonZeroU32,
    /// Close a session after this long without a call; 0 for never
    #[arg(long, env = "BROWSERD_IDLE_TIMEOUT", value_name = "TIME", default_value = "15m", value_parser = humantime::parse_duration)]
    idle_timeout: Duration,
    /// On Linux, end a page's process once it has this much memory; 0 for no limit
    #[arg(long, env = "BROWSERD_PAGE_MEMORY", value_name = "SIZE", default_value = "2GiB")]
    page_memory: bytesize::ByteSize,
    /// The most that one session's downloads may take together; 0 for no limit
    #[arg(long, env = "BROWSERD_SESSION_DOWNLOADS", value_name = "SIZE", default_value = "1GiB")]
    session_downloads: bytesize::ByteSize,
    /// Let sessions open file: URLs, and so read this machine's files
    #[arg(long, env = "BROWSERD_ALLOW_FILE_URLS", value_parser = BoolishValueParser::new())]
    allow_file_urls: bool,
    /// With tokens, a network besides the public internet that pages may reach. Repeatable, or with commas
    #[arg(long, env = "BROWSERD_ALLOW_NETWORK", value_name = "CIDR", value_parser = Network::parse_list)]
    allow_network: Vec<std::vec::Vec<Network>>,
    /// The most sessions of one tenant at one time [default: --max-sessions]
    #[arg(long, env = "BROWSERD_TENANT_SESSIONS", value_name = "N")]
    tenant_sessions: Option<NonZeroU32>,
    /// With tokens, the most that one tenant's saved states and files may take
    #[arg(long, env = "BROWSERD_TENANT_STORAGE", value_name = "SIZE", default_value = "1GiB")]
    tenant_storage: bytesize::ByteSize,
    /// Serve TLS with this certificate chain, in PEM form
    #[arg(long, env = "BROWSERD_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM form
    #[arg(long, env = "BROWSERD_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The form of the log on stderr. RUST_LOG sets its level
    #[arg(long, env = "BROWSERD_LOG_FORMAT", value_name = "FORMAT", default_value = "text", ignore_case = true)]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub async fn run(args: ServeArgs) -> Result<()> {
    start_logging(args.log_format);
    let token = token();
    let address = listen_address(&args.listen, args.port)?;
    let data_dir = make_data_dir(args.data_dir)?;
    if !address.ip().is_loopback() && token.is_none() && Tokens::open(&data_dir).await?.list().await?.is_empty() {
        return Err(Error::invalid(format!(
            "{} is not a loopback address, and whoever reaches the daemon controls its browsers. \
             Set BROWSERD_TOKEN, or run `browserd token create --tenant NAME` first",
            args.listen
        )));
    }
    if !address.ip().is_loopback() && args.tls_cert.is_none() {
        tracing::warn!("without --tls-cert, tokens and logins cross the network in the clear");
    }
    let source = args.chrome.source()?;
    let stop = stop_signal();
    let listening = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
    let (address, listener) = listening
        .map_err(|error| Error::invalid(format!("cannot listen on {address}: {error}. Choose another --port")))?;
    let listener = match args.tls_cert.zip(args.tls_key) {
        Some((certificate, key)) => Listener::plain(listener).with_tls(&certificate, &key)?,
        None => Listener::plain(listener),
    };
    // Only once it has the port: of two daemons that start together, the one that stays must claim the sessions.
    let key = std::env::var_os("BROWSERD_STATE_KEY")
        .filter(|key| !key.is_empty())
        .map(|key| key.to_string_lossy().into_owned());
    let store = Store::open(&data_dir, key.as_deref()).await?;
    let has_tokens = token.is_some() || !store.tokens().list().await?.is_empty();

    let tenants = Tenants::start(SessionsConfig {
        pool: PoolConfig {
            source,
            contexts_per_browser: args.sessions_per_browser.get() as usize,
            retire_after: args.retire_after.get() as usize,
            limits: PageLimits {
                memory_bytes: args.page_memory.as_u64(),
                download_bytes: args.session_downloads.as_u64(),
            },
        },
        store,
        max_sessions: args.max_sessions.get() as usize,
        warm_sessions: args.warm_sessions.min(args.max_sessions.get()) as usize,
        idle_timeout: args.idle_timeout,
        allow_file_urls: args.allow_file_urls,
        has_tokens,
        egress_rule: DaemonRule { allowed_networks: args.allow_network.concat(), own_port: address.port() },
        tenant_sessions: args.tenant_sessions.map(|most| most.get() as usize),
        tenant_bytes: args.tenant_storage.as_u64(),
    })
    .await?;
    let url = format!("{}://{address}", listener.scheme());
    let curl = if has_tokens { r#"curl -H "Authorization: Bearer $BROWSERD_TOKEN""# } else { "curl" };
    print(&format!(
        "browserd is listening on {address}\nThe dashboard is at {url}/\nTry, in another terminal:\n  \
         {curl} -d '{{\"session_id\":\"demo\"}}' {url}/api/sessions\n  \
         {curl} -d '{{\"action\":\"navigate\",\"url\":\"example.com\",\"look\":true}}' {url}/sessions/demo/interact"
    ));
    server::serve(listener, tenants, token, stop).await.map_err(|error| Error::internal(error.to_string()))
}

pub fn token() -> Option<String> {
    std::env::var("BROWSERD_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

fn start_logging(format: LogFormat) {
    let filter = EnvFilter::builder().with_default_directive(tracing::Level::INFO.into()).from_env_lossy();
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    match format {
        LogFormat::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
}
