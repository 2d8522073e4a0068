//! Accepts connections, with TLS if the daemon has a certificate.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;

use super::unauthenticated::{ConnectionAuth, Unauthenticated};
use crate::error::{Error, Result};
use crate::locations::read_pem;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// How much a socket may hold that it has not sent. More would be old frames for a slow viewer.
#[cfg(target_os = "linux")]
const UNSENT_BYTES: u32 = 64 * 1024;

pub struct Listener {
    tcp: TcpListener,
    tls: Option<TlsAcceptor>,
    /// Side by side, so that a caller who stalls holds up nobody.
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, ConnectionAuth)>>,
    unauthenticated: Unauthenticated,
}

impl Listener {
    pub fn plain(tcp: TcpListener) -> Self {
        Self { tcp, tls: None, handshakes: JoinSet::new(), unauthenticated: Unauthenticated::default() }
    }

    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with no more than a C compiler")]
    pub fn with_tls(self, certificate: &Path, key: &Path) -> Result<Self> {
        let chain: Vec<_> =
            CertificateDer::pem_slice_iter(read_pem("--tls-cert", certificate)?.as_bytes()).flatten().collect();
        if chain.is_empty() {
            return Err(Error::invalid(format!(
                "--tls-cert {} holds no certificate in PEM form",
                certificate.display()
            )));
        }
        let key = PrivateKeyDer::from_pem_slice(read_pem("--tls-key", key)?.as_bytes()).map_err(|_| {
            Error::invalid(format!("--tls-key {} holds no private key in PEM form without a passphrase", key.display()))
        })?;
        let mut config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
            .with_safe_default_protocol_versions()
            .expect("ring has them")
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .map_err(|error| Error::invalid(format!("--tls-key does not go with --tls-cert: {error}")))?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Self { tls: Some(Arc::new(config).into()), ..self })
    }

    /// Another on the same socket, which keeps the port open when this one goes.
    pub fn twin(&self) -> io::Result<Self> {
        let tcp = TcpListener::from_std(socket2::SockRef::from(&self.tcp).try_clone()?.into())?;
        Ok(Self { tls: self.tls.clone(), ..Self::plain(tcp) })
    }

    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }
}

impl axum::serve::Listener for Listener {
    type Io = Either<TcpStream, TlsStream<TcpStream>>;
    type Addr = ConnectionAuth;

    async fn accept(&mut self) -> (Self::Io, ConnectionAuth) {
        loop {
            let accepting = async {
                self.unauthenticated.make_room().await;
                axum::serve::Listener::accept(&mut self.tcp).await
            };
            let (connection, _) = tokio::select! {
                accepted = accepting => accepted,
                Some(shaken) = self.handshakes.join_next() => match shaken {
                    Ok(Some((connection, auth))) => return (Either::Right(connection), auth),
                    _ => continue,
                },
            };
            let auth = self.unauthenticated.add(&connection);
            let _ = connection.set_nodelay(true);
            // Or a caller whose machine has gone would keep its socket for good.
            let _ = socket2::SockRef::from(&connection).set_keepalive(true);
            #[cfg(target_os = "linux")]
            let _ = socket2::SockRef::from(&connection).set_tcp_notsent_lowat(UNSENT_BYTES);
            let Some(tls) = &self.tls else { return (Either::Left(connection), auth) };
            let handshake = tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(connection));
            self.handshakes.spawn(async move { Some((handshake.await.ok()?.ok()?, auth)) });
        }
    }

    fn local_addr(&self) -> io::Result<ConnectionAuth> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Connected<IncomingStream<'_, Listener>> for ConnectionAuth {
    fn connect_info(stream: IncomingStream<'_, Listener>) -> Self {
        stream.remote_addr().clone()
    }
}
