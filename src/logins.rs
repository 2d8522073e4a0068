//! Tells logins by their names, and hides them wherever else they stand in a session's requests.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::unescaped::{self, Unescaped};

const NAME_ENDINGS: &[&str] = &[
    "authorization",
    "apikey",
    "apitoken",
    "authtoken",
    "accesstoken",
    "refreshtoken",
    "idtoken",
    "privatetoken",
    "securitytoken",
    "sessiontoken",
    "subscriptionkey",
    "secret",
    "password",
];
const COOKIE_WORDS: &[&str] = &["sess", "sid", "token", "auth", "xsrf", "csrf", "jwt", "key", "secret", "remember"];
const LONGEST_NAME: usize = 40;
/// A shorter value may stand elsewhere by chance.
const SHORTEST_TOKEN: usize = 10;

/// Whether a header, a parameter or a key of that name holds a login.
pub fn is_login_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    name == "token" || NAME_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub fn is_login_cookie(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    COOKIE_WORDS.iter().any(|word| name.contains(word))
}

/// A value with a login's name in a URL, a form or JSON.
pub struct Named<'a> {
    pub name: &'a str,
    pub place: Range<usize>,
    pub is_json: bool,
}

pub fn named_in(text: &str) -> Vec<Named<'_>> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(sign) = text[from..].find(['=', ':']).map(|at| from + at) {
        let (before, after, is_json) = (&text[from..sign], &text[sign + 1..], text[sign..].starts_with(':'));
        from = sign + 1;
        let quoted = || before.trim_end().strip_suffix('"').zip(after.trim_start().strip_prefix('"'));
        let Some((before, value)) = (if is_json { quoted() } else { Some((before, after)) }) else { continue };
        let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
        let name = &before[before.trim_end_matches(is_of_name).len()..];
        if name.len() > LONGEST_NAME || !is_login_name(name) {
            continue;
        }
        let mut is_escaped = false;
        let length = value.find(|letter: char| {
            let ends = if is_json { letter == '"' && !is_escaped } else { "&#\"\\<' \n".contains(letter) };
            is_escaped = letter == '\\' && !is_escaped;
            ends
        });
        let start = text.len() - value.len();
        from = start + length.unwrap_or(value.len());
        found.extend((from > start).then_some(Named { name, place: start..from, is_json }));
    }
    found
}

/// Finds known logins in any text.
pub struct Tokens(AhoCorasick);

impl Tokens {
    /// It leaves out values that could be words.
    pub fn new<'a>(values: impl Iterator<Item = &'a str>) -> Option<Self> {
        // A JWT is of no use without its signature, and a page that is replayed may read the rest.
        let values =
            values.map(|value| value.rsplit_once('.').filter(|_| value.starts_with("eyJ")).map_or(value, |jwt| jwt.1));
        let is_token = |value: &&str| value.len() >= SHORTEST_TOKEN && !is_ordinary(value);
        let patterns: BTreeSet<_> = values.filter(is_token).map(|value| Unescaped::of(value).bytes).collect();
        let patterns: Vec<_> = patterns.into_iter().filter(|pattern| pattern.len() >= SHORTEST_TOKEN).collect();
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&patterns);
        (!patterns.is_empty()).then(|| Self(finder.expect("a recording is bounded in size")))
    }

    pub fn hide(&self, text: &mut String, mask: &str) {
        unescaped::replace(text, &self.0, |_, _, _| Some(mask));
    }
}

/// Such as `authenticated`, a label, a link or a time, which pages keep under the names of logins too.
fn is_ordinary(value: &str) -> bool {
    let is_word = value.len() < 3 * SHORTEST_TOKEN && !value.contains(|letter: char| letter.is_ascii_digit());
    let is_label = value.split(' ').count() > 2;
    let is_link = value.contains("://") || (value.starts_with('/') && !value.contains(char::is_uppercase));
    is_word || is_label || is_link || (value.len() <= 13 && value.parse::<u64>().is_ok())
}
