//! `browserd serve`.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use tokio::net::TcpListener;
use tracing_subscriber::EnvFilter;

use super::options::ChromeArgs;
use super::output::print;
use super::signals::stop_signal;
use super::store::StoreArgs;
use crate::chrome::{PageLimits, PoolConfig, Source};
use crate::cluster::Advertise;
use crate::egress::{DaemonRule, Network};
use crate::error::{Error, Result};
use crate::locations::{DEFAULT_ADDRESS, listen_address};
use crate::server::{self, Listener};
use crate::session::{SessionsConfig, Tenants};
use crate::store::Store;

#[derive(Args)]
pub struct ServeArgs {
    /// The address to listen on. Any but a loopback one needs a token
    #[arg(long, env = "BROWSERD_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// Change only the port of --listen; 0 picks a free one
    #[arg(long, env = "BROWSERD_PORT", value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    store: StoreArgs,
    /// With --store, where the other nodes reach this one [default: --listen]
    #[arg(long, env = "BROWSERD_ADVERTISE", value_name = "URL")]
    advertise: Option<String>,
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
    /// Free a session's browser after this long without a call, and bring it back at the next; 0 for never
    #[arg(long, env = "BROWSERD_SUSPEND_AFTER", value_name = "TIME", default_value = "15m", value_parser = humantime::parse_duration)]
    suspend_after: Duration,
    /// Close a session after this long without a call; 0 for never
    #[arg(long, env = "BROWSERD_IDLE_TIMEOUT", value_name = "TIME", default_value = "24h", value_parser = humantime::parse_duration)]
    idle_timeout: Duration,
    /// How long running calls get to finish when the daemon stops
    #[arg(long, env = "BROWSERD_DRAIN_TIME", value_name = "TIME", default_value = "5s", value_parser = drain_time)]
    drain_time: Duration,
    /// On Linux, end a page's process once it has this much memory; 0 for no limit
    #[arg(long, env = "BROWSERD_PAGE_MEMORY", value_name = "SIZE", default_value = "2GiB", value_parser = size)]
    page_memory: u64,
    /// The most that one session's downloads may take together; 0 for no limit
    #[arg(long, env = "BROWSERD_SESSION_DOWNLOADS", value_name = "SIZE", default_value = "1GiB", value_parser = size)]
    session_downloads: u64,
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
    #[arg(long, env = "BROWSERD_TENANT_STORAGE", value_name = "SIZE", default_value = "1GiB", value_parser = size)]
    tenant_storage: u64,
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
    raise_limit_of_open_files();
    let address = listen_address(&args.listen, args.port)?;
    let (store_url, data_dir) = (args.store.url()?, args.store.make_folder()?);
    let advertise = args.advertise.filter(|typed| !typed.trim().is_empty());
    if advertise.is_some() && store_url.is_none() {
        return Err(Error::invalid("--advertise is for a node of a cluster, and needs --store postgres://…"));
    }
    let source = args.chrome.source()?;
    if let Source::Launch(launch) = &source {
        launch.sandbox_warning().inspect(|warning| tracing::warn!("{warning}"));
    }
    let stop = stop_signal();
    let listening = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
    let (address, listener) = listening
        .map_err(|error| Error::invalid(format!("cannot listen on {address}: {error}. Choose another --port")))?;
    let listener = match args.tls_cert.zip(args.tls_key) {
        Some((certificate, key)) => Listener::plain(listener).with_tls(&certificate, &key)?,
        None => Listener::plain(listener),
    };
    let advertise = store_url.is_some().then(|| Advertise::choose(advertise.as_deref(), listener.scheme(), address));
    let (advertise, public_address) =
        (advertise.transpose()?, Some(address).filter(|address| !address.ip().is_loopback()));
    // Only once it has the port: of two daemons that start together, the one that stays must claim the sessions.
    let key = std::env::var_os("BROWSERD_STATE_KEY").map(|key| key.to_string_lossy().into_owned());
    let store = Store::open(&data_dir, store_url.as_ref(), key.as_deref(), address.port()).await?;

    let tenants = Tenants::start(SessionsConfig {
        pool: PoolConfig {
            source,
            contexts_per_browser: args.sessions_per_browser.get() as usize,
            retire_after: args.retire_after.get() as usize,
            limits: PageLimits { memory_bytes: args.page_memory, download_bytes: args.session_downloads },
        },
        store,
        advertise,
        public_address,
        token: token(),
        max_sessions: args.max_sessions.get() as usize,
        warm_sessions: args.warm_sessions.min(args.max_sessions.get()) as usize,
        idle_timeout: args.idle_timeout,
        suspend_after: args.suspend_after,
        drain_time: args.drain_time,
        allow_file_urls: args.allow_file_urls,
        egress_rule: DaemonRule { allowed_networks: args.allow_network.concat(), ..Default::default() },
        own_port: address.port(),
        tenant_sessions: args.tenant_sessions.map(|most| most.get() as usize),
        tenant_bytes: args.tenant_storage,
    })
    .await?;
    if public_address.is_some() && listener.scheme() == "http" {
        tracing::warn!("without --tls-cert, tokens and logins cross the network in the clear");
    }
    let url = format!("{}://{}", listener.scheme(), from_this_machine(address));
    let curl = if tenants.has_tokens() { r#"curl -H "Authorization: Bearer $BROWSERD_TOKEN""# } else { "curl" };
    let greeting = format!(
        "browserd is listening on {address}\nThe dashboard is at {url}/\nTry, in another terminal:\n  \
         {curl} -d '{{\"session_id\":\"demo\"}}' {url}/api/sessions\n  \
         {curl} -d '{{\"action\":\"navigate\",\"url\":\"example.com\",\"look\":true}}' {url}/sessions/demo/interact"
    );
    server::serve(listener, tenants, || print(&greeting), stop).await
}

/// `0.0.0.0` is an address to listen on, and no certificate or link should name it.
fn from_this_machine(address: SocketAddr) -> String {
    if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() }
}

fn drain_time(typed: &str) -> std::result::Result<Duration, String> {
    let time = humantime::parse_duration(typed).map_err(|error| error.to_string())?;
    Some(time).filter(|time| *time <= crate::limits::TIMEOUT).ok_or_else(|| "no call takes more than 10m".into())
}

fn size(typed: &str) -> std::result::Result<u64, String> {
    let bytes = typed.trim().parse::<bytesize::ByteSize>()?.as_u64();
    let has_unit = typed.contains(char::is_alphabetic);
    Some(bytes).filter(|bytes| has_unit || *bytes == 0).ok_or_else(|| "give it a unit, as in 512MiB".into())
}

/// A shell's limit is often 1,024, and each connection of a page through its SOCKS proxy takes two.
fn raise_limit_of_open_files() {
    const WANTED: libc::rlim_t = if cfg!(target_os = "macos") { 10_240 } else { 65_536 };
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls touch only that struct.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur < WANTED {
            limit.rlim_cur = WANTED.min(limit.rlim_max);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

pub fn token() -> Option<String> {
    std::env::var("BROWSERD_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

fn start_logging(format: LogFormat) {
    let filter = EnvFilter::builder().with_default_directive(tracing::Level::INFO.into()).from_env_lossy();
    // sqlx repeats PostgreSQL's notices, and would show a line of a password file that it cannot read.
    // rmcp tells of each call's start and end, which the action's own line does.
    let quiet = ["sqlx=error", "rmcp=warn"].map(|directive| directive.parse().expect("it is a directive"));
    let filter = quiet.into_iter().fold(filter, EnvFilter::add_directive);
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    match format {
        LogFormat::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_greeting_names_an_address_that_can_be_opened() {
        for (listening, named) in [("0.0.0.0:1", "localhost:1"), ("[::]:1", "localhost:1"), ("[::1]:1", "[::1]:1")] {
            assert_eq!(from_this_machine(listening.parse().unwrap()), named);
        }
    }
}
