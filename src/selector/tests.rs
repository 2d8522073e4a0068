use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::properties::{config, text_of};

fn parsed(selector: &str) -> Value {
    json!(selector.parse::<Selector>().unwrap_or_else(|error| panic!("{selector}: {error}")).parts)
}

fn any_text() -> impl Strategy<Value = String> {
    let pieces = &[
        "text=", "role=", "nth=", "{", "}", "[", "]", "(", ")", "\"", "'", "\\", ">>", ">", " ", ",", "=", "^", ":",
        "@", "e1", "a", "é", "😀", "name", "/", "\u{a0}", "-",
    ];
    text_of(pieces, 1..12)
}

#[test]
fn each_form_parses() {
    for (selector, part) in [
        ("text=Sign \u{a0} in ", json!({"kind": "text", "text": "Sign in", "exact": false})),
        (r#"text="a \"b\" >> c""#, json!({"kind": "text", "text": "a \"b\" >> c", "exact": true})),
        (r#"text="a" or "b""#, json!({"kind": "text", "text": "\"a\" or \"b\"", "exact": false})),
        ("Label=a=b", json!({"kind": "label", "text": "a=b", "exact": false})),
        ("aria-label='Send'", json!({"kind": "aria_label", "text": "Send", "exact": true})),
        (
            r#"role=Button[name="a ] b"][disabled]"#,
            json!({"kind": "role", "role": "button", "name": "a ] b", "exact": true, "states": [["disabled", "true"]]}),
        ),
        ("{^a:2}More", json!({"kind": "tag", "tag": "a", "text": "More", "exact": false, "index": 2})),
        ("{*}x}y", json!({"kind": "tag", "tag": "", "text": "x}y", "exact": true, "index": null})),
        ("(//a)[1]", json!({"kind": "xpath", "xpath": "(//a)[1]"})),
        ("text=Next >>", json!({"kind": "text", "text": "Next >>", "exact": false})),
        ("text=/^a[/]b/i", json!({"kind": "text", "text": "^a[/]b", "exact": false, "flags": "i"})),
        ("text=/usr/bin", json!({"kind": "text", "text": "/usr/bin", "exact": false})),
        ("@e12", json!({"kind": "ref", "number": 12})),
    ] {
        assert_eq!(parsed(selector), json!([part]), "{selector}");
    }
}

#[test]
fn chains_split_only_outside_quotes_and_brackets() {
    for (selector, parts) in [
        ("a >> b >> nth=-1", 3),
        ("a>>b", 2),
        ("[title='>>']", 1),
        ("[title=a] >> //b[contains(., '>>')]", 2),
        ("text=Don't >> text=it's", 2),
        ("text=:( >> nth=0", 2),
        ("text=(a >> b)", 1),
    ] {
        assert_eq!(parsed(selector).as_array().unwrap().len(), parts, "{selector}");
    }
}

#[test]
fn css_is_cut_at_its_combinators() {
    let compound =
        |combinator: &str, css: &str| json!({"combinator": combinator, "css": css, "texts": [], "visible": false});
    assert_eq!(
        parsed("a.b>c  [x='1 2'] ~ :is(d, e), f")[0]["paths"],
        json!([
            [compound(" ", "a.b"), compound(">", "c"), compound(" ", "[x='1 2']"), compound("~", ":is(d, e)")],
            [compound(" ", "f")]
        ])
    );
}

#[test]
fn mistakes_are_named() {
    for (selector, hint) in [
        ("txet=Save", "Did you mean \"text\""),
        ("text=", "needs some text"),
        ("li >>", "in quotes"),
        ("a:has-text('')", "needs some text"),
        ("nth=0", "follows a selector"),
        ("a >> nth=first", "whole number"),
        ("a >> @e1", "comes first"),
        ("@12", "@e12"),
        ("{a:0}More", "counts from 1"),
        ("{button", "{button}"),
        ("role=button[name=\"Save\"", "role=button"),
        ("role=button[title=x]", "besides name"),
        ("  ", "empty"),
    ] {
        let error = selector.parse::<Selector>().unwrap_err();
        assert_eq!(error.reason, Reason::InvalidSelector, "{selector}");
        assert!(error.message.contains(hint), "{selector}: {error}");
    }
}

#[test]
fn any_text_parses_or_is_an_invalid_selector() {
    proptest!(config(20_000), |(text in any_text())| {
        match text.parse::<Selector>() {
            Ok(selector) => prop_assert!(!selector.parts.is_empty()),
            Err(error) => prop_assert_eq!(error.reason, Reason::InvalidSelector),
        }
    });
}

#[test]
fn any_text_survives_quoting_in_a_chain() {
    proptest!(config(5_000), |(text in any_text())| {
        let text = json!(collapse(&format!("x{text}")));
        let parts = parsed(&format!("role=row[name={text}] >> text={text} >> nth=1"));
        prop_assert_eq!((&parts[0]["name"], &parts[1]["text"], &parts[2]["index"]), (&text, &text, &json!(1)));
    });
}

#[test]
fn the_exact_form_quotes_the_last_text() {
    for (given, exact) in [
        ("label=Total", r#"label="Total""#),
        (r#"text=Say "hi" \ bye"#, r#"text="Say \"hi\" \\ bye""#),
        ("text=Next >>", r#"text="Next >>""#),
        (
            "{^tr}Ada>>role=checkbox[name=Paid][checked] >> nth=1",
            r#"{^tr}Ada >> role=checkbox[name="Paid"][checked=true] >> nth=1"#,
        ),
        ("{^a:2}More", "{a:2}More"),
        ("text=/^Order \\d+$/", "text=/^Order \\d+$/"),
        ("#save", "#save"),
    ] {
        assert_eq!(super::exact_form(given), exact);
    }
}
