//! ListInteractive.

use crate::support::*;

/// Every listed selector must lead to the very element that it was listed for.
#[track_caller]
fn check_selectors_resolve(page: &Page, expected: usize) {
    let elements = page.act("list_interactive", json!({}))["elements"].take();
    assert_eq!(elements.as_array().unwrap().len(), expected, "{}", column(&elements, "selector"));
    for element in elements.as_array().unwrap() {
        let found = page.act("wait_for", json!({"selector": element["selector"], "state": "attached"}));
        assert_eq!(found["element"]["ref"], element["ref"], "{element}");
    }
}

#[test]
fn elements_are_described_with_visible_ones_first() {
    let page = Page::with(
        "<button hidden>Later</button><label>Email <input type=email></label><a href=/help title=Support>Help</a>
         <button aria-label=Close title=Esc>×</button><input placeholder=Search><input type=hidden name=csrf>\
         <p>Text</p>",
    );
    let reply = page.act("list_interactive", json!({}));
    let describe = |element: &Value| json!(["tag", "type", "role", "label", "visible"].map(|key| &element[key]));
    assert_eq!(
        reply["elements"].as_array().unwrap().iter().map(describe).collect::<Value>(),
        json!([
            ["input", "email", "textbox", "Email", true],
            ["a", "", "link", "Support", true],
            ["button", "", "button", "Close", true],
            ["input", "text", "textbox", "Search", true],
            ["button", "", "button", "Later", false],
        ])
    );
    assert_eq!((&reply["total"], &reply["elements"][0]["selector"]), (&json!(5), &json!("label=Email")));
}

#[test]
fn selectors_resolve_among_twins_and_awkward_names() {
    let page = Page::with(
        r#"<button>Edit</button><button>Edit</button><button hidden>Edit</button>
           <button>Edit all</button><button>edit</button>
           <button>Say "hi" >> [now] \ 'ok'</button><button></button><button id=twin></button><button id=twin></button>
           <a href=/a>😀</a><a href='/b"c'></a><input name="a[0]"><input id=1><label>a >> b <input></label>
           <div onclick=0>Card <span style='cursor:pointer'>x</span></div><div contenteditable></div>
           <details><summary>More</summary><select><option>1</select></details>
           <svg><a href=#><text y=20>Map</text></a></svg><x:y onclick=0></x:y><button data-testid="a  b">e12</button>"#,
    );
    check_selectors_resolve(&page, 22);
}

#[test]
fn selectors_resolve_across_frames_and_shadow_roots() {
    let twins = "<button>Go</button><button>Go</button><input><button hidden>Only hidden</button>";
    let html = format!(
        "{twins}<div><template shadowrootmode=open>{twins}</template></div><iframe src=$OTHER/inner></iframe>
         <iframe src=/leaf></iframe><iframe hidden src=/leaf></iframe>"
    );
    let site = Site::new().page("/", &html).page("/inner", &format!("{twins}<iframe src=$SITE/leaf></iframe>"));
    check_selectors_resolve(&Page::open(site.page("/leaf", &format!("{twins}<a href=#>Only hidden</a>"))), 27);
}

#[test]
fn elements_in_closed_roots_are_listed() {
    let page =
        Page::with("<button>Go</button><div><template shadowrootmode=closed><button>Go</button></template></div>");
    check_selectors_resolve(&page, 2);
}

#[test]
fn a_long_list_comes_a_hundred_at_a_time() {
    let page = Page::with(&(0..130).map(|number| format!("<button>B{number}</button>")).collect::<String>());
    let first = page.act("list_interactive", json!({"page_size": 500}));
    let second = page.act("list_interactive", json!({"page_token": first["next_page_token"]}));
    let labels = |range: std::ops::Range<u32>| range.map(|number| format!("B{number}")).collect::<Value>();
    assert_eq!((column(&first["elements"], "label"), &first["total"]), (labels(0..100), &json!(130)));
    assert_eq!((column(&second["elements"], "label"), &second["next_page_token"]), (labels(100..130), &json!("")));
    page.call("list_interactive", json!({"page_token": "x"})).fails("INVALID_ARGUMENT");
}
