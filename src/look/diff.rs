//! What changed between two looks at one document.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::{Look, Row, Word, joined};
use crate::words::{count, shorten};

pub const NO_CHANGE: &str = "no change";
/// After this the diff settles for a coarser answer, which is still a right one.
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);
/// How far ahead a changed row's new self is looked for.
const PAIRING_REACH: usize = 20;
const LISTED_REMOVALS: usize = 6;
const GIST_CHARACTERS: usize = 80;
/// How much of a long text stays on each side of a change in it.
const MARGIN_CHARACTERS: usize = 30;

/// By the rows' places in the old and the new look.
#[derive(Debug, PartialEq)]
pub enum Change {
    Removed(usize),
    Added(usize),
    Changed(usize, usize),
}

impl Look {
    pub fn since(&self, old: &Look) -> String {
        let scrolled = self.scroll != old.scroll;
        let mut lines: Vec<String> =
            (self.heading != old.heading).then(|| format!("now: {}", self.heading)).into_iter().collect();
        if scrolled {
            lines.push("scrolled".into());
        }
        if scrolled || self.beyond.is_some() != old.beyond.is_some() {
            lines.extend(self.beyond.clone());
        }
        let (arrived, left) = if scrolled { ("now in view", "no longer in view") } else { ("added", "removed") };
        let (mut removals, mut last_added) = (0, None);
        let listed = if scrolled { 0 } else { LISTED_REMOVALS };
        let mut changes = changes(&old.rows, &self.rows);
        let moves = moves(&changes, &old.rows, &self.rows);
        // What an action has changed comes before what changes by itself.
        changes.sort_by_key(|change| match *change {
            Change::Removed(index) => old.rows[index].is_restless,
            Change::Added(index) | Change::Changed(_, index) => self.rows[index].is_restless,
        });
        let (moved, mut pushed_out): (HashSet<_>, _) = (moves.values().copied().collect(), 0);
        for change in changes {
            match change {
                Change::Removed(index) if moved.contains(&index) => {}
                Change::Removed(index) if !scrolled && self.out_of_view.contains(&old.rows[index].anchor) => {
                    pushed_out += 1
                }
                Change::Added(index) if moves.contains_key(&index) => {
                    let goes_on = index > 0 && moves.contains_key(&(index - 1));
                    let place = match index.checked_sub(1) {
                        Some(before) => {
                            format!("after {}", closed(&shorten(&gist(&self.rows[before].words), MARGIN_CHARACTERS)))
                        }
                        None => "to the top".into(),
                    };
                    let row = self.rows[index].text();
                    lines.push(if goes_on { format!("  {row}") } else { format!("moved {place}: {row}") });
                }
                Change::Removed(index) => {
                    removals += 1;
                    lines.extend((removals <= listed).then(|| format!("{left}: {}", gist(&old.rows[index].words))));
                }
                Change::Added(index) => {
                    let goes_on = last_added.replace(index).is_some_and(|last| last + 1 == index);
                    lines.push(format!(
                        "{}{}",
                        if goes_on { "  ".into() } else { format!("{arrived}: ") },
                        self.rows[index].text()
                    ));
                }
                Change::Changed(before, after) => lines.extend(row_changes(&old.rows[before], &self.rows[after])),
            }
        }
        if removals > listed {
            lines.push(format!(
                "{left}: {}{}",
                count(removals - listed, "line"),
                if listed > 0 { " more" } else { "" }
            ));
        }
        lines.extend((pushed_out > 0).then(|| format!("no longer in view: {}", count(pushed_out, "line"))));
        lines.extend(
            self.canvases()
                .zip(old.canvases())
                .filter(|(now, before)| now.lasting == before.lasting && now.digest != before.digest)
                .map(|(now, _)| format!("drawn again: {}", now.text())),
        );
        lines.extend(self.cover_change(old));
        if lines.is_empty() { NO_CHANGE.into() } else { lines.join("\n") }
    }

    fn canvases(&self) -> impl Iterator<Item = &Word> {
        self.rows.iter().flat_map(|row| &row.words).filter(|word| word.digest != 0)
    }

    fn cover_change(&self, old: &Look) -> Option<String> {
        let covered = |look: &Look| {
            look.rows
                .iter()
                .flat_map(|row| &row.words)
                .filter(|word| word.passing.split(" in ").next().is_some_and(|states| states.contains(" covered")))
                .count()
        };
        match (covered(old), covered(self)) {
            (before, now) if before == now => None,
            (_, 0) => Some("nothing is covered any more".into()),
            (_, now) => Some(format!("now covered: {}", count(now, "control"))),
        }
    }
}

pub(super) fn changes(old: &[Row], new: &[Row]) -> Vec<Change> {
    let [old_keys, new_keys] =
        [old, new].map(|rows| rows.iter().map(|row| (&row.mark, row.keys())).collect::<Vec<_>>());
    let mut changes = Vec::new();
    for operation in
        capture_diff_slices_deadline(Algorithm::Patience, &old_keys, &new_keys, Some(Instant::now() + DIFF_TIMEOUT))
    {
        let (tag, removed, mut added) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let one_for_one = removed.len() == added.len();
        for before in removed {
            match added.clone().take(PAIRING_REACH).find(|after| is_same_row(&old[before], &new[*after], one_for_one)) {
                Some(after) => {
                    changes.extend((added.start..after).map(Change::Added));
                    changes.push(Change::Changed(before, after));
                    added.start = after + 1;
                }
                None => changes.push(Change::Removed(before)),
            }
        }
        changes.extend(added.map(Change::Added));
    }
    changes
}

/// For each added row that says the same as a removed one, that one. It may have been drawn anew, with other refs.
fn moves(changes: &[Change], old: &[Row], new: &[Row]) -> HashMap<usize, usize> {
    fn said(row: &Row) -> Vec<&str> {
        row.words.iter().map(|word| word.lasting.as_str()).collect()
    }
    // A row that has only been drawn anew is removed and added with no unchanged row in between.
    let (mut removed, mut added) = (HashMap::<_, VecDeque<_>>::new(), Vec::new());
    let (mut removals, mut additions) = (0, 0);
    for change in changes {
        match *change {
            Change::Removed(index) => {
                removed.entry(said(&old[index])).or_default().push_back((index, index - removals));
                removals += 1;
            }
            Change::Added(index) => {
                added.push((index, index - additions));
                additions += 1;
            }
            Change::Changed(..) => {}
        }
    }
    let pair = |(after, stayed_before)| {
        let (before, stayed_then) = removed.get_mut(&said(&new[after]))?.pop_front()?;
        (stayed_before != stayed_then).then_some((after, before))
    };
    added.into_iter().filter_map(pair).collect()
}

fn is_same_row(old: &Row, new: &Row, one_for_one: bool) -> bool {
    let first_ref = |row: &Row| row.words.iter().find_map(|word| word.reference);
    let has = |row: &Row, reference| row.words.iter().any(|word| word.reference == Some(reference));
    old.mark == new.mark
        && match (first_ref(old), first_ref(new)) {
            (Some(before), Some(after)) => has(new, before) || has(old, after),
            (None, None) => one_for_one || strsim::sorensen_dice(&gist(&old.words), &gist(&new.words)) > 0.5,
            _ => false,
        }
}

fn row_changes(old: &Row, new: &Row) -> Vec<String> {
    let operations =
        capture_diff_slices_deadline(Algorithm::Myers, &old.keys(), &new.keys(), Some(Instant::now() + DIFF_TIMEOUT));
    let differences =
        operations.iter().map(|operation| operation.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let describe = |(_, before, after): (_, std::ops::Range<usize>, std::ops::Range<usize>)| {
        // Something of the row that has stayed, to tell which row it is.
        let others = new.words[..after.start].iter().chain(&new.words[after.end..]);
        let anchor = others.filter(|word| word.lasting != "|").min_by_key(|word| word.is_control);
        let name = |word: &Word| match word.reference.filter(|_| word.is_control) {
            Some(number) => format!("e{number}"),
            None => closed(&shorten(&word.lasting, MARGIN_CHARACTERS)),
        };
        let place = anchor.map(|word| format!(" (by {})", name(word))).unwrap_or_default();
        match (&old.words[before], &new.words[after]) {
            ([], added) => format!("added: {}{place}", joined(added)),
            (removed, []) => format!("removed: {}{place}", gist(removed)),
            ([before], [after]) if !after.is_control && before.reference == after.reference => {
                let (before, after) = around_difference(&before.lasting, &after.lasting);
                format!("changed: {before} -> {after}{place}")
            }
            (before, after) if before.iter().map(|word| word.reference).eq(after.iter().map(|word| word.reference)) => {
                format!("changed: {}", joined(after))
            }
            (before, after) => format!("changed: {} -> {}", gist(before), joined(after)),
        }
    };
    differences.map(describe).collect()
}

/// Enough of some words to know them by. Their refs are of no more use.
fn gist(words: &[Word]) -> String {
    let mut gist = String::new();
    for word in words {
        let separator = if gist.is_empty() { "" } else { " " };
        if gist.len() > GIST_CHARACTERS {
            return gist + " …";
        }
        gist.extend([separator, &closed(&shorten(&word.lasting, GIST_CHARACTERS))]);
    }
    gist
}

/// Two texts without the long start and end that they share.
fn around_difference(old: &str, new: &str) -> (String, String) {
    let (old, new): (Vec<char>, Vec<char>) = (old.chars().collect(), new.chars().collect());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let cut = |shared: usize| if shared > 2 * MARGIN_CHARACTERS { shared - MARGIN_CHARACTERS } else { 0 };
    let (mut start, end) = (cut(start), cut(end));
    // A cut must not part a quote from its backslash.
    while start > 0 && old[start - 1] == '\\' {
        start -= 1;
    }
    let excerpt = |text: &[char]| {
        let middle: String = text[start..text.len() - end].iter().collect();
        closed(&format!("{}{middle}{}", if start > 0 { "\"…" } else { "" }, if end > 0 { "…" } else { "" }))
    };
    (closed(&shorten(&excerpt(&old), 3 * GIST_CHARACTERS)), excerpt(&new))
}

/// Closes the quotation that a cut left open.
fn closed(text: &str) -> String {
    let quotes = text.replace("\\\\", "").replace("\\\"", "").matches('"').count();
    format!("{text}{}", if quotes % 2 == 1 { "\"" } else { "" })
}
