//! Small changes to an input: to its bytes, or to its tree if it is JSON.

use fastrand::Rng;
use serde_json::{Value, json};

const MAX_BYTES: usize = 8000;
const AWKWARD: &[&str] = &[
    "\"",
    "\\",
    "\\u",
    "\\ud83d",
    "\\udc00",
    "\0",
    "\t",
    "\n",
    "\r\n",
    " ",
    ",",
    "[",
    "]",
    "=",
    "é",
    "😀",
    "\u{feff}",
    "-1",
    "0",
    "1e400",
    "NaN",
    "4294967296",
    "18446744073709551616",
];

pub fn mutate(input: &[u8], corpus: &[Vec<u8>], words: &[&str], random: &mut Rng) -> Vec<u8> {
    let other = &corpus[random.usize(..corpus.len())];
    let mut bytes = input.to_vec();
    match serde_json::from_slice::<Value>(input) {
        Ok(mut tree) if (tree.is_object() || tree.is_array()) && random.u8(..4) > 0 => {
            let mut donor = serde_json::from_slice(other).unwrap_or_default();
            for _ in 0..random.usize(1..3) {
                change_node(any_node(&mut tree, random), any_node(&mut donor, random), words, random);
            }
            bytes = tree.to_string().into();
        }
        _ => (0..random.usize(1..4)).for_each(|_| change_bytes(&mut bytes, other, words, random)),
    }
    bytes.truncate(MAX_BYTES);
    bytes
}

fn change_bytes(bytes: &mut Vec<u8>, other: &[u8], words: &[&str], random: &mut Rng) {
    let mut span = |bytes: &[u8]| {
        let start = random.usize(..=bytes.len());
        start..bytes.len().min(start + random.usize(..12))
    };
    let (here, there) = (span(bytes), span(other));
    let (replaced, new) = match random.u8(..12) {
        0 | 1 => (here, Vec::new()),
        2 => (here, vec![random.u8(..)]),
        3 | 4 => (here, other[there].to_vec()),
        5 => (here.clone(), bytes[here].repeat(1 << random.u8(1..10))),
        6 => (here.start..bytes.len(), Vec::new()),
        _ => (here.start..here.start, word(words, random).into()),
    };
    bytes.splice(replaced, new);
}

fn change_node(node: &mut Value, donor: &Value, words: &[&str], random: &mut Rng) {
    match (random.u8(..9), node) {
        (0..3, Value::Object(entries)) => drop(entries.insert(word(words, random).into(), donor.clone())),
        (3..5, Value::Object(entries)) => entries.retain(|_, _| random.u8(..4) > 0),
        (0..3, Value::Array(items)) => items.insert(random.usize(..=items.len()), donor.clone()),
        (0..3, Value::String(text)) => *text += &word(words, random).repeat(1 << random.u8(..10)),
        (0..6, node) => *node = word(words, random).into(),
        (6, node) => *node = donor.clone(),
        (7, node) => (0..random.choice([1, 1, 45, 90]).unwrap()).for_each(|_| *node = vec![node.take()].into()),
        (_, node) => *node = json!([null, true, -1, 0, 2, 0.5, 1e308, u64::MAX, "", [], {}])[random.usize(..11)].take(),
    }
}

fn any_node<'a>(node: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    let children = node.as_array().map(Vec::len).or(node.as_object().map(|entries| entries.len())).unwrap_or(0);
    if children == 0 || random.u8(..7) == 0 {
        return node;
    }
    let index = random.usize(..children);
    match node {
        Value::Object(entries) => any_node(entries.values_mut().nth(index).unwrap(), random),
        list => any_node(&mut list[index], random),
    }
}

fn word<'a>(words: &[&'a str], random: &mut Rng) -> &'a str {
    let list = if random.bool() { words } else { AWKWARD };
    list[random.usize(..list.len())]
}
