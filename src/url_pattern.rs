//! The one kind of URL pattern: text that a URL contains, or a whole URL in which `*` matches anything.

use crate::error::{Error, Result};
use crate::limits;
use crate::words::{fits, quote};

#[derive(Clone, Debug, PartialEq)]
pub struct UrlPattern(String);

impl UrlPattern {
    /// Refuses a pattern that no request's URL could fit.
    pub fn parse(field: &str, text: &str) -> Result<Self> {
        limits::check_bytes(field, text.len(), limits::SELECTOR_BYTES)?;
        let has_star = text.contains('*');
        let start = text.split('*').next().unwrap_or_default();
        let alternatives = text.split_once('{').and_then(|(_, rest)| rest.split_once('}'));
        let problem = if text.is_empty() {
            return Err(Error::required(field));
        } else if text.contains(|letter: char| !letter.is_ascii_graphic()) {
            "a URL has spaces and letters beyond ASCII only percent-encoded, such as %20"
        } else if text.starts_with('^') || text.contains("\\.") || text.contains("\\/") || text.contains("/.*") {
            "it is a regular expression. Give a part of the URL, or all of it with * for anything"
        } else if has_star && alternatives.is_some_and(|(inside, _)| inside.contains(',')) {
            "{a,b} is not supported. Give one pattern for each"
        } else if has_star && !(start.starts_with('/') || start.contains(':') || "https".starts_with(start)) {
            "with a * it stands for the whole URL, so it starts with *, / or a scheme"
        } else {
            return Ok(Self(text.into()));
        };
        Err(Error::invalid(format!("{field} {} can match nothing: {problem}", quote(text))))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, url: &str) -> bool {
        matches(&self.0, url)
    }

    /// A pattern of Chrome's that takes in at least the same URLs.
    pub fn for_chrome(&self) -> String {
        let escaped = self.0.replace('\\', "\\\\").replace('?', "\\?");
        match (self.0.contains('*'), self.0.starts_with('/')) {
            (false, _) => format!("*{escaped}*"),
            (true, true) => format!("*{escaped}"),
            (true, false) => escaped,
        }
    }
}

/// A pattern with a `*` that starts with `/` stands for all that follows the host.
pub fn matches(pattern: &str, url: &str) -> bool {
    if !pattern.contains('*') {
        return url.contains(pattern);
    }
    let after_host = || url.split_once("://").and_then(|(_, rest)| Some(&rest[rest.find('/')?..]));
    if pattern.starts_with('/') { after_host().is_some_and(|rest| fits(pattern, rest)) } else { fits(pattern, url) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::properties::{config, text_of};

    #[test]
    fn a_pattern_matches_a_part_or_the_whole() {
        for (pattern, expected) in [
            ("done", true),
            ("**/done.html*", true),
            ("http://*/d*l?a=1", true),
            ("/done.*", true),
            ("/localhost/*", false),
            ("*/done.html", false),
            ("done*", false),
            ("*a=1*a=1", false),
        ] {
            assert_eq!(matches(pattern, "http://localhost/done.html?a=1"), expected, "{pattern}");
        }
    }

    #[test]
    fn chrome_pauses_all_that_a_pattern_matches() {
        let pieces = &["*", "*", "/", "a", "b", "?", "=", "http://"];
        proptest!(config(20_000), |(text in text_of(pieces, 1..6), path in text_of(&pieces[2..7], 0..6))| {
            let url = format!("http://a/{path}");
            if let Some(pattern) = UrlPattern::parse("url", &text).ok().filter(|pattern| pattern.matches(&url)) {
                prop_assert!(fits(&pattern.for_chrome().replace("\\?", "?"), &url));
            }
        });
    }
}
