//! What a page does after it has been read. The library keeps some findings between calls, and none may go stale.

use crate::support::*;

/// With this, a look at the viewport no longer measures every element.
fn long(html: &str) -> Page {
    let filler = "<div><p><b>Far</b></div>".repeat(600);
    Page::with(&format!("{html}<p style=height:3000px></p>{filler}<div id=far><p><span id=tip>Tip</span></p></div>"))
}

fn view(page: &Page) -> String {
    page.outline(json!({"full": true})).replace("@ ", "")
}

#[test]
fn a_listener_that_is_added_later_makes_its_element_clickable() {
    let listens = [
        "box.addEventListener('click', () => {})",
        "box.addEventListener('pointerdown', {handleEvent() {}}, true)",
        "box.onmousedown = () => {}",
        "box.setAttribute('onpointerdown', ';')",
        "const inner = document.createElement('div'); inner.append('Open'); inner.onclick = () => {};
         window.later = () => box.replaceWith(inner)",
        "const inner = frames[0].document.createElement('div'); inner.append('Open');
         inner.addEventListener('click', () => {}); box.replaceWith(inner)",
        "const html = document.body.innerHTML; document.open(); document.write(html); document.close();
         box.addEventListener('click', () => {})",
    ];
    let page = Page::with("<div id=box>Open</div><iframe hidden></iframe>");
    for listen in listens {
        page.go("/");
        assert_eq!(view(&page), "\"Open\"");
        page.js(&format!("{listen}; return 0"));
        view(&page);
        page.js("window.later?.()");
        assert_eq!(view(&page), "clickable \"Open\"", "{listen}");
    }
}

#[test]
fn a_listener_that_has_gone_or_hears_everything_makes_nothing_clickable() {
    let page = Page::with(
        "<div id=a>A</div><p id=b>B</p><section id=c>C</section><article id=d>D</article><aside id=e>E</aside><script>
         const [hear, ending] = [() => {}, new AbortController()];
         a.addEventListener('click', hear); a.addEventListener('click', hear); a.removeEventListener('click', hear);
         b.addEventListener('click', hear, {signal: ending.signal}); ending.abort();
         c.onclick = hear; c.onclick = null;
         for (const type of ['click', ...'abcdefghijklmnopqrstuvwxyz']) d.addEventListener(type, hear);
         e.addEventListener('click', hear, true); e.removeEventListener('click', hear)</script>",
    );
    assert_eq!(view(&page), "\"A\"\n\"B\"\n\"C\"\n\"D\"\nclickable \"E\"");
}

#[test]
fn a_listener_in_a_closed_root_is_not_taken_for_its_host_s() {
    let page = Page::with(
        "<div id=host></div><script>const root = host.attachShadow({mode: 'closed'});
         root.innerHTML = '<h1>Title</h1><div>Open</div>'; root.lastChild.onclick = () => {}</script>",
    );
    assert_eq!(view(&page), "# \"Title\"\nclickable \"Open\"");
}

#[test]
fn a_shadow_root_that_comes_later_is_searched_and_read() {
    let attaches = [
        "box.attachShadow({mode: 'open'}).innerHTML = '<button>Go</button>'",
        "box.attachShadow({mode: 'closed'}).innerHTML = '<button>Go</button>'",
        "box.setHTMLUnsafe('<p><template shadowrootmode=open><button>Go</button></template>')",
        "box.setHTMLUnsafe('<p><template shadowrootmode=closed><button>Go</button></template>')",
        "box.append(open_one.content.cloneNode(true))",
        "frames[0].Element.prototype.attachShadow.call(box, {mode: 'open'}).innerHTML = '<button>Go</button>'",
    ];
    let page = Page::with(
        "<h1>Title</h1><div id=box></div><iframe hidden></iframe><template id=open_one>\
         <p><template shadowrootmode=open shadowrootclonable><button>Go</button></template></template>",
    );
    for attach in attaches {
        page.go("/");
        assert_eq!((view(&page), page.text("h1")), ("# \"Title\"".into(), "Title".into()));
        page.js(&format!("{attach}; return 0"));
        assert_eq!(view(&page), "# \"Title\"\nbutton \"Go\"", "{attach}");
        assert_eq!(page.text("button"), "Go", "{attach}");
    }
}

#[test]
fn what_floats_into_view_from_far_away_is_seen() {
    let floats = [
        "far.className = 'open'",
        "tip.style.cssText = 'position: fixed; top: 90px'",
        "tip.popover = 'manual'; tip.showPopover()",
        "tip.replaceWith(Object.assign(document.createElement('span'), {className: 'pinned', textContent: 'Tip'}))",
        "toggle.checked = true",
        "far.before(document.createElement('hr'))",
        "document.styleSheets[0].insertRule('#tip {position: fixed; top: 90px}')",
        "for (const b of document.querySelectorAll('b')) b.title = 'Changed'; far.className = 'open'",
    ];
    let page = long(
        "<style>.open span, .pinned {position: fixed; top: 90px} :checked ~ div span {position: fixed; top: 90px}
         hr + div span {position: fixed; top: 90px}</style><input id=toggle type=checkbox hidden><h1>Title</h1>",
    );
    for float in floats {
        page.go("/");
        assert_lacks(view(&page), "Tip");
        page.js(&format!("{float}; return 0"));
        assert_contains(format!("{float}: {}", view(&page)), "\n\"Tip\"");
    }
}

#[test]
fn a_region_that_becomes_an_alert_later_is_heard() {
    let page = long("<button onclick=\"note.role = 'alert'; note.textContent = 'Saved'\">Save</button><p id=note>");
    page.click("button");
    page.js("note.role = null; note.textContent = ''");
    view(&page);
    assert_eq!(page.receipt("click", json!({"selector": "button", "settle": true}))["messages"], json!(["Saved"]));
}

#[test]
fn the_look_after_an_action_has_what_its_frame_brings() {
    // A resize observer runs only with the frame, and few of these changes are mutations.
    let changes = [
        ("out.textContent = 'Late'", "Late"),
        ("field.value = 'Late'", "Late"),
        ("menu.showPopover()", "Late"),
        ("out.attachShadow({mode: 'open'}).innerHTML = 'Late'", "Late"),
        ("pane.scrollTop = 500", "Late"),
        ("plain.onclick = () => {}", "clickable \"Plain\""),
        ("document.styleSheets[0].deleteRule(0)", "Late"),
    ];
    let page = Page::with(
        "<style>.off {display: none}</style><button onclick=\"bar.style.width = '9px'\">Go</button><input id=field>
         <p id=out></p><div id=plain>Plain</div><p class=off>Late</p><p id=menu popover=manual>Late</p><hr id=bar>
         <div id=pane style='height: 50px; overflow: auto'><p style=margin-top:500px>Late</div>",
    );
    for (change, expected) in changes {
        page.go("/");
        page.js(&format!("new ResizeObserver(() => {{ if (bar.style.width) {change} }}).observe(bar)"));
        assert_lacks(view(&page), expected);
        let look = page.act("click", json!({"selector": "button", "look": true}))["look"].as_text();
        assert!(look.contains(expected), "{change}: {look}");
    }
}
