//! What a changing action says of itself and of what followed.

use crate::support::*;

#[test]
fn a_receipt_names_the_element_the_page_and_the_changes() {
    let page = Page::with(
        "<title>Cart</title><button onclick='document.title = `Cart (1)`; this.after(`added`)'>Add</button>\
         <button>Add</button>",
    );
    let reply = page.act("click", json!({"selector": "text=Add", "correlation_id": "step-1"}));
    let (receipt, element) = (&reply["receipt"], &reply["receipt"]["element"]);
    assert_eq!(json!([element["tag"], element["role"], element["name"]]), json!(["button", "button", "Add"]));
    assert_eq!(
        json!([receipt["matched"], receipt["url"], receipt["title"], receipt["dom_changes"], receipt["navigation"]]),
        json!([2, page.site.url("/"), "Cart (1)", 2, null])
    );
    assert_eq!(reply["message"], r#"clicked button "Add" (best of 2 matches)"#);
    assert_eq!(reply["correlation_id"], "step-1");
}

#[test]
fn a_receipt_has_the_errors_of_its_own_action_only() {
    let page = Page::with(
        "<button onclick='console.log(`chat`); console.error(`Bad %s`, `card`, 7); null.x'>Pay</button><p>Calm</p>
         <script>console.error('at load')</script>",
    );
    let errors = page.click("button")["console_errors"].take();
    assert_eq!(errors[0], "Bad card 7");
    assert_contains(&errors[1], "TypeError");
    assert_eq!((&errors[2], &page.click("p")["console_errors"]), (&json!(null), &json!([])));
}

#[test]
fn a_receipt_has_the_requests_that_failed() {
    let html =
        "<button onclick='fetch(`/`); fetch(`/api`, {method: `POST`}).then(() => fetch(`/mute`)).catch(() => {})'>Save";
    let page = Page::open(
        Site::new().page("/", html).reply("/api", Reply::text("").status(500)).reply("/mute", Reply::hang_up()),
    );
    assert_eq!(
        page.receipt("click", json!({"selector": "button", "settle": true}))["failed_requests"],
        json!([
            {"method": "POST", "url": page.site.url("/api"), "http_status": 500, "failure": ""},
            {"method": "GET", "url": page.site.url("/mute"), "http_status": 0, "failure": "net::ERR_EMPTY_RESPONSE"},
        ])
    );
}

#[test]
fn a_receipt_has_the_errors_of_a_cross_site_frame() {
    let site = Site::new().page("/", "<iframe src=$OTHER/inner></iframe>");
    let page =
        Page::open(site.page("/inner", "<button onclick='console.error(`inside`); this.after(`x`)'>Go</button>"));
    let receipt = page.click("button");
    assert_eq!(json!([receipt["console_errors"], receipt["dom_changes"]]), json!([["inside"], 1]));
}

#[test]
fn a_form_that_refuses_to_submit_is_explained() {
    let page = Page::with("<form><label>Username <input required></label><button>Log in</button></form>");
    let summary = page.click("text=Log in")["summary"].take();
    assert_contains(&summary, "not submitted");
    assert_contains(&summary, "Username");
}

#[test]
fn a_password_that_a_form_puts_in_the_url_is_not_in_the_receipt() {
    let page = Page::with("<form><input type=password name=p></form>");
    assert_lacks(page.type_text("input", "tr0ub4dor\n"), "tr0ub4dor");
}

#[test]
fn a_long_value_is_cut_in_the_receipt_only() {
    let (page, text) = (Page::with("<textarea></textarea>"), "word ".repeat(1000));
    assert!(page.fill("textarea", &text)["value"].as_text().chars().count() <= 1001);
    assert_eq!(page.value("textarea"), text);
}

#[test]
fn a_receipt_has_what_a_handler_queued_without_a_delay() {
    let page = Page::with(
        "<button onclick='setTimeout(() => out.append(1))'>Count</button><p id=out></p>
         <input oninput='setTimeout(() => this.value = this.value.toUpperCase())'>
         <b onclick='setTimeout(() => location.search = out.textContent.length)'>Go</b>",
    );
    for count in [1, 2, 3, 1, 2, 3] {
        assert_eq!(page.receipt("click", json!({"selector": "button", "click_count": count}))["dom_changes"], count);
        assert_eq!(page.receipt("fill", json!({"selector": "input", "text": "ab"}))["value"], "AB");
        assert_eq!(page.receipt("key_press", json!({"text": "c"}))["value"], "ABC");
    }
    assert_eq!(page.receipt("click", json!({"selector": "b"}))["navigation"]["url"], page.site.url("/?12"));
}

#[test]
fn a_click_whose_release_goes_into_a_frame_has_its_receipt() {
    let page = Page::with(
        "<button onmousedown='cover.hidden = false'>Press</button>
         <iframe id=cover hidden srcdoc=cover style='position: fixed; inset: 0'></iframe>",
    );
    let receipt = page.receipt("click", json!({"selector": "button"}));
    assert_eq!((&receipt["element"]["name"], &receipt["dom_changes"]), (&json!("Press"), &json!(1)));
}
