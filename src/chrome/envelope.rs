//! Reads the ends of Chrome's messages and leaves their middle alone. Chrome writes a reply's id or an event's method
//! first, and the DevTools session last.

const SESSION_NAME: &[u8] = b",\"sessionId\":\"";
const SESSION_DIGITS: usize = 32;
/// The bytes from the comma before the session to the end of the message.
const SESSION_BYTES: usize = SESSION_NAME.len() + SESSION_DIGITS + "\"}".len();

/// A reply's id, and the place at which the message goes on after it.
pub fn id(message: &[u8]) -> Option<(u64, usize)> {
    let after_name = message.strip_prefix(b"{\"id\":")?;
    let digits = after_name.split(|byte| !byte.is_ascii_digit()).next()?;
    Some((str::from_utf8(digits).ok()?.parse().ok()?, message.len() - after_name.len() + digits.len()))
}

pub fn method(message: &str) -> Option<&str> {
    Some(message.strip_prefix("{\"method\":\"")?.split_once('"')?.0)
}

pub fn session(message: &[u8]) -> Option<&str> {
    let end = message.last_chunk::<SESSION_BYTES>()?;
    let digits = end.strip_prefix(SESSION_NAME)?.strip_suffix(b"\"}")?;
    str::from_utf8(digits).ok().filter(|_| digits.iter().all(u8::is_ascii_hexdigit))
}

/// Takes the session off a message that names one.
pub fn remove_session(message: &mut String) {
    if session(message.as_bytes()).is_some() {
        message.truncate(message.len() - SESSION_BYTES);
        message.push('}');
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::properties::config;

    #[test]
    fn no_content_passes_for_the_envelope() {
        let (own, other) = ("A".repeat(SESSION_DIGITS), "B".repeat(SESSION_DIGITS));
        let pieces = vec![",".to_owned(), "\"".into(), "sessionId".into(), ":".into(), "}".into(), "\\".into(), other];
        let text = prop::collection::vec(prop::sample::select(pieces), 0..12).prop_map(|pieces| pieces.concat());
        proptest!(config(2_000), |(number: u32, text in text, is_nested: bool, has_session: bool)| {
            let result = if is_nested { json!({"a": 1, "sessionId": text}) } else { Value::from(text) };
            let bare = json!({"id": number, "result": result});
            let mut whole = bare.clone();
            if has_session {
                whole["sessionId"] = own.as_str().into();
            }
            let mut message = whole.to_string();
            prop_assert_eq!(session(message.as_bytes()), has_session.then_some(own.as_str()));
            prop_assert_eq!(id(message.as_bytes()).map(|(id, _)| id), Some(number.into()));
            remove_session(&mut message);
            prop_assert_eq!(message, bare.to_string());
        });
    }
}
