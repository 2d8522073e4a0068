//! Runs a target with bolero: on fixed edits of its seeds in `cargo test`, and under libFuzzer in `make fuzz`.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::path::Path;

use bolero::ValueGenerator;

/// Short seeds are edited several times over, with other words, to reach this many places.
const MIN_PLACES: usize = 500;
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
    "null",
    "[]",
    "{}",
    "4294967296",
    "18446744073709551616",
];

/// `check` asserts the target's properties, and returns whether the parser accepted the input.
pub fn run(seeds: &[&str], words: &[&str], check: impl Fn(&[u8]) -> bool + RefUnwindSafe) {
    for seed in seeds {
        assert!(check(seed.as_bytes()), "the seed is refused: {seed}");
    }
    let words = [words, AWKWARD].concat();
    if let Some(folder) = std::env::var_os("FUZZ_DIR") {
        write_corpus(Path::new(&folder), seeds, &words);
        bolero::check!().for_each(|input: &[u8]| _ = check(input));
    } else {
        // The random mode of bolero takes no seed, so only the exhaustive one is repeatable.
        let inputs = edited(seeds, &words);
        let each_input = (0..inputs.len()).map_gen(|index| inputs[index].clone());
        bolero::check!().with_generator(each_input).exhaustive().for_each(|input| _ = check(input.as_bytes()));
    }
}

/// A number that depends only on the input, so that the input alone repeats a failure.
pub fn pick(input: &[u8], range: Range<usize>) -> usize {
    let mut hasher = DefaultHasher::new();
    hasher.write(input);
    range.start + hasher.finish() as usize % range.len()
}

/// The seeds with each of their words and signs in turn cut off, removed, repeated, replaced or added to.
fn edited(seeds: &[&str], words: &[&str]) -> Vec<String> {
    let places: Vec<_> = seeds.iter().flat_map(|seed| places(seed)).collect();
    let edits = |number: usize| {
        let (before, token, after) = places[number % places.len()];
        let word = words[pick(&number.to_le_bytes(), 0..words.len())];
        let middles = [String::new(), token.repeat(1 << (number % 10 + 1)), word.into(), format!("{word}{token}")];
        middles.map(|middle| format!("{before}{middle}{after}")).into_iter().chain([before.into()])
    };
    (0..places.len().max(MIN_PLACES)).flat_map(edits).collect()
}

/// Each word or sign of a seed, between what comes before and after it.
fn places(seed: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (before, rest) = seed.split_at(start);
        let word_length = rest.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(rest.len());
        let (token, after) = rest.split_at(word_length.max(rest.chars().next()?.len_utf8()));
        start += token.len();
        Some((before, token, after))
    })
}

/// Writes the seeds and the dictionary where scripts/fuzz.sh tells libFuzzer to read them.
fn write_corpus(folder: &Path, seeds: &[&str], words: &[&str]) {
    fs::create_dir_all(folder.join("corpus")).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(folder.join(format!("corpus/seed-{number}")), seed).unwrap();
    }
    let escaped = |word: &str| word.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    let lines: String = words.iter().map(|word| format!("\"{}\"\n", escaped(word))).collect();
    fs::write(folder.join("dictionary"), lines).unwrap();
}
