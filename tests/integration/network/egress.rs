//! A session's `allowed_hosts`, and where the pages of a daemon with tokens may connect.

use std::io::Read;
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::support::*;

/// No name is looked up, and WebRTC announces nothing on the local network.
const OFFLINE: [&str; 2] = [
    "--chrome-arg=--host-resolver-rules=MAP *.shop.test 127.0.0.1, MAP inside.test 127.0.0.2, MAP * ~NOTFOUND, \
     EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.*",
    "--chrome-arg=--disable-features=WebRtcHideLocalIpsWithMdns",
];

/// Asks `target` for a path of its own in each way that a page has, and returns when all have ended.
const EVERY_WAY: &str = "
    const ended = thing => new Promise(end => thing.onload = thing.onerror = thing.onclose = thing.onmessage = end);
    const add = (tag, fields) => ended(document.body.appendChild(Object.assign(document.createElement(tag), fields)));
    const events = new EventSource(target + '/events');
    const shared = new SharedWorker('/shared.js?' + target);
    await Promise.allSettled([
        fetch(target + '/fetch'),
        fetch('/redirect?' + target),
        add('img', {src: target + '/image'}),
        add('iframe', {src: target + '/frame'}),
        add('link', {rel: 'prefetch', href: target + '/prefetch'}),
        ended(events).then(() => events.close()),
        ended(new WebSocket(target.replace('http', 'ws') + '/socket')),
        ended(new Worker('/worker.js?' + target)),
        ended(shared.port),
        navigator.serviceWorker.register('/service.js?' + target).then(() => navigator.serviceWorker.ready),
    ]);";
const WAYS: [&str; 10] =
    ["/fetch", "/redirected", "/image", "/frame", "/prefetch", "/events", "/socket", "/worker", "/shared", "/service"];

fn site_with_every_way() -> Site {
    let script = |text: &str| {
        let ask = "const ask = path => fetch(location.search.slice(1) + path).catch(() => {});";
        Reply::of("text/javascript", format!("{ask}{text}"))
    };
    Site::new()
        .page("/", "<body>")
        .route("/redirect", |request| Reply::redirect(&(request.target.replace("/redirect?", "") + "/redirected")))
        .reply("/worker.js", script("ask('/worker').then(() => postMessage(0))"))
        .reply("/shared.js", script("onconnect = event => ask('/shared').then(() => event.ports[0].postMessage(0))"))
        .reply("/service.js", script("oninstall = event => event.waitUntil(ask('/service'))"))
}

#[track_caller]
fn try_every_way(page: &Page, target: &str) {
    page.js(&format!("const target = '{target}'; {EVERY_WAY}"));
}

fn shared(slot: &Mutex<Weak<Daemon>>, serve: impl FnOnce() -> Serve) -> Arc<Daemon> {
    let mut slot = slot.lock();
    let daemon = slot.upgrade().unwrap_or_else(|| serve().args(&OFFLINE).start());
    *slot = Arc::downgrade(&daemon);
    daemon
}

/// A daemon without tokens.
pub fn open_daemon() -> Arc<Daemon> {
    static SLOT: Mutex<Weak<Daemon>> = Mutex::new(Weak::new());
    shared(&SLOT, || Serve::new().args(&["--warm-sessions=0"]))
}

/// Its pages may reach 127.0.0.1, and not 127.0.0.2.
pub fn guarded_daemon() -> Arc<Daemon> {
    static SLOT: Mutex<Weak<Daemon>> = Mutex::new(Weak::new());
    shared(&SLOT, || Serve::new().token("sesame").env("BROWSERD_ALLOW_NETWORK", "127.0.0.3, 127.0.0.1/32"))
}

fn kept_to(hosts: &[&str]) -> Session {
    open_daemon().session_with(json!({"allowed_hosts": hosts}))
}

#[track_caller]
pub fn go(session: &Session, url: &str) -> Answer {
    session.call("navigate", json!({"url": url}))
}

/// A port that should hear nothing.
pub struct Tripwire(TcpListener);

impl Tripwire {
    pub fn at(address: &str) -> Self {
        let listener = TcpListener::bind((address, 0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn url(&self, host: &str) -> String {
        format!("http://{host}:{}", self.0.local_addr().unwrap().port())
    }

    pub fn is_untouched(&self) -> bool {
        self.0.accept().is_err()
    }
}

#[test]
fn allowed_hosts_hold_for_every_way_to_ask() {
    for (hosts, expected) in [(&["localhost", "127.0.0.1"][..], &WAYS[..]), (&["localhost"], &[])] {
        let page = kept_to(hosts).open(site_with_every_way());
        try_every_way(&page, &page.site.other_url(""));
        let arrived: Vec<_> = WAYS.into_iter().filter(|path| !page.site.requests(path).is_empty()).collect();
        assert_eq!(arrived, expected);
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it has no 127.0.0.2")]
fn the_daemons_rule_holds_for_every_way_to_ask_after_the_name_is_resolved() {
    let (inside, page) = (Tripwire::at("127.0.0.2"), guarded_daemon().session().open(site_with_every_way()));
    try_every_way(&page, &inside.url("inside.test"));
    for host in ["inside.test", "127.0.0.2", "[::ffff:127.0.0.2]", "0x7f.2"] {
        go(&page, &inside.url(host)).fails("HOST_NOT_ALLOWED").saying("--allow-network 127.0.0.2/32");
    }
    assert!(inside.is_untouched());
}

#[test]
fn a_refused_navigation_names_the_host_and_the_setting() {
    let page = kept_to(&["localhost"]).open(Site::new().page("/", "").reply("/out", Reply::redirect("$OTHER/away")));
    let away = page.site.other_url("/away");
    go(&page, &away).fails("HOST_NOT_ALLOWED").saying("allowed_hosts (localhost)").with_input("not_sent");
    assert_eq!(page.describe()["url"], page.site.url("/"));
    for (action, url) in [("new_tab", away), ("new_tab", page.site.url("/out")), ("navigate", page.site.url("/out"))] {
        let refused = page.call(action, json!({"url": url})).fails("HOST_NOT_ALLOWED");
        refused.saying(&format!("{} is not among", page.site.other_url("").replace("http://", "")));
    }
    assert_eq!(page.describe()["tab_count"], 1);
    assert!(page.site.requests("/away").is_empty());
}

#[test]
fn a_receipt_tells_of_a_refused_link_popup_download_request_or_socket() {
    let html = "<a id=link href=$OTHER/away>a</a> <a id=popup href=$OTHER/away target=_blank>b</a>
        <a id=download href=/out download>c</a> <button id=fetch onclick=\"fetch('$OTHER/away').catch(() => {})\">d</button>
        <a id=page href=/images>e</a>";
    let site = Site::new().page("/", html).page("/images", "<img src=$OTHER/away>");
    let page = kept_to(&["localhost"]).open(site.reply("/out", Reply::redirect("$OTHER/away")));
    for selector in ["#fetch", "#page", "#link", "#popup"] {
        page.go("/");
        let receipt = page.receipt("click", json!({"selector": selector, "settle": true}));
        assert_contains(&receipt["summary"], "HOST_NOT_ALLOWED: 127.0.0.1:");
    }
    page.go("/");
    page.click("#download");
    let socket = format!("await new Promise(end => new WebSocket('{}').onclose = end)", page.site.other_url("/away"));
    let receipt = page.receipt("execute_js", json!({"script": socket}));
    assert_contains(&receipt["failed_requests"][0]["failure"], "allowed_hosts");
    let failed = page.act("list_requests", json!({"failed_only": true}));
    assert_contains(&failed["requests"][0]["failure"], "HOST_NOT_ALLOWED: 127.0.0.1:");
    assert!(page.site.requests("/away").is_empty());
}

#[test]
fn ordinary_failures_read_as_they_do_without_a_rule() {
    let site = Site::new().reply("/", Reply::hang_up());
    // Bound and not listening, so that the port stays ours.
    let closed = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None).unwrap();
    closed.bind(&std::net::SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let closed = format!("http://{}/", closed.local_addr().unwrap().as_socket().unwrap());
    let sessions = [open_daemon().session(), kept_to(&["*"])];
    for (url, code) in [
        ("http://unknown.invalid/", "ERR_NAME_NOT_RESOLVED"),
        (&closed, "ERR_CONNECTION_REFUSED"),
        (&site.url("/"), "ERR_EMPTY_RESPONSE"),
    ] {
        sessions.iter().for_each(|session| drop(go(session, url).fails("NAVIGATION_FAILED").saying(code)));
    }
}

#[test]
fn names_under_localhost_and_wildcards_lead_where_they_would() {
    let site = Site::new().page("/", "<title>Here</title>");
    let session = guarded_daemon().session_with(json!({"allowed_hosts": ["*.localhost", "HTTP://A.Shop.Test./x"]}));
    assert_eq!(session.describe()["allowed_hosts"], json!(["*.localhost", "a.shop.test"]));
    let url = |host| site.url("/").replace("localhost", host);
    assert_eq!(["app.localhost", "a.shop.test"].map(|host| go(&session, &url(host)).ok()["title"].take()), ["Here"; 2]);
    go(&session, &url("b.shop.test")).fails("HOST_NOT_ALLOWED");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it has no 127.0.0.2")]
fn allowed_hosts_do_not_widen_the_daemons_rule() {
    let inside = Tripwire::at("127.0.0.2");
    let session = guarded_daemon().session_with(json!({"allowed_hosts": ["127.0.0.2"]}));
    go(&session, &inside.url("127.0.0.2")).fails("HOST_NOT_ALLOWED").saying("--allow-network");
}

#[test]
fn no_page_reaches_the_daemons_own_port() {
    let session = guarded_daemon().session();
    for host in ["127.0.0.1", "localhost", "own.shop.test", "0.0.0.0"] {
        let url = session.daemon.url("/healthz").replace("127.0.0.1", host);
        go(&session, &url).fails("HOST_NOT_ALLOWED").saying("the daemon itself");
    }
}

#[test]
fn bad_rules_are_refused_at_once() {
    let answer = open_daemon().post("/api/sessions", json!({"allowed_hosts": ["exa*.com"]}));
    answer.fails("INVALID_ARGUMENT").saying("*.example.com");
    assert_contains(Serve::new().args(&["--allow-network=10.0.0.0/40"]).refusal(), "is not a network");
}

#[test]
fn a_page_under_a_rule_sends_no_udp() {
    const SEND: &str = "
        const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:' + target}]});
        peer.createDataChannel('');
        await peer.setLocalDescription();
        const gathered = new Promise(end => {
            (peer.onicegatheringstatechange = () => peer.iceGatheringState == 'complete' && end())();
        });
        window.ended = Promise.allSettled([gathered, new WebTransport('https://' + target).ready]);";
    let send = |session: Session| {
        let (socket, page) = (UdpSocket::bind("127.0.0.1:0").unwrap(), session.open(Site::new().page("/", "")));
        page.js(&format!("const target = '{}'; {SEND} return 0", socket.local_addr().unwrap()));
        socket.set_nonblocking(true).unwrap();
        (socket, page)
    };
    let (socket, _free) = send(open_daemon().session());
    let (mut packet, mut is_stun) = ([0; 2000], Vec::new());
    wait_until("both reach the socket without a rule", || {
        is_stun.extend(socket.recv(&mut packet).ok().map(|_| packet[0] == 0));
        is_stun.contains(&true) && is_stun.contains(&false)
    });
    for session in [kept_to(&["localhost"]), guarded_daemon().session()] {
        let (socket, page) = send(session);
        page.js("await ended; return 0");
        assert!(socket.recv(&mut packet).is_err());
    }
}

#[test]
fn webrtc_over_tcp_reaches_only_allowed_hosts() {
    let (allowed, refused) = (Tripwire::at("127.0.0.1"), Tripwire::at("127.0.0.1"));
    let page = kept_to(&["localhost"]).open(Site::new().page("/", ""));
    let call = |url: String| {
        let server = url.replace("http://", "turn:") + "?transport=tcp";
        format!(
            "window.peer = new RTCPeerConnection({{iceServers: [{{urls: '{server}', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel(''); await peer.setLocalDescription()"
        )
    };
    page.js(&call(refused.url("127.0.0.1")));
    page.wait_for_js("peer.iceGatheringState == 'complete'");
    page.js(&call(allowed.url("localhost")));
    wait_until("the allowed server is reached", || !allowed.is_untouched());
    assert!(refused.is_untouched());
}

#[test]
fn a_saved_login_headers_and_credentials_work_under_a_rule() {
    let site = Site::new().page("/", "").route("/private", |request| match request.header("authorization") {
        Some(_) => Reply::html("<title>Welcome</title>"),
        None => Reply::text("").status(401).header("www-authenticate", "Basic realm=x"),
    });
    let first = guarded_daemon().session().open(site);
    first.js("document.cookie = 'login=1'; localStorage.name = 'Ada'");
    go(&first, &first.site.other_url("/")).ok();
    first.js("localStorage.name = 'Elsewhere'");
    first.act("save_state", json!({"snapshot_name": first.id}));
    let origins = [first.site.url("")];
    let session = first.daemon.session_with(json!({
        "snapshot_name": first.id, "allowed_hosts": ["localhost"],
        "headers": [{"name": "X-Key", "value": "k1", "origins": origins}],
        "http_credentials": [{"username": "ada", "password": "secret", "origins": origins}],
    }));
    assert_eq!(go(&session, &first.site.url("/private")).ok()["title"], "Welcome");
    let request = first.site.requests("/private").pop().unwrap();
    assert_eq!([request.header("cookie"), request.header("x-key")], [Some("login=1"), Some("k1")]);
    assert_eq!(session.js("localStorage.name"), "Ada");
    assert_contains(
        session.act("load_state", json!({"snapshot_name": first.id, "include_url": true})),
        "allowed_hosts",
    );
    assert_eq!(first.site.requests("/").len(), 2);
}

#[test]
fn forks_and_recovered_sessions_keep_their_hosts() {
    let daemon = Daemon::start(&["--warm-sessions=0"]);
    let page = daemon.session_with(json!({"allowed_hosts": ["localhost"]})).open(Site::new().page("/", ""));
    let fork = page.act("fork_session", json!({}))["sessions"][0]["id"].as_text();
    let fork = Session { daemon: daemon.clone(), id: fork };
    let asks = format!("await fetch('{}').catch(() => {{}})", page.site.other_url("/away"));
    assert_contains(&fork.receipt("execute_js", json!({"script": asks}))["summary"], "HOST_NOT_ALLOWED");
    daemon.stop(libc::SIGTERM);
    let revived = Session { daemon: daemon.successor().args(&["--warm-sessions=0"]).start(), id: page.id.clone() };
    assert_contains(&revived.receipt("execute_js", json!({"script": asks}))["summary"], "HOST_NOT_ALLOWED");
    assert!(page.site.requests("/away").is_empty());
}

#[test]
fn connections_end_with_their_session() {
    let server = Tripwire::at("127.0.0.1");
    let page = kept_to(&["localhost"]).open(Site::new().page("/", ""));
    page.js(&format!("void fetch('{}')", server.url("localhost")));
    let mut connection: Option<TcpStream> = None;
    wait_until("the page connects", || {
        connection = server.0.accept().ok().map(|(stream, _)| stream);
        connection.is_some()
    });
    let mut connection = connection.unwrap();
    connection.set_nonblocking(false).unwrap();
    connection.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();
    drop(page);
    connection.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
#[cfg(feature = "mcp")]
fn a_model_cannot_shed_its_sessions_hosts() {
    let (daemon, site) = (Daemon::start(&["--warm-sessions=0"]), Site::new().page("/", ""));
    let _own = daemon.session_with(json!({"session_id": "default", "allowed_hosts": ["localhost"]}));
    let free = daemon.session();
    let interact = |arguments: Value| {
        let headers = [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
        let params = json!({"name": "interact", "arguments": arguments});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
        daemon.request("POST", "/mcp", &headers, body.as_bytes()).ok()["result"]["content"][0]["text"].as_text()
    };
    assert_lacks(interact(json!({"action": "close_session"})), "HOST_NOT_ALLOWED");
    assert_contains(interact(json!({"action": "create_session", "session_id": "made"})), "only localhost");
    let away = site.other_url("/");
    for step in [
        json!({"action": "create_session", "allowed_hosts": ["*"]}),
        json!({"action": "create_session", "proxy": {"server": away}}),
        json!({"action": "navigate", "url": away}),
        json!({"action": "navigate", "url": away, "session_id": "made"}),
        json!({"action": "navigate", "url": away, "session_id": "new"}),
        json!({"action": "navigate", "url": away, "session_id": free.id}),
    ] {
        assert_contains(interact(step), "HOST_NOT_ALLOWED");
    }
    assert!(site.requests("/").is_empty());
}
