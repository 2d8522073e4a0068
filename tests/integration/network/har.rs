//! StartHar, StopHar, and routes that answer from a HAR.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use crate::support::*;

const VISIT: &str = "const text = (...given) => fetch(...given).then(reply => reply.text(), () => 'failed');
    [await text('/count'), await text('/count'), await text('/echo', {method: 'POST', body: 'b'}),
     await text('/echo', {method: 'POST', body: 'a'}), await text('/dead'), document.title,
     [...await (await fetch('/bytes')).bytes()], await new Promise(done => new Worker('/worker.js').onmessage = event => done(event.data))]";

fn shop() -> Site {
    let count = AtomicU32::new(0);
    Site::new()
        .reply("/", Reply::redirect("/home").header("set-cookie", "sid=s3cret"))
        .page("/home", "<script src=/app.js></script>")
        .reply("/app.js", Reply::script("document.title = 'Grüße'").cacheable())
        .route("/count", move |_| Reply::text(&count.fetch_add(1, SeqCst).to_string()))
        .route("/echo", |request| Reply::of("text/plain", request.body.clone()))
        .reply("/bytes", Reply::of("application/octet-stream", [0, 255]))
        .reply("/dead", Reply::hang_up())
        .reply("/worker.js", Reply::script("fetch('/count').then(reply => reply.text()).then(postMessage)"))
}

fn stop(session: &Session) -> (Value, Value) {
    let reply = session.act("stop_har", json!({}));
    let url = session.daemon.url(&format!("/sessions/{}/downloads/{}", session.id, reply["download"]["id"].as_text()));
    let mut answer = ureq::Agent::config_builder().proxy(None).build().new_agent().get(url).call().unwrap();
    (reply, serde_json::from_reader(std::io::BufReader::new(answer.body_mut().as_reader())).unwrap())
}

#[test]
fn a_recording_replays_without_its_server_and_holds_no_login() {
    let page = Page::open(shop());
    page.act("start_har", json!({}));
    page.call("start_har", json!({})).fails("INVALID_ARGUMENT");
    page.go("/");
    let seen = page.js(VISIT);
    assert_eq!(seen, json!(["0", "1", "b", "a", "failed", "Grüße", [0, 255], "2"]));
    let (reply, har) = stop(&page);
    assert_eq!(
        (serde_json::from_str::<Value>(&reply["har"].as_text()).unwrap(), &reply["notice"]),
        (har.clone(), &json!(""))
    );
    assert_lacks(&har, "s3cret");
    assert_contains(&har, "sid=***");
    page.call("stop_har", json!({})).fails("INVALID_ARGUMENT");

    let url = page.site.url("/");
    drop(page);
    let replay = Daemon::shared().session();
    replay.route(json!({"url": "*", "har": reply["har"]}));
    replay.act("navigate", json!({"url": url}));
    assert_eq!(json!([replay.js(VISIT), replay.fetch("/count"), replay.js("document.cookie")]), json!([seen, "2", ""]));
    for (script, lack) in
        [("fetch('/new')", "no entry for GET"), ("fetch('/echo', {method: 'POST', body: 'c'})", "same request body")]
    {
        let reply = replay.act("execute_js", json!({"script": format!("{script}.catch(() => 'failed')")}));
        assert_eq!(reply["value"], "failed");
        assert_contains(&reply["receipt"]["summary"], lack);
    }
}

#[test]
fn a_body_is_kept_although_its_page_leaves_at_once_or_never_reads_it() {
    let site = shop().page("/leaving", "<script>fetch('/count').then(() => location = '$OTHER/home')</script>");
    let page = Page::blank(site);
    page.act("start_har", json!({}));
    page.go("/leaving");
    page.act("expect", json!({"title": "Grüße"}));
    let (_, har) = stop(&page);
    let texts: Vec<_> = har["log"]["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["response"]["content"]["text"].clone())
        .collect();
    assert_contains(&texts[0], "location =");
    assert_eq!(texts[1], "0");
}

#[test]
fn a_large_har_is_a_download_that_says_what_was_cut() {
    let site =
        shop().reply("/large", Reply::text(&"a".repeat(4 << 20))).reply("/huge", Reply::text(&"a".repeat(9 << 20)));
    let page = Page::open(site);
    page.act("start_har", json!({}));
    page.js("for (const url of ['/large', '/huge']) await (await fetch(url)).text(); 0");
    let (reply, har) = stop(&page);
    assert_eq!(json!([reply["har"], reply["entry_count"]]), json!(["", 2]));
    assert_contains(&reply["notice"], "lacks the body of 1 request");
    assert_contains(&har["log"]["comment"], "lacks the body of 1 request");
    let content = |index: usize| &har["log"]["entries"][index]["response"]["content"];
    assert_eq!((content(0)["text"].as_text().len(), content(1)["comment"].is_string()), (4 << 20, true));

    page.route(json!({"url": "*", "har": har}));
    assert_contains(
        &page.receipt("execute_js", json!({"script": "fetch('/huge').catch(() => 0)"}))["summary"],
        "no body for",
    );
}

#[test]
fn a_file_of_another_tool_replays() {
    let page = Page::open(shop());
    let entry = |path: &str, response: Value| json!({"request": {"method": "GET", "url": page.site.url(path)}, "response": response});
    let headers = json!([{"name": ":status", "value": "200"}, {"name": "Content-Encoding", "value": "br"}, {"name": "content-length", "value": "1"}]);
    let entries = [
        entry(
            "/packed",
            json!({"status": 200, "headers": headers, "content": {"mimeType": "text/plain; charset=latin1", "text": "Grüße"}}),
        ),
        entry("/cached", json!({"status": 304, "content": {"text": base64("kept"), "encoding": "base64"}})),
        entry("/moved", json!({"status": 301, "redirectURL": "/cached", "content": {"size": 20}})),
        entry("/blocked", json!({"status": 0, "headers": null})),
    ];
    page.route(json!({"url": "*", "har": format!("\u{feff}{:#}\r\n", json!({"log": {"entries": entries}}))}));
    assert_eq!(
        json!(["/packed", "/moved", "/blocked"].map(|path| page.fetch(path))),
        json!(["Grüße", "kept", "failed"])
    );
    let apart = json!({"log": {"entries": [entry("/", json!({"status": 200, "content": {"_file": "a.html"}}))]}});
    page.call("add_route", json!({"url": "*", "har": apart}))
        .fails("INVALID_ARGUMENT")
        .saying("entry 1")
        .saying("embedded");
}

#[test]
fn a_token_is_masked_wherever_it_stands_and_its_requests_replay() {
    let login = r#"{"access_token": "eyJhbGc.eyJzdWI.c2lnbmF0dXJlMTIz", "refresh_token": "refresh-0123456789"}"#;
    let site = Site::new()
        .reply("/", Reply::of("text/html", "<p>2|xsrf0123456789").header("set-cookie", "_xsrf=2|xsrf0123456789"))
        .reply("/login", Reply::of("application/json", login))
        .reply("/me", Reply::text("ada"));
    let page = Page::blank(site);
    page.act("start_har", json!({}));
    page.go("/");
    let visit = "const {access_token} = await (await fetch('/login', {method: 'POST', body: 'x=2%7Cxsrf0123456789'})).json();
        const me = await fetch(`/me?_xsrf=2%7Cxsrf0123456789&_=${Date.now()}`, {headers: {authorization: `Bearer ${access_token}`}});
        [access_token.split('.')[1], await me.text()]";
    assert_eq!(page.js(visit), json!(["eyJzdWI", "ada"]));
    let har = stop(&page).1.to_string();
    ["xsrf0123456789", "c2lnbmF0dXJlMTIz", "refresh-0123456789"].iter().for_each(|token| assert_lacks(&har, token));

    page.route(json!({"url": "*", "har": har}));
    page.go("/");
    assert_eq!(page.js(visit), json!(["eyJzdWI", "ada"]));
    assert_eq!(page.site.requests("/me").len(), 1);
    page.call("add_route", json!({"url": "*", "har": ""})).fails("INVALID_ARGUMENT");
}

#[test]
fn a_password_is_masked_however_a_page_encodes_it() {
    let page = Page::open(
        Site::new()
            .page("/", "<input type=password>")
            .route("/echo", |request| Reply::of("text/plain", request.body.clone())),
    );
    page.act("start_har", json!({}));
    page.fill("input", "correct horse1!");
    page.js("const body = 'p=' + encodeURIComponent(document.querySelector('input').value).replace('%20', '+');
        await fetch('/echo', {method: 'POST', body}).then(reply => reply.text()); 0");
    let requests = page.act("list_requests", json!({}))["requests"].take();
    let sent = requests.as_array().unwrap().iter().find(|request| request["method"] == "POST").unwrap();
    assert_eq!(page.act("get_request", json!({"id": sent["id"]}))["body"], "p=***");
    assert_lacks(stop(&page).1.to_string(), "horse");
}
