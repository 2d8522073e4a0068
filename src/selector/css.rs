//! Cuts CSS at its combinators, so that the page can follow them through shadow roots. Whether it is
//! valid is for Chrome to say.

use serde::Serialize;

use super::{Part, scan};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Compound {
    pub combinator: char,
    pub css: String,
}

pub fn part(css: &str) -> Part {
    // A hex escape may end in a space, and a comment may hold anything: neither can be cut this simply.
    let paths = if css.contains('\\') || css.contains("/*") { Vec::new() } else { scan::split(css, ",") };
    Part::Css { css: css.into(), paths: paths.into_iter().map(path).collect() }
}

fn path(css: &str) -> Vec<Compound> {
    let is_combinator = |index: &usize| b">+~ \t\r\n".contains(&css.as_bytes()[*index]);
    let (mut compounds, mut start, mut combinator) = (Vec::new(), 0, ' ');
    for end in scan::bare_positions(css).into_iter().filter(is_combinator).chain([css.len()]) {
        if end > start {
            compounds
                .push(Compound { combinator: std::mem::replace(&mut combinator, ' '), css: css[start..end].into() });
        }
        combinator = css[end..].chars().next().filter(|found| !found.is_whitespace()).unwrap_or(combinator);
        start = end + 1;
    }
    compounds
}
