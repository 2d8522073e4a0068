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
    assert_eq!(lenient.js("await navigator.serviceWorker.register('/sw.js'); 'registered'"), "registered");
    lenient.act("close_tab", json!({}));
    lenient.js("document.body.innerHTML = '<a href=/file download>Get</a>'");
    let id = lenient.click("a")["downloads"][0]["id"].as_text();
    assert_eq!(daemon.get(&format!("/sessions/{}/downloads/{id}", lenient.id)).body, b"<title>Secure</title>");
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
                let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
                let is_script = lines.take_while(|line| !line.is_empty()).collect::<String>().contains("/sw.js HTTP");
                let (kind, body) = if is_script { ("javascript", "") } else { ("html", "<title>Secure</title>") };
                let head = format!("content-type: text/{kind}\r\ncontent-length: {}\r\nconnection: close", body.len());
                write!(stream, "HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}").and_then(|()| stream.flush()).ok()
            });
        }
    });
    url
}

#[test]
fn the_locale_the_user_agent_and_headers_reach_every_worker() {
    let report = |name: &str| {
        format!(
            "new WebSocket(location.origin.replace('http', 'ws') + '/{name}-socket');
             fetch('/{name}?' + [navigator.language, navigator.userAgent, new Intl.NumberFormat().format(1.5)]);"
        )
    };
    let start =
        "new Worker('/dedicated.js'); new SharedWorker('/shared.js'); navigator.serviceWorker.register('/service.js');";
    let mut site = Site::new().page("/", &format!("<script>{}{start}</script>", report("page")));
    for name in ["dedicated", "nested", "shared", "service"] {
        let nested = if name == "dedicated" { "new Worker('/nested.js')" } else { "" };
        site = site.reply(&format!("/{name}.js"), Reply::of("text/javascript", report(name) + nested));
    }
    let header = json!({"name": "X-Key", "value": "k1", "origins": [site.url("")]});
    let settings = json!({"locale": "de-DE", "user_agent": "Mine/1", "headers": [header]});
    let page = Page::blank_with(site, settings);
    assert_contains(&page.go("/")["receipt"]["notes"], "without the header X-Key");
    for name in ["page", "dedicated", "nested", "shared", "service"] {
        assert_eq!(page.site.request(&format!("/{name}")).target, format!("/{name}?de-DE,Mine/1,1,5"));
        assert!(key_sent_to(&page, &format!("/{name}")), "{name}");
        for suffix in ["", "-socket", ".js"].into_iter().filter(|suffix| name != "page" || *suffix != ".js") {
            let request = page.site.request(&format!("/{name}{suffix}"));
            assert_eq!(
                ["user-agent", "accept-language"].map(|name| request.header(name)),
                [Some("Mine/1"), Some("de-DE")],
                "{name}{suffix}"
            );
        }
    }
}

#[test]
fn a_locale_leaves_the_client_hints_as_they_are() {
    let hints = |settings: Value| {
        let page = Daemon::shared().session_with(settings).open(Site::new().page("/", "<img src=/image>"));
        (page.js("navigator.userAgentData.brands"), page.site.request("/image").header("sec-ch-ua").map(String::from))
    };
    let plain = hints(json!({}));
    assert_contains(&plain.0, "Chromium");
    assert_eq!(hints(json!({"locale": "de-DE"})), plain);
}
