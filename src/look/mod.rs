//! Turns a scan of a page into few words, and two such looks into what changed between them.

mod diff;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt::Write;

pub use diff::NO_CHANGE;

use crate::page::bridge::{Detail, Item, Line, Scroll};
use crate::page::read::{Scan, Scope};
use crate::words::shorten;

const LISTED_OPTIONS: usize = 8;
/// How much of a long text stays on each side of what `find` found.
const EXCERPT_CHARACTERS: usize = 100;
const NEIGHBOURS: usize = 4;
/// These come and go with every action and every overlay, and would drown what else changed.
const PASSING_STATES: &[&str] = &["focused", "covered", "hover"];

#[derive(Clone, Default, PartialEq)]
pub struct Filter {
    /// In lower case.
    pub find: String,
    pub interactive_only: bool,
}

pub struct Look {
    heading: String,
    /// What lies outside the viewport or has not been drawn, and how to get it.
    beyond: Option<String>,
    scroll: (i64, i64),
    /// The anchors of earlier rows that have only left the view.
    out_of_view: HashSet<u64>,
    rows: Vec<Row>,
}

#[derive(Clone, Debug, Default)]
struct Row {
    mark: String,
    anchor: u64,
    is_restless: bool,
    words: Vec<Word>,
}

/// One control or run of text.
#[derive(Clone, Debug, Default)]
struct Word {
    reference: Option<u32>,
    /// All but the ref and the passing states.
    lasting: String,
    passing: String,
    is_control: bool,
    digest: u32,
}

impl Look {
    pub fn new(scan: &Scan, scope: Scope, filter: &Filter) -> Self {
        let rows = filter.apply(scan).iter().map(|(line, items)| Row::new(line, items, filter)).collect();
        let in_view = scope == Scope::Viewport;
        let title =
            if scan.title.is_empty() { String::new() } else { format!("{} | ", quoted(&shorten(&scan.title, 120))) };
        Self {
            heading: format!("{title}{}", shorten(&scan.url, 200)),
            beyond: if in_view { beyond(&scan.scroll) } else { undrawn(&scan.partial) },
            out_of_view: scan.out_of_view.iter().copied().collect(),
            scroll: if in_view { (scan.scroll.x as i64, scan.scroll.y as i64) } else { (0, 0) },
            rows,
        }
    }

    pub fn whole(&self) -> String {
        let nothing = self.rows.is_empty().then(|| "[nothing to show]".to_owned());
        let lines = [self.heading.clone()]
            .into_iter()
            .chain(self.beyond.clone())
            .chain(self.rows.iter().map(Row::text))
            .chain(nothing);
        lines.collect::<Vec<_>>().join("\n")
    }

    /// The rows alone, as the legend of a screenshot.
    pub fn legend(&self) -> String {
        self.rows.iter().map(Row::text).collect::<Vec<_>>().join("\n")
    }
}

impl Filter {
    pub fn detail(&self) -> Detail {
        if self.find.is_empty() { Detail::Plain } else { Detail::Unabridged }
    }

    /// The lines that pass, a dialog's first, each with the items of it that do.
    pub fn apply<'a>(&self, scan: &'a Scan) -> Vec<(&'a Line, Vec<&'a Item>)> {
        let (dialog, page): (Vec<_>, Vec<_>) = scan.lines.iter().partition(|line| line.in_dialog);
        let mut kept = Vec::new();
        let mut heading = None;
        for line in dialog.into_iter().chain(page) {
            let mut items: Vec<_> = line.items.iter().collect();
            // What is asked for may be in a frame that could not be read.
            if !items.first().is_some_and(|item| item.is_unread_frame()) {
                if !self.find.is_empty() {
                    items = self.found_among(items);
                }
                items.retain(|item| {
                    !self.interactive_only || item.is_control() || ["dialog", "calendar"].contains(&item.role.as_str())
                });
            }
            if !items.is_empty() {
                // A heading tells where a found line is.
                kept.extend(heading.take().filter(|_| !line.mark.starts_with('#')));
                kept.push((line, items));
            } else if line.mark.starts_with('#') && !self.interactive_only {
                heading = Some((line, line.items.iter().take(1).collect()));
            }
        }
        kept
    }

    /// Of a line that has the text, the items at and around it.
    fn found_among<'a>(&self, items: Vec<&'a Item>) -> Vec<&'a Item> {
        let has = |text: &String| text.to_lowercase().contains(&self.find);
        let matches = |item: &&Item| {
            [&item.name, &item.context].into_iter().chain(&item.value).chain(&item.options).any(has)
                || item.role == self.find
        };
        let hits: Vec<_> = items.iter().map(matches).collect();
        if !hits.contains(&true) {
            // The text may run across a link.
            let joined = items.iter().map(|item| item.name.as_str()).collect::<Vec<_>>().join(" ");
            return if has(&joined) { items } else { Vec::new() };
        }
        let is_row = items.len() <= 6 * NEIGHBOURS && items.iter().any(|item| item.role == "cell");
        let near_hit = |index: usize| {
            hits[index.saturating_sub(NEIGHBOURS)..hits.len().min(index + NEIGHBOURS + 1)].contains(&true)
        };
        items.into_iter().enumerate().filter(|(index, _)| is_row || near_hit(*index)).map(|(_, item)| item).collect()
    }

    /// A long text cut down to the parts around what was found.
    fn excerpt(&self, text: &str) -> String {
        if self.find.is_empty() || text.len() <= 3 * EXCERPT_CHARACTERS {
            return text.into();
        }
        let characters: Vec<char> = text.chars().collect();
        // One character for one, so that positions carry over.
        let lower: String =
            characters.iter().map(|character| character.to_lowercase().next().unwrap_or(*character)).collect();
        let (mut excerpt, mut shown, mut counted) = (String::new(), 0, (0, 0));
        for (byte, found) in lower.match_indices(&self.find) {
            counted = (byte, counted.1 + lower[counted.0..byte].chars().count());
            let start = counted.1.saturating_sub(EXCERPT_CHARACTERS).max(shown);
            let end = (counted.1 + found.chars().count() + EXCERPT_CHARACTERS).min(characters.len());
            excerpt.extend((start > shown).then_some('…').iter().chain(&characters[start..end]));
            shown = end;
        }
        match shown {
            0 => shorten(text, EXCERPT_CHARACTERS),
            _ if shown < characters.len() => excerpt + "…",
            _ => excerpt,
        }
    }
}

impl Row {
    fn new(line: &Line, items: &[&Item], filter: &Filter) -> Self {
        let has_context = items.iter().any(|item| !item.context.is_empty());
        let names = items.iter().filter(|item| has_context && !item.name.is_empty()).map(|item| item.name.as_str());
        let line_text = names.collect::<Vec<_>>().join(" ");
        let said = |context: &str| line_text.contains(context.trim_end_matches('…'));
        let words = items
            .iter()
            .map(|item| Word::new(item, filter, !item.context.is_empty() && !said(&item.context)))
            .collect();
        let behind_dialog = if line.in_dialog && items[0].role != "dialog" { "  " } else { "" };
        let mark =
            if line.mark.is_empty() || filter.interactive_only { String::new() } else { format!("{} ", line.mark) };
        Self { mark: format!("{behind_dialog}{mark}"), anchor: line.anchor, is_restless: line.is_restless, words }
    }

    fn text(&self) -> String {
        format!("{}{}", self.mark, joined(&self.words))
    }

    /// What a diff compares.
    fn keys(&self) -> Vec<(Option<u32>, &str)> {
        self.words.iter().map(|word| (word.reference, word.lasting.as_str())).collect()
    }
}

impl Word {
    fn new(item: &Item, filter: &Filter, with_context: bool) -> Self {
        let mut lasting = match (item.role.as_str(), item.name.as_str()) {
            ("", text) => quoted(&filter.excerpt(text)),
            ("cell", _) => "|".into(),
            (role, "") => role.into(),
            (role, name) => format!("{role} {}", quoted(name)),
        };
        let mut passing = String::new();
        if let Some(value) = &item.value {
            let _ = write!(lasting, " = {}", quoted(&filter.excerpt(value)));
        }
        for state in &item.states {
            let _ =
                write!(if PASSING_STATES.contains(&state.as_str()) { &mut passing } else { &mut lasting }, " {state}");
        }
        if !item.options.is_empty() {
            let found = item
                .options
                .iter()
                .filter(|option| !filter.find.is_empty() && option.to_lowercase().contains(&filter.find));
            let found: Vec<_> = found.collect();
            let listed = if found.is_empty() { item.options.iter().collect() } else { found };
            let listed: Vec<_> = listed.into_iter().take(LISTED_OPTIONS).map(|option| quoted(option)).collect();
            let more = item.option_count.saturating_sub(listed.len());
            let _ = write!(
                lasting,
                " options({}{})",
                listed.join(", "),
                if more > 0 { format!(", +{more}") } else { String::new() }
            );
        }
        if with_context {
            let _ = write!(passing, " in {}", quoted(&item.context));
        }
        Self { reference: item.reference, lasting, passing, is_control: item.is_control(), digest: item.digest }
    }

    fn text(&self) -> String {
        let reference = self.reference.map(|number| format!("e{number} ")).unwrap_or_default();
        format!("{reference}{}{}", self.lasting, self.passing)
    }
}

fn joined(words: &[Word]) -> String {
    words.iter().map(Word::text).collect::<Vec<_>>().join(" ")
}

/// All of the page's text stands in quotes, so that none of it can pass for a control or a note of ours.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn undrawn(partial: &[String]) -> Option<String> {
    let parts = shorten(&partial.join(", and "), 400);
    (!parts.is_empty()).then(|| format!("[the page draws only {parts}: scroll, or extract with scroll=true]"))
}

fn beyond(scroll: &Scroll) -> Option<String> {
    let sides = [
        (scroll.y / scroll.height, "above"),
        ((scroll.max_y - scroll.y) / scroll.height, "below"),
        (scroll.x / scroll.width, "to the left"),
        ((scroll.max_x - scroll.x) / scroll.width, "to the right"),
    ];
    let sides: Vec<_> = sides
        .iter()
        .filter(|(screens, _)| *screens >= 0.02)
        .map(|(screens, side)| format!("{:.1} screens {side}", screens.max(0.1)))
        .collect();
    (!sides.is_empty()).then(|| format!("[{}: scroll, or look with scope=page or find]", sides.join(", ")))
}
