//! A run as JUnit XML.

use std::time::Duration;

use super::Outcome;
use crate::cli::xml::{branch, leaf};

pub(super) fn report(outcomes: &[Outcome]) -> String {
    let failures = outcomes.iter().filter(|outcome| outcome.result.is_err()).count();
    let totals = vec![
        ("name", "flows".to_owned()),
        ("tests", outcomes.len().to_string()),
        ("failures", failures.to_string()),
        ("errors", "0".into()),
        ("time", seconds(outcomes.iter().map(|outcome| outcome.time).sum())),
    ];
    let suite = branch("testsuite", totals.clone(), outcomes.iter().map(case).collect());
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", branch("testsuites", totals, vec![suite]))
}

fn case(outcome: &Outcome) -> String {
    let failure = outcome.result.as_ref().err().map(|error| {
        let look = error.script.as_ref().map_or("", |script| &script.look);
        let attributes = vec![("message", error.message.clone()), ("type", error.reason.clone())];
        leaf("failure", attributes, format!("{error}\n\n{look}").trim_end())
    });
    let logged = outcome.log.iter().map(|line| format!("log: {line}"));
    // Jenkins and GitLab show a file that is named in this way.
    let attachment =
        outcome.screenshot.iter().chain(&outcome.trace).map(|path| format!("[[ATTACHMENT|{}]]", path.display()));
    let output: Vec<_> = outcome.steps.iter().cloned().chain(logged).chain(attachment).collect();
    let attributes = vec![
        ("name", outcome.file.clone()),
        ("classname", "flows".into()),
        ("file", outcome.file.clone()),
        ("time", seconds(outcome.time)),
    ];
    branch(
        "testcase",
        attributes,
        failure.into_iter().chain([leaf("system-out", Vec::new(), &output.join("\n"))]).collect(),
    )
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}
