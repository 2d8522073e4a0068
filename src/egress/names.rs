//! Turns names into addresses as Chrome would have, had it no proxy.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use tokio::sync::Semaphore;

use super::hosts::split_port;
use super::{Endpoint, Failure};
use crate::address;
use crate::words::fits;

const NOT_FOUND: Failure = Failure::Network("ERR_NAME_NOT_RESOLVED");

/// The rules of Chrome's `--host-resolver-rules`.
#[derive(Clone, Default, PartialEq)]
pub struct Names {
    /// A pattern and what replaces it.
    mapped: Vec<(String, String)>,
    excluded: Vec<String>,
}

impl Names {
    /// Like Chrome, it passes over a rule that it cannot read.
    pub fn new(resolver_rules: &str) -> Self {
        let mut names = Self::default();
        for rule in resolver_rules.to_lowercase().split(',') {
            match rule.split_whitespace().collect::<Vec<_>>()[..] {
                ["map", pattern, replacement] => names.mapped.push((pattern.into(), replacement.into())),
                ["exclude", pattern] => names.excluded.push(pattern.into()),
                _ => {}
            }
        }
        names
    }

    /// A lookup holds a thread and cannot be called off, so it takes one of the `turns` with it.
    pub(super) async fn resolve(
        &self,
        endpoint: &Endpoint,
        turns: &Arc<Semaphore>,
    ) -> Result<Vec<SocketAddr>, Failure> {
        let endpoint = self.map(endpoint).ok_or(NOT_FOUND)?;
        if let Some(addresses) = fixed_addresses(&endpoint) {
            return Ok(addresses);
        }
        let turn = turns.clone().acquire_owned().await;
        let lookup = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            (endpoint.host.to_string(), endpoint.port).to_socket_addrs().ok()
        });
        lookup.await.ok().flatten().map(Vec::from_iter).filter(|addresses| !addresses.is_empty()).ok_or(NOT_FOUND)
    }

    /// None for a name that is not to be found.
    pub(super) fn map(&self, endpoint: &Endpoint) -> Option<Endpoint> {
        let (name, with_port) = (endpoint.name(), endpoint.to_string());
        let rule = self.mapped.iter().find(|(pattern, _)| fits(pattern, &name) || fits(pattern, &with_port));
        let Some((_, replacement)) = rule.filter(|_| !self.excluded.iter().any(|pattern| fits(pattern, &name))) else {
            return Some(endpoint.clone());
        };
        let (host, port) = split_port(replacement);
        if ["~notfound", "^notfound"].contains(&host) {
            return None;
        }
        Endpoint::new(host, port.map_or(Some(endpoint.port), |port| port.parse().ok())?)
    }
}

/// The addresses of a host that needs no lookup.
pub(super) fn fixed_addresses(endpoint: &Endpoint) -> Option<Vec<SocketAddr>> {
    let addresses: Vec<IpAddr> = match endpoint.address() {
        Some(address) => vec![address],
        None if address::is_loopback(&endpoint.host) => vec![Ipv6Addr::LOCALHOST.into(), Ipv4Addr::LOCALHOST.into()],
        None => return None,
    };
    Some(addresses.into_iter().map(|address| (address, endpoint.port).into()).collect())
}
