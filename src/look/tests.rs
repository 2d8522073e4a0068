use proptest::prelude::*;

use super::diff::{Change, changes};
use super::*;
use crate::properties::config;

/// Rows written as `e1:button e2:link text`.
fn look(rows: &[&str]) -> Look {
    let word = |written: &str| match written.split_once(':') {
        Some((reference, role)) => {
            Word { reference: reference[1..].parse().ok(), lasting: role.into(), is_control: true, ..Word::default() }
        }
        None => Word { lasting: quoted(&written.replace('_', " ")), ..Word::default() },
    };
    let rows = rows.iter().map(|row| Row { words: row.split(' ').map(word).collect(), ..Row::default() }).collect();
    Look { heading: "page".into(), beyond: None, scroll: (0, 0), out_of_view: Default::default(), rows }
}

#[test]
fn a_diff_says_only_what_changed() {
    let old = look(&["e1:textbox", "e2:checkbox milk", "e3:checkbox eggs", "2_items_left e4:link"]);
    let new = look(&["e1:textbox", "e2:ticked milk", "1_item_left e4:link", "saved", "e5:button"]);
    assert_eq!(
        new.since(&old),
        "changed: e2 ticked\nremoved: checkbox \"eggs\"\nchanged: \"2 items left\" -> \"1 item left\" (by e4)\nadded: \"saved\"\n  e5 button"
    );
    assert_eq!(old.since(&old), NO_CHANGE);
}

#[test]
fn a_change_in_a_long_text_is_shown_with_its_margins() {
    let text = |middle| format!("{}{middle}{}", "a".repeat(500), "z".repeat(500));
    let shown = |middle| format!("\"…{}{middle}{}…\"", "a".repeat(30), "z".repeat(30));
    assert_eq!(look(&[&text("1")]).since(&look(&[&text("2")])), format!("changed: {} -> {}", shown("2"), shown("1")));
}

/// Up to seven rows of few words, so that two looks have much in common.
fn any_rows() -> impl Strategy<Value = Vec<String>> {
    let words = &["e1:a", "e1:b", "e2:a", "e3:c", "x", "y", "x\"y\\", "é"];
    let row = |length: usize| prop::option::of(prop::collection::vec(prop::sample::select(words), length));
    [1, 2, 1, 3, 1, 1, 2].map(row).prop_map(|rows| rows.iter().flatten().map(|words| words.join(" ")).collect())
}

#[test]
fn the_changes_turn_any_look_into_any_other() {
    proptest!(config(3_000), |(old in any_rows(), new in any_rows())| {
        let [old, new] = [old, new].map(|rows| look(&rows.iter().map(String::as_str).collect::<Vec<_>>()));
        let changes = changes(&old.rows, &new.rows);
        let untouched = |look: &Look, touched: &dyn Fn(&Change, usize) -> bool| -> Vec<String> {
            let kept =
                look.rows.iter().enumerate().filter(|(index, _)| !changes.iter().any(|change| touched(change, *index)));
            kept.map(|(_, row)| row.text()).collect()
        };
        prop_assert_eq!(
            untouched(
                &old,
                &|change, index| matches!(change, Change::Removed(at) | Change::Changed(at, _) if *at == index)
            ),
            untouched(
                &new,
                &|change, index| matches!(change, Change::Added(at) | Change::Changed(_, at) if *at == index)
            ),
        );
        prop_assert_eq!(new.since(&old) == NO_CHANGE, new.whole() == old.whole());
    });
}
