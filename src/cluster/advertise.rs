//! The address at which the other nodes reach one.

use std::net::SocketAddr;
use std::{fmt, io};

use url::{Host, Url};

use crate::address::is_loopback;
use crate::error::{Error, Result};
use crate::words::quote;

#[derive(Clone, PartialEq)]
pub struct Advertise(Url);

impl Advertise {
    /// Without a flag, it is where the daemon listens.
    pub fn choose(typed: Option<&str>, scheme: &str, listening: SocketAddr) -> Result<Self> {
        match typed.map(str::trim).filter(|typed| !typed.is_empty()) {
            Some(typed) if typed.contains("://") => Self::parse(typed),
            Some(typed) => Self::parse(&format!("{scheme}://{typed}")),
            None if listening.ip().is_unspecified() => Err(Error::invalid(format!(
                "with --store and --listen {listening}, --advertise must say where the other nodes reach this one, \
                 such as {scheme}://10.0.0.5:{}",
                listening.port()
            ))),
            None => Self::parse(&format!("{scheme}://{listening}")),
        }
    }

    pub fn parse(typed: &str) -> Result<Self> {
        let is_usable = |url: &Url| {
            let is_unspecified = match url.host() {
                Some(Host::Ipv4(address)) => address.is_unspecified(),
                Some(Host::Ipv6(address)) => address.is_unspecified(),
                _ => false,
            };
            let is_bare = url.as_str().trim_end_matches('/') == url.origin().ascii_serialization();
            ["http", "https"].contains(&url.scheme()) && is_bare && !is_unspecified && url.port() != Some(0)
        };
        Url::parse(typed).ok().filter(is_usable).map(Self).ok_or_else(|| {
            Error::invalid(format!(
                "--advertise {} is not an address that another node can call, such as http://10.0.0.5:4444",
                quote(typed)
            ))
        })
    }

    pub fn scheme(&self) -> &str {
        self.0.scheme()
    }

    /// Without brackets.
    pub fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub fn is_loopback(&self) -> bool {
        self.0.host().is_some_and(|host| is_loopback(&host))
    }

    pub async fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        Ok(tokio::net::lookup_host((self.host(), self.0.port_or_known_default().unwrap_or_default())).await?.collect())
    }
}

impl fmt::Display for Advertise {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_that_can_be_called_is_advertised() {
        let choose = |typed, listening: &str| {
            Advertise::choose(typed, "http", listening.parse().unwrap()).ok().map(|chosen| chosen.to_string())
        };
        assert_eq!(choose(None, "[::1]:4444").as_deref(), Some("http://[::1]:4444"));
        assert_eq!(choose(Some(" Node-1:80\r"), "0.0.0.0:4444").as_deref(), Some("http://node-1"));
        assert_eq!(choose(Some("https://node:1/"), "0.0.0.0:4444").as_deref(), Some("https://node:1"));
        for typed in
            ["", "0.0.0.0:4444", "[::]:1", "node:0", "ftp://node", "http://node/path", "http://a@node", ":4444"]
        {
            assert_eq!(choose(Some(typed), "0.0.0.0:4444"), None, "{typed}");
        }
    }
}
