//! Runs the cases in `tests/cases` and `tests/widgets`. `BROWSERD_TEST_CASES` picks those whose names contain it.
//!
//! A step is the body of `POST /sessions/{id}/interact` with the fields of [`Expected`]. The step `new_session` goes
//! on in a fresh session. Every file below the folder's `pages` is served at `/` under its bare name, and takes
//! `?delay=MS`, `?status=N` and any number of `?header=Name:Value`.

use std::collections::HashSet;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Deserializer};
use serde_json::Map;

use crate::support::*;

/// How long after its own timeout a step may answer on a loaded machine.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    why: String,
    steps: Vec<Value>,
}

#[derive(Deserialize)]
struct Expected {
    /// The reply's `value`, which may be null.
    #[serde(default, deserialize_with = "present")]
    expect: Option<Value>,
    /// The action must fail in the browser, with a reason.
    #[serde(default)]
    fails: bool,
    /// One text or a list of texts that the reply must contain, as compact JSON.
    #[serde(default, deserialize_with = "texts")]
    contains: Vec<String>,
    #[serde(default, deserialize_with = "texts")]
    lacks: Vec<String>,
    /// The daemon refuses a field that it does not know, so an unknown expectation fails its step.
    #[serde(flatten)]
    request: Map<String, Value>,
}

#[test]
fn every_case_passes() {
    check_cases("tests/cases");
}

#[test]
#[ignore = "needs the component libraries, which `make check-widgets` installs"]
fn every_widget_case_passes() {
    check_cases("tests/widgets");
}

fn check_cases(folder: &str) {
    let wanted = std::env::var("BROWSERD_TEST_CASES").unwrap_or_default();
    let mut cases = read_cases(folder);
    cases.retain(|case| case.name.contains(&wanted));
    assert!(!cases.is_empty(), "no case has {wanted:?} in its name");
    // The cases save states under fixed names, so they do not use the shared daemon.
    let failures = failures(&Daemon::start(&[]), folder, &cases);
    assert!(failures.is_empty(), "{} of {} cases failed:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

#[test]
fn each_unmet_or_unknown_expectation_is_reported() {
    let broken = [
        (json!({"script": "1", "expect": true}), "gave 1, expected true"),
        (json!({"script": "[1]", "expect": [1, 2]}), "gave [1], expected [1,2]"),
        (json!({"script": "1", "expect": null}), "gave 1, expected null"),
        (json!({"action": "refresh", "expect": null}), "gave no value"),
        (json!({"script": "throw 1"}), "SCRIPT_FAILED"),
        (json!({"script": "1", "fails": true}), "should have failed"),
        (json!({"script": "throw 1", "fails": true, "expect": 1}), "has no value"),
        (json!({"script": "'oak'", "contains": ["oak", "elm"]}), "lacks \"elm\""),
        (json!({"script": "'oak'", "lacks": "oak"}), "contains \"oak\""),
        (json!({"script": "1", "lacks": 1}), "a text or a list of texts"),
        (json!({"script": "1", "equals": 1}), "equals"),
        (json!({"script": "throw 1", "fails": true, "saying": "1"}), "saying"),
        (json!({"action": "new_session", "expect": 1}), "takes no other field"),
    ];
    let case = |(number, (step, _)): (usize, &(Value, &str))| {
        let mut step = step.clone();
        step.as_object_mut().unwrap().entry("action").or_insert("execute_js".into());
        let first = json!({"action": "navigate", "url": "/blank.html"});
        Case { name: format!("broken-{number}"), why: String::new(), steps: vec![first, step] }
    };
    let failures = failures(&Daemon::shared(), "tests/cases", &broken.iter().enumerate().map(case).collect::<Vec<_>>());
    assert_eq!(failures.len(), broken.len(), "{failures:#?}");
    for (number, (failure, (_, problem))) in failures.iter().zip(broken).enumerate() {
        assert_contains(failure, &format!("broken-{number}, step 2 "));
        assert_contains(failure.split_once('\n').unwrap().1, problem);
    }
}

fn read_cases(folder: &str) -> Vec<Case> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.ends_with(".json") && !name.starts_with("package")
    });
    files.sort();
    let read = |path| serde_json::from_slice::<Vec<Case>>(&fs::read(path).unwrap());
    let cases: Vec<_> = files
        .iter()
        .flat_map(|path| read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())))
        .collect();
    let mut names = HashSet::new();
    for case in &cases {
        assert!(names.insert(&case.name), "two cases are named {}", case.name);
        assert!(!case.steps.is_empty(), "{} has no steps", case.name);
    }
    cases
}

fn failures(daemon: &Arc<Daemon>, folder: &str, cases: &[Case]) -> Vec<String> {
    cases.iter().filter_map(|case| run_case(daemon, &site(folder), case).err()).collect()
}

fn run_case(daemon: &Arc<Daemon>, site: &Site, case: &Case) -> Result<(), String> {
    let mut sessions = Vec::new();
    for (number, step) in (1..).zip(&case.steps) {
        let run = || {
            let is_new_session = *step == json!({"action": "new_session"});
            if is_new_session || sessions.is_empty() {
                sessions.push(daemon.session());
            }
            if is_new_session { Ok(()) } else { run_step(sessions.last().unwrap(), site, step) }
        };
        // The harness panics if the daemon does not answer, and that must not hide the other cases.
        catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|_| Err("the harness panicked, as printed above".into()))
            .map_err(|problem| format!("{}, step {number} {step}\n    {problem}\n    {}", case.name, case.why))?;
    }
    Ok(())
}

fn run_step(session: &Session, site: &Site, step: &Value) -> Result<(), String> {
    let expected = Expected::deserialize(step).map_err(|error| error.to_string())?;
    let mut request = Value::from(expected.request.clone());
    let action = request["action"].as_text();
    if action == "new_session" {
        return Err("new_session takes no other field".into());
    }
    if let Some(path) = request["url"].as_str().filter(|url| url.starts_with('/')) {
        request["url"] = site.other_url(path).into();
    }
    let timeout = request["timeout_ms"].as_u64().map(Duration::from_millis);
    let began = Instant::now();
    let answer = session.call(&action, request);
    if timeout.is_some_and(|timeout| began.elapsed() > timeout + GRACE) {
        return Err(format!("answered only after {:?}", began.elapsed()));
    }
    expected.check(&answer).map_err(|problem| format!("{problem}: {} {}", answer.status, answer.json))
}

impl Expected {
    fn check(&self, answer: &Answer) -> Result<(), String> {
        let (reply, text) = (&answer.json, answer.json.to_string());
        if let Some(part) = self.contains.iter().find(|part| !text.contains(*part)) {
            return Err(format!("the reply lacks {part:?}"));
        }
        if let Some(part) = self.lacks.iter().find(|part| text.contains(*part)) {
            return Err(format!("the reply contains {part:?}"));
        }
        // 400 would be a mistake in the case, and 500 one in the daemon.
        let failed_in_browser = answer.status > 400 && answer.status != 500 && reply["reason"].is_string();
        let succeeded = answer.status == 200 && reply["success"] == true;
        match (self.fails, &self.expect, reply.get("value")) {
            (true, Some(_), _) => Err("a step that fails has no value to expect".into()),
            (true, ..) if !failed_in_browser => Err("should have failed in the browser".into()),
            (false, ..) if !succeeded => Err("failed".into()),
            (_, Some(expected), None) => Err(format!("gave no value, expected {expected}")),
            (_, Some(expected), Some(value)) if !same(value, expected) => {
                Err(format!("gave {value}, expected {expected}"))
            }
            _ => Ok(()),
        }
    }
}

/// Unlike `==`, it takes 1 and 1.0 for the same number.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

fn texts<'de, D: Deserializer<'de>>(field: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(field)? {
        Value::String(text) => Ok(vec![text]),
        list => Vec::deserialize(list).map_err(|_| serde::de::Error::custom("expected a text or a list of texts")),
    }
}

fn site(folder: &str) -> Site {
    let mut names = HashSet::new();
    source_files(format!("{folder}/pages")).iter().fold(Site::new(), |site, file| {
        let name = file.file_name().unwrap().to_str().unwrap();
        assert!(names.insert(name), "two pages are named {name}");
        let content_type = format!("{}; charset=utf-8", mime_guess::from_path(file).first_or_text_plain());
        let body = fs::read(file).unwrap();
        site.route(&format!("/{name}"), move |request| reply_to(&request.target, &content_type, &body))
    })
}

fn reply_to(target: &str, content_type: &str, body: &[u8]) -> Reply {
    let query = target.split_once('?').map_or("", |(_, query)| query);
    let query: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).collect();
    let values = |key| query.iter().filter(move |(name, _)| name == key).map(|(_, value)| value);
    let status = values("status").next().map_or(200, |status| status.parse().unwrap());
    let delay = values("delay").next().map_or(0, |delay| delay.parse().unwrap());
    let reply = Reply::of(content_type, if matches!(status, 204 | 304) { &[] } else { body });
    let headers = values("header").map(|header| header.split_once(':').unwrap());
    let reply = headers.fold(reply, |reply, (name, value)| reply.header(name, value));
    reply.status(status).delayed(Duration::from_millis(delay))
}
