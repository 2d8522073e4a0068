//! Scripts' files, flows, and the examples that the prompt and the manual give.

use browserd::Client;
use browserd::proto::RunFlowRequest;

use crate::support::*;

#[test]
fn files_are_written_listed_read_and_deleted() {
    let (session, other) = (Daemon::shared().session(), Daemon::shared().session());
    session.script("File.write('kept/b.txt', 'old'); File.write('./kept//b.txt', 'é\\0'); File.write('kept/a/c', ''); File.write('kept2', 1)");
    assert_eq!(
        other.script("[File.list('kept'), File.read('kept/b.txt')]"),
        json!([["kept/a/c", "kept/b.txt"], "é\0"])
    );
    let deleting = "[File.exists('kept2'), File.delete('kept2'), File.exists('kept2'), File.delete('kept2')]";
    assert_eq!(other.script(deleting), json!([true, true, false, false]));
    other.proxy("File.read('kept/d.txt')").fails("FILE_NOT_FOUND").saying("Did you mean \"kept/b.txt\"");
}

#[test]
fn paths_that_lead_outside_are_refused() {
    let session = Daemon::shared().session();
    for path in ["../x", "a/../b", "a\\..\\b", "/x", "\\x", "C:\\x", "a\nb"] {
        for call in ["File.write", "File.read", "File.exists", "File.delete", "File.list", "Flow.run"] {
            session.proxy(&format!("{call}({}, '')", json!(path))).fails("INVALID_ARGUMENT");
        }
    }
}

#[test]
fn files_are_bounded_sealed_and_outlast_the_daemon() {
    let session = Serve::new().env("BROWSERD_STATE_KEY", "key").start().session();
    session.proxy("File.write('big', 'x'.repeat(4 * 1024 * 1024 + 1))").fails("LIMIT_EXCEEDED");
    session.proxy("for (let n = 0; ; n++) File.write(`f${n}`, '')").fails("LIMIT_EXCEEDED").saying("1000 files");
    session.script("File.write('f0', 'confidential')");
    session.daemon.stop(libc::SIGKILL);
    for entry in std::fs::read_dir(session.daemon.data_dir()).unwrap().flatten() {
        assert_lacks(&*String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()), "confidential");
    }
    let next = session.daemon.successor().env("BROWSERD_STATE_KEY", "key").start().session();
    assert_eq!(next.script("[File.read('f0'), File.list().length]"), json!(["confidential", 1000]));
}

#[test]
fn a_flow_that_only_declares_several_functions_fails() {
    let session = Daemon::shared().session();
    session.script("File.write('flows/undecided.js', 'function first() {}\\nfunction second() {}')");
    session.call("eval", json!({"js": "Flow.run('undecided')"})).fails("SCRIPT_FAILED").saying("first, second");
}

#[test]
fn a_flow_runs_alike_in_every_form_and_line_ending() {
    let session = Daemon::shared().session();
    for form in [
        "function(args) {\n\n  return args.read();\n}",
        "// Reads.\n/* It does. */ function read(args) {\n  return args.read();\n}; // End.\n",
        "\nasync args => {\n  return args.read() };",
        "function twice(n) { return 2 * n }\nconst own = 0;\nreturn args.read() + twice(own)",
        "let own\n\nargs.read() // The value.",
        "\n\nreturn await args.read()",
        "const own = 0;\nfunction (args) {\n  return args.read() + own;\n}",
        "function twice(n) { return 2 * n }\nfunction main(args) {\n  return args.read() + twice(0);\n} // main",
        "function main(args) {\n\n  return args.read() + twice(0);\n}\nfunction twice(n) { return 2 * n }",
        "const own = 0;\nconst flow = async args => {\n  return args.read() + own;\n};",
        "const own = 0;\nargs => {\n  return args.read() + own;\n}",
    ] {
        for text in [form.to_owned(), format!("\u{feff}{}", form.replace('\n', "\r\n"))] {
            session.script(&format!("File.write('flows/forms/one.js', {})", json!(text)));
            assert_eq!(
                session.script("[await Flow.run('forms/one', {read: () => 7}), typeof own]"),
                json!([7, "undefined"]),
                "{text}"
            );
            session
                .proxy("Flow.run('forms/one')")
                .fails("SCRIPT_FAILED")
                .saying("flows/forms/one.js line 3: TypeError");
        }
    }
}

#[test]
fn a_flow_that_calls_itself_or_is_missing_is_an_error() {
    let session = Daemon::shared().session();
    session.script("File.write('cycle/self.js', 'Flow.run(`cycle/self`)'); File.write('cycle/throws.js', 'throw 1')");
    session
        .proxy("Flow.run('cycle/self')")
        .fails("SCRIPT_FAILED")
        .saying("cycle/self.js line 1")
        .saying("more than 32 deep");
    session.proxy("Flow.run('cycle/throws')").fails("SCRIPT_FAILED").saying("cycle/throws.js: the script threw 1");
    session.proxy("Flow.run('cycle/selfs')").fails("FILE_NOT_FOUND").saying("Did you mean \"cycle/self\"");
}

#[test]
fn sources_come_before_stored_flows_and_are_not_kept() {
    let session = Daemon::shared().session();
    session.script("File.write('flows/given/inner.js', '`stored`'); File.write('flows/given/other.js', '`other`')");
    let sources = json!({"given/main.js": "[Flow.run('given/inner'), Flow.run('given/other'), args]", "given/inner.js": "'given'"});
    let reply = session.act("run_flow", json!({"path": "given/main.js", "args": {"a": [1, null]}, "sources": sources}));
    assert_eq!(reply["value"], json!(["given", "other", {"a": [1, null]}]));
    assert_eq!(session.script("[File.exists('given/main.js'), Flow.run('given/inner')]"), json!([false, "stored"]));
}

#[tokio::test]
async fn over_grpc_a_failure_has_its_place_as_data() {
    let page = Page::with(&repeated(300, |_| "<button>Ünïcödé</button>".into()));
    let inner = "agent.text('button')\nfor (let n = 0; n < 999; n++) console.log('é'.repeat(50), n)\nagent.text('#'.repeat(2000))";
    let sources =
        [("main.js", "\nFlow.run('inner')"), ("inner.js", inner)].map(|(path, text)| (path.into(), text.into()));
    let request = RunFlowRequest {
        session_id: page.id.clone(),
        path: "main".into(),
        sources: sources.into(),
        ..Default::default()
    };
    let error = Client::connect(&page.daemon.address).await.unwrap().call(request).await.unwrap_err();
    assert_contains(&error.message, "(called from main.js line 2)");
    let script = error.script.unwrap();
    assert_eq!((&*error.reason, &*script.file, script.line, script.step), ("INVALID_SELECTOR", "inner.js", 3, 2));
    assert_contains(script.look, "button \"Ünïcödé\"");
    assert_contains(script.log.last().unwrap(), "998");
}

/// The site that the examples speak of.
fn shop() -> Page {
    let login = "<title>Sign in</title><form action=/home><label>Email <input name=email></label>
        <label>Password <input type=password></label><label><input type=checkbox> Remember me</label><button>Sign in</button></form>";
    let home = "<title>Home</title><h1 id=h></h1><label>Sort by <select><option>Name<option>Newest</select></label>
        <ul onclick='event.target.parentNode.remove(); note.textContent = `Deleted`'><li>A <button>Delete</button><li>B <button>Delete</button></ul>
        <p id=note></p><script>h.textContent = `Welcome, ${new URLSearchParams(location.search).get('email')}`</script>";
    Page::blank(Site::new().page("/login", login).page("/home", home))
}

fn run_examples(page: &Page, markdown: &str) -> Vec<Value> {
    examples(markdown, "js")
        .iter()
        .map(|js| page.script(&js.replace("http://localhost:3000", &page.site.url(""))))
        .collect()
}

#[test]
fn the_prompt_is_small_and_its_examples_run() {
    let page = shop();
    let prompt = String::from_utf8(page.daemon.get(&format!("/sessions/{}/prompt", page.id)).body).unwrap();
    assert!(prompt.len() < 6000, "{} bytes", prompt.len());
    assert_contains(&prompt, &format!("curl -s {} -d", page.daemon.url(&format!("/sessions/{}/proxy", page.id))));
    let values = run_examples(&page, &prompt);
    assert_contains(&prompt, &values[0]["elements"][0].to_string());
    assert_eq!(column(&values[1]["changed"], "name"), json!(["Email", "Remember me"]));
    assert_eq!(values[2], json!(["{button:1}Delete", "{button:2}Delete"]));
    assert_contains(&values[3]["page"], "Deleted");
    assert_eq!(values[4..], ["Welcome, ada@example.com", "ELEMENT_NOT_FOUND"]);
    page.daemon.get("/sessions/nobody/prompt").fails("SESSION_NOT_FOUND");
}

#[test]
fn the_manuals_examples_run() {
    let (page, manual) = (shop(), include_str!("../../../docs/agent.md"));
    assert_eq!(run_examples(&page, manual), [json!("Sign in"), json!(true), json!(true)]);

    let daemon = Daemon::start(&[]);
    let commands = examples(manual, "sh").concat().replace("localhost:4444", &daemon.address);
    let commands = commands.replace("http://localhost:3000", &page.site.url(""));
    let printed =
        std::process::Command::new("sh").args(["-ec", &commands]).env("no_proxy", "*").output().unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert_contains(&printed, r#""locator":"{button}Sign in""#);
    assert_contains(&printed, "# Driving a browser");
}
