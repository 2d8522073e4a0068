//! The data folder: what lasts in it, who can read it, and what is gone from it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use crate::state::site::*;
use crate::support::*;

const KEY: &str = "BROWSERD_STATE_KEY";

#[track_caller]
fn assert_wrong_key(answer: Answer) {
    assert_eq!((answer.status, answer.json["reason"].as_text()), (422, "WRONG_STATE_KEY".into()), "{}", answer.json);
    answer.saying(KEY);
}

#[test]
fn an_acknowledged_save_survives_a_kill_in_files_that_are_private() {
    let page = Daemon::start(&[]).session().open(app());
    page.store("ada");
    let saved = page.save("login");
    page.daemon.stop(libc::SIGKILL);
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&page.daemon.data_dir()), 0o700);
    for entry in fs::read_dir(page.daemon.data_dir()).unwrap().flatten() {
        assert_eq!(mode(&entry.path()), 0o600, "{entry:?}");
    }
    let next = page.daemon.successor().start();
    assert_eq!(next.on_states("list_states", json!({})).ok()["states"], json!([saved["state"]]));
    assert_eq!(next.session_from("login", &page.site.url("/")).held(), filled("ada"));
}

#[test]
fn an_empty_folder_is_made_private() {
    let folder = tempfile::TempDir::new().unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    let _daemon = Serve::new().env("BROWSERD_DATA_DIR", folder.path()).start();
    assert_eq!(fs::metadata(&folder).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_kill_in_the_middle_of_a_save_leaves_a_whole_state() {
    let (mut daemon, site) = (Daemon::start(&[]), app());
    for round in 0..3 {
        let session = daemon.session();
        session.visit(&site.url("/"));
        let (url, acknowledged) = (daemon.url(&format!("/sessions/{}/interact", session.id)), AtomicUsize::new(0));
        let log_size = || fs::metadata(daemon.data_dir().join("browserd.db-wal")).map_or(0, |log| log.len());
        std::thread::scope(|scope| {
            let saving = scope.spawn(|| {
                for number in 1..200 {
                    let script = format!("localStorage.a = localStorage.z = '{number} '.repeat(2e5); 0");
                    try_post(&url, &json!({"action": "execute_js", "script": script, "timeout_ms": 30_000}))?;
                    let reply = try_post(&url, &json!({"action": "save_state", "snapshot_name": "big"}))?;
                    assert_eq!(reply["success"], true, "{reply}");
                    acknowledged.store(number, SeqCst);
                }
                Some(())
            });
            wait_until("a write is under way", || {
                saving.is_finished()
                    || (acknowledged.load(SeqCst) > round && (daemon.store.is_some() || log_size() > 0))
            });
            daemon.stop(libc::SIGKILL);
        });
        daemon = daemon.successor().start();
        let items = daemon.export("big", "browserd")["origins"][site.url("")]["local_storage"].take();
        let is_save = |number: usize| ["a", "z"].iter().all(|key| items[key] == format!("{number} ").repeat(200_000));
        assert!(is_save(acknowledged.load(SeqCst)) || is_save(acknowledged.load(SeqCst) + 1));
    }
}

#[test]
fn with_a_key_nothing_is_readable_and_a_wrong_key_destroys_nothing() {
    let (site, daemon) = (app(), Serve::new().env(KEY, "right").start());
    let secret = json!({"name": "pin", "value": "ada-secret", "origins": [site.url("")]});
    let mut session = daemon.session_with(json!({"secrets": [secret]}));
    session.visit(&site.url("/?ada-query"));
    session.act("execute_js", json!({"script": "await fill('ada'); return 'ada-result'", "request_id": "r"}));
    session.save("login");
    daemon.stop(libc::SIGTERM);
    assert!(!daemon.has_on_disk("ada-"));

    for key in ["wrong", ""] {
        session.daemon = daemon.successor().env(KEY, key).start();
        let batch = json!({"steps": [{"action": "back"}], "request_id": "under the wrong key"});
        assert_wrong_key(session.call("batch", batch));
        let (wrong, login) = (&session.daemon, json!({"snapshot_name": "login"}));
        assert_wrong_key(wrong.on_states("export_state", login.clone()));
        assert_wrong_key(wrong.post("/api/sessions", login.clone()));
        assert_wrong_key(session.call("get_text", json!({"selector": "h1"})));
        for action in ["load_state", "save_state"] {
            assert_wrong_key(wrong.session().call(action, login.clone()));
        }
        let listed = wrong.on_states("list_states", json!({})).ok();
        assert_eq!(column(&listed["states"], "name"), json!(["login"]));
        assert_contains(&listed["notice"], KEY);
        wrong.stop(libc::SIGTERM);
    }
    session.daemon = daemon.successor().env(KEY, "right").start();
    assert_eq!(session.held(), filled("ada"));
    assert_eq!(session.daemon.session_from("login", &site.url("/")).held(), filled("ada"));
}

#[test]
fn a_wrong_key_does_not_shorten_a_sessions_life() {
    let daemon = Serve::new().env(KEY, "right").start();
    let mut session = daemon.session_with(json!({"idle_timeout_ms": 3_600_000}));
    daemon.stop(libc::SIGTERM);
    session.daemon = daemon.successor().env(KEY, "wrong").args(&["--idle-timeout", "1ms"]).start();
    assert_wrong_key(session.call("list_tabs", json!({})));
    session.daemon.stop(libc::SIGTERM);
    session.daemon = daemon.successor().env(KEY, "right").start();
    session.act("list_tabs", json!({}));
}

#[test]
fn daemons_of_one_folder_get_their_own_sessions_back_in_any_order() {
    let in_sqlite = |serve: Serve, port: u16| serve.env("BROWSERD_STORE", "").env("BROWSERD_PORT", port.to_string());
    let port = free_ports();
    let first = in_sqlite(Serve::new(), port).start();
    let second = in_sqlite(first.successor(), port + 1).start();
    let sessions = [first.session(), second.session()];
    first.stop(libc::SIGTERM);
    second.stop(libc::SIGTERM);
    let second = in_sqlite(first.successor(), port + 1).start();
    let first = in_sqlite(first.successor(), port).start();
    let listed = [first, second].map(|daemon| column(&daemon.get("/api/sessions").ok()["sessions"], "id"));
    assert_eq!(listed, sessions.each_ref().map(|session| json!([session.id])));
}

#[test]
fn a_state_from_before_the_key_still_opens() {
    let daemon = Daemon::start(&[]);
    daemon.import("old", "localhost\tFALSE\t/\tFALSE\t0\ta\tb").ok();
    daemon.stop(libc::SIGTERM);
    let next = daemon.successor().env(KEY, "new").start();
    assert_eq!(column(&next.export("old", "browserd")["cookies"], "value"), json!(["b"]));
}

/// The file is as the first release wrote it, but for the session's expiry. It must open for good, so never change it.
#[test]
fn a_store_of_version_5_opens_whole() {
    let folder = tempfile::TempDir::new().unwrap();
    fs::write(folder.path().join("browserd.db"), include_bytes!("../../states/store-5.db")).unwrap();
    let serve = Serve::new().env("BROWSERD_STORE", "").env("BROWSERD_DATA_DIR", folder.path()).env(KEY, "release-1");
    let token = "bd_b0220695060249018ecfa52a0978cd736a36c6518fb54b3d9812a2710b309019".into();
    let tenant = Tenant { daemon: serve.start(), token };
    let act = |action: &str, parameters: Value| tenant.call("kept", action, parameters).ok();

    let repeat = act("execute_js", json!({"script": "document.title += \" once\"", "request_id": "r"}));
    assert_eq!(repeat["value"], "Kept once");
    let page = act("execute_js", json!({"script": "[document.title += ' v1-secret', navigator.language]"}));
    assert_eq!(json!([page["receipt"]["title"], page["value"][1]]), json!(["Kept {{pin}}", "de-DE"]));
    assert_eq!(act("run_flow", json!({"path": "greet", "args": {"who": "Ada"}}))["value"], "Hello Ada");
    act("save_state", json!({"snapshot_name": "now"}));
    for name in ["login", "now"] {
        let content = act("export_state", json!({"snapshot_name": name}))["content"].take();
        for text in ["v1-cookie", "v1-local", "v1-record"] {
            assert_contains(&content, text);
        }
    }
}

#[test]
#[ignore = "it needs the PostgreSQL of `make check-postgres`"]
fn a_postgresql_store_of_version_1_opens_whole() {
    let site = app();
    let mut session = Daemon::start(&[]).session();
    session.visit(&site.url("/"));
    session.store("ada");
    session.save("login");
    session.daemon.stop(libc::SIGTERM);
    // What is left is all that the first release wrote, whose captures had the only cookies.
    let undoing = [
        "DROP TABLE cookie_jars",
        "DROP TABLE downloads",
        "ALTER TABLE sessions DROP is_idle",
        "DELETE FROM _sqlx_migrations WHERE version > 1",
    ];
    undoing.into_iter().for_each(|statement| drop(query(session.daemon.store.as_ref().unwrap(), statement)));
    session.daemon = session.daemon.successor().start();
    assert_eq!(session.held(), filled("ada"));
    assert_contains(session.daemon.export("login", "browserd"), "ada-cookie");
}

#[test]
fn a_damaged_store_is_named_and_left_as_it_is() {
    let in_sqlite = |serve: Serve| serve.env("BROWSERD_STORE", "");
    let daemon = in_sqlite(Serve::new()).start();
    daemon.stop(libc::SIGTERM);
    let (path, rubbish) = (daemon.data_dir().join("browserd.db"), "rubbish ".repeat(1000));
    fs::write(&path, &rubbish).unwrap();
    assert_contains(in_sqlite(daemon.successor()).refusal(), path.to_str().unwrap());
    assert_eq!(fs::read_to_string(path).unwrap(), rubbish);
}

#[test]
fn a_closed_session_and_a_deleted_state_leave_nothing() {
    let page = Daemon::start(&[]).session().open(app());
    page.act("execute_js", json!({"script": "await fill('ada'); return 'ada-result'", "request_id": "r"}));
    page.daemon.wait_until_all_kept("ada");
    page.save("login");
    page.daemon.on_states("delete_state", json!({"snapshot_name": "login"})).ok();
    page.act("close_session", json!({}));
    assert_eq!([page.daemon.has_on_disk("ada-"), page.daemon.has_on_disk(&page.id)], [false; 2]);
    page.daemon.stop(libc::SIGKILL);
    assert_eq!(page.daemon.successor().start().get("/api/sessions").ok()["sessions"], json!([]));
}

#[test]
fn a_session_closed_while_suspended_leaves_nothing_to_the_next_of_its_id() {
    let (site, mut session) = (app(), Daemon::start(&[]).session());
    session.visit(&site.url("/"));
    session.store("ada");
    session.restart(libc::SIGTERM);
    session.act("close_session", json!({}));
    assert_eq!((session.daemon.has_on_disk("ada-"), site.requests("/").len()), (false, 1));
    session.daemon.post("/api/sessions", json!({"session_id": session.id})).ok();
    session.restart(libc::SIGKILL);
    session.visit(&site.url("/"));
    assert_eq!(session.held(), nothing());
}

#[test]
fn an_expired_session_leaves_nothing_also_across_a_restart() {
    let mut daemon = Daemon::start(&[]);
    daemon.import("login", "localhost\tFALSE\t/\tFALSE\t0\tc\tada-cookie").ok();
    let brief = json!({"snapshot_name": "login", "idle_timeout_ms": 1500});
    let first = daemon.session_with(brief.clone());
    wait_until("the session is gone", || !daemon.has_on_disk(&first.id));
    let second = daemon.session_with(brief);
    daemon.on_states("delete_state", json!({"snapshot_name": "login"})).ok();
    daemon.stop(libc::SIGKILL);
    daemon = daemon.successor().start();
    wait_until("all is gone", || !daemon.has_on_disk(&second.id) && !daemon.has_on_disk("ada-"));
    assert_eq!(daemon.get("/api/sessions").ok()["sessions"], json!([]));
}
