//! Pages that flood, download or eat memory without end, beside a session in the same Chrome.

use std::path::Path;
use std::sync::Arc;

use crate::support::*;

const MIB: u64 = 1 << 20;
/// Leaves even from a script that never yields.
const BEACON: &str = "const request = new XMLHttpRequest(); request.open('GET', '/far', false); request.send();";

/// A session for the page to misbehave in, and its neighbour.
fn neighbours(args: &[&str], site: Site) -> (Page, Session) {
    neighbours_in(&Daemon::start(&[&["--warm-sessions=0"], args].concat()), site)
}

fn neighbours_in(daemon: &Arc<Daemon>, site: Site) -> (Page, Session) {
    let (page, other) = (daemon.session().open(site.page("/", "<h1>Calm</h1>")), daemon.session());
    assert_eq!(page.describe()["browser_pid"], other.describe()["browser_pid"]);
    other.js("window.kept = 1");
    (page, other)
}

/// Returns once the script has begun.
fn unleash(page: &Page, script: &str) {
    page.js(&format!("fetch('/gate').then(() => fetch('/begun')).then(() => {{ {script} }}); 0"));
    page.site.release("/gate");
    page.site.request("/begun");
}

#[track_caller]
fn assert_unharmed(other: &Session) {
    let reply = other.act("execute_js", json!({"script": "kept", "timeout_ms": WAIT_TIMEOUT.as_millis()}));
    assert_eq!(json!([reply["value"], reply["notice"]]), json!([1, ""]));
    assert!(Process::of(other.daemon.pid).unwrap().bytes("RssAnon") < 100 * MIB);
}

/// Runs `step` until the page has sent the beacon `/far`, or has been stopped.
fn neighbour_survives(step: &str, far: u32) {
    let (page, other) = neighbours(&[], Site::new());
    unleash(&page, &format!("for (let i = 0; ; i++) {{ if (i == {far}) {{ {BEACON} }} {step} }}"));
    wait_until("the flood is under way", || {
        assert_unharmed(&other);
        !page.site.requests("/far").is_empty() || page.daemon.log().contains("flooded")
    });
    assert!(page.describe()["tab_count"].as_u64().unwrap() <= 50);
    drop(page);
    assert_unharmed(&other);
}

#[test]
fn endless_console_messages_spare_the_neighbour() {
    neighbour_survives("console.error('again', i)", 30_000);
}

#[test]
fn endless_requests_spare_the_neighbour() {
    neighbour_survives("fetch('data:,' + i)", 3000);
}

#[test]
fn endless_dialogs_spare_the_neighbour() {
    neighbour_survives("alert(i)", 200);
}

#[test]
fn endless_frames_spare_the_neighbour() {
    neighbour_survives("document.body.appendChild(document.createElement('iframe')).remove()", 100);
}

#[test]
fn endless_storage_writes_spare_the_neighbour() {
    neighbour_survives("localStorage.a = sessionStorage.a = i", 5000);
}

#[test]
fn endless_history_entries_spare_the_neighbour() {
    neighbour_survives("history.pushState(0, '', '#' + i)", 1000);
}

#[test]
fn endless_tabs_spare_the_neighbour() {
    neighbour_survives("open()", 55);
}

#[test]
fn a_tab_that_holds_up_its_chrome_is_stopped_and_the_second_time_closed() {
    let relay = Relay::start(Serve::new().args(&["--warm-sessions=0"]));
    let (page, other) = neighbours_in(&relay.daemon, Site::new());
    let flood = |round: usize| {
        let gate = format!("/gate{round}");
        page.site.replace(&gate, Reply::text("").held());
        let logging = "for (let i = 0; i < 15000; i++) console.error(i)";
        page.js(&format!("fetch('{gate}').then(() => {{ {logging}; {BEACON} for (;;); }}); 0"));
        // Whether a machine falls behind by itself depends on its speed, so the command that measures the backlog
        // is held until the daemon has given its verdict.
        relay.hold(|command| command["method"] == "Browser.getVersion");
        page.site.release(&gate);
        wait_until("all is logged", || page.site.requests("/far").len() == round);
        wait_until("the daemon sees a flood", || page.daemon.log().matches("flooded Chrome").count() == round);
        relay.stop_holding();
    };
    flood(1);
    let reply = page.act("get_text", json!({"selector": "h1"}));
    assert_contains(&reply["notice"], "tab 1 flooded Chrome");
    assert_eq!(reply["value"], "Calm");
    flood(2);
    wait_until("the tab is gone", || page.describe()["tab_count"] == 0);
    assert_contains(&page.go("/")["notice"], "again, and was closed");
    assert_unharmed(&other);
}

#[test]
fn a_page_that_eats_memory_loses_its_renderer_and_is_told_why() {
    let (page, other) = neighbours(&["--page-memory=150MiB"], Site::new());
    // Each takes about 400 MB and no more, should the limit fail.
    for bite in [
        "new Uint8Array(4e6).fill(1)",
        "Array(5e5).fill(0.5)",
        "Object.assign(document.createElement('p'), {textContent: i + 'x'.repeat(4e6)})",
    ] {
        let script = format!("window.held = Array.from({{length: 100}}, (_, i) => {bite}); await fetch('/gate')");
        page.call("execute_js", json!({"script": script})).fails("BROWSER_CRASHED").saying("--page-memory");
        let reply = page.act("get_text", json!({"selector": "h1"}));
        assert_contains(&reply["notice"], "150.0 MiB");
        assert_eq!(reply["value"], "Calm");
        assert_unharmed(&other);
    }
}

fn downloaded_bytes(daemon: &Daemon) -> u64 {
    fn below(path: &Path) -> u64 {
        match std::fs::read_dir(path) {
            Ok(entries) => entries.flatten().map(|entry| below(&entry.path())).sum(),
            Err(_) => path.metadata().map_or(0, |file| file.len()),
        }
    }
    daemon.temporary_files().iter().map(|folder| below(&folder.join("downloads"))).sum()
}

fn download_states(page: &Page) -> Value {
    column(&page.act("list_downloads", json!({}))["downloads"], "state")
}

#[test]
fn a_download_without_end_is_cancelled_at_the_limit() {
    let site = Site::new().reply("/endless", Reply::attachment("a", vec![0; 3 * MIB as usize]).unfinished());
    let (page, other) = neighbours(&["--session-downloads=1MiB"], site);
    page.go("/endless");
    let failure = page.daemon.get(&format!("/sessions/{}/downloads/{}", page.id, first_download(&page)));
    failure.fails("LIMIT_EXCEEDED").saying("--session-downloads");
    wait_until("its file is gone", || downloaded_bytes(&page.daemon) == 0);
    assert_unharmed(&other);
}

fn first_download(page: &Page) -> String {
    page.act("list_downloads", json!({}))["downloads"][0]["id"].as_text()
}

#[test]
fn downloads_share_their_sessions_limit_and_leave_the_neighbours_alone() {
    let site = Site::new().reply("/file", Reply::attachment("a", vec![0; 400_000]));
    let (page, other) = neighbours(&["--session-downloads=1MiB"], site);
    for _ in 0..4 {
        page.go("/file");
        wait_until("it has ended", || !download_states(&page).as_text().contains("in_progress"));
    }
    assert_eq!(download_states(&page), json!(["completed", "completed", "failed", "failed"]));
    wait_until("only two files are left", || downloaded_bytes(&page.daemon) == 800_000);
    let download = other.receipt("navigate", json!({"url": page.site.url("/file")}))["downloads"][0]["id"].as_text();
    assert_eq!(other.daemon.get(&format!("/sessions/{}/downloads/{download}", other.id)).body.len(), 400_000);
}
