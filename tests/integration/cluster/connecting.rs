//! A node's connection to PostgreSQL: its TLS, and a pooler in between.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::*;

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn each_sslmode_checks_what_psql_checks() {
    let (postgres, folder, key) = (Postgres::new(), tempfile::tempdir().unwrap(), KeyPair::generate().unwrap());
    // This address leads to this machine too, but is not known to.
    let elsewhere = postgres.url.replace("127.0.0.1", "0.0.0.0");
    assert_contains(postgres.node().env("BROWSERD_STORE", &elsewhere).refusal(), "needs verified TLS");

    let (right, wrong) = (authority("right"), authority("wrong"));
    let certificate = CertificateParams::new(["localhost".into()]).unwrap().signed_by(&key, &right).unwrap();
    postgres.restart_with_tls(&certificate.pem(), &key.serialize_pem());
    for (name, pem) in [("right", right.pem()), ("wrong", wrong.pem()), ("own", certificate.pem())] {
        fs::write(folder.path().join(name), pem).unwrap();
    }
    let by_name = postgres.url.replace("127.0.0.1", "localhost");
    for (url, mode, authority, connects) in [
        (&postgres.url, "require", "wrong", false),
        (&postgres.url, "require", "right", true),
        (&postgres.url, "verify-ca", "wrong", false),
        (&postgres.url, "verify-ca", "right", true),
        (&postgres.url, "verify-ca", "own", true),
        (&postgres.url, "verify-full", "right", false),
        (&by_name, "verify-full", "wrong", false),
        (&by_name, "verify-full", "right", true),
    ] {
        let url = format!("{url}?sslmode={mode}&sslrootcert={}", folder.path().join(authority).display());
        // That the system trusts the server's authority must not count once the URL names its own.
        let node = postgres.node().env("BROWSERD_STORE", &url).env("SSL_CERT_FILE", folder.path().join("right"));
        match connects {
            true => assert_eq!(node.start().get("/api/states").ok()["states"], json!([]), "{mode} {authority}"),
            false => assert_contains(node.refusal(), "certificate"),
        }
    }
    assert_contains(postgres.node().env("BROWSERD_STORE", &elsewhere).refusal(), "needs verified TLS");
}

#[test]
#[ignore = "needs PostgreSQL and HAProxy"]
fn a_node_works_through_pgbouncer() {
    let (postgres, folder, port) = (Postgres::new(), tempfile::tempdir().unwrap(), free_ports());
    let mut url = url::Url::parse(&postgres.url).unwrap();
    let mut pooler = Command::new(CLUSTER_SCRIPT);
    pooler.arg("pgbouncer").arg(folder.path()).args([port, url.port().unwrap()].map(|port| port.to_string()));
    pooler.env("PGPASSWORD", url.password().unwrap());
    let pooler = Daemon::in_front(pooler, format!("127.0.0.1:{port}"));
    wait_until("PgBouncer listens", || TcpStream::connect(&pooler.address).is_ok());
    url.set_port(Some(port)).unwrap();
    let node = postgres.node().env("BROWSERD_STORE", format!("{url}?connect_timeout=10")).start();
    node.wait_until_healthy();
    node.session().save("pooled");
    assert_eq!(node.state_names(), json!(["pooled"]));
}

#[test]
fn connect_timeout_ends_the_wait_for_a_silent_server() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://{}/app?connect_timeout=", silent.local_addr().unwrap());
    assert_contains(Serve::new().env("BROWSERD_STORE", format!("{url}1")).refusal(), "it does not answer");
    assert_contains(Serve::new().env("BROWSERD_STORE", format!("{url}soon")).refusal(), "no number of seconds");
}
