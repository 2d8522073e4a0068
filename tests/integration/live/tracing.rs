//! StartTrace and StopTrace. tests/devtools/trace.test.js opens a trace with Playwright's own reader and viewer.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use crate::support::*;

/// The files of a zip.
struct Trace(BTreeMap<String, Vec<u8>>);

impl Trace {
    fn of(zip: Vec<u8>) -> Self {
        let mut archive = zip::ZipArchive::new(Cursor::new(zip)).unwrap();
        let mut files = BTreeMap::new();
        for index in 0..archive.len() {
            let (mut file, mut content) = (archive.by_index(index).unwrap(), Vec::new());
            file.read_to_end(&mut content).unwrap();
            files.insert(file.enclosed_name().unwrap().display().to_string(), content);
        }
        Self(files)
    }

    fn stop(session: &Session) -> Self {
        Self::of(bytes(&session.act("stop_trace", json!({}))["trace"]))
    }

    fn events(&self, kind: &str) -> Value {
        let lines =
            ["trace.trace", "trace.network"].into_iter().flat_map(|name| self.0[name].split(|byte| *byte == b'\n'));
        let events = lines.filter(|line| !line.is_empty()).map(|line| serde_json::from_slice::<Value>(line).unwrap());
        events.filter(|event| event["type"] == kind).collect()
    }

    fn text(&self) -> String {
        self.0.values().map(|content| String::from_utf8_lossy(content)).collect()
    }
}

#[test]
fn no_secret_and_no_password_is_anywhere_in_it() {
    let html = "<p>Your first password is later-typed-7</p><form method=post action=/in><input id=key name=key>
        <input id=a name=a type=password oninput=\"setAttribute('value', value); console.log(value); title = value\">
        <input id=b name=b type=password><button>Go</button></form>";
    let echo = |request: &SiteRequest| Reply::html(&String::from_utf8_lossy(&request.body));
    let site = Site::new().page("/", html).route("/in", echo);
    let secrets = json!([{"name": "key", "value": "s3cr3t value&", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    page.act("start_trace", json!({}));
    page.briefly("fill", json!({"selector": "#missing", "text": "never-entered"})).fails("ELEMENT_NOT_FOUND");
    page.fill("#key", "{{key}}");
    page.fill("#a", "later-typed-7");
    "zyxw".chars().for_each(|key| drop(page.act("key_press", json!({"selector": "#b", "text": key}))));
    page.click("button");
    assert_contains(String::from_utf8_lossy(&page.site.request("/in").body).as_ref(), "later-typed-7&b=zyxw");
    let text = Trace::stop(&page).text();
    assert_contains(&text, "Your first password is ***");
    assert_contains(&text, "key={{key}}&a=***&b=***");
    ["s3cr3t", "later-typed", "never-entered", "zyxw"].iter().for_each(|part| assert_lacks(&text, part));
}

#[test]
fn it_outlives_a_crash_of_chrome() {
    let page = Daemon::start(&[]).session().open(Site::new().page("/", "<button>Before</button>"));
    page.act("start_trace", json!({}));
    page.click("button");
    let chrome = Process::of(page.describe()["browser_pid"].as_u64().unwrap() as u32).unwrap();
    chrome.kill();
    wait_until("the session is down", || page.describe()["status"] == "suspended");
    page.go("/?again");
    let trace = Trace::stop(&page);
    assert_eq!(column(&trace.events("before"), "method"), json!(["click", "navigate"]));
    assert_contains(trace.events("frame-snapshot"), "Before");
    assert_contains(trace.events("resource-snapshot"), "/?again");
}

#[test]
fn an_orderly_stop_keeps_it_as_a_download() {
    let page = Daemon::start(&[]).session().open(Site::new().page("/", "<button>Go</button>"));
    page.act("start_trace", json!({}));
    page.click("button");
    page.daemon.stop(libc::SIGTERM);
    let session = Session { daemon: page.daemon.successor().start(), id: page.id.clone() };
    session.call("stop_trace", json!({})).fails("INVALID_ARGUMENT").saying("list_downloads");
    let id = session.act("list_downloads", json!({}))["downloads"][0]["id"].as_text();
    let zip = session.daemon.get(&format!("/sessions/{}/downloads/{id}", session.id)).body;
    assert_eq!(column(&Trace::of(zip).events("before"), "method"), json!(["click"]));
}

#[test]
fn an_unchanged_page_is_written_once_and_a_full_trace_keeps_its_end() {
    let page = Page::with(&repeated(500, |number| format!("<p>Paragraph {number}</p>")));
    page.act("start_trace", json!({}));
    (0..5).for_each(|_| drop(page.text("p")));
    assert_eq!(Trace::stop(&page).text().matches("Paragraph 499").count(), 1);

    page.act("start_trace", json!({}));
    (0..16).for_each(|round| drop(page.js(&format!("document.body.dataset.large = 'round {round};'.padEnd(4e6); 0"))));
    let stopped = page.act("stop_trace", json!({}));
    assert_contains(&stopped["notice"], "early actions");
    let text = Trace::of(bytes(&stopped["trace"])).text();
    assert!(text.contains("round 15;  ") && !text.contains("round 0;"));
}

#[test]
fn a_har_and_a_trace_record_beside_each_other() {
    let page = Page::open(
        Site::new().page("/", "").reply("/a", Reply::text("first body")).reply("/b", Reply::text("second body")),
    );
    page.act("start_trace", json!({}));
    page.call("start_trace", json!({})).fails("INVALID_ARGUMENT").saying("already");
    page.act("start_har", json!({}));
    page.fetch("/a");
    assert_contains(&page.act("stop_har", json!({}))["har"], "first body");
    page.fetch("/b");
    wait_until("the request has ended", || {
        page.act("list_requests", json!({}))["requests"]
            .as_array()
            .unwrap()
            .iter()
            .all(|request| request["finished"] == true)
    });
    let text = Trace::stop(&page).text();
    assert!(text.contains("first body") && text.contains("second body"));
    assert_eq!(page.describe()["tracing"], false);
}
