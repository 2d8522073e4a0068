//! An exported flow on a page that has changed: exact selectors, recorded effects and healing.

use crate::agent::flow_export::{self, ref_of};
use crate::support::*;

/// Without the long timeout that the tests give each action, for which a missing element would be waited for.
fn export(page: &Session) -> String {
    flow_export::export(page).replace(", timeout_ms: 30000", "")
}

fn order_form(total: &str, paid: &str) -> Reply {
    Reply::html(&format!(
        "<form method=post action=/orders><label>Customer <input name=customer></label>{total}
        <label>Remarks on the total <input name=remarks></label><label><input type=checkbox name=paid> {paid}</label>
        <button>Save order</button></form>"
    ))
}

const TOTAL: &str = "<label>Total <input name=total></label>";

/// A shop on which an order has been entered, and the flow of that.
fn recorded_order() -> (Page, String) {
    let site = Site::new().reply("/", order_form(TOTAL, "Paid")).reply("/orders", Reply::redirect("/orders/17"));
    let page = Page::open(site.page("/orders/17", "<h1>Order 17</h1>").page("/orders/18", "<h1>Order 18</h1>"));
    page.fill("label=Total", "12.50");
    page.act("check", json!({"selector": "label=Paid"}));
    page.click("text=Save");
    let flow = export(&page);
    (page, flow)
}

fn run(page: &Session, flow: &str, mut more: Value) -> (Session, Answer) {
    let fresh = page.daemon.session();
    more["timeout_ms"] = 60_000.into();
    (more["path"], more["sources"]) = ("a".into(), json!({"a.js": flow}));
    let answer = fresh.call("run_flow", more);
    (fresh, answer)
}

#[test]
fn a_renamed_field_fails_its_step_and_no_other_gets_its_text() {
    let (page, flow) = recorded_order();
    page.site.replace("/", order_form("<label>Sum <input name=total></label>", "Paid"));
    let (fresh, answer) = run(&page, &flow, json!({}));
    answer.fails("ELEMENT_NOT_FOUND").saying("step 2");
    assert_eq!(fresh.value("[name=remarks]"), "");
}

#[test]
fn a_box_that_now_means_the_opposite_is_not_ticked_even_when_healing() {
    let (page, flow) = recorded_order();
    for label in ["Unpaid", "Not Paid"] {
        page.site.replace("/", order_form(TOTAL, label));
        let (fresh, answer) = run(&page, &flow, json!({"heal": true}));
        answer.fails("ELEMENT_NOT_FOUND").saying("No element is clearly the recorded one");
        assert_eq!(fresh.js("document.forms[0].paid.checked"), false);
    }
}

#[test]
fn healing_takes_a_clear_successor_and_reports_it() {
    let (page, flow) = recorded_order();
    page.site.replace("/", order_form("<label>Sum <input name=total></label>", "Paid"));
    let healed = run(&page, &flow, json!({"heal": true})).1.ok()["healed"].take();
    assert_eq!(healed, json!([{"step": 2, "selector": "label=\"Total\"", "new_selector": "label=\"Sum\""}]));
    assert_eq!(page.site.requests("/orders").last().unwrap().body, b"customer=&total=12.50&remarks=&paid=on");

    page.site.replace("/", order_form("", "Paid"));
    run(&page, &flow, json!({"heal": true})).1.fails("ELEMENT_NOT_FOUND");
}

#[test]
fn healing_takes_neither_a_twin_in_another_container_nor_a_wider_button() {
    let html = |users: &str| {
        let button = |name: &str| format!("<button id=go onclick=seen.push(1)>{name}</button>");
        Reply::html(&format!(
            "<div id=pets>{}</div><div id=users>{}</div>",
            button("Delete"),
            users.split_terminator(',').map(button).collect::<String>()
        ))
    };
    let page = Page::open(Site::new().reply("/", html("Delete")));
    page.click("#users >> text=Delete");
    for users in ["", "Delete all"] {
        page.site.replace("/", html(users));
        let (fresh, answer) = run(&page, &export(&page), json!({"heal": true}));
        answer.fails("ELEMENT_NOT_FOUND");
        assert_eq!(fresh.seen(), json!([]));
    }
}

#[test]
fn a_healed_step_must_have_the_recorded_effects() {
    let button =
        |name: &str, to: &str| Reply::html(&format!("<button id=next onclick=\"location = '{to}'\">{name}</button>"));
    let page = Page::open(Site::new().reply("/", button("Pay", "/paid")).page("/paid", "").page("/help", ""));
    page.click("text=Pay");
    page.site.replace("/", button("Pay now", "/help"));
    let answer = run(&page, &export(&page), json!({"heal": true})).1;
    answer.fails("EXPECTATION_FAILED").saying("where the record has \"/paid\"").saying("healed");
}

#[test]
fn a_replay_allows_another_id_but_fails_where_a_form_is_refused_or_a_page_is_missing() {
    let (page, flow) = recorded_order();
    page.site.replace("/orders", Reply::redirect("/orders/18"));
    run(&page, &flow, json!({})).1.ok();

    let fails = |problem: &str| drop(run(&page, &flow, json!({})).1.fails("EXPECTATION_FAILED").saying(problem));
    page.site.replace("/orders", Reply::html("<p>The total is wrong"));
    fails("POST /orders was answered with 200, where the record has 3xx");
    page.site.replace("/orders", Reply::redirect("/orders/19"));
    fails("HTTP 404");
    page.site.replace("/", order_form(&format!("{TOTAL}<input aria-label=Tax required>"), "Paid"));
    fails("the form was not submitted");
    page.site.replace("/", Reply::html("Gone").status(404));
    fails("step 1");
}

#[test]
fn a_request_counts_although_its_step_was_recorded_without_settling() {
    let html = |check: &str| {
        Reply::html(&format!(
            "<button onclick=\"{check} setTimeout(() => fetch('/api/save', {{method: 'PUT'}}))\">Save</button>"
        ))
    };
    let page = Page::open(Site::new().reply("/", html("")).reply("/api/save", Reply::text("")));
    page.click("button");
    page.wait_for_js("performance.getEntriesByType('resource').some(({name}) => name.endsWith('/api/save'))");
    let flow = export(&page);
    run(&page, &flow, json!({})).1.ok();
    page.site.replace("/api/save", Reply::text("").status(422));
    run(&page, &flow, json!({})).1.fails("EXPECTATION_FAILED").saying("PUT /api/save was answered with 422");
    page.site.replace("/", html("return;"));
    run(&page, &flow, json!({})).1.fails("EXPECTATION_FAILED").saying("did not send PUT /api/save");
}

#[test]
fn what_the_page_said_is_held_to_but_for_its_numbers() {
    let html = |said: &str| {
        Reply::html(&format!("<button onclick=\"out.textContent = '{said}'\">Go</button><p id=out role=alert>"))
    };
    let page = Page::open(Site::new().reply("/", html("Saved at 10:42")));
    page.act("click", json!({"selector": "button", "settle": true}));
    page.site.replace("/", html("Saved at 11:05"));
    run(&page, &export(&page), json!({})).1.ok();
    page.site.replace("/", html("Not allowed"));
    run(&page, &export(&page), json!({})).1.fails("EXPECTATION_FAILED").saying("did not say \"Saved at *\"");
}

#[test]
fn each_exported_selector_has_one_match_and_a_replay_refuses_a_second() {
    let row = |name: &&str| format!("<tr><td>{name}<td><button onclick=\"seen.push('{name}')\">Edit</button>");
    let html = |names: &[&str]| {
        Reply::html(&format!(
            "<table>{}</table><button onclick=seen.push('all')>Edit all</button>
            <label>Name <input></label><label>Name of the firm <input></label>
            <section aria-label=Tools><button onclick=seen.push('tools')>Save</button></section><button>Save</button>",
            names.iter().map(row).collect::<String>()
        ))
    };
    let page = Page::open(Site::new().reply("/", html(&["Ada", "Adam", "Bob"])));
    page.click("text=Edit");
    page.fill(&ref_of(&page, "label=Name"), "Ada");
    page.click("role=button[name=Save]");
    page.click("button:has-text('all')");
    let flow = export(&page);
    let selectors: Vec<_> = flow.split("selector: '").skip(1).map(|rest| rest.split('\'').next().unwrap()).collect();
    let counts: Vec<_> =
        selectors.iter().map(|selector| page.act("count", json!({"selector": selector}))["value"].take()).collect();
    assert_eq!(counts, [1; 4], "{flow}");

    page.site.replace("/", html(&["Adam", "Ada"]));
    assert_eq!(run(&page, &flow, json!({})).0.seen(), json!(["Ada", "tools", "all"]));
    page.site.replace("/", html(&["Ada", "Ada"]));
    run(&page, &flow, json!({})).1.fails("SELECTOR_AMBIGUOUS").with_input("sent");
    page.site.replace("/", html(&["Adam"]));
    let (fresh, answer) = run(&page, &flow, json!({"heal": true}));
    answer.fails("ELEMENT_NOT_FOUND");
    assert_eq!(fresh.seen(), json!([]));
}

#[test]
fn a_twin_in_another_frame_does_not_fail_the_unchanged_page() {
    let button = |name: &str| format!("<button onclick=\"top.seen.push('{name}')\">Send</button>");
    let page = Page::open(
        Site::new().page("/", &(button("top") + "<iframe src=/inner></iframe>")).page("/inner", &button("inner")),
    );
    page.click("text=Send");
    page.click("iframe >> text=Sen");
    assert_eq!(run(&page, &export(&page), json!({})).0.seen(), json!(["top", "inner"]));
}

#[test]
fn base_url_takes_the_place_of_the_first_site_only() {
    let (page, flow) = recorded_order();
    let staging = Site::new().reply("/", order_form(TOTAL, "Paid")).reply("/orders", Reply::redirect("/orders/1"));
    let staging = staging.page("/orders/1", "");
    let flow = flow
        .replace("\n}\n", &format!("\nagent.go('{}'); agent.go('/orders/1');\n}}", page.site.other_url("/orders/18")));
    run(&page, &flow, json!({"base_url": staging.url("")})).1.ok();
    let counts = [page.site.requests("/orders"), page.site.requests("/orders/18"), staging.requests("/orders/1")];
    assert_eq!(counts.map(|requests| requests.len()), [1, 1, 2]);
    run(&page, &flow, json!({"base_url": "ftp://a"})).1.fails("INVALID_ARGUMENT").saying("base_url");
}
