//! Control, and a person's input.

use crate::support::*;

const LISTENER: &str = "<body style='margin: 0; height: 3000px'><input id=field style='width: 200px; height: 50px'>
    <script>var seen = []; var listen = (types, describe) => types.split(' ').forEach(type =>
      addEventListener(type, event => event.isTrusted && seen.push(`${type} ${describe(event)}`)))</script>";

pub fn give_control(session: &Session, to: &str) {
    assert_eq!(session.act("update_session", json!({"control": to}))["session"]["control"], to);
}

pub fn send(session: &Session, events: Value) -> Answer {
    session.daemon.post(&format!("/sessions/{}/input", session.id), json!({"events": events}))
}

#[test]
fn while_a_person_has_control_changes_are_refused_and_reads_work() {
    let page = Page::with("<button onclick='textContent = `Done`'>Go</button>");
    page.act("update_session", json!({"control": "human", "handoff_message": "Enter the code"}));
    assert_eq!(page.describe()["handoff_message"], "Enter the code");
    page.call("click", json!({"selector": "button"})).fails("CONTROL_PAUSED").with_input("not_sent");
    page.call("execute_js", json!({"script": "1"})).fails("CONTROL_PAUSED");
    page.call("refresh", json!({})).fails("CONTROL_PAUSED");
    let steps = json!([{"action": "get_text", "selector": "button"}, {"action": "click", "selector": "button"}]);
    let failed = page.call("batch", json!({"steps": steps})).fails("CONTROL_PAUSED");
    let batch: Value = serde_json::from_slice(&failed.body).unwrap();
    assert_eq!(json!([failed.status, batch["results"][0]["value"], batch["failure"]["step"]]), json!([422, "Go", 2]));

    give_control(&page, "agent");
    assert_eq!(page.describe()["handoff_message"], "");
    page.click("button");
    assert_eq!(page.text("button"), "Done");
    let told: Value = page.last_events().into_iter().filter(|event| event["type"] == "control").collect();
    assert_eq!(column(&told, "text"), json!(["a person has control: Enter the code", "the agent has control"]));
}

#[test]
fn taking_over_stops_an_action_that_is_still_waiting() {
    let page = Page::with("");
    let waiting = page.during("click", json!({"selector": "text=Later"}), || give_control(&page, "human"));
    waiting.fails("CONTROL_PAUSED").with_input("not_sent");
}

#[test]
fn a_person_clicks_types_and_scrolls_while_the_agent_waits() {
    let page = Page::with(LISTENER);
    page.js("listen('click', event => [event.clientX, event.clientY, event.shiftKey])");
    give_control(&page, "human");
    let key = |key: &str, code: &str, modifiers: &[&str]| {
        ["key_down", "key_up"].map(|kind| json!({"type": kind, "key": key, "code": code, "modifiers": modifiers}))
    };
    let waited = page.during("wait_for", json!({"script": "scrollY == 120"}), || {
        let click =
            ["mouse_down", "mouse_up"].map(|kind| json!({"type": kind, "x": 20, "y": 30, "modifiers": ["shift"]}));
        let keys = [
            key("x", "KeyX", &[]),
            key("a", "KeyA", &["control"]),
            key("Z", "KeyY", &["shift"]),
            key("ü", "BracketLeft", &[]),
            key("Dead", "Equal", &[]),
            key("@", "KeyQ", &["control", "alt"]),
            key("7", "Numpad7", &[]),
            key("Backspace", "Backspace", &[]),
        ];
        send(&page, json!([&click[..], &keys.concat(), &[json!({"type": "text", "text": "日本"})]].concat())).ok();
        send(&page, json!([{"type": "wheel", "x": 300, "y": 200, "delta_y": 120}])).ok();
    });
    waited.ok();
    assert_eq!(page.value("#field"), "Zü@日本");
    give_control(&page, "agent");
    assert_eq!(page.seen(), json!(["click 20,30,true"]));
}

#[test]
fn handing_back_lets_go_of_what_is_held() {
    let page = Page::with(LISTENER);
    page.js(
        "listen('mousemove mouseup', event => [event.clientX, event.buttons]); listen('keyup', event => event.code)",
    );
    give_control(&page, "human");
    let events = json!([
        {"type": "key_down", "key": "Shift", "code": "ShiftRight"},
        {"type": "mouse_down", "x": 300, "y": 200},
        {"type": "mouse_move", "x": 350, "y": 200},
    ]);
    send(&page, events).ok();
    give_control(&page, "agent");
    page.wait_for_js("seen.includes('keyup ShiftRight')");
    assert_eq!(page.js("seen.slice(0, 2)"), json!(["mousemove 350,1", "mouseup 350,0"]));
}

#[test]
fn input_needs_control_and_a_bad_event_stops_all_of_its_list() {
    let page = Page::with(LISTENER);
    page.click("#field");
    let text = json!({"type": "text", "text": "a"});
    send(&page, json!([text])).fails("CONTROL_PAUSED").saying("the agent has control");
    page.call("update_session", json!({"control": "robot"})).fails("INVALID_ARGUMENT").saying("agent, human");
    give_control(&page, "human");
    send(&page, json!([text, {"type": "tap"}])).fails("INVALID_ARGUMENT").saying("events[1]");
    send(&page, json!([text, {"type": "key_down"}])).fails("INVALID_ARGUMENT").saying("key is required");
    send(&page, json!([text, {"type": "wheel", "delta_y": 1e300}])).fails("INVALID_ARGUMENT");
    send(&page, json!(vec![text; 1001])).fails("LIMIT_EXCEEDED");
    assert_eq!(page.value("#field"), "");
}

#[test]
fn a_persons_input_keeps_the_session_from_idling_out() {
    let session = Daemon::shared().session_with(json!({"idle_timeout_ms": 4000}));
    give_control(&session, "human");
    let left_alone = session.daemon.session_with(json!({"idle_timeout_ms": 4500}));
    wait_until("the other session has expired", || {
        send(&session, json!([{"type": "mouse_move", "x": 1, "y": 1}])).ok();
        session.daemon.get(&format!("/api/sessions/{}", left_alone.id)).status == 404
    });
    assert_eq!(session.describe()["status"], "ready");
}
