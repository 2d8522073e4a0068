//! Routes that hold their requests, and ResolveRequest.

use crate::support::*;

const ORDER: &str = r#"<form method=post action=/order><input name=item value=tea><button>Order</button></form><p></p>
    <button id=send onclick="fetch('/order', {method: 'POST', body: 'two teas'}).then(reply => reply.text(), () => 'failed')
      .then(text => document.querySelector('p').textContent = text)">Send</button>"#;

fn holding() -> Page {
    let page = Page::open(Site::new().page("/", ORDER).page("/order", "real"));
    page.route(json!({"url": "/order", "hold": true}));
    page
}

#[test]
fn an_action_returns_with_the_post_that_it_caused_before_that_leaves() {
    let page = holding();
    let mut events = page.watch("events");
    for (resolution, shown) in
        [(json!({"body": "mock"}), "mock"), (json!({"abort": true}), "failed"), (json!({}), "real")]
    {
        for settle in [false, true] {
            page.js("document.querySelector('p').textContent = ''");
            let sent_before = page.site.requests("/order").len();
            let held = page.receipt("click", json!({"selector": "#send", "look": settle}))["held_requests"].take();
            let id = &held[0]["id"];
            assert_eq!(held, json!([{"id": id, "method": "POST", "url": page.site.url("/order"), "body": "two teas"}]));
            assert_eq!(events.next_with("type", "request_held")["held_request"], held[0]);
            assert_eq!(page.act("get_request", json!({"id": id}))["body"], "two teas");
            assert_eq!(page.site.requests("/order").len(), sent_before);

            let mut resolution = resolution.clone();
            resolution["id"] = id.clone();
            let waiting = json!({"selector": "p", "text_contains": shown});
            page.during("expect", waiting, || drop(page.act("resolve_request", resolution.clone()))).ok();
            page.call("resolve_request", resolution).fails("FILE_NOT_FOUND");
        }
    }
}

#[test]
fn a_held_page_ends_the_wait_for_it_and_loads_once_it_is_let_go() {
    let page = holding();
    let reply = page.act("click", json!({"selector": "text=Order", "look": true}));
    let held = &reply["receipt"]["held_requests"][0];
    assert_eq!(held["body"], "item=tea");
    page.briefly("get_text", json!({"selector": "p"})).fails("TIMED_OUT").saying("resolve_request");
    page.act("resolve_request", json!({"id": held["id"]}));
    page.act("expect", json!({"selector": "body", "text": "real"}));

    let id = page.go("/order")["receipt"]["held_requests"][0]["id"].take();
    page.act("resolve_request", json!({"id": id, "body": "mock"}));
    page.act("expect", json!({"selector": "body", "text": "mock"}));
}

#[test]
fn a_held_request_outlasts_its_route_but_not_its_page() {
    let page = holding();
    let held = || column(&page.act("list_routes", json!({}))["held_requests"], "id");
    let id = page.click("#send")["held_requests"][0]["id"].take();
    page.act("remove_route", json!({}));
    assert_eq!((page.fetch("/").is_string(), held()), (true, json!([id])));
    page.go("/");
    assert_eq!(held(), json!([]));
    page.call("resolve_request", json!({"id": id})).fails("FILE_NOT_FOUND");
    assert!(page.site.requests("/order").is_empty());
}

#[test]
fn a_request_past_the_limit_fails() {
    let page = holding();
    let reply = page.act(
        "execute_js",
        json!({"script": "Promise.race(Array.from({length: 101}, (_, n) => fetch('/order?' + n))).catch(() => 0)"}),
    );
    assert_contains(&reply["notice"], "holds at most 100");
    assert_eq!(reply["receipt"]["held_requests"].as_array().unwrap().len(), 10);
}

#[test]
fn a_timeout_names_the_request_that_is_held() {
    let page = holding();
    let waiting = json!({"script": "await fetch('/order')", "timeout_ms": 1000});
    let reminder = format!("(GET {}) until resolve_request", page.site.url("/order"));
    page.call("execute_js", waiting).fails("TIMED_OUT").saying(&reminder);
}
