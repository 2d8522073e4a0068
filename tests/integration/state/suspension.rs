//! Sessions that give up their browser while idle, and come back whole.

use std::sync::Arc;

use crate::state::site::*;
use crate::support::*;

fn drowsy(more: &[&str]) -> Arc<Daemon> {
    Daemon::start(&[&["--suspend-after=1s", "--warm-sessions=0"], more].concat())
}

fn wait_until_suspended(session: &Session) {
    wait_until("it is suspended", || session.describe()["status"] == "suspended");
}

#[test]
fn an_idle_session_comes_back_with_its_login_its_form_and_its_downloads() {
    let form = app_with("<input><a href=/a>A</a><a href=/b>B</a><p style=height:3000px>");
    let site = app().reply("/", form).reply("/a", Reply::attachment("a.txt", "First"));
    let site = site.reply("/b", Reply::attachment("b.txt", "Second"));
    let session = drowsy(&[]).session_with(json!({"timezone": "Asia/Tokyo"}));
    session.visit(&site.url("/"));
    session.store("ada");
    let [first, second] =
        ["text=A", "text=B"].map(|link| session.click(&format!("a >> {link}"))["downloads"][0]["id"].as_text());
    let read = |id: &str| {
        let url = session.daemon.url(&format!("/sessions/{}/downloads/{id}", session.id));
        ureq::Agent::config_builder()
            .proxy(None)
            .build()
            .new_agent()
            .get(url)
            .call()
            .unwrap()
            .body_mut()
            .read_to_string()
            .unwrap()
    };
    session.fill("input", "Half a thought");
    session.js("scrollTo(0, 700)");
    wait_until_suspended(&session);
    assert_eq!(session.daemon.get("/api/pool").ok()["places_used"], 0);

    let script = "[await held(), document.querySelector('input').value, scrollY, new Date().getTimezoneOffset()]";
    let reply = session.act("execute_js", json!({"script": script}));
    assert_eq!(reply["value"], json!([filled("ada"), "Half a thought", 700, -540]));
    assert_contains(&reply["notice"], "had been suspended while idle");
    wait_until_suspended(&session);
    assert_eq!([read(&second), read(&first)], ["Second", "First"]);
}

#[test]
fn the_flow_the_last_events_and_the_results_of_requests_outlast_a_suspension() {
    let site = Site::new()
        .page("/", "<input type=password><button onclick='localStorage[localStorage.length] = 1'>Add</button>");
    let session = drowsy(&[]).session();
    session.visit(&site.url("/"));
    session.fill("input", "correct horse");
    session.act("update_session", json!({"color_scheme": "dark"}));
    session.act("click", json!({"x": 600, "y": 600}));
    let click = json!({"selector": "button", "request_id": "once"});
    let (first, flow) = (session.receipt("click", click.clone()), session.act("export_flow", json!({})));
    assert_contains(&flow["js"], "settings were changed");
    wait_until_suspended(&session);
    assert_eq!(session.receipt("click", click), first);
    assert_eq!(session.act("export_flow", json!({}))["js"], flow["js"]);
    assert_eq!(session.js("localStorage.length"), 1);
    assert!(session.last_events().iter().any(|event| event["text"] == first["summary"]));
}

#[test]
fn the_list_can_leave_out_idle_sessions() {
    let daemon = drowsy(&[]);
    let idle = daemon.session_with(json!({"session_id": "a-idle"}));
    let awaited = daemon.session_with(json!({"session_id": "b-awaited"}));
    awaited.act("start_trace", json!({}));
    wait_until_suspended(&idle);
    let ids = |query: &str| column(&daemon.get(&format!("/api/sessions{query}")).ok()["sessions"], "id");
    assert_eq!((ids(""), ids("?skip_idle=true")), (json!(["a-idle", "b-awaited"]), json!(["b-awaited"])));
}

#[test]
fn routes_and_a_running_har_outlast_a_suspension_and_an_orderly_stop() {
    let site = app();
    let mut session = drowsy(&[]).session();
    session.route(json!({"url": "/api", "body": "mocked"}));
    session.act("start_har", json!({}));
    session.visit(&site.url("/"));
    wait_until_suspended(&session);
    assert_eq!(session.fetch("/api"), "mocked");
    wait_until_suspended(&session);
    session.restart(libc::SIGTERM);
    session.call("stop_har", json!({})).fails("INVALID_ARGUMENT").saying("list_downloads");
    let downloads = session.act("list_downloads", json!({}))["downloads"].take();
    assert_eq!(column(&downloads, "name"), json!(["session.har"]));
    let har = session.daemon.get(&format!("/sessions/{}/downloads/{}", session.id, downloads[0]["id"].as_text())).ok();
    let entries = har["log"]["entries"].as_array().unwrap();
    let mocked = entries.iter().find(|entry| entry["request"]["url"] == site.url("/api")).unwrap();
    assert_eq!(entries[0]["request"]["url"], site.url("/"));
    assert_eq!(mocked["response"]["content"]["text"], "mocked");
}

#[test]
fn a_suspended_session_outlives_the_daemon_and_frees_its_quota() {
    let site = app();
    let mut first = drowsy(&["--tenant-sessions=1"]).session();
    first.visit(&site.url("/"));
    first.store("ada");
    wait_until_suspended(&first);
    let second = first.daemon.session();
    second.act("update_session", json!({"control": "human"}));
    first.call("list_tabs", json!({})).fails("QUOTA_EXCEEDED");
    drop(second);
    first.restart(libc::SIGTERM);
    let reply = first.act("execute_js", json!({"script": "held()"}));
    assert_eq!(reply["value"], filled("ada"));
    assert_contains(&reply["notice"], "had been suspended while idle");
}

#[test]
fn a_session_that_is_attended_is_not_suspended() {
    let daemon = drowsy(&[]);
    let [waiting, watched, recorded] = [(); 3].map(|()| daemon.session());
    waiting.act("update_session", json!({"control": "human"}));
    let events = watched.watch("events");
    recorded.act("start_recording", json!({}));
    // This one is the last to be used, so the others have had longer.
    wait_until_suspended(&daemon.session());
    assert_eq!([&waiting, &watched, &recorded].map(|session| session.describe()["status"].as_text()), ["ready"; 3]);
    waiting.act("update_session", json!({"control": "agent"}));
    wait_until_suspended(&waiting);
    drop(events);
}

#[test]
fn an_expiry_does_not_lift_allowed_hosts_but_closing_does() {
    let daemon = Daemon::start(&["--warm-sessions=0"]);
    let create = |settings| daemon.post("/api/sessions", settings).ok()["allowed_hosts"].take();
    create(json!({"session_id": "kept", "allowed_hosts": ["example.com"], "idle_timeout_ms": 200}));
    wait_until("it has expired", || daemon.get("/api/sessions/kept").status == 404);
    assert_eq!(create(json!({"session_id": "kept"})), json!(["example.com"]));
    assert_contains(
        &daemon.post("/sessions/kept/interact", json!({"action": "list_tabs"})).ok()["notice"],
        "example.com",
    );
    daemon.delete("/api/sessions/kept").ok();
    assert_eq!(create(json!({"session_id": "kept"})), json!([]));
}
