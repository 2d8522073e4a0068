//! `perf_diff` from real pages. How verdicts follow from figures is tested in src/perf/.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use crate::support::*;

const SLOW_BUTTON: &str = "<button onclick='for (const end = performance.now() + 300; performance.now() < end;); this.append(`!`)'>Slow</button>";

fn analyze(page: &Page, action: &str, mut parameters: Value) -> Value {
    parameters["analyze"] = true.into();
    page.act(action, parameters)["perf_diff"].take()
}

fn refresh(page: &Page) -> Value {
    page.act("refresh", json!({}))["perf_diff"].take()
}

#[track_caller]
fn after(diff: &Value, metric: &str) -> f64 {
    diff["metrics"][metric]["after"].as_f64().unwrap_or_else(|| panic!("no {metric} in {diff}"))
}

fn script(bytes: usize) -> String {
    format!("//{}", "x".repeat(bytes - 2))
}

#[test]
fn a_load_is_compared_with_the_last_that_ended_at_its_url() {
    let site = Site::new().page("/", "Home").page("/other", "Other").reply("/old", Reply::redirect("/#top"));
    let page = Page::blank(site);
    let first = page.go("/")["perf_diff"].take();
    assert_eq!(json!([first["verdict"], first["metrics"]["ttfb"]["before"]]), json!(["baseline", null]));
    assert!(0.0 < after(&first, "ttfb") && after(&first, "ttfb") <= after(&first, "load"), "{first}");
    assert_eq!(page.go("/other")["perf_diff"]["verdict"], "baseline");
    let again = page.go("/old")["perf_diff"].take();
    assert_eq!(again["metrics"]["ttfb"]["before"], first["metrics"]["ttfb"]["after"]);
    assert_eq!([after(&first, "requests"), after(&again, "requests")], [1.0, 2.0]);
}

#[test]
fn a_slower_server_is_a_regression_of_ttfb() {
    let delay = Arc::new(AtomicU64::new(0));
    let servers_delay = delay.clone();
    let page = Page::blank(Site::new().route("/", move |_| {
        std::thread::sleep(Duration::from_millis(servers_delay.load(SeqCst)));
        Reply::html("")
    }));
    // On top of the first load's own time, which a busy machine stretches.
    delay.store(300 + after(&page.go("/")["perf_diff"], "load") as u64, SeqCst);
    let diff = refresh(&page);
    assert_eq!(diff["verdict"], "regressed", "{diff}");
    assert_contains(&diff["summary"], "regressed: ttfb ");
}

#[test]
fn resources_are_added_removed_and_resized() {
    let html = |sources: [&str; 3]| sources.map(|source| format!("<script src={source}></script>")).concat();
    let sized = |bytes| Reply::of("text/javascript", script(bytes));
    let site = Site::new().page("/", &html(["/same?v=1", "/gone", "$OTHER/grows"]));
    let page = Page::open(site.reply("/same", sized(5000)).reply("/gone", sized(300)).reply("/grows", sized(2000)));
    page.site.replace("/", Reply::html(&html(["/same?v=2", "/new", "$OTHER/grows"])));
    page.site.replace("/new", sized(400));
    page.site.replace("/grows", sized(90_000));
    let diff = refresh(&page);
    let change =
        |url, before, after| json!([{"url": url, "type": "script", "before_bytes": before, "after_bytes": after}]);
    let expected = json!({
        "added": change(page.site.url("/new"), 0, 400),
        "removed": change(page.site.url("/gone"), 300, 0),
        "resized": change(page.site.other_url("/grows"), 2000, 90_000),
        "omitted": 0,
    });
    assert_eq!((&diff["resources"], &diff["metrics"]["transfer_kb"]["regressed"]), (&expected, &json!(true)));
}

#[test]
fn a_resource_from_the_cache_has_not_changed() {
    let site = Site::new().page("/", "<script src=/app.js></script>");
    let page = Page::open(site.reply("/app.js", Reply::of("text/javascript", script(90_000)).cacheable()));
    let diff = refresh(&page);
    assert!(after(&diff, "transfer_kb") < 10.0, "{diff}");
    assert_eq!(diff["resources"], json!({"added": [], "removed": [], "resized": [], "omitted": 0}));
    assert_contains(&diff["summary"], "transfer_kb (same content)");
}

#[test]
fn other_actions_carry_one_only_with_analyze() {
    let page = Page::with("<button onclick='fetch(`/`).then(reply => reply.text())'>More</button>");
    assert_eq!(page.act("click", json!({"selector": "button", "settle": true}))["perf_diff"], json!(null));
    let diff = analyze(&page, "click", json!({"selector": "button", "settle": true}));
    assert_eq!(json!([diff["metrics"]["requests"]["before"], diff["metrics"]["requests"]["after"]]), json!([2, 3]));
    assert_eq!(column(&diff["resources"]["added"], "url"), json!([page.site.url("/")]));
    assert_eq!(analyze(&page, "get_text", json!({"selector": "button"}))["metrics"]["requests"]["delta"], 0);
}

#[test]
fn a_slow_click_is_a_regression_of_inp() {
    let page = Page::with(SLOW_BUTTON);
    let diff = analyze(&page, "click", json!({"selector": "button"}));
    assert!(after(&diff, "inp") >= 296.0, "{diff}");
    assert_eq!(diff["metrics"]["inp"]["regressed"], true);
}

#[test]
fn an_action_that_loads_a_page_is_compared_as_a_load() {
    let links = "<a id=same href=/>Again</a> <a id=popup href=/new target=_blank>New</a>";
    let page = Page::blank(Site::new().page("/", links).page("/new", "New"));
    let first = page.go("/")["perf_diff"].take();
    let again = analyze(&page, "click", json!({"selector": "#same"}));
    assert_eq!(again["metrics"]["load"]["before"], first["metrics"]["load"]["after"]);
    let popup = analyze(&page, "click", json!({"selector": "#popup"}));
    assert_eq!(popup["summary"], "baseline: the first measured load of this URL");
}

#[test]
fn a_load_that_is_under_way_has_only_what_is_known() {
    let page = Page::blank(Site::new().page("/", "<img src=/gate>"));
    let diff = analyze(&page, "navigate", json!({"url": page.site.url("/"), "wait_until": "commit"}));
    assert_eq!(
        json!([diff["verdict"], diff["metrics"]["load"], diff["metrics"]["requests"]]),
        json!(["baseline", null, null])
    );
}

#[test]
fn a_move_within_the_document_is_no_load() {
    let page = Page::with("Home");
    assert_eq!(page.go("/#part")["perf_diff"]["summary"], "unchanged: no new page was loaded");
}

#[test]
fn a_page_that_did_not_load_is_not_measured() {
    let page = Page::open(Site::new().page("/", "<a href=/mute>Go</a>").reply("/mute", Reply::hang_up()));
    let diff = analyze(&page, "click", json!({"selector": "a"}));
    assert_eq!(diff["metrics"], json!({}));
    assert_contains(&diff["summary"], "nothing was measured");
}

#[test]
fn a_batch_passes_analyze_to_its_steps() {
    let page = Page::with("<p>Text");
    let reply = page.act("batch", json!({"analyze": true, "steps": [{"action": "hover", "selector": "p"}]}));
    assert_eq!(reply["results"][0]["perf_diff"]["analyzed"], true);
}

#[test]
fn a_resources_url_shows_no_secret() {
    let site = Site::new().page("/", "<input oninput='fetch(`/?key=${value}`)'>");
    let secrets = json!([{"name": "key", "value": "tr0ub4dor", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    let diff = analyze(&page, "fill", json!({"selector": "input", "text": "{{key}}", "settle": true}));
    assert_eq!(diff["resources"]["added"][0]["url"], page.site.url("/?key={{key}}"));
}

#[test]
fn text_tells_of_performance_only_when_asked() {
    let page = Page::with("Home");
    let shell = Shell::new(page.daemon.clone());
    let run = |flags: &[&str]| Ran::of(shell.browserd().args(["--session", &page.id, "refresh"]).args(flags)).ok();
    assert_eq!(run(&[]), format!("loaded {}", page.site.url("/")));
    assert_contains(run(&["--analyze"]), "requests 1, transfer_kb 0.");
}

#[test]
#[ignore = "needs node_modules: make check-vitals"]
fn the_vitals_agree_with_web_vitals() {
    let library = concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules/web-vitals/dist/web-vitals.iife.js");
    let html = format!(
        "<script src=/web-vitals.js></script><script>
           var theirs = {{}}, shifts = 0;
           for (const name of ['TTFB', 'FCP', 'LCP', 'CLS', 'INP']) webVitals['on' + name](
             metric => theirs[name.toLowerCase()] = metric.value, {{reportAllChanges: true, durationThreshold: 16}});
           new PerformanceObserver(list => shifts += list.getEntries().length).observe({{type: 'layout-shift'}});
         </script><div id=banner></div><h1>News</h1><p>{}</p>{SLOW_BUTTON}<img id=hero>",
        "Words to push about. ".repeat(20)
    );
    let site = Site::new()
        .page("/", &html)
        .reply("/web-vitals.js", Reply::of("text/javascript", std::fs::read(library).unwrap()));
    // Chrome passes over an image with too few bytes for its area, and a screenshot of text has enough.
    let picture = Page::with(&"Some text to take a picture of. ".repeat(300)).act("screenshot", json!({}));
    let page = Page::open(site.reply("/hero.png", Reply::of("image/png", bytes(&picture["image"]))));
    let check = |names: &[&str]| {
        let (ours, theirs) = (analyze(&page, "get_text", json!({"selector": "h1"})), page.js("theirs"));
        for name in names {
            let rounding = if *name == "cls" { 0.0001 } else { 0.1 };
            let apart = (after(&ours, name) - theirs[name].as_f64().unwrap()).abs();
            assert!(apart <= rounding, "{name}: {ours} against {theirs}");
        }
        ours
    };
    page.wait_for_js("theirs.lcp && theirs.fcp && theirs.ttfb");
    let text_only = check(&["ttfb", "fcp", "lcp"]);

    // Two shifts in a row, and after a pause a smaller one, which must not add to them.
    for (step, height) in [(1, 100), (2, 250), (3, 280)] {
        if step == 3 {
            page.js("new Promise(resolve => setTimeout(resolve, 1100))");
        }
        page.js(&format!("banner.style.height = '{height}px'"));
        page.wait_for_js(&format!("shifts >= {step}"));
    }
    page.js("theirs.lcp = 0; hero.src = '/hero.png'");
    page.wait_for_js("theirs.lcp");
    let with_image = check(&["lcp", "cls"]);
    assert!(after(&with_image, "cls") > 0.0 && after(&with_image, "lcp") > after(&text_only, "lcp") + 1000.0);

    page.click("button");
    page.wait_for_js("theirs.inp >= 296");
    check(&["ttfb", "fcp", "lcp", "cls", "inp"]);
}
