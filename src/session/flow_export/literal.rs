//! Writes values as JavaScript. Text is only ever a string literal, and a secret only ever an argument.

use serde_json::Value;

use crate::secrets::Redactor;

/// The values of these headers are logins, and so become arguments.
const LOGIN_KEYS: &[&str] = &["authorization", "cookie", "x-api-key"];

pub struct Literals<'a> {
    pub redactor: Option<&'a Redactor>,
    pub secret_names: &'a [String],
    /// The argument for a password in a URL's query.
    pub query_password: &'static str,
    /// Those written so far.
    pub arguments: Vec<String>,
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

    pub fn has_secret(&self, text: &str) -> bool {
        let text = self.redacted(text);
        self.secret_names.iter().any(|name| text.contains(&format!("{{{{{name}}}}}")))
    }

    /// The value of a request's field.
    pub fn value(&mut self, field: &str, value: &Value) -> String {
        match value {
            Value::String(text) if field == "data" => string(text),
            Value::String(text) if LOGIN_KEYS.contains(&field.to_lowercase().as_str()) && !self.has_secret(text) => {
                self.argument(&field.to_lowercase().replace('-', "_"))
            }
            Value::String(text) => self.text(text, field == "url"),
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

    /// The keys of a caller's own JSON mean nothing to us.
    fn inner_value(&mut self, field: &str, key: &str, value: &Value) -> String {
        self.value(if field.ends_with("headers") { key } else { "" }, value)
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
