//! What a script writes to its console. The newest lines are kept, since they lead up to a failure.

use std::collections::VecDeque;

use crate::limits;
use crate::words::{count, shorten};

#[derive(Default)]
pub struct Log {
    lines: VecDeque<String>,
    bytes: usize,
    dropped: usize,
}

impl Log {
    pub fn push(&mut self, line: &str) {
        let line = shorten(line, limits::LOG_LINE_CHARACTERS);
        self.bytes += line.len();
        self.lines.push_back(line);
        while self.bytes > limits::LOG_BYTES || self.lines.len() > limits::LOG_LINES {
            self.bytes -= self.lines.pop_front().map_or(0, |oldest| oldest.len());
            self.dropped += 1;
        }
    }

    pub fn into_lines(self) -> Vec<String> {
        let note = (self.dropped > 0).then(|| format!("[{} left out]", count(self.dropped, "earlier line")));
        note.into_iter().chain(self.lines).collect()
    }
}
