//! Tells the requests that a page repeats by itself from those that an action begins.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::Instant;

use crate::page::model::Tick;

/// A request that has been made this often, with no action in between, polls.
const LEAST_REPEATS: u32 = 3;
/// Several parts of a page may ask for the same thing at once.
const SHORTEST_GAP: Duration = Duration::from_millis(10);
const LONGEST_GAP: Duration = Duration::from_secs(2);
/// A number this long is a time or a random one, which keeps a poll out of the cache.
const STAMP_DIGITS: usize = 10;
const MAX_SERIES: usize = 200;

#[derive(Default)]
pub(super) struct Polls(HashMap<u64, Series>);

struct Series {
    length: u32,
    last: (Instant, Tick),
}

impl Polls {
    /// Notes a request, and tells whether it polls.
    pub(super) fn note(&mut self, request: [&str; 3], tick: Tick, action_began: Tick) -> bool {
        let now = Instant::now();
        self.0.retain(|_, series| now - series.last.0 < LONGEST_GAP);
        let mut hasher = DefaultHasher::new();
        let words = request.iter().flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric()));
        let is_stamp = |word: &&str| word.len() >= STAMP_DIGITS && word.bytes().all(|byte| byte.is_ascii_digit());
        words.filter(|word| !is_stamp(word)).for_each(|word| word.hash(&mut hasher));
        let key = hasher.finish();
        let length = match self.0.get(&key) {
            Some(Series { length, last: (_, last) }) if *length < LEAST_REPEATS && *last < action_began => 1,
            Some(Series { length, last: (last, _) }) => length.saturating_add((now - *last >= SHORTEST_GAP).into()),
            None if self.0.len() >= MAX_SERIES => return false,
            None => 1,
        };
        self.0.insert(key, Series { length, last: (now, tick) });
        length >= LEAST_REPEATS
    }
}
