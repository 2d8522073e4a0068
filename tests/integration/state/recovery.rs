//! Sessions that come back after the death of a renderer, of Chrome or of the daemon.

use crate::state::site::*;
use crate::support::*;

/// A session whose daemon has restarted, and whose page will not load again until the site releases it.
fn slow_to_recover(site: &Site) -> Session {
    let mut session = session_at(site);
    session.restart(libc::SIGTERM);
    site.replace("/", app_with("").held());
    session
}

fn comes_back_whole(death: Death, notice: &str) {
    let site = app().reply("/login", Reply::redirect("/").header("set-cookie", "id=hidden; HttpOnly"));
    let settings = json!({"timezone": "Asia/Tokyo", "viewport": {"width": 700, "height": 500}});
    let mut session = Daemon::start(&[]).session_with(settings);
    session.visit(&site.other_url("/"));
    session.store("left");
    session.visit(&site.url("/login"));
    session.store("ada");
    session.daemon.wait_until_all_kept("ada");
    // The second death finds a session that was itself restored.
    for _ in 0..2 {
        death.strike(&mut session, &site);
        assert_eq!(session.describe()["status"], if death == Death::Renderer { "ready" } else { "suspended" });
        let reply = session.act("execute_js", json!({"script": "held()"}));
        assert_contains(&reply["notice"], notice);
        assert_eq!((&reply["value"], session.cookies_sent()), (&filled("ada"), json!("c=ada-cookie; id=hidden")));
        let next = session.act("execute_js", json!({"script": "[new Date().getTimezoneOffset(), innerWidth]"}));
        assert_eq!(json!([next["value"], next["notice"]]), json!([[-540, 700], ""]));
    }
    session.visit(&site.other_url("/"));
    assert_eq!(session.held(), filled("left"));
}

#[test]
fn the_page_of_the_last_receipt_comes_back_however_soon_chrome_dies() {
    let site =
        Site::new().page("/", "<a href=/next>Next</a>").page("/next", "<h1>Next</h1>").page("/tab", "<h1>Tab</h1>");
    let mut session = Daemon::start(&[]).session();
    for (action, parameters, shown) in [
        ("navigate", json!({"url": site.url("/")}), "Next"),
        ("click", json!({"selector": "a"}), "Next"),
        ("new_tab", json!({"url": site.url("/tab")}), "Tab"),
    ] {
        let url = session.receipt(action, parameters)["url"].clone();
        Death::Chrome.deal(&mut session);
        wait_until("the death is known", || session.describe()["status"] == "suspended");
        assert_eq!((session.text("body"), session.js("location.href")), (shown.into(), url));
    }
}

#[test]
fn a_session_outlives_its_renderer() {
    comes_back_whole(Death::Renderer, "tab 1 crashed");
}

#[test]
fn a_session_outlives_its_chrome() {
    comes_back_whole(Death::Chrome, "Chrome died");
}

#[test]
fn a_session_outlives_its_daemon() {
    comes_back_whole(Death::Daemon, "daemon restarted");
}

#[test]
fn a_session_outlives_a_chrome_that_freezes() {
    let site = app();
    let session = session_at(&site);
    session.store("ada");
    session.daemon.wait_until_all_kept("ada");
    // The process that the daemon has started may be only a wrapper.
    let family = Process::of(session.describe()["browser_pid"].as_u64().unwrap() as u32).unwrap().family();
    family.iter().for_each(|process| process.signal(libc::SIGSTOP));
    let endless = json!({"script": "new Promise(() => {})", "timeout_ms": WAIT_TIMEOUT.as_millis()});
    session.call("execute_js", endless).fails("BROWSER_CRASHED");
    assert_eq!(session.held(), filled("ada"));
    Process::wait_until_gone(&family);
}

#[test]
fn a_daemon_that_is_asked_to_stop_keeps_the_very_last_change() {
    let site = app();
    let mut session = session_at(&site);
    session.act("update_session", json!({"viewport": {"width": 640, "height": 480}}));
    session.store("ada");
    session.restart(libc::SIGTERM);
    assert_eq!(column(&session.daemon.get("/api/sessions").ok()["sessions"], "status"), json!(["suspended"]));
    session.daemon.post("/api/sessions", json!({"session_id": session.id})).fails("SESSION_EXISTS");
    // A run in which nobody uses the session must not lose it.
    session.restart(libc::SIGTERM);
    assert_eq!(site.requests("/").len(), 1);
    assert_eq!((session.held(), session.js("innerWidth")), (filled("ada"), json!(640)));
}

#[test]
fn each_change_that_a_page_makes_by_itself_is_kept() {
    let steps = "<script>var run = async () => {
        await fetch('/0'); document.cookie = 'c=own-cookie';
        await fetch('/1'); localStorage.l = 'own-local';
        await fetch('/2'); sessionStorage.s = 'own-session';
        await fetch('/3'); await put('own-first');
        await fetch('/4'); await put('own-record');
        await fetch('/5');
        await fetch('/6'); history.pushState(0, '', '/?own-' + 'route') }</script>";
    let site = (0..7).fold(app(), |site, step| site.reply(&format!("/{step}"), Reply::text("").held()));
    let header = Reply::text("").header("set-cookie", "id=own-header; HttpOnly").held();
    let site = site.reply("/", app_with(steps)).reply("/5", header);
    let mut session = session_at(&site);
    session.js("run(); localStorage.l = 'begun'");
    session.daemon.wait_until_kept("begun");
    for (step, kind) in ["cookie", "local", "session", "first", "record", "header", "route"].iter().enumerate() {
        site.release(&format!("/{step}"));
        session.daemon.wait_until_kept(&format!("own-{kind}"));
    }
    Death::Daemon.strike(&mut session, &site);
    assert_eq!((session.held(), session.cookies_sent()), (filled("own"), json!("c=own-cookie; id=own-header")));
    assert_eq!(session.js("location.search"), "?own-route");
}

#[test]
fn a_database_is_still_kept_after_its_tab_has_closed_or_crashed() {
    let site = app();
    let mut session = session_at(&site);
    session.store("ada");
    session.act("new_tab", json!({"url": site.url("/")}));
    session.daemon.wait_until_all_kept("ada");
    session.act("close_tab", json!({"tab_id": 1}));
    // The capture that the event itself causes may find the first by chance.
    let keeps_two = |session: &Session, name: &str| {
        for record in [format!("first-{name}"), format!("second-{name}")] {
            session.js(&format!("put('{record}')"));
            session.daemon.wait_until_kept(&record);
        }
    };
    keeps_two(&session, "closed");
    Death::Renderer.strike(&mut session, &site);
    keeps_two(&session, "crashed");
}

#[test]
fn a_short_deadline_does_not_cost_a_slow_tab_its_page() {
    let site = app();
    let mut session = slow_to_recover(&site);
    let hurried = json!({"steps": [{"action": "list_tabs"}], "timeout_ms": BRIEF_MS});
    session.call("batch", hurried).fails("TIMED_OUT");
    session.restart(libc::SIGTERM);
    site.release("/");
    assert_eq!(column(&session.tabs(), "url"), json!([site.url("/")]));
}

#[test]
fn a_recovery_goes_on_when_its_caller_gives_up() {
    let site = app();
    let session = slow_to_recover(&site);
    let stream = session.begin(&json!({"action": "list_tabs"}));
    wait_until("the page is asked for again", || site.requests("/").len() == 2);
    drop(stream);
    site.release("/");
    wait_until("the session is back", || session.describe()["status"] == "ready");
    assert_eq!((column(&session.tabs(), "url"), site.requests("/").len()), (json!([site.url("/")]), 2));
}

#[test]
fn a_viewport_set_during_a_recovery_holds() {
    let site = app();
    let session = slow_to_recover(&site);
    session.during("list_tabs", json!({}), || {
        wait_until("the page is asked for again", || site.requests("/").len() == 2);
        session.act("update_session", json!({"viewport": {"width": 390, "height": 844}}));
        site.release("/");
    });
    assert_eq!(session.js("[innerWidth, innerHeight]"), json!([390, 844]));
}

#[test]
fn a_typed_password_stays_masked_after_chrome_dies_and_in_a_fork() {
    let site = app().reply("/", app_with("<form><input type=password name=pw></form>"));
    let mut session = session_at(&site);
    session.fill("input", "tr0ub4dor");
    session.press("Enter");
    session.daemon.wait_until_kept("pw=tr0ub4dor");
    Death::Chrome.strike(&mut session, &site);
    for session in [&session.fork(1)[0], &session] {
        assert_contains(session.tabs(), "/?pw=");
        assert_lacks(session.tabs(), "tr0ub4dor");
    }
}

#[test]
fn a_renderer_that_dies_before_a_restored_page_has_come_does_not_cost_the_tab_its_page() {
    let site = app();
    let session = slow_to_recover(&site);
    session.during("list_tabs", json!({}), || {
        wait_until("the page is asked for again", || site.requests("/").len() == 2);
        let renderers = Process::of(session.daemon.pid).unwrap().renderers();
        renderers.iter().for_each(Process::kill);
        Process::wait_until_gone(&renderers);
        site.release("/");
    });
    assert_eq!(session.js("location.href"), site.url("/"));
}

#[test]
fn a_login_that_has_ended_does_not_come_back() {
    let site = app();
    let mut session = session_at(&site);
    session.store("ada");
    session.daemon.wait_until_all_kept("ada");
    session.act("refresh", json!({}));
    session.js("document.cookie = 'c=; max-age=0'; localStorage.clear(); sessionStorage.clear();
        await answer(indexedDB.deleteDatabase('app')); localStorage.end = 'signed-out'");
    session.daemon.wait_until_kept("signed-out");
    Death::Chrome.strike(&mut session, &site);
    assert_eq!(session.held(), nothing());
}

#[test]
fn a_tab_whose_page_never_came_does_not_come_back_blank() {
    for death in Death::ALL {
        let site = app();
        let mut session = session_at(&site);
        let url = session.daemon.url(&format!("/sessions/{}/interact", session.id));
        // The write is made, and so captured, while the new tab waits for its page.
        let site = site.reply("/go", Reply::text("").held());
        session.js("void fetch('/go').then(() => localStorage.l = 'meanwhile')");
        let step = json!({"action": "new_tab", "url": site.url("/never")});
        let opening = std::thread::spawn(move || try_post(&url, &step));
        wait_until("the new tab waits", || !site.requests("/never").is_empty());
        site.release("/go");
        session.daemon.wait_until_kept("meanwhile");
        death.deal(&mut session);
        assert!(opening.join().unwrap().is_none_or(|reply| reply["reason"] == "BROWSER_CRASHED"), "{death:?}");
        assert_eq!(column(&session.tabs(), "url"), json!([site.url("/")]), "{death:?}");
    }
}

#[test]
fn tabs_keep_their_ids_and_no_id_is_given_out_twice() {
    for death in [Death::Chrome, Death::Daemon] {
        let site = app();
        let mut session = session_at(&site);
        for number in 2..=4 {
            session.act("new_tab", json!({"url": site.url(&format!("/?{number}"))}));
            session.js(&format!("sessionStorage.s = 'tab {number}'"));
        }
        for id in [1, 4] {
            session.act("close_tab", json!({"tab_id": id}));
        }
        session.act("switch_tab", json!({"tab_id": 2}));
        session.js("localStorage.l = 'arranged'");
        session.daemon.wait_until_kept("arranged");
        let before = session.tabs();
        death.strike(&mut session, &site);
        let third = session.act("execute_js", json!({"script": "atStart.session.s", "tab_id": 3}));
        assert_eq!((&third["value"], session.tabs()), (&json!("tab 3"), before), "{death:?}");
        session.act("new_tab", json!({"url": site.url("/")}));
        assert_eq!(column(&session.tabs(), "tab_id"), json!([2, 3, 5]), "{death:?}");
    }
}

#[test]
fn a_fork_outlives_the_daemon_before_its_first_use() {
    let site = app();
    let session = session_at(&site);
    session.store("ada");
    let mut fork = session.fork(1).remove(0);
    Death::Daemon.strike(&mut fork, &site);
    assert_eq!(fork.held(), filled("ada"));
}

#[test]
fn a_request_id_never_acts_twice() {
    for death in Death::ALL {
        let site = app();
        let mut session = session_at(&site);
        let click = json!({"selector": "button", "request_id": "done", "settle": true});
        let first = session.act("click", click.clone());
        session.js("localStorage.l = 'bought'");
        session.daemon.wait_until_kept("bought");
        let script = json!({"script": "fetch('/never')", "request_id": "cut short"});
        death.interrupt(&mut session, &site, script.clone());
        assert_eq!(session.act("click", click)["receipt"], first["receipt"], "{death:?}");
        assert_ne!(session.call("execute_js", script).fails("BROWSER_CRASHED").json["input"], "not_sent");
        session.call("click", json!({"selector": "h1", "request_id": "done"})).fails("INVALID_ARGUMENT");
        assert_eq!(session.text("h1"), "App");
        assert_eq!([site.requests("/clicked").len(), site.requests("/never").len()], [1, 1], "{death:?}");
    }
}

#[test]
fn recovery_does_not_send_a_form_again() {
    for death in Death::ALL {
        let form = app_with("<form method=post action=/order><input type=submit></form>");
        let site = app().reply("/", form).reply("/order", app_with(""));
        let mut session = session_at(&site);
        session.click("[type=submit]");
        session.js("localStorage.l = 'ordered'");
        session.daemon.wait_until_kept("ordered");
        death.strike(&mut session, &site);
        assert_contains(&session.act("look", json!({}))["notice"], "came from a POST");
        session.visit(&site.url("/"));
        assert_eq!((session.js("localStorage.l"), site.requests("/order").len()), (json!("ordered"), 1), "{death:?}");
    }
}

#[test]
fn a_session_whose_site_is_down_comes_back_and_says_so() {
    let (site, gone) = (app(), app());
    let mut session = session_at(&gone);
    session.store("ada");
    session.daemon.wait_until_all_kept("ada");
    let _gone = gone.reply("/", Reply::hang_up());
    Death::Daemon.strike(&mut session, &site);
    assert_contains(&session.visit(&site.url("/"))["notice"], "did not load");
    assert_eq!(session.cookies_sent(), "c=ada-cookie");
}

#[test]
fn a_page_that_crashes_on_every_load_ends_in_an_error() {
    for death in [Death::Renderer, Death::Chrome] {
        let site = app().reply("/safe", app_with(""));
        let mut session = session_at(&site);
        session.store("ada");
        session.daemon.wait_until_all_kept("ada");
        let daemon = Process::of(session.daemon.pid).unwrap();
        let killing = std::sync::Arc::new(parking_lot::Mutex::new(()));
        let killer = killing.clone();
        let site = site.page("/", "<script src=/fatal></script>").route("/fatal", move |_| {
            let _killing = killer.lock();
            let victims = if death == Death::Chrome { daemon.family().split_off(1) } else { daemon.renderers() };
            victims.iter().for_each(Process::kill);
            Reply::text("").held()
        });
        death.strike(&mut session, &site);
        let reasons = [(); 4].map(|()| session.call("list_links", json!({})).json["reason"].take());
        assert_eq!([&reasons[0], &reasons[3]], [&json!("BROWSER_CRASHED"), &Value::Null], "{death:?}: {reasons:?}");
        assert!(site.requests("/fatal").len() <= 3, "{death:?}");
        // The first victim's death ends the call, and a later one may be the process that the next page gets.
        drop(killing.lock());
        session.visit(&site.url("/safe"));
        assert_eq!(session.held(), filled("ada"), "{death:?}");
    }
}
