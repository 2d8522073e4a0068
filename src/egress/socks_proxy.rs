//! The SOCKS5 proxy of one browser context. Chrome hands it names, and it decides where they lead.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

use super::relay::{Stream, relay};
use super::{Endpoint, Failure, Rules};
use crate::error::{Error, Reason, Result};
use crate::{cluster_lease, limits};

/// Within the 30 s after which Chrome gives up on a proxy.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(25);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
const REMEMBERED_FAILURES: usize = 512;
const GRANTED: [u8; 10] = [5, 0, 0, 1, 0, 0, 0, 0, 0, 0];
const DENIED: [u8; 10] = [5, 1, 0, 1, 0, 0, 0, 0, 0, 0];

/// The ports of all SOCKS proxies, so that no session goes through another's.
static PORTS: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

/// Dropping it closes its port and its connections.
pub struct SocksProxy {
    port: u16,
    shared: Arc<Shared>,
    _stop: DropGuard,
}

struct Shared {
    /// Until it has them, nothing passes.
    rules: OnceLock<Rules>,
    places: Arc<Semaphore>,
    /// Chrome has one word for all that goes wrong at a proxy, so the causes are kept here, newest first.
    failures: Mutex<VecDeque<(Endpoint, Failure)>>,
}

pub(super) fn listens_on(port: u16) -> bool {
    PORTS.lock().contains(&port)
}

impl SocksProxy {
    pub async fn open() -> Result<Self> {
        let listening = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
        let (port, listener) = listening
            .and_then(|listener| Ok((listener.local_addr()?.port(), listener)))
            .map_err(|error| Error::new(Reason::BrowserUnavailable, format!("no port for its proxy: {error}")))?;
        PORTS.lock().insert(port);
        let places = Arc::new(Semaphore::new(limits::CONNECTIONS));
        let shared = Arc::new(Shared { rules: OnceLock::new(), places, failures: Mutex::default() });
        let stop = CancellationToken::new();
        let socks_proxy = Self { port, shared: shared.clone(), _stop: stop.clone().drop_guard() };
        tokio::spawn(async move {
            stop.run_until_cancelled(shared.accept(&listener, &stop)).await;
            let mut ports = PORTS.lock();
            drop(listener);
            ports.remove(&port);
        });
        Ok(socks_proxy)
    }

    /// The proxy to give Chrome.
    pub fn server(&self) -> String {
        format!("socks5://{}:{}", Ipv4Addr::LOCALHOST, self.port)
    }

    /// A SOCKS proxy serves one session, so its first rules are its last.
    pub fn enforce(&self, rules: Rules) {
        assert!(self.shared.rules.set(rules).is_ok(), "the SOCKS proxy has its rules already");
    }

    /// What can be told of a URL without a lookup.
    pub fn check_url(&self, url: &Url) -> Result<()> {
        self.shared.rules.get().map_or(Ok(()), |rules| rules.check_url(url))
    }

    /// The true cause of what Chrome calls the failure of a request, where the SOCKS proxy knows better.
    pub fn explain(&self, url: &str, failure: &str) -> Option<String> {
        let at_the_proxy = failure.contains("ERR_SOCKS_CONNECTION_FAILED");
        let hung_up = ["ERR_CONNECTION_CLOSED", "ERR_CONNECTION_RESET", "ERR_EMPTY_RESPONSE"];
        if !at_the_proxy && !hung_up.iter().any(|code| failure.contains(code)) {
            return None;
        }
        let endpoint = Endpoint::of(&Url::parse(url).ok()?)?;
        let known = self.shared.rules.get()?.check(&endpoint).err().or_else(|| {
            self.shared.failures.lock().iter().find(|(failed, _)| *failed == endpoint).map(|(_, cause)| cause.clone())
        });
        let guess = match self.shared.places.available_permits() {
            0 => Some("ERR_INSUFFICIENT_RESOURCES"),
            _ => at_the_proxy.then_some("ERR_CONNECTION_FAILED"),
        };
        Some(known.or(guess.map(Failure::Network))?.to_string())
    }
}

impl Shared {
    async fn accept(self: &Arc<Self>, listener: &TcpListener, stop: &CancellationToken) {
        loop {
            let Ok((chrome, _)) = listener.accept().await else {
                // Out of descriptors, most likely.
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let Ok(place) = self.places.clone().try_acquire_owned() else { continue };
            let (shared, stop) = (self.clone(), stop.clone());
            tokio::spawn(async move {
                stop.run_until_cancelled(cluster_lease::while_held(shared.serve(chrome))).await;
                drop(place);
            });
        }
    }

    async fn serve(&self, chrome: TcpStream) -> io::Result<()> {
        chrome.set_nodelay(true)?;
        let mut chrome = BufReader::new(chrome);
        let endpoint = timeout(CONNECT_TIMEOUT, read_request(&mut chrome)).await??;
        let Some(rules) = self.rules.get() else { return chrome.write_all(&DENIED).await };
        let upstream = rules.upstream_for(&endpoint);
        let connecting = async {
            rules.check(&endpoint)?;
            match upstream {
                Some(upstream) => upstream.connect(rules, &endpoint).await,
                None => Ok(Box::new(rules.connect(&endpoint).await?) as Stream),
            }
        };
        let connected = tokio::select! {
            connected = timeout(CONNECT_TIMEOUT, connecting) => connected,
            // Chrome sends nothing before its answer, so it has hung up.
            _ = chrome.read_u8() => return Ok(()),
        };
        let connected = connected.unwrap_or(Err(Failure::Network("ERR_CONNECTION_TIMED_OUT")));
        self.note(&endpoint, connected.as_ref().err());
        let Ok(mut server) = connected else { return chrome.write_all(&DENIED).await };
        chrome.write_all(&GRANTED).await?;
        let mut forwarding = None;
        if let Some(upstream) = upstream.filter(|upstream| upstream.speaks_http()) {
            let begun = upstream.begin(&mut chrome, &mut server, &endpoint).await?;
            self.note(&endpoint, begun.as_ref().err());
            let Ok(begun) = begun else { return Ok(()) };
            forwarding = begun;
        }
        relay(chrome, server, forwarding).await
    }

    fn note(&self, endpoint: &Endpoint, failure: Option<&Failure>) {
        let mut failures = self.failures.lock();
        failures.retain(|(failed, _)| failed != endpoint);
        if let Some(failure) = failure {
            tracing::debug!("no connection to {endpoint}: {failure}");
            failures.truncate(REMEMBERED_FAILURES - 1);
            failures.push_front((endpoint.clone(), failure.clone()));
        }
    }
}

/// Takes only what Chrome sends: no login, and a TCP connection to a host given as text.
async fn read_request(chrome: &mut BufReader<TcpStream>) -> io::Result<Endpoint> {
    expect(chrome, [5, 1, 0]).await?;
    chrome.write_all(&[5, 0]).await?;
    expect(chrome, [5, 1, 0, 3]).await?;
    let mut host = vec![0; chrome.read_u8().await?.into()];
    chrome.read_exact(&mut host).await?;
    let port = chrome.read_u16().await?;
    str::from_utf8(&host).ok().and_then(|host| Endpoint::new(host, port)).ok_or(io::ErrorKind::InvalidData.into())
}

async fn expect<const N: usize>(chrome: &mut BufReader<TcpStream>, wanted: [u8; N]) -> io::Result<()> {
    let mut given = [0; N];
    chrome.read_exact(&mut given).await?;
    if given == wanted { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
}
