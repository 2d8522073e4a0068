//! WaitFor and the option `settle`.

use crate::support::*;

#[test]
fn wait_for_waits_for_each_state() {
    for (state, html, change, after) in [
        ("visible", "<p id=p hidden>x</p>", "p.hidden = false", "!p.hidden"),
        ("hidden", "<p id=p>x</p>", "p.hidden = true", "p.hidden"),
        ("hidden", "<p id=p>x</p>", "p.remove()", "!window.p"),
        ("attached", "<body>", "document.body.innerHTML = '<p id=p hidden>'", "p.hidden"),
        ("detached", "<p id=p hidden>x</p>", "p.remove()", "!window.p"),
    ] {
        let page = Page::with(&format!("{html}<script>fetch('/gate').then(() => {change})</script>"));
        page.through_gate("wait_for", json!({"selector": "#p", "state": state}));
        assert_eq!(page.js(after), true, "{state}");
    }
}

#[test]
fn a_wait_that_runs_out_has_the_reason_that_fits() {
    let page = Page::with("<p id=unseen hidden>x</p><p class=spinner hidden></p><p class=spinner>Loading</p>");
    let wait = |parameters| page.briefly("wait_for", parameters);
    wait(json!({"selector": "#none"})).fails("ELEMENT_NOT_FOUND");
    wait(json!({"selector": "#unseen"})).fails("ELEMENT_NOT_ACTIONABLE").saying("is not visible");
    wait(json!({"selector": ".spinner", "state": "hidden"})).fails("TIMED_OUT").saying("is still visible");
    wait(json!({"url": "/done"})).fails("TIMED_OUT").saying(&page.site.url("/"));
    wait(json!({"script": "seen.length"})).fails("TIMED_OUT").saying("still gives 0");
}

#[test]
fn the_default_timeout_is_five_seconds() {
    let answer = Page::with("").call("click", json!({"selector": "#none", "timeout_ms": null}));
    answer.fails("ELEMENT_NOT_FOUND").saying("(waited 5 s)");
}

#[test]
fn wait_for_needs_exactly_one_thing_to_wait_for() {
    let page = Page::with("");
    for wrong in [json!({}), json!({"selector": "a", "url": "b"}), json!({"selector": "a", "state": "gone"})] {
        page.call("wait_for", wrong).fails("INVALID_ARGUMENT");
    }
    page.call("wait_for", json!({"script": "1 +"})).fails("SCRIPT_FAILED").saying("SyntaxError");
}

#[test]
fn waits_carry_over_to_the_next_page() {
    for wait in [json!({"selector": "text=Welcome"}), json!({"url": "*/home"}), json!({"script": "window.user.name"})] {
        let site = Site::new().page("/", "<script>fetch('/gate').then(() => location = '$OTHER/home')</script>");
        let page = Page::open(site.page("/home", "<h1>Welcome</h1><script>user = {name: 'Ada'}</script>"));
        page.through_gate("wait_for", wait);
        assert_eq!(page.js("location.pathname"), "/home");
    }
}

#[test]
fn wait_for_a_url_sees_the_history_api() {
    let page = Page::with("<script>fetch('/gate').then(() => history.pushState(0, '', '/orders/7'))</script>");
    page.through_gate("wait_for", json!({"url": "/orders/"}));
    assert_eq!(page.describe()["url"], page.site.url("/orders/7"));
}

#[test]
fn wait_for_a_script_outlasts_data_that_does_not_parse_yet() {
    let page = Page::with("<script>var data = '{'; fetch('/gate').then(() => data = '{}')</script>");
    page.through_gate("wait_for", json!({"script": "JSON.parse(data)"}));
}

#[test]
fn reads_wait_for_their_element_to_exist() {
    let page =
        Page::with("<body><script>fetch('/gate').then(() => document.body.innerHTML = '<p hidden>Late')</script>");
    assert_eq!(page.through_gate("get_text", json!({"selector": "p"}))["value"], "Late");
}

#[test]
fn settle_waits_for_a_chain_of_requests() {
    let html =
        "<button onclick='fetch(`/gate`).then(() => fetch(`/next`)).then(r => r.text()).then(t => innerText = t)'>Load";
    let page = Page::open(Site::new().page("/", html).reply("/next", Reply::text("Loaded")));
    let clicked = page.during("click", json!({"selector": "button", "settle": true}), || {
        page.site.request("/gate");
        page.site.release("/gate");
    });
    let receipt = &clicked.ok()["receipt"];
    assert_eq!((&receipt["settled"], &receipt["nothing_followed"]), (&json!(true), &json!(false)));
    assert_eq!(page.js("document.body.innerText"), "Loaded");
}

#[test]
fn settle_waits_for_work_that_a_page_puts_off_after_its_first_reaction() {
    let page = Page::with(
        "<output id=out></output><script>
           const done = () => out.value = 'done';
           const posts = n => { const { port1, port2 } = new MessageChannel(); port1.onmessage = () => n ? posts(n - 1) : done(); port2.postMessage(0); };
           const ways = { timer: () => setTimeout(done, 25), posts: () => posts(3),
             observer: () => new ResizeObserver(done).observe(document.body) };
           for (const way in ways) document.body.append(Object.assign(document.createElement('button'),
             { id: way, textContent: way, onclick() { out.value = 'working'; ways[way](); } }));
         </script>",
    );
    for way in ["#posts", "#observer", "#timer"] {
        let look = page.act("click", json!({"selector": way, "look": true}))["look"].take();
        assert!(!look.as_str().unwrap().contains("working"), "{way}: {look}");
    }
}

#[test]
fn settle_ignores_requests_from_before_and_says_when_nothing_followed() {
    let page = Page::with("<button>Dead</button><script>fetch('/gate')</script>");
    page.site.request("/gate");
    let receipt = page.receipt("click", json!({"selector": "button", "settle": true}));
    assert_eq!(receipt["summary"], r#"clicked button "Dead"; nothing followed"#);
    assert_eq!(page.click("button")["nothing_followed"], false);
}

#[test]
fn settle_does_not_say_that_nothing_followed_when_something_did() {
    let page = Page::with(
        "<input type=checkbox><input id=f><button id=a onclick='f.value = 1'>a</button>
         <button id=b popovertarget=tip>b</button><p id=tip popover>Tip</p>
         <button id=c onclick='host.shadowRoot.append(`x`)'>c</button><p id=host>\
         <template shadowrootmode=open></template></p>
         <button id=d onclick='frames[0].document.body.append(`x`)'>d</button><iframe></iframe>
         <button id=e onclick='window.scrollTo(0, 500)'>e</button><p style='height:3000px'>",
    );
    let dead = |selector: &&str| {
        page.receipt("click", json!({"selector": selector, "settle": true}))["nothing_followed"] == true
    };
    let called_dead: Vec<_> = ["[type=checkbox]", "#a", "#b", "#c", "#d", "#e"].into_iter().filter(dead).collect();
    assert_eq!(called_dead, [""; 0]);
}

#[test]
fn settle_gives_up_on_a_page_that_never_rests() {
    let page = Page::with("<button onclick='fetch(`/gate`)'>Poll</button>");
    let receipt = page.briefly("click", json!({"selector": "button", "settle": true})).ok()["receipt"].take();
    assert_eq!(receipt["settled"], false);
    assert_contains(&receipt["summary"], "still busy");
}

#[test]
fn settle_does_not_wait_for_an_event_stream_to_end() {
    let site = Site::new().page("/", "<button onclick='new EventSource(`/events`)'>Listen</button>");
    let page = Page::open(site.reply("/events", Reply::of("text/event-stream", "data: 1\n\n").unfinished()));
    assert_eq!(page.receipt("click", json!({"selector": "button", "settle": true}))["settled"], true);
}
