//! Serving and calling over TLS.

use std::fs;
use std::net::TcpStream;

use tempfile::TempDir;

use crate::support::*;

/// A folder with `cert.pem` and `key.pem`, as `save` writes them.
fn certificate(save: fn(String) -> String) -> TempDir {
    let (made, folder) = (rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap(), TempDir::new().unwrap());
    fs::write(folder.path().join("cert.pem"), save(made.cert.pem())).unwrap();
    fs::write(folder.path().join("key.pem"), save(made.signing_key.serialize_pem())).unwrap();
    folder
}

fn serve(certificate: &TempDir, key: &TempDir) -> Serve {
    Serve::new()
        .env("BROWSERD_TLS_CERT", certificate.path().join("cert.pem"))
        .env("BROWSERD_TLS_KEY", key.path().join("key.pem"))
}

#[test]
fn a_client_that_trusts_the_certificate_gets_through_and_no_other() {
    let files = certificate(|pem| format!("\u{feff}{}", pem.replace('\n', "\r\n")));
    let shell = Shell::new(serve(&files, &files).start());
    let _stalled_handshake = TcpStream::connect(&shell.daemon.address).unwrap();
    let run = |scheme: &str, trusted: &TempDir| {
        let address = format!("{scheme}://{}", shell.daemon.address);
        Ran::of(shell.browserd().env("BROWSERD_TLS_CA", trusted.path().join("cert.pem")).args([
            "execute_js",
            "1 + 1",
            "--addr",
            &address,
        ]))
    };
    assert_eq!(run("https", &files).ok(), "2");
    assert_contains(run("https", &certificate(|pem| pem)).failure(), "no secure connection");
    assert_contains(run("http", &files).failure(), "did not answer");
}

#[test]
fn files_that_will_not_do_are_named_at_the_start() {
    let (good, other, empty) = (certificate(|pem| pem), certificate(|pem| pem), certificate(|_| String::new()));
    assert_contains(serve(&good, &other).refusal(), "--tls-key does not go with --tls-cert");
    assert_contains(serve(&empty, &good).refusal(), "holds no certificate");
    assert_contains(serve(&good, &empty).refusal(), "holds no private key");
    assert_contains(serve(&TempDir::new().unwrap(), &good).refusal(), "cannot read --tls-cert");
    assert_contains(Serve::new().args(&["--tls-cert", "cert.pem"]).refusal(), "--tls-key");
}
