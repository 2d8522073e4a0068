//! A tab that nobody drives or watches.

use crate::support::*;

const PAGE: &str = "<style>@keyframes turn { to { rotate: 360deg } } #spinner { animation: turn 1s infinite }
    #menu:not(:hover) a { display: none }</style><p id=spinner>Wait</p><input id=field><div id=menu>Menu <a href=#>Item</a></div>
    <script>
    for (const type of ['blur', 'change', 'visibilitychange', 'mouseleave']) addEventListener(type, () => seen.push(type), true);
    let [frames, ticks] = [0, 0];
    (function draw() { frames++; requestAnimationFrame(draw) })();
    // Timers go on, and this one tells of the first half second with no spinning and at most one frame.
    setInterval(() => {
      if (spinner.getAnimations()[0].playbackRate == 0 && frames <= 1 && !ticks++) fetch('/resting');
      frames = 0;
    }, 500);
    </script>";

const IS_DRAWING: &str = "new Promise(done => { frames = 0; requestAnimationFrame(() => requestAnimationFrame(done)) })
    .then(() => spinner.getAnimations()[0].playbackRate)";

#[test]
fn an_unused_tab_stops_drawing_and_the_next_action_finds_it_as_it_was() {
    let page = Page::open(Site::new().page("/", PAGE).page("/resting", ""));
    page.type_text("#field", "half a wo");
    page.act("hover", json!({"selector": "#menu"}));
    page.js("seen.length = 0");
    page.site.request("/resting");
    assert_eq!(page.js(IS_DRAWING), 1);
    assert_eq!(page.js("[seen, document.activeElement.id, document.getAnimations().length]"), json!([[], "field", 1]));
    assert_contains(page.look(json!({})), "Item");
}

#[test]
fn a_viewer_wakes_it() {
    let page = Page::open(Site::new().page("/", PAGE).page("/resting", ""));
    page.site.request("/resting");
    // Frames come only while something moves.
    assert_eq!(page.watch("screen").take(10).count(), 10);
}
