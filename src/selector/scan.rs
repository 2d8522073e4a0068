//! Tells what stands outside quotes and brackets. One that is never closed is ordinary text, as in
//! `text=Don't` or `text=:(`.

/// Splits at each separator that stands outside quotes and brackets.
pub fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for index in bare_positions(text) {
        if index >= start && text.as_bytes()[index..].starts_with(separator.as_bytes()) {
            pieces.push(&text[start..index]);
            start = index + separator.len();
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// The byte positions outside quotes, brackets and escapes.
pub fn bare_positions(text: &str) -> Vec<usize> {
    let bytes = text.as_bytes();
    let mut bare = Vec::new();
    // Each open bracket's closer, and how many positions were bare before it.
    let mut open: Vec<(u8, usize)> = Vec::new();
    let mut index = 0;
    while index < bytes.len() {
        let in_word = index > 0 && (bytes[index - 1].is_ascii_alphanumeric() || !bytes[index - 1].is_ascii());
        match bytes[index] {
            b'\\' => index += 1,
            b'"' | b'\'' if !in_word => index += quote_end(&bytes[index..]).unwrap_or(0),
            b'(' => open.push((b')', bare.len())),
            b'[' => open.push((b']', bare.len())),
            byte => match open.pop_if(|(closer, _)| *closer == byte) {
                Some((_, before)) => bare.truncate(before),
                None => bare.push(index),
            },
        }
        index += 1;
    }
    bare
}

/// What is inside, if all of the text is one quotation.
pub fn quoted(text: &str) -> Option<&str> {
    let whole = text.starts_with(['"', '\'']) && quote_end(text.as_bytes()) == Some(text.len() - 1);
    whole.then(|| &text[1..text.len() - 1])
}

/// The inside of a leading `[…]`, and the rest.
pub fn bracketed(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('[')?;
    let end = bare_positions(inner).into_iter().find(|index| inner.as_bytes()[*index] == b']')?;
    Some((&inner[..end], &inner[end + 1..]))
}

/// Where the quotation that opens `bytes` closes.
fn quote_end(bytes: &[u8]) -> Option<usize> {
    let mut index = 1;
    while *bytes.get(index)? != bytes[0] {
        index += if bytes[index] == b'\\' { 2 } else { 1 };
    }
    Some(index)
}
