//! `browserd demo`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::*;

/// Starts a demo that waits for a person, and returns it with the session that it names.
fn start(shell: &Shell) -> (Child, Session) {
    let mut demo = shell.browserd().args(["demo", "--quick"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(demo.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    let link = format!("Watch the tour at {}", shell.daemon.url("/#/sessions/"));
    let id = line.trim().strip_prefix(&link).unwrap_or_else(|| panic!("no link in {line:?}")).into();
    (demo, Session { daemon: shell.daemon.clone(), id })
}

fn wait_for_hand_off(session: &Session, part: &str) {
    wait_until(part, || session.describe()["handoff_message"].as_text().contains(part));
}

fn hand_back(session: &Session) {
    session.act("update_session", json!({"control": "agent"}));
}

#[test]
fn with_no_daemon_the_tour_runs_and_leaves_nothing_behind() {
    let home = tempfile::tempdir().unwrap();
    let mut demo = Daemon::program(home.path());
    // Nothing can listen on port 0.
    demo.env("BROWSERD_PORT", "0").env("BROWSERD_DATA_DIR", home.path().join("data"));
    let said = Ran::of(demo.args(["demo", "--quick", "--wait=1ms", &format!("--chrome-arg={LOOPBACK_ONLY}")])).ok();
    assert_contains(&said, "Watch the tour at http://127.0.0.1:");
    assert_contains(&said, "Munich → Venice");
    assert_eq!(std::fs::read_dir(home.path().join("tmp")).unwrap().count(), 0);
    assert!(!home.path().join("data").exists());
}

#[test]
fn in_a_running_daemon_the_tour_waits_for_the_person_and_an_interrupt_cleans_up() {
    let shell = Shell::new(Daemon::start(&["--warm-sessions=0"]));
    let (mut demo, session) = start(&shell);
    wait_for_hand_off(&session, "start the tour");
    hand_back(&session);
    wait_for_hand_off(&session, "type the code");
    assert_eq!(
        column(&shell.daemon.get("/api/states").ok()["states"], "name"),
        json!([format!("{} booking", session.id)])
    );

    // SAFETY: kill touches no memory, and the id is that of our child, which has not been reaped.
    unsafe { libc::kill(demo.id() as i32, libc::SIGINT) };
    assert!(demo.wait().unwrap().success());
    assert_eq!(shell.daemon.get("/api/sessions").ok()["sessions"], json!([]));
    assert_eq!(shell.daemon.get("/api/states").ok()["states"], json!([]));
}
