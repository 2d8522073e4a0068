//! Messages in a few words, for summaries and errors.

use super::proto::{Element, StateContents};
use crate::words::{count, quote};

/// Such as `button "Buy"`, as `phrase` in src/injected/aria/describe.js writes it.
pub fn element_phrase(element: &Element) -> String {
    let kind = if element.role.is_empty() { &element.tag } else { &element.role };
    if matches!(element.tag.as_str(), "html" | "body") && element.role.is_empty() {
        return "the page".into();
    }
    let name = if element.name.is_empty() { String::new() } else { format!(" {}", quote(&element.name)) };
    let place = if element.name.contains(&element.context) {
        String::new()
    } else {
        format!(" in {}", quote(&element.context))
    };
    format!("{kind}{name}{place}")
}

/// Such as `3 cookies, 2 localStorage items and 1 tab`.
pub fn contents_phrase(contents: &StateContents) -> String {
    let kinds = [
        (contents.local_storage_items, "localStorage item"),
        (contents.session_storage_items, "sessionStorage item"),
        (contents.databases, "IndexedDB database"),
        (contents.passkeys, "passkey"),
        (contents.tabs, "tab"),
    ];
    let others = kinds.into_iter().filter(|(number, _)| *number > 0);
    let listed: Vec<_> = [(contents.cookies, "cookie")]
        .into_iter()
        .chain(others)
        .map(|(number, noun)| count(number as usize, noun))
        .collect();
    [listed.join(", ")].into_iter().chain(contents.notes.iter().cloned()).collect::<Vec<_>>().join("; ")
}
