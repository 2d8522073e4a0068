//! ListConsole, ListRequests and GetResponseBody.

use crate::support::*;

/// Fetches a path from the page, and returns the request as it is listed once it has ended.
#[track_caller]
fn fetch(page: &Page, path: &str) -> Value {
    page.js(&format!("await fetch('{path}').then(reply => reply.arrayBuffer()).catch(() => {{}}); return 0"));
    let listed = || page.act("list_requests", json!({"find": path}))["requests"][0].take();
    wait_until("the request has ended", || listed()["finished"] == true);
    listed()
}

#[test]
fn messages_and_exceptions_are_listed_by_level() {
    let page = Page::with(
        "<script>console.debug('fine'); console.log('%s has %d', 'Ada', 3, {a: 1}); console.warn('odd');
         throw new TypeError('boom')</script>",
    );
    let messages = page.items("list_console", json!({}), "messages");
    assert_eq!(
        table(&messages, &["level", "text"]),
        json!([
            ["debug", "fine"],
            ["info", "Ada has 3 {a: 1}"],
            ["warning", "odd"],
            ["error", "Uncaught TypeError: boom"],
        ])
    );
    assert_eq!((&messages[3]["source"], &messages[3]["tab_id"]), (&json!(page.site.url("/:2")), &json!(1)));
    let serious = page.act("list_console", json!({"level": "warning", "newest_first": true}));
    assert_eq!(column(&serious["messages"], "level"), json!(["error", "warning"]));
    page.call("list_console", json!({"level": "loud"})).fails("INVALID_ARGUMENT").saying("warning");
}

#[test]
fn messages_of_other_sites_frames_and_earlier_pages_are_kept() {
    let site = Site::new().page("/", "<iframe src=$OTHER/inner></iframe>").page("/next", "Next");
    let page = Page::open(site.page("/inner", "<p id=it>In<script>console.log('framed')</script>"));
    page.wait_for("#it");
    page.go("/next");
    assert_eq!(column(&page.act("list_console", json!({}))["messages"], "text"), json!(["framed"]));
}

#[test]
fn the_last_thousand_messages_are_paged_in_either_order() {
    let page = Page::with("<script>for (let i = 0; i < 1200; i++) console.log('m' + i)</script>");
    let mut expected: Vec<_> = (200..1200).map(|number| format!("m{number}")).collect();
    for newest_first in [false, true] {
        let messages = page.items("list_console", json!({"page_size": 300, "newest_first": newest_first}), "messages");
        assert_eq!(column(&messages.into(), "text"), json!(expected));
        expected.reverse();
    }
}

#[test]
fn a_long_message_is_cut() {
    let page = Page::with("<script>console.log('é'.repeat(1e6))</script>");
    let length = page.act("list_console", json!({}))["messages"][0]["text"].as_text().chars().count();
    assert!((2000..=2001).contains(&length), "{length} characters");
}

#[test]
fn requests_are_listed_with_their_outcome() {
    let site = Site::new().page("/", "Home").reply("/old", Reply::redirect("/new")).reply("/new", Reply::text("New"));
    let page = Page::open(site.reply("/dead", Reply::hang_up()));
    for path in ["/old", "/missing", "/dead"] {
        fetch(&page, path);
    }
    let url = |path| page.site.url(path);
    assert_eq!(
        table(&page.items("list_requests", json!({"page_size": 2}), "requests"), &["url", "type", "http_status"]),
        json!([
            [url("/"), "document", 200],
            [url("/old"), "fetch", 302],
            [url("/new"), "fetch", 200],
            [url("/missing"), "fetch", 404],
            [url("/dead"), "fetch", 0],
        ])
    );
    assert_eq!(
        table(&page.items("list_requests", json!({"failed_only": true}), "requests"), &["url", "failure"]),
        json!([[url("/missing"), ""], [url("/dead"), "net::ERR_EMPTY_RESPONSE"]])
    );
}

#[test]
fn cookies_and_authorization_are_not_listed() {
    let page = Page::open(Site::new().reply("/", Reply::html("Home").header("set-cookie", "id=PRIVATE")));
    page.js("await fetch('/api', {method: 'POST', headers: {authorization: 'Bearer PRIVATE'}}); return 0");
    let listed = page.act("list_requests", json!({}));
    assert_eq!(column(&listed["requests"], "method"), json!(["GET", "POST"]));
    assert_lacks(listed, "PRIVATE");
}

#[test]
fn a_body_comes_whole_in_pages_as_text_or_bytes() {
    let (text, data) = (json!({"words": "Größe ".repeat(200)}).to_string(), (0..=255).collect::<Vec<u8>>());
    let site = Site::new().page("/", "Home").reply("/text", Reply::of("application/json", text.clone()));
    let page = Page::open(site.reply("/data", Reply::of("application/octet-stream", data.clone())));
    let pages = |path| page.pages("get_response_body", json!({"id": fetch(&page, path)["id"], "max_bytes": 200}));
    let texts = pages("/text");
    assert_eq!(texts.iter().map(|reply| reply["text"].as_text()).collect::<String>(), text);
    assert_eq!((&texts[0]["mime_type"], &texts[0]["total"]), (&json!("application/json"), &json!(text.len())));
    assert_eq!(pages("/data").iter().flat_map(|reply| bytes(&reply["data"])).collect::<Vec<_>>(), data);
}

#[test]
fn the_body_of_another_sites_frame_can_be_read() {
    let site = Site::new().page("/", "<iframe src=$OTHER/inner></iframe>");
    let page = Page::open(site.reply("/inner", Reply::of("text/html", "<p>Framed")));
    let id = page.act("list_requests", json!({"find": "/inner"}))["requests"][0]["id"].take();
    assert_eq!(page.act("get_response_body", json!({"id": id}))["text"], "<p>Framed");
}

#[test]
fn a_body_that_is_not_there_is_explained() {
    let page = Page::open(Site::new().page("/", "Home").reply("/dead", Reply::hang_up()));
    page.call("get_response_body", json!({})).fails("INVALID_ARGUMENT").saying("id");
    page.call("get_response_body", json!({"id": 99})).fails("FILE_NOT_FOUND").saying("list_requests");
    page.call("get_response_body", json!({"id": fetch(&page, "/dead")["id"]})).fails("FILE_NOT_FOUND");
}

#[test]
fn the_browsers_own_errors_are_listed() {
    let page = Page::open(Site::new().page("/", "Home").page("/data", "Data"));
    page.js(&format!("await fetch('{}').catch(() => 0)", page.site.other_url("/data")));
    let listed = || page.act("list_console", json!({"level": "error"}))["messages"].to_string();
    wait_until("the refusal is listed", || listed().contains("CORS"));
}
