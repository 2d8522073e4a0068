//! WaitFor.

use crate::support::*;

#[test]
fn wait_for_waits_for_each_state() {
    for (state, html, change, after) in [
        ("visible", "<p id=p hidden>x</p>", "p.hidden = false", "!p.hidden"),
        ("hidden", "<p id=p>x</p>", "p.hidden = true", "p.hidden"),
        ("hidden", "<p id=p>x</p>", "p.remove()", "!window.p"),
        ("attached", "<body>", "document.body.innerHTML = '<p id=p hidden>'", "p.hidden"),
        ("detached", "<p id=p hidden>x</p>", "p.remove()", "!window.p"),
    ] {
        let page = Page::with(&format!("{html}<script>fetch('/gate').then(() => {change})</script>"));
        page.through_gate("wait_for", json!({"selector": "#p", "state": state}));
        assert_eq!(page.js(after), true, "{state}");
    }
}

#[test]
fn a_wait_that_runs_out_has_the_reason_that_fits() {
    let page = Page::with("<p id=unseen hidden>x</p><p class=spinner hidden></p><p class=spinner>Loading</p>");
    let wait = |parameters| page.briefly("wait_for", parameters);
    wait(json!({"selector": "#none"})).fails("ELEMENT_NOT_FOUND");
    wait(json!({"selector": "#unseen"})).fails("ELEMENT_NOT_ACTIONABLE").saying("is not visible");
    wait(json!({"selector": ".spinner", "state": "hidden"})).fails("TIMED_OUT").saying("is still visible");
    wait(json!({"url": "/done"})).fails("TIMED_OUT").saying(&page.site.url("/"));
    wait(json!({"script": "seen.length"})).fails("TIMED_OUT").saying("still gives 0");
}

#[test]
fn the_default_timeout_is_five_seconds() {
    let answer = Page::with("").call("click", json!({"selector": "#none", "timeout_ms": null}));
    answer.fails("ELEMENT_NOT_FOUND").saying("(waited 5 s)");
}

#[test]
fn wait_for_needs_exactly_one_thing_to_wait_for() {
    let page = Page::with("");
    for wrong in [json!({}), json!({"selector": "a", "url": "b"}), json!({"selector": "a", "state": "gone"})] {
        page.call("wait_for", wrong).fails("INVALID_ARGUMENT");
    }
    page.call("wait_for", json!({"script": "1 +"})).fails("SCRIPT_FAILED").saying("SyntaxError");
}

#[test]
fn waits_carry_over_to_the_next_page() {
    for wait in [json!({"selector": "text=Welcome"}), json!({"url": "*/home"}), json!({"script": "window.user.name"})] {
        let site = Site::new().page("/", "<script>fetch('/gate').then(() => location = '$OTHER/home')</script>");
        let page = Page::open(site.page("/home", "<h1>Welcome</h1><script>user = {name: 'Ada'}</script>"));
        page.through_gate("wait_for", wait);
        assert_eq!(page.js("location.pathname"), "/home");
    }
}

#[test]
fn wait_for_a_url_sees_the_history_api() {
    let page = Page::with("<script>fetch('/gate').then(() => history.pushState(0, '', '/orders/7'))</script>");
    page.through_gate("wait_for", json!({"url": "/orders/"}));
    assert_eq!(page.describe()["url"], page.site.url("/orders/7"));
}

#[test]
fn wait_for_a_script_outlasts_data_that_does_not_parse_yet() {
    let page = Page::with("<script>var data = '{'; fetch('/gate').then(() => data = '{}')</script>");
    page.through_gate("wait_for", json!({"script": "JSON.parse(data)"}));
}

#[test]
fn reads_wait_for_their_element_to_exist() {
    let page =
        Page::with("<body><script>fetch('/gate').then(() => document.body.innerHTML = '<p hidden>Late')</script>");
    assert_eq!(page.through_gate("get_text", json!({"selector": "p"}))["value"], "Late");
}
