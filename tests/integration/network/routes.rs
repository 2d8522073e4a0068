//! AddRoute, RemoveRoute and ListRoutes.

use crate::state::site::*;
use crate::support::*;

const FETCH: &str = "fetch('/api').then(reply => reply.text())";

fn with_api() -> Page {
    Page::open(Site::new().page("/", "").reply("/api", Reply::text("real")))
}

fn hits(session: &Session) -> Value {
    column(&session.act("list_routes", json!({}))["routes"], "hits")
}

#[test]
fn the_newest_route_that_matches_answers() {
    let page = with_api();
    let first = page.route(json!({"url": "/api", "json": {"items": [1, "é"]}, "status": 201, "headers": {"x-a": "b"}}));
    page.route(json!({"url": "*/api?once", "body": "once", "times": 1}));
    page.route(json!({"url": "/api", "methods": ["post"], "abort": true}));
    page.route(json!({"url": "*", "resource_types": ["image"], "data": base64([0, 255])}));
    let script = "fetch('/api').then(async got => [got.status, got.headers.get('x-a'), got.headers.get('content-type'), await got.json()])";
    assert_eq!(page.js(script), json!([201, "b", "application/json", {"items": [1, "é"]}]));
    assert_eq!(json!([page.fetch("/api?once"), page.fetch("/api?once")]), json!(["once", "{\"items\":[1,\"é\"]}"]));
    assert_eq!(page.js("fetch('/api', {method: 'POST'}).catch(() => 'failed')"), "failed");
    assert_eq!(hits(&page), json!([2, 1, 1, 0]));
    assert!(page.site.requests("/api").is_empty());

    page.act("remove_route", json!({"route_id": first}));
    page.call("remove_route", json!({"route_id": first})).fails("FILE_NOT_FOUND");
    assert_eq!(page.fetch("/api"), "real");
    assert_eq!(page.receipt("remove_route", json!({}))["summary"], "removed 3 routes");
}

#[test]
fn a_route_holds_everywhere_whether_it_comes_before_the_page_or_after() {
    for is_early in [true, false] {
        let page = Page::blank(Site::with_places().reply("/api", Reply::text("real").cacheable()));
        if !is_early {
            page.route(json!({"url": "/other"}));
            page.go("/");
            page.assert_everywhere(FETCH, "real");
            page.act("remove_route", json!({}));
        }
        page.route(json!({"url": "/api", "body": "mock"}));
        if is_early {
            page.go("/");
        }
        page.assert_everywhere(FETCH, "mock");
        assert_eq!(hits(&page), json!([5]));
        page.act("remove_route", json!({}));
        page.assert_everywhere(FETCH, "real");
    }
}

#[test]
fn a_sessions_first_route_holds_in_the_workers_that_are_running() {
    let page = Page::open(Site::with_places().reply("/api", Reply::text("real").cacheable()));
    page.assert_everywhere(FETCH, "real");
    page.route(json!({"url": "/api", "body": "mock"}));
    // Chrome cannot be made to pause the requests of a shared worker that began with no route.
    let elsewhere = page.js(&format!("(await everywhere({})).toSpliced(3, 1)", json!(FETCH)));
    assert_eq!(elsewhere, json!(["mock", "mock", "mock", "mock"]));
}

#[test]
fn a_type_of_resource_is_known_behind_a_service_worker() {
    let worker = "onfetch = event => event.respondWith(fetch(event.request))";
    let site = Site::new().page("/", "real").reply("/worker.js", Reply::script(worker)).page("/api", "real");
    let page = Page::open(site);
    page.js("await navigator.serviceWorker.register('/worker.js'); await navigator.serviceWorker.ready; 0");
    page.route(json!({"url": "/api", "body": "<script src=/api></script>mock", "resource_types": ["document"]}));
    page.route(json!({"url": "/api", "body": "document.title = 'mock'", "resource_types": ["script"]}));
    page.go("/api");
    let seen = page.js("[!!navigator.serviceWorker.controller, document.title, document.body.innerText]");
    assert_eq!((seen, page.fetch("/api").as_text().contains("real")), (json!([true, "mock", "mock"]), true));
}

#[test]
fn a_route_removes_the_referer() {
    let page = Page::open(
        Site::new().page("/", "").route("/api", |request| Reply::text(request.header("referer").unwrap_or("none"))),
    );
    page.route(json!({"url": "/api", "request_headers": {"Referer": ""}}));
    assert_eq!(page.fetch("/api"), "none");
}

#[test]
fn a_request_that_goes_on_is_changed_and_counted_once() {
    let page = Page::blank(
        Site::with_places().route("/api", |request| Reply::text(request.header("x-role").unwrap_or("none"))),
    );
    page.route(json!({"url": "/api", "request_headers": {"X-Role": "admin"}, "delay_ms": 20}));
    page.route(json!({"url": "/frame", "delay_ms": 1}));
    page.go("/");
    page.assert_everywhere(FETCH, "admin");
    page.act("new_tab", json!({"url": page.site.url("/")}));
    page.assert_everywhere(FETCH, "admin");
    assert_eq!(hits(&page), json!([10, 2]));
}

#[test]
fn a_popups_first_request_and_a_redirects_next_hop_are_routed() {
    let page =
        Page::open(Site::new().page("/", "<a href=/old target=_blank>Open</a>").reply("/old", Reply::redirect("/new")));
    page.route(json!({"url": "/new", "body": "<title>Grüße</title>"}));
    assert_eq!(page.click("a")["title"], "Grüße");
    assert!(page.site.requests("/new").is_empty());
}

#[test]
fn another_origin_needs_neither_a_server_nor_cors_headers() {
    let page = with_api();
    page.route(
        json!({"url": "https://api.example.test/*", "methods": ["PUT"], "body": "saved", "headers": {"x-total": "3"}}),
    );
    let script =
        "fetch('https://api.example.test/a', {method: 'PUT', headers: {authorization: 'x'}, credentials: 'include'})
        .then(async reply => [await reply.text(), reply.headers.get('x-total')])";
    assert_eq!(page.js(script), json!(["saved", "3"]));
    assert_eq!(hits(&page), json!([1]));
}

#[test]
fn a_mocked_page_sets_cookies_and_reaches_this_machine() {
    let page = Page::blank(Site::new().reply("/api", Reply::text("real").header("access-control-allow-origin", "*")));
    page.route(json!({"url": "/page", "body": "<p>Mock", "headers": {"Set-Cookie": "a=1\nb=2"}}));
    page.go("/page");
    assert_eq!(
        json!([page.js("document.cookie"), page.fetch(&page.site.other_url("/api"))]),
        json!(["a=1; b=2", "real"])
    );
}

#[test]
fn a_route_opens_no_way_around_allowed_hosts() {
    let site = Site::new().page("/", "").page("/secret", "");
    let (forbidden, host) = (site.other_url("/secret"), site.url("").replace("http://", ""));
    let page = Page::blank_with(site, json!({"allowed_hosts": [host]}));
    page.route(json!({"url": "/hop", "status": 302, "headers": {"location": forbidden}}));
    page.route(json!({"url": "/secret", "request_headers": {"x": "y"}}));
    page.call("navigate", json!({"url": page.site.url("/hop")})).fails("HOST_NOT_ALLOWED");
    page.call("add_route", json!({"url": "/", "request_headers": {"Host": "other"}})).fails("INVALID_ARGUMENT");
    page.call("set_content", json!({"html": "", "url": forbidden})).fails("HOST_NOT_ALLOWED");
    page.act("set_content", json!({"html": format!("<img src={forbidden}>")}));
    assert!(page.site.requests("/secret").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn routes_and_their_counts_hold_through_forks_crashes_and_restarts() {
    let site = app().reply("/api", Reply::text("real"));
    let mut session = Daemon::start(&["--warm-sessions=0"]).session();
    session.route(json!({"url": "/api", "body": "later"}));
    session.route(json!({"url": "/api", "body": "first", "times": 2}));
    session.visit(&site.url("/"));
    assert_eq!(session.fork(1)[0].fetch("/api"), "first");
    assert_eq!(session.fetch("/api"), "first");
    Death::Chrome.strike(&mut session, &site);
    session.visit(&site.url("/"));
    assert_eq!(session.fetch("/api"), "first");
    session.restart(libc::SIGTERM);
    assert_eq!(session.fetch("/api"), "later");
    assert_eq!((hits(&session), session.route(json!({"url": "/other"}))), (json!([1, 2]), "r3".into()));
    assert!(site.requests("/api").is_empty());
}

#[test]
fn a_malformed_route_is_refused_with_its_cause() {
    let page = with_api();
    for (route, cause) in [
        (json!({}), "url is required"),
        (json!({"url": "^/api/.*$"}), "regular expression"),
        (json!({"url": "api/*"}), "whole URL"),
        (json!({"url": "**/*.{png,jpg}"}), "one pattern for each"),
        (json!({"url": "/a b"}), "%20"),
        (json!({"url": "/", "status": 99}), "200 to 599"),
        (json!({"url": "/", "body": "", "json": 1}), "only one of body"),
        (json!({"url": "/", "body": "", "abort": true}), "only one of"),
        (json!({"url": "/", "hold": true, "status": 200}), "only one of"),
        (json!({"url": "/", "headers": {"a": "b\r\nc: d"}}), "one line"),
        (json!({"url": "/", "methods": ["GET, POST"]}), "not an HTTP method"),
        (json!({"url": "/", "resource_types": ["picture"]}), "image"),
        (json!({"url": "/", "har": "site.har"}), "text of the .har file"),
        (json!({"url": "/", "har": {"log": {"entries": [{"request": {}}]}}}), "missing field `method`"),
    ] {
        page.call("add_route", route).fails("INVALID_ARGUMENT").saying(cause).with_input("not_sent");
    }
    assert_eq!(hits(&page), json!([]));
    let steps = vec![json!({"action": "add_route", "url": "/api"}); 1000];
    page.act("batch", json!({"steps": steps}));
    page.call("add_route", json!({"url": "/"})).fails("LIMIT_EXCEEDED");
}

#[test]
fn an_exported_flow_replays_routes_the_clock_cookies_and_expectations() {
    let site = Site::new().page(
        "/",
        "<p></p><script>fetch('/api').then(reply => reply.text()).then(text =>
        document.querySelector('p').append(text, ' ', new Date().getUTCFullYear(), ' ', document.cookie))</script>",
    );
    let secrets = json!([{"name": "key", "value": "tr0ub4dor", "origins": [site.url("")]}]);
    let page = Page::blank_with(site, json!({"secrets": secrets}));
    page.route(json!({"url": "/never", "hold": true}));
    page.route(json!({"url": "/api", "json": {"__proto__": "tr0ub4dor"}}));
    let removed = page.route(json!({"url": "/api", "abort": true}));
    page.act("remove_route", json!({"route_id": removed}));
    page.act("set_clock", json!({"time": "2031-06-01T00:00:00Z"}));
    page.act("set_cookies", json!({"cookies": [{"name": "a", "value": "1", "url": page.site.url("/")}]}));
    page.act("send_request", json!({"url": page.site.url("/ping"), "headers": {"Authorization": "Bearer hunter2"}}));
    page.go("/");
    page.act("expect", json!({"selector": "p", "text_contains": "} 2031 a=1"}));
    let flow = page.act("export_flow", json!({}));
    assert_eq!(flow["arguments"], json!(["key", "authorization"]));
    ["tr0ub4dor", "hunter2", "open already"].iter().for_each(|part| assert_lacks(&flow["js"], part));
    assert_contains(&flow["js"], "action: \"expect\"");

    let replay = Daemon::shared().session();
    let args = json!({"key": "k", "authorization": "Bearer b"});
    replay.act("run_flow", json!({"path": "a.js", "sources": {"a.js": flow["js"]}, "args": args}));
    assert_eq!(replay.text("p"), "{\"__proto__\":\"k\"} 2031 a=1");
}

#[test]
fn the_shell_takes_a_json_body_headers_and_files() {
    let page = with_api();
    let shell = Shell::new(page.daemon.clone());
    let run = |arguments: &[&str]| Ran::of(shell.browserd().args(["--session", &page.id]).args(arguments)).ok();
    run(&["start_har"]);
    assert_contains(
        run(&["add_route", "/api", "--json-body", "[1]", "--headers", "{\"x\": \"y\"}"]),
        "answers 200 with 3 bytes",
    );
    assert_eq!(page.fetch("/api"), "[1]");
    assert_contains(run(&["stop_har", "-o", "site.har"]), "wrote site.har");
    run(&["remove_route"]);
    run(&["add_route", "/api", "--har", "site.har"]);
    assert_eq!(page.fetch("/api"), "[1]");
    std::fs::write(shell.path("page.html"), "\u{feff}<!doctype html><title>From a file</title>").unwrap();
    assert_contains(run(&["set_content", "@page.html"]), "From a file");
}
