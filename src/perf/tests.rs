use super::*;

/// A loaded page. Each request is its URL, its body's size and the bytes transferred.
fn page(ttfb: f64, load: f64, requests: &[(&str, u64, u64)]) -> Measurement {
    let vitals = Vitals { ttfb: Some(ttfb), load: Some(load), ..Vitals::default() };
    let mut page = Measurement { url: "/".into(), vitals, ..Measurement::default() };
    requests.iter().for_each(|request| fetch(&mut page, *request, false));
    page
}

fn fetch(page: &mut Measurement, (url, body, transferred): (&str, u64, u64), after_load: bool) {
    page.traffic.begin(url, url, "Script", after_load);
    page.traffic.receive(url, body);
    page.traffic.end(url, transferred);
}

fn with(vitals: Vitals) -> Measurement {
    Measurement { vitals, ..Measurement::default() }
}

fn reload(before: Measurement, after: Measurement) -> PerfDiff {
    let mut loads = Loads::default();
    assert_eq!(loads.compare(before).verdict, "baseline");
    loads.compare(after)
}

#[test]
fn a_time_moves_only_past_its_band() {
    for (before, after, summary) in [
        ((10.0, 50.0), (160.0, 300.0), "unchanged"),
        ((10.0, 50.0), (310.0, 350.0), "regressed: ttfb 10 -> 310 ms, load 50 -> 350 ms"),
        ((310.0, 350.0), (10.0, 200.0), "improved: ttfb 310 -> 10 ms"),
        ((310.0, 350.0), (10.0, 900.0), "mixed: worse load 350 -> 900 ms; better ttfb 310 -> 10 ms"),
        ((4000.0, 5000.0), (4300.0, 5900.0), "unchanged"),
    ] {
        let diff = reload(page(before.0, before.1, &[]), page(after.0, after.1, &[]));
        assert_eq!((diff.summary.as_str(), summary.starts_with(&diff.verdict)), (summary, true));
    }
}

#[test]
fn a_metric_has_its_change_and_an_unknown_one_is_left_out() {
    let diff = reload(page(400.0, 500.0, &[]), page(100.04, 500.0, &[]));
    let ttfb = &diff.metrics["ttfb"];
    assert_eq!((ttfb.before, ttfb.after, ttfb.delta, ttfb.pct), (Some(400.0), 100.0, Some(-300.0), Some(-75.0)));
    assert_eq!((ttfb.improved, ttfb.regressed, ttfb.unit.as_str()), (true, false, "ms"));
    assert_eq!(diff.metrics["requests"].pct, None);
    assert_eq!(diff.metrics.keys().collect::<Vec<_>>(), ["load", "requests", "transfer_kb", "ttfb"]);
}

#[test]
fn a_rating_includes_its_upper_limit() {
    let limits = [
        ("ttfb", 800.0, 1800.0, 1.0),
        ("fcp", 1800.0, 3000.0, 1.0),
        ("lcp", 2500.0, 4000.0, 1.0),
        ("inp", 200.0, 500.0, 1.0),
        ("cls", 0.1, 0.25, 0.001),
    ];
    for (name, good, poor, step) in limits {
        let ratings = [good, good + step, poor, poor + step].map(|value| {
            let vitals = serde_json::from_value(serde_json::json!({name: value})).unwrap();
            Loads::default().compare(with(vitals)).metrics[name].rating.clone()
        });
        assert_eq!(ratings, ["good", "needs_improvement", "needs_improvement", "poor"], "{name}");
    }
}

#[test]
fn the_cache_excuses_only_what_it_explains() {
    let cold = |ttfb, load| page(ttfb, load, &[("/", 500, 600), ("/app.js", 90_000, 90_100)]);
    let warm = |ttfb, load| page(ttfb, load, &[("/", 500, 600), ("/app.js", 90_000, 0)]);
    let excused = "unchanged; not counted: load (the cache), transfer_kb (same content)";
    assert_eq!(reload(warm(10.0, 50.0), cold(10.0, 900.0)).summary, excused);
    assert_eq!(reload(cold(10.0, 900.0), warm(10.0, 50.0)).summary, excused);
    assert!(reload(cold(10.0, 50.0), warm(10.0, 900.0)).metrics["load"].regressed);
    assert!(reload(warm(10.0, 50.0), cold(310.0, 350.0)).metrics["ttfb"].regressed);
    let cached_document = page(1.0, 50.0, &[("/", 500, 0), ("/app.js", 90_000, 0)]);
    assert_eq!(reload(cached_document, warm(310.0, 350.0)).verdict, "unchanged");
}

#[test]
fn a_changed_query_is_the_same_resource() {
    let before = page(10.0, 50.0, &[("/a?v=1", 5000, 5000), ("/b?id=1", 9000, 9000), ("/b?id=2", 70, 70)]);
    let after = page(10.0, 50.0, &[("/a?v=2", 5200, 5200), ("/b?id=2", 70, 70), ("/b?id=1", 9000, 9000)]);
    assert_eq!(reload(before, after).resources, Some(Default::default()));
}

#[test]
fn requests_after_the_load_event_count_only_between_settled_loads() {
    let (early, mut late) = (page(10.0, 50.0, &[]), page(10.0, 50.0, &[]));
    fetch(&mut late, ("/late", 90_000, 90_000), true);
    late.settled = true;
    assert_eq!(reload(early.clone(), late.clone()).verdict, "unchanged");
    assert_eq!(reload(Measurement { settled: true, ..early }, late).summary, "regressed: transfer_kb 0 -> 90");
}

#[test]
fn paints_that_may_not_be_final_are_not_counted() {
    let text = with(Vitals { lcp: Some(40.0), lcp_area: Some(100.0), cls: Some(0.0), ..Vitals::default() });
    let image = with(Vitals { lcp: Some(900.0), lcp_area: Some(9000.0), cls: Some(0.3), ..Vitals::default() });
    assert_eq!(reload(text.clone(), image.clone()).verdict, "unchanged");
    let painted = |page| Measurement { painted: true, ..page };
    assert_eq!(reload(painted(text), painted(image)).summary, "regressed: lcp 40 -> 900 ms, cls 0 -> 0.3");
}

#[test]
fn a_first_interaction_regresses_only_if_it_is_slow() {
    let first = |inp| compare_action(&Measurement::default(), &with(Vitals { inp: Some(inp), ..Vitals::default() }));
    assert_eq!([first(200.0).summary, first(208.0).summary], ["unchanged", "regressed: inp 208 ms"]);
}

#[test]
fn a_long_lived_page_keeps_its_totals_and_lists_the_largest_new_requests() {
    let mut before = page(10.0, 50.0, &[("/old", 10, 1000); 1500]);
    fetch(&mut before, ("/last", 99, 1000), true);
    let mut after = before.clone();
    (1..=25).for_each(|size| fetch(&mut after, ("/new", size, 1000), true));
    let diff = compare_action(&before, &after);
    assert_eq!([diff.metrics["requests"].after, diff.metrics["transfer_kb"].after], [1526.0; 2]);
    let changes = diff.resources.unwrap();
    assert_eq!((changes.added.len(), changes.added[0].after_bytes, changes.omitted), (20, 25, 5));
}

#[test]
fn an_error_page_and_an_unfinished_load_replace_no_baseline() {
    let mut loads = Loads::default();
    loads.compare(page(400.0, 500.0, &[]));
    assert_eq!(loads.compare(Measurement { is_http_error: true, ..page(1.0, 2.0, &[]) }).verdict, "baseline");
    loads.compare(Measurement { url: "/".into(), ..Measurement::default() });
    assert_eq!(loads.compare(page(400.0, 510.0, &[])).metrics["load"].before, Some(500.0));
}

#[test]
fn the_url_unused_for_longest_is_forgotten() {
    let mut loads = Loads::default();
    let mut load = |number: usize| loads.compare(Measurement { url: number.to_string(), ..Measurement::default() });
    (0..=KEPT_LOADS).for_each(|number| drop(load(number)));
    assert_eq!([load(1).verdict, load(0).verdict], ["unchanged", "baseline"]);
}
