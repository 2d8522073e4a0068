//! Refuses a selector that could mean several things.

use super::survey::Surveyed;
use crate::error::{Error, Reason, Result};
use crate::page::bridge::Rival;
use crate::words::count;

const LISTED: usize = 5;

/// Only the findings of a strict query count their visible matches.
pub(super) fn refuse_ambiguity(surveyed: &[Surveyed]) -> Result<()> {
    let shown = || surveyed.iter().filter(|found| found.shown).map(|found| &found.findings);
    let visible: u32 = shown().map(|findings| findings.visible).sum();
    if visible < 2 {
        return Ok(());
    }
    let examples: Vec<_> = shown().flat_map(|findings| &findings.examples).take(LISTED).map(String::as_str).collect();
    Err(several(visible, &examples.join(", ")))
}

pub(super) fn several(visible: u32, examples: &str) -> Error {
    let visible = count(visible as usize, "visible element");
    Error::new(Reason::SelectorAmbiguous, format!("{visible} match: {examples}. Narrow it, or add >> nth=0"))
}

/// An action that changes the page does not guess among partial matches with different texts.
pub(super) fn refuse_rivals<'a>(rivals: impl IntoIterator<Item = &'a Rival>) -> Result<()> {
    let mut distinct: Vec<&Rival> = Vec::new();
    for rival in rivals {
        if distinct.iter().all(|known| known.text != rival.text) {
            distinct.push(rival);
        }
    }
    if distinct.len() < 2 {
        return Ok(());
    }
    let listed: Vec<_> = distinct.iter().take(LISTED).map(|rival| rival.phrase.as_str()).collect();
    let more = if distinct.len() > LISTED { ", and more" } else { "" };
    let problem =
        format!("none matches exactly, and these do in part: {}{more}. Give more of the text", listed.join(", "));
    Err(Error::new(Reason::SelectorAmbiguous, problem))
}
