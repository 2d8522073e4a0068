//! alert, confirm, prompt and beforeunload never block a session.

use crate::support::*;

const ASKING: &str = "<button id=alert_ onclick='seen.push(alert(`Saved`) ?? `closed`)'>a</button>
    <button id=confirm_ onclick='seen.push(confirm(`Sure?`))'>c</button>
    <button id=prompt_ onclick='seen.push(prompt(`Name?`, `Bob`))'>p</button>";
const GUARDED: &str = "<input><a href=/next>Leave</a><script>onbeforeunload = event => event.preventDefault()</script>";

#[test]
fn by_default_an_alert_is_accepted_and_questions_are_dismissed() {
    let page = Page::with(ASKING);
    for (kind, text, accepted) in [("alert", "Saved", true), ("confirm", "Sure?", false), ("prompt", "Name?", false)] {
        let receipt = page.click(&format!("#{kind}_"));
        assert_eq!(receipt["dialogs"], json!([{"type": kind, "text": text, "accepted": accepted}]));
        assert_contains(&receipt["summary"], text);
    }
    assert_eq!(page.seen(), json!(["closed", false, null]));
}

#[test]
fn an_answer_holds_for_its_own_action_only() {
    let page = Page::with(ASKING);
    page.act("click", json!({"selector": "#confirm_", "dialog": "accept"}));
    page.click("#confirm_");
    page.act("click", json!({"selector": "#prompt_", "dialog_text": "Ada"}));
    page.act("click", json!({"selector": "#prompt_", "dialog_text": ""}));
    page.act("click", json!({"selector": "#prompt_", "dialog": "accept"}));
    assert_eq!(page.seen(), json!([true, false, "Ada", "", "Bob"]));
    page.call("click", json!({"selector": "#prompt_", "dialog": "yes"})).fails("INVALID_ARGUMENT");
}

#[test]
fn dialogs_from_loading_typing_scripts_and_frames_are_answered() {
    let site = Site::new().page(
        "/",
        "<script>alert('load')</script><input onkeydown='alert(event.key)'><iframe src=$OTHER/inner></iframe>",
    );
    let page = Page::blank(site.page("/inner", "<button onclick='innerText = confirm(`frame`)'>Ask</button>"));
    assert_eq!(column(&page.go("/")["receipt"]["dialogs"], "text"), json!(["load"]));
    assert_eq!(column(&page.type_text("input", "ab")["dialogs"], "text"), json!(["a", "b"]));
    assert_eq!(page.value("input"), "ab");
    assert_eq!(page.act("execute_js", json!({"script": "confirm('script')", "dialog": "accept"}))["value"], true);
    page.act("click", json!({"selector": "text=Ask", "dialog": "accept"}));
    assert_eq!(page.text("button"), "true");
}

#[test]
fn a_dialog_in_a_popups_first_script_is_answered() {
    let site = Site::new()
        .page("/", "<button onclick='window.open(`/popup`)'>a</button><p onclick='window.open().alert(`blank`)'>b</p>");
    let page = Page::open(site.page("/popup", "<script>alert('first')</script>"));
    assert_eq!(column(&page.click("button")["dialogs"], "text"), json!(["first"]));
    assert_eq!(
        column(&page.receipt("click", json!({"selector": "p", "tab_id": 1}))["dialogs"], "text"),
        json!(["blank"])
    );
}

#[test]
fn a_dialog_between_actions_is_answered_and_noted_later() {
    let page =
        Page::with("<p>x</p><script>fetch('/gate').then(() => fetch('/after?' + confirm('Still there?')))</script>");
    page.site.release("/gate");
    assert_eq!(page.site.request("/after").target, "/after?false");
    assert_contains(&page.click("p")["summary"], r#"earlier, confirm "Still there?" was dismissed"#);
}

#[test]
fn a_flood_of_dialogs_is_cut_to_ten_in_the_receipt() {
    let page = Page::with("<button onclick='for (let n = 0; n < 30; n++) alert(n)'>Go</button>");
    assert_eq!(page.click("button")["dialogs"].as_array().unwrap().len(), 10);
}

#[test]
fn endless_dialogs_do_not_keep_the_session() {
    let page = Page::open(
        Site::new().page("/", "<button onclick='for (;;) alert(1)'>Go</button>").page("/next", "<title>Next</title>"),
    );
    page.briefly("click", json!({"selector": "button"}));
    assert_eq!(page.go("/next")["title"], "Next");
}

#[test]
fn beforeunload_is_accepted_by_default() {
    let page = Page::open(Site::new().page("/", GUARDED).page("/next", "<title>Next</title>"));
    let receipt = page.click("text=Leave");
    assert_eq!((&receipt["title"], column(&receipt["dialogs"], "type")), (&json!("Next"), json!(["beforeunload"])));
    page.go("/");
    page.click("input");
    assert_eq!(page.go("/next")["title"], "Next");
    page.go("/");
    page.click("input");
    assert_eq!(page.receipt("close_tab", json!({}))["tab_closed"], true);
}

#[test]
fn a_dismissed_beforeunload_keeps_the_page() {
    let page = Page::with(GUARDED);
    page.type_text("input", "draft");
    let receipt = page.receipt("click", json!({"selector": "text=Leave", "dialog": "dismiss"}));
    assert_eq!(
        (&receipt["url"], column(&receipt["dialogs"], "accepted")),
        (&json!(page.site.url("/")), json!([false]))
    );
    for (action, mut parameters) in
        [("navigate", json!({"url": page.site.url("/next")})), ("refresh", json!({})), ("back", json!({}))]
    {
        parameters["dialog"] = "dismiss".into();
        page.call(action, parameters).fails("NAVIGATION_FAILED").saying("beforeunload");
    }
    assert_eq!(page.value("input"), "draft");
}
