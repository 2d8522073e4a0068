//! TLS for the connections that the daemon makes itself.

use std::sync::Arc;

use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier, crypto};

use crate::error::Result;
use crate::locations::read_pem;

/// The certificates that a daemon's own is checked against, if `BROWSERD_TLS_CA` names any.
pub fn chosen_authority() -> Result<Option<String>> {
    let path = std::env::var_os("BROWSERD_TLS_CA").filter(|path| !path.is_empty());
    path.map(|path| read_pem("BROWSERD_TLS_CA", path.as_ref())).transpose()
}

/// Trusts these certificates in PEM form, or else those of the system.
pub fn connector(authority: Option<&str>) -> TlsConnector {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match authority {
        Some(pem) => CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect(),
        None => rustls_native_certs::load_native_certs().certs,
    });
    Arc::new(client_builder().with_root_certificates(roots).with_no_client_auth()).into()
}

#[allow(deprecated, reason = "ring has no post-quantum keys, but builds with no more than a C compiler")]
pub fn client_builder() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    let builder = ClientConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
    builder.with_safe_default_protocol_versions().expect("ring has the default versions")
}
