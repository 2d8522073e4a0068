//! Rates the metrics, tells a change from noise, and says what moved.

use super::Measurement;
use super::resources::{self, Cache, Difference};
use super::traffic::View;
use crate::api::proto::{PerfDiff, PerfMetric};

struct Metric {
    name: &'static str,
    unit: &'static str,
    decimals: i32,
    /// A change is noise unless it exceeds both this amount and this share of the lower value.
    band: (f64, f64),
    /// The highest values that are good, and that are not poor.
    ratings: Option<(f64, f64)>,
    read: fn(&Measurement, &View) -> Option<f64>,
}

/// A busy machine delays the page's own work more than it does the server's answer.
const RENDERING_BAND: (f64, f64) = (250.0, 0.2);

/// docs/perf-diff.md states these figures.
#[rustfmt::skip]
const METRICS: [Metric; 9] = [
    Metric { name: "ttfb", unit: "ms", decimals: 1, band: (150.0, 0.1), ratings: Some((800.0, 1800.0)), read: |page, _| page.vitals.ttfb },
    Metric { name: "fcp", unit: "ms", decimals: 1, band: RENDERING_BAND, ratings: Some((1800.0, 3000.0)), read: |page, _| page.vitals.fcp },
    Metric { name: "lcp", unit: "ms", decimals: 1, band: RENDERING_BAND, ratings: Some((2500.0, 4000.0)), read: |page, _| page.vitals.lcp },
    Metric { name: "dom_content_loaded", unit: "ms", decimals: 1, band: RENDERING_BAND, ratings: None, read: |page, _| page.vitals.dom_content_loaded },
    Metric { name: "load", unit: "ms", decimals: 1, band: RENDERING_BAND, ratings: None, read: |page, _| page.vitals.load },
    Metric { name: "cls", unit: "score", decimals: 4, band: (0.02, 0.1), ratings: Some((0.1, 0.25)), read: |page, _| page.vitals.cls },
    Metric { name: "inp", unit: "ms", decimals: 0, band: (100.0, 0.2), ratings: Some((200.0, 500.0)), read: |page, _| page.vitals.inp },
    Metric { name: "transfer_kb", unit: "kb", decimals: 1, band: (10.0, 0.1), ratings: None, read: |page, view| page.vitals.load.map(|_| view.bytes as f64 / 1000.0) },
    Metric { name: "requests", unit: "count", decimals: 0, band: (2.0, 0.1), ratings: None, read: |page, view| page.vitals.load.map(|_| view.requests as f64) },
];

/// Why a metric's change, by that much, says nothing about the page.
type Excuse<'a> = &'a dyn Fn(&Metric, f64) -> Option<&'static str>;

pub fn compare_loads(before: Option<&Measurement>, after: &Measurement) -> PerfDiff {
    let Some(before) = before else { return alone(after, "baseline", "the first measured load of this URL") };
    // Without a wait, it is chance how many of the requests after the load event have begun.
    let all = before.settled && after.settled;
    let (old, new) = (before.traffic.view(all), after.traffic.view(all));
    let both_loaded = before.vitals.load.is_some() && after.vitals.load.is_some();
    let Difference { changes, growth, document, any } = resources::between_loads(&old, &new);
    let both_painted = before.painted && after.painted;
    let excuse = |metric: &Metric, delta: f64| {
        let by_cache = |cache: Cache| if delta > 0.0 { cache.only_before } else { cache.only_after };
        match metric.name {
            "ttfb" => by_cache(document).then_some("the cache"),
            "cls" => (!both_painted).then_some("not final without analyze"),
            "lcp" if !both_painted && before.vitals.lcp_area != after.vitals.lcp_area => {
                Some("not final without analyze")
            }
            "transfer_kb" => (growth / 1000.0 * delta.signum() <= metric.band.0).then_some("same content"),
            "requests" | "inp" => None,
            _ => by_cache(any).then_some("the cache"),
        }
    };
    let diff = judge(Some((before, &old)), (after, &new), &excuse);
    PerfDiff { resources: Some(if both_loaded { changes } else { Default::default() }), ..diff }
}

/// For an action that left the document in place.
pub fn compare_action(before: &Measurement, after: &Measurement) -> PerfDiff {
    let (old, new) = (before.traffic.view(true), after.traffic.view(true));
    let resources = Some(resources::within_page(&old, &new).changes);
    PerfDiff { resources, ..judge(Some((before, &old)), (after, &new), &|_, _| None) }
}

/// For an action that loaded nothing, on a page that was not measured before it.
pub fn no_load(page: &Measurement, is_same_page: bool) -> PerfDiff {
    if is_same_page {
        alone(page, "unchanged", "no new page was loaded")
    } else {
        alone(page, "baseline", "this page was not measured before the action")
    }
}

pub fn unmeasured() -> PerfDiff {
    alone(
        &Measurement::default(),
        "baseline",
        "nothing was measured, because the page has not loaded or did not answer",
    )
}

fn alone(page: &Measurement, verdict: &str, why: &str) -> PerfDiff {
    let diff = judge(None, (page, &page.traffic.view(page.settled)), &|_, _| None);
    PerfDiff {
        verdict: verdict.into(),
        summary: format!("{verdict}: {why}"),
        resources: Some(Default::default()),
        ..diff
    }
}

fn judge(before: Option<(&Measurement, &View)>, (page, view): (&Measurement, &View), excuse: Excuse) -> PerfDiff {
    let mut diff = PerfDiff::default();
    let (mut worse, mut better, mut excused) = (Vec::new(), Vec::new(), Vec::new());
    for metric in &METRICS {
        let Some(after) = (metric.read)(page, view) else { continue };
        let mut shown = metric.show(before.and_then(|(page, view)| (metric.read)(page, view)), after);
        // A page has no `inp` before its first interaction, which is bad news only if it is slow.
        let slow_first = metric.name == "inp" && shown.before.is_none() && shown.rating != "good" && before.is_some();
        let moved = shown.delta.filter(|delta| metric.exceeds_band(*delta, after)).or(slow_first.then_some(after));
        if let Some(delta) = moved {
            let phrase = metric.phrase(&shown);
            if let Some(excuse) = excuse(metric, delta) {
                excused.push(format!("{} ({excuse})", metric.name));
            } else {
                (shown.regressed, shown.improved) = (delta > 0.0, delta < 0.0);
                if shown.regressed { &mut worse } else { &mut better }.push(phrase);
            }
        }
        diff.metrics.insert(metric.name.into(), shown);
    }
    let (verdict, moved) = match (worse.join(", "), better.join(", ")) {
        (worse, better) if worse.is_empty() && better.is_empty() => ("unchanged", String::new()),
        (worse, better) if better.is_empty() => ("regressed", format!(": {worse}")),
        (worse, better) if worse.is_empty() => ("improved", format!(": {better}")),
        (worse, better) => ("mixed", format!(": worse {worse}; better {better}")),
    };
    let excused = if excused.is_empty() { String::new() } else { format!("; not counted: {}", excused.join(", ")) };
    PerfDiff { verdict: verdict.into(), summary: format!("{verdict}{moved}{excused}"), ..diff }
}

impl Metric {
    fn show(&self, before: Option<f64>, after: f64) -> PerfMetric {
        let (before, after) = (before.map(|before| round(before, self.decimals)), round(after, self.decimals));
        let delta = before.map(|before| round(after - before, self.decimals));
        let rating = self.ratings.map_or("", |(good, tolerable)| match after {
            _ if after <= good => "good",
            _ if after <= tolerable => "needs_improvement",
            _ => "poor",
        });
        PerfMetric {
            before,
            after,
            delta,
            pct: before.filter(|before| *before > 0.0).map(|before| round((after - before) / before * 100.0, 1)),
            unit: self.unit.into(),
            rating: rating.into(),
            ..PerfMetric::default()
        }
    }

    fn exceeds_band(&self, delta: f64, after: f64) -> bool {
        let (amount, share) = self.band;
        delta.abs() > amount.max(share * after.min(after - delta))
    }

    /// Such as `ttfb 12 -> 315 ms`.
    fn phrase(&self, shown: &PerfMetric) -> String {
        let (unit, decimals) = if self.unit == "ms" { (" ms", 0) } else { ("", self.decimals) };
        let before = shown.before.map(|before| format!("{} -> ", round(before, decimals))).unwrap_or_default();
        format!("{} {before}{}{unit}", self.name, round(shown.after, decimals))
    }
}

fn round(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale
}
