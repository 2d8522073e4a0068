//! What a person does in the dashboard beside the picture: prompts, files, tabs, held requests and traces.

use super::dashboard::{focused, place, taken_over, watched};
use crate::support::*;

const ROWS: &str = "<style>body, form {margin: 0} form > * {display: block; box-sizing: border-box; width: 200px; height: 100px}</style>";

fn saved_by(person: &Session, selector: &str) -> (String, Vec<u8>) {
    let download =
        person.receipt("click", json!({"selector": selector, "wait_for_download": true}))["downloads"][0].take();
    let path = format!("/sessions/{}/downloads/{}", person.id, download["id"].as_text());
    (download["name"].as_text(), person.daemon.get(&path).body)
}

#[test]
fn a_person_sends_a_form_with_an_option_a_file_and_a_confirm() {
    let (agent, person) = taken_over(&format!(
        "{ROWS}<form method=post action=/next enctype=multipart/form-data onsubmit=\"return confirm('Send <i>it?')\">
        <select name=country><option>Austria<option>Brazil</select><label><input type=file name=file></label><button>Send</button></form>"
    ));
    person.act("click", place(&person, 50, 50));
    person.click("#page-prompt >> text=Brazil");
    person.act("wait_for", json!({"selector": "#page-prompt", "state": "hidden"}));
    person.act("click", place(&person, 50, 150));
    person.wait_for("text=The page asks for a file");
    person.act(
        "upload",
        json!({"selector": "#page-prompt [type=file]", "files": [{"name": "a.txt", "text": "my file"}]}),
    );
    person.click("#page-prompt >> text=OK");
    person.act("wait_for", json!({"selector": "#page-prompt", "state": "hidden"}));
    person.act("click", place(&person, 50, 250));
    person.wait_for("#page-prompt >> text=Send <i>it?");
    person.press("Enter");
    let body = String::from_utf8(agent.site.request("/next").body).unwrap();
    ["Brazil", "filename=\"a.txt\"", "my file"].iter().for_each(|part| assert_contains(&body, part));
}

#[test]
fn a_person_fetches_a_download_and_closes_a_tab() {
    let (agent, person) = watched("<title>First</title><a href='data:text/plain,abc' download=a.txt>Get</a>");
    agent.click("a");
    agent.act("new_tab", json!({"url": agent.site.url("/next")}));
    assert_eq!(saved_by(&person, "#downloads >> text=\"a.txt\""), ("a.txt".into(), b"abc".into()));
    person.click("text=Take control");
    person.click("label=Close the tab Next");
    wait_until("the tab has closed", || column(&agent.tabs(), "title") == json!(["First"]));
}

#[test]
fn a_held_request_is_allowed_or_refused() {
    let (agent, person) = watched("");
    agent.route(json!({"url": "/next*", "hold": true}));
    for (query, button) in [("a", "Allow"), ("b", "Refuse")] {
        agent.js(&format!("fetch('/next?{query}').then(() => seen.push('answered'), () => seen.push('failed')); 0"));
        person.click(&format!("#held li:has-text('/next?{query}') >> text={button}"));
        agent.wait_for_js(&format!("seen.length == {}", if query == "a" { 1 } else { 2 }));
    }
    assert_eq!(agent.seen(), json!(["answered", "failed"]));
}

#[test]
fn a_trace_is_started_and_fetched() {
    let (agent, person) = watched("<button>Go</button>");
    person.click("text=Start trace");
    person.wait_for("#trace:not([aria-busy]) >> text=Stop and save trace");
    agent.click("button");
    let (name, zip) = saved_by(&person, "#trace");
    assert_eq!((name.as_str(), &zip[..2]), ("trace.zip", &b"PK"[..]));
    person.wait_for("text=Start trace");
}

#[test]
fn a_space_after_a_hand_back_elsewhere_does_not_take_control_again() {
    let (agent, person) = taken_over("<input>");
    person.act("click", place(&person, 20, 15));
    agent.act("update_session", json!({"control": "agent"}));
    person.wait_for("#control[aria-checked=false]");
    assert_eq!(focused(&person), "session-name");
}
