//! What a step's element was and what followed it. A flow carries that, and its replay is held to it.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::api::proto::Receipt;
use crate::page::bridge::Traits;
use crate::page::network::log::Submission;
use crate::page::outcome::NOT_SUBMITTED;
use crate::words::{fits, quote, shorten};

const ANY: &str = "*";
const MESSAGE_CHARACTERS: usize = 120;

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Record {
    pub element: Option<Traits>,
    pub effects: Effects,
}

/// A word with a digit in it is written `*`, since ids and times differ from run to run.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Effects {
    /// The path of the page that it led to.
    pub url: String,
    /// Why that page did not load, such as `HTTP 404`.
    pub error: String,
    /// What it sent to the page's own site and how that was answered, such as `POST /orders 3xx`.
    pub sent: String,
    /// The last thing that an alert or a status region said.
    pub said: String,
    pub dialog: String,
    pub new_tab: bool,
    pub download: bool,
    /// The browser refused to submit a form.
    pub refused: bool,
}

impl Effects {
    /// All but `sent`, which may come after the receipt.
    pub fn of(receipt: &Receipt, submits: bool) -> Self {
        let navigation = receipt.navigation.clone().unwrap_or_default();
        let is_new_page = receipt.navigation.is_some() && !navigation.same_document;
        let said = receipt.messages.last().filter(|_| submits && !is_new_page);
        Self {
            url: path_of(&navigation.url).filter(|_| navigation.failure.is_empty()).unwrap_or_default(),
            error: error_of(receipt),
            sent: String::new(),
            said: said.map(|message| words_of(message)).unwrap_or_default(),
            dialog: receipt
                .dialogs
                .iter()
                .map(|dialog| &dialog.r#type)
                .find(|kind| *kind != "beforeunload")
                .cloned()
                .unwrap_or_default(),
            new_tab: receipt.new_tab.is_some(),
            download: !receipt.downloads.is_empty(),
            refused: refusal_in(receipt).is_some(),
        }
    }

    /// What the receipt of a replay says that waiting cannot mend.
    pub fn contradiction(&self, receipt: &Receipt) -> Option<String> {
        let error = error_of(receipt);
        if let Some(refusal) = refusal_in(receipt).filter(|_| !self.refused) {
            return Some(format!("the form was {refusal}"));
        }
        if self.refused && refusal_in(receipt).is_none() {
            return Some("the browser did not refuse the form, as it did when the step was recorded".into());
        }
        if error != self.error {
            let url = receipt.navigation.as_ref().map_or(&receipt.url, |navigation| &navigation.url);
            return Some(match error.is_empty() {
                true => format!("the page loaded, where the record has {}", self.error),
                false => format!("{} failed with {error}", shorten(url, 200)),
            });
        }
        let has_dialog = receipt.dialogs.iter().any(|dialog| dialog.r#type == self.dialog);
        if !self.dialog.is_empty() && !has_dialog {
            return Some(format!("the recorded {} did not open", self.dialog));
        }
        if !self.said.is_empty() && !receipt.messages.iter().any(|message| fits(&self.said, &words_of(message))) {
            return Some(format!("the page did not say {}, as it did when the step was recorded", quote(&self.said)));
        }
        None
    }

    pub fn is_reached_by(&self, url: &str) -> bool {
        path_of(url)
            .is_some_and(|path| fits(&self.url, &path) && path.matches('/').count() == self.url.matches('/').count())
    }

    /// The method and the path of `sent`, and the class of its answer if that had come.
    pub fn request(&self) -> (&str, Option<&str>) {
        match self.sent.rsplit_once(' ').filter(|(_, class)| class.len() == 3 && class.ends_with("xx")) {
            Some((request, class)) => (request, Some(class)),
            None => (&self.sent, None),
        }
    }
}

/// Such as `POST /orders/*`.
pub fn request_of(sent: &Submission) -> String {
    format!("{} {}", sent.method, path_of(&sent.url).unwrap_or_default())
}

/// Such as `2xx`, once it has been answered.
pub fn class_of(sent: &Submission) -> Option<String> {
    (sent.status > 0).then(|| format!("{}xx", sent.status / 100))
}

/// It judges by the last two labels of the hosts. What a page sends to other sites is mostly for trackers.
pub fn is_same_site(one: &str, other: &str) -> bool {
    let site = |url: &str| Some(Url::parse(url).ok()?.host_str()?.rsplit('.').take(2).collect::<Vec<_>>().join("."));
    site(one).is_some_and(|own| site(other) == Some(own))
}

fn refusal_in(receipt: &Receipt) -> Option<&String> {
    receipt.notes.iter().find(|note| note.starts_with(NOT_SUBMITTED))
}

fn error_of(receipt: &Receipt) -> String {
    match &receipt.navigation {
        Some(navigation) if navigation.http_status >= 400 => format!("HTTP {}", navigation.http_status),
        Some(navigation) if receipt.downloads.is_empty() => navigation.failure.clone(),
        _ => String::new(),
    }
}

/// With the route that a single-page app keeps in the fragment.
fn path_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| url.scheme().starts_with("http"))?;
    let route = url.fragment().filter(|fragment| fragment.trim_start_matches('!').starts_with('/'));
    let route = route.and_then(|route| route.split('?').next()).map(|route| format!("#{route}")).unwrap_or_default();
    let path = percent_encoding::percent_decode_str(&format!("{}{route}", url.path())).decode_utf8_lossy().into_owned();
    Some(without_numbers(path.split('/')).join("/"))
}

fn words_of(message: &str) -> String {
    shorten(&without_numbers(message.split_whitespace()).join(" "), MESSAGE_CHARACTERS).replace('…', ANY)
}

fn without_numbers<'a>(words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    words.map(|word| if word.contains(|letter: char| letter.is_ascii_digit()) { ANY } else { word }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recorded_path_allows_other_ids_and_nothing_else() {
        let effects =
            Effects { url: path_of("https://a.example/orders/17/edit?x=1#top").unwrap(), ..Default::default() };
        assert_eq!(effects.url, "/orders/*/edit");
        assert!(effects.is_reached_by("http://b.example/orders/abc/edit"));
        for other in ["http://a.example/orders/17", "http://a.example/orders/17/lines/edit", "about:blank"] {
            assert!(!effects.is_reached_by(other), "{other}");
        }
        assert_eq!(path_of("http://a.example/#/users/7?tab=1").unwrap(), "/#/users/*");
    }
}
