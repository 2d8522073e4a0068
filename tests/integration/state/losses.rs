//! What a crash or a stop must not cost a session, and what a recovery must not do.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use browserd::proto::{Options, ReadDownloadRequest};
use futures_util::TryStreamExt;

use crate::state::site::*;
use crate::support::*;

#[test]
fn a_cookie_that_a_worker_or_a_download_gets_is_kept() {
    let setting = |reply: Reply, name: &str| reply.header("set-cookie", &format!("token=from-{name}; HttpOnly"));
    let script = |source: &str| Reply::of("text/javascript", source);
    for (name, start, ask) in [
        ("worker", "new Worker('/worker.js')", "w.postMessage(1)"),
        ("shared", "new SharedWorker('/shared.js')", "w.port.postMessage(1)"),
        (
            "service",
            "(navigator.serviceWorker.register('/worker.js'), (await navigator.serviceWorker.ready).active)",
            "w.postMessage(1)",
        ),
        ("download", "Object.assign(document.createElement('a'), {href: '/rotate', download: 'a'})", "w.click()"),
    ] {
        let site = app().reply("/rotate", setting(Reply::text("").held(), name));
        let site = site.reply("/worker.js", script("onmessage = () => fetch('/rotate')"));
        let site =
            site.reply("/shared.js", script("onconnect = event => event.ports[0].onmessage = () => fetch('/rotate')"));
        let mut session = session_at(&site);
        session.js(&format!("window.w = {start}; {ask}; document.cookie = 'before=all-else'"));
        session.daemon.wait_until_kept("all-else");
        site.request("/rotate");
        site.release("/rotate");
        session.daemon.wait_until_kept(&format!("from-{name}"));
        session.restart(libc::SIGKILL);
        assert_contains(session.cookies_sent(), &format!("token=from-{name}"));
    }
}

#[test]
fn cookies_wait_for_no_storage_and_the_notice_tells_the_lag() {
    let site = app();
    let mut session = session_at(&site);
    session.store("old");
    session.daemon.wait_until_all_kept("old");
    // No capture can read the database while this transaction lasts.
    session
        .js("await put('new'); const store = (await database('app')).transaction('kv', 'readwrite').objectStore('kv');
         (function hold() { store.get('k').onsuccess = hold })(); document.cookie = 'c=newest'");
    session.daemon.wait_until_kept("newest");
    session.daemon.wait_until_kept("\"storage_lag_seconds\":3");
    session.restart(libc::SIGKILL);
    let reply = session.act("execute_js", json!({"script": "document.cookie"}));
    assert_eq!(reply["value"], "c=newest");
    assert_contains(&reply["notice"], "its storage and tabs as of ");
}

#[test]
fn a_person_keeps_control_through_a_restart() {
    let mut session = session_at(&app());
    session.act("update_session", json!({"control": "human", "handoff_message": "Enter the code"}));
    session.restart(libc::SIGTERM);
    let described = session.describe();
    assert_eq!(json!([described["control"], described["handoff_message"]]), json!(["human", "Enter the code"]));
    session.call("click", json!({"selector": "button"})).fails("CONTROL_PAUSED");
    session.act("update_session", json!({"control": "agent"}));
    session.restart(libc::SIGTERM);
    assert_eq!(session.describe()["control"], "agent");
}

#[test]
fn a_recovery_names_each_page_that_it_loaded_with_its_status() {
    for death in Death::ALL {
        let visits = AtomicU32::new(0);
        let site = app()
            .route("/once", move |_| app_with("").status(if visits.fetch_add(1, SeqCst) == 0 { 200 } else { 410 }));
        let mut session = session_at(&site);
        session.visit(&site.url("/once"));
        session.daemon.wait_until_kept("/once");
        death.strike(&mut session, &site);
        assert_contains(&session.act("look", json!({}))["notice"], &format!("({}) answered 410", site.url("/once")));
    }
}

#[test]
fn a_crash_during_a_post_is_an_error() {
    let site = app().reply("/", app_with("<form method=post action=/pay><input type=submit></form>"));
    let site = site.reply("/pay", Reply::text("Paid").held());
    let session = session_at(&site);
    let renderers = Process::of(session.daemon.pid).unwrap().renderers();
    let paying = session.during("click", json!({"selector": "[type=submit]"}), || {
        site.request("/pay");
        renderers.iter().for_each(Process::kill);
    });
    paying.fails("BROWSER_CRASHED").with_input("sent");
}

#[test]
fn a_recording_stops_after_its_renderers_have_died() {
    let site = app();
    let mut session = session_at(&site);
    session.act("start_recording", json!({}));
    Death::Renderer.strike(&mut session, &site);
    session.click("button");
    assert!(session.act("stop_recording", json!({"timeout_ms": 15_000}))["duration_ms"].as_u64() > Some(0));
}

#[test]
fn a_call_that_is_cancelled_before_it_has_acted_never_acts() {
    let page = Page::with("");
    let click = json!({"action": "click", "selector": "button", "timeout_ms": 600_000});
    for (id, mut call) in
        [("one", click.clone()), ("two", json!({"action": "batch", "steps": [click], "timeout_ms": 600_000}))]
    {
        call["request_id"] = id.into();
        let stream = page.begin(&call);
        wait_until("it waits for the button", || page.describe()["status"] == "busy");
        drop(stream);
        // If the click still waited, this would wait behind it.
        page.js("window.paid = 0; document.body.innerHTML = '<button onclick=paid++>Pay</button>'");
        assert_eq!(page.js("paid"), 0);
        page.daemon.post(&format!("/sessions/{}/interact", page.id), call).ok();
        assert_eq!(page.js("document.body.innerHTML = ''; paid"), 1);
    }
}

#[test]
fn reads_push_out_no_request_id_that_has_acted() {
    let site = app();
    let session = session_at(&site);
    let count = || session.act("execute_js", json!({"script": "window.n = (window.n ?? 0) + 1", "request_id": "pay"}));
    count();
    let reads: Vec<_> =
        (0..300).map(|number| json!({"action": "list_tabs", "request_id": format!("read{number}")})).collect();
    session.act("batch", json!({"steps": reads}));
    assert_eq!(json!([count()["value"], session.js("n")]), json!([1, 1]));
}

#[test]
fn a_repeat_does_not_close_import_or_delete_again() {
    let daemon = Daemon::start(&["--warm-sessions=0"]);
    let session = daemon.session();
    let state = |name: &str| json!([{"name": name, "value": "1", "domain": "a.test"}]).to_string();
    let import = json!({"snapshot_name": "s", "content": state("first"), "request_id": "import"});
    let delete = json!({"snapshot_name": "s", "request_id": "delete"});
    for (action, parameters) in [("import_state", import), ("delete_state", delete)] {
        session.act(action, parameters.clone());
        daemon.import("s", &*state("second")).ok();
        session.act(action, parameters);
        assert_eq!(daemon.export("s", "browserd")["cookies"][0]["name"], "second");
    }
    let close =
        || daemon.post("/sessions/again/interact", json!({"action": "close_session", "request_id": "close"})).ok();
    for _ in 0..2 {
        daemon.post("/api/sessions", json!({"session_id": "again"})).ok();
        close();
    }
    daemon.get("/api/sessions/again").ok();
}

#[test]
fn an_import_takes_half_an_emoji_and_puppeteers_partition_key() {
    let (daemon, name) = (Daemon::shared(), fresh_name());
    let file = r#"{"cookies": [{"name": "a", "value": "1", "domain": "a.test", "secure": true,
                                "partitionKey": {"sourceOrigin": "https://b.test", "hasCrossSiteAncestor": true}}],
                   "origins": [{"origin": "https://a.test", "localStorage": [{"name": "so \ud83d", "value": "draft"}]}]}"#;
    assert_contains(&daemon.import(&name, file).ok()["contents"]["notes"], "U+FFFD");
    let state = daemon.export(&name, "browserd");
    assert_eq!(state["cookies"][0]["partition"]["top_level_site"], "https://b.test");
    assert_eq!(state["origins"]["https://a.test"]["local_storage"]["so \u{fffd}"], "draft");
}

#[test]
fn downloads_and_a_running_recording_outlast_an_orderly_stop() {
    let large: Vec<u8> = (0..9 << 20).map(|at: u32| (at % 251) as u8).collect();
    let site = app()
        .reply("/large", Reply::attachment("large", large.clone()))
        .reply("/small", Reply::attachment("small", "kept"));
    let mut session = session_at(&site);
    let read = |session: &Session, id: &Value| {
        session.daemon.get(&format!("/sessions/{}/downloads/{}", session.id, id.as_text())).body
    };
    let ids = ["/large", "/small"].map(|path| session.visit(&site.url(path))["receipt"]["downloads"][0]["id"].take());
    ids.iter().for_each(|id| drop(read(&session, id)));
    session.act("start_recording", json!({}));
    // The second stop finds them in the store still.
    session.restart(libc::SIGTERM);
    session.restart(libc::SIGTERM);
    assert!(read(&session, &ids[0]) == large);
    let stopped = session.act("stop_recording", json!({}));
    assert_contains(&stopped["notice"], "Its recording ended when the daemon stopped");
    assert_eq!((&stopped["truncated"], &bytes(&stopped["video"])[..4]), (&json!(true), &b"\x1a\x45\xdf\xa3"[..]));
    session.restart(libc::SIGTERM);
    assert_eq!(
        column(&session.act("list_downloads", json!({}))["downloads"], "name"),
        json!(["large", "small", "recording.webm"])
    );
    assert_eq!(read(&session, &ids[1]), b"kept");
}

#[tokio::test]
async fn read_download_waits_for_one_that_starts_late_and_never_gives_the_last_again() {
    let html =
        "<a href=/first>First</a><button onclick=\"fetch('/gate').then(() => location = '/second')\">Late</button>";
    let site = Site::new().page("/", html).reply("/first", Reply::attachment("first.csv", "1"));
    let page = Page::open(site.reply("/second", Reply::attachment("second.csv", "2")));
    let client = browserd::Client::connect(&page.daemon.address).await.unwrap();
    let read = async |timeout_ms| {
        let options = Some(Options { timeout_ms, ..Default::default() });
        let request = ReadDownloadRequest { session_id: page.id.clone(), options, ..Default::default() };
        client.stream(request).await?.map_ok(|piece| piece.data).try_concat().await
    };
    let id = page.click("a")["downloads"][0]["id"].as_text();
    assert_eq!([read(30_000).await.unwrap(), read(30_000).await.unwrap()], [b"1"; 2]);
    page.click("button");
    assert_contains(read(200).await.unwrap_err().to_string(), &format!("Earlier ones: \"first.csv\" ({id})"));
    let (second, ()) = tokio::join!(read(30_000), async { page.site.release("/gate") });
    assert_eq!(second.unwrap(), b"2");
}

#[test]
fn a_tab_that_is_busy_outside_any_script_can_be_left() {
    let site = app();
    let session = session_at(&site);
    session.store("ada");
    let costly = format!("//*{}[@none]{}", "[//*".repeat(20), "]".repeat(20));
    session.briefly("click", json!({"selector": costly})).fails("TIMED_OUT");
    let reply = session.visit(&site.url("/?again"));
    assert_contains(&reply["receipt"], "its process was ended");
    assert_lacks(&reply, "was stopped");
    assert_eq!(session.held(), filled("ada"));
}
