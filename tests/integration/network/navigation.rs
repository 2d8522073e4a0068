//! Loading pages, by the navigation actions and as the result of input.

use crate::support::*;

fn two_pages(first: &str) -> Site {
    Site::new().page("/", first).page("/next", "<title>Next</title><h1>Arrived</h1>")
}

#[test]
fn navigate_follows_redirects_and_reports_where_it_ended() {
    let site = two_pages("").reply("/a", Reply::redirect("$OTHER/b")).reply("/b", Reply::redirect("/next"));
    let page = Page::blank(site);
    let reply = page.go("/a");
    assert_eq!(
        json!([reply["url"], reply["title"], reply["http_status"], reply["receipt"]["navigation"]["loaded"]]),
        json!([page.site.other_url("/next"), "Next", 200, true])
    );
}

#[test]
fn navigate_follows_a_page_that_redirects_itself_while_loading() {
    let page = Page::blank(two_pages("<script>location.replace('$OTHER/next')</script><img src=/gate>"));
    assert_eq!(page.go("/")["title"], "Next");
}

#[test]
fn navigate_takes_urls_as_people_type_them() {
    let page = Page::blank(two_pages(""));
    let navigate = |url: &str| page.act("navigate", json!({"url": url}));
    assert_eq!(navigate(page.site.url("/next").trim_start_matches("http://"))["url"], page.site.url("/next"));
    assert_eq!(navigate("data:text/html,<title>Inline</title>")["title"], "Inline");
    let blank = navigate("about:blank");
    assert_eq!(json!([blank["url"], blank["title"], blank["http_status"]]), json!(["about:blank", "", 0]));
    for wrong in ["", "two words", "http://", "/relative"] {
        page.call("navigate", json!({"url": wrong})).fails("INVALID_ARGUMENT");
    }
}

#[test]
fn an_http_error_page_is_a_success_with_its_status() {
    let site = Site::new().reply("/down", Reply::html("<h1>Oops</h1>").status(503));
    let page =
        Page::blank(site.reply("/empty", Reply::html("").status(200)).reply("/bare", Reply::text("").status(404)));
    let reply = page.go("/down");
    assert_eq!((&reply["http_status"], page.text("h1")), (&json!(503), "Oops".into()));
    assert_contains(&reply["message"], "(HTTP 503)");
    let bare = page.go("/bare");
    assert_eq!((&bare["http_status"], &bare["url"]), (&json!(404), &json!(page.site.url("/bare"))));
}

#[test]
fn a_page_that_cannot_load_fails_with_chromes_reason() {
    let page = Page::blank(two_pages("").reply("/mute", Reply::hang_up()).reply("/loop", Reply::redirect("/loop")));
    for (url, cause) in [
        (page.site.url("/mute"), "ERR_EMPTY_RESPONSE"),
        (page.site.url("/loop"), "ERR_TOO_MANY_REDIRECTS"),
        ("shop.invalid".into(), "ERR_NAME_NOT_RESOLVED"),
    ] {
        page.call("navigate", json!({"url": url})).fails("NAVIGATION_FAILED").saying(cause);
        assert_eq!(page.go("/next")["title"], "Next");
    }
}

#[test]
fn a_204_leaves_the_page_where_it_was() {
    let page = Page::open(two_pages("<a href=/none>Ping</a>").reply("/none", Reply::text("").status(204)));
    page.call("navigate", json!({"url": page.site.url("/none")})).fails("NAVIGATION_FAILED").saying("204");
    let receipt = page.click("text=Ping");
    assert_eq!(receipt["url"], page.site.url("/"));
    assert_contains(&receipt["summary"], "answered 204");
}

#[test]
fn wait_until_returns_at_the_stage_asked_for() {
    let site = Site::new().reply("/stream", Reply::html("<h1>Head</h1>").unfinished()).page("/", "<img src=/gate>");
    let page = Page::blank(site);
    let stage = |path, until| {
        page.act("navigate", json!({"url": page.site.url(path), "wait_until": until}));
        page.js("document.readyState")
    };
    assert_eq!(stage("/stream", "commit"), "loading");
    assert_eq!(stage("/", "dom_content_loaded"), "interactive");
    page.through_gate("refresh", json!({}));
    assert_eq!(page.js("document.readyState"), "complete");
    page.call("refresh", json!({"wait_until": "idle"})).fails("INVALID_ARGUMENT").saying("dom_content_loaded");
}

#[test]
fn the_end_of_the_old_pages_load_does_not_end_the_navigation_away_from_it() {
    // The old page draws out its load until the new one's cookie shows that Chrome is about to commit.
    let old = "<img src=/gate><script>onload = () => {
        const ask = (path) => { const request = new XMLHttpRequest(); request.open('GET', path, false); request.send() };
        ask('/loading');
        while (!document.cookie);
        ['/a', '/b', '/c'].forEach(ask);
    }</script>";
    let new = Reply::html("<title>Next</title>").header("set-cookie", "answered=yes").held();
    let page = Page::blank(Site::new().page("/", old).reply("/next", new));
    page.act("navigate", json!({"url": page.site.url("/"), "wait_until": "dom_content_loaded"}));
    let reply = page.during("navigate", json!({"url": page.site.url("/next")}), || {
        page.site.request("/next");
        page.site.release("/gate");
        page.site.request("/loading");
        page.site.release("/next");
    });
    let reply = reply.ok();
    assert_eq!(json!([reply["title"], reply["http_status"]]), json!(["Next", 200]));
}

#[test]
fn a_page_that_is_busy_once_it_has_loaded_still_has_its_title() {
    let busy = "<title>Busy</title><script>onload = () => scheduler.postTask(() => {
        const request = new XMLHttpRequest(); request.open('GET', '/gate', false); request.send();
    }, {priority: 'user-blocking'})</script>";
    let page = Page::blank(two_pages(busy));
    assert_eq!(page.go("/")["title"], "Busy");
    page.site.request("/gate");
    assert_eq!(page.act("list_tabs", json!({}))["tabs"][0]["title"], "Busy");
}

#[test]
fn stable_waits_for_what_the_page_fetches() {
    let page =
        Page::blank(two_pages("<script>onload = () => fetch('/gate').then(() => document.title = 'Full')</script>"));
    let reply = page.during("navigate", json!({"url": page.site.url("/"), "wait_until": "stable"}), || {
        page.site.request("/gate");
        page.site.release("/gate");
    });
    assert_eq!(reply.ok()["title"], "Full");
}

#[test]
fn a_load_that_never_ends_times_out_and_leaves_the_page_usable() {
    let page = Page::open(two_pages("").page("/slow", "<a href=/next>On</a><img src=/gate>"));
    page.briefly("navigate", json!({"url": page.site.url("/slow")})).fails("TIMED_OUT").with_input("sent");
    assert_eq!(page.click("text=On")["title"], "Next");
}

#[test]
fn a_server_that_never_answers_leaves_the_old_page_usable() {
    let page = Page::open(two_pages("<a href=/gate>Stuck</a> <a href=/next>On</a>"));
    page.briefly("navigate", json!({"url": page.site.url("/gate")})).fails("TIMED_OUT");
    let receipt = page.briefly("click", json!({"selector": "text=Stuck"})).ok()["receipt"].take();
    assert_contains(&receipt["summary"], "/gate");
    assert_eq!(page.click("text=On")["title"], "Next");
}

#[test]
fn a_click_whose_page_never_finishes_succeeds_and_says_so() {
    let page = Page::open(two_pages("<a href=/slow>Go</a>").page("/slow", "<h1>Partly</h1><img src=/gate>"));
    let receipt = page.receipt("click", json!({"selector": "a", "timeout_ms": 2 * BRIEF_MS}));
    assert_eq!(receipt["navigation"]["loaded"], false);
    assert_contains(&receipt["summary"], "still loading");
    assert_eq!(page.text("h1"), "Partly");
}

#[test]
fn input_that_navigates_returns_when_the_new_page_has_loaded() {
    for control in [
        "<a id=go href=/slow>Go</a>",
        "<a id=go href=$OTHER/slow>Go</a>",
        "<form action=/slow method=post><button id=go>Go</button></form>",
        "<form action=/slow></form><button id=go onclick='document.forms[0].submit()'>Go</button>",
        "<button id=go onclick='Promise.resolve().then(() => location = `/slow`)'>Go</button>",
        "<button id=go onmousedown='location = `/slow`'>Go</button>",
        "<a id=go href='javascript:void(location = `/slow`)'>Go</a>",
        "<iframe srcdoc='<a id=go target=_top href=/slow>Go</a>'></iframe>",
    ] {
        let page =
            Page::open(two_pages(control).page("/slow", "<img src=/gate><body onload='document.title = `Done`'>"));
        let clicked = page.during("click", json!({"selector": "#go"}), || {
            page.site.request("/gate");
            page.site.release("/gate");
        });
        let receipt = &clicked.ok()["receipt"];
        assert_eq!(json!([receipt["title"], receipt["navigation"]["loaded"]]), json!(["Done", true]), "{control}");
        assert_eq!(page.site.requests("/slow").len(), 1, "{control}");
    }
}

#[test]
fn a_click_on_a_broken_link_succeeds_and_tells_the_failure() {
    let page = Page::open(two_pages("<a href=/mute>Go</a>").reply("/mute", Reply::hang_up()));
    assert_eq!(page.click("a")["navigation"]["failure"], "net::ERR_EMPTY_RESPONSE");
    assert_eq!(page.act("back", json!({}))["url"], page.site.url("/"));
}

#[test]
fn links_that_lead_nowhere_do_not_hang() {
    let page = Page::with(
        "<a href=javascript:void(0)>a</a> <a href=/next onclick='return false'>b</a> <a href=x-none:1>c</a>
         <a href=/gate onclick='setTimeout(stop)'>d</a>",
    );
    for selector in ["text=a", "text=b", "text=d", "text=c"] {
        assert_eq!(page.click(selector)["url"], page.site.url("/"));
    }
}

#[test]
fn back_and_forward_walk_the_history() {
    let page = Page::open(two_pages("<title>First</title><a href=$OTHER/next>On</a>"));
    page.call("forward", json!({})).fails("NAVIGATION_FAILED").saying("no later page").with_input("not_sent");
    page.click("a");
    for (action, title) in [("back", "First"), ("forward", "Next"), ("back", "First")] {
        assert_eq!(page.act(action, json!({}))["title"], title);
    }
    assert_eq!(page.text("a"), "On");
}

#[test]
fn a_new_session_has_no_history() {
    Daemon::shared().session().call("back", json!({})).fails("NAVIGATION_FAILED").saying("no earlier page");
}

#[test]
fn history_within_a_page_keeps_the_document() {
    let page = Page::with(
        "<a href=#part>Jump</a><button onclick='history.pushState(0, ``, `/route`)'>Route</button>\
         <script>seen.push(1)</script>",
    );
    page.js("seen.push(2)");
    let moved = |receipt: Value, path| {
        let navigation = &receipt["navigation"];
        assert_eq!(json!([navigation["url"], navigation["same_document"]]), json!([page.site.url(path), true]));
    };
    moved(page.click("a"), "/#part");
    moved(page.click("button"), "/route");
    moved(page.receipt("back", json!({})), "/#part");
    moved(page.receipt("forward", json!({})), "/route");
    moved(page.go("/route#end")["receipt"].take(), "/route#end");
    assert_eq!(page.seen(), json!([1, 2]));
}

#[test]
fn a_navigation_that_the_page_takes_over_ends() {
    let page = Page::with("<a href=/app>Go</a><script>navigation.onnavigate = event => event.intercept()</script>");
    assert_eq!(page.click("a")["url"], page.site.url("/app"));
}

#[test]
fn a_button_that_goes_back_waits_for_the_earlier_page() {
    let page =
        Page::open(two_pages("<title>First</title>").page("/b", "<button onclick='history.back()'>Back</button>"));
    page.go("/b");
    assert_eq!(page.click("button")["title"], "First");
}

#[test]
fn back_undoes_a_navigation_of_a_frame() {
    let page = Page::open(two_pages("<iframe src=/inner></iframe>").page("/inner", "<a href=/next>On</a>"));
    page.click("text=On");
    page.act("back", json!({}));
    assert_eq!(page.js("frames[0].location.pathname"), "/inner");
}

#[test]
fn refresh_loads_the_page_again_and_repeats_a_post() {
    let page = Page::open(two_pages("<form method=post action=/next><button name=a value=1>Send</button></form>"));
    page.click("button");
    page.js("seen.push(1)");
    assert_eq!(page.act("refresh", json!({}))["http_status"], 200);
    assert_eq!(page.seen(), json!([]));
    assert_eq!(page.site.requests("/next").iter().map(|request| &request.body[..]).collect::<Vec<_>>(), [b"a=1"; 2]);
}

#[test]
fn navigate_leaves_a_page_that_is_stuck_in_a_loop() {
    let page = Page::open(two_pages(
        "<script>fetch('/gate').then(() => { navigator.sendBeacon('/spin'); for (;;); })</script>",
    ));
    page.site.release("/gate");
    page.site.request("/spin");
    assert_eq!(page.go("/next")["title"], "Next");
}

#[test]
fn documents_that_are_not_html_can_be_read() {
    let site = Site::new().reply("/data", Reply::of("application/json", r#"{"a":1}"#));
    let page = Page::blank(site.reply(
        "/art",
        Reply::of("image/svg+xml", "<svg xmlns='http://www.w3.org/2000/svg'><text y='20'>Art</text></svg>"),
    ));
    page.go("/data");
    assert_eq!(page.text("pre"), r#"{"a":1}"#);
    page.go("/art");
    assert_eq!(page.click("text=Art")["element"]["tag"], "text");
}

#[test]
fn a_navigation_that_the_page_overrides_is_interrupted() {
    let page = Page::open(
        two_pages("<script>fetch('/go').then(() => location = '/next')</script>").reply("/go", Reply::text("").held()),
    );
    page.click("html");
    let answer = page.during("navigate", json!({"url": page.site.url("/gate")}), || {
        page.site.request("/gate");
        page.site.release("/go");
    });
    answer.fails("NAVIGATION_INTERRUPTED").saying("/next");
    assert_eq!(page.text("h1"), "Arrived");
}

#[test]
fn a_page_that_isolates_itself_in_a_new_process_stays_the_same_tab() {
    let isolated = Reply::html("<button onclick='seen.push(crossOriginIsolated)'>Go</button>")
        .header("cross-origin-opener-policy", "same-origin")
        .header("cross-origin-embedder-policy", "require-corp");
    let page =
        Page::open(Site::new().page("/", "<a href=/isolated target=_blank>Open</a>").reply("/isolated", isolated));
    assert_eq!(page.click("a")["new_tab"]["url"], page.site.url("/isolated"));
    page.click("button");
    assert_eq!((page.seen(), column(&page.tabs(), "tab_id")), (json!([true]), json!([1, 2])));
}

#[test]
fn many_quick_changes_of_site_never_read_the_page_before() {
    let page = Page::open(Site::new().route("/", |request| {
        let step: u32 = request.target.split_once('?').map_or(0, |(_, step)| step.parse().unwrap());
        Reply::html(&format!(
            "<a href={}/?{}>{step}</a>",
            if step.is_multiple_of(3) { "$OTHER" } else { "$SITE" },
            step + 1
        ))
    }));
    for step in 1..=20 {
        page.click("a");
        assert_eq!(page.text("a"), step.to_string());
    }
}

#[test]
fn a_page_that_stops_its_own_loading_counts_as_loaded() {
    let page = Page::blank(two_pages("<title>Cut</title><img src=/gate><script>stop()</script>"));
    assert_eq!(page.go("/")["title"], "Cut");
}

#[test]
fn a_meta_refresh_is_followed_by_a_wait() {
    let page = Page::open(two_pages("<meta http-equiv=refresh content='0;url=$OTHER/next'>"));
    assert_eq!(page.text("h1"), "Arrived");
}
