//! Looks and extracts in a form that a test can compare.

use serde_json::{Value, json};

use super::{AsText, Session};

impl Session {
    /// The text of a look, as it is.
    #[track_caller]
    pub fn look(&self, parameters: Value) -> String {
        self.act("look", parameters)["text"].as_text()
    }

    /// A whole look without its first line, which names the page, and with `@` for each ref.
    #[track_caller]
    pub fn outline(&self, mut parameters: Value) -> String {
        parameters["full"] = true.into();
        without_refs(self.look(parameters).split_once('\n').unwrap().1)
    }

    /// Every control of the page.
    #[track_caller]
    pub fn controls(&self) -> Vec<Value> {
        self.items("look", json!({"format": "elements", "scope": "page", "interactive_only": true}), "elements")
    }

    #[track_caller]
    pub fn extract(&self, format: &str) -> String {
        self.act("extract", json!({"format": format}))["content"].as_text()
    }

    /// The replies for every page of an action's answer.
    #[track_caller]
    pub fn pages(&self, action: &str, mut parameters: Value) -> Vec<Value> {
        let mut replies = Vec::new();
        while parameters["page_token"] != "" {
            let reply = self.act(action, parameters.clone());
            assert_ne!(reply["next_page_token"], parameters["page_token"], "the paging does not move on");
            parameters["page_token"] = reply["next_page_token"].clone();
            replies.push(reply);
        }
        replies
    }

    /// One list of an action's answer, from all its pages.
    #[track_caller]
    pub fn items(&self, action: &str, parameters: Value, key: &str) -> Vec<Value> {
        self.pages(action, parameters).iter().flat_map(|reply| reply[key].as_array().unwrap().clone()).collect()
    }
}

/// Writes `@` for each ref, whose number is no part of the contract.
pub fn without_refs(text: &str) -> String {
    let word = |word: &str| {
        let bare = word.trim_end();
        if is_ref(bare) { word.replace(bare, "@") } else { word.to_owned() }
    };
    text.split_inclusive(char::is_whitespace).map(word).collect()
}

/// The selector for the ref that stands before these words of a look.
#[track_caller]
pub fn ref_before(look: &str, words: &str) -> String {
    let mut refs = look.match_indices(words).filter_map(|(at, _)| look[..at].split_whitespace().last());
    format!("@{}", refs.find(|word| is_ref(word)).unwrap_or_else(|| panic!("no ref before {words} in: {look}")))
}

/// `count` pieces of HTML, numbered from 0.
pub fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// A page with this HTML inside so many elements. The parser would stop nesting at 512, so a script builds it.
pub fn nested(tag: &str, depth: usize, html: &str) -> String {
    format!(
        "<p>Top</p><script>let inner = document.body;
         for (let i = 0; i < {depth}; i++) inner = inner.appendChild(document.createElement('{tag}'));
         inner.innerHTML = `{html}`</script>"
    )
}

/// Some fields of every item, as a list of lists. A field is a JSON pointer without its first slash.
pub fn table(items: &[Value], fields: &[&str]) -> Value {
    let field = |item: &Value, field| item.pointer(&format!("/{field}")).cloned().unwrap_or_default();
    items.iter().map(|item| fields.iter().map(|name| field(item, name)).collect::<Value>()).collect()
}

fn is_ref(word: &str) -> bool {
    word.strip_prefix('e').is_some_and(|number| number.parse::<u32>().is_ok())
}
