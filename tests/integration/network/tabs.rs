//! Tabs and popups.

use crate::support::*;

fn opener(html: &str) -> Page {
    let popup = "<title>Popup</title><button onclick='opener?.postMessage(`done`, `*`); window.close()'>Allow</button>";
    Page::open(Site::new().page("/", &format!("<title>Home</title>{html}")).page("/popup", popup))
}

fn active(page: &Page) -> Value {
    page.tabs()
        .as_array()
        .unwrap()
        .iter()
        .filter(|tab| tab["active"] == true)
        .map(|tab| tab["tab_id"].clone())
        .collect()
}

#[test]
fn tabs_are_opened_listed_switched_and_closed() {
    let page = opener("");
    let opened = page.act("new_tab", json!({"url": page.site.url("/popup")}));
    assert_eq!(json!([opened["tab_id"], opened["title"], opened["http_status"]]), json!([2, "Popup", 200]));
    assert_eq!((column(&page.tabs(), "title"), active(&page)), (json!(["Home", "Popup"]), json!([2])));
    assert_eq!(page.act("switch_tab", json!({"tab_id": 1}))["tab"]["title"], "Home");
    assert_eq!(page.js("document.title"), "Home");
    assert_eq!(page.act("close_tab", json!({}))["tab"]["tab_id"], 2);
    assert_eq!(page.act("new_tab", json!({"url": "about:blank"}))["tab_id"], 3);
    assert_eq!(column(&page.tabs(), "tab_id"), json!([2, 3]));
}

#[test]
fn tab_id_acts_on_a_background_tab_and_leaves_it_there() {
    let page = opener("<input><p style='height:3000px'></p><button onclick='seen.push(1)'>Far</button>");
    page.act("new_tab", json!({"url": "about:blank"}));
    page.act("type", json!({"tab_id": 1, "selector": "input", "text": "hi"}));
    page.act("click", json!({"tab_id": 1, "selector": "button"}));
    let script = "[document.querySelector('input').value, seen]";
    assert_eq!(page.act("execute_js", json!({"tab_id": 1, "script": script}))["value"], json!(["hi", [1]]));
    assert_eq!(active(&page), json!([2]));
}

#[test]
fn an_unknown_tab_is_not_found() {
    let page = opener("");
    for action in ["switch_tab", "close_tab", "refresh"] {
        page.call(action, json!({"tab_id": 7})).fails("TAB_NOT_FOUND").with_input("not_sent");
    }
    page.call("switch_tab", json!({})).fails("INVALID_ARGUMENT");
}

#[test]
fn a_blank_tab_replaces_the_last_one_and_keeps_the_cookies() {
    let page = opener("");
    page.js("document.cookie = 'a=1'");
    let tab = page.act("close_tab", json!({}))["tab"].take();
    assert_eq!(json!([tab["tab_id"], tab["url"]]), json!([2, "about:blank"]));
    page.go("/");
    assert_eq!(page.js("document.cookie"), "a=1");
}

#[test]
fn a_new_tab_that_cannot_load_is_not_left_open() {
    let page = Page::open(Site::new().page("/", "").reply("/mute", Reply::hang_up()));
    page.call("new_tab", json!({"url": page.site.url("/mute")})).fails("NAVIGATION_FAILED");
    assert_eq!((column(&page.tabs(), "tab_id"), active(&page)), (json!([1]), json!([1])));
}

#[test]
fn a_new_tab_whose_server_never_answers_is_left_usable() {
    let page = Page::with("");
    let answer = page.call("new_tab", json!({"url": page.site.url("/gate"), "timeout_ms": 2 * BRIEF_MS}));
    answer.fails("TIMED_OUT").saying("waiting for an answer").with_input("sent");
    assert_eq!((page.js("location.href"), active(&page)), (json!("about:blank"), json!([2])));
}

#[test]
fn a_popup_becomes_the_active_tab_once_it_has_loaded() {
    for control in [
        "<a id=go href=/popup target=_blank>Go</a>",
        "<a id=go href=$OTHER/popup target=_blank rel=opener>Go</a>",
        "<button id=go onclick='window.open(`$OTHER/popup`, `login`, `width=400,height=400`)'>Go</button>",
        "<button id=go onclick='window.open(`/popup`, ``, `noopener`)'>Go</button>",
        "<button id=go onclick='window.open().location = `/popup`'>Go</button>",
        "<form action=/popup method=post target=_blank><button id=go>Go</button></form>",
        "<iframe srcdoc='<a id=go href=/popup target=_blank>Go</a>'></iframe>",
    ] {
        let page = opener(control);
        let receipt = page.click("#go");
        let tab = &receipt["new_tab"];
        assert_eq!(json!([tab["tab_id"], tab["opener_tab_id"], tab["title"]]), json!([2, 1, "Popup"]), "{control}");
        assert_eq!(page.text("button"), "Allow");
    }
}

#[test]
fn a_link_opened_in_the_background_is_reported() {
    let chord = if cfg!(target_os = "macos") { "meta" } else { "control" };
    for how in [json!({"selector": "a", "modifiers": [chord]}), json!({"selector": "a", "button": "middle"})] {
        let page = opener("<a href=/popup>Go</a>");
        assert_eq!(page.receipt("click", how.clone())["new_tab"]["title"], "Popup", "{how}");
    }
}

#[test]
fn when_a_popup_closes_itself_its_opener_is_active_again() {
    let page = opener(
        "<button onclick='window.open(`$OTHER/popup`)'>Log in</button>\
         <script>onmessage = e => seen.push(e.data)</script>",
    );
    page.act("new_tab", json!({"url": "about:blank"}));
    page.act("click", json!({"tab_id": 1, "selector": "text=Log in"}));
    let receipt = page.click("text=Allow");
    assert_eq!(json!([receipt["tab_closed"], receipt["title"]]), json!([true, "Home"]));
    page.wait_for_js("seen == 'done'");
    assert_eq!(active(&page), json!([1]));
}

#[test]
fn a_wait_moves_on_to_the_opener_when_the_popup_closes_meanwhile() {
    let site = Site::new().page("/", "<h1>Home</h1><button onclick='window.open(`/brief`)'>Log in</button>");
    let page = Page::open(site.page("/brief", "<script>fetch('/gate').then(() => close())</script>"));
    page.click("button");
    assert_eq!(page.through_gate("get_text", json!({"selector": "h1"}))["value"], "Home");
}

#[test]
fn a_popup_that_closes_at_once_leaves_the_opener_usable() {
    let site = Site::new().page("/", "<h1>Home</h1><button onclick='window.open(`/flash`)'>Go</button>");
    let page = Page::open(site.page("/flash", "<script>close()</script>"));
    page.click("button");
    wait_until("the popup is gone", || page.describe()["tab_count"] == 1);
    assert_eq!(page.text("h1"), "Home");
}

#[test]
fn a_popup_written_by_its_opener_can_be_used() {
    let page = opener("<button onclick='window.open().document.write(`<input aria-label=Code>`)'>Go</button>");
    assert_eq!(page.click("button")["new_tab"]["tab_id"], 2);
    assert_eq!(page.type_text("label=Code", "42")["value"], "42");
}

#[test]
fn a_popup_that_comes_later_is_noted_in_the_next_receipt() {
    let page = opener("<script>fetch('/gate').then(() => window.open('/popup'))</script>");
    page.site.release("/gate");
    wait_until("the popup is open", || page.describe()["tab_count"] == 2);
    assert_contains(&page.receipt("hover", json!({"selector": "text=Allow"}))["summary"], "tab 2 opened");
}

#[test]
fn a_session_has_at_most_fifty_tabs() {
    let page = opener("");
    page.js("for (let count = 1; count < 55; count++) window.open(); 0");
    wait_until("the tabs are open", || page.describe()["tab_count"] == 50);
    page.call("new_tab", json!({"url": "about:blank"})).fails("LIMIT_EXCEEDED");
    page.act("close_tab", json!({}));
    page.act("new_tab", json!({"url": "about:blank"}));
}
