//! Expect.

use crate::support::*;

const PAGE: &str = "<title>The  shop</title><h1>Total:\n  <b>12</b></h1><ul><li>a<li>b<li hidden>c</ul><p id=toast hidden>Saved</p><p id=empty></p>
    <h2 style='text-transform: uppercase'>Straße</h2>
    <label>Name <input value=Ada aria-invalid=true></label><label><input type=checkbox checked>Gift</label>
    <fieldset disabled><button>Pay</button></fieldset><input type=password value=hunter22><iframe src=$OTHER/frame></iframe>";

fn shop() -> Page {
    Page::open(Site::new().page("/", PAGE).page("/frame", "<li>d"))
}

#[test]
fn what_holds_passes_and_its_opposite_fails_with_what_was_seen() {
    let cases = [
        (
            json!({"selector": "h1", "text": "Total: 12"}),
            json!({"text": "Total"}),
            "expected the text \"Total\", but it is \"Total: 12\"",
        ),
        (json!({"selector": "h1", "text_contains": ": 1"}), json!({"text_contains": "13"}), "but it is \"Total: 12\""),
        (
            json!({"selector": "h2", "text": "Straße", "text_contains": "SS"}),
            json!({"negate": true}),
            "it is \"STRASSE\"",
        ),
        (json!({"selector": "li", "count": 3}), json!({"count": 4}), "expected 4 visible matches, but it has 3"),
        (
            json!({"selector": "label=Name", "value": "Ada"}),
            json!({"negate": true}),
            "did not expect the value \"Ada\"",
        ),
        (
            json!({"selector": "label=Name", "attribute": "aria-invalid", "value": "true"}),
            json!({"attribute": "lang"}),
            "it has none",
        ),
        (
            json!({"selector": "text=Gift", "checked": true, "enabled": true}),
            json!({"checked": false}),
            "but it is checked",
        ),
        (json!({"selector": "text=Pay", "enabled": false}), json!({"enabled": true}), "but it is disabled"),
        (
            json!({"selector": "#toast", "visible": false, "text": "Saved"}),
            json!({"visible": null}),
            "but it is not visible",
        ),
        (json!({"selector": "#nowhere", "negate": true}), json!({"text": "a"}), "nothing matches"),
        (json!({"selector": "#empty", "text": ""}), json!({"value": ""}), "no control"),
        (json!({"selector": "[type=password]", "value": "hunter22"}), json!({"value": "hunter23"}), "it has another"),
        (json!({"url": "localhost", "title": "The shop"}), json!({"title": "Shop"}), "but it is \"The shop\""),
    ];
    let page = shop();
    for (holding, change, seen) in cases {
        page.act("expect", holding.clone());
        let mut failing = holding;
        failing.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        assert_lacks(page.briefly("expect", failing).fails("EXPECTATION_FAILED").saying(seen).json, "hunter");
    }
}

#[test]
fn it_waits_for_the_page_also_across_a_navigation() {
    for (script, expectation) in [
        ("document.body.append(document.createElement('hr'))", json!({"selector": "hr", "count": 1})),
        ("document.querySelector('input').value = 'new'", json!({"selector": "input", "value": "old", "negate": true})),
        ("document.title = 'Next'", json!({"title": "Next"})),
        ("location = '$OTHER/next'", json!({"title": "Next", "url": "*/next"})),
        ("location = '/next'", json!({"selector": "p", "text": "there"})),
    ] {
        let site = Site::new()
            .page("/", &format!("<input value=old><p>here</p><script>fetch('/gate').then(() => {script})</script>"));
        let page = Page::open(site.page("/next", "<title>Next</title><p>there"));
        page.through_gate("expect", expectation);
    }
}

#[test]
fn a_ref_whose_element_has_gone_is_not_visible() {
    let page = shop();
    let selector = format!("@{}", page.wait_for("h1")["element"]["ref"].as_text());
    page.js("document.querySelector('h1').remove()");
    page.act("expect", json!({"selector": selector, "visible": false}));
    page.call("expect", json!({"selector": "@e9999", "visible": false})).fails("REF_STALE");
    for wrong in [json!({}), json!({"text": "a"}), json!({"selector": "h1", "title": "a"})] {
        page.call("expect", wrong).fails("INVALID_ARGUMENT");
    }
    page.call("expect", json!({"selector": "a[", "count": 0})).fails("INVALID_SELECTOR");
}

#[test]
fn a_negation_does_not_pass_on_the_first_of_several_matches() {
    let page = Page::with("<p>One</p><p>Two</p>");
    for (negate, cause) in [(true, "Narrow the selector"), (false, "in the first of 2 visible matches")] {
        let expected = json!({"selector": "p", "text": "Two", "negate": negate, "timeout_ms": 1000});
        page.call("expect", expected).fails("EXPECTATION_FAILED").saying(cause);
    }
}
