//! The options `wait_for_response` and `wait_for_download`.

use crate::support::*;

fn clicking(script: &str) -> Page {
    let site = Site::new().page("/", &format!("<button onclick=\"{script}\">Go</button>")).page("/next", "");
    let site = site.reply("/api", Reply::text("done").status(201)).reply("/slow", Reply::text("all").unfinished());
    let site = site.reply("/worker.js", Reply::script("fetch('/api')")).reply("/hop", Reply::redirect("/next"));
    Page::open(
        site.reply("/file", Reply::attachment("report.csv", "a,b")).reply("/image", Reply::of("image/png", [255, 0])),
    )
}

#[test]
fn the_answer_comes_with_the_receipt_whatever_the_page_does_with_it() {
    for script in [
        "fetch('/gate').then(() => fetch('/api')).then(reply => reply.text())",
        "fetch('/gate').then(() => fetch('/api'))",
        "fetch('/gate').then(() => fetch('/api')).then(() => location = '/next')",
        "fetch('/gate').then(() => new Worker('/worker.js'))",
    ] {
        let page = clicking(script);
        page.fetch("/api");
        let response = page.through_gate("click", json!({"selector": "button", "wait_for_response": "/api"}))["receipt"]["response"].take();
        let expected = json!({"id": response["id"], "url": page.site.url("/api"), "http_status": 201, "body": "done", "truncated": false});
        assert_eq!(response, expected, "{script}");
        assert_eq!(page.site.requests("/api").len(), 2);
        assert_eq!(page.act("get_response_body", json!({"id": response["id"]}))["text"], "done");
    }
}

#[test]
fn mocks_redirects_and_bytes_are_answers_too() {
    let page = clicking("fetch('/mock'); fetch('/image'); fetch('/hop')");
    page.route(json!({"url": "/mock", "body": "mock", "headers": {"cache-control": "no-store"}}));
    for (pattern, expected) in
        [("/mock", json!([200, "mock", false])), ("/image", json!([200, "", true])), ("/hop", json!([302, "", false]))]
    {
        let steps = json!([{"action": "click", "selector": "button"}, {"action": "count", "selector": "p"}]);
        let got = page.receipt("batch", json!({"steps": steps, "wait_for_response": pattern}))["response"].take();
        assert_eq!(json!([got["http_status"], got["body"], got["truncated"]]), expected);
    }
}

#[test]
fn an_answer_that_does_not_come_or_end_is_a_timeout_after_the_input() {
    let page = clicking("fetch('/slow').then(reply => reply.text())");
    let wait = |pattern| {
        page.briefly("click", json!({"selector": "button", "wait_for_response": pattern}))
            .fails("TIMED_OUT")
            .with_input("sent")
    };
    wait("/api").saying("no request matches \"/api\"").saying("/slow");
    wait("/slow").saying("/slow has not");
    page.briefly("click", json!({"selector": "button", "wait_for_download": true}))
        .fails("TIMED_OUT")
        .with_input("sent");
    page.call("get_text", json!({"selector": "button", "wait_for_download": true})).fails("INVALID_ARGUMENT");
    page.call("click", json!({"selector": "button", "wait_for_response": "api/*"}))
        .fails("INVALID_ARGUMENT")
        .with_input("not_sent");
}

#[test]
fn a_late_download_is_complete_in_the_receipt() {
    let page = clicking("fetch('/gate').then(() => location = '/file')");
    let receipt =
        page.through_gate("click", json!({"selector": "button", "wait_for_download": true}))["receipt"].take();
    let download = &receipt["downloads"][0];
    assert_eq!(
        json!([download["name"], download["state"], download["size_bytes"]]),
        json!(["report.csv", "completed", 3])
    );
    assert_contains(&receipt["summary"], "downloaded \"report.csv\"");
}

#[test]
fn a_method_before_the_pattern_passes_over_other_requests() {
    let html = "<button onclick=\"fetch('/file').then(() => fetch('/file', {method: 'PUT'}))\">Save</button>";
    let page = Page::open(Site::new().page("/", html).page("/file", "read"));
    page.route(json!({"url": "/file", "methods": ["PUT"], "status": 507}));
    let receipt = page.receipt("click", json!({"selector": "button", "wait_for_response": "PUT /file"}));
    assert_eq!(receipt["response"]["http_status"], 507);
}
