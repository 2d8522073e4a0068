//! A session's headers, credentials, proxy and certificate checks.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use crate::support::*;

/// `ada:secret`
const ADA: &str = "Basic YWRhOnNlY3JldA==";

fn with_key(site: Site) -> Page {
    let header = json!({"name": "X-Key", "value": "k1", "origins": [site.url("")]});
    Daemon::shared().session_with(json!({"headers": [header]})).open(site)
}

#[track_caller]
fn key_sent_to(page: &Page, path: &str) -> bool {
    page.site.request(path).header("x-key") == Some("k1")
}

fn guarded_site() -> Site {
    Site::new().page("/", "").route("/private", |request| match request.header("authorization") {
        Some(ADA) => Reply::html("<title>Welcome</title>"),
        _ => Reply::html("<title>Denied</title>").status(401).header("www-authenticate", "Basic realm=x"),
    })
}

fn with_password(password: &str) -> Page {
    let site = guarded_site();
    let login = json!({"username": "ada", "password": password, "origins": [site.url("")]});
    Daemon::shared().session_with(json!({"http_credentials": [login]})).open(site)
}

#[test]
fn a_header_goes_to_its_origin_from_everywhere_and_to_no_other() {
    let html = "<img src=/image><img src=$OTHER/foreign><iframe src=$OTHER/frame></iframe>\
        <a href=/popup target=_blank>Go</a>
        <script>document.cookie = 'c=1'; fetch('/fetch', {method: 'POST', body: 'b'}); \
        new Worker('/worker.js')</script>";
    let site = Site::new().page("/", html).page("/frame", "<img src=$SITE/from-frame>");
    let page = with_key(site.reply("/worker.js", Reply::of("text/javascript", "fetch('/from-worker')")));
    page.click("a");
    let paths = ["/", "/image", "/fetch", "/from-frame", "/from-worker", "/popup", "/foreign", "/frame"];
    let sent: Vec<_> = paths.into_iter().filter(|path| key_sent_to(&page, path)).collect();
    assert_eq!(sent, paths[..6]);
    let fetched = page.site.request("/fetch");
    assert_eq!((&*fetched.method, fetched.header("cookie"), &fetched.body[..]), ("POST", Some("c=1"), &b"b"[..]));
}

#[test]
fn a_header_goes_with_the_requests_of_a_service_worker() {
    let worker = "oninstall = event => event.waitUntil(fetch('/from-worker'))";
    let site = Site::new().page("/", "<script>navigator.serviceWorker.register('/sw.js')</script>");
    let page = with_key(site.reply("/sw.js", Reply::of("text/javascript", worker)));
    assert_eq!([key_sent_to(&page, "/sw.js"), key_sent_to(&page, "/from-worker")], [true; 2]);
}

#[test]
fn a_header_does_not_follow_a_redirect_to_another_origin() {
    let site = Site::new().page("/", "<img src=/image>").reply("/image", Reply::redirect("$OTHER/image-away"));
    let page =
        with_key(site.reply("/out", Reply::redirect("$OTHER/away")).reply("/away", Reply::redirect("$SITE/back")));
    page.go("/out");
    let sent = ["/out", "/away", "/back", "/image", "/image-away"].map(|path| key_sent_to(&page, path));
    assert_eq!(sent, [true, false, true, true, false]);
}

#[test]
fn a_header_does_not_pass_to_the_next_session() {
    drop(with_key(Site::new().page("/", "")));
    assert!(!key_sent_to(&Page::with(""), "/"));
}

#[test]
fn credentials_answer_their_own_origin_only() {
    let page = with_password("secret");
    assert_eq!(page.go("/private")["title"], "Welcome");
    assert_eq!(page.act("navigate", json!({"url": page.site.other_url("/private")}))["http_status"], 401);
    assert_eq!(page.site.requests("/private").last().unwrap().header("authorization"), None);
    assert_lacks(page.describe(), "\"secret\"");
}

#[test]
fn wrong_or_missing_credentials_give_a_401() {
    for page in [with_password("wrong"), Page::open(guarded_site())] {
        assert_eq!(page.go("/private")["http_status"], 401);
    }
}

#[test]
fn a_proxy_carries_its_sessions_requests_and_gets_its_login() {
    let proxy = Site::new().route("http://shop.invalid/", |request| match request.header("proxy-authorization") {
        Some(ADA) => Reply::html("<title>Through the proxy</title>"),
        _ => Reply::text("").status(407).header("proxy-authenticate", "Basic realm=x"),
    });
    let settings =
        json!({"server": proxy.other_url(""), "username": "ada", "password": "secret", "bypass": ["direct.invalid"]});
    let session = Daemon::shared().session_with(json!({"proxy": settings}));
    assert_eq!(session.act("navigate", json!({"url": "http://shop.invalid/"}))["title"], "Through the proxy");
    session.call("navigate", json!({"url": "http://direct.invalid/"})).fails("NAVIGATION_FAILED");
    session.daemon.session().call("navigate", json!({"url": "http://shop.invalid/"})).fails("NAVIGATION_FAILED");
}

#[test]
fn a_proxy_is_used_for_loopback_too() {
    let site = Site::new().page("/", "<title>Direct</title>");
    let proxy = Site::new().page(&site.url("/"), "<title>Through the proxy</title>");
    let page = Daemon::shared().session_with(json!({"proxy": {"server": proxy.other_url("")}})).open(site);
    assert_eq!(page.js("document.title"), "Through the proxy");
}

#[test]
fn a_bad_certificate_stops_only_sessions_that_do_not_ignore_it() {
    let (daemon, url) = (Daemon::shared(), self_signed_server());
    let lenient = daemon.session_with(json!({"ignore_https_errors": true}));
    assert_eq!(lenient.act("navigate", json!({"url": url}))["title"], "Secure");
    assert_eq!(lenient.receipt("execute_js", json!({"script": "void window.open('/popup')"}))["title"], "Secure");
    daemon.session().call("navigate", json!({"url": url})).fails("NAVIGATION_FAILED").saying("ignore_https_errors");
}

#[allow(deprecated, reason = "ring builds with no more than a C compiler, and a test needs no post-quantum keys")]
fn self_signed_server() -> String {
    let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    let builder = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = builder
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.der().clone()], key);
    let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("https://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream);
            std::thread::spawn(move || {
                BufReader::new(&mut stream).lines().map_while(Result::ok).find(String::is_empty)?;
                let head = "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: 21\r\nconnection: close";
                write!(stream, "{head}\r\n\r\n<title>Secure</title>").and_then(|()| stream.flush()).ok()
            });
        }
    });
    url
}
