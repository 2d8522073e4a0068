//! Scroll and Drag on what follows the wheel or the pointer by itself.

use crate::support::*;

#[test]
fn a_pane_that_follows_the_wheel_goes_to_the_position_whatever_a_turn_moves_it() {
    let page = Page::with(
        "<div id=pane style=height:300px;overflow:hidden><div id=belt style=height:3000px>Top</div></div><p style=height:3000px>
         <script>let offset = 0; pane.addEventListener('wheel', event => { event.preventDefault();
           offset = Math.max(0, Math.min(2700, offset + event.deltaY / 2)); belt.style.translate = `0 ${-offset}px` })</script>",
    );
    let scroll = |y, relative| {
        let reply = page.act("scroll", json!({"selector": "#belt", "y": y, "relative": relative}));
        json!([reply["y"], reply["max_y"], page.js("offset"), page.js("scrollY")])
    };
    assert_eq!(scroll(600, false), json!([600, 2700, 600, 0]));
    assert_eq!(scroll(-100, true), json!([500, 2700, 500, 0]));
    assert_eq!(scroll(9000, true), json!([2700, 2700, 2700, 0]));
}

#[test]
fn a_box_that_only_clips_leaves_the_scroll_to_the_page() {
    let page =
        Page::with("<div style=height:99px;overflow:hidden><p style=height:300px>Cut</div><div style=height:3000px>");
    assert_eq!(page.act("scroll", json!({"selector": "p", "y": 50, "relative": true}))["y"], 50);
    assert_eq!(page.js("scrollY"), 50);
}

#[test]
fn a_map_gets_the_wheel_and_the_receipt_does_not_make_up_a_position() {
    let page = Page::with("<canvas onwheel='event.preventDefault(); seen.push(event.deltaY)'></canvas>");
    let receipt = page.receipt("scroll", json!({"selector": "canvas", "y": -120, "relative": true}));
    assert_contains(&receipt["summary"], "it took the wheel");
    assert_eq!(page.seen(), json!([-120]));
}

#[test]
fn a_drag_goes_between_points_or_by_a_distance() {
    let page = Page::with(
        "<body style=margin:0><div style=width:400px;height:400px></div>
         <script>onpointerdown = onpointerup = event => seen.push(event.x, event.y)</script>",
    );
    for (request, way, summary) in [
        (json!({"x": 10, "y": 20, "to_x": 300, "to_y": 30}), [10, 20, 300, 30], "dragged div to 300, 30"),
        (json!({"selector": "div", "by_y": -3}), [200, 200, 200, 197], "dragged div by 0, -3"),
        (json!({"x": 5, "y": 5, "target": "div"}), [5, 5, 200, 200], "dragged div onto div"),
    ] {
        assert_eq!(page.receipt("drag", request)["summary"], summary);
        assert_eq!(page.js("seen.splice(0)"), json!(way));
    }
    let wrong =
        [json!({"by_x": 1}), json!({"x": 1, "y": 1, "to_x": 2}), json!({"x": 1, "y": 1, "target": "a", "by_x": 1})];
    for request in wrong.into_iter().chain([json!({"x": 1, "y": 1, "to_x": 5000, "to_y": 1})]) {
        page.call("drag", request).fails("INVALID_ARGUMENT").with_input("not_sent");
    }
}
