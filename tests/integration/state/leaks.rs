//! What must not reach another session, another user or a reply.

use std::net::UdpSocket;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::state::site::*;
use crate::support::*;

const PASSWORD: &str = "tr0ub4dor-and-3";

#[test]
fn no_page_reaches_its_own_daemon() {
    let daemon = Daemon::start(&["--warm-sessions=0"]);
    let port = daemon.address.rsplit(':').next().unwrap();
    for settings in [json!({}), json!({"allowed_hosts": ["127.0.0.1", "localhost", "*.localhost"]})] {
        let session = daemon.session_with(settings);
        for host in ["127.0.0.1", "localhost", "a.localhost"] {
            let own = format!("http://{host}:{port}/healthz");
            let site = app().reply("/away", Reply::redirect(&own));
            session.call("navigate", json!({"url": own})).fails("HOST_NOT_ALLOWED").saying("the daemon itself");
            assert_ne!(session.call("navigate", json!({"url": site.url("/away")})).status, 200, "{own}");
            session.visit(&site.url("/"));
            let fetched = format!("fetch('{own}', {{mode: 'no-cors'}}).then(() => 'answered', () => 'failed')");
            assert_eq!(session.js(&fetched), "failed");
        }
    }
}

#[test]
fn a_request_that_a_browser_marks_as_foreign_is_refused_but_for_a_link_to_the_dashboard() {
    let daemon = Daemon::shared();
    let get =
        |path, site, dest| daemon.request("GET", path, &[("sec-fetch-site", site), ("sec-fetch-dest", dest)], b"");
    for site in ["cross-site", "same-site"] {
        for (path, dest) in [("/api/sessions", "document"), ("/sessions/default/thumbnail", "image"), ("/", "iframe")] {
            get(path, site, dest).fails("ORIGIN_NOT_ALLOWED");
        }
        assert_eq!(get("/", site, "document").status, 200);
    }
    get("/api/sessions", "same-origin", "empty").ok();
}

#[test]
#[ignore = "it needs root, to call as another user"]
fn another_user_of_the_machine_needs_a_token() {
    const NOBODY: u32 = 65_534;
    let get = |daemon: &Daemon, path: &str| {
        let mut curl = Command::new("curl");
        curl.args([
            "-qs",
            "--noproxy",
            "*",
            "-H",
            "Authorization: Bearer sesame",
            "-w",
            " %{http_code}",
            &daemon.url(path),
        ]);
        String::from_utf8(curl.uid(NOBODY).output().unwrap().stdout).unwrap()
    };
    let open = Daemon::shared();
    open.wait_until_healthy();
    let refusal = get(&open, "/api/states");
    assert!(refusal.ends_with(" 401") && refusal.contains("browserd token create"), "{refusal}");
    assert!(get(&open, "/healthz").ends_with(" 200"));
    assert!(get(&Serve::new().token("sesame").start(), "/api/states").ends_with(" 200"));
}

#[test]
fn load_state_leaves_nothing_of_the_last_user_in_caches_or_files() {
    let site = app().route("/me", |request| Reply::text(request.header("cookie").unwrap_or_default()).cacheable());
    let (session, name) = (Daemon::shared().session(), fresh_name());
    session.visit(&site.url("/"));
    session.store("bo");
    session.save(&name);
    session.store("ada");
    session.js("await (await caches.open('mail')).add('/me');
         await (await navigator.storage.getDirectory()).getFileHandle('notes', {create: true}); 1");
    let found = "[await (await fetch('/me')).text(), await caches.keys(),
                  await Array.fromAsync((await navigator.storage.getDirectory()).keys())]";
    assert_eq!(session.js(found), json!(["c=ada-cookie", ["mail"], ["notes"]]));
    session.load(&name, true);
    assert_eq!(session.js(found), json!(["c=bo-cookie", [], []]));
}

#[test]
fn a_password_in_an_address_stays_masked_wherever_the_tab_goes() {
    let site = app().reply("/", app_with("<form><input type=password name=pw></form>"));
    let mut session = Daemon::start(&["--warm-sessions=0"]).session();
    session.visit(&site.url("/"));
    session.fill("input", PASSWORD);
    session.press("Enter");
    session.save("in");
    session.restart(libc::SIGTERM);
    let other = session.daemon.session();
    assert_lacks(other.load("in", true), PASSWORD);
    for listed in [session.tabs(), other.tabs(), other.act("list_states", json!({}))] {
        assert_contains(&listed, "?pw=***");
    }
}

#[test]
fn a_password_that_the_page_logs_is_masked_but_the_pages_own_words_are_not() {
    let page = Page::with(
        "<p>Ask the admin</p><input type=password id=p>
         <button onclick=\"console.error('administrator denied:', p.value); alert(`no ${p.value}!`); throw Error(p.value)\">",
    );
    page.fill("input", "admin");
    let receipt = page.click("button");
    assert_eq!(receipt["console_errors"], json!(["administrator denied: ***", "Uncaught Error: ***"]));
    assert_eq!(receipt["dialogs"][0]["text"], "no ***!");
    assert_eq!(page.act("list_console", json!({}))["messages"][0]["text"], "administrator denied: ***");
    assert_eq!(json!([page.text("p"), page.value("input")]), json!(["Ask the admin", "admin"]));
    assert_lacks(json!(page.last_events()).to_string().replace("administrator", ""), "admin");
}

#[test]
fn a_declared_secret_is_in_no_scripts_result_and_no_list_of_states() {
    let site = Site::new().page("/", "<input oninput='document.title = location.hash = value'>");
    let secrets = json!([{"name": "key", "value": PASSWORD, "origins": [site.url("")]}]);
    let page = Daemon::start(&["--warm-sessions=0"]).session_with(json!({"secrets": secrets})).open(site);
    page.fill("input", "{{key}}");
    assert_eq!(page.js("({[document.title]: [document.title]})"), json!({"{{key}}": ["{{key}}"]}));
    page.save("in");
    assert_lacks(page.daemon.get("/api/states").ok(), PASSWORD);
}

#[test]
fn a_service_worker_of_the_last_user_ends_with_load_state() {
    let worker =
        "oninstall = () => skipWaiting(); onfetch = event => event.respondWith(new Response('cached for ada'))";
    let (page, name) = (Page::open(app().reply("/sw.js", Reply::of("text/javascript", worker))), fresh_name());
    page.save(&name);
    page.js("await navigator.serviceWorker.register('/sw.js'); await navigator.serviceWorker.ready; 1");
    page.go("/");
    assert_eq!(page.text("body"), "cached for ada");
    page.load(&name, true);
    assert_eq!(page.text("h1"), "App");
}

#[test]
fn webrtc_does_not_go_around_a_sessions_proxy() {
    let site = app();
    let proxy = Site::new().page(&site.url("/"), "");
    let sends_directly = |settings: Value| {
        let (stun, session) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Daemon::shared().session_with(settings));
        stun.set_nonblocking(true).unwrap();
        session.visit(&site.url("/"));
        session.js(&format!(
            "window.peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{}'}}]}});
             peer.createDataChannel(''); await peer.setLocalDescription()",
            stun.local_addr().unwrap()
        ));
        let mut has_sent = false;
        wait_until("WebRTC has tried all its ways", || {
            let is_complete = session.js("peer.iceGatheringState") == "complete";
            has_sent = stun.recv(&mut [0; 100]).is_ok();
            has_sent || is_complete
        });
        has_sent
    };
    assert!(!sends_directly(json!({"proxy": {"server": proxy.other_url("")}})));
    assert!(sends_directly(json!({})));
}
