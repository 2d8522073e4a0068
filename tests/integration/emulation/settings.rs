//! Location, permissions, being offline, motion, init scripts and the base URL.

use crate::state::site::*;
use crate::support::*;

const PLACE: &str = "new Promise(done => navigator.geolocation.getCurrentPosition(
    ({coords}) => done([coords.latitude, coords.longitude, coords.accuracy]), () => done('refused'), {timeout: 1000}))";

#[test]
fn the_location_and_the_permissions_can_be_changed_and_cleared() {
    let settings = json!({"geolocation": {"latitude": 52.5, "longitude": 13.4}, "permissions": ["notifications"]});
    let page = Daemon::shared().session_with(settings).open(Site::new().page("/", ""));
    let granted = "[Notification.permission, (await navigator.permissions.query({name: 'notifications'})).state].map(state => state == 'granted')";
    assert_eq!(json!([page.js(PLACE), page.js(granted)]), json!([[52.5, 13.4, 0], [true, true]]));
    page.act("update_session", json!({"geolocation": {"latitude": 0, "longitude": -1, "accuracy": 5}}));
    page.act("new_tab", json!({"url": page.site.other_url("/")}));
    assert_eq!(json!([page.js(PLACE), page.js(granted)]), json!([[0, -1, 5], [true, true]]));
    assert_eq!(page.act("update_session", json!({"permissions": ["none"]}))["session"]["permissions"], json!([]));
    page.go("/");
    let may_locate = page.js("(await navigator.permissions.query({name: 'geolocation'})).state == 'granted'");
    assert_eq!(json!([may_locate, page.js(granted)]), json!([false, [false, false]]));
}

#[test]
fn offline_holds_everywhere_and_ends_again() {
    let page = Page::open(Site::with_places().reply("/api", Reply::text("real")));
    let fetch = "fetch('/api').then(reply => reply.text(), () => 'failed')";
    page.assert_everywhere(fetch, "real");
    page.js("ononline = onoffline = event => seen.push(event.type); 0");
    page.act("update_session", json!({"offline": true}));
    page.assert_everywhere(fetch, "failed");
    page.call("send_request", json!({"url": page.site.url("/api")})).fails("NAVIGATION_FAILED").saying("offline");
    page.act("update_session", json!({"offline": false}));
    page.assert_everywhere(fetch, "real");
    assert_eq!(page.seen(), json!(["offline", "online"]));
}

#[test]
fn media_features_change_one_at_a_time() {
    let page = Daemon::shared().session_with(json!({"reduced_motion": true})).open(Site::new().page("/", ""));
    let media = || {
        page.js(
            "['reduced-motion: reduce', 'color-scheme: dark'].map(query => matchMedia(`(prefers-${query})`).matches)",
        )
    };
    assert_eq!(media(), json!([true, false]));
    page.act("update_session", json!({"color_scheme": "dark"}));
    assert_eq!(media(), json!([true, true]));
    page.act("update_session", json!({"reduced_motion": false}));
    assert_eq!(media(), json!([false, true]));
}

#[test]
fn init_scripts_run_once_and_in_order_before_every_documents_own() {
    let shown = "<body><script>document.write(`<p>${order.join('')} ${year}</p>`)</script>";
    let site = Site::new()
        .page("/", &format!("{shown}<iframe src=$OTHER/inner></iframe><a href=/inner target=_blank>Open</a>"));
    let scripts = ["window.order = [1]; window.year = new Date().getUTCFullYear()", "throw 0", "order.push(2)"];
    let page = Page::blank_with(site.page("/inner", shown), json!({"init_scripts": scripts}));
    page.act("set_clock", json!({"time": "2031-06-01T00:00:00Z"}));
    page.go("/");
    assert_eq!([page.text("p"), page.text("iframe >> p")], ["12 2031", "12 2031"]);
    page.click("a");
    assert_eq!(page.text("p"), "12 2031");
    page.act("set_content", json!({"html": shown}));
    assert_eq!(page.text("p"), "12 2031");
}

#[test]
fn a_path_is_on_the_base_url() {
    let site = Site::new().page("/shop", "<title>Shop</title>");
    let settings = json!({"base_url": site.url("/ignored")});
    let page = Page::blank_with(site, settings);
    assert_eq!(page.act("navigate", json!({"url": "/shop?a"}))["title"], "Shop");
    page.act("expect", json!({"url": "/shop?*"}));
    Daemon::shared().session().call("navigate", json!({"url": "/shop"})).fails("INVALID_ARGUMENT").saying("base_url");
}

#[test]
fn a_wrong_setting_names_its_cause_and_changes_nothing() {
    let page = Page::with("");
    for (wrong, cause) in [
        (json!({"geolocation": {"latitude": 91}, "offline": true}), "latitude"),
        (json!({"permissions": ["notification"], "offline": true}), "\"notifications\""),
        (json!({"color_scheme": "blue", "offline": true}), "light"),
    ] {
        page.call("update_session", wrong).fails("INVALID_ARGUMENT").saying(cause);
    }
    assert_eq!(page.describe()["offline"], false);
    page.daemon.post("/api/sessions", json!({"base_url": "file:///"})).fails("INVALID_ARGUMENT").saying("base_url");
    page.daemon.post("/api/sessions", json!({"init_scripts": vec!["0"; 101]})).fails("LIMIT_EXCEEDED");
}

#[cfg(target_os = "linux")]
#[test]
fn all_of_it_holds_through_forks_and_every_death() {
    let settings = json!({"device": "Pixel 7", "init_scripts": ["window.early = 1"], "reduced_motion": true});
    let (site, mut session) = (app(), Daemon::start(&["--warm-sessions=0"]).session_with(settings));
    session.act("update_session", json!({"geolocation": {"latitude": 1, "longitude": 2}}));
    session.act("set_clock", json!({"time": "2031-06-01T00:00:00Z", "frozen": true}));
    let check = |session: &Session| {
        session.visit(&site.url("/"));
        let script = format!("[screen.width, navigator.maxTouchPoints, early, new Date().toJSON(), await {PLACE}]");
        assert_eq!(session.js(&script), json!([412, 5, 1, "2031-06-01T00:00:00.000Z", [1, 2, 0]]));
    };
    check(&session);
    check(&session.fork(1)[0]);
    for death in [Death::Renderer, Death::Chrome] {
        death.strike(&mut session, &site);
        check(&session);
    }
    session.restart(libc::SIGTERM);
    check(&session);
}
