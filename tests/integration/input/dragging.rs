//! Drag, by pointer events and by HTML5 drag and drop.

use crate::support::*;

const CARD: &str = "<p id=card draggable=true ondragstart='event.dataTransfer.setData(`text`, `Milk`)'
    ondragend='seen.push(event.dataTransfer.dropEffect)'>Milk</p>";
const BIN: &str = "<p id=bin style='height:80px' ondragover='event.preventDefault()'
    ondrop='event.preventDefault(); innerText = `Got ${event.dataTransfer.getData(`text`)}`'>Bin</p>";

fn drag(page: &Page) -> Value {
    page.receipt("drag", json!({"selector": "#card", "target": "#bin"}))
}

#[test]
fn html5_drag_carries_its_data_to_the_target() {
    for html in [
        format!("{CARD}{BIN}"),
        format!("{CARD}<p style='height:3000px'></p>{BIN}"),
        format!("{CARD}<iframe src=/bin></iframe>"),
        "<iframe src=$OTHER/both height=300></iframe>".into(),
        format!(
            "{CARD}<div id=zone hidden>{BIN}</div><script>ondragstart = () => setTimeout(() => zone.hidden = \
             false)</script>"
        ),
    ] {
        let page = Page::open(Site::new().page("/", &html).page("/bin", BIN).page("/both", &format!("{CARD}{BIN}")));
        assert_eq!(drag(&page)["notes"], json!([]), "{html}");
        assert_eq!(page.text("#bin"), "Got Milk", "{html}");
    }
}

#[test]
fn a_drop_that_is_not_accepted_is_noted() {
    let page = Page::with(&format!("{CARD}<p id=bin>Bin</p>"));
    assert_eq!(drag(&page)["notes"], json!(["the target did not accept the drop"]));
    page.wait_for_js("seen == 'none'");
}

#[test]
fn a_pointer_drag_moves_in_steps_with_the_button_down() {
    let page = Page::with(
        "<div id=card style='position:absolute;width:200px;height:200px;user-select:none;z-index:1'></div>
         <div id=bin style='position:absolute;left:600px;top:300px;width:40px;height:40px'></div><script>let moves = 0;
         card.onpointerdown = down => { card.setPointerCapture(down.pointerId);
           card.onpointermove = e => { moves += e.buttons; \
           card.style.translate = `${e.x - down.x}px ${e.y - down.y}px` };
           card.onpointerup = e => seen.push(moves > 2, e.x, e.y) }</script>",
    );
    drag(&page);
    assert_eq!(page.seen(), json!([true, 620, 320]));
}

#[test]
fn a_failed_drag_holds_nothing_down() {
    let page = Page::with(&format!("{CARD}<p id=bin hidden></p><button onclick='innerText = `Clicked`'>Go</button>"));
    let attempt = |target| page.briefly("drag", json!({"selector": "#card", "target": target}));
    attempt("#none").fails("ELEMENT_NOT_FOUND").saying("target").with_input("not_sent");
    attempt("#bin").fails("ELEMENT_NOT_ACTIONABLE").saying("target");
    page.click("button");
    assert_eq!(page.text("button"), "Clicked");
}

#[test]
fn a_list_that_rests_after_each_swap_still_sees_the_target() {
    let page = Page::with(
        "<ul id=list><li id=card draggable=true ondragstart='event.dataTransfer.setData(`text`, 1)'>1</li>
         <li>2</li><li id=bin>3</li></ul><script>let resting = false;
         list.ondrop = event => event.preventDefault();
         list.ondragover = event => { event.preventDefault();
           if (resting || event.target == card) return;
           event.target.after(card); resting = true; setTimeout(() => resting = false, 30) }</script>",
    );
    drag(&page);
    assert_eq!(page.js("list.textContent.trim()"), "231");
}

#[test]
fn html5_drag_works_with_no_data() {
    let page = Page::with(&format!("<p id=card draggable=true>Milk</p>{BIN}"));
    drag(&page);
    assert_eq!(page.text("#bin"), "Got");
}
