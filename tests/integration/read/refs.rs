//! Every ref and every suggested selector leads to its own element.

use std::collections::HashSet;
use std::fs;

use crate::support::*;

#[track_caller]
fn resolve(page: &Page, selector: &str) -> Value {
    page.act("wait_for", json!({"selector": selector, "state": "attached"}))["element"].take()
}

#[track_caller]
fn check_all_resolve(page: &Page) {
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
    for element in page.items("list_interactive", json!({}), "elements") {
        assert_eq!(resolve(page, &element["selector"].as_text())["ref"], element["ref"], "{element}");
    }
}

/// Runs a check on each HTML file in the folder that BROWSERD_TEST_PAGES names, if it names one.
fn with_saved_pages(check: impl Fn(&str, &Page)) {
    let Some(folder) = std::env::var_os("BROWSERD_TEST_PAGES") else { return };
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "html"));
    assert!(!paths.is_empty(), "BROWSERD_TEST_PAGES has no HTML file");
    for path in paths {
        eprintln!("{}", path.display());
        let site = Site::new().reply("/", Reply::of("text/html; charset=utf-8", fs::read(&path).unwrap()));
        check(path.file_name().unwrap().to_str().unwrap(), &Page::open(site));
    }
}

#[test]
fn refs_lead_to_their_own_twin_across_frames_and_shadow_roots() {
    let twins = |place: &str| repeated(2, |number| format!("<button data-own={place}{number}>Go</button>"));
    let root = |mode| format!("<div><template shadowrootmode={mode}>{}</template></div>", twins(mode));
    let html = format!("{}{}{}<iframe src=$OTHER/inner></iframe>", twins("top"), root("open"), root("closed"));
    let site =
        Site::new().page("/", &html).page("/inner", &format!("{}<iframe src=$SITE/leaf></iframe>", twins("far")));
    let page = Page::open(site.page("/leaf", &twins("leaf")));
    let own = |control: &Value| page.attribute(&format!("@{}", control["ref"].as_text()), "data-own").as_text();
    assert_eq!(
        page.controls().iter().map(own).collect::<Vec<_>>(),
        ["top0", "top1", "open0", "open1", "closed0", "closed1", "far0", "far1", "leaf0", "leaf1"]
    );
    check_all_resolve(&page);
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
fn refs_and_selectors_resolve_on_saved_pages() {
    with_saved_pages(|_, page| check_all_resolve(page));
}

#[test]
fn the_agents_locators_resolve_on_saved_pages() {
    with_saved_pages(|_, page| drop(crate::agent::pages::check_locators(page, usize::MAX)));
}

#[test]
fn looks_at_saved_pages_are_small() {
    with_saved_pages(|name, page| {
        let default = page.look(json!({})).len();
        assert!(default <= 8000, "{default} bytes");
        if name == "wikipedia.html" {
            let all = page.look(json!({"scope": "page", "interactive_only": true, "max_bytes": 1_000_000}));
            assert_eq!(
                without_refs(&all).split_whitespace().filter(|word| *word == "@").count(),
                page.controls().len()
            );
            assert!(all.len() <= 30_000, "{} bytes", all.len());
        }
    });
}
