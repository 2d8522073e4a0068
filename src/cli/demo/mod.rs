//! `browserd demo`.

mod site;
mod tour;

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use clap::Args;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::tour::Tour;
use super::options::ChromeArgs;
use super::output::print;
use super::serve;
use super::signals::stop_signal;
use crate::api::proto::{CloseSessionRequest, CreateSessionRequest, DeleteStateRequest, ListSessionsRequest};
use crate::client::{Client, ClientError};
use crate::egress::{DaemonRule, Network};
use crate::error::{Error, Reason};
use crate::session::{SessionsConfig, Tenants};
use crate::store::Store;
use crate::{locations, server};

/// Room for the person to try the dashboard's buttons.
const MAX_SESSIONS: usize = 8;
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct DemoArgs {
    /// How long to wait for you: to open the link, to step in, and to look around at the end
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = humantime::parse_duration)]
    wait: Duration,
    /// Make no pauses between the steps
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    chrome: ChromeArgs,
}

pub async fn run(args: DemoArgs, named: Option<String>) -> Result<(), ClientError> {
    let stop = stop_signal();
    let running = match named.filter(|address| !address.is_empty()) {
        Some(address) => Some(address),
        None => running_daemon().await,
    };
    if let Some(address) = running {
        return show(&address, args.wait, args.quick, stop).await;
    }
    // A daemon of its own, which leaves nothing behind.
    let folder = tempfile::tempdir()
        .map_err(|error| Error::internal(format!("cannot make a temporary folder: {error}. Check TMPDIR")))?;
    let (address, listener) = listen().await?;
    let store = Store::open(folder.path(), None, None, 0).await?;
    let tenants = Tenants::start(SessionsConfig {
        token: serve::token(),
        // The tour's site is on this machine.
        egress_rule: DaemonRule { allowed_networks: vec![Network::of(address.ip())], ..Default::default() },
        own_port: address.port(),
        ..SessionsConfig::small(args.chrome.source()?, store, MAX_SESSIONS)
    })
    .await?;
    let over = CancellationToken::new();
    let showing = async {
        let _ends_the_daemon = over.drop_guard_ref();
        show(&address.to_string(), args.wait, args.quick, stop).await
    };
    let (shown, served) =
        tokio::join!(showing, server::serve(server::Listener::plain(listener), tenants, || {}, over.cancelled()));
    shown.and(served.map_err(Into::into))
}

/// This machine's daemon, if one runs and lets us in.
async fn running_daemon() -> Option<String> {
    let address = locations::own_address().ok()?.to_string();
    let probe = async { Client::connect(&address).await?.call(ListSessionsRequest::default()).await };
    tokio::time::timeout(PROBE_TIMEOUT, probe).await.ok()?.ok().map(|_| address)
}

async fn show(address: &str, wait: Duration, is_quick: bool, stop: impl Future) -> Result<(), ClientError> {
    let (client, site) = (Client::connect(address).await?, site::start().await?);
    let session_id = format!("demo-{:06x}", fastrand::u32(..1 << 24));
    let checkpoint = format!("{session_id} booking");
    client.call(CreateSessionRequest { session_id: session_id.clone(), ..Default::default() }).await?;
    let scheme = if address.contains("://") { "" } else { "http://" };
    print(&format!(
        "Watch the tour at {scheme}{}/#/sessions/{session_id}\nCtrl+C ends it.\n",
        address.trim_end_matches('/')
    ));

    let tour = Tour { client, session_id, checkpoint, site, wait, is_quick };
    let result = tokio::select! {
        result = tour.run() => result,
        _ = stop => Ok(()),
    };
    // Either may be gone already, or not have been made.
    let Tour { client, session_id, checkpoint, .. } = tour;
    let _ = client.call(CloseSessionRequest { session_id, options: None }).await;
    let _ = client.call(DeleteStateRequest { snapshot_name: checkpoint, ..Default::default() }).await;
    // Closing the session on the dashboard is one way to end the tour.
    result.or_else(|error| if error.reason == Reason::SessionNotFound.name() { Ok(()) } else { Err(error) })
}

async fn listen() -> Result<(SocketAddr, TcpListener), Error> {
    let listening = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
    let listening = listening.and_then(|listener| Ok((listener.local_addr()?, listener)));
    listening.map_err(|error| Error::internal(format!("cannot listen on loopback: {error}")))
}
