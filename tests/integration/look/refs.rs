//! Every ref and every suggested selector leads to its own element.

use std::collections::HashSet;
use std::fs;

use super::generated::{HIDDEN_CONTROLS, generate};
use crate::support::*;

/// A generated page has more controls than this.
const MANY: usize = 150;

#[track_caller]
fn resolve(page: &Page, selector: &str) -> Value {
    page.act("wait_for", json!({"selector": selector, "state": "attached"}))["element"].take()
}

/// Returns how many refs and how many selectors it has checked.
#[track_caller]
fn check_all_resolve(page: &Page) -> (usize, usize) {
    let mut distinct = HashSet::new();
    for control in page.controls() {
        let reference = control["ref"].as_text();
        assert!(distinct.insert(reference.clone()), "{control} is listed twice");
        let found = resolve(page, &format!("@{reference}"));
        assert_eq!((&found["ref"], &found["tag"]), (&control["ref"], &control["tag"]), "{control}");
        // The two cut a long name at different lengths.
        let [listed, found] = [&control, &found].map(|element| element["name"].as_text().replace('…', ""));
        assert!(listed.starts_with(&found) || found.starts_with(&listed), "{control} led to {found}");
    }
    let elements = page.items("list_interactive", json!({}), "elements");
    for element in &elements {
        assert_eq!(resolve(page, &element["selector"].as_text())["ref"], element["ref"], "{element}");
    }
    (distinct.len(), elements.len())
}

/// The `data-own` of the element behind each control's ref.
fn own_marks(page: &Page) -> Vec<String> {
    let own = |control: &Value| page.attribute(&format!("@{}", control["ref"].as_text()), "data-own").as_text();
    page.controls().iter().map(own).collect()
}

/// Each comes with the `data-own` of its controls.
fn generated_pages() -> impl Iterator<Item = (Page, Vec<String>)> {
    (1..=2).map(|seed| {
        eprintln!("The page of seed {seed}");
        let generated = generate(seed);
        assert!(generated.controls.len() > MANY);
        (Page::open(generated.site), generated.controls)
    })
}

/// The HTML files in the folder that BROWSERD_TEST_PAGES names, if it names one.
fn extra_pages() -> impl Iterator<Item = Page> {
    let mut paths = Vec::new();
    if let Some(folder) = std::env::var_os("BROWSERD_TEST_PAGES") {
        paths.extend(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "html"));
        assert!(!paths.is_empty(), "BROWSERD_TEST_PAGES has no HTML file");
    }
    paths.into_iter().map(|path| {
        eprintln!("{}", path.display());
        Page::open(Site::new().reply("/", Reply::of("text/html; charset=utf-8", fs::read(&path).unwrap())))
    })
}

#[test]
fn refs_lead_to_their_own_twin_across_frames_and_shadow_roots() {
    let twins = |place: &str| repeated(2, |number| format!("<button data-own={place}{number}>Go</button>"));
    let root = |mode| format!("<div><template shadowrootmode={mode}>{}</template></div>", twins(mode));
    let html = format!("{}{}{}<iframe src=$OTHER/inner></iframe>", twins("top"), root("open"), root("closed"));
    let site =
        Site::new().page("/", &html).page("/inner", &format!("{}<iframe src=$SITE/leaf></iframe>", twins("far")));
    let page = Page::open(site.page("/leaf", &twins("leaf")));
    assert_eq!(
        own_marks(&page),
        ["top0", "top1", "open0", "open1", "closed0", "closed1", "far0", "far1", "leaf0", "leaf1"]
    );
    assert_eq!(check_all_resolve(&page), (10, 10));
}

#[test]
fn a_ref_follows_its_element_when_the_page_moves_it() {
    let page = Page::with("<button id=a>A</button><button>B</button>");
    let before = page.controls();
    page.js("document.body.append(a)");
    assert_eq!(page.controls(), [before[1].clone(), before[0].clone()]);
}

#[test]
fn a_stale_ref_fails_and_is_never_given_to_another_element() {
    let page = Page::with("<button onclick='seen.push(1)'>Go</button>");
    let mut stale = Vec::new();
    for (action, parameters) in [
        ("execute_js", json!({"script": "document.body.innerHTML += ''"})),
        ("refresh", json!({})),
        ("navigate", json!({"url": page.site.other_url("/")})),
    ] {
        stale.push(ref_before(&page.look(json!({"full": true})), "button"));
        page.act(action, parameters);
        page.look(json!({}));
        for selector in &stale {
            page.call("click", json!({"selector": selector})).fails("REF_STALE").with_input("not_sent");
        }
        assert_eq!(page.seen(), json!([]));
    }
}

#[test]
fn refs_and_selectors_resolve_on_large_pages() {
    for (page, controls) in generated_pages() {
        assert_eq!(own_marks(&page), controls);
        assert_eq!(check_all_resolve(&page), (controls.len(), controls.len() + HIDDEN_CONTROLS));
    }
    for page in extra_pages() {
        check_all_resolve(&page);
    }
}

#[test]
fn the_agents_locators_resolve_on_large_pages() {
    let check = |page: &Page| crate::agent::pages::check_locators(page, usize::MAX);
    for (page, controls) in generated_pages() {
        assert_eq!(check(&page).len(), controls.len());
    }
    for page in extra_pages() {
        check(&page);
    }
}

#[test]
fn looks_at_large_pages_are_small() {
    const DEFAULT_BYTES: usize = 8000;
    let check_default = |page: &Page| {
        let bytes = page.look(json!({})).len();
        assert!(bytes <= DEFAULT_BYTES, "{bytes} bytes");
    };
    for (page, controls) in generated_pages() {
        check_default(&page);
        let whole = |interactive_only: bool| {
            page.outline(json!({"scope": "page", "interactive_only": interactive_only, "max_bytes": 1_000_000}))
        };
        assert!(whole(false).len() > DEFAULT_BYTES, "the page is too small to test the limit");
        let all = whole(true);
        assert_eq!(all.split_whitespace().filter(|word| *word == "@").count(), controls.len(), "{all}");
        assert!(all.len() <= 50 * controls.len(), "{} bytes for {} controls", all.len(), controls.len());
    }
    extra_pages().for_each(|page| check_default(&page));
}
