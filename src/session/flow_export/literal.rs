//! Writes values as JavaScript. Text is only ever a string literal, and a secret only ever an argument.

use serde_json::Value;

use super::Record;
use crate::logins::{Named, is_login_name, named_in};
use crate::secrets::Redactor;

/// Headers that hold logins, beside those that are known by their names everywhere.
const LOGIN_HEADERS: &[&str] = &["cookie", "xsrf", "csrf"];

pub struct Literals<'a> {
    pub redactor: Option<&'a Redactor>,
    pub secret_names: &'a [String],
    /// The argument for a password in a URL's query.
    pub query_password: &'static str,
    /// Those written so far.
    pub arguments: Vec<String>,
    /// Each login so far, with its argument.
    pub logins: Vec<(String, String)>,
    /// Whether the step's body goes to a server. That of a mock holds no real login.
    pub is_sent: bool,
}

impl Literals<'_> {
    pub fn argument(&mut self, name: &str) -> String {
        if !self.arguments.iter().any(|known| known == name) {
            self.arguments.push(name.into());
        }
        let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        if is_identifier { format!("args.{name}") } else { format!("args[{}]", string(name)) }
    }

    /// Two logins of one name are two arguments.
    fn login(&mut self, name: &str, value: &str) -> String {
        let known = self.logins.iter().find(|(known, _)| known == value).map(|(_, argument)| argument.clone());
        let name = name.to_lowercase().replace('-', "_");
        let is_free = |name: &String| !(self.arguments.contains(name) || self.secret_names.contains(name));
        // The plain name is for a typed password.
        let name = if name == "password" { "sent_password".into() } else { name };
        let names = (1..).map(|number| if number == 1 { name.clone() } else { format!("{name}_{number}") });
        let argument = known.unwrap_or_else(|| names.into_iter().find(is_free).expect("numbers do not end"));
        self.logins.push((value.into(), argument.clone()));
        self.argument(&argument)
    }

    pub fn has_secret(&self, text: &str) -> bool {
        let text = self.redacted(text);
        self.secret_names.iter().any(|name| text.contains(&format!("{{{{{name}}}}}")))
    }

    /// The value of a request's field.
    pub fn value(&mut self, field: &str, value: &Value) -> String {
        match value {
            Value::String(text) if field == "data" => string(text),
            Value::String(text) if field == "url" || (field == "body" && self.is_sent) => self.with_logins(text, field),
            Value::String(text) => self.text(text, false),
            Value::Object(entries) => {
                // A plain key of this name would set the object's prototype.
                let key = |key: &str| if key == "__proto__" { format!("[{}]", string(key)) } else { string(key) };
                object(
                    &entries
                        .iter()
                        .map(|(name, item)| (key(name), self.inner_value(field, name, item)))
                        .collect::<Vec<_>>(),
                )
            }
            Value::Array(items) => {
                format!("[{}]", items.iter().map(|item| self.value(field, item)).collect::<Vec<_>>().join(", "))
            }
            Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
            other => other.to_string(),
        }
    }

    /// `None` if it says nothing. A secret or a password in it becomes `*`, which fits any.
    pub fn record(&self, record: &Record) -> Option<String> {
        self.recorded(&serde_json::to_value(record).expect("it is plain data"))
    }

    fn recorded(&self, value: &Value) -> Option<String> {
        match value {
            Value::String(text) if !text.is_empty() => {
                let mut text = text.clone();
                self.redactor.inspect(|redactor| redactor.redact_log(&mut text));
                let names = self.secret_names.iter().map(|name| format!("{{{{{name}}}}}"));
                Some(string(&names.chain(["***".into()]).fold(text, |text, mark| text.replace(&mark, "*"))))
            }
            Value::Bool(true) => Some("true".into()),
            Value::Object(fields) => {
                let fields: Vec<_> =
                    fields.iter().filter_map(|(key, value)| Some((key.clone(), self.recorded(value)?))).collect();
                (!fields.is_empty()).then(|| object(&fields))
            }
            _ => None,
        }
    }

    fn inner_value(&mut self, field: &str, key: &str, value: &Value) -> String {
        let is_header = field == "request_headers" || (field == "headers" && self.is_sent);
        let is_sent_json = field == "json" && self.is_sent;
        let is_login = (is_header && LOGIN_HEADERS.iter().any(|word| key.to_lowercase().contains(word)))
            || ((is_header || is_sent_json) && is_login_name(key));
        match value {
            Value::String(text) if is_login && !text.is_empty() && !self.has_secret(text) => self.login(key, text),
            // The keys of a caller's own JSON mean nothing else to us.
            _ => self.value(if is_sent_json { field } else { "" }, value),
        }
    }

    fn with_logins(&mut self, text: &str, field: &str) -> String {
        let (text, mut pieces, mut copied) = (self.redacted(text), Vec::new(), 0);
        for Named { name, place, is_json } in named_in(&text) {
            let value = &text[place.clone()];
            // Stars alone are a typed password's mask, or a route's pattern.
            if !(value.trim_matches('*').is_empty() || self.has_secret(value)) {
                pieces.push(self.text(&text[copied..place.start], field == "url"));
                let argument = self.login(name, value);
                pieces.push(match is_json {
                    true => format!("JSON.stringify({argument}).slice(1, -1)"),
                    false => format!("encodeURIComponent({argument})"),
                });
                copied = place.end;
            }
        }
        pieces.extend((copied < text.len() || copied == 0).then(|| self.text(&text[copied..], field == "url")));
        pieces.join(" + ")
    }

    fn text(&mut self, text: &str, is_url: bool) -> String {
        // Each mark, what stays before and after it, and its argument.
        let mut marks: Vec<_> =
            self.secret_names.iter().map(|name| (format!("{{{{{name}}}}}"), "", "", name.as_str())).collect();
        if is_url {
            marks.extend([("=***".into(), "=", "", self.query_password), (":***@".into(), ":", "@", "url_password")]);
        }
        let text = self.redacted(text);
        let (mut pieces, mut plain, mut rest) = (Vec::new(), String::new(), text.as_str());
        while let Some(next) = rest.chars().next() {
            let Some((mark, before, after, name)) = marks.iter().find(|(mark, ..)| rest.starts_with(mark)) else {
                plain.push(next);
                rest = &rest[next.len_utf8()..];
                continue;
            };
            let is_whole = mark.len() == text.len();
            plain += before;
            pieces.extend((!plain.is_empty()).then(|| string(&plain)));
            let argument = self.argument(name);
            pieces.push(if is_url && !is_whole { format!("encodeURIComponent({argument})") } else { argument });
            (plain, rest) = ((*after).into(), &rest[mark.len()..]);
        }
        pieces.extend((!plain.is_empty() || pieces.is_empty()).then(|| string(&plain)));
        pieces.join(" + ")
    }

    fn redacted(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.redactor.inspect(|redactor| redactor.redact(&mut text));
        text
    }
}

/// In single quotes where that spares a selector its backslashes.
pub fn string(text: &str) -> String {
    let json = Value::from(text).to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029");
    if text.contains('"') && !text.contains(['\'', '\\']) {
        return format!("'{}'", json[1..json.len() - 1].replace("\\\"", "\""));
    }
    json
}

pub fn object(fields: &[(String, String)]) -> String {
    format!("{{{}}}", fields.iter().map(|(key, value)| format!("{key}: {value}")).collect::<Vec<_>>().join(", "))
}
