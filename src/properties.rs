//! What the property tests share.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Tries the same cases on every run, and writes no file.
pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// A text that joins so many of these pieces.
pub fn text_of(pieces: &'static [&'static str], count: Range<usize>) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), count).prop_map(|pieces| pieces.concat())
}
