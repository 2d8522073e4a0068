//! Secrets and passwords go into pages and do not come back out.

use crate::support::*;

/// However the secret is encoded, this much of it stays as it is.
const CORE: &str = "tr0ub4dor";
const SECRET: &str = "tr0ub4dor \"&\" <é>";

/// The secret `key` may go to the site's first origin.
fn with_secret(site: Site) -> Page {
    let secrets = json!([{"name": "key", "value": SECRET, "origins": [site.url("")]}]);
    Daemon::shared().session_with(json!({"secrets": secrets})).open(site)
}

#[track_caller]
fn check_in_no_reading(page: &Page) {
    let readings = [
        ("look", json!({"full": true})),
        ("look", json!({"format": "elements"})),
        ("viewport_text", json!({})),
        ("list_interactive", json!({})),
        ("list_links", json!({})),
        ("list_forms", json!({})),
        ("list_tabs", json!({})),
        ("list_console", json!({})),
        ("list_requests", json!({})),
        ("extract", json!({"selector": "input, p", "fields": {"text": {}, "value": {"attribute": "value"}}})),
    ];
    let formats = ["text", "markdown", "article", "html"].map(|format| ("extract", json!({"format": format})));
    for (action, parameters) in readings.into_iter().chain(formats) {
        assert_lacks(page.act(action, parameters), CORE);
    }
    assert_lacks(&page.act("screenshot", json!({"annotate": true}))["legend"], CORE);
    assert_lacks(page.describe(), CORE);
    assert_lacks(page.daemon.log(), CORE);
}

#[test]
fn type_and_fill_enter_the_secret_for_its_name() {
    let page = with_secret(Site::new().page("/", "<input id=a><input id=b>"));
    assert_lacks(page.type_text("#a", "{{key}}"), CORE);
    assert_lacks(page.fill("#b", "[{{key}}] {{other}}"), CORE);
    // A script's result is redacted, so the page does the comparing.
    let expected = json!([SECRET, format!("[{SECRET}] {{{{other}}}}")]);
    assert_eq!(
        page.js(&format!("[a.value, b.value].map((value, index) => value === {expected}[index])")),
        json!([true, true])
    );
    assert_eq!(page.value("#a"), "{{key}}");
    assert_eq!(page.describe()["secret_names"], json!(["key"]));
}

#[test]
fn a_field_of_another_origin_gets_nothing() {
    let site = Site::new().page("/", "<iframe src=$OTHER/inner></iframe>").page("/inner", "<input>");
    let page = with_secret(site);
    page.click("input");
    for (action, selector) in [("fill", "input"), ("type", "input"), ("type", "")] {
        let answer = page.call(action, json!({"selector": selector, "text": "{{key}}"}));
        answer.fails("ORIGIN_NOT_ALLOWED").with_input("not_sent");
    }
    assert_eq!(page.value("input"), "");
}

#[test]
fn a_secret_that_the_page_repeats_is_in_no_reply() {
    let page = with_secret(Site::new().page(
        "/",
        "<input id=field><p id=echo></p><a id=link>Link</a><script>field.oninput = () => {
           const value = document.title = echo.textContent = field.value;
           link.href = '/?q=' + encodeURIComponent(value);
           console.error(value); fetch(link.href); alert(value);
         }</script>",
    ));
    assert_lacks(page.act("fill", json!({"selector": "input", "text": "{{key}}", "look": true})), CORE);
    assert_eq!(page.text("#echo"), "{{key}}");
    check_in_no_reading(&page);
}

#[test]
fn a_secret_in_an_address_that_the_browser_encoded_is_hidden() {
    let page = with_secret(Site::new().page("/", "<input oninput=\"location.hash = value\"><p>Text"));
    assert_lacks(page.fill("input", "{{key}}"), CORE);
    check_in_no_reading(&page);
}

#[test]
fn no_cut_between_pages_shows_a_part_of_a_secret() {
    let page = with_secret(Site::new().page("/", "<input oninput=\"echo.textContent = value.repeat(60)\"><p id=echo>"));
    page.fill("input", "{{key}}");
    for action in ["look", "viewport_text", "extract"] {
        assert_lacks(json!(page.pages(action, json!({"max_bytes": 200}))), CORE);
    }
}

#[test]
fn a_secret_is_hidden_in_errors_and_response_bodies() {
    let site = Site::new().page("/", "<button>tr0ub4dor \"&amp;\" &lt;é></button>");
    let page = with_secret(site.reply("/me", Reply::of("application/json", json!({"key": SECRET}).to_string())));
    assert_lacks(page.briefly("click", json!({"selector": "text=absent"})).fails("ELEMENT_NOT_FOUND").json, CORE);
    page.js("await (await fetch('/me')).text(); return 0");
    let id = page.act("list_requests", json!({"find": "/me"}))["requests"][0]["id"].take();
    assert_eq!(page.act("get_response_body", json!({"id": id}))["text"], r#"{"key":"{{key}}"}"#);
}

#[test]
fn a_notice_that_quotes_an_address_hides_its_secret() {
    let page = with_secret(Site::new().page("/", "<form><input name=key></form>"));
    page.fill("input", "{{key}}");
    page.press("Enter");
    page.site.replace("/", Reply::hang_up());
    let notice = page.fork(1)[0].act("list_tabs", json!({}))["notice"].take();
    assert_contains(&notice, "did not load");
    assert_lacks(&notice, CORE);
}

#[test]
fn a_secret_code_waits_for_each_box_and_goes_nowhere_else() {
    let boxes = "<input maxlength=1>".repeat(6);
    let advance = "<script>oninput = e => requestAnimationFrame(() => e.target.nextSibling?.focus())</script>";
    let locking = "<input id=a oninput='if (value.length == 3) { disabled = true; b.focus() }'><button id=b>b</button>";
    let site = Site::new().page("/", &format!("<p>{boxes}</p>{advance}")).page("/locking", locking);
    let leaving = "<input maxlength=1 oninput=\"location = '$OTHER/elsewhere'\">";
    let site = site.page("/leaving", leaving).page("/elsewhere", "<input id=other autofocus>");
    let secrets = json!([{"name": "pin", "value": "492817", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    page.type_text("input", "{{pin}}");
    assert_eq!(page.js("[...document.querySelectorAll('input')].map(box => box.value).join()"), "4,9,2,8,1,7");

    page.go("/locking");
    let answer = page.call("type", json!({"selector": "#a", "text": "{{pin}}"}));
    answer.fails("ELEMENT_NOT_ACTIONABLE").saying("part of the way").with_input("sent");

    page.go("/leaving");
    page.call("type", json!({"selector": "input", "text": "{{pin}}"})).fails("NAVIGATION_INTERRUPTED");
    assert_eq!(page.value("#other"), "");
}

#[test]
fn a_secret_needs_a_name_a_value_and_origins() {
    let daemon = Daemon::shared();
    for secret in [
        json!({"name": "a b", "value": CORE, "origins": ["http://localhost"]}),
        json!({"name": "key", "origins": ["http://localhost"]}),
        json!({"name": "key", "value": CORE}),
    ] {
        assert_lacks(daemon.post("/api/sessions", json!({"secrets": [secret]})).fails("INVALID_ARGUMENT").json, CORE);
    }
}

#[test]
fn a_password_is_in_no_reply_even_after_a_form_put_it_in_the_address() {
    let page = Page::with("<form><input type=password name=pw aria-label=Password><button>Go</button></form>");
    assert_lacks(page.act("type", json!({"selector": "input", "text": CORE, "look": true})), CORE);
    assert_contains(page.outline(json!({})), r#"@ textbox "Password" password filled"#);
    check_in_no_reading(&page);
    assert_lacks(page.click("button"), CORE);
    assert_eq!(page.site.requests("/")[1].target, format!("/?pw={CORE}"));
    check_in_no_reading(&page);
}

#[test]
fn a_revealed_password_stays_out_of_html() {
    let page = Page::with("<input id=pw type=password oninput=\"setAttribute('value', value)\">");
    page.fill("input", CORE);
    page.js("pw.type = 'text'");
    check_in_no_reading(&page);
}

#[test]
fn a_field_masked_by_style_counts_as_a_password() {
    let page = Page::with("<input style=-webkit-text-security:disc>");
    assert_lacks(page.fill("input", CORE), CORE);
    check_in_no_reading(&page);
}

#[test]
fn a_numeric_secret_leaves_refs_alone() {
    let site = Site::new().page("/", &"<button>Go</button>".repeat(130));
    let secrets = json!([{"name": "cvc", "value": "123", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    assert_eq!(page.outline(json!({})), ["@ button \"Go\""; 130].join(" "));
}
