//! ExportFlow.

use crate::support::*;

const PASSWORD: &str = "c0rrect horse&";

pub fn login_site() -> Site {
    let form = "<form method=post action=/home><label>Email <input name=email></label>
        <label>Password <input name=password type=password></label><button>Sign in</button></form>";
    Site::new().page("/login", form).route("/home", |request| {
        let is_right = request.body.starts_with(b"email=ada%40example.com&password=c") && request.body.len() > 40;
        Reply::html(if is_right { "<h1>Welcome, Ada</h1>" } else { "<h1>Refused</h1>" })
    })
}

pub fn export(page: &Session) -> String {
    page.act("export_flow", json!({}))["js"].as_text()
}

/// The session in which the page's exported flow has run.
#[track_caller]
fn replay(page: &Session, args: Value) -> Session {
    let fresh = page.daemon.session();
    fresh.act("run_flow", json!({"path": "a", "sources": {"a.js": export(page)}, "args": args}));
    fresh
}

pub fn ref_of(page: &Session, selector: &str) -> String {
    let wait = json!({"action": "wait_for", "selector": selector});
    let found = page.act("batch", json!({"steps": [wait]}));
    format!("@{}", found["results"][0]["element"]["ref"].as_text())
}

/// Forgets how the test found its refs, but for the page's address.
fn start_over(page: &Page) {
    page.act("export_flow", json!({"clear": true}));
    page.act("navigate", json!({"url": page.site.url("/#top")}));
}

#[test]
fn a_login_by_refs_replays_in_a_fresh_session() {
    let page = Page::blank(login_site());
    page.go("/login");
    let look = page.look(json!({}));
    page.type_text(&ref_before(&look, "textbox \"Email\""), "ada@example.com");
    page.fill(&ref_before(&look, "textbox \"Password\""), PASSWORD);
    page.briefly("click", json!({"selector": "#missing"})).fails("ELEMENT_NOT_FOUND");
    page.click(&ref_before(&look, "button \"Sign in\""));

    let path = format!("{}/login", page.id);
    let exported = page.act("export_flow", json!({"path": path}));
    assert_eq!(json!([exported["arguments"], exported["step_count"], exported["notes"]]), json!([["password"], 4, []]));
    assert_contains(&exported["js"], "'label=\"Password\"'");
    ["\"@", "horse", "missing"].iter().for_each(|part| assert_lacks(&exported["js"], part));

    let fresh = page.daemon.session();
    fresh.call("run_flow", json!({"path": path})).fails("SCRIPT_FAILED").saying("needs the argument password");
    fresh.act("run_flow", json!({"path": path, "args": {"password": PASSWORD}}));
    assert_eq!(fresh.text("h1"), "Welcome, Ada");
}

#[test]
fn refs_in_rows_frames_and_shadow_roots_find_their_elements_again() {
    let html = |rows: [&str; 2]| {
        let row = |name| format!("<li>{name} <button onclick=\"seen.push('{name}')\">Delete</button>");
        Reply::html(&format!(
            "<ul>{}</ul><button onclick=seen.push('outer')>Go</button><iframe src=$OTHER/frame></iframe>
            <div><template shadowrootmode=open><button onclick=seen.push('shadow')>Go</button></template></div>
            <script>onmessage = event => seen.push(event.data)</script>",
            rows.map(row).concat()
        ))
    };
    let frame = "<button onclick=\"parent.postMessage('frame', '*')\">Go</button>";
    let page = Page::open(Site::new().reply("/", html(["milk", "eggs"])).page("/frame", frame));
    let refs = ["li >> nth=1 >> button", "div >> button", "iframe >> button"].map(|selector| ref_of(&page, selector));
    start_over(&page);
    refs.iter().for_each(|target| drop(page.click(target)));
    page.site.replace("/", html(["eggs", "milk"]));
    let fresh = replay(&page, json!({}));
    fresh.wait_for_js("seen.length == 3");
    assert_eq!(fresh.seen(), json!(["eggs", "shadow", "frame"]));
}

#[test]
fn a_point_becomes_a_selector_unless_the_spot_matters() {
    let html = "<style>body > * {position: fixed; left: 0; width: 200px; height: 100px; border: 0}</style>
        <button style=top:0 onclick=seen.push('save')><b>Save</b></button><iframe style=top:100px src=/frame></iframe>
        <canvas style=top:200px onclick=seen.push(event.offsetX)></canvas>";
    let frame = "<button style='position: fixed; inset: 0' onclick=parent.seen.push('inner')>Inner</button>";
    let page = Page::open(Site::new().page("/", html).page("/frame", frame));
    [50, 110, 250].iter().for_each(|y| drop(page.act("click", json!({"x": 12, "y": y}))));
    let flow = export(&page);
    assert_contains(&flow, "'role=button[name=\"Save\"]'");
    assert_contains(&flow, ">> role=button[name=\"Inner\"]'");
    assert_contains(&flow, "layout.\n  agent.interact({action: \"click\", x: 12, y: 250");
    assert_eq!(replay(&page, json!({})).seen(), json!(["save", "inner", 12]));
}

#[test]
fn text_stays_text() {
    let page = Page::with("<textarea></textarea><input>");
    let texts = ["\"); throw 1; // `${x}` \\ '\n\u{2028}*/ {{none}} 😀", "say \"hi\""];
    page.fill("textarea", texts[0]);
    page.fill("input", texts[1]);
    let fresh = replay(&page, json!({}));
    assert_eq!([fresh.value("textarea"), fresh.value("input")], texts);
}

#[test]
fn passwords_are_arguments_however_they_were_entered() {
    let page = Page::with(
        "<input id=plain><input id=a type=password><input id=b type=password><input id=c style=-webkit-text-security:disc>
        <input id=d type=password>",
    );
    page.fill("#plain", "hunter2!");
    page.act("batch", json!({"steps": [{"action": "type", "selector": "#a", "text": "hunter2!"}]}));
    page.act("eval", json!({"js": "agent.act('#b', 'input', 'hunter2!'); agent.act('#c', 'input', '90817')"}));
    page.js("a.value == 'hunter2!'");
    ["§", "¶"].iter().for_each(|key| drop(page.act("key_press", json!({"selector": "#d", "text": key}))));
    let exported = page.act("export_flow", json!({}));
    ["hunter2", "90817", "§", "¶"].iter().for_each(|part| assert_lacks(&exported, part));
    assert_eq!(exported["arguments"], json!(["text_1", "password", "password_2", "script_2", "password_3"]));
    let args = json!({"text_1": "t", "password": "p", "password_2": "q", "script_2": "0", "password_3": "rs"});
    assert_eq!(replay(&page, args).js("[plain, a, b, c, d].map(field => field.value).join()"), "t,p,p,q,rs");
}

#[test]
fn a_secret_is_an_argument_in_text_and_in_a_url() {
    let site = Site::new().page("/", "<input>");
    let secrets = json!([{"name": "key", "value": "s3cr3t value", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    page.go("/?key=s3cr3t%20value");
    page.fill("input", "Bearer {{key}}");
    assert_lacks(export(&page), "s3cr3t");
    let fresh = replay(&page, json!({"key": "a&b"}));
    assert_eq!(
        fresh.js("[location.search, document.querySelector('input').value]"),
        json!(["?key=a%26b", "Bearer a&b"])
    );
}

#[test]
fn tabs_dialogs_and_uploads_replay() {
    let html = "<a href=/popup target=_blank>Open</a><button onclick=\"seen.push(prompt())\">Ask</button>
        <input type=file multiple onchange='seen.push(...[...files].map(file => file.size))'>";
    let page = Page::open(Site::new().page("/", html).page("/popup", "<input>"));
    page.click("a");
    page.act("switch_tab", json!({"tab_id": 1}));
    page.act("fill", json!({"selector": "input", "text": "there", "tab_id": 2}));
    page.act("click", json!({"selector": "button", "dialog_text": "yes"}));
    let files = json!([{"name": "a.txt", "data": base64("abc")}, {"name": "b.bin", "data": base64([0; 20_000])}]);
    page.act("upload", json!({"selector": "input", "files": files}));

    // Here the tabs have other ids.
    let used = page.daemon.session();
    used.act("new_tab", json!({"url": "about:blank"}));
    used.act("run_flow", json!({"path": "a", "sources": {"a.js": export(&page)}, "args": {"file_1": base64("12345")}}));
    assert_eq!(used.seen(), json!(["yes", 3, 5]));
    assert_eq!(used.act("get_value", json!({"selector": "input", "tab_id": 3}))["value"], "there");
}

#[test]
fn a_scripts_wait_for_a_navigation_stays_one() {
    let page = Page::with("<button onclick=\"fetch('/gate').then(() => location = '/?next')\">Go</button>");
    page.click("button");
    page.during("eval", json!({"js": "agent.wait('navigation', 30000)"}), || page.site.release("/gate")).ok();
    assert_contains(export(&page), "agent.wait(\"navigation\");");
}

#[test]
fn a_full_journal_keeps_its_start_and_says_so() {
    let page = Page::with("<p>");
    let long = json!({"selector": "p", "name": "title", "value": "x".repeat(300_000)});
    (0..2).for_each(|_| drop(page.act("set_attribute", long.clone())));
    page.js("1");
    let exported = page.act("export_flow", json!({"clear": true}));
    assert_eq!(json!([exported["truncated"], exported["step_count"]]), json!([true, 2]));
    assert_contains(&exported["notes"], "lacks 2 more steps");
    assert_eq!(export(&page), "function(args) {\n}\n");
}

#[test]
fn what_a_person_did_is_noted_as_missing() {
    let page = Page::with("<input>");
    page.act("update_session", json!({"control": "human"}));
    page.act("update_session", json!({"control": "agent"}));
    assert_contains(&page.act("export_flow", json!({}))["notes"], "A person had control");
}

#[test]
fn a_script_that_fails_after_storing_a_flow_has_acted() {
    let session = Daemon::shared().session();
    let js = format!("agent.interact({{action: 'export_flow', path: '{}'}}); null.x", session.id);
    session.proxy(&js).fails("SCRIPT_FAILED").with_input("sent");
}
