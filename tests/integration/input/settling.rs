//! The option `settle`, and the messages of a receipt.

use crate::support::*;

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

/// Pages that are never still. None of it is an action's doing.
const RESTLESS: &[&str] = &[
    "<p id=clock hidden></p><script>setInterval(() => clock.textContent = Date.now(), 30)</script>",
    "<p id=clock></p><script>(function tick() { clock.title = Date.now(); requestAnimationFrame(tick) })()</script>",
    "<script>(async () => { for (;;) { await fetch('/ping?' + Date.now()); await new Promise(go => setTimeout(go, 30)) } })()</script>",
    "<iframe src=$OTHER/banner></iframe>",
];

fn settled_click(page: &Page) -> Value {
    page.receipt("click", json!({"selector": "button", "settle": true}))
}

#[test]
fn settle_follows_the_actions_timers_requests_and_animations_beside_whatever_else_moves() {
    let ways = [
        "setTimeout(done, 700)",
        "setTimeout(() => fetch(`/slow`).then(() => setTimeout(done, 200)), 300)",
        "out.animate({opacity: [1, 0.5]}, 400).onfinish = done",
        "let left = 12; (function step() { left-- ? requestAnimationFrame(step) : done() })()",
        "scheduler.postTask(done, {delay: 300})",
    ];
    let banner = "<p id=ad>Ad</p><script>setInterval(() => ad.style.marginLeft = Date.now() % 99 + 'px', 10)</script>";
    for restless in [""].iter().chain(RESTLESS) {
        let html = format!(
            "<button>Go</button><p id=out></p>{restless}<script>const done = () => out.innerText = 'done'</script>"
        );
        let slow = Reply::text("1").delayed(std::time::Duration::from_millis(200));
        let site = Site::new().page("/", &html).page("/banner", banner).page("/ping", "1").reply("/slow", slow);
        let page = Page::open(site);
        // The first step may take what moves for its own doing.
        settled_click(&page);
        for way in ways {
            page.js(&format!(
                "out.innerText = 'working'; document.querySelector('button').onclick = () => {{ {way} }}"
            ));
            page.look(json!({}));
            let reply = page.act("click", json!({"selector": "button", "look": true}));
            let is_done = reply["receipt"]["settled"] == true && reply["look"].as_text().contains("done");
            assert!(is_done, "{way} beside {restless}: {reply}");
        }
    }
}

#[test]
fn settle_does_not_wait_for_a_long_timer_or_one_that_is_cleared() {
    let page = Page::with(
        "<button onclick='innerText++; setTimeout(() => seen.push(1), 50000); clearTimeout(setTimeout(() => {}, 900))'>1",
    );
    assert_eq!((settled_click(&page)["settled"].take(), page.seen()), (json!(true), json!([])));
}

#[test]
fn a_page_that_the_action_has_set_going_is_still_busy_only_once() {
    let page =
        Page::with("<button onclick='onclick = null; setInterval(() => out.innerText++, 20)'>Go</button><p id=out>0");
    assert_eq!([(); 2].map(|()| settled_click(&page)["settled"].take()), [false, true]);
}

#[test]
fn timers_behave_as_they_do_without_us() {
    let page = Page::with("");
    let script = "return await new Promise(done => {
        const id = setTimeout(() => seen.push('cleared')); clearInterval(id); setTimeout('seen.push(`text`)');
        setTimeout(function (a, b) { done([seen, a + b, this === window, typeof id, setTimeout.name, setTimeout.length,
          /native code/.test(setTimeout), new Error().stack.split('\\n').length]) }, '5', 1, 2) })";
    assert_eq!(page.js(script), json!([["text"], 3, true, "number", "setTimeout", 1, true, 2]));
}

#[test]
fn a_change_by_the_action_comes_before_that_of_a_ticker() {
    let page = Page::with(&format!(
        "<p id=clock></p>{}<button onclick='out.innerText += `!`'>Go</button><p id=out>Saved</p>
         <script>let ticks = 0; setInterval(() => clock.innerText = `Tick ${{++ticks}}`, 30)</script>",
        repeated(10, |number| format!("<p>Paragraph {number} stays as it is."))
    ));
    page.act("click", json!({"selector": "button", "look": true}));
    page.wait_for_js(&format!("ticks > {} + 5", page.js("ticks")));
    let look = page.act("click", json!({"selector": "button", "look": true}))["look"].as_text();
    assert!(look.find("Saved").unwrap() < look.find("Tick").unwrap(), "{look}");
}

#[test]
fn messages_are_what_came_into_view_during_the_action() {
    let page = Page::with(
        "<p role=alert>Old news</p><div role=status id=state></div><p role=alert id=secret style=opacity:0></p>
         <button>Save</button><script>document.querySelector('button').onclick = () => {
           state.innerText = 'Saving'; secret.innerText = 'UNSEEN'; requestAnimationFrame(() => fetch('/drawn'));
           fetch('/gate').then(() => { state.innerText = ''; document.body.insertAdjacentHTML('beforeend',
             '<div class=toast style=position:fixed;top:0>Saved <button>Undo</button></div>') }) }</script>",
    );
    let clicked = page.during("click", json!({"selector": "text=Save", "settle": true}), || {
        page.site.request("/gate");
        page.site.request("/drawn");
        page.site.release("/gate");
    });
    let receipt = clicked.ok()["receipt"].take();
    assert_eq!(receipt["messages"], json!(["Saving", "Saved"]));
    assert_contains(&receipt["summary"], r#"the page said "Saved""#);
}

#[test]
fn a_message_counts_even_if_the_task_after_its_first_frame_takes_it_away() {
    // The handler is slow, so that a frame is due before any timer.
    let page = Page::with(
        "<p role=alert id=problem></p><button>Save</button><script>document.querySelector('button').onclick = () => {
           problem.innerText = 'No connection'; for (const end = Date.now() + 150; Date.now() < end; );
           requestAnimationFrame(() => scheduler.postTask(() => problem.remove(), { priority: 'user-blocking' })) }</script>",
    );
    let receipt = page.act("click", json!({"selector": "text=Save", "settle": true}))["receipt"].take();
    assert_eq!(receipt["messages"], json!(["No connection"]));
}
