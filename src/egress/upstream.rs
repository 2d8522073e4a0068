//! A session's own proxy. Chrome takes only one, so behind a SOCKS proxy it is we who speak to it.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use url::Url;

use super::hosts::split_port;
use super::relay::{Forwarding, Head, Stream};
use super::{Endpoint, Failure, Network, Rules};
use crate::api::proto::Proxy;
use crate::error::Error;
use crate::words::fits;

const SOCKS_FAILED: Failure = Failure::Network("ERR_SOCKS_CONNECTION_FAILED");
const SOCKS_PORT: u16 = 1080;

static TLS: LazyLock<TlsConnector> = LazyLock::new(|| crate::tls::connector(None));

pub struct Upstream {
    pub server: Endpoint,
    scheme: String,
    /// Empty without a login.
    login_line: String,
    bypass: Vec<String>,
}

impl Upstream {
    pub fn new(proxy: &Proxy) -> Result<Self, Error> {
        let read = || {
            let url = Url::parse(&proxy.server).ok()?;
            Some((Endpoint::new(url.host_str()?, url.port_or_known_default().unwrap_or(SOCKS_PORT))?, url))
        };
        let (server, url) = read().ok_or_else(|| Error::invalid("proxy.server has no valid host"))?;
        let login_line = match proxy.username.as_str() {
            "" => String::new(),
            name => format!("Proxy-Authorization: Basic {}\r\n", STANDARD.encode(format!("{name}:{}", proxy.password))),
        };
        let bypass = proxy.bypass.iter().flat_map(|entry| entry.split([',', ';']));
        let bypass = bypass.map(|entry| entry.trim().to_lowercase()).collect();
        Ok(Self { server, scheme: url.scheme().into(), login_line, bypass })
    }

    pub fn is_bypassed_for(&self, endpoint: &Endpoint) -> bool {
        self.bypass.iter().any(|entry| bypasses(entry, endpoint))
    }

    pub fn speaks_http(&self) -> bool {
        self.scheme.starts_with("http")
    }

    /// Reaches the endpoint through a SOCKS proxy. An HTTP one is only connected to, and `begin` does the rest.
    pub async fn connect(&self, rules: &Rules, endpoint: &Endpoint) -> Result<Stream, Failure> {
        let mut stream = rules.connect(&self.server).await.map_err(|failure| match failure {
            Failure::Refused(cause) => Failure::Refused(format!("the session's proxy {cause}")),
            Failure::Network(_) => Failure::Network("ERR_PROXY_CONNECTION_FAILED"),
        })?;
        match self.scheme.as_str() {
            "socks4" => socks4(&mut stream, &rules.addresses(endpoint).await?).await.or(Err(SOCKS_FAILED))?,
            "socks5" => socks5(&mut stream, endpoint).await.or(Err(SOCKS_FAILED))?,
            "https" => return self.secure(stream).await.or(Err(Failure::Network("ERR_PROXY_CERTIFICATE_INVALID"))),
            _ => {}
        }
        Ok(Box::new(stream))
    }

    /// Chrome's first bytes tell plain HTTP, which a proxy forwards, from all else, for which it digs a tunnel.
    pub async fn begin(
        &self,
        chrome: &mut BufReader<TcpStream>,
        proxy: &mut Stream,
        endpoint: &Endpoint,
    ) -> io::Result<Result<Option<Forwarding>, Failure>> {
        let is_text = chrome.fill_buf().await?.first().ok_or(ErrorKind::UnexpectedEof)?.is_ascii_graphic();
        let mut read_ahead = Vec::new();
        if is_text {
            let first = Head::read(chrome).await?;
            if first.header("upgrade").is_none() {
                let origin = format!("http://{}", endpoint.to_string().trim_end_matches(":80"));
                return Ok(Ok(Some(Forwarding { first, origin, login_line: self.login_line.clone() })));
            }
            read_ahead = first.0;
        }
        let digging = async {
            let request = format!("CONNECT {endpoint} HTTP/1.1\r\nHost: {endpoint}\r\n{}\r\n", self.login_line);
            proxy.write_all(request.as_bytes()).await?;
            proxy.flush().await?;
            // The server says nothing before Chrome does, so nothing is read too far.
            Head::read(&mut BufReader::new(&mut *proxy)).await
        };
        match tokio::time::timeout(super::socks_proxy::CONNECT_TIMEOUT, digging).await.map(|head| head.ok()?.status()) {
            Ok(Some(200..300)) => proxy.write_all(&read_ahead).await.and(proxy.flush().await).map(|()| Ok(None)),
            Ok(Some(407)) => Ok(Err(Failure::Network("ERR_PROXY_AUTH_REQUESTED"))),
            _ => Ok(Err(Failure::Network("ERR_TUNNEL_CONNECTION_FAILED"))),
        }
    }

    async fn secure(&self, stream: TcpStream) -> io::Result<Stream> {
        let name = ServerName::try_from(self.server.name()).map_err(io::Error::other)?;
        Ok(Box::new(TLS.connect(name, stream).await?))
    }
}

/// An entry as Chrome reads it, but that a scheme stands for its usual port: a SOCKS proxy sees no schemes.
pub(super) fn bypasses(entry: &str, endpoint: &Endpoint) -> bool {
    if entry == "<local>" {
        return endpoint.address().is_none() && !endpoint.name().contains('.');
    }
    let (scheme, rest) = entry.split_once("://").unwrap_or(("", entry));
    let (host, port) = split_port(rest);
    let usual_port = [("http", "80"), ("ws", "80"), ("https", "443"), ("wss", "443")];
    let port = port.or(usual_port.into_iter().find(|(known, _)| *known == scheme).map(|(_, port)| port));
    let is_host = match (host.parse::<Network>(), endpoint.address()) {
        (Ok(network), Some(address)) => network.contains(address),
        _ if host.starts_with('.') => endpoint.name().ends_with(host),
        _ => fits(host, &endpoint.name()),
    };
    is_host && port.is_none_or(|port| port.parse() == Ok(endpoint.port))
}

async fn socks4(proxy: &mut TcpStream, addresses: &[SocketAddr]) -> io::Result<()> {
    let Some(SocketAddr::V4(address)) = addresses.iter().find(|address| address.is_ipv4()) else {
        return Err(ErrorKind::Unsupported.into());
    };
    proxy.write_all(&[&[4, 1][..], &address.port().to_be_bytes(), &address.ip().octets(), &[0]].concat()).await?;
    let mut reply = [0; 8];
    proxy.read_exact(&mut reply).await?;
    if reply[1] == 0x5a { Ok(()) } else { Err(ErrorKind::ConnectionRefused.into()) }
}

async fn socks5(proxy: &mut TcpStream, endpoint: &Endpoint) -> io::Result<()> {
    proxy.write_all(&[5, 1, 0]).await?;
    if proxy.read_u16().await? != 0x0500 {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let host = endpoint.host.to_string();
    let host = host.trim_matches(['[', ']']).as_bytes();
    let length = u8::try_from(host.len()).map_err(io::Error::other)?;
    proxy.write_all(&[&[5, 1, 0, 3, length], host, &endpoint.port.to_be_bytes()].concat()).await?;
    let bound_address_bytes = match proxy.read_u32().await?.to_be_bytes() {
        [5, 0, _, 1] => 4,
        [5, 0, _, 3] => proxy.read_u8().await?.into(),
        [5, 0, _, 4] => 16,
        _ => return Err(ErrorKind::ConnectionRefused.into()),
    };
    proxy.read_exact(&mut vec![0; bound_address_bytes + 2]).await.map(drop)
}
