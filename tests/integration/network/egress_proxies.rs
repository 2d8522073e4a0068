//! A session's own `proxy` under egress rules.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use crate::network::egress::{Tripwire, go, guarded_daemon, open_daemon};
use crate::support::*;

/// `ada:secret`
const ADA: &str = "Basic YWRhOnNlY3JldA==";

fn read_head(stream: &mut impl BufRead) -> Option<String> {
    let lines: Vec<_> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    (!lines.is_empty()).then(|| lines.join("|"))
}

/// Answers each request with a page whose text is `said` and that request's head.
fn echo(stream: impl Read + Write, said: &str) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let body = format!("{said}|{}", read_head(&mut stream)?);
        let head = format!("HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\ncontent-length: {}\r\n\r\n", body.len());
        stream.get_mut().write_all((head + &body).as_bytes()).and_then(|()| stream.get_mut().flush()).ok()?;
    }
}

/// Returns its port.
fn server(serve: impl Fn(std::net::TcpStream) -> Option<()> + Send + Clone + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            std::thread::spawn(move || serve(stream));
        }
    });
    port
}

/// A certificate for localhost in PEM, and the settings of a server that has it.
#[allow(deprecated, reason = "ring builds with no more than a C compiler, and a test needs no post-quantum keys")]
fn tls() -> (String, Arc<rustls::ServerConfig>) {
    let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    let builder = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let pem = format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", base64(made.cert.der()));
    (pem, Arc::new(builder.with_single_cert(vec![made.cert.der().clone()], key).unwrap()))
}

fn secured(config: &Arc<rustls::ServerConfig>, stream: std::net::TcpStream) -> impl Read + Write + use<> {
    rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream)
}

#[test]
fn an_http_proxy_gets_its_login_and_only_the_allowed_hosts() {
    let direct = Site::new().page("/", "<title>Direct</title>");
    let proxy = Site::new().route("http://shop.invalid/", |request| match request.header("proxy-authorization") {
        Some(ADA) => Reply::html(&format!("<title>Through</title>{}", String::from_utf8_lossy(&request.body))),
        _ => Reply::text("").status(407).header("proxy-authenticate", "Basic realm=x"),
    });
    let proxy = proxy.reply("http://shop.invalid/out", Reply::redirect("http://other.invalid/"));
    let settings =
        json!({"server": proxy.other_url(""), "username": "ada", "password": "secret", "bypass": ["local*"]});
    let session =
        open_daemon().session_with(json!({"proxy": settings, "allowed_hosts": ["shop.invalid", "localhost"]}));
    assert_eq!(go(&session, "http://shop.invalid/").ok()["title"], "Through");
    assert_contains(session.js("(await fetch('/', {method: 'POST', body: 'an order'})).text()"), "an order");
    go(&session, "http://shop.invalid/out").fails("HOST_NOT_ALLOWED").saying("other.invalid");
    assert!(proxy.requests("http://other.invalid/").is_empty());
    go(&session, "https://shop.invalid/").fails("NAVIGATION_FAILED").saying("ERR_TUNNEL_CONNECTION_FAILED");
    assert_eq!(go(&session, &direct.url("/")).ok()["title"], "Direct");
    assert_eq!(direct.request("/").header("proxy-authorization"), None);
}

#[test]
fn https_goes_through_a_tunnel() {
    let (_, config) = tls();
    let port = server(move |mut stream| {
        let connect = read_head(&mut BufReader::new(&stream))?;
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
        echo(secured(&config, stream), &connect)
    });
    let proxy = json!({"server": format!("127.0.0.1:{port}"), "username": "ada", "password": "secret"});
    let session = guarded_daemon().session_with(json!({"proxy": proxy, "ignore_https_errors": true}));
    go(&session, "https://shop.invalid/cart").ok();
    let heard =
        format!("CONNECT shop.invalid:443 HTTP/1.1|Host: shop.invalid:443|Proxy-Authorization: {ADA}|GET /cart ");
    assert_contains(session.text("body"), &heard);
}

#[test]
fn an_https_proxy_needs_a_trusted_certificate() {
    let ((pem, trusted), (_, unknown)) = (tls(), tls());
    let mut roots = tempfile::NamedTempFile::new().unwrap();
    roots.write_all(pem.as_bytes()).unwrap();
    let daemon = Serve::new().env("SSL_CERT_FILE", roots.path()).args(&["--warm-sessions=0"]).start();
    let [trusting, doubting] = [trusted, unknown].map(|config| {
        let port = server(move |stream| echo(secured(&config, stream), ""));
        daemon.session_with(json!({"proxy": {"server": format!("https://localhost:{port}")}, "allowed_hosts": ["*"]}))
    });
    for url in ["http://shop.invalid:81/first", "http://shop.invalid:81/second"] {
        go(&trusting, url).ok();
        assert_contains(trusting.text("body"), &format!("GET {url} "));
    }
    go(&doubting, "http://shop.invalid/").fails("NAVIGATION_FAILED").saying("ERR_PROXY_CERTIFICATE_INVALID");
}

#[test]
fn socks_proxies_carry_a_session() {
    let five = server(|mut stream| {
        stream.read_exact(&mut [0; 3]).and_then(|()| stream.write_all(&[5, 0])).ok()?;
        let mut request = [0; 7 + "a.shop.test".len()];
        stream.read_exact(&mut request).and_then(|()| stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])).ok()?;
        echo(stream, &String::from_utf8_lossy(&request[5..16]))
    });
    let four = server(|mut stream| {
        let mut request = [0; 9];
        stream.read_exact(&mut request).and_then(|()| stream.write_all(&[0, 0x5a, 0, 0, 0, 0, 0, 0])).ok()?;
        echo(stream, &format!("{:?}", &request[2..8]))
    });
    for (server, heard) in [
        (format!("socks5://127.0.0.1:{five}"), "a.shop.test|GET / "),
        (format!("socks4://127.0.0.1:{four}"), "[0, 80, 127, 0, 0, 1]|GET / "),
    ] {
        let session = guarded_daemon().session_with(json!({"proxy": {"server": server}}));
        go(&session, "http://a.shop.test/").ok();
        assert_contains(session.text("body"), heard);
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it has no 127.0.0.2")]
fn a_proxy_and_the_addresses_behind_it_must_pass_the_daemons_rule() {
    let (daemon, inside, outside) = (guarded_daemon(), Tripwire::at("127.0.0.2"), Tripwire::at("127.0.0.1"));
    let with = |server: String| json!({"proxy": {"server": server}});
    daemon.post("/api/sessions", with(inside.url("127.0.0.2"))).fails("HOST_NOT_ALLOWED").saying("proxy.server");
    daemon.post("/api/sessions", with(daemon.url(""))).fails("HOST_NOT_ALLOWED").saying("the daemon itself");
    let by_name = daemon.session_with(with(inside.url("inside.test")));
    go(&by_name, "http://shop.invalid/").fails("HOST_NOT_ALLOWED").saying("the session's proxy inside.test:");
    go(&daemon.session_with(with(outside.url("127.0.0.1"))), &inside.url("127.0.0.2")).fails("HOST_NOT_ALLOWED");
    assert!(inside.is_untouched() && outside.is_untouched());
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_cannot_use_anothers_gate() {
    let daemon = Serve::new().args(&["--warm-sessions=0"]).start();
    let _free = daemon.session();
    assert_eq!(gates_of(&daemon), Vec::<String>::new());
    let first = daemon.session_with(json!({"allowed_hosts": ["*"]}));
    let [gate] = &gates_of(&daemon)[..] else { panic!("one session has one gate") };
    for hosts in [json!([]), json!(["*"])] {
        let settings = json!({"proxy": {"server": format!("socks5://{gate}")}, "allowed_hosts": hosts});
        daemon.post("/api/sessions", settings).fails("HOST_NOT_ALLOWED").saying("the daemon itself");
    }
    drop(first);
    wait_until("the gate has closed", || gates_of(&daemon).is_empty());
}

/// Where the daemon listens, other than on its own address.
#[cfg(target_os = "linux")]
fn gates_of(daemon: &Daemon) -> Vec<String> {
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", daemon.pid)).unwrap().flatten();
    let sockets: Vec<_> = descriptors.filter_map(|entry| std::fs::read_link(entry.path()).ok()).collect();
    let table = std::fs::read_to_string("/proc/net/tcp").unwrap();
    let rows = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter(|row| row[3] == "0A" && sockets.contains(&format!("socket:[{}]", row[9]).into()))
        .map(|row| format!("127.0.0.1:{}", u16::from_str_radix(&row[1][9..], 16).unwrap()))
        .filter(|address| *address != daemon.address)
        .collect()
}
