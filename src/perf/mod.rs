//! `perf_diff`: measurements of a page as data, and what two of them say.

mod resources;
#[cfg(test)]
mod tests;
mod traffic;
mod verdict;

use std::collections::VecDeque;

use serde::Deserialize;
pub use traffic::Traffic;
pub use verdict::{compare_action, no_load, unmeasured};

use crate::api::proto::PerfDiff;

const KEPT_LOADS: usize = 32;

/// A page at one moment.
#[derive(Clone, Default)]
pub struct Measurement {
    /// What the document was loaded from, after redirects and without a fragment.
    pub url: String,
    pub is_http_error: bool,
    /// Tells documents apart, and which came later.
    pub committed_at: u64,
    /// The page was given time to draw.
    pub painted: bool,
    /// The page was given time to come to rest.
    pub settled: bool,
    pub vitals: Vitals,
    pub traffic: Traffic,
}

/// It mirrors what src/injected/standalone/vitals.js returns. Times are in milliseconds.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Vitals {
    ttfb: Option<f64>,
    fcp: Option<f64>,
    lcp: Option<f64>,
    /// Tells whether two values of `lcp` are of the same content.
    lcp_area: Option<f64>,
    dom_content_loaded: Option<f64>,
    load: Option<f64>,
    cls: Option<f64>,
    inp: Option<f64>,
}

/// The last load of each of a session's latest URLs, oldest first.
#[derive(Default)]
pub struct Loads(VecDeque<Measurement>);

impl Loads {
    pub fn shrink(&mut self) {
        self.0.shrink_to_fit();
    }

    /// Compares a load with the last of its URL, and keeps it for the next.
    pub fn compare(&mut self, load: Measurement) -> PerfDiff {
        // An error page is quick and small, and no improvement on the page that it stands in for.
        let place = self.0.iter().position(|last| last.url == load.url && last.is_http_error == load.is_http_error);
        let last = place.and_then(|place| self.0.remove(place));
        let diff = verdict::compare_loads(last.as_ref(), &load);
        if self.0.len() == KEPT_LOADS {
            self.0.pop_front();
        }
        // A load that was not waited for says less than the one before it.
        self.0.push_back(last.filter(|last| last.vitals.load.is_some() && load.vitals.load.is_none()).unwrap_or(load));
        diff
    }
}
