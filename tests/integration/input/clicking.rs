//! A click lands on its element or nowhere.

use crate::support::*;

const BUY: &str = "<button id=buy onclick='seen.push(\"buy\")'>Buy</button>";

/// The click must reach the element that notes "buy", once, and nothing else.
#[track_caller]
fn check_lands(html: &str) {
    let page = Page::with(html);
    page.click("#buy");
    assert_eq!(page.seen(), json!(["buy"]));
}

/// The click must be refused in these words, and reach nothing.
#[track_caller]
fn check_refused(html: &str, words: &str) {
    let page = Page::with(&format!("{html}<script>onclick = onmousedown = event => seen.push(event.type)</script>"));
    let answer = page.briefly("click", json!({"selector": "#buy"}));
    answer.fails("ELEMENT_NOT_ACTIONABLE").saying(words).with_input("not_sent");
    assert_eq!(page.seen(), json!([]));
}

#[test]
fn click_sends_the_trusted_events_of_a_mouse() {
    let page = Page::with(
        "<button id=b>Go</button><script>
         for (const type of ['mouseover', 'pointerdown', 'mousedown', 'focus', 'pointerup', 'mouseup', 'click'])
           b.addEventListener(type, event => seen.push(event.isTrusted && type))</script>",
    );
    page.click("#b");
    assert_eq!(page.seen(), json!(["mouseover", "pointerdown", "mousedown", "focus", "pointerup", "mouseup", "click"]));
}

#[test]
fn click_takes_a_button_a_count_and_modifiers() {
    let page = Page::with(
        "<p id=p>Row</p><script>for (const type of ['click', 'dblclick', 'contextmenu', 'auxclick'])
         p.addEventListener(type, e => { e.preventDefault();
           seen.push([type, e.button, e.shiftKey && 'shift', e.altKey && 'alt'].filter(x => x !== false).join(' ')) })
         </script>",
    );
    let events = |mut parameters: Value| {
        parameters["selector"] = "#p".into();
        assert_eq!(page.receipt("click", parameters)["notes"], json!([]));
        page.js("seen.splice(0)")
    };
    assert_eq!(events(json!({"click_count": 2})), json!(["click 0", "click 0", "dblclick 0"]));
    assert_eq!(events(json!({"button": "right"})), json!(["contextmenu 2", "auxclick 2"]));
    assert_eq!(events(json!({"button": "middle"})), json!(["auxclick 1"]));
    assert_eq!(events(json!({"modifiers": ["shift", "Alt"]})), json!(["click 0 shift alt"]));
    assert_eq!(events(json!({})), json!(["click 0"]));
}

#[test]
fn click_by_coordinates_hits_that_point_and_names_what_is_there() {
    let page = Page::with(
        "<button style='position:fixed;left:100px;top:50px;width:80px;height:40px'
           onclick='seen.push(event.clientX, event.clientY)'>Here</button>
         <script>onmousedown = event => event.target.localName == 'button' || seen.push('page')</script>",
    );
    assert_eq!(page.receipt("click", json!({"x": 110, "y": 85}))["element"]["name"], "Here");
    page.act("click", json!({"x": 0, "y": 0}));
    assert_eq!(page.seen(), json!([110, 85, "page"]));
    for wrong in [json!({"x": 1}), json!({}), json!({"x": 1280, "y": 1}), json!({"selector": "a", "x": 1, "y": 1})] {
        page.call("click", wrong).fails("INVALID_ARGUMENT");
    }
}

#[test]
fn a_human_click_glides_and_still_lands() {
    let page = Page::with(
        "<button style='margin:400px 0 0 700px;width:14px;height:14px' id=b onclick='seen.push(moves > 3)'></button>
         <script>var moves = 0; onmousemove = () => moves++</script>",
    );
    page.act("click", json!({"selector": "#b", "human": true}));
    assert_eq!(page.seen(), json!([true]));
}

#[test]
fn click_waits_for_its_element_to_appear_show_and_be_enabled() {
    for (before, change) in [
        ("<template id=t>BUY</template>", "document.body.append(t.content)"),
        ("<div id=t hidden>BUY</div>", "t.hidden = false"),
        ("<fieldset id=t disabled>BUY</fieldset>", "t.disabled = false"),
        ("<div id=t inert>BUY</div>", "t.inert = false"),
        ("<style id=t>button { visibility: hidden }</style>BUY", "t.sheet.deleteRule(0)"),
    ] {
        let html = format!("<body>{}<script>fetch('/gate').then(() => {change})</script>", before.replace("BUY", BUY));
        let page = Page::with(&html);
        page.through_gate("click", json!({"selector": "text=Buy"}));
        assert_eq!(page.seen(), json!(["buy"]), "{before}");
    }
}

#[test]
fn click_waits_for_an_overlay_to_leave() {
    let page = Page::with(&format!(
        "{BUY}<div id=veil style='position:fixed;inset:0' onmousedown='seen.push(\"veil\")'></div>
         <script>fetch('/gate').then(() => veil.animate({{opacity: 0}}, \
         200).finished).then(() => veil.remove())</script>"
    ));
    page.through_gate("click", json!({"selector": "#buy"}));
    assert_eq!(page.seen(), json!(["buy"]));
}

#[test]
fn the_error_names_the_cover_and_its_controls() {
    check_refused(
        &format!(
            "{BUY}<div role=dialog aria-label='Cookie settings' style='position:fixed;inset:0'>
             <p style='margin-top:300px'><button>Allow cookies</button><button>Refuse</button></div>"
        ),
        r#"covered by dialog "Cookie settings" (waited 2.5 s). It has: button "Allow cookies", button "Refuse""#,
    );
}

#[test]
fn the_error_names_a_dialog_whose_backdrop_is_the_cover() {
    check_refused(
        &format!(
            "{BUY}<div class=backdrop style='position:fixed;inset:0;background:#0008'></div>
             <div role=dialog aria-modal=true aria-label=Newsletter style='position:fixed;inset:40%'>
             <button>No thanks</button></div>"
        ),
        r#"button "No thanks""#,
    );
}

#[test]
fn a_modal_dialog_keeps_clicks_from_the_page() {
    check_refused(
        &format!("{BUY}<dialog id=d aria-label=Terms><button>OK</button></dialog><script>d.showModal()</script>"),
        r#"covered by dialog "Terms""#,
    );
}

#[test]
fn what_cannot_be_used_is_not_clicked() {
    check_refused("<button id=buy disabled>Buy</button>", "is disabled");
    check_refused("<div id=buy role=button aria-disabled=true>Buy</div>", "is disabled");
    check_refused("<button id=buy style='pointer-events:none'>Buy</button>", "takes no pointer events");
    check_refused("<button id=buy style='position:fixed;left:-500px'>Buy</button>", "outside the viewport");
    check_refused("<details><summary>More</summary><button id=buy>Buy</button></details>", "is not visible");
}

#[test]
fn text_inside_a_disabled_button_is_not_clicked() {
    check_refused("<button disabled><span id=buy>Buy</span></button>", "is disabled");
}

#[test]
fn a_cover_that_the_pointer_itself_raises_gets_no_click() {
    let page = Page::with(&format!(
        "{BUY}<div id=veil hidden style='position:fixed;inset:0' onclick='seen.push(\"veil\")'></div>
         <script>buy.onmouseover = () => veil.hidden = false</script>"
    ));
    page.briefly("click", json!({"selector": "#buy"})).fails("ELEMENT_NOT_ACTIONABLE").saying("div#veil");
    assert_eq!(page.seen(), json!([]));
}

#[test]
fn click_follows_an_element_that_the_pointer_pushes_away() {
    check_lands(&format!(
        "<button id=bad hidden style='height:60px;width:200px' onclick='seen.push(\"bad\")'>Delete</button>
         <div>{BUY}</div><script>buy.onmouseover = () => bad.hidden = false</script>"
    ));
}

#[test]
fn click_gets_out_from_under_sticky_bars() {
    check_lands(&format!(
        "<div style='position:fixed;inset:0 0 30% 0;z-index:1' onclick='seen.push(\"bar\")'></div>
         <div style='height:2000px'></div>{BUY}<div style='height:2000px'></div>"
    ));
}

#[test]
fn click_finds_the_free_strip_between_two_bars() {
    check_lands(&format!(
        "<div style='position:fixed;inset:0 0 85% 0;z-index:1' onclick='seen.push(\"head\")'></div>
         <div style='position:fixed;inset:45% 0 0 0;z-index:1' onclick='seen.push(\"banner\")'></div>
         <div style='height:2000px'></div>{BUY}<div style='height:2000px'></div>"
    ));
}

#[test]
fn click_scrolls_nested_scrollers_both_ways() {
    check_lands(&format!(
        "<style>* {{ scroll-behavior: smooth }}</style><div style='height:1500px'></div>
         <div style='height:200px;overflow:auto'><div style='height:900px'></div>
         <div style='width:200px;overflow:auto;white-space:nowrap'>\
         <span style='margin-left:3000px'>{BUY}</span></div></div>"
    ));
}

#[test]
fn click_gets_out_from_under_a_sticky_column() {
    check_lands(&format!(
        "<div id=grid style='width:400px;overflow:auto;display:flex'>
         <div style='position:sticky;left:0;flex:0 0 250px;z-index:1' onclick='seen.push(\"column\")'>Name</div>
         <div style='flex:0 0 100px'></div>{BUY}<div style='flex:0 0 2000px'></div></div>
         <script>grid.scrollLeft = 300</script>"
    ));
}

#[test]
fn click_aims_at_the_part_that_is_there() {
    let note = "id=buy onclick='seen.push(\"buy\"); return false'";
    for html in [
        format!("<p style='width:12ch;font-family:monospace'>aaaaaaaa <a href=# {note}>bb cc</a> dddddddd</p>"),
        format!("<div {note} style='height:5000px;width:5000px'></div>"),
        format!(
            "<button {note} style='width:200px'>Buy</button>\
             <p style='position:fixed;inset:0 auto 0 0;width:160px;margin:0'>"
        ),
        format!("<a href=# {note} style='display:contents'><b>Buy</b></a>"),
        format!(
            "<svg width=200 height=200><circle {note} cx=100 cy=100 r=80 fill=none stroke=red stroke-width=6 /></svg>"
        ),
        format!("<button {note} style='transform:rotate(45deg);margin:200px;width:300px;height:10px'></button>"),
        format!("<div style='zoom:2.5;margin:100px'><button {note}>Buy</button></div>"),
    ] {
        check_lands(&html);
    }
}

#[test]
fn text_in_a_card_with_a_stretched_link_is_refused_and_the_link_is_named() {
    check_refused(
        "<div style='position:relative'><p id=buy>Blue mug</p>
         <a href=/mug aria-label='Open mug' style='position:absolute;inset:0'></a></div>",
        r#"covered by link "Open mug""#,
    );
}

#[test]
fn click_lands_on_things_in_motion() {
    let decoy = "<script>onclick = event => event.target == buy || seen.push('beside')</script>";
    for motion in [
        "buy.animate({translate: ['900px', '0px']}, 600)",
        "buy.animate({scale: [1, 1.2]}, {duration: 200, direction: 'alternate', iterations: Infinity})",
        "buy.animate({rotate: ['0deg', '360deg']}, {duration: 3000, iterations: Infinity})",
        "let x = 900; (function step() { buy.style.marginLeft = (x -= 30) + 'px'; \
         x && requestAnimationFrame(step) })()",
    ] {
        let page = Page::with(&format!("<div style='margin:100px'>{BUY}</div>{decoy}"));
        page.js(&format!("{motion}; 0"));
        page.click("#buy");
        assert_eq!(page.seen(), json!(["buy"]), "{motion}");
    }
}

#[test]
fn click_lands_once_on_an_element_that_keeps_being_replaced() {
    let page = Page::with(&format!(
        "<div id=row>{BUY}</div><script>setInterval(() => row.innerHTML = row.innerHTML, 30)</script>"
    ));
    for _ in 0..10 {
        page.click("text=Buy");
    }
    assert_eq!(page.seen(), json!(vec!["buy"; 10]));
}

#[test]
fn an_element_that_acts_on_the_press_and_leaves_is_pressed_once() {
    let page = Page::with(
        "<p onmousedown='seen.push(1); this.remove()'>Option</p>\
         <p onmousedown='seen.push(2)' onclick='seen.push(3)'>Option</p>",
    );
    page.click("text=Option");
    assert_eq!(page.seen(), json!([1]));
}

#[test]
fn an_element_that_is_redrawn_only_after_the_release_is_pressed_once() {
    let page = Page::with(
        "<button onmousedown='seen.push(1); menu.hidden = false'>Open</button>
         <p id=menu hidden style='position: fixed; inset: 0; margin: 0' onmouseup='const old = document.querySelector(`button`);
           setTimeout(() => old.replaceWith(old.cloneNode(true)))'></p>",
    );
    page.click("button");
    assert_eq!(page.seen(), json!([1]));
}

#[test]
fn a_page_that_stops_events_early_is_still_clicked_once() {
    let page = Page::with(&format!(
        "{BUY}<script>for (const type of ['pointerdown', 'mousedown', 'pointerup'])
         addEventListener(type, event => event.stopImmediatePropagation(), true)</script>"
    ));
    assert_eq!(page.click("#buy")["notes"], json!([]));
    assert_eq!(page.seen(), json!(["buy"]));
}

#[test]
fn click_works_in_a_document_that_was_rewritten() {
    let page = Page::with(BUY);
    page.js(&format!("document.open(); document.write({}); document.close()", json!(format!("<h1>New</h1>{BUY}"))));
    page.click("#buy");
    assert_eq!(page.seen(), json!(["buy"]));
}

#[test]
fn hover_opens_a_menu_that_stays_for_the_click() {
    let page = Page::with(&format!(
        "<style>nav div {{ display: none }} nav:hover div {{ display: block }}</style><nav>Shop<div>{BUY}</div></nav>"
    ));
    page.act("hover", json!({"selector": "text=Shop"}));
    page.click("text=Buy");
    assert_eq!(page.seen(), json!(["buy"]));
    page.act("hover", json!({"x": 600, "y": 600}));
    page.act("wait_for", json!({"selector": "#buy", "state": "hidden"}));
}

#[test]
fn hover_reaches_a_disabled_control_and_may_be_repeated() {
    let page = Page::with("<button id=b disabled>Why not?</button>");
    for _ in 0..2 {
        page.act("hover", json!({"selector": "#b"}));
        assert_eq!(page.js("b.matches(':hover')"), true);
    }
}

#[test]
fn a_click_on_a_select_does_not_block_what_comes_next() {
    let page = Page::with(&format!("<select id=s><option>A<option>B</select><p style='margin-top:200px'>{BUY}"));
    page.click("#s");
    page.act("select", json!({"selector": "#s", "value": "B"}));
    page.click("#buy");
    assert_eq!((page.value("#s"), page.seen()), (json!("B"), json!(["buy"])));
}

#[test]
fn a_placeholder_under_its_own_field_can_be_clicked() {
    let page = Page::with(
        "<div style='display:grid' onmousedown='seen.push(`open`)'><div id=hint style='grid-area:1/1'>Pick one</div>
         <div style='grid-area:1/1'><input role=combobox aria-describedby=hint style='width:2px'></div></div>",
    );
    page.act("click", json!({"selector": "text=Pick one", "timeout_ms": 5000}));
    assert_eq!(page.seen(), json!(["open"]));
}
