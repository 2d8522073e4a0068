//! ExportState and ImportState.

use crate::state::site::*;
use crate::support::*;

/// As the first release wrote it. It must open for good, so never change it.
const VERSION_1: &str = include_str!("../../states/version-1.json");
const COOKIES_TXT: &str = include_str!("../../states/cookies.txt");
const EXTENSION: &str = include_str!("../../states/extension.json");

#[test]
fn an_export_signs_in_on_another_daemon() {
    let (page, name, other) = (Page::open(app()), fresh_name(), Daemon::start(&[]));
    page.store("ada");
    let (saved, file) = (page.save(&name), page.daemon.export(&name, ""));
    assert_eq!(json!([file["format"], file["version"]]), json!(["browserd-state", 2]));
    assert_eq!(other.import("moved", &file).ok()["contents"], saved["contents"]);
    assert_eq!(other.export("moved", "browserd"), file);
    assert_eq!(other.get("/api/sessions").ok()["sessions"], json!([]));
    assert_eq!(other.session_from("moved", &page.site.url("/")).held(), filled("ada"));
}

#[test]
fn a_file_of_version_1_still_opens() {
    let site = app().reply("/", app_with("<input name=who><div style=height:5000px></div>"));
    let (page, name) = (Page::blank(site), fresh_name());
    page.daemon.import(&name, VERSION_1.replace("http://localhost:1111", &page.site.url(""))).ok();
    assert_eq!(page.load(&name, true)["contents"]["notes"], json!([]));
    assert_eq!((page.held(), page.cookies_sent()), (filled("v1"), json!("c=v1-cookie; hidden=1")));
    let read = r"const [letter] = await all('mail', 'letters');
        return [letter.when.getTime(), [...letter.bytes], localStorage.half === '\ud800', scrollY]";
    assert_eq!(
        (page.js(read), page.value("input")),
        (json!([1_000_000_000_000_u64, [0, 255], true, 300]), json!("Ada"))
    );
}

#[test]
fn a_playwright_file_goes_out_and_comes_in() {
    let (page, name) = (Page::open(app()), fresh_name());
    page.store("ada");
    page.js("put({when: new Date(5), bytes: new Uint8Array([0, 255])})");
    page.save(&name);
    let file = page.daemon.export(&name, "playwright");
    let cookie = json!({"name": "c", "value": "ada-cookie", "domain": "localhost", "path": "/", "expires": -1.0,
        "httpOnly": false, "secure": false, "sameSite": "Lax"});
    assert_eq!(file["cookies"], json!([cookie]));
    assert_eq!(column(&file["origins"], "origin"), json!([page.site.url("")]));
    assert_eq!(file["origins"][0]["localStorage"], json!([{"name": "l", "value": "ada-local"}]));
    page.daemon.import(&name, file).ok();
    let read = "const [cookie, local, session, {when, bytes}] = await held(); return [cookie, local, session, +when, [...bytes]]";
    let copy = page.daemon.session_from(&name, &page.site.url("/"));
    assert_eq!(copy.js(read), json!(["c=ada-cookie", "ada-local", null, 5, [0, 255]]));
}

#[test]
fn cookie_files_sign_in_as_people_save_them() {
    let page = Page::open(app());
    let from_windows = |file: &str| format!("\u{feff}{}", file.replace('\n', "\r\n"));
    for file in [COOKIES_TXT.into(), EXTENSION.into(), from_windows(COOKIES_TXT), from_windows(EXTENSION)] {
        let name = fresh_name();
        assert_eq!(page.daemon.import(&name, file).ok()["contents"]["notes"], json!(["1 cookie had expired"]));
        assert_eq!(page.load(&name, true)["contents"]["cookies"], 3);
        assert_eq!([page.cookies_sent(), page.js("document.cookie")], ["hidden=a=b; plain=1", "plain=1"]);
        let wide = &page.daemon.export(&name, "browserd")["cookies"][2];
        assert_eq!(json!([wide["domain"], wide["path"], wide["secure"]]), json!([".example.test", "/shop", true]));
    }
}

#[test]
fn a_cookie_that_chrome_refuses_is_counted_and_spares_the_others() {
    let (page, name) = (Page::open(app()), fresh_name());
    let cookie = |name, value| json!({"name": name, "value": value, "domain": "localhost"});
    page.daemon.import(&name, json!([cookie("a", "1"), cookie("bad", "x;\ny"), cookie("z", "2")])).ok();
    assert_contains(&page.load(&name, false)["contents"]["notes"], "1 cookie");
    assert_eq!(page.cookies_sent(), "a=1; z=2");
}

#[test]
fn a_bad_file_is_refused_and_leaves_the_state_of_that_name() {
    let (daemon, name) = (Daemon::shared(), fresh_name());
    daemon.import(&name, COOKIES_TXT).ok();
    let before = daemon.export(&name, "browserd");
    for (file, problem) in [
        (" ", "content"),
        ("Dear diary", "line 1"),
        ("# Netscape HTTP Cookie File\n", "no cookies"),
        (&VERSION_1[..200], "JSON"),
        (r#"{"name": "package"}"#, "neither"),
        (r#"[{"name": "a", "value": "b"}]"#, "cookie 1 has no domain"),
        (r#"{"format": "browserd-state", "version": 999}"#, "version 999"),
        (&json!({"format": "browserd-state", "version": "x".repeat(9000)}).to_string(), "x…, expected u64"),
    ] {
        daemon.import(&name, file).fails("INVALID_ARGUMENT").saying(problem);
    }
    assert_eq!(daemon.export(&name, "browserd"), before);
    let unknown_format = json!({"snapshot_name": name, "format": "har"});
    daemon.on_states("export_state", unknown_format).fails("INVALID_ARGUMENT").saying("playwright");
}

#[test]
fn a_file_cannot_open_what_navigate_would_refuse() {
    let (daemon, name) = (Daemon::shared(), fresh_name());
    let session = daemon.session();
    for url in ["file:///nothing", "javascript:alert(1)", "chrome://version", "view-source:http://localhost/"] {
        let reason = session.call("navigate", json!({"url": url})).json["reason"].as_text();
        daemon.import(&name, json!({"format": "browserd-state", "version": 1, "tabs": [{"url": url}]})).fails(&reason);
        let origin = json!({"origin": url, "localStorage": [{"name": "a", "value": "b"}]});
        daemon.import(&name, json!({"cookies": [], "origins": [origin]})).fails("INVALID_ARGUMENT");
    }
    daemon.on_states("export_state", json!({"snapshot_name": name})).fails("STATE_NOT_FOUND");
}

#[test]
fn whatever_is_exported_can_be_imported() {
    let (page, name) = (Page::open(app().reply("/down", Reply::hang_up())), fresh_name());
    page.store("ada");
    page.js("put(Array(28).fill().reduce(inner => ({inner}), 'deep'))");
    page.js("open(URL.createObjectURL(new Blob(['<p>Invoice'], {type: 'text/html'}))); 0");
    wait_until("the popup is open", || page.tabs().as_text().contains("blob:"));
    page.act("new_tab", json!({"url": "about:blank"}));
    page.call("navigate", json!({"url": page.site.url("/down")})).fails("NAVIGATION_FAILED");
    page.save(&name);
    for format in ["playwright", "browserd"] {
        let file = page.daemon.on_states("export_state", json!({"snapshot_name": name, "format": format})).ok();
        assert_eq!(page.daemon.import(&fresh_name(), &file["content"]).ok()["contents"]["databases"], 1);
    }
}

#[test]
fn a_playwright_file_of_either_encoding_comes_in() {
    let page = Page::open(app());
    let date = json!({"d": "1970-01-01T00:00:00.005Z"});
    let older = json!({"id": 1, "o": [{"k": "x", "v": {"id": 2, "a": [date]}}, {"k": "y", "v": {"ref": 2}}]});
    let newer = json!(["o", "x", ["a", date], "y", {"ref": 2}]);
    for encoded in [older, newer] {
        let store = json!({"name": "kv", "autoIncrement": false, "indexes": [], "records": [{"key": "k", "valueEncoded": encoded}]});
        let databases = json!([{"name": "app", "version": 1, "stores": [store]}]);
        let (name, origin) =
            (fresh_name(), json!({"origin": page.site.url(""), "localStorage": [], "indexedDB": databases}));
        page.daemon.import(&name, json!({"cookies": [], "origins": [origin]})).ok();
        page.load(&name, false);
        assert_eq!(page.js("const {x, y} = await got(); return [x?.[0].getTime(), y?.[0].getTime()]"), json!([5, 5]));
    }
}

#[test]
fn a_playwright_file_keeps_maps_and_sets_and_tells_what_it_cannot() {
    let (page, name) = (Page::open(app()), fresh_name());
    page.store("ada");
    page.js("put({map: new Map([['a', new Set([1])]]), blob: new Blob(['x'])})");
    page.save(&name);
    let exported = page.daemon.on_states("export_state", json!({"snapshot_name": name, "format": "playwright"})).ok();
    assert_eq!(exported["notice"], "Playwright's file leaves out each Blob in IndexedDB; sessionStorage");
    assert_contains(&exported["content"], r#""valueEncoded":["o","map",["m","a",["s",1]],"blob",{"v":"undefined"}]"#);
}

#[test]
fn halves_of_characters_in_a_playwright_files_local_storage_stay_as_they_are() {
    let (page, name) = (Page::open(app()), fresh_name());
    let item = r#"{"name": "packed", "value": "a\ud83d\n\"é😀\udc00\\u"}"#;
    let file =
        format!(r#"{{"cookies": [], "origins": [{{"origin": "{}", "localStorage": [{item}]}}]}}"#, page.site.url(""));
    assert_eq!(page.daemon.import(&name, file).ok()["contents"]["notes"], json!([]));
    page.load(&name, false);
    assert_eq!(page.js(&format!("localStorage.packed === ({item}).value")), true);
}
