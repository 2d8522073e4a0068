//! What a page asks of the person in control, through SendInput.

use super::handoff::{give_control, send};
use crate::support::*;

/// Its first element fills the top left corner.
fn controlled(site: Site, html: &str) -> Page {
    let style = "<style>body > :first-child {position: fixed; inset: 0; width: 200px; height: 40px; border: 0; padding: 0}</style>";
    let page = Page::open(site.page("/", &format!("{style}{html}")));
    give_control(&page, "human");
    page
}

fn click_at(page: &Page, x: u32) {
    send(
        page,
        ["mouse_move", "mouse_down", "mouse_up"]
            .into_iter()
            .map(|kind| json!({"type": kind, "x": x, "y": 20}))
            .collect(),
    )
    .ok();
}

fn keys(page: &Page, keys: &[&str]) {
    let events = keys.iter().flat_map(|key| ["key_down", "key_up"].map(|kind| json!({"type": kind, "key": key})));
    send(page, events.collect()).ok();
}

fn prompt(page: &Page) -> Value {
    wait_until("the page asks", || page.describe()["prompt"].is_object());
    page.describe()["prompt"].take()
}

#[test]
fn a_dialog_waits_for_the_person_and_gets_its_default_at_hand_back() {
    let page = controlled(
        Site::new(),
        "<button onclick=\"seen.push(prompt('Name?', 'Ada'), confirm('Sure?'), confirm('Really?'))\">",
    );
    click_at(&page, 20);
    let first = prompt(&page);
    assert_eq!(json!([first["type"], first["text"], first["value"]]), json!(["prompt", "Name?", "Ada"]));
    send(&page, json!([{"type": "text", "text": "a"}])).fails("ELEMENT_NOT_ACTIONABLE").saying("prompt waits");
    send(&page, json!([{"type": "dialog", "text": "Grace", "prompt_id": first["id"]}])).ok();
    wait_until("the next one opens", || page.describe()["prompt"]["text"] == "Sure?");
    send(&page, json!([{"type": "dismiss", "prompt_id": first["id"]}])).fails("ELEMENT_NOT_ACTIONABLE");
    send(&page, json!([{"type": "dialog"}])).ok();
    wait_until("the last one opens", || page.describe()["prompt"]["text"] == "Really?");
    give_control(&page, "agent");
    assert_eq!(page.seen(), json!(["Grace", true, false]));
}

#[test]
fn a_file_chooser_takes_files_or_is_cancelled() {
    let page = controlled(
        Site::new(),
        "<input type=file oncancel=seen.push('cancel') onchange='files[0].text().then(text => seen.push(text))'>",
    );
    click_at(&page, 20);
    assert_eq!(prompt(&page)["type"], "files");
    send(&page, json!([{"type": "dismiss"}])).ok();
    click_at(&page, 20);
    prompt(&page);
    let file = json!({"name": "a.txt", "text": "abc"});
    send(&page, json!([{"type": "files", "files": [file, file]}])).fails("ELEMENT_NOT_ACTIONABLE").saying("only one");
    send(&page, json!([{"type": "files", "files": [file]}])).ok();
    page.wait_for_js("seen.join() == 'cancel,abc'");
}

#[test]
fn a_select_lists_its_options_and_takes_a_pick_or_the_arrow_keys() {
    let page = controlled(
        Site::new(),
        "<select onblur=seen.push('blur') onchange=seen.push(value)><option value=''>Choose<option>Austria<option hidden>Atlantis
        <optgroup label=America><option>Brazil<option disabled>Chile</select>",
    );
    click_at(&page, 20);
    let options = prompt(&page)["options"].take();
    assert_eq!(column(&options, "label"), json!(["Choose", "Austria", "Brazil", "Chile"]));
    keys(&page, &["ArrowDown", "ArrowDown"]);
    assert_eq!((page.value("select"), page.describe()["prompt"].take()), (json!("Brazil"), Value::Null));
    click_at(&page, 20);
    send(&page, json!([{"type": "pick", "text": "3"}])).fails("ELEMENT_NOT_ACTIONABLE");
    send(&page, json!([{"type": "pick", "text": "1"}])).ok();
    give_control(&page, "agent");
    assert_eq!(page.seen(), json!(["Austria", "Brazil", "Austria"]));
}

#[test]
fn a_date_is_picked_or_typed_after_its_picker_has_opened() {
    let page = controlled(Site::new(), "<input type=date>");
    click_at(&page, 190);
    assert_eq!(prompt(&page)["type"], "date");
    keys(&page, &["0", "3", "0", "3", "2", "0", "2", "7"]);
    assert_eq!(page.value("input"), "2027-03-03");
    click_at(&page, 190);
    send(&page, json!([{"type": "pick", "text": "tomorrow"}])).fails("ELEMENT_NOT_ACTIONABLE");
    send(&page, json!([{"type": "pick", "text": "2028-02-29"}])).ok();
    assert_eq!(page.value("input"), "2028-02-29");
}

#[test]
fn a_site_that_wants_a_login_asks_the_person_until_it_is_right() {
    let site = Site::new().route("/locked", |request| match request.header("authorization") {
        Some(given) if given == format!("Basic {}", base64("ada:right")) => Reply::html("<h1>Inside</h1>"),
        _ => Reply::html("<h1>Locked</h1>").status(401).header("www-authenticate", "Basic realm=a"),
    });
    let page = controlled(site, "");
    let going = json!({"action": "navigate", "url": page.site.url("/locked")});
    page.daemon.post(&format!("/sessions/{}/browse", page.id), going).ok();
    for password in ["wrong", "right"] {
        assert_eq!(prompt(&page)["text"], page.site.url(""));
        send(&page, json!([{"type": "login", "username": "ada", "password": password}])).ok();
    }
    page.wait_for("text=Inside");
}

#[test]
fn a_page_that_does_not_load_is_told_as_such_also_after_a_download() {
    let page = controlled(Site::new().reply("/file", Reply::attachment("a.txt", "a")), "");
    let browse = |url: String| {
        page.daemon.post(&format!("/sessions/{}/browse", page.id), json!({"action": "navigate", "url": url}))
    };
    browse(page.site.url("/file")).ok();
    browse("http://nowhere.invalid/".into()).fails("NAVIGATION_FAILED").saying("ERR_NAME_NOT_RESOLVED");
    let event = page.watch("events").next_with("failure_reason", "NAVIGATION_FAILED");
    assert_contains(&event["text"], "did not load: net::ERR_NAME_NOT_RESOLVED");
}
