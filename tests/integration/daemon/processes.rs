//! Processes that stop, die or grow old, and what they leave behind.

use std::path::PathBuf;

use crate::support::*;

const NO_FILES: [PathBuf; 0] = [];

fn chrome_of(session: &Session) -> Process {
    Process::of(session.describe()["browser_pid"].as_u64().unwrap() as u32).unwrap()
}

fn family_of(daemon: &Daemon) -> Vec<Process> {
    Process::of(daemon.pid).unwrap().family()
}

/// The renderer of the session's active tab, which is told from the others by the memory that it is made to hold.
fn renderer_of(session: &Session) -> Process {
    session.js("window.ballast = new Uint8Array(150e6).fill(1); 0");
    chrome_of(session).renderers().into_iter().max_by_key(Process::resident_pages).unwrap()
}

fn spinning(session: Session) -> Page {
    let html = "<script>fetch('/gate').then(() => { navigator.sendBeacon('/spinning'); for (;;); })</script>";
    let page = session.open(Site::new().page("/", html));
    page.site.release("/gate");
    page.site.request("/spinning");
    page
}

#[test]
fn a_signal_to_stop_leaves_no_process_and_no_file() {
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        let daemon = Daemon::start(&[]);
        let _page = spinning(daemon.session());
        let family = family_of(&daemon);
        assert!(daemon.stop(signal).success(), "signal {signal}");
        Process::wait_until_gone(&family);
        assert_eq!(daemon.temporary_files(), NO_FILES);
    }
}

#[test]
fn a_stopping_daemon_finishes_the_running_call_and_refuses_new_ones() {
    let page = Daemon::start(&[]).session().open(Site::new().page("/", ""));
    std::thread::scope(|scope| {
        let running = page.during("execute_js", json!({"script": "(await fetch('/gate')).text()"}), || {
            page.site.request("/gate");
            scope.spawn(|| page.daemon.stop(libc::SIGTERM));
            wait_until("the daemon is stopping", || page.daemon.get("/healthz").status == 503);
            page.daemon.post("/api/sessions", json!({})).fails("SHUTTING_DOWN").with_input("not_sent");
            page.site.release("/gate");
        });
        assert_eq!(running.ok()["value"], "open");
    });
}

#[test]
fn a_killed_daemon_leaves_no_chrome_and_the_next_one_sweeps_up() {
    let daemon = Daemon::start(&[]);
    let _page = spinning(daemon.session());
    let family = family_of(&daemon);
    daemon.stop(libc::SIGKILL);
    Process::wait_until_gone(&family);
    assert_ne!(daemon.temporary_files(), NO_FILES);
    let next = daemon.successor().start();
    next.session().open(Site::new().page("/", ""));
    next.stop(libc::SIGTERM);
    assert_eq!(next.temporary_files(), NO_FILES);
}

#[test]
fn the_sweep_spares_the_files_of_a_living_daemon() {
    let daemon = Daemon::start(&[]);
    daemon.wait_until_healthy();
    let files = daemon.temporary_files();
    let neighbour = daemon.successor().args(&["--data-dir", daemon.data_dir().join("other").to_str().unwrap()]).start();
    neighbour.wait_until_healthy();
    neighbour.stop(libc::SIGTERM);
    assert_eq!(daemon.temporary_files(), files);
}

#[test]
fn a_chrome_that_dies_fails_its_call_at_once_and_is_replaced() {
    let daemon = Daemon::start(&[]);
    let page = daemon.session_with(json!({"timezone": "Asia/Tokyo"})).open(Site::new().page("/", ""));
    let (chrome, hanging) = (chrome_of(&page), json!({"script": "fetch('/gate')", "timeout_ms": 600_000}));
    let family = chrome.family();
    let call = page.during("execute_js", hanging, || {
        page.site.request("/gate");
        chrome.kill();
    });
    call.fails("BROWSER_CRASHED");
    Process::wait_until_gone(&family);
    assert_contains(&page.go("/")["notice"], "Chrome died");
    let next = page.act("execute_js", json!({"script": "new Date().getTimezoneOffset()"}));
    assert_eq!(json!([next["value"], next["notice"]]), json!([-540, ""]));
    assert_eq!((daemon.session().js("1"), page.site.requests("/gate").len()), (json!(1), 1));
}

#[test]
fn a_renderer_that_dies_fails_its_call_and_spares_other_sessions() {
    let daemon = Daemon::start(&[]);
    let (page, other) = (daemon.session().open(Site::new().page("/", "<h1>Back</h1>")), daemon.session());
    page.js("document.cookie = 'a=1'");
    other.js("window.kept = 1");
    let renderer = renderer_of(&page);
    let call = page.during("execute_js", json!({"script": "fetch('/gate')", "timeout_ms": 600_000}), || {
        page.site.request("/gate");
        renderer.kill();
    });
    call.fails("BROWSER_CRASHED");
    let reply = page.act("get_text", json!({"selector": "h1"}));
    assert_contains(&reply["notice"], "tab 1 crashed");
    assert_eq!(json!([reply["value"], page.js("document.cookie"), other.js("kept")]), json!(["Back", "a=1", 1]));
    assert_eq!(page.click("h1")["element"]["name"], "Back");
}

#[test]
fn a_frame_whose_renderer_dies_does_not_take_its_page_along() {
    let site = Site::new().page("/", "<h1>Top</h1><iframe src=$OTHER/heavy></iframe>");
    let page = Daemon::start(&[])
        .session()
        .open(site.page("/heavy", "<script>var ballast = new Uint8Array(150e6).fill(1)</script>"));
    let renderer = chrome_of(&page).renderers().into_iter().max_by_key(Process::resident_pages).unwrap();
    page.js("seen.push(1)");
    renderer.kill();
    Process::wait_until_gone(&[renderer]);
    page.click("text=To");
    assert_eq!(page.seen(), json!([1]));
}

#[test]
fn closing_a_session_ends_its_spinning_renderer() {
    let daemon = Daemon::start(&[]);
    let page = daemon.session().open(Site::new().page("/", ""));
    let renderer = renderer_of(&page);
    page.js("fetch('/gate').then(() => { navigator.sendBeacon('/spinning'); for (;;); }); 0");
    page.site.release("/gate");
    page.site.request("/spinning");
    page.act("close_session", json!({}));
    Process::wait_until_gone(&[renderer]);
}

#[test]
fn closing_a_session_ends_the_renderer_of_its_spinning_frame() {
    let frame = "<script>var ballast = new Uint8Array(150e6).fill(1);
        fetch('/gate').then(() => { navigator.sendBeacon('/spinning'); for (;;); })</script>";
    let site = Site::new().page("/", "<iframe src=$OTHER/spin></iframe>").page("/spin", frame);
    let page = Daemon::start(&[]).session().open(site);
    page.site.release("/gate");
    page.site.request("/spinning");
    let renderer = chrome_of(&page).renderers().into_iter().max_by_key(Process::resident_pages).unwrap();
    page.act("close_session", json!({}));
    Process::wait_until_gone(&[renderer]);
}

#[test]
fn an_old_chrome_serves_its_last_session_and_then_retires() {
    let daemon = Daemon::start(&["--retire-after=3", "--warm-sessions=1"]);
    let oldest = daemon.session();
    let old = chrome_of(&oldest);
    let chromes = [(); 4].map(|()| chrome_of(&daemon.session()));
    assert_ne!(chromes[3], old);
    assert_eq!(oldest.js("1"), 1);
    let family = old.family();
    drop(oldest);
    Process::wait_until_gone(&family);
}

#[test]
fn a_dedicated_chrome_ends_with_its_session() {
    let session = Daemon::shared().session_with(json!({"dedicated_browser": true}));
    let (family, _daemon) = (chrome_of(&session).family(), session.daemon.clone());
    drop(session);
    Process::wait_until_gone(&family);
}

#[test]
fn closed_tabs_and_sessions_give_back_their_processes_and_files() {
    let daemon = Daemon::start(&["--warm-sessions=0"]);
    let (keeper, process) = (daemon.session(), Process::of(daemon.pid).unwrap());
    let held = || (process.renderers().len(), process.open_files(), files_below(&daemon.temporary_files(), b"payload"));
    let before = held();
    for _ in 0..8 {
        let page = daemon.session().open(Site::new().page("/", "").reply("/file", Reply::attachment("a", "payload")));
        let download = page.go("/file")["receipt"]["downloads"][0]["id"].as_text();
        daemon.get(&format!("/sessions/{}/downloads/{download}", page.id));
        keeper.act("new_tab", json!({"url": page.site.url("/")}));
        keeper.act("close_tab", json!({}));
    }
    wait_until("all is given back", || {
        let now = held();
        // Chrome may keep one spare renderer.
        now.0 <= before.0 + 1 && now.1 <= before.1 && now.2 == 0
    });
}

/// How many files in these folders hold exactly these bytes.
fn files_below(paths: &[PathBuf], content: &[u8]) -> usize {
    let count = |path: &PathBuf| match std::fs::read_dir(path) {
        Ok(entries) => files_below(&entries.flatten().map(|entry| entry.path()).collect::<Vec<_>>(), content),
        Err(_) => usize::from(path.is_file() && std::fs::read(path).is_ok_and(|found| found == content)),
    };
    paths.iter().map(count).sum()
}

#[test]
fn warm_sessions_are_ready_before_anyone_asks_and_are_not_listed() {
    let daemon = Daemon::start(&["--warm-sessions=3"]);
    let process = Process::of(daemon.pid).unwrap();
    wait_until("three sessions are warm", || process.renderers().len() >= 3);
    assert_eq!(daemon.get("/api/sessions").ok()["sessions"], json!([]));
    let _taken = daemon.session();
    wait_until("another has been warmed", || process.renderers().len() >= 4);
}

#[test]
fn a_warm_session_whose_renderer_has_died_is_not_given_out() {
    let daemon = Daemon::start(&["--warm-sessions=1"]);
    daemon.wait_until_healthy();
    let renderers = Process::of(daemon.pid).unwrap().renderers();
    renderers.iter().for_each(Process::kill);
    Process::wait_until_gone(&renderers);
    let body = json!({"viewport": {"width": 500, "height": 400}});
    let reply = daemon.session_with(body).act("execute_js", json!({"script": "innerWidth"}));
    assert_eq!(json!([reply["value"], reply["notice"]]), json!([500, ""]));
}

#[test]
fn health_returns_by_itself_after_an_idle_chrome_dies() {
    let daemon = Daemon::start(&[]);
    let chrome = chrome_of(&daemon.session());
    let (family, files) = (chrome.family(), daemon.temporary_files());
    chrome.kill();
    Process::wait_until_gone(&family);
    wait_until("its profile is removed", || !files[0].exists());
    daemon.wait_until_healthy();
    assert_eq!(daemon.session().js("1"), 1);
}
