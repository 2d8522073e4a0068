//! What a reply's `notice` has to tell.

use std::fmt;

/// Later ones are dropped, as the first are the likelier causes.
const MOST: usize = 20;

/// Sentences, each told once.
#[derive(Default)]
pub struct Notices(Vec<String>);

impl Notices {
    pub fn add(&mut self, notice: String) {
        if !notice.is_empty() && self.0.len() < MOST && !self.0.contains(&notice) {
            self.0.push(notice);
        }
    }

    pub fn append(&mut self, others: Self) {
        others.0.into_iter().for_each(|notice| self.add(notice));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Notices {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.join(". "))
    }
}
