//! Making, describing and closing sessions; their settings and their isolation.

use crate::support::*;

#[test]
fn a_session_is_made_described_and_closed() {
    let daemon = Daemon::shared();
    let made = daemon.post("/api/sessions", json!({"session_id": "Made_1-a"})).ok();
    assert_eq!(
        json!([made["id"], made["sessionId"], made["status"], made["url"], made["tab_count"]]),
        json!(["Made_1-a", "Made_1-a", "ready", "about:blank", 1])
    );
    daemon.post("/api/sessions", json!({"session_id": "Made_1-a"})).fails("SESSION_EXISTS");
    assert_eq!(daemon.get("/api/sessions/Made_1-a").ok(), made);
    daemon.delete("/api/sessions/Made_1-a").ok();
    daemon.get("/api/sessions/Made_1-a").fails("SESSION_NOT_FOUND");
    daemon.delete("/api/sessions/Made_1-a").fails("SESSION_NOT_FOUND");
    daemon.post("/sessions/Made_1-a/interact", json!({"action": "refresh"})).fails("SESSION_NOT_FOUND");
    assert_eq!(daemon.session_with(json!({"session_id": "Made_1-a"})).js("1"), 1);
}

#[test]
fn made_ids_are_long_and_of_racing_creates_with_one_id_one_wins() {
    let daemon = Daemon::shared();
    assert!(daemon.session().id.len() >= 22);
    let create = || daemon.post("/api/sessions", json!({"session_id": "raced"})).status;
    let mut statuses =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(create)).map(|made| made.join().unwrap()));
    statuses.sort();
    assert_eq!(statuses, [200, 409, 409, 409]);
    daemon.delete("/api/sessions/raced").ok();
}

#[test]
fn bad_settings_are_refused_by_name() {
    let daemon = Daemon::shared();
    for (settings, named) in [
        (json!({"session_id": "a/b"}), "session_id"),
        (json!({"session_id": "a".repeat(65)}), "session_id"),
        (json!({"viewport": {"width": 0, "height": 10}}), "viewport"),
        (json!({"viewport": {"width": 10_001, "height": 10}}), "viewport"),
        (json!({"locale": "not a locale"}), "locale"),
        (json!({"timezone": "Mars/Olympus"}), "timezone"),
        (json!({"color_scheme": "blue"}), "color_scheme"),
        (json!({"user_agent": "a\r\nX: 1"}), "user_agent"),
        (json!({"headers": [{"name": "X-Key", "value": "1"}]}), "origins"),
        (json!({"headers": [{"name": "X Key", "origins": ["https://a.invalid"]}]}), "X Key"),
        (json!({"http_credentials": [{"username": "a", "origins": ["*"]}]}), "origin"),
        (json!({"proxy": {"server": "ftp://a.invalid"}}), "proxy.server"),
    ] {
        daemon.post("/api/sessions", settings).fails("INVALID_ARGUMENT").saying(named);
    }
}

#[test]
fn settings_hold_in_pages_frames_workers_and_the_first_script_of_a_popup() {
    let facts = "[navigator.language, (1.5).toLocaleString(), Intl.DateTimeFormat().resolvedOptions().timeZone, \
        navigator.userAgent]";
    let report = format!(
        "<body><script>document.write(`<p>${{{facts}.join(' ')}} ${{matchMedia('(prefers-color-scheme: \
         dark)').matches}}</p>`)</script>"
    );
    let site = Site::new().page("/", &format!("{report}<iframe src=$OTHER/report></iframe>")).page("/report", &report);
    let settings = json!({"locale": "de-DE", "timezone": "Asia/Tokyo", "user_agent": "Probe/1", "color_scheme": "dark",
        "viewport": {"width": 500, "height": 400}});
    let worker = Reply::of("text/javascript", format!("postMessage({facts}.join(' '))"));
    let page = Daemon::shared().session_with(settings).open(site.reply("/worker.js", worker));
    let expected = "de-DE 1,5 Asia/Tokyo Probe/1";
    assert_eq!([page.text("p"), page.text("iframe >> p")], [format!("{expected} true"), format!("{expected} true")]);
    // Chrome has no override for a worker's navigator.language.
    let in_worker = page.js("new Promise(done => new Worker('/worker.js').onmessage = event => done(event.data))");
    assert_contains(in_worker, " 1,5 Asia/Tokyo Probe/1");
    page.js("void window.open('/report')");
    assert_eq!((page.text("p"), page.js("[innerWidth, innerHeight]")), (format!("{expected} true"), json!([500, 400])));
    for request in [page.site.requests("/"), page.site.requests("/report")].concat() {
        assert_eq!(request.header("user-agent"), Some("Probe/1"));
        assert!(request.header("accept-language").unwrap().starts_with("de-DE"));
    }
}

#[test]
fn a_default_session_is_light_1280_by_720_and_has_the_focus() {
    let script = "[innerWidth, innerHeight, devicePixelRatio, matchMedia('(prefers-color-scheme: light)').matches, \
        document.hasFocus()]";
    assert_eq!(Page::with("").js(script), json!([1280, 720, 1, true, true]));
}

#[test]
fn update_session_resizes_every_tab() {
    let page = Page::with("");
    page.act("new_tab", json!({"url": "about:blank"}));
    let updated = page.act("update_session", json!({"viewport": {"width": 390, "height": 844}}));
    assert_eq!(updated["session"]["viewport"], json!({"width": 390, "height": 844, "device_scale_factor": 1}));
    page.act("new_tab", json!({"url": "about:blank"}));
    for tab_id in 1..=3 {
        assert_eq!(
            page.act("execute_js", json!({"tab_id": tab_id, "script": "[innerWidth, innerHeight]"}))["value"],
            json!([390, 844])
        );
    }
}

#[test]
fn sessions_share_no_cookies_or_storage() {
    let page = Page::with("");
    page.js("document.cookie = 'a=1'; localStorage.a = 1; await caches.open('a'); \
        await new Promise(done => indexedDB.open('a').onsuccess = done); 0");
    let held =
        "[document.cookie, localStorage.length, (await caches.keys()).length, (await indexedDB.databases()).length]";
    let other = page.daemon.session();
    other.act("navigate", json!({"url": page.site.url("/")}));
    assert_eq!(other.js(held), json!(["", 0, 0, 0]));
    page.act("new_tab", json!({"url": page.site.url("/")}));
    assert_eq!(page.js(held), json!(["a=1", 1, 1, 1]));
}

#[test]
fn sessions_are_listed_in_pages_by_id() {
    let daemon = Daemon::start(&[]);
    let _sessions = ["c", "a", "b"].map(|id| daemon.session_with(json!({"session_id": id})));
    let first = daemon.get("/api/sessions?page_size=2").ok();
    let second = daemon.get(&format!("/api/sessions?pageToken={}", first["next_page_token"].as_text())).ok();
    assert_eq!(
        [column(&first["sessions"], "id"), column(&second["sessions"], "id")],
        [json!(["a", "b"]), json!(["c"])]
    );
    assert_eq!(second["next_page_token"], "");
}

#[test]
fn a_full_pool_makes_callers_wait_briefly_and_then_refuses() {
    let daemon = Daemon::start(&["--max-sessions=1"]);
    daemon.post("/api/sessions", json!({"timezone": "Mars/Olympus"})).fails("INVALID_ARGUMENT");
    let holder = daemon.session();
    let refusal = daemon.post("/api/sessions", json!({})).fails("POOL_EXHAUSTED").saying("--max-sessions");
    assert_eq!(refusal.headers["retry-after"], "1");
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| daemon.session());
        drop(holder);
        assert_eq!(waiter.join().unwrap().js("1"), 1);
    });
}

#[test]
fn an_idle_session_expires_but_not_while_a_call_runs() {
    let daemon = Daemon::start(&["--idle-timeout=2s"]);
    let lasting = daemon.session_with(json!({"idle_timeout_ms": 600_000}));
    let (busy, idle) = (daemon.session(), || daemon.session());
    let listed = || column(&daemon.get("/api/sessions").ok()["sessions"], "id").to_string();
    let call = busy.during("wait_for", json!({"script": "innerWidth == 500"}), || {
        let idle = idle();
        wait_until("the idle session expires", || !listed().contains(&idle.id));
        busy.act("update_session", json!({"viewport": {"width": 500, "height": 500}}));
    });
    call.ok();
    assert_eq!(lasting.js("1"), 1);
}

#[test]
fn sessions_spread_over_chromes_as_they_are_told_to() {
    let daemon = Daemon::start(&["--sessions-per-browser=2", "--warm-sessions=0"]);
    daemon.wait_until_healthy();
    let sessions = [json!({}), json!({"dedicated_browser": true}), json!({}), json!({})]
        .map(|settings| daemon.session_with(settings));
    let [first, dedicated, second, third] = sessions.each_ref().map(|session| session.describe()["browser_pid"].take());
    assert_eq!(first, second);
    assert!(dedicated != first && third != first && third != dedicated);
}
