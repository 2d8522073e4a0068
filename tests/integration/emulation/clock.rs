//! SetClock.

use crate::support::*;

const TIME: &str = "2031-06-01T12:00:00.000Z";

#[test]
fn a_frozen_date_holds_everywhere_whether_it_is_set_before_the_page_or_after() {
    for is_early in [true, false] {
        let page = Page::blank_with(Site::with_places(), json!({"timezone": "UTC"}));
        if !is_early {
            page.go("/");
            page.assert_everywhere("0", 0);
        }
        assert_eq!(
            page.act("set_clock", json!({"time": "2031-06-01T14:00:00+02:00", "frozen": true}))["time"],
            "2031-06-01T12:00:00Z"
        );
        if is_early {
            page.go("/");
        }
        page.assert_everywhere("new Date().toJSON()", TIME);
        page.assert_everywhere("void setTimeout(() => self.fired = Date.now() % 1e5, 50000)", Value::Null);
        page.act("set_clock", json!({"advance_ms": 60_000}));
        page.assert_everywhere(
            "`${new Date().toJSON()} ${fired - Date.parse('2031-06-01T12:00:00Z') % 1e5}`",
            "2031-06-01T12:01:00.000Z 50000",
        );
    }
}

#[test]
fn every_way_to_ask_for_the_date_agrees() {
    let page = Page::with("");
    page.act("set_clock", json!({"time": TIME, "frozen": true}));
    let script = "class Day extends Date {}
        [new Date(Date.now()).getFullYear(), +Date().split(' ')[3], new Day().getFullYear(), +new Intl.DateTimeFormat('en', {year: 'numeric'}).format(),
         Temporal.Now.plainDateISO().year, new Date(0).getUTCFullYear(), new Day() instanceof Day && new Date().constructor === Date]";
    assert_eq!(page.js(script), json!([2031, 2031, 2031, 2031, 2031, 1970, true]));
    page.js("new Promise(done => setTimeout(done, 20))");
    assert_eq!(page.js("new Date().toJSON()"), TIME);
    page.act("set_clock", json!({"frozen": false}));
    page.wait_for_js(&format!("new Date().toJSON() > '{TIME}' && new Date().getFullYear() == 2031"));
}

#[test]
fn moving_on_fires_the_timers_that_fall_due_in_order_and_keeps_the_others() {
    let page = Page::with(
        "<script>const hour = 3600e3;
        const ticking = setInterval(() => seen.push('tick'), 2 * hour);
        setTimeout(async word => { await 0; seen.push(word); setTimeout(() => seen.push('chained'), 2 * hour) }, hour, 'first');
        clearTimeout(setTimeout(() => seen.push('cleared'), hour));
        const late = setTimeout(() => seen.push('cleared late'), 6 * hour);
        setTimeout(() => { throw new Error('thrown') }, hour);
        setTimeout(() => seen.push('by itself'), 7 * hour + 50)</script>",
    );
    let receipt = page.receipt("set_clock", json!({"advance_ms": 5 * 3_600_000}));
    assert_contains(&receipt["console_errors"][0], "thrown");
    assert_eq!(page.seen(), json!(["first", "tick", "chained", "tick"]));
    page.js("clearTimeout(late); clearInterval(ticking); seen.length = 0");
    page.act("set_clock", json!({"advance_ms": 2 * 3_600_000}));
    page.wait_for_js("seen.length");
    assert_eq!(page.seen(), json!(["by itself"]));
}

#[test]
fn a_year_of_a_fast_interval_ends_and_says_what_it_skipped() {
    let page = Page::with("<script>let year; setInterval(() => year = new Date().getUTCFullYear(), 1000)</script>");
    assert_contains(
        &page.receipt("set_clock", json!({"time": TIME, "advance_ms": 366.0 * 86_400e3}))["summary"],
        "fired only once",
    );
    assert_eq!(page.js("year"), 2032);
}

#[test]
fn a_wrong_time_changes_nothing() {
    let page = Page::with("");
    for wrong in [
        json!({}),
        json!({"time": "tomorrow"}),
        json!({"time": "2031-02-30T00:00:00Z"}),
        json!({"time": TIME, "advance_ms": -1}),
    ] {
        page.call("set_clock", wrong).fails("INVALID_ARGUMENT").with_input("not_sent");
    }
    assert_eq!(page.js("Symbol.for('browserd.clock') in window"), false);
}
