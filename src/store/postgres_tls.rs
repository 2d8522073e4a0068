//! TLS to PostgreSQL under the user's own authority. sqlx would trust the system's authorities beside that one, and
//! takes no other TLS. So it connects to a private socket, and this relays its connections.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{self, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_util::task::AbortOnDropHandle;

use crate::chrome::Scratch;
use crate::error::{Error, Result};
use crate::locations::read_pem;

/// Its length, and the number that asks for TLS.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];
/// Accepting fails while the daemon is out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Tls {
    pub host: String,
    pub port: u16,
    pub authority: PathBuf,
    pub checks_name: bool,
    /// Our own certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

/// Dropping it ends its connections.
pub struct Relay {
    folder: Scratch,
    _task: AbortOnDropHandle<()>,
}

#[derive(Debug)]
struct Verifier {
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Relay {
    /// It runs on the current runtime.
    pub fn start(tls: &Tls) -> Result<Self> {
        let failed = |error| Error::internal(format!("cannot make a socket: {error}. Check TMPDIR"));
        let (tls, connector, folder) = (Arc::new(tls.clone()), connector(tls)?, Scratch::create().map_err(failed)?);
        let listener = UnixListener::bind(folder.path().join(format!(".s.PGSQL.{}", tls.port))).map_err(failed)?;
        let task = tokio::spawn(async move {
            let mut relays = JoinSet::new();
            loop {
                match listener.accept().await {
                    Ok((client, _)) => drop(relays.spawn(relay(client, tls.clone(), connector.clone()))),
                    Err(_) => sleep(ACCEPT_PAUSE).await,
                }
                while relays.try_join_next().is_some() {}
            }
        });
        Ok(Self { folder, _task: AbortOnDropHandle::new(task) })
    }

    pub fn redirect(&self, options: PgConnectOptions) -> PgConnectOptions {
        options.socket(self.folder.path()).ssl_mode(PgSslMode::Disable)
    }
}

fn connector(tls: &Tls) -> Result<TlsConnector> {
    let certificates = |setting: &str, path: &PathBuf| {
        let found: Vec<_> = CertificateDer::pem_slice_iter(read_pem(setting, path)?.as_bytes()).flatten().collect();
        let missing = || Error::invalid(format!("{setting} {} has no certificate in PEM form", path.display()));
        Some(found).filter(|found| !found.is_empty()).ok_or_else(missing)
    };
    let (trusted, mut roots) = (certificates("sslrootcert", &tls.authority)?, RootCertStore::empty());
    roots.add_parsable_certificates(trusted.clone());
    let builder = crate::tls::client_builder();
    let algorithms = builder.crypto_provider().signature_verification_algorithms;
    let verifier = Verifier { trusted, roots, checks_name: tls.checks_name, algorithms };
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let Some((certificate, key)) = &tls.identity else { return Ok(Arc::new(builder.with_no_client_auth()).into()) };
    let unusable = |cause: String| Error::invalid(format!("sslkey {} cannot be used: {cause}", key.display()));
    let key = PrivateKeyDer::from_pem_slice(read_pem("sslkey", key)?.as_bytes())
        .map_err(|error| unusable(error.to_string()))?;
    let config = builder.with_client_auth_cert(certificates("sslcert", certificate)?, key);
    Ok(Arc::new(config.map_err(|error| unusable(error.to_string()))?).into())
}

async fn relay(mut client: UnixStream, tls: Arc<Tls>, connector: TlsConnector) -> io::Result<()> {
    // A client that gives up ends the attempt too.
    let mut greeting = Vec::new();
    let hung_up = async { while client.read_buf(&mut greeting).await.is_ok_and(|read| read > 0) {} };
    let connected = tokio::select! { connected = connect(&tls, connector) => connected, () = hung_up => return Ok(()) };
    match connected {
        Ok(mut server) => {
            server.write_all(&greeting).await?;
            server.flush().await?;
            copy_bidirectional(&mut client, &mut server).await.map(drop)
        }
        Err(error) => {
            // As the server's own error, the cause reaches whoever is connecting.
            let fields = format!("SFATAL\0VFATAL\0C08006\0M{error}\0\0");
            client.write_all(&[b"E", &(fields.len() as u32 + 4).to_be_bytes()[..], fields.as_bytes()].concat()).await?;
            client.read_to_end(&mut greeting).await.map(drop)
        }
    }
}

async fn connect(tls: &Tls, connector: TlsConnector) -> io::Result<TlsStream<TcpStream>> {
    let mut server = TcpStream::connect((tls.host.as_str(), tls.port)).await?;
    server.set_nodelay(true)?;
    server.write_all(&SSL_REQUEST).await?;
    if server.read_u8().await? != b'S' {
        return Err(io::Error::other("the server does not support TLS"));
    }
    connector.connect(ServerName::try_from(tls.host.clone()).map_err(io::Error::other)?, server).await
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        // A server's self-signed certificate is often its own authority, which a chain could not end in.
        if !self.trusted.contains(certificate) {
            verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, self.algorithms.all)?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
