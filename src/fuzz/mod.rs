//! Fuzz targets for our own parsers. A test is a target if `fuzz` is in its path.

mod driver;

pub use driver::{pick, run};
use serde_json::{Value, json};

use crate::api::value_count::{JsonCensus, check_message};
use crate::api::{Action, DESCRIPTORS, descriptor, from_json};
use crate::checkpoint::Checkpoint;
use crate::chrome::protocol::input::KeyEventType;
use crate::error::{Error, Reason};
use crate::page::input::Chord;
use crate::selector::Selector;

/// A refusal blames the input, and is short however long that was.
fn accepted<T>(result: Result<T, Error>) -> Option<T> {
    let blames = [Reason::InvalidArgument, Reason::InvalidSelector, Reason::LimitExceeded, Reason::HostNotAllowed];
    result.inspect_err(|error| assert!(blames.contains(&error.reason) && error.message.len() < 4000, "{error:?}")).ok()
}

#[test]
fn selectors() {
    let seeds = [
        r#"role=row[name="a \" ] b"][level=2] >> text='Don\'t' >> nth=-1"#,
        "@e12 >> {^a:2}More é >> label=E-mail",
        "a.b>c  [x='1 2'] ~ :is(d, e), f\\31 /* , */ >> (//a[.='>>'])[1]",
        "xpath=.. >> css=p + p >> testid=x >> aria-label=Send >> placeholder=\"😀\"",
    ];
    let words = [">>", "text=", "role=", "nth=", "css=", "[name=", "{", "}", "^", ":", "@e", "(", ")", "'", "\u{a0}"];
    run(&seeds, &words, |input| {
        let Some(selector) = accepted(String::from_utf8_lossy(input).parse::<Selector>()) else { return false };
        assert!(!selector.parts.is_empty() && json!(selector.parts).to_string().len() < 100 * input.len() + 100);
        true
    });
}

#[test]
fn keys() {
    let seeds = ["Control+Shift+a", "ctrl + +", "F12", "arrow_down", "Meta+KeyZ", "Alt+é", "😀", "ControlOrMeta+Slash"];
    let words = ["+", "Shift", "Tab", "Enter", "Key", "Digit", "f", "_", "İ", "\r"];
    run(&seeds, &words, |input| {
        let Some(chord) = accepted(String::from_utf8_lossy(input).parse::<Chord>()) else { return false };
        let events = chord.events();
        let released = events.iter().filter(|event| event.r#type == KeyEventType::Up).count();
        assert!(released * 2 == events.len() && (1..=8).contains(&released));
        true
    });
}

#[test]
fn states() {
    let records = json!([
        {"key": 1, "value": {"$": [1, null]}},
        {"keyEncoded": {"d": "2020-01-01"}, "valueEncoded": {"id": 1, "o": [
            {"k": "a", "v": {"id": 2, "a": [{"bi": "1"}, {"ta": {"b": "AA==", "k": "i8"}}, {"r": {"p": "a", "f": ""}}]}},
            {"k": "b", "v": {"ref": 2}}]}},
        {"key": 2, "valueEncoded": ["o", "a", ["m", 1, ["s", {"v": "NaN"}]], "b", {"ref": 2}]},
    ]);
    let store =
        json!({"name": "s", "keyPathArray": ["a"], "indexes": [{"name": "i", "keyPath": "a"}], "records": records});
    let playwright = json!({
        "cookies": [{"name": "a", "value": "b", "url": "https://a.test", "expires": -1, "partitionKey": "https://b.test"}],
        "origins": [{"origin": "https://a.test", "localStorage": [{"name": "a", "value": "b"}],
            "indexedDB": [{"name": "d", "version": 1, "stores": [store]}]}],
    })
    .to_string();
    let seeds = [
        include_str!("../../tests/states/cookies.txt"),
        include_str!("../../tests/states/extension.json"),
        include_str!("../../tests/states/version-1.json"),
        &playwright,
    ];
    let words = ["TRUE", "#HttpOnly_", "$", "Object", "ref", "id", "a", "o", "m", "file:///", "http://[::1]", "lossy"];
    run(&seeds, &words, |input| {
        let Some(state) = accepted(Checkpoint::import(&String::from_utf8_lossy(input), false)) else { return false };
        // What is stored can be loaded, and exported in both forms.
        assert!(Checkpoint::from_json(state.to_json().as_bytes()).unwrap() == state);
        assert!(state.tabs.iter().all(|tab| !tab.url.starts_with("file:")));
        accepted(Checkpoint::import(&state.to_playwright().0, false));
        true
    });
}

const ACTIONS: &[&str] = &[
    r#"{"action":"click","selector":"text=Go","x":1.5,"modifiers":["shift"],"timeoutMs":"50","options":{"look":true}}"#,
    r#"{"action":"batch","steps":[{"action":"fill","selector":"a","text":7},{"check":{"selector":"b","checked":"true"}}]}"#,
    r#"{"action":"upload","selector":"input","files":[{"name":"a.txt","mime_type":"text/plain"}]}"#,
    r#"{"action":"extract","selector":"li","fields":{"a":"b","c":{"selector":"a","attribute":"href"}}}"#,
    r#"{"action":"run_flow","path":"a/b","args":{"a":[1,{"b":null}],"c":"\"\\"}}"#,
    r#"{"action":"import_state","snapshot_name":"a","content":[{"name":"a"}]}"#,
    r#"{"action":"update_session","viewport":{"width":800,"height":600}}"#,
];

#[test]
fn flat_actions() {
    let fields: Vec<_> = DESCRIPTORS.all_messages().flat_map(|kind| kind.fields().collect::<Vec<_>>()).collect();
    let words: Vec<_> = fields.iter().map(|field| field.name()).collect();
    run(ACTIONS, &words, |input| {
        let Some(object) = accepted(from_json::object(input)) else { return false };
        // However the text is cut, the count is the same.
        let (values, (first, second)) =
            (count(&object.clone().into()), input.split_at(pick(input, 0..input.len() + 1)));
        let mut census = JsonCensus::new(values.saturating_sub(1));
        assert!(values == 0 || census.add(first).and_then(|()| census.add(second)).is_err());
        let Some(action) = accepted(from_json::action(object)) else { return false };
        let request = descriptor("Step").get_field_by_name(action.name()).unwrap().kind();
        check_message(request.as_message().unwrap(), &action.encode_request()).unwrap();
        assert_eq!(Action::decode(action.name(), &action.encode_request()[..]).unwrap().unwrap(), action);
        accepted(crate::actions::validate(&action));
        true
    });
}

fn count(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(|item| 1 + count(item)).sum(),
        Value::Object(entries) => entries.values().map(|item| 1 + count(item)).sum(),
        _ => 0,
    }
}
