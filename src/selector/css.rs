//! Cuts CSS at its combinators, so that the page can follow them through shadow roots. Whether it is
//! valid is for Chrome to say.

use serde::Serialize;

use super::{Parsed, Part, scan, unquote};

const HAS_TEXT: &str = ":has-text(";
const VISIBLE: &str = ":visible";

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Compound {
    pub combinator: char,
    pub css: String,
    /// What `:has-text()` and `:visible` ask, which Chrome does not know.
    pub texts: Vec<String>,
    pub visible: bool,
}

/// With pseudo-classes of ours, it has only its paths.
pub fn part(css: &str) -> Parsed<Part> {
    let paths: Vec<_> = scan::split(css, ",").into_iter().map(path).collect();
    let compounds = || paths.iter().flatten();
    if compounds().any(|compound| compound.texts.iter().any(String::is_empty)) {
        return Err(":has-text() needs some text".into());
    }
    if compounds().any(|compound| compound.visible || !compound.texts.is_empty()) {
        return Ok(Part::Css { css: String::new(), paths });
    }
    // A hex escape may end in a space, and a comment may hold anything: neither can be cut this simply.
    Ok(Part::Css { css: css.into(), paths: if css.contains('\\') || css.contains("/*") { Vec::new() } else { paths } })
}

fn compound(combinator: char, written: &str) -> Compound {
    let mut compound = Compound { combinator, css: String::new(), texts: Vec::new(), visible: false };
    let starts = scan::bare_positions(written).into_iter().filter(|index| b":.#".contains(&written.as_bytes()[*index]));
    let cuts: Vec<_> = [0].into_iter().chain(starts).chain([written.len()]).collect();
    for piece in cuts.windows(2).map(|cut| &written[cut[0]..cut[1]]) {
        match piece.strip_prefix(HAS_TEXT).and_then(|rest| rest.strip_suffix(')')) {
            Some(text) => compound.texts.push(unquote(text.trim()).0),
            None if piece == VISIBLE => compound.visible = true,
            None => compound.css += piece,
        }
    }
    if compound.css.is_empty() {
        compound.css.push('*');
    }
    compound
}

fn path(css: &str) -> Vec<Compound> {
    let is_combinator = |index: &usize| b">+~ \t\r\n".contains(&css.as_bytes()[*index]);
    let (mut compounds, mut start, mut combinator) = (Vec::new(), 0, ' ');
    for end in scan::bare_positions(css).into_iter().filter(is_combinator).chain([css.len()]) {
        if end > start {
            compounds.push(compound(std::mem::replace(&mut combinator, ' '), &css[start..end]));
        }
        combinator = css[end..].chars().next().filter(|found| !found.is_whitespace()).unwrap_or(combinator);
        start = end + 1;
    }
    compounds
}
