//! The patterns of `allowed_hosts`. They match a host as a URL names it, so a refused name is never looked up.

use std::fmt;

use url::Host;

use super::{Endpoint, Network};
use crate::error::{Error, Result};
use crate::words::quote;

const MAX_PATTERNS: usize = 1000;
const MAX_NAME_BYTES: usize = 253;

/// Without patterns, every host is allowed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllowedHosts(Vec<Pattern>);

#[derive(Clone, Debug, PartialEq)]
struct Pattern {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq)]
enum Hosts {
    Any,
    Name(String),
    /// The names that end in this, which begins with a dot.
    Below(String),
    Addresses(Network),
}

impl AllowedHosts {
    pub fn parse(typed: &[String]) -> Result<Self> {
        if typed.len() > MAX_PATTERNS {
            return Err(Error::limit(format!("allowed_hosts has more than {MAX_PATTERNS} entries")));
        }
        let read = |typed: &String| {
            Pattern::parse(typed.trim())
                .map_err(|problem| Error::invalid(format!("allowed_hosts: {} {problem}", quote(typed))))
        };
        typed.iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The patterns in their plainest form.
    pub fn written(&self) -> Vec<String> {
        self.0.iter().map(Pattern::to_string).collect()
    }

    /// Whether it allows all that the other does.
    #[cfg(any(test, feature = "mcp"))]
    pub fn includes(&self, other: &Self) -> bool {
        self.is_empty() || (!other.is_empty() && other.0.iter().all(|pattern| self.has(pattern)))
    }

    pub(super) fn allows(&self, endpoint: &Endpoint) -> bool {
        self.is_empty() || self.has(&Pattern { hosts: Hosts::of(endpoint), port: Some(endpoint.port) })
    }

    fn has(&self, wanted: &Pattern) -> bool {
        self.0.iter().any(|own| own.hosts.includes(&wanted.hosts) && (own.port.is_none() || own.port == wanted.port))
    }
}

impl Pattern {
    fn parse(typed: &str) -> std::result::Result<Self, &'static str> {
        const NOT_A_HOST: &str = "is not a host such as example.com, *.example.com, localhost:3000 or 192.0.2.1";
        if let Ok(network) = typed.parse() {
            return Ok(Self { hosts: Hosts::Addresses(network), port: None });
        }
        let (is_url, rest) = typed.split_once("://").map_or((false, typed), |(_, rest)| (true, rest));
        let (authority, path) = rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
        if !is_url && path.len() > 1 && path[1..].bytes().all(|byte| byte.is_ascii_digit()) {
            return Err("is not a network such as 192.0.2.0/24");
        }
        if authority.contains([',', ' ', ';']) {
            return Err("is more than one host. Give each as an entry of the list");
        }
        let (host, port) = split_port(authority.rsplit('@').next().unwrap_or_default());
        let port = port.filter(|port| *port != "*").map(|port| port.parse().ok().filter(|port| *port > 0));
        let port = port.map(|port| port.ok_or("has a port that is not from 1 to 65535")).transpose()?;
        if host == "*" {
            return Ok(Self { hosts: Hosts::Any, port });
        }
        let parent = host.strip_prefix("*.").or_else(|| host.strip_prefix('.'));
        let endpoint = Endpoint::new(parent.unwrap_or(host), 0).ok_or(NOT_A_HOST)?;
        let hosts = match (Hosts::of(&endpoint), parent) {
            (Hosts::Name(name), _) if name.contains('*') => {
                return Err("may have a * only as its first part, as in *.example.com");
            }
            (Hosts::Name(name), _) if !is_name(&name) => return Err(NOT_A_HOST),
            (Hosts::Name(name), Some(_)) => Hosts::Below(format!(".{name}")),
            (_, Some(_)) => return Err(NOT_A_HOST),
            (hosts, None) => hosts,
        };
        Ok(Self { hosts, port })
    }
}

impl Hosts {
    fn of(endpoint: &Endpoint) -> Self {
        endpoint.address().map_or_else(|| Self::Name(endpoint.name()), |address| Self::Addresses(Network::of(address)))
    }

    fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) => true,
            (Self::Name(own), Self::Name(name)) => own == name,
            (Self::Below(ending), Self::Name(name) | Self::Below(name)) => name.ends_with(ending),
            (Self::Addresses(own), Self::Addresses(network)) => own.includes(network),
            _ => false,
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.hosts {
            Hosts::Any => write!(formatter, "*"),
            Hosts::Name(name) => write!(formatter, "{name}"),
            Hosts::Below(ending) => write!(formatter, "*{ending}"),
            Hosts::Addresses(network) => match network.only_address() {
                Some(std::net::IpAddr::V6(address)) => write!(formatter, "{}", Host::<&str>::Ipv6(address)),
                Some(address) => write!(formatter, "{address}"),
                None => write!(formatter, "{network}"),
            },
        }?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

/// Parts `host:port`, where the host may be an IPv6 address in brackets.
pub(super) fn split_port(authority: &str) -> (&str, Option<&str>) {
    match authority.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, Some(port)),
        _ => (authority, None),
    }
}

fn is_name(name: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label)
}
