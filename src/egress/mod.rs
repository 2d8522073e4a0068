//! Where a session's pages may connect, and the proxy that holds them to it.

mod hosts;
mod names;
mod networks;
mod nodes;
mod relay;
mod rules;
mod socks_proxy;
#[cfg(test)]
mod tests;
mod upstream;

use std::fmt;
use std::net::IpAddr;

pub use hosts::AllowedHosts;
pub use names::Names;
pub use networks::Network;
pub use nodes::NodeAddresses;
pub use rules::{DaemonRule, Egress, Rules};
pub use socks_proxy::SocksProxy;
use url::{Host, Url};

use crate::error::{Error, Reason};

const REFUSED: &str = "HOST_NOT_ALLOWED: ";

/// A host as a URL names it, and a port.
#[derive(Clone, Debug, PartialEq)]
struct Endpoint {
    host: Host,
    port: u16,
}

/// Why there is no connection.
#[derive(Clone, Debug, PartialEq)]
enum Failure {
    /// By a rule, which the text names.
    Refused(String),
    /// What Chrome would have called it.
    Network(&'static str),
}

/// The error that a request's failure stands for, if a rule was the cause.
pub fn refusal(failure: &str) -> Option<Error> {
    failure.strip_prefix(REFUSED).map(|cause| Error::new(Reason::HostNotAllowed, cause))
}

impl Endpoint {
    /// An IPv6 address may come with or without its brackets.
    fn new(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: host.parse().map(Host::Ipv6).or_else(|_| Host::parse(host)).ok()?, port })
    }

    fn of(url: &Url) -> Option<Self> {
        Self::new(url.host_str()?, url.port_or_known_default()?)
    }

    fn address(&self) -> Option<IpAddr> {
        match self.host {
            Host::Domain(_) => None,
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
        }
    }

    /// Without brackets or a final dot.
    fn name(&self) -> String {
        let host = self.host.to_string();
        host.strip_suffix('.').unwrap_or(&host).trim_matches(['[', ']']).into()
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused(cause) => write!(formatter, "{REFUSED}{cause}"),
            Self::Network(code) => write!(formatter, "net::{code}"),
        }
    }
}
