//! What each action says to Chrome. A new command on these paths is a cost to every user.

use serde_json::{Value, json};

use crate::support::*;

const FORM: &str = "data:text/html,<h1>Form</h1><button onclick='out.value++'>Count</button><output id=out>0</output>\
                    <input><select><option>a<option>b</select>";

/// A call into the in-page library by its name, any other script as `script`, and the rest by method.
fn word_for(command: &Value) -> &str {
    match (command["method"].as_str().unwrap(), command["params"]["expression"].as_str()) {
        (_, Some(script)) => {
            script.strip_prefix("browserdCall('").map_or("script", |call| call.split('\'').next().unwrap())
        }
        (method, None) => command["params"]["type"].as_str().unwrap_or(method),
    }
}

/// The capture for recovery and the probe of Chrome run beside the actions. A late frame leads to a longer watch, and
/// a late report is asked for.
fn is_counted(command: &Value) -> bool {
    !["Storage.getCookies", "Browser.getVersion", "wakeOnChange", "collectOnce"].contains(&word_for(command))
}

/// Runs an action, and lets no command reach Chrome until the daemon has sent all that it can without an answer.
///
/// `expected` only says how many commands to wait for. If they do not come, the action times out.
fn round_trips(relay: &Relay, expected: &[&str], action: impl FnOnce() -> Answer + Send) -> (Vec<String>, Answer) {
    relay.hold(is_counted);
    let mut groups: Vec<String> = Vec::new();
    let answer = std::thread::scope(|scope| {
        let running = scope.spawn(action);
        loop {
            let next = expected.get(groups.len()).filter(|_| groups == expected[..groups.len()]);
            let size = next.map_or(1, |group| group.split(' ').count());
            wait_until("a group is sent", || relay.held_count() >= size || running.is_finished());
            relay.wait_until_idle();
            let group = relay.release();
            if group.is_empty() {
                return running.join().unwrap();
            }
            groups.push(group.iter().map(word_for).collect::<Vec<_>>().join(" "));
        }
    });
    relay.stop_holding();
    (groups, answer)
}

#[test]
fn each_action_keeps_to_its_round_trips() {
    let relay = Relay::start(Serve::new().args(&["--warm-sessions", "0"]));
    let session = relay.daemon.session();
    session.act("navigate", json!({"url": FORM, "look": true}));
    let button = format!("@{}", session.wait_for("button")["element"]["ref"].as_text());
    // Each string is a round trip: its commands travel together, and the next string's wait for an answer.
    let expected: &[(&str, Value, &[&str])] = &[
        ("click", json!({"selector": "button"}), &["attempt", "mouseMoved mousePressed mouseReleased"]),
        ("click", json!({"selector": "button"}), &["attempt", "mousePressed mouseReleased"]),
        ("fill", json!({"selector": "input", "text": "a"}), &["attempt", "Input.insertText"]),
        ("key_press", json!({"text": "a"}), &["attempt", "keyDown keyUp", "collect"]),
        ("select", json!({"selector": "select", "value": "b"}), &["attempt", "collect"]),
        ("get_text", json!({"selector": "h1"}), &["attempt"]),
        ("execute_js", json!({"script": "1 + 1"}), &["script script"]),
        ("look", json!({}), &["script learnListeners mayHaveMadeClosedRoots", "outline"]),
        (
            "click",
            json!({"selector": "button", "look": true}),
            &[
                "watchEverything attempt",
                "mousePressed mouseReleased",
                "comeToRest",
                "collect",
                "script script learnListeners mayHaveMadeClosedRoots",
                "outline",
            ],
        ),
        ("click", json!({"selector": button}), &["selectorOfNode attempt", "mousePressed mouseReleased"]),
        ("screenshot", json!({}), &["readyToDraw", "Page.captureScreenshot"]),
        ("navigate", json!({"url": FORM}), &["script", "Page.navigate", "script"]),
    ];
    for (action, parameters, expected) in expected {
        let (groups, answer) = round_trips(&relay, expected, || session.call(action, parameters.clone()));
        assert_eq!(groups, *expected, "{action} {parameters}");
        answer.ok();
    }
}

#[test]
fn a_group_that_is_merged_or_split_is_noticed() {
    let relay = Relay::start(Serve::new().args(&["--warm-sessions", "0"]));
    let session = relay.daemon.session();
    session.act("navigate", json!({"url": FORM, "look": true}));
    let press = json!({"text": "a"});
    let (groups, _) =
        round_trips(&relay, &["attempt", "keyDown", "keyUp", "collect"], || session.call("key_press", press.clone()));
    assert_eq!(groups, ["attempt", "keyDown keyUp", "collect"]);
    let (groups, answer) =
        round_trips(&relay, &["attempt keyDown keyUp", "collect"], || session.briefly("key_press", press));
    assert!(answer.status != 200 && !groups.concat().contains("keyDown"), "{groups:?}");
}

#[test]
fn the_page_reports_on_a_click_or_a_fill_without_being_asked() {
    let relay = Relay::start(Serve::new().args(&["--warm-sessions", "0"]).env("RUST_LOG", "browserd::devtools=trace"));
    let (daemon, session) = (&relay.daemon, relay.daemon.session());
    session.act("navigate", json!({"url": FORM}));
    for (action, parameters) in [
        ("click", json!({"selector": "button"})),
        ("click", json!({"selector": "button", "click_count": 3})),
        ("fill", json!({"selector": "input", "text": "a"})),
    ] {
        let before = daemon.log().len();
        // The daemon asks for a report that is late, so the answers to the input wait for it. If none comes, the
        // action times out.
        relay.hold_answers(
            |command| command["method"].as_text().starts_with("Input."),
            |event| event["params"]["payload"].as_text().starts_with(r#"{"kind":"report""#),
        );
        session.act(action, parameters);
        let log = &daemon.log()[before..];
        assert_contains(log, "browserdCall('attempt");
        assert_lacks(log, "browserdCall('collect");
    }
}
