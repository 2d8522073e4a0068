//! The order of calls: the queue, Batch and `request_id`.

use crate::state::site::fresh_name;
use crate::support::*;

const COUNTER: &str = "<button onclick='seen.push(seen.length + 1)'>Add</button><input>";

fn waiting_for_the_gate() -> Value {
    json!({"script": "await fetch('/gate'); seen.push('first')"})
}

#[test]
fn a_call_waits_for_the_one_before_it_while_other_sessions_run() {
    let (page, other) = (Page::with(""), Page::with(""));
    std::thread::scope(|scope| {
        let first = page.during("execute_js", waiting_for_the_gate(), || {
            scope.spawn(|| page.js("seen.push('second')"));
            assert_eq!(other.js("1"), 1);
            page.act("update_session", json!({"viewport": {"width": 500, "height": 400}}));
            page.site.release("/gate");
        });
        first.ok();
    });
    assert_eq!(page.seen(), json!(["first", "second"]));
}

#[test]
fn the_timeout_runs_from_when_the_call_leaves_the_queue() {
    let page = Page::with("<p>Here</p>");
    let first = page.during("wait_for", json!({"selector": "#none", "timeout_ms": 2 * BRIEF_MS}), || {
        page.briefly("get_text", json!({"selector": "p"})).ok();
    });
    first.fails("ELEMENT_NOT_FOUND");
}

#[test]
fn closing_a_session_fails_its_running_call() {
    let page = Page::with("");
    let running = page.during("execute_js", waiting_for_the_gate(), || drop(page.act("close_session", json!({}))));
    running.fails("SESSION_NOT_FOUND");
}

#[test]
fn a_session_refuses_more_than_256_waiting_calls() {
    let page = Page::with("");
    let refused = std::sync::atomic::AtomicUsize::new(0);
    let order = std::sync::atomic::Ordering::SeqCst;
    std::thread::scope(|scope| {
        let first = page.during("execute_js", waiting_for_the_gate(), || {
            for _ in 0..257 {
                scope.spawn(|| {
                    let answer = page.call("execute_js", json!({"script": "seen.push(1)"}));
                    if answer.status != 200 {
                        refused.fetch_add(1, order);
                        answer.fails("LIMIT_EXCEEDED").with_input("not_sent");
                    }
                });
            }
            wait_until("a call is refused", || refused.load(order) > 0);
            page.site.release("/gate");
        });
        first.ok();
    });
    assert_eq!((refused.into_inner(), page.js("seen.length")), (1, json!(257)));
}

#[test]
fn a_batch_runs_its_steps_in_order_and_answers_each() {
    let page = Page::blank(Site::new().page("/", COUNTER));
    let steps = json!([
        {"action": "navigate", "url": page.site.url("/")},
        {"action": "click", "selector": "text=Add", "timeout_ms": 30_000},
        {"execute_js": {"script": "seen", "timeout_ms": 30_000}},
    ]);
    let reply = page.act("batch", json!({"steps": steps}));
    assert_eq!(column(&reply["results"], "action"), json!(["navigate", "click", "execute_js"]));
    assert_eq!(json!([reply["results"][2]["value"], reply["failure"]]), json!([[1], null]));
}

#[test]
fn a_batch_stops_at_the_first_failure_with_the_results_so_far() {
    let page = Page::with(COUNTER);
    let add = json!({"action": "click", "selector": "text=Add", "timeout_ms": 30_000});
    let reply = page.call("batch", json!({"steps": [add, {"action": "check", "selector": "button"}, add]})).json;
    let failure = &reply["failure"];
    assert_eq!(
        json!([failure["step"], failure["action"], failure["reason"], failure["input"]]),
        json!([2, "check", "ELEMENT_NOT_ACTIONABLE", "not_sent"])
    );
    assert_eq!((column(&reply["results"], "action"), page.seen()), (json!(["click"]), json!([1])));
}

#[test]
fn a_batch_that_failed_says_so_in_its_message() {
    let reply = Page::with(COUNTER).call("batch", json!({"steps": [{"action": "check", "selector": "button"}]})).json;
    assert_eq!(reply["failure"]["reason"], "ELEMENT_NOT_ACTIONABLE");
    assert_contains(&reply["message"], "stopped at step 1 of 1");
}

#[test]
fn a_batch_with_a_bad_step_runs_none() {
    let page = Page::with(COUNTER);
    let add = json!({"action": "click", "selector": "text=Add"});
    for bad in [
        json!({"action": "click", "selector": "a", "session_id": "another"}),
        json!({"action": "batch", "steps": [add]}),
        json!({"action": "close_session"}),
        json!({"action": "clik"}),
    ] {
        page.call("batch", json!({"steps": [add, bad]})).fails("INVALID_ARGUMENT").with_input("not_sent");
    }
    page.call("batch", json!({"steps": []})).fails("INVALID_ARGUMENT");
    page.call("batch", json!({"steps": vec![add; 1001]})).fails("LIMIT_EXCEEDED");
    assert_eq!(page.seen(), json!([]));
}

#[test]
fn a_batchs_options_are_its_steps_defaults_and_its_timeout_bounds_them() {
    let page = Page::with("<p>a</p><p>a</p>");
    let steps = json!([{"action": "execute_js", "script": "confirm()"}, {"action": "click", "selector": "p"}]);
    let reply = page.call("batch", json!({"steps": steps, "dialog": "accept", "strict": true})).json;
    assert_eq!(json!([reply["results"][0]["value"], reply["failure"]["reason"]]), json!([true, "SELECTOR_AMBIGUOUS"]));
    let slow = json!([{"action": "wait_for", "selector": "#none", "timeout_ms": 600_000}]);
    assert_eq!(page.briefly("batch", json!({"steps": slow})).json["failure"]["reason"], "ELEMENT_NOT_FOUND");
}

#[test]
fn no_call_comes_between_the_steps_of_a_batch() {
    let page = Page::with("");
    let steps = json!([
        {"action": "execute_js", "script": "await fetch('/gate'); seen.push(1)", "timeout_ms": 30_000},
        {"action": "execute_js", "script": "seen.push(2)"},
    ]);
    std::thread::scope(|scope| {
        page.during("batch", json!({"steps": steps}), || {
            scope.spawn(|| page.js("seen.push(3)"));
            page.site.request("/gate");
            page.site.release("/gate");
        })
    });
    assert_eq!(page.seen(), json!([1, 2, 3]));
}

#[test]
fn a_repeated_request_id_returns_the_first_result_and_does_not_act() {
    let page = Page::with(COUNTER);
    let click = |id| page.receipt("click", json!({"selector": "text=Add", "request_id": id}));
    assert_eq!(click("a"), click("a"));
    click("b");
    assert_eq!(page.seen(), json!([1, 2]));
    page.call("click", json!({"selector": "input", "request_id": "a"}))
        .fails("INVALID_ARGUMENT")
        .saying("other parameters");
}

#[test]
fn a_repeat_while_the_first_still_runs_does_not_act() {
    let page = Page::with("");
    let once = json!({"script": "seen.push(1); await fetch('/gate'); seen.length", "request_id": "once"});
    std::thread::scope(|scope| {
        let first = page.during("execute_js", once.clone(), || {
            scope.spawn(|| assert_eq!(page.act("execute_js", once.clone())["value"], 1));
            page.site.request("/gate");
            page.site.release("/gate");
        });
        assert_eq!(first.ok()["value"], 1);
    });
}

#[test]
fn only_a_failure_that_sent_nothing_is_forgotten() {
    let page = Page::with("<button disabled onclick='seen.push(1)'>Add</button>");
    let click = json!({"selector": "button", "request_id": "click"});
    page.briefly("click", click.clone()).fails("ELEMENT_NOT_ACTIONABLE");
    page.act("set_attribute", json!({"selector": "button", "name": "disabled"}));
    page.act("click", click);
    for _ in 0..2 {
        page.call("execute_js", json!({"script": "seen.push(2); null.x", "request_id": "js"})).fails("SCRIPT_FAILED");
    }
    assert_eq!(page.seen(), json!([1, 2]));
}

#[test]
fn a_script_that_fails_after_writing_a_file_is_not_run_again() {
    let page = Page::with("");
    let path = fresh_name();
    page.act("eval", json!({"js": format!("File.write('{path}', '')")}));
    let append = json!({"js": format!("File.write('{path}', File.read('{path}') + 'x'); throw 1"), "request_id": "a"});
    for _ in 0..2 {
        page.call("eval", append.clone()).fails("SCRIPT_FAILED").with_input("sent");
    }
    assert_eq!(page.act("eval", json!({"js": format!("File.read('{path}')")}))["value"], "x");
}

#[test]
fn a_repeated_update_does_not_undo_a_later_one() {
    let page = Page::with("");
    let hand_over = || page.act("update_session", json!({"control": "human", "request_id": "a"}));
    let first = hand_over();
    page.act("update_session", json!({"control": "agent", "request_id": "b"}));
    assert_eq!(hand_over(), first);
    assert_eq!(page.describe()["control"], "agent");
}

#[test]
fn a_session_remembers_256_request_ids() {
    let page = Page::with("");
    let count = |id: u32| page.act("execute_js", json!({"script": "seen.push(0)", "request_id": id}))["value"].take();
    (1..=257).for_each(|id| drop(count(id)));
    assert_eq!([count(2), count(1)], [2, 258]);
}
