//! Values that go into pages but must not come back out in replies.

use std::time::SystemTime;

use aho_corasick::{AhoCorasick, MatchKind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use prost_reflect::{DynamicMessage, Value};

use crate::api::proto::Secret;
use crate::totp::Totp;
use crate::unescaped::{self, Unescaped};

const HIDDEN_PASSWORD: &str = "=***";
const HIDDEN_IN_LOG: &str = "***";
/// A shorter start of a secret before an ellipsis is more likely chance than a cut.
const SHORTEST_CUT: usize = 4;
/// A password this long is no part of another word by chance.
const UNMISTAKABLE_BYTES: usize = 10;
/// What `encodeURIComponent` escapes.
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

/// Text to enter, with its secrets filled in.
pub struct Entry {
    pub text: String,
    /// With a secret in the text, the origins that may receive it.
    pub origins: Option<Vec<String>>,
    /// The one-time codes in it, each under its secret's name.
    pub codes: Vec<Secret>,
}

/// Finds secrets and passwords in text, also where a page has encoded them.
pub struct Redactor {
    finder: AhoCorasick,
    /// For each of the finder's patterns, the pattern and what stands in its place.
    replacements: Vec<(String, String)>,
    /// The typed passwords as a page might log them, the longest first.
    logged_passwords: Vec<String>,
    /// Finds the values that have other spellings than those, each with what stands in its place.
    unescaped: Option<(AhoCorasick, Vec<String>)>,
}

/// Fills in each `{{name}}` of a declared secret. Any other braces are ordinary text.
pub fn expand(secrets: &[Secret], typed: &str) -> Entry {
    let mut entry = Entry { text: String::new(), origins: None, codes: Vec::new() };
    let mut rest = typed;
    while let Some(at) = rest.find("{{") {
        let named =
            |secret: &&Secret| rest[at + 2..].strip_prefix(&secret.name).is_some_and(|after| after.starts_with("}}"));
        let Some(secret) = secrets.iter().find(named) else {
            entry.text += &rest[..=at];
            rest = &rest[at + 1..];
            continue;
        };
        let code = Totp::parse(&secret.value).and_then(Result::ok).map(|totp| totp.code_at(SystemTime::now()));
        entry.text.extend([&rest[..at], code.as_ref().unwrap_or(&secret.value)]);
        entry.codes.extend(code.map(|value| Secret { value, ..secret.clone() }));
        entry.origins.get_or_insert_with(|| secret.origins.clone()).retain(|origin| secret.origins.contains(origin));
        rest = &rest[at + placeholder(secret).len()..];
    }
    entry.text += rest;
    entry
}

fn placeholder(secret: &Secret) -> String {
    format!("{{{{{}}}}}", secret.name)
}

impl Redactor {
    /// In most text a typed password is hidden only as a URL's parameter, since one such as `admin` is a word of the
    /// page too.
    pub fn new(secrets: &[Secret], passwords: &[String]) -> Option<Self> {
        let mut replacements = Vec::new();
        for secret in secrets {
            let html = secret.value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let collapsed = secret.value.split_whitespace().collect::<Vec<_>>().join(" ");
            // The placeholder stands for itself, so that redacting twice changes nothing.
            let forms = [
                secret.value.clone(),
                json_form(&secret.value),
                html.replace('"', "&quot;"),
                html,
                collapsed,
                placeholder(secret),
            ];
            let seed = Totp::parse(&secret.value).and_then(Result::ok).map(|totp| totp.seed);
            let forms = forms.into_iter().chain(url_forms(&secret.value)).chain(seed);
            replacements.extend(forms.map(|form| (form, placeholder(secret))));
        }
        let is_unknown = |password: &&String| !secrets.iter().any(|secret| secret.value == **password);
        let parameters = passwords.iter().filter(is_unknown).flat_map(|password| url_forms(password));
        replacements.extend(parameters.map(|form| (format!("={form}"), HIDDEN_PASSWORD.into())));
        replacements.retain(|(pattern, _)| !pattern.is_empty());
        if replacements.is_empty() {
            return None;
        }
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).ascii_case_insensitive(true);
        let finder =
            builder.build(replacements.iter().map(|(pattern, _)| pattern)).expect("the patterns are bounded in size");
        let logged = passwords
            .iter()
            .filter(is_unknown)
            .flat_map(|password| [password.clone(), json_form(password)].into_iter().chain(url_forms(password)));
        let mut logged_passwords: Vec<_> = logged.filter(|form| !form.is_empty()).collect();
        logged_passwords.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        logged_passwords.dedup();

        let values = secrets.iter().map(|secret| (secret.value.trim().to_owned(), placeholder(secret)));
        let passwords = passwords.iter().filter(is_unknown).flat_map(|password| {
            let logged = (password.len() >= UNMISTAKABLE_BYTES).then(|| (password.clone(), HIDDEN_IN_LOG.into()));
            [(format!("={password}"), HIDDEN_PASSWORD.into())].into_iter().chain(logged)
        });
        let (mut patterns, mut stand_ins): (Vec<_>, Vec<_>) = values
            .chain(passwords)
            .filter(|(value, _)| value.trim_start_matches('=').contains(|letter: char| !letter.is_ascii_alphanumeric()))
            .map(|(value, replacement)| (Unescaped::of(&value).bytes, replacement))
            .filter(|(pattern, _)| pattern.len() >= SHORTEST_CUT)
            .unzip();
        let unescaped = (!patterns.is_empty()).then(|| {
            patterns.extend(secrets.iter().map(|secret| placeholder(secret).into_bytes()));
            stand_ins.extend(secrets.iter().map(placeholder));
            (builder.build(patterns).expect("the patterns are bounded in size"), stand_ins)
        });
        Some(Self { finder, replacements, logged_passwords, unescaped })
    }

    /// Redacts a console line or a dialog, where a typed password is hidden unless it is part of a longer word.
    pub fn redact_log(&self, text: &mut String) {
        self.redact(text);
        self.redact_escaped(text, true);
        for password in &self.logged_passwords {
            let (mut redacted, mut copied) = (String::new(), 0);
            let is_letter = |character: Option<char>| character.is_some_and(char::is_alphanumeric);
            for (at, _) in text.match_indices(password) {
                let joins_before = is_letter(text[..at].chars().next_back()) && is_letter(password.chars().next());
                let joins_after =
                    is_letter(text[at + password.len()..].chars().next()) && is_letter(password.chars().next_back());
                if password.len() >= UNMISTAKABLE_BYTES || !(joins_before || joins_after) {
                    redacted.extend([&text[copied..at], HIDDEN_IN_LOG]);
                    copied = at + password.len();
                }
            }
            if copied > 0 {
                *text = redacted + &text[copied..];
            }
        }
    }

    pub fn redact(&self, text: &mut String) {
        let mut redacted = String::new();
        let whole = text.as_str();
        self.finder.replace_all_with(whole, &mut redacted, |found, matched, redacted| {
            let (_, replacement) = &self.replacements[found.pattern()];
            let is_longer = replacement == HIDDEN_PASSWORD && goes_on(&whole[found.end()..]);
            *redacted += if is_longer { matched } else { replacement };
            true
        });
        *text = redacted.split_inclusive('…').map(|piece| self.without_cut_secret(piece)).collect();
        self.redact_escaped(text, false);
    }

    fn redact_escaped(&self, text: &mut String, is_log: bool) {
        let Some((finder, replacements)) = &self.unescaped else { return };
        unescaped::replace(text, finder, |pattern, place, text| match replacements[pattern].as_str() {
            HIDDEN_PASSWORD if goes_on(&text[place.end..]) => None,
            HIDDEN_IN_LOG if !is_log => None,
            replacement => Some(replacement),
        });
    }

    /// Redacts every string of a message, other than those with refs or tokens in them. A look has
    /// been redacted before its refs were written.
    pub fn redact_message(&self, message: &mut DynamicMessage) {
        for (field, value) in message.fields_mut() {
            let is_look =
                ["look", "legend"].contains(&field.name()) || field.full_name() == "browserd.v1.LookResponse.text";
            if !is_look && !["ref", "next_page_token", "correlation_id"].contains(&field.name()) {
                self.redact_value(value);
            }
        }
    }

    fn redact_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.redact(text),
            Value::Message(message) => self.redact_message(message),
            Value::List(items) => items.iter_mut().for_each(|item| self.redact_value(item)),
            Value::Map(entries) => entries.values_mut().for_each(|item| self.redact_value(item)),
            _ => {}
        }
    }

    /// Text that was shortened may end in the first part of a secret.
    fn without_cut_secret(&self, piece: &str) -> String {
        let cut = piece.strip_suffix('…').and_then(|before| {
            self.replacements.iter().find_map(|(pattern, replacement)| {
                let starts = (SHORTEST_CUT..pattern.len()).rev().filter_map(|length| pattern.get(..length));
                starts.filter_map(|start| before.strip_suffix(start)).next().map(|kept| format!("{kept}{replacement}…"))
            })
        });
        cut.unwrap_or_else(|| piece.to_owned())
    }
}

/// Whether a parameter's value goes on with this.
fn goes_on(rest: &str) -> bool {
    rest.starts_with(|next: char| next.is_alphanumeric() || "%+-_.".contains(next))
}

pub fn is_in_url(value: &str, url: &str) -> bool {
    let (plain, plain_url) = (Unescaped::of(value).bytes, Unescaped::of(url).bytes);
    url_forms(value).iter().any(|form| !form.is_empty() && url.contains(form))
        || (!plain.is_empty() && plain_url.windows(plain.len()).any(|part| part == plain))
}

/// As it stands between the quotes of a JSON string.
fn json_form(value: &str) -> String {
    let json = serde_json::Value::from(value).to_string();
    json[1..json.len() - 1].into()
}

/// As a form, a script and the browser itself would put it into each part of a URL.
fn url_forms(value: &str) -> [String; 6] {
    let mut url = url::Url::parse("http://host/").expect("it is a URL");
    url.set_path(&format!("/{value}"));
    url.set_query(Some(value));
    url.set_fragment(Some(value));
    let [path, query, fragment] =
        [&url.path()[1..], url.query().unwrap_or_default(), url.fragment().unwrap_or_default()].map(String::from);
    let component = utf8_percent_encode(value, COMPONENT).to_string();
    let whole_url = ";,/?:@&=+$#"
        .bytes()
        .fold(component.clone(), |text, kept| text.replace(&format!("%{kept:02X}"), &char::from(kept).to_string()));
    [url::form_urlencoded::byte_serialize(value.as_bytes()).collect(), component, whole_url, path, query, fragment]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secret(name: &str, value: &str, origins: &[&str]) -> Secret {
        Secret {
            name: name.into(),
            value: value.into(),
            origins: origins.iter().map(|origin| (*origin).into()).collect(),
        }
    }

    #[test]
    fn only_declared_names_expand_and_only_once() {
        let secrets = [secret("a", "{{b}}", &["x", "y"]), secret("b", "2", &["y"])];
        let entry = expand(&secrets, "{{{a}}} {{c}} {{b}} {{a");
        assert_eq!((entry.text.as_str(), entry.origins), ("{{{b}}} {{c}} 2 {{a", Some(vec!["y".into()])));
        assert_eq!(expand(&secrets, "{{c}}").origins, None);
    }

    #[test]
    fn secrets_are_found_encoded_and_cut() {
        let redactor = Redactor::new(&[secret("key", "key \"&é tail", &[])], &["admin".into()]).unwrap();
        for (text, redacted) in [
            ("is KEY \"&é tail.", "is {{key}}."),
            ("?k=key+%22%26%C3%A9+tail&j=key%20%22%26%C3%A9%20tail", "?k={{key}}&j={{key}}"),
            ("\"key \\\"&é tail\" and key \"&…", "\"{{key}}\" and {{key}}…"),
            ("{{key}}", "{{key}}"),
            ("?k=key+%22&%c3%a9+tail&next=key%2520%2522%2526%25C3%25A9%2520tail", "?k={{key}}&next={{key}}"),
            ("admin at /admin/?pw=admin&role=administrator", "admin at /admin/?pw=***&role=administrator"),
        ] {
            let mut text = text.to_owned();
            redactor.redact(&mut text);
            assert_eq!(text, redacted);
        }
    }
}
