//! `browserd <action>`.

use std::fs;

use crate::support::*;

const FORM: &str = "<title>Form</title><label>Name <input id=who></label><input type=checkbox checked aria-label=News>
    <input type=file id=chosen><a href=/file>Save</a>";

/// A page, and a shell whose commands act on it.
struct Terminal {
    page: Page,
    shell: Shell,
}

impl Terminal {
    fn new() -> Self {
        let page = Page::open(Site::new().page("/", FORM).reply("/file", Reply::attachment("a.txt", "Saved")));
        Self { shell: Shell::new(page.daemon.clone()), page }
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        let patience = (!arguments.contains(&"--timeout-ms")).then_some("--timeout-ms=30000");
        Ran::of(self.shell.browserd().args(["--session", &self.page.id]).args(arguments).args(patience))
    }

    fn file(&self, name: &str) -> Vec<u8> {
        fs::read(self.shell.path(name)).unwrap()
    }
}

#[test]
fn the_default_session_is_made_on_first_use_and_lasts() {
    let (shell, site) = (Shell::new(Daemon::start(&[])), Site::new().page("/", FORM));
    let run = |arguments: &[&str]| Ran::of(shell.browserd().args(arguments)).ok();
    assert_eq!(run(&["navigate", &site.url("/").replace("http://", "")]), format!("loaded {} \"Form\"", site.url("/")));
    assert_eq!(run(&["list_sessions"]), format!("session default: ready, 1 tab, at {}", site.url("/")));
    assert_eq!(run(&["close_session"]), "closed the session");
    assert_eq!(run(&["list_sessions"]), "");
}

#[test]
fn an_action_prints_its_receipt_and_a_read_its_bare_value() {
    let terminal = Terminal::new();
    assert_eq!(terminal.run(&["fill", "label=Name", "Ada L"]).ok(), "filled textbox \"Name\"");
    terminal.run(&["type", "007"]).ok();
    terminal.run(&["key-press", "Backspace"]).ok();
    assert_eq!(terminal.run(&["get_value", "#who"]).ok(), "Ada L00");
    terminal.run(&["check", "label=News", "--checked=false"]).ok();
    assert_contains(terminal.run(&["look", "--interactive-only"]).ok(), "checkbox \"News\" unchecked");
}

#[test]
fn json_is_the_reply_of_the_http_api() {
    let terminal = Terminal::new();
    let printed = terminal.run(&["get_text", "a", "--json"]).json();
    assert_eq!(printed, terminal.page.act("get_text", json!({"selector": "a"})));
}

#[test]
fn a_failure_has_an_exit_status_and_a_cause() {
    let terminal = Terminal::new();
    assert_contains(terminal.run(&["click", "#none", "--timeout-ms", "1500"]).failure(), "nothing matches");
    assert_contains(terminal.run(&["click", "text=Sign", "in"]).failure(), "quotes");
    assert_contains(terminal.run(&["clik"]).failure(), "click");
    let ran = terminal.run(&["click", "a[", "--json"]);
    assert_eq!((ran.code, &ran.json()["reason"]), (Some(1), &json!("INVALID_SELECTOR")));
}

#[test]
fn json_tells_where_a_script_failed() {
    let failure = Terminal::new().run(&["eval", "console.log('so far');\nagent.match(1, 2)", "--json"]).json();
    assert_eq!(
        (&failure["file"], &failure["line"], &failure["log"]),
        (&json!("script"), &json!(2), &json!(["so far"]))
    );
    assert_contains(failure["look"].as_str().unwrap(), "textbox \"Name\"");
}

#[test]
fn a_command_that_calls_no_daemon_refuses_addr_but_not_its_variable() {
    let shell = Shell::new(Daemon::shared());
    let addr = ["--addr", &shell.daemon.address];
    let commands: [&[&str]; 4] = [
        &["token", "create", "--tenant", "shop"],
        &["store", "copy", "--to", "x"],
        &["doctor"],
        &["serve", "--chrome", "none"],
    ];
    let command = || {
        let mut command = shell.browserd();
        command.env("BROWSERD_DATA_DIR", shell.path("data"));
        command
    };
    for words in commands {
        for arguments in [[&addr, words].concat(), [words, &addr].concat()] {
            assert_contains(Ran::of(command().args(arguments)).failure(), "takes no --addr");
        }
    }
    assert!(!Ran::of(command().args(["token", "list"])).ok().contains("shop"));
}

#[test]
fn sessions_are_printed_as_the_json_routes_give_them() {
    let shell = Shell::new(Daemon::start(&["--warm-sessions=0"]));
    let run = |arguments: &[&str]| Ran::of(shell.browserd().args(arguments));
    for id in ["a", "b"] {
        assert_eq!(run(&["create_session", "--session", id, "--json"]).json()["sessionId"], id);
    }
    assert_eq!(column(&run(&["list_sessions", "--json"]).json()["sessions"], "sessionId"), json!(["a", "b"]));
    assert_contains(run(&["list_sessions", "--page-size", "1"]).stderr, "add --page-token b");
}

#[test]
fn screenshots_pdfs_and_downloads_are_written_to_files() {
    let terminal = Terminal::new();
    let said = terminal.run(&["screenshot"]).ok();
    assert_eq!(said, format!("wrote screenshot.png ({} bytes)", terminal.file("screenshot.png").len()));
    assert!(terminal.file("screenshot.png").starts_with(b"\x89PNG"));
    terminal.run(&["screenshot", "shot.jpg"]).ok();
    assert!(terminal.file("shot.jpg").starts_with(b"\xff\xd8"));
    terminal.page.js("document.body.append(Object.assign(document.createElement('p'), {textContent: 'logo.png'}))");
    assert_contains(terminal.run(&["screenshot", "--selector", "text=logo.png"]).ok(), "wrote screenshot.png");
    terminal.run(&["pdf", "-o", "out.pdf"]).ok();
    assert!(terminal.file("out.pdf").starts_with(b"%PDF"));
    terminal.run(&["click", "a"]).ok();
    terminal.run(&["read_download"]).ok();
    assert_eq!(terminal.file("a.txt"), b"Saved");
    assert_contains(terminal.run(&["screenshot", "-o", "no/such.png"]).failure(), "cannot write no/such.png");
}

#[test]
fn an_upload_is_read_from_a_path() {
    let terminal = Terminal::new();
    fs::write(terminal.shell.path("note.txt"), "Hello").unwrap();
    terminal.run(&["upload", "#chosen", "./note.txt"]).ok();
    assert_eq!(terminal.page.js("[chosen.files[0].name, await chosen.files[0].text()]"), json!(["note.txt", "Hello"]));
}

#[test]
fn a_batch_is_read_from_a_file_and_fails_with_its_step() {
    let terminal = Terminal::new();
    let run = |text: String| {
        fs::write(terminal.shell.path("steps.json"), text).unwrap();
        terminal.run(&["batch", "@steps.json"])
    };
    let fill = json!({"action": "fill", "selector": "#who", "text": "Ada"});
    assert_eq!(run(json!([fill, {"action": "get_value", "selector": "#who"}]).to_string()).ok(), "2. Ada");
    assert_contains(run(json!([fill, {"action": "click", "selector": "a["}]).to_string()).failure(), "step 2");
    assert_contains(run("[{".into()).failure(), "steps.json");
}

#[test]
fn help_and_completions_come_from_the_protos() {
    let shell = Shell::new(Daemon::shared());
    let run = |arguments: &[&str]| Ran::of(shell.browserd().args(arguments)).ok();
    assert_contains(run(&["look", "--help"]), "Keep only the controls.");
    assert_contains(run(&["--help"]), "get_response_body");
    for name in ["bash", "zsh", "fish"] {
        assert_contains(run(&["completions", name]), "interactive-only");
    }
}

#[test]
fn the_help_is_short_starts_with_the_common_commands_and_names_them_all() {
    let shell = Shell::new(Daemon::shared());
    let run = |arguments: &[&str]| Ran::of(shell.browserd().args(arguments)).ok();
    let help = run(&["--help"]);
    assert!(help.lines().count() < 60, "{help}");
    assert_contains(&help, "Common commands:\n  navigate ");
    let (words, script) = (help.split_whitespace().collect::<Vec<_>>(), run(&["completions", "elvish"]));
    let names = script.lines().filter_map(|line| line.trim().strip_prefix("&'browserd;")?.split(['\'', ';']).next());
    let names: Vec<_> = names.filter(|name| !["help", "dashboard"].contains(name)).collect();
    assert!(names.len() > 90, "{names:?}");
    assert_eq!(names.iter().find(|name| !words.contains(name)), None);
}

#[test]
fn the_skill_is_installed_and_its_commands_work() {
    let form = "<form action=/done><label>Email <input></label><label>Country <select><option>Peru<option>Brazil</select></label>
        <button>Sign up</button></form>";
    let page = Page::blank(Site::new().page("/", form).page("/done", "<h1>Welcome</h1>"));
    let shell = Shell::new(page.daemon.clone());
    let run = |arguments: &[&str]| Ran::of(shell.browserd().args(arguments));
    run(&["skill", "--install", "skills/browserd"]).ok();
    let skill = fs::read_to_string(shell.path("skills/browserd/SKILL.md")).unwrap();
    assert_eq!(skill.trim_end(), run(&["skill"]).ok());
    let commands: Vec<_> = skill.lines().filter_map(|line| line.strip_prefix("browserd ")).collect();
    assert_eq!(commands.len(), 10);
    for command in commands {
        let line =
            format!("\"$0\" {} --timeout-ms=30000", command.replace("http://localhost:3000", &page.site.url("/")));
        let mut sh = shell.command("sh".as_ref());
        Ran::of(sh.args(["-c", &line, env!("CARGO_BIN_EXE_browserd")]).env("BROWSERD_SESSION", &page.id)).ok();
    }
    fs::write(shell.path("SKILL.md"), "name: other").unwrap();
    assert_contains(run(&["skill", "--install", "."]).failure(), "another skill");
}

#[test]
fn the_token_is_sent_from_the_environment() {
    let shell = Shell::new(Serve::new().token("sesame").start());
    assert_contains(Ran::of(shell.browserd().arg("list_sessions")).failure(), "token");
    Ran::of(shell.browserd().arg("list_sessions").env("BROWSERD_TOKEN", "sesame")).ok();
}

#[test]
fn a_named_daemon_that_is_gone_is_not_started() {
    let shell = Shell::new(Daemon::start(&[]));
    shell.daemon.stop(libc::SIGTERM);
    assert_contains(Ran::of(shell.browserd().arg("look")).failure(), &shell.daemon.address);
}
