//! WatchEvents.

use browserd::Client;
use browserd::proto::WatchEventsRequest;
use futures_util::StreamExt;

use crate::support::*;

fn of_type(events: &[Value], kind: &str) -> Value {
    events.iter().filter(|event| event["type"] == kind).cloned().collect()
}

#[test]
fn an_action_has_a_start_and_an_end_with_its_receipt_or_error() {
    let page = Page::with("<button>Buy</button>");
    let mut events = page.watch("events");
    page.act("click", json!({"selector": "text=Buy", "correlation_id": "order-1"}));
    let (started, finished) = (events.next_with("action_name", "click"), events.next().unwrap());
    assert_eq!(json!([started["type"], started["text"]]), json!(["action_started", "click \"text=Buy\""]));
    assert_eq!(json!([finished["type"], finished["text"]]), json!(["action_finished", "clicked button \"Buy\""]));
    assert_eq!((&finished["started_sequence"], &finished["tab_id"]), (&started["sequence"], &json!(1)));
    assert_eq!([&started["correlation_id"], &finished["correlation_id"]], ["order-1"; 2]);
    assert_eq!(finished["receipt"]["element"]["name"], "Buy");
    assert!(finished["time"].is_string());

    page.call("click", json!({"selector": "text=Buy", "tab_id": 7})).fails("TAB_NOT_FOUND");
    let failed = events.next_with("type", "action_failed");
    assert_eq!(json!([failed["failure_reason"], failed["correlation_id"]]), json!(["TAB_NOT_FOUND", ""]));
    assert_contains(&failed["text"], "there is no tab 7");
}

#[test]
fn the_steps_of_a_batch_name_it_as_their_parent() {
    let session = Daemon::shared().session();
    session.act("batch", json!({"steps": [{"action": "list_tabs"}, {"action": "list_tabs"}], "correlation_id": "b"}));
    let events = json!(session.last_events());
    assert_eq!(column(&events, "sequence"), json!([1, 2, 3, 4, 5, 6]));
    assert_eq!(column(&events, "parent_sequence"), json!([0, 1, 1, 1, 1, 0]));
    assert_eq!(column(&events, "started_sequence"), json!([0, 0, 2, 0, 4, 1]));
    assert_eq!(column(&events, "correlation_id"), json!(["b"; 6].to_vec()));
}

#[test]
fn what_the_page_does_is_told_with_the_running_actions_correlation_id() {
    let html = "<a href=/file onclick=\"console.log('fine'); console.error('two\\nlines'); alert('Hi'); \
        history.pushState(0, '', '/next')\">Go</a><iframe src=/frame></iframe>";
    let page =
        Page::open(Site::new().page("/", html).page("/frame", "").reply("/file", Reply::attachment("a.txt", "abc")));
    page.act("click", json!({"selector": "text=Go", "correlation_id": "c"}));
    assert_eq!(page.watch("events").next_with("text", "downloaded \"a.txt\"")["download"]["size_bytes"], 3);
    let events = page.last_events();
    assert_eq!(column(&of_type(&events, "navigation"), "url"), json!([page.site.url("/"), page.site.url("/next")]));
    assert_eq!(column(&of_type(&events, "console_error"), "text"), json!(["two lines"]));
    let dialog = &of_type(&events, "dialog")[0];
    assert_eq!(json!([dialog["text"], dialog["correlation_id"]]), json!(["alert \"Hi\" accepted", "c"]));
    assert_eq!(of_type(&events, "download")[0]["download"]["state"], "in_progress");
}

#[test]
fn events_hold_no_secret_and_no_typed_text() {
    let html = "<input id=a oninput='value = value.toUpperCase()'><input id=b onchange='console.error(value); \
        alert(value); history.pushState(0, ``, `?` + value)'><div id=c contenteditable></div><input id=d type=date>";
    let site = Site::new().page("/", html);
    let secrets = json!([{"name": "key", "value": "s3cr3t-value", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    page.type_text("#a", "private");
    page.press("§");
    page.call("key_press", json!({"text": "private"})).fails("INVALID_ARGUMENT");
    page.call("batch", json!({"steps": [{"action": "key_press", "text": "private"}]})).fails("INVALID_ARGUMENT");
    assert_ne!(page.call("fill", json!({"selector": "#d", "text": "private"})).status, 200);
    page.fill("#c", "private");
    page.type_text("#c", "private");
    page.type_text("#b", "{{key}}");
    page.press("Tab");
    page.go("/?s3cr3t-value");
    let events = json!(page.last_events()).to_string().to_lowercase();
    assert_contains(&events, "alert \\\"{{key}}\\\" accepted");
    ["s3cr3t", "private", "§"].iter().for_each(|hidden| assert_lacks(&events, hidden));
}

#[test]
fn a_reader_resumes_after_its_last_event_or_is_told_of_the_gap() {
    let page = Page::with("");
    assert_eq!(page.watch("events?after_sequence=2").next().unwrap()["sequence"], 3);
    let unknown = json!(page.watch("events?after_sequence=5000").take(2).collect::<Vec<_>>());
    assert_eq!(json!([column(&unknown, "sequence"), unknown[0]["type"]]), json!([[0, 1], "gap"]));

    page.js("for (let i = 0; i < 1100; i++) console.error(i)");
    let events = page.watch("events?after_sequence=2");
    page.act("close_session", json!({}));
    let events: Vec<_> = events.collect();
    let first = events[0]["sequence"].as_u64().unwrap();
    assert_eq!((&events[0]["type"], events.len()), (&json!("gap"), 1001));
    assert_eq!(column(&json!(events), "sequence"), json!((first..=first + 1000).collect::<Vec<_>>()));
}

#[test]
fn the_streams_end_when_the_session_expires() {
    let session = Daemon::shared().session_with(json!({"idle_timeout_ms": 3000}));
    let (events, frames) = (session.watch("events"), session.watch("screen"));
    assert_eq!(events.count(), 0);
    frames.for_each(drop);
    session.call("list_tabs", json!({})).fails("SESSION_NOT_FOUND");
}

#[tokio::test]
async fn a_stopping_daemon_says_so_and_the_next_ones_reuse_no_number() {
    let mut session = Daemon::start(&["--warm-sessions=0"]).session();
    session.tabs();
    let client = Client::connect(&session.daemon.address).await.unwrap();
    let events = client.stream(WatchEventsRequest { session_id: session.id.clone(), after_sequence: 2 }).await.unwrap();
    session.restart(libc::SIGTERM);
    assert_eq!(std::pin::pin!(events).next().await.unwrap().unwrap_err().reason, "SHUTTING_DOWN");

    let mut last = 2;
    for _ in 0..2 {
        session.act("update_session", json!({"control": "human"}));
        let mut events = session.watch(&format!("events?after_sequence={last}"));
        let (gap, control) = (events.next().unwrap(), events.next().unwrap());
        assert_eq!([&gap["type"], &control["type"]], ["gap", "control"]);
        assert!(gap["sequence"].as_u64().unwrap() > last);
        last = control["sequence"].as_u64().unwrap();
        session.restart(libc::SIGKILL);
    }
}

#[test]
fn a_shell_follows_the_events_until_the_session_closes() {
    use std::io::{BufRead, BufReader};
    let page = Page::with("");
    let shell = Shell::new(page.daemon.clone());
    let mut command = shell.browserd();
    command.args(["watch_events", "--session", &page.id]).stdout(std::process::Stdio::piped());
    let mut following = command.spawn().unwrap();
    let mut lines = BufReader::new(following.stdout.take().unwrap()).lines();
    assert_contains(lines.next().unwrap().unwrap(), "action_started navigate");
    page.act("close_session", json!({}));
    assert_eq!(lines.count(), 2);
    assert!(following.wait().unwrap().success());
}
