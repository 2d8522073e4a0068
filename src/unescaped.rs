//! Text without the escapes of URLs, forms, JSON and HTML, in which a value has one spelling however a page wrote it.

use std::ops::Range;

use aho_corasick::AhoCorasick;

const ENTITIES: &[(&str, char)] = &[("lt;", '<'), ("gt;", '>'), ("quot;", '"'), ("apos;", '\'')];
/// How many times over a value may have been escaped.
const DEPTH: usize = 3;

/// It is only for comparing, since it also loses backslashes and takes a plus for a space.
pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// Where each escape ends, here and in the text.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    pub fn of(text: &str) -> Self {
        let (mut bytes, mut ends, mut at) = (Vec::with_capacity(text.len()), Vec::new(), 0);
        let mut is_shifted = false;
        while let Some(&byte) = text.as_bytes().get(at) {
            let (mut buffer, mut size, mut length) = ([byte, 0, 0, 0], 1, 0);
            let mut take = |found: Option<(usize, char)>| {
                found.inspect(|found| (length, size) = (found.0, found.1.encode_utf8(&mut buffer).len()));
            };
            match byte {
                b'&' => take(entity(&text[at + 1..])),
                b'\\' => take(backslash(&text[at + 1..])),
                b'%' => (length, buffer[0]) = percent(&text[at + 1..]).unwrap_or((0, byte)),
                _ => {}
            }
            at += 1 + length;
            is_shifted |= length > 0 || byte == b'\\';
            if buffer[0] != b'\\' {
                let plain = |&byte: &u8| if byte == b'+' || byte.is_ascii_whitespace() { b' ' } else { byte };
                bytes.extend(buffer[..size].iter().map(plain));
                ends.extend(std::mem::take(&mut is_shifted).then_some((bytes.len(), at)));
            }
        }
        Self { bytes, ends }
    }

    /// Where that place is in the text. Backslashes belong to what follows them.
    fn place(&self, at: usize) -> usize {
        let (here, there) = *self.ends[..self.ends.partition_point(|(here, _)| *here <= at)].last().unwrap_or(&(0, 0));
        there + at - here
    }
}

/// Replaces what the finder finds in the unescaped text. `replacement` gets the pattern's number and its place in `text`.
pub fn replace<'a>(
    text: &mut String,
    finder: &AhoCorasick,
    replacement: impl Fn(usize, Range<usize>, &str) -> Option<&'a str>,
) {
    let (unescaped, mut replaced, mut copied) = (Unescaped::of(text), String::new(), 0);
    for found in finder.find_iter(&unescaped.bytes) {
        let (start, end) = (unescaped.place(found.start()).max(copied), unescaped.place(found.end()));
        if text.get(start..end).is_some()
            && let Some(replacement) = replacement(found.pattern().as_usize(), start..end, text)
        {
            replaced.extend([&text[copied..start], replacement]);
            copied = end;
        }
    }
    if copied > 0 {
        *text = replaced + &text[copied..];
    }
}

/// Each of these reads what follows the escape's first character, and gives the length of that and its meaning.
fn percent(rest: &str) -> Option<(usize, u8)> {
    let repeats = (0..DEPTH).take_while(|step| rest.get(2 * step..2 * step + 2) == Some("25")).count();
    (0..=repeats).rev().find_map(|step| Some((2 * step + 2, hexadecimal(rest.get(2 * step..2 * step + 2)?)? as u8)))
}

fn backslash(rest: &str) -> Option<(usize, char)> {
    let unit = |rest: &str| hexadecimal(rest.strip_prefix('u')?.get(..4)?).map(|unit| unit as u16);
    if rest.starts_with(['n', 'r', 't']) {
        return Some((1, ' '));
    }
    let first = unit(rest)?;
    char::from_u32(first.into()).map(|letter| (5, letter)).or_else(|| {
        let second = rest[5..].trim_start_matches('\\');
        Some((rest.len() - second.len() + 5, char::decode_utf16([first, unit(second)?]).next()?.ok()?))
    })
}

fn entity(rest: &str) -> Option<(usize, char)> {
    let repeats = (0..DEPTH).take_while(|step| rest.get(4 * step..4 * step + 4) == Some("amp;")).count();
    let name = &rest[4 * repeats..];
    let named = ENTITIES.iter().find(|(known, _)| name.starts_with(known)).map(|(known, sign)| (known.len(), *sign));
    let numbered = || {
        let end = name.bytes().take(10).position(|byte| byte == b';')?;
        let digits = name[..end].strip_prefix('#')?;
        let number = digits.strip_prefix(['x', 'X']).map_or_else(|| digits.parse().ok(), hexadecimal)?;
        Some((end + 1, char::from_u32(number)?))
    };
    let (length, letter) = named.or_else(numbered).or((repeats > 0).then_some((0, '&')))?;
    Some((4 * repeats + length, letter))
}

fn hexadecimal(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;
    use crate::properties::config;

    fn hidden(mut text: String, value: &str) -> String {
        replace(&mut text, &AhoCorasick::new([Unescaped::of(value).bytes]).unwrap(), |_, _, _| Some("*"));
        text
    }

    #[test]
    fn a_value_is_found_in_each_spelling() {
        for spelling in [
            "a+b!%22%c3%a9%F0%9F%98%80",
            "a%2520b%2521%2522%25C3%25A9😀",
            r#"a b!\\\"\\u00e9\\ud83d\\ude00"#,
            "a b&#33;&amp;quot;&#xE9;😀",
        ] {
            assert_eq!(hidden(format!(r#"%20\"{spelling}\"&lt;"#), "a b!\"é😀").replace('\\', ""), r#"%20"*"&lt;"#);
        }
        assert_eq!(hidden(r#"\"a b\""#.into(), "a b"), r#"\"*\""#);
    }

    proptest! {
        #![proptest_config(config(512))]

        #[test]
        fn a_value_is_found_however_it_is_escaped(middle in "[ab2 +%&;#\"'/\\\\é😀]{0,12}", before in "[ %&\\\\é=]{0,4}") {
            let value = format!("x{middle}y");
            let quoted = |text: &str| serde_json::Value::from(text).to_string();
            let encoded = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
            for spelling in [value.clone(), quoted(&quoted(&value)), encoded(&value), encoded(&quoted(&value))] {
                let text = hidden(format!("{before}{spelling}."), &value);
                prop_assert!(!text.contains(['x', 'y']) && text.ends_with('.'), "{spelling} is {text}");
            }
        }
    }
}
