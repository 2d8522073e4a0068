//! Later looks, and the option `look`.

use crate::support::*;

/// Enough that a change is shorter than the whole.
fn padded(html: &str) -> String {
    format!("{html}{}", repeated(10, |number| format!("<p>Paragraph {number} stays as it is.")))
}

#[track_caller]
fn check(html: &str, script: &str, expected: &str) {
    let page = Page::with(&padded(html));
    page.look(json!({}));
    page.js(script);
    let reply = page.act("look", json!({}));
    assert_eq!((without_refs(&reply["text"].as_text()).as_str(), &reply["is_diff"]), (expected, &json!(true)));
    assert_eq!(page.look(json!({})), "no change");
}

#[test]
fn changed_text_is_shown_before_and_after() {
    check("<p id=left>2 left", "left.textContent = '1 left'", r#"changed: "2 left" -> "1 left""#);
}

#[test]
fn a_changed_control_is_shown_as_it_is_now() {
    check("<input id=box type=checkbox aria-label=Done>", "box.click()", r#"changed: @ checkbox "Done" checked"#);
    check("<input id=who aria-label=Name>", "who.value = 'Ada'", r#"changed: @ textbox "Name" = "Ada""#);
}

#[test]
fn added_and_removed_lines_are_named() {
    check("<p id=late hidden><button>Undo</button>", "late.hidden = false", r#"added: @ button "Undo""#);
    check("<ul><li>milk<li id=eggs>eggs</ul>", "eggs.remove()", r#"removed: "eggs""#);
}

#[test]
fn a_change_inside_a_closed_root_or_a_frame_is_seen() {
    let change = r#"changed: "old" -> "new""#;
    check("<iframe srcdoc=old></iframe>", "frames[0].document.body.textContent = 'new'", change);
    check(
        "<div id=host></div><script>var root = host.attachShadow({mode: 'closed'}); root.innerHTML = 'old'</script>",
        "root.innerHTML = 'new'",
        change,
    );
}

#[test]
fn a_replaced_control_is_given_its_new_ref() {
    let page = Page::with(&padded("<div id=app><button onclick='seen.push(1)'>Save</button></div>"));
    page.look(json!({}));
    page.js("app.innerHTML += ''");
    page.click(&ref_before(&page.look(json!({})), "button \"Save\""));
    assert_eq!(page.seen(), json!([1]));
}

#[test]
fn a_new_address_in_the_same_document_is_a_change() {
    let page = Page::with(&padded(""));
    page.look(json!({}));
    page.js("history.pushState(0, '', '/next')");
    assert_eq!(page.look(json!({})), format!("now: {}", page.site.url("/next")));
}

#[test]
fn the_whole_comes_again_if_asked_for_or_shorter_or_new() {
    let page = Page::with(&padded(""));
    let first = page.act("look", json!({}));
    assert_eq!(first["is_diff"], false);
    assert_eq!(page.act("look", json!({"full": true})), first);
    page.act("refresh", json!({}));
    assert_eq!(page.act("look", json!({})), first);
    page.js("document.body.innerHTML = 'Bye'");
    assert_eq!(page.look(json!({})), format!("{}\n\"Bye\"", page.site.url("/")));
}

#[test]
fn each_tab_scope_and_filter_has_its_own_baseline() {
    let page = Page::with(&padded("<p><button id=go>Paragraph one</button>"));
    page.act("new_tab", json!({"url": page.site.url("/")}));
    let views = [
        json!({"tab_id": 1}),
        json!({"tab_id": 2}),
        json!({"scope": "page"}),
        json!({"find": "paragraph"}),
        json!({"selector": "body"}),
        json!({"interactive_only": true}),
    ];
    for view in &views {
        assert_eq!(page.act("look", view.clone())["is_diff"], false, "{view}");
    }
    page.js("go.disabled = true");
    assert_eq!(page.look(views[0].clone()), "no change");
    for view in &views[1..] {
        assert_eq!(without_refs(&page.look(view.clone())), r#"changed: @ button "Paragraph one" disabled"#, "{view}");
    }
}

#[test]
fn a_small_change_in_an_app_costs_a_tenth_of_the_first_look() {
    let row = |number| format!("<li><input type=checkbox> Task number {number} <button>Delete</button>");
    let page = Page::with(&format!(
        "<h1>Tasks</h1><p id=left>25 left</p><ul onchange=\"left.textContent = '24 left'\">{}</ul>",
        repeated(25, row)
    ));
    let first = page.look(json!({}));
    page.click("input >> nth=7");
    let second = page.look(json!({}));
    assert_contains(&second, r#""25 left" -> "24 left""#);
    assert_contains(&second, "checkbox checked");
    assert!(second.len() * 10 <= first.len(), "{} bytes after {}: {second}", second.len(), first.len());
}

#[test]
fn the_look_option_waits_for_what_the_action_began() {
    let page = Page::with(&padded(
        "<button onclick=\"fetch('/gate').then(r => r.text()).then(text => door.textContent = text)\">Go</button>
         <p id=door>shut",
    ));
    page.look(json!({}));
    let answer = page.during("click", json!({"selector": "button", "look": true}), || {
        page.site.request("/gate");
        page.site.release("/gate");
    });
    assert_eq!(answer.ok()["look"], r#"changed: "shut" -> "open""#);
    assert_eq!(page.act("get_text", json!({"selector": "#door", "look": true}))["look"], "no change");
    assert_eq!(page.act("click", json!({"selector": "button"}))["look"], "");
}

#[test]
fn the_look_option_shows_a_new_page_or_tab_whole() {
    let site = Site::new().page("/", "<a href=/next>Here</a> <a href=/next target=_blank>There</a>");
    let page = Page::open(site.page("/next", "<p>Next"));
    for link in ["text=Here", "text=There"] {
        page.go("/");
        let look = page.act("click", json!({"selector": link, "look": true}))["look"].take();
        assert_eq!(look, format!("{}\n\"Next\"", page.site.url("/next")), "{link}");
    }
}

#[test]
fn a_change_out_of_view_is_not_reported_as_none() {
    let page = Page::with("<button onclick='far.textContent = 2'>Go</button><p id=far style=margin-top:3000px>1");
    page.look(json!({}));
    let reply = page.act("click", json!({"selector": "button", "look": true}));
    assert_eq!(reply["look"], "no change in view, though 1 DOM change");
}
