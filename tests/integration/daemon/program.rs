//! The binary as an operator meets it: flags, logs, `doctor`, and attaching to a running Chrome.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::support::*;

/// Whether `doctor` succeeded, and all that it printed. It must leave no files.
fn doctor(adjust: impl FnOnce(&mut Command) -> &mut Command) -> (bool, String) {
    let home = TempDir::new().unwrap();
    let output = adjust(Daemon::program(home.path()).arg("doctor")).output().unwrap();
    assert_eq!(std::fs::read_dir(home.path().join("tmp")).unwrap().count(), 0);
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn broken_chrome(folder: &Path) -> String {
    fake_chrome(folder, "#!/bin/sh\necho 'error while loading shared libraries: libnss3.so' >&2\nexit 127\n")
}

fn fake_chrome(folder: &Path, script: &str) -> String {
    let path = folder.join("chrome");
    // Written by another process: a file that this one has open for writing, even in a forked child, cannot be run.
    assert!(Command::new("sh").args(["-c", r#"printf %s "$0" > "$1""#, script]).arg(&path).status().unwrap().success());
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    format!("--chrome={}", path.display())
}

#[test]
fn doctor_finds_chrome_and_renders_a_page() {
    let (healthy, report) = doctor(|command| command);
    assert!(healthy, "{report}");
    assert_contains(report, "rendered its text");
}

#[test]
fn a_chrome_without_its_sandbox_is_warned_of() {
    let (flag, warning) = ("--chrome-arg=--no-sandbox", "Chrome runs without its sandbox");
    assert_contains(doctor(|command| command.arg(flag)).1, warning);
    assert_contains(Daemon::start(&[flag]).log(), warning);
}

#[test]
fn a_chrome_that_is_too_old_is_refused_by_its_version() {
    let script = r#"#!/usr/bin/env bash
        read -r -d '' <&3; read -r -d '' <&3
        printf '%s\0' '{"id":1,"result":{"product":"Chrome/120.0.1.2","userAgent":""}}' '{"id":2,"result":{}}' >&4
        cat <&3"#;
    let folder = TempDir::new().unwrap();
    let daemon = Daemon::start(&[&fake_chrome(folder.path(), script)]);
    daemon
        .post("/api/sessions", json!({}))
        .fails("BROWSER_UNAVAILABLE")
        .saying("it is Chrome/120.0.1.2, and browserd needs");
}

#[test]
fn doctor_shows_chromes_stderr_and_a_remedy() {
    let folder = TempDir::new().unwrap();
    let (healthy, report) = doctor(|command| command.arg(broken_chrome(folder.path())));
    assert!(!healthy);
    assert_contains(&report, "libnss3.so");
    assert_contains(&report, "To mend it: Chrome lacks a system library");
}

#[test]
#[cfg(target_os = "linux")]
fn doctor_says_how_to_install_a_missing_chrome() {
    let (healthy, report) = doctor(|command| command.env("PATH", "").env_remove("BROWSERD_CHROME"));
    assert!(!healthy);
    assert_contains(report, "apt install");
}

#[test]
fn empty_variables_are_unset_typed_flags_win_and_sizes_need_a_unit() {
    let port = free_ports().to_string();
    let empty = ["BROWSERD_CDP_URL", "BROWSERD_TLS_CERT", "BROWSERD_MAX_SESSIONS", "BROWSERD_ALLOW_FILE_URLS"];
    let serve = empty.iter().fold(Serve::new(), |serve, name| serve.env(name, ""));
    let daemon = serve.env("BROWSERD_PORT", "0").args(&["--listen", &format!("127.0.0.1:{port}")]).start();
    assert_eq!(daemon.address.rsplit(':').next(), Some(port.as_str()));
    assert_contains(Serve::new().args(&["--page-memory", "2048"]).refusal(), "give it a unit");
}

#[test]
fn a_chrome_that_cannot_start_is_reported_and_leaves_no_files() {
    let folder = TempDir::new().unwrap();
    let daemon = Daemon::start(&[&broken_chrome(folder.path())]);
    daemon.post("/api/sessions", json!({})).fails("BROWSER_UNAVAILABLE").saying("libnss3.so");
    daemon.get("/healthz").fails("BROWSER_UNAVAILABLE");
    assert!(daemon.stop(libc::SIGTERM).success());
    assert_eq!(daemon.temporary_files(), Vec::<std::path::PathBuf>::new());
}

#[test]
fn bad_flags_and_a_taken_port_stop_the_daemon_with_advice() {
    let running = Daemon::shared();
    let taken = format!("--port={}", running.address.rsplit(':').next().unwrap());
    for (flag, advice) in [
        (taken.as_str(), "Choose another --port"),
        ("--chrome=/no/such/chrome", "/no/such/chrome"),
        ("--max-sessions=0", "--max-sessions"),
        ("--idle-timeout=soon", "--idle-timeout"),
    ] {
        assert_contains(Serve::new().args(&[flag]).refusal(), advice);
    }
}

#[test]
fn json_logs_carry_the_session_and_correlation_ids() {
    let session = Serve::new().env("BROWSERD_LOG_FORMAT", "json").env("RUST_LOG", "info").start().session();
    session.act("execute_js", json!({"script": "1", "correlation_id": "fine"}));
    session.call("execute_js", json!({"script": "null.x", "correlation_id": "failed"}));
    session.call("click", json!({"selector": "text=", "correlation_id": "refused"}));
    session.call("delete_state", json!({"snapshot_name": "none", "correlation_id": "stateless"}));
    session.act("close_session", json!({"correlation_id": "last"}));
    session.daemon.stop(libc::SIGTERM);
    let lines: Vec<Value> = session.daemon.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let logged = |id: &str| {
        let line = lines.iter().find(|line| line["correlation_id"] == id).unwrap_or(&Value::Null);
        json!([line["session"], line["action"], line["reason"]])
    };
    assert_eq!(logged("fine"), json!([session.id, "execute_js", null]));
    assert_eq!(logged("failed"), json!([session.id, "execute_js", "SCRIPT_FAILED"]));
    assert_eq!(logged("refused"), json!([session.id, "click", "INVALID_SELECTOR"]));
    assert_eq!(logged("stateless"), json!([null, "delete_state", "STATE_NOT_FOUND"]));
    assert_eq!(logged("last"), json!([session.id, "close_session", null]));
}

#[test]
fn a_correlation_id_cannot_forge_a_log_line() {
    let session = Daemon::shared().session();
    session.call("list_tabs", json!({"correlation_id": "a\nFORGED"}));
    assert_lacks(session.daemon.log(), "\nFORGED");
}

#[test]
fn an_attached_chrome_is_used_and_left_running() {
    let mut chrome = OwnChrome::start();
    for _ in 0..2 {
        let daemon = Daemon::start(&["--cdp-url", &chrome.url]);
        let site = Site::new().page("/", "<a href=/file>Get</a>").reply("/file", Reply::attachment("a.txt", "Text"));
        let page = daemon.session().open(site);
        let download = page.click("text=Get")["downloads"][0]["id"].as_text();
        assert_eq!(daemon.get(&format!("/sessions/{}/downloads/{download}", page.id)).body, b"Text");
        assert_eq!((&page.describe()["browser_pid"], column(&page.tabs(), "tab_id")), (&json!(0), json!([1])));
        assert!(daemon.stop(libc::SIGTERM).success());
        assert_eq!(chrome.child.try_wait().unwrap(), None);
    }
}

#[test]
fn attaching_to_what_is_no_chrome_says_how_to_start_one() {
    let site = Site::new();
    let daemon = Daemon::start(&["--cdp-url", &site.other_url("")]);
    daemon.post("/api/sessions", json!({})).fails("BROWSER_UNAVAILABLE").saying("--remote-debugging-port");
}

/// A Chrome that the test runs itself, with a DevTools port.
struct OwnChrome {
    child: Child,
    url: String,
    _profile: TempDir,
}

impl OwnChrome {
    fn start() -> Self {
        let (_, report) = doctor(|command| command);
        let program = report.lines().find_map(|line| line.strip_prefix("ok  found ")).unwrap();
        let profile = TempDir::new().unwrap();
        let mut command = Command::new(program);
        command.args(["--headless", "--no-sandbox", "--remote-debugging-port=0", "--use-mock-keychain", LOOPBACK_ONLY]);
        command.arg(format!("--user-data-dir={}", profile.path().display())).arg("about:blank");
        let child = command
            .env("TMPDIR", profile.path())
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let announced = profile.path().join("DevToolsActivePort");
        let mut chrome = Self { child, url: String::new(), _profile: profile };
        let port = || Some(std::fs::read_to_string(&announced).ok()?.split_once('\n')?.0.to_owned());
        wait_until("Chrome opens its port", || port().is_some());
        chrome.url = format!("http://127.0.0.1:{}", port().unwrap());
        chrome
    }
}

impl Drop for OwnChrome {
    fn drop(&mut self) {
        // SAFETY: killpg touches no memory, and the group is the one that `start` made.
        unsafe { libc::killpg(self.child.id() as i32, libc::SIGKILL) };
        let _ = self.child.wait();
    }
}
