//! `browserd flow run`.

use std::fs;

use crate::agent::flow_export::login_site;
use crate::support::*;

fn shell_with(files: &[(&str, &str)]) -> Shell {
    let shell = Shell::new(Daemon::shared());
    for (name, text) in files {
        fs::create_dir_all(shell.path(name).parent().unwrap()).unwrap();
        fs::write(shell.path(name), text).unwrap();
    }
    shell
}

fn run(shell: &Shell, arguments: &[&str]) -> Ran {
    Ran::of(shell.browserd().args(["flow", "run"]).args(arguments))
}

#[test]
fn each_file_has_a_fresh_session_unless_one_is_named() {
    let shell = shell_with(&[("count.js", "return agent.eval('window.runs = (window.runs ?? 0) + 1')")]);
    let values = |more: &[&str]| -> Vec<Value> {
        let printed = run(&shell, &[&["count.js", "count.js", "--json"], more].concat()).ok();
        printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["value"].clone()).collect()
    };
    assert_eq!(values(&[]), [1, 1]);
    let session = shell.daemon.session();
    assert_eq!(values(&["--session", &session.id]), [1, 2]);
    assert_eq!(session.js("runs"), 2);
}

#[test]
fn a_step_shows_while_the_flow_still_runs() {
    let site = Site::new().page("/", "<title>First</title>");
    let shell = shell_with(&[("a.js", &format!("agent.go('{}'); agent.go('{}')", site.url("/"), site.url("/gate")))]);
    let mut child =
        shell.browserd().args(["flow", "run", "a.js"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stdout.take().unwrap())).map(Result::unwrap);
    assert_contains(lines.nth(1).unwrap(), &format!("ok: loaded {} \"First\"", site.url("/")));
    site.release("/gate");
    assert_eq!(lines.last().unwrap(), "1 passed, 0 failed");
    assert!(child.wait().unwrap().success());
}

#[test]
fn flows_saved_on_windows_call_each_other_with_args_from_a_file() {
    let shell = shell_with(&[
        (
            "suite/flows/shop/main.js",
            "\u{feff}// Main\r\nfunction(args) {\r\n  return Flow.run('lib/twice', args);\r\n}\r\n",
        ),
        (
            "suite/flows/lib/twice.js",
            "\u{feff}function(args) {\r\n  return 2 * Flow.run('lib/' + args.next, args);\r\n}\r\n",
        ),
        ("suite/flows/lib/number.js", "return args.number\r\n"),
        ("args.json", "\u{feff}{\"next\": \"number\",\r\n\"number\": 21}\r\n"),
    ]);
    assert_eq!(run(&shell, &["suite/flows/shop/main.js", "--args", "@args.json", "--json"]).json()["value"], 42);
}

#[test]
fn a_failure_is_told_pictured_and_reported_and_the_rest_still_run() {
    let bad = "agent.go('data:text/html,<h1>Here</h1>');\nconsole.log('a < b');\nthrow new Error('<&\"\\x01]]>')";
    let shell = shell_with(&[("bad.js", bad), ("good.js", "1")]);
    let ran = run(&shell, &["bad.js", "absent.js", "good.js", "--junit", "out/report.xml"]);
    assert_eq!(ran.code, Some(1));
    for part in
        ["bad.js line 3", "Here", "screenshot: flow-failures/bad.png", "cannot read absent.js", "1 passed, 2 failed"]
    {
        assert_contains(&ran.stdout, part);
    }
    assert!(fs::read(shell.path("flow-failures/bad.png")).unwrap().starts_with(b"\x89PNG"));

    let report = Value::from(fs::read_to_string(shell.path("out/report.xml")).unwrap());
    let read = shell.daemon.session().js(&format!(
        "const xml = new DOMParser().parseFromString({report}, 'text/xml');
        return [xml.querySelector('parsererror')?.textContent, xml.querySelector('testsuite').getAttribute('failures'),
            xml.querySelectorAll('testcase').length, xml.querySelector('failure').getAttribute('message').slice(-7)]"
    ));
    assert_eq!(read, json!([null, "2", 3, "<&\"\u{fffd}]]>"]));
}

#[test]
fn an_empty_file_does_not_pass() {
    let ran = run(&shell_with(&[("a.js", "\r\n")]), &["a.js", "--json"]);
    assert_eq!((ran.code, &ran.json()["error"]), (Some(1), &json!("a.js is empty")));
}

#[test]
fn args_that_are_no_object_are_refused() {
    let shell = shell_with(&[("a.js", "1")]);
    assert_contains(run(&shell, &["a.js", "--args", "user=ada"]).failure(), "--args must be a JSON object");
}

#[test]
fn the_documented_examples_run() {
    let (site, shell) = (login_site(), Shell::new(Daemon::start(&[])));
    let page = include_str!("../../../docs/flows.md").replace("http://localhost:3000", &site.url(""));
    let script = format!("browserd() {{ \"$0\" \"$@\"; }}\n{}", examples(&page, "sh").concat());
    let printed = Ran::of(shell.command("sh".as_ref()).args(["-ec", &script, env!("CARGO_BIN_EXE_browserd")])).ok();
    assert_contains(printed, "2 passed, 0 failed");
    assert_eq!(fs::read_to_string(shell.path("flows/login.js")).unwrap().trim(), examples(&page, "js")[0].trim());
    assert_eq!(shell.daemon.get("/api/sessions").ok()["sessions"].as_array().unwrap().len(), 1);
}

#[test]
fn jobs_run_together_and_each_failure_leaves_a_trace() {
    let site = Site::new().page("/", "");
    let shell =
        shell_with(&[("a/x.js", "agent.go('/gate'); null.x"), ("b/x.js", "agent.go('/'); null.y"), ("good.js", "1")]);
    let arguments = ["a/x.js", "b/x.js", "good.js", "--jobs=2", "--trace=traces", "--base-url", &site.url("")];
    let ran = std::thread::scope(|scope| {
        let running = scope.spawn(|| run(&shell, &arguments));
        site.request("/");
        site.release("/gate");
        running.join().unwrap()
    });
    for part in ["trace: traces/x.zip", "trace: traces/x-2.zip", "1 passed, 2 failed"] {
        assert_contains(&ran.stdout, part);
    }
    assert!(fs::read(shell.path("traces/x-2.zip")).unwrap().starts_with(b"PK"));
    assert_eq!(fs::read_dir(shell.path("traces")).unwrap().count(), 2);
    assert_contains(run(&shell, &["good.js", "--jobs=2", "--session=a"]).failure(), "a session for each file");
}

#[test]
fn a_healed_step_is_printed_with_its_new_selector() {
    let flow = "agent.go('data:text/html,<button id=go>Save now</button>');
        agent.act('text=\"Save\"', 'click', null, {element: {role: 'button', name: 'Save', key: 'id=go'}})";
    let printed = run(&shell_with(&[("a.js", flow)]), &["a.js", "--heal"]).ok();
    assert_contains(&printed, "healed step 2: replace text=\"Save\" with role=button[name=\"Save now\"]");
    assert_contains(&printed, "1 passed, 0 failed, 1 step healed");
}
