//! SendRequest and GetRequest.

use crate::support::*;

fn echoing() -> Site {
    let site = Site::new().reply("/", Reply::html("").header("set-cookie", "sid=s3cret; HttpOnly; SameSite=Strict"));
    let site = site.route("/echo", |request| {
        let header = |name| request.header(name).unwrap_or_default();
        let body = String::from_utf8_lossy(&request.body);
        let seen = json!([request.method, header("cookie"), header("content-type"), header("x-key"), body]);
        Reply::text(&seen.to_string()).status(202).header("set-cookie", "fresh=new; Path=/")
    });
    site.reply("/see", Reply::redirect("/echo").status(303)).reply("/away", Reply::redirect("$OTHER/echo").status(307))
}

#[test]
fn a_request_has_the_sessions_cookies_and_leaves_its_page_alone() {
    let page = Page::open(echoing());
    let send = |path: &str, mut request: Value| {
        request["url"] = page.site.url(path).into();
        serde_json::from_str::<Value>(&page.act("send_request", request)["body"].as_text()).unwrap()
    };
    let json = json!({"json": {"a": 1}, "headers": {"X-Key": "k"}});
    assert_eq!(send("/echo", json.clone()), json!(["POST", "sid=s3cret", "application/json", "k", "{\"a\":1}"]));
    assert_eq!(send("/see", json.clone()), json!(["GET", "sid=s3cret; fresh=new", "", "k", ""]));
    assert_eq!(send("/away", json), json!(["POST", "", "application/json", "", "{\"a\":1}"]));
    assert_eq!(send("/echo", json!({"method": "delete"}))[0], "DELETE");
    assert_eq!(json!([page.js("document.cookie"), column(&page.tabs(), "tab_id")]), json!(["fresh=new", [1]]));
}

#[test]
fn any_answer_comes_back_as_it_was_meant() {
    let gzipped = bytes(&json!("H4sIAAAAAAACAytITM5OTQEAELT2IQYAAAA="));
    let site =
        Site::new().reply("/file", Reply::attachment("a.bin", [0, 255])).reply("/empty", Reply::text("").status(204));
    let site = site.reply("/packed", Reply::of("text/plain", gzipped).header("content-encoding", "gzip"));
    let site = site
        .reply("/locked", Reply::text("no").status(401).header("www-authenticate", "Basic"))
        .reply("/dead", Reply::hang_up());
    let settings = json!({"base_url": site.url("")});
    let page = Page::blank_with(site, settings);
    for (path, expected) in [
        ("/file", json!([200, "", "AP8="])),
        ("/empty", json!([204, "", ""])),
        ("/packed", json!([200, "packed", ""])),
        ("/locked", json!([401, "no", ""])),
    ] {
        let got = page.act("send_request", json!({"url": path}));
        assert_eq!(json!([got["http_status"], got["body"], got["data"]]), expected);
    }
    assert_eq!(page.act("list_downloads", json!({}))["downloads"], json!([]));
    page.call("send_request", json!({"url": "/dead", "body": ""}))
        .fails("NAVIGATION_FAILED")
        .saying("ERR_EMPTY_RESPONSE")
        .with_input("sent");
    page.briefly("send_request", json!({"url": "/gate"})).fails("TIMED_OUT").with_input("sent");
    page.call("send_request", json!({"url": "data:,a"})).fails("INVALID_ARGUMENT");
}

#[test]
fn a_request_follows_the_sessions_settings_and_rules() {
    let site = echoing().route("/locked", |request| match request.header("authorization") {
        Some(_) => Reply::text("in"),
        None => Reply::text("").status(401).header("www-authenticate", "Basic"),
    });
    let origins = [site.url("")];
    let settings = json!({"allowed_hosts": ["localhost"], "user_agent": "Agent", "headers": [{"name": "x-key", "value": "own", "origins": origins}],
        "http_credentials": [{"username": "a", "password": "b", "origins": origins}]});
    let page = Page::blank_with(site, settings);
    let send = |url: String| page.call("send_request", json!({"url": url}));
    assert_eq!(send(page.site.url("/locked")).ok()["body"], "in");
    let sent = page.site.request("/locked");
    assert_eq!((sent.header("user-agent"), sent.header("x-key")), (Some("Agent"), Some("own")));
    send(page.site.other_url("/echo")).fails("HOST_NOT_ALLOWED").with_input("not_sent");
    send(page.site.url("/away")).fails("HOST_NOT_ALLOWED");
    send(page.daemon.url("/api/sessions")).fails("HOST_NOT_ALLOWED");
    assert!(page.site.requests("/echo").is_empty());
}

#[test]
fn a_logged_request_shows_its_headers_and_body_without_the_logins() {
    let site = echoing().page("/form", "<input type=password>");
    let settings = json!({"headers": [{"name": "X-Own", "value": "own-key", "origins": [site.url("")]}]});
    let page = Page::blank_with(site, settings);
    page.go("/");
    page.go("/form");
    page.fill("input", "correct horse");
    let script = "fetch('/echo', {method: 'PUT', headers: {authorization: 'Bearer t0ken', 'x-plain': 'seen'},
        body: JSON.stringify({password: document.querySelector('input').value, padding: 'x'.repeat(20000)})}).then(reply => reply.text()); 0";
    let id =
        page.receipt("execute_js", json!({"script": script, "wait_for_response": "/echo"}))["response"]["id"].take();
    let read = || page.act("get_request", json!({"id": id}));
    wait_until("Chrome has told all", || {
        read()["response_headers"]["set-cookie"].is_string() && read()["timing"]["total_ms"] != 0
    });
    let got = read();
    let sent = ["cookie", "authorization", "x-own", "x-plain"].map(|name| got["request_headers"][name].clone());
    assert_eq!(json!(sent), json!(["sid=***", "Bearer ***", "***", "seen"]));
    assert_eq!(
        json!([got["method"], got["http_status"], got["response_headers"]["set-cookie"]]),
        json!(["PUT", 202, "fresh=***; Path=/"])
    );
    assert_eq!(got["body"], json!({"password": "***", "padding": "x".repeat(20000)}).to_string());
    page.call("get_request", json!({"id": 999})).fails("FILE_NOT_FOUND");
}

#[test]
fn a_number_that_would_be_rounded_is_refused() {
    let page = Page::with("");
    let sent = json!({"url": page.site.url("/"), "json": {"ids": [9007199254740993u64]}});
    page.call("send_request", sent).fails("INVALID_ARGUMENT").saying("Give the text as body");
}

#[test]
fn an_exported_flow_has_an_argument_for_each_login_that_was_sent() {
    let page = Page::with("");
    let url = page.site.url("/?page=2&access_token=first-1");
    page.act(
        "send_request",
        json!({"url": url, "headers": {"Authorization": "Bearer first-2", "X-XSRFToken": "first-3"}}),
    );
    let json = json!({"user": {"name": "ada", "password": "first-4"}});
    page.act("send_request", json!({"url": url, "headers": {"Authorization": "Bearer first-5"}, "json": json}));
    page.act("send_request", json!({"url": url, "body": r#"{"client_secret": "first-6*"}"#}));
    page.act("update_session", json!({"offline": true}));
    let flow = page.act("export_flow", json!({}));
    assert_lacks(&flow["js"], "first-");
    let arguments =
        ["access_token", "authorization", "x_xsrftoken", "authorization_2", "sent_password", "client_secret"];
    assert_eq!(flow["arguments"], json!(arguments));
    assert_contains(flow["notes"].to_string(), "settings were changed");
}
