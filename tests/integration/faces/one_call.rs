//! `/api/browser`.

use std::sync::Arc;

use crate::support::*;

const PATH: &str = "/api/browser";
const FORM: &str = "<h1>Order</h1><form action=/sent><input name=who><input name=count type=number>
    <select name=size><option>1<option value=2>Large</select><input type=checkbox name=gift>
    <input type=checkbox name=news checked><label><input type=checkbox name=terms hidden>Terms</label>
    <button>Send</button></form><div style=height:3000px></div>";

/// A caller with a session of its own, so that tests can share a daemon.
struct Caller {
    page: Page,
}

impl Caller {
    fn new() -> Self {
        Self { page: Page::blank(Site::new().page("/", FORM).page("/other", "<p>Other").page("/sent", "<p>Thanks")) }
    }

    fn url(&self, path: &str) -> String {
        self.page.site.url(path)
    }

    fn call(&self, mut body: Value) -> Answer {
        body["session_id"] = self.page.id.as_str().into();
        self.page.daemon.post(PATH, body)
    }
}

fn status_and_body(answer: Answer) -> (u16, Value) {
    (answer.status, answer.json)
}

fn greeting_site() -> Site {
    let greet = |cookie: Option<&str>| Reply::html(&format!("<p>{}", cookie.unwrap_or("nobody")));
    let site = Site::new().reply("/login", Reply::html("<p>In").header("set-cookie", "user=ada"));
    site.route("/me", move |request| greet(request.header("cookie")))
}

fn who(daemon: &Arc<Daemon>, site: &Site, session_id: Option<&str>) -> Value {
    daemon.post(PATH, json!({"action": "extract", "url": site.url("/me"), "session_id": session_id})).ok()["content"]
        .clone()
}

#[test]
fn get_describes_the_service() {
    let about = Daemon::shared().get(PATH).ok();
    assert_eq!(json!([about["service"], about["status"]]), json!(["Browser Automation API", "beta"]));
    assert!(about["version"].is_string() && about["note"].is_string());
    let listed = about["capabilities"].as_array().unwrap().iter();
    let names: Vec<_> = listed.map(|line| line.as_str().unwrap().split_once(" — ").unwrap().0).collect();
    assert_eq!(names, ["navigate", "screenshot", "click", "type", "extract", "fill-form", "automate"]);
}

#[test]
fn replies_have_their_messages_and_echoes_and_nothing_else() {
    let caller = Caller::new();
    let url = caller.url("/other");
    assert_eq!(
        caller.call(json!({"action": "navigate", "url": url})).ok(),
        json!({"success": true, "action": "navigate", "message": format!("Navigated to {url}"), "url": url})
    );
    assert_eq!(
        caller.call(json!({"action": "extract", "url": url})).ok(),
        json!({"success": true, "action": "extract", "message": format!("Extracted content from {url}"), "url": url,
            "selector": "body", "content": "Other"})
    );
    assert_eq!(
        caller.call(json!({"action": "click", "selector": "p"})).ok(),
        json!({"success": true, "action": "click", "message": "Clicked p", "selector": "p"})
    );
}

#[test]
fn screenshots_are_pngs_of_the_whole_page() {
    let caller = Caller::new();
    let alone = caller.call(json!({"action": "screenshot", "url": caller.url("/")})).ok();
    let steps = caller.call(json!({"action": "automate", "steps": [{"action": "screenshot"}]})).ok();
    for shot in [&alone["screenshot"], &steps["results"][0]["screenshot"]] {
        let image = png::Decoder::new(std::io::Cursor::new(bytes(shot))).read_info().unwrap();
        assert!(image.info().height > 3000);
    }
}

#[test]
fn only_click_and_type_spare_a_page_that_is_already_there() {
    let caller = Caller::new();
    let (url, loads) = (caller.url("/"), || caller.page.site.requests("/").len());
    caller.call(json!({"action": "type", "url": url, "selector": "[name=who]", "text": "Ada"})).ok();
    let unfinished = url.trim_start_matches("http://").trim_end_matches('/');
    caller.call(json!({"action": "click", "url": unfinished, "selector": "h1"})).ok();
    assert_eq!((loads(), caller.page.value("[name=who]")), (1, json!("Ada")));
    assert_eq!(caller.call(json!({"action": "extract", "url": url, "selector": "h1"})).ok()["content"], "Order");
    caller.call(json!({"action": "automate", "url": url, "steps": [{"action": "list_tabs"}]})).ok();
    assert_eq!(loads(), 3);
}

#[test]
fn fill_form_sets_each_kind_of_control() {
    let caller = Caller::new();
    let steps = json!([
        {"selector": "[name=who]", "value": "Ada"}, {"selector": "[name=count]", "value": 3},
        {"selector": "select", "value": 2}, {"selector": "[name=gift]", "value": true},
        {"selector": "[name=news]", "value": "false"}, {"selector": "text=Terms", "value": true},
        {"selector": "button", "action": "click"},
    ]);
    let reply = caller.call(json!({"action": "fill-form", "url": caller.url("/"), "steps": steps})).ok();
    assert_eq!((&reply["message"], &reply["steps"]), (&json!(format!("Form filled on {}", caller.url("/"))), &steps));
    assert_eq!(caller.page.site.request("/sent").target, "/sent?who=Ada&count=3&size=2&gift=on&terms=on");
}

#[test]
fn automate_answers_one_result_a_step() {
    let caller = Caller::new();
    let steps =
        json!([{"action": "fill", "selector": "input", "text": "x"}, {"action": "get_value", "selector": "input"}]);
    let reply = caller.call(json!({"action": "automate", "url": caller.url("/"), "steps": steps})).ok();
    assert_eq!(reply["message"], "Automation workflow completed with 2 steps");
    assert_eq!(column(&reply["results"], "action"), json!(["fill", "get_value"]));
    assert_eq!(reply["results"][1]["value"], "x");
}

#[test]
fn a_bad_request_is_a_400_and_loads_nothing() {
    let caller = Caller::new();
    let url = caller.url("/");
    let invalid = "Invalid action. Must be one of: navigate, screenshot, click, type, extract, fill-form, automate";
    for (body, error) in [
        (json!({}), invalid),
        (json!({"action": "get_text", "url": 5}), invalid),
        (json!({"action": "navigate"}), "url is required for navigate"),
        (json!({"action": "navigate", "url": 5}), "Invalid request body"),
        (json!({"action": "type", "url": url}), "selector and text are required for type"),
        (json!({"action": "automate", "steps": []}), "steps is required for automate"),
        (json!({"action": "fill-form", "url": url, "steps": [{"value": 1}]}), "step 1: selector is required"),
        (
            json!({"action": "automate", "url": url, "steps": [{"action": "back"}, {"action": "clik"}]}),
            "step 2: unknown action \"clik\". Did you mean \"click\"?",
        ),
    ] {
        assert_eq!(status_and_body(caller.call(body)), (400, json!({"error": error})));
    }
    for body in ["", "{", "[]", "null", "action=navigate"] {
        let answer = caller.page.daemon.request("POST", PATH, &[], body.as_bytes());
        assert_eq!(status_and_body(answer), (400, json!({"error": "Invalid request body"})), "{body}");
    }
    assert!(caller.page.site.requests("/").is_empty());
}

#[test]
fn a_failure_in_the_browser_is_a_502_that_names_the_step() {
    let caller = Caller::new();
    let steps = json!([{"action": "list_tabs"}, {"action": "click", "selector": "#no", "timeout_ms": BRIEF_MS},
        {"action": "navigate", "url": caller.url("/other")}]);
    let (status, body) = status_and_body(caller.call(json!({"action": "automate", "steps": steps})));
    assert_eq!((status, &body), (502, &json!({"error": body["error"], "service": "chrome"})));
    assert_contains(&body["error"], "step 2 of 3: click \"#no\"");
    assert!(caller.page.site.requests("/other").is_empty());
    caller.call(json!({"action": "navigate", "url": caller.url("/")})).ok();
}

#[test]
fn a_missing_token_is_a_401() {
    let daemon = Serve::new().args(&["--warm-sessions=0"]).token("a-token-for-this-test").start();
    let answer = daemon.request("POST", PATH, &[], br#"{"action": "navigate", "url": "about:blank"}"#);
    assert_eq!(status_and_body(answer), (401, json!({"error": "Unauthorized"})));
}

#[test]
fn a_login_lasts_until_the_callers_session_ends() {
    let (daemon, site) = (Daemon::start(&[]), greeting_site());
    daemon.post(PATH, json!({"action": "navigate", "url": site.url("/login")})).ok();
    assert_eq!([who(&daemon, &site, None), who(&daemon, &site, Some("another"))], ["user=ada", "nobody"]);
    daemon.delete("/api/sessions/api-browser").ok();
    assert_eq!(who(&daemon, &site, None), "nobody");
}

#[test]
fn parallel_first_callers_share_one_session_and_never_interleave() {
    let daemon = Daemon::start(&["--max-sessions=1"]);
    let site = Site::new().route("/", |request| {
        Reply::html(&format!(
            "<input><p onclick=\"this.append(document.querySelector('input').value)\">{}",
            request.target
        ))
    });
    std::thread::scope(|scope| {
        for number in 0..6 {
            let (daemon, url) = (&daemon, site.url(&format!("/?{number}")));
            scope.spawn(move || {
                let steps = json!([{"action": "type", "selector": "input", "text": format!("-{number}")},
                    {"action": "click", "selector": "p"}, {"action": "get_text", "selector": "p"}]);
                let reply = daemon.post(PATH, json!({"action": "automate", "url": url, "steps": steps})).ok();
                assert_eq!(reply["results"][2]["value"], format!("/?{number}-{number}"));
                let reply =
                    daemon.post(PATH, json!({"action": "click", "url": url, "selector": format!("text=?{number}")}));
                reply.ok();
            });
        }
    });
}

#[test]
fn the_documented_examples_run() {
    let page = "<h1>Welcome</h1><form><label>Email <input name=email></label><label>Plan <select name=plan>\
        <option>Free<option>Team</select></label><label><input type=checkbox name=news>News</label><button>Sign up</button></form>";
    let (site, shell) = (Site::new().page("/", page), Shell::new(Daemon::start(&[])));
    let examples = examples(include_str!("../../../docs/browser-api.md"), "sh");
    assert_eq!(examples.len(), 3);
    for example in examples {
        let example =
            example.replace("localhost:4444", &shell.daemon.address).replace("http://localhost:3000", &site.url(""));
        let reply = Ran::of(shell.command("sh".as_ref()).args(["-ec", &example])).json();
        assert_eq!(reply["success"], true, "{reply}");
    }
    assert!(site.requests("/").iter().any(|request| request.target == "/?email=ada%40example.com&plan=Team&news=on"));
}
