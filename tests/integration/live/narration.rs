//! Subtitles, toasts, highlights and the pointer: seen by people, and by nothing else.

use crate::support::*;

const PAGE: &str = "<!doctype html><title>Page</title><button id=b>Go</button><input id=i>";
const AMBER: &str = "#ffb224";
const WORDS: &str = "Narrated words, many enough to be the largest text";

fn shot(session: &Session) -> Image {
    Image::of(&session.act("screenshot", json!({})))
}

/// Whether some of these rows are mostly dark around the middle of a light page.
fn has_box(image: &Image, mut rows: std::ops::Range<u32>) -> bool {
    let middle = image.size.0 / 2;
    rows.any(|y| (middle - 20..middle + 20).all(|x| image.colour(x, y).as_str() < "#40"))
}

fn has_subtitle(session: &Session) -> bool {
    has_box(&shot(session), 640..700)
}

fn say(session: &Session, text: &str) {
    session.act("subtitle", json!({"text": text}));
}

fn has_toast(session: &Session) -> bool {
    has_box(&Image::of(&session.act("screenshot", json!({"reason": "Looking around"}))), 5..45)
}

#[test]
fn a_subtitle_stays_until_it_is_cleared() {
    let page = Page::with(PAGE);
    assert!(!has_subtitle(&page));
    page.act("get_text", json!({"selector": "#b", "subtitle": WORDS}));
    page.click("#b");
    assert!(has_subtitle(&page));
    page.act("click", json!({"selector": "#b", "subtitle": ""}));
    assert!(!has_subtitle(&page));
    assert_eq!(page.js("document.documentElement.children.length"), 2);
}

#[test]
fn a_subtitle_is_set_by_a_failing_action_a_batch_a_step_and_a_call_that_passes_the_queue() {
    let page = Page::with(PAGE);
    for (action, parameters) in [
        ("click", json!({"x": 9000, "y": 1, "subtitle": WORDS})),
        ("batch", json!({"steps": [{"action": "list_tabs"}], "subtitle": WORDS})),
        ("batch", json!({"steps": [{"action": "list_tabs", "subtitle": WORDS}]})),
        ("get_session", json!({"subtitle": WORDS})),
    ] {
        page.call(action, parameters);
        assert!(has_subtitle(&page), "{action}");
        page.act("subtitle", json!({}));
        assert!(!has_subtitle(&page), "{action}");
    }
}

#[test]
fn a_subtitle_reaches_new_documents_tabs_and_popups_unasked() {
    let page = Page::open(Site::new().page("/", PAGE).page("/next", "<p id=next>Next"));
    say(&page, WORDS);
    // A screenshot would draw it by itself.
    let arrives = || page.wait_for_js("document.querySelector('browserd-overlay')");
    page.js(&format!("setTimeout(() => location = '{}')", page.site.other_url("/next")));
    page.wait_for("#next");
    arrives();
    page.act("new_tab", json!({"url": page.site.url("/")}));
    arrives();
    for script in [
        "void open('/next')",
        "void open()",
        "document.open(); document.write('<p>Written'); document.close()",
        "document.documentElement.replaceWith(document.createElement('html'))",
    ] {
        page.js(script);
        arrives();
        assert!(has_subtitle(&page), "{script}");
    }
    say(&page, "");
    page.act("switch_tab", json!({"tab_id": 1}));
    assert!(!has_subtitle(&page));
}

#[test]
#[cfg(target_os = "linux")]
fn a_subtitle_outlives_a_renderer_and_a_chrome() {
    use crate::state::site::Death;
    let site = crate::state::site::app();
    let mut session = Daemon::start(&["--warm-sessions=0"]).session();
    session.act("navigate", json!({"url": site.url("/"), "subtitle": WORDS}));
    for death in [Death::Renderer, Death::Chrome] {
        death.strike(&mut session, &site);
        assert!(has_subtitle(&session));
    }
}

#[test]
fn a_subtitle_shows_on_every_kind_of_document() {
    let csp = |policy| Reply::html(PAGE).header("content-security-policy", policy);
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 10 10'><circle r='1'/></svg>";
    let documents = [
        ("/strict", csp("default-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'")),
        ("/sandbox", csp("sandbox")),
        (
            "/important",
            Reply::html(
                "<style>*, ::backdrop {display: none !important; opacity: 0 !important} html {display: block !important; opacity: 1 !important}</style>",
            ),
        ),
        ("/moved", Reply::html("<html style='zoom: 3; transform: translate(400px, -900px); overflow: hidden'>")),
        ("/named", Reply::html("<p id=browserdOverlay>")),
        ("/svg", Reply::of("image/svg+xml", svg)),
        ("/xml", Reply::of("text/xml", "<list><item/></list>")),
        ("/text", Reply::text("plain")),
        ("/error", Reply::hang_up()),
    ];
    let paths = documents.each_ref().map(|(path, _)| *path);
    let page = Page::blank(documents.into_iter().fold(Site::new(), |site, (path, reply)| site.reply(path, reply)));
    say(&page, WORDS);
    assert!(has_subtitle(&page), "about:blank");
    for path in paths {
        page.call("navigate", json!({"url": page.site.url(path)}));
        let image = shot(&page);
        assert!(has_box(&image, 640..700) && !has_box(&image, 560..620), "{path}");
    }
}

#[test]
fn a_subtitle_rises_above_what_enters_the_top_layer() {
    let page = Page::with(
        "<style>.cover, ::backdrop {background: white; width: 100vw; height: 100vh; max-width: none; max-height: none; border: 0}</style>
         <button id=b onclick='full.requestFullscreen()'>Go</button><div id=full class=cover></div>
         <dialog id=modal class=cover></dialog><div id=pop popover class=cover></div>",
    );
    say(&page, WORDS);
    page.click("#b");
    page.wait_for_js("document.fullscreenElement");
    assert!(has_subtitle(&page));
    for script in ["modal.showModal()", "pop.showPopover()"] {
        page.js(script);
        assert!(has_subtitle(&page), "{script}");
    }
    assert_eq!(page.js("[modal.open, pop.matches(':popover-open')]"), json!([true, true]));
}

#[test]
fn readers_see_the_same_page_with_and_without_overlays() {
    let page = Page::with(&format!(
        "{PAGE}<div id=h></div><script>h.attachShadow({{mode: 'closed'}}).innerHTML = '<b>Closed</b>'</script>"
    ));
    page.wait_for("text=Closed");
    page.act("focus", json!({"selector": "#i"}));
    let layout =
        "[document.documentElement.scrollHeight, document.activeElement.id, document.documentElement.innerText,
        !!document.querySelector('head:first-child ~ body:last-child')]";
    let read = || {
        let reads = [
            ("look", json!({"full": true, "scope": "page"})),
            ("list_interactive", json!({})),
            ("viewport_text", json!({})),
            ("get_text", json!({"selector": "html"})),
            ("extract", json!({"selector": "html", "format": "html"})),
            ("extract", json!({"selector": "html", "format": "markdown"})),
            ("extract", json!({"selector": "*", "fields": {"id": {"attribute": "id"}}})),
            ("extract", json!({"selector": "//*", "fields": {"id": {"attribute": "id"}}})),
            ("get_attribute", json!({"selector": "html > * >> nth=1", "name": "id"})),
            ("execute_js", json!({"script": layout})),
        ];
        reads.map(|(action, parameters)| page.act(action, parameters).to_string())
    };
    let before = read();
    page.act("highlight", json!({"selector": "#b", "duration_ms": 60_000, "subtitle": WORDS}));
    page.briefly("wait_for", json!({"selector": "text=Narrated", "state": "attached"})).fails("ELEMENT_NOT_FOUND");
    assert_eq!(read(), before);
    assert!(has_subtitle(&page));
}

#[test]
fn a_pdf_has_no_subtitle() {
    let page = Page::with(PAGE);
    let size = || bytes(&page.act("pdf", json!({}))["pdf"]).len();
    let before = size();
    say(&page, WORDS);
    assert_eq!(size(), before);
}

#[test]
fn a_click_goes_through_a_subtitle_and_nothing_follows_from_drawing() {
    let page = Page::with("<p id=under style='position: fixed; left: 600px; top: 660px; margin: 0'>Under</p>");
    page.act("update_session", json!({"toasts": true}));
    let receipt = page.receipt("click", json!({"selector": "#under", "subtitle": WORDS, "settle": true}));
    assert_eq!(json!([receipt["dom_changes"], receipt["nothing_followed"]]), json!([0, true]));
    page.act("update_session", json!({"toasts": false, "subtitle": ""}));
    let receipt = page.receipt("highlight", json!({"selector": "#under", "duration_ms": 1, "settle": true}));
    assert_eq!(json!([receipt["dom_changes"], receipt["nothing_followed"]]), json!([0, true]));
}

#[test]
fn overlays_are_no_layout_shift_and_no_largest_paint() {
    let page = Page::with(
        "<p id=small>Hi</p><script>seen = [];
         for (const type of ['layout-shift', 'largest-contentful-paint'])
           new PerformanceObserver(list => seen.push(...list.getEntries().map(entry => entry.id ?? type))).observe({type, buffered: true});
         </script>",
    );
    page.wait_for_js("seen.length");
    page.act("update_session", json!({"toasts": true}));
    for text in [WORDS.to_owned(), WORDS.repeat(5)] {
        page.act("highlight", json!({"selector": "p", "subtitle": text}));
        assert!(has_subtitle(&page));
    }
    page.js("document.body.insertAdjacentHTML('beforeend', '<p id=larger>Hi there</p>')");
    page.wait_for_js("seen.length > 1");
    assert_eq!(page.seen(), json!(["small", "larger"]));
}

#[test]
fn markup_in_a_subtitle_stays_text() {
    let page = Page::with(PAGE);
    say(&page, "\"}); document.title = 'ran'; //<img src=/image onerror=\"document.title = 'ran'\">\u{2028}");
    assert!(has_subtitle(&page));
    assert_eq!((page.js("document.title"), page.site.requests("/image").len()), (json!("Page"), 0));
}

#[test]
fn toasts_show_only_when_switched_on_and_then_fade() {
    let page = Page::with(PAGE);
    assert!(!has_toast(&page));
    assert_eq!(page.js("document.documentElement.children.length"), 2);
    assert_eq!(page.act("update_session", json!({"toasts": true}))["session"]["toasts"], true);
    // Toasts are brief, so a busy machine may have to show another to catch one.
    wait_until("a toast shows", || has_toast(&page));
    wait_until("the toast has gone", || !has_box(&shot(&page), 5..45));

    let page = Daemon::shared().session_with(json!({"toasts": true})).open(Site::new().page("/", PAGE));
    wait_until("a toast shows", || has_toast(&page));
    page.act("update_session", json!({"toasts": false}));
    assert!(!has_toast(&page));
}

#[test]
fn a_secret_in_a_subtitle_is_drawn_as_its_name() {
    let site = Site::new().page("/", PAGE);
    let secrets = json!([{"name": "key", "value": "hunter2-hunter2", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    let picture = |text: &str| page.act("screenshot", json!({"subtitle": text}))["image"].take();
    assert!(picture("Typing hunter2-hunter2") == picture("Typing {{key}}"));
    assert!(picture("Typing hunter2-hunter2") != picture("Typing something else"));
}

#[test]
fn a_highlight_finds_its_element_in_a_frame_and_follows_it() {
    let inner = "<body style='margin: 0; height: 4000px'><p id=far style='position: absolute; margin: 0; top: 2000px; left: 100px; width: 100px; height: 100px'>Far";
    let site = Site::new().page("/inner", inner);
    let outer = format!(
        "<body style='margin: 0'><iframe src='{}' style='border: 0; width: 500px; height: 500px'>",
        site.other_url("/inner")
    );
    let page = Page::open(site.page("/", &outer));
    let receipt = page.receipt("highlight", json!({"selector": "#far", "duration_ms": 600_000}));
    assert_contains(&receipt["summary"], "highlighted");
    wait_until("the ring shows", || shot(&page).colour(150, 196) == AMBER);
    page.act("scroll", json!({"selector": "#far", "y": 1900}));
    wait_until("the ring has followed", || shot(&page).colour(150, 96) == AMBER);
}

#[test]
fn a_highlight_ends_after_its_duration_and_refuses_an_endless_one() {
    let page = Page::with(&format!(
        "{PAGE}<script>seen = []; new MutationObserver(() => seen.push(document.documentElement.children.length))
           .observe(document.documentElement, {{childList: true}})</script>"
    ));
    page.act("highlight", json!({"selector": "#b", "duration_ms": 100}));
    page.wait_for_js("seen.join() === '3,2'");
    page.call("highlight", json!({"selector": "#b", "duration_ms": 600_001})).fails("LIMIT_EXCEEDED");
}

#[test]
fn a_watched_session_has_toasts_and_a_pointer_until_its_watcher_leaves() {
    let page = Page::with(PAGE);
    let mut frames = page.watch("screen");
    frames.next().unwrap();
    wait_until("a toast shows", || has_toast(&page));
    for x in [300, 500] {
        page.act("click", json!({"x": x, "y": 300}));
        wait_until("the pointer is there", || shot(&page).colour(x + 4, 310) == "#11141c");
    }
    page.go("/");
    assert_eq!(shot(&page).colour(504, 310), "#11141c");
    drop(frames);
    wait_until("nothing is drawn", || page.js("document.querySelector('browserd-overlay') === null") == true);
}

#[test]
fn a_session_that_nobody_sees_draws_nothing() {
    let page = Page::with(PAGE);
    page.act("click", json!({"selector": "#b", "reason": "Going"}));
    shot(&page);
    assert_eq!(page.js("document.querySelector('browserd-overlay')"), Value::Null);
}
