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

#[test]
fn each_action_keeps_to_its_commands() {
    let daemon = Serve::new().args(&["--warm-sessions", "0"]).env("RUST_LOG", "browserd::devtools=trace").start();
    let session = daemon.session();
    session.act("navigate", json!({"url": FORM, "look": true}));
    // Commands in one group travel together, so a group is a round trip.
    let expected: &[(&str, Value, &[&str])] = &[
        ("click", json!({"selector": "button"}), &["attempt", "mouseMoved mousePressed mouseReleased"]),
        ("click", json!({"selector": "button"}), &["attempt", "mousePressed mouseReleased"]),
        ("fill", json!({"selector": "input", "text": "a"}), &["attempt", "Input.insertText"]),
        ("key_press", json!({"text": "a"}), &["attempt", "keyDown keyUp", "collect"]),
        ("select", json!({"selector": "select", "value": "b"}), &["attempt", "collect"]),
        ("get_text", json!({"selector": "h1"}), &["attempt"]),
        ("execute_js", json!({"script": "1 + 1"}), &["script script"]),
        ("look", json!({}), &["script DOMDebugger.getEventListeners DOM.getOuterHTML", "outline"]),
        (
            "click",
            json!({"selector": "button", "look": true}),
            &[
                "watchEverything attempt",
                "mousePressed mouseReleased",
                "finishesInOneFrame",
                "collect",
                "script script DOMDebugger.getEventListeners DOM.getOuterHTML",
                "outline",
            ],
        ),
        ("screenshot", json!({}), &["Page.captureScreenshot"]),
        ("navigate", json!({"url": FORM}), &["script", "Page.navigate", "script"]),
    ];
    for (action, parameters, round_trips) in expected {
        let before = daemon.log().len();
        session.act(action, parameters.clone());
        let log = daemon.log();
        let sent = log[before..].lines().filter_map(|line| line.split_once("TRACE > "));
        let commands: Vec<Value> = sent.map(|(_, command)| serde_json::from_str(command).unwrap()).collect();
        // The capture for recovery and the probe of Chrome run beside the actions. A late frame leads to a longer
        // watch, and a late report is asked for.
        let is_aside =
            |word: &&str| ["Storage.getCookies", "Browser.getVersion", "wakeOnChange", "collectOnce"].contains(word);
        let mut words: Vec<_> = commands.iter().map(word_for).filter(|word| !is_aside(word)).collect();
        let mut expected: Vec<_> = round_trips.iter().flat_map(|group| group.split(' ')).collect();
        // The search for closed roots runs beside a look, which a quick answer may put ahead of it.
        for list in [&mut words, &mut expected] {
            list.sort_by_key(|word| *word == "DOM.getOuterHTML");
        }
        assert_eq!(words, expected, "{action}");
    }
}

#[test]
fn the_page_reports_on_a_click_or_a_fill_without_being_asked() {
    let daemon = Serve::new().args(&["--warm-sessions", "0"]).env("RUST_LOG", "browserd::devtools=trace").start();
    let session = daemon.session();
    session.act("navigate", json!({"url": FORM}));
    for (action, parameters) in [
        ("click", json!({"selector": "button"})),
        ("click", json!({"selector": "button", "click_count": 3})),
        ("fill", json!({"selector": "input", "text": "a"})),
    ] {
        // On a busy machine the daemon may ask first, but not every time.
        wait_until("a report has come by itself", || {
            let before = daemon.log().len();
            session.act(action, parameters.clone());
            !daemon.log()[before..].contains("browserdCall('collect")
        });
    }
}
