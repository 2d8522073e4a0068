//! The daemon's rule and a session's, and connecting within them.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use url::Url;

use super::names::fixed_addresses;
use super::networks::{special_kind, unwrapped};
use super::upstream::Upstream;
use super::{AllowedHosts, Endpoint, Failure, Names, Network, NodeAddresses, socks_proxy};
use crate::address::is_loopback;
use crate::api::proto::Proxy;
use crate::error::{Error, Reason, Result};
use crate::words::shorten;

const OWN_PORT: &str = "is a port of the daemon itself, which no page may reach and no flag allows";
const LOOKUPS_AT_ONCE: usize = 6;
/// How long one address has to itself before the next is tried too.
const HEAD_START: Duration = Duration::from_millis(250);

/// What holds for all of a daemon's sessions.
#[derive(Clone, Default, PartialEq)]
pub struct Egress {
    pub rule: Option<DaemonRule>,
    pub names: Names,
    /// No page may reach it on this machine, with or without a rule.
    pub own_port: u16,
}

impl Egress {
    /// Chrome would fail such a URL too, but as one whose name is unknown.
    pub fn refuse_own_port(&self, url: &Url) -> Result<()> {
        match url.host().filter(|host| is_loopback(host) && url.port_or_known_default() == Some(self.own_port)) {
            Some(host) => Err(Error::new(Reason::HostNotAllowed, format!("{host}:{} {OWN_PORT}", self.own_port))),
            None => Ok(()),
        }
    }
}

/// Pages reach only public addresses and these networks.
#[derive(Clone, Default, PartialEq)]
pub struct DaemonRule {
    pub allowed_networks: Vec<Network>,
    pub nodes: NodeAddresses,
}

/// All that holds for one session.
pub struct Rules {
    egress: Arc<Egress>,
    allowed_hosts: AllowedHosts,
    upstream: Option<Upstream>,
    lookups: Arc<Semaphore>,
}

impl Rules {
    /// Refuses a proxy that can be seen at once to be out of reach.
    pub fn new(egress: Arc<Egress>, allowed_hosts: AllowedHosts, proxy: Option<&Proxy>) -> Result<Self> {
        let upstream = proxy.map(Upstream::new).transpose()?;
        let rules = Self { egress, allowed_hosts, upstream, lookups: Arc::new(Semaphore::new(LOOKUPS_AT_ONCE)) };
        if let Some(upstream) = &rules.upstream {
            as_error(rules.check_fixed_addresses(&upstream.server)).map_err(|error| error.about("proxy.server"))?;
        }
        Ok(rules)
    }

    /// What can be told of a URL without a lookup.
    pub fn check_url(&self, url: &Url) -> Result<()> {
        Endpoint::of(url).map_or(Ok(()), |endpoint| as_error(self.check(&endpoint)))
    }

    pub(super) fn check(&self, endpoint: &Endpoint) -> std::result::Result<(), Failure> {
        if !self.allowed_hosts.allows(endpoint) {
            return Err(Failure::Refused(format!(
                "{endpoint} is not among the session's allowed_hosts ({}). A session made with it there would reach it",
                shorten(&self.allowed_hosts.written().join(", "), 100)
            )));
        }
        self.check_fixed_addresses(endpoint)
    }

    /// The session's own proxy, if the way there leads through it.
    pub(super) fn upstream_for(&self, endpoint: &Endpoint) -> Option<&Upstream> {
        self.upstream.as_ref().filter(|upstream| !upstream.is_bypassed_for(endpoint))
    }

    /// Resolves once, and keeps the addresses that may be reached. There is at least one.
    pub(super) async fn addresses(&self, endpoint: &Endpoint) -> std::result::Result<Vec<SocketAddr>, Failure> {
        self.permitted(endpoint, self.egress.names.resolve(endpoint, &self.lookups).await?)
    }

    pub(super) async fn connect(&self, endpoint: &Endpoint) -> std::result::Result<TcpStream, Failure> {
        let stream = first_to_answer(self.addresses(endpoint).await?).await.map_err(|error| {
            Failure::Network(match error.kind() {
                ErrorKind::ConnectionRefused => "ERR_CONNECTION_REFUSED",
                ErrorKind::ConnectionReset => "ERR_CONNECTION_RESET",
                ErrorKind::TimedOut => "ERR_CONNECTION_TIMED_OUT",
                ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => "ERR_ADDRESS_UNREACHABLE",
                ErrorKind::NetworkDown => "ERR_INTERNET_DISCONNECTED",
                ErrorKind::PermissionDenied => "ERR_NETWORK_ACCESS_DENIED",
                _ => "ERR_CONNECTION_FAILED",
            })
        })?;
        let _ = stream.set_nodelay(true);
        Ok(stream)
    }

    fn check_fixed_addresses(&self, endpoint: &Endpoint) -> std::result::Result<(), Failure> {
        fixed_addresses(endpoint).map_or(Ok(()), |addresses| self.permitted(endpoint, addresses).map(drop))
    }

    pub(super) fn permitted(
        &self,
        endpoint: &Endpoint,
        mut addresses: Vec<SocketAddr>,
    ) -> std::result::Result<Vec<SocketAddr>, Failure> {
        let mut objections = Vec::new();
        addresses.retain(|address| {
            let objection = self.objection(*address);
            objection.map(|objection| objections.push((address.is_ipv6(), objection))).is_none()
        });
        // Advice about IPv4 is the likelier to help.
        match objections.into_iter().min_by_key(|(is_ipv6, _)| *is_ipv6) {
            Some((_, objection)) if addresses.is_empty() => Err(Failure::Refused(format!("{endpoint} {objection}"))),
            _ => Ok(addresses),
        }
    }

    fn objection(&self, address: SocketAddr) -> Option<String> {
        let rule = self.egress.rule.as_ref();
        let is_own_port = socks_proxy::listens_on(address.port()) || self.egress.own_port == address.port();
        let (is_a_node, address) = (rule.is_some_and(|rule| rule.nodes.include(address)), unwrapped(address.ip()));
        if is_a_node || (is_own_port && is_this_machine(address)) {
            return Some(OWN_PORT.into());
        }
        let kind = special_kind(address)?;
        (!rule?.allowed_networks.iter().any(|network| network.contains(address))).then(|| {
            format!(
                "has the {kind} address {address}. A daemon with --allow-network {} would reach it",
                Network::of(address)
            )
        })
    }
}

fn as_error(checked: std::result::Result<(), Failure>) -> Result<()> {
    match checked {
        Err(Failure::Refused(cause)) => Err(Error::new(Reason::HostNotAllowed, cause)),
        _ => Ok(()),
    }
}

/// A socket can be bound only to an address of this machine. In doubt, it is one.
pub(super) fn is_this_machine(address: IpAddr) -> bool {
    address.is_loopback()
        || !UdpSocket::bind((address, 0)).is_err_and(|error| error.kind() == ErrorKind::AddrNotAvailable)
}

async fn first_to_answer(mut addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    // The other family comes second, in case the first has no working route.
    if let Some(other) = addresses.iter().position(|address| address.is_ipv4() != addresses[0].is_ipv4()) {
        addresses.swap(1, other);
    }
    let (mut waiting, mut attempts) = (addresses.into_iter(), FuturesUnordered::new());
    let mut failure = io::Error::from(ErrorKind::HostUnreachable);
    loop {
        attempts.extend(waiting.next().map(TcpStream::connect));
        match timeout(HEAD_START, attempts.next()).await {
            Ok(Some(Ok(stream))) => return Ok(stream),
            Ok(Some(Err(error))) if failure.kind() != ErrorKind::ConnectionRefused => failure = error,
            Ok(None) => return Err(failure),
            _ => {}
        }
    }
}
