//! Reading the words that people type, and writing theirs back in messages.

use std::time::Duration;

use crate::error::{Error, Result};

/// Looks a word up in its list. The empty word gives `None`.
pub fn choose<T: Clone>(field: &str, word: &str, list: &[(&str, T)]) -> Result<Option<T>> {
    if word.is_empty() {
        return Ok(None);
    }
    let chosen = list.iter().find(|(known, _)| known.eq_ignore_ascii_case(word));
    chosen.map(|(_, meaning)| Some(meaning.clone())).ok_or_else(|| {
        let known: Vec<_> = list.iter().map(|(known, _)| *known).collect();
        Error::invalid(format!("{field} cannot be {}; it is one of {}", quote(word), known.join(", ")))
    })
}

/// Offers the known word nearest to a wrong one, or all of them if none is near.
pub fn suggestion(wrong: &str, known: &[impl AsRef<str>]) -> String {
    let wrong = shorten(wrong, 64).to_lowercase();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let likeness = |word: &str| strsim::jaro_winkler(&wrong, &word.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.75 => format!("Did you mean {}?", quote(nearest)),
        _ => format!("Known: {}", known.join(", ")),
    }
}

pub fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The longest start of a text that fits in so many bytes and splits no character.
pub fn first_bytes(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// Whether it may name a session or a tenant.
pub fn is_plain_id(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// Text in quotes, on one line and of a length fit for a message.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(shorten(text, 120)).to_string()
}

/// `1 tab`, `2 tabs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `250 ms`, `1.5 s`.
pub fn duration(time: Duration) -> String {
    match time.as_millis() {
        millis @ ..1000 => format!("{millis} ms"),
        millis => format!("{} s", (millis / 100) as f64 / 10.0),
    }
}

/// Whether the text fits a pattern in which `*` stands for any characters.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

/// Whether a key, as KeyPress names it, types one character.
pub fn is_character_key(key: &str) -> bool {
    let key = key.to_lowercase().replace(' ', "");
    key.strip_prefix("shift+").unwrap_or(&key).chars().count() <= 1
}
