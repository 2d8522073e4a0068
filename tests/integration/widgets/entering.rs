//! Fill and Type end with the right value, or say that they did not.

use crate::support::*;

/// It commits at the end of a key. `UP` is the key that raises it.
const SLIDER: &str = "<div id=s role=slider tabindex=0 aria-valuemin=0 aria-valuemax=1000 aria-valuenow=200 style=height:20px></div>
    <script>s.onkeydown = ({key}) => { const by = {UP: 5, DOWN: -5, PageUp: 100, PageDown: -100, End: 1e9, Home: -1e9}[key] ?? 0;
      s.ariaValueNow = Math.max(0, Math.min(1000, +s.ariaValueNow + by)) }; s.onkeyup = () => seen.push(+s.ariaValueNow)</script>";

#[test]
fn a_slider_is_set_by_few_real_keys_whichever_arrows_it_follows() {
    for (up, down) in [("ArrowUp", "ArrowDown"), ("ArrowRight", "ArrowLeft"), ("ArrowLeft", "ArrowRight")] {
        let page = Page::with(&SLIDER.replace("UP", up).replace("DOWN", down));
        for value in [735, 15, 1000] {
            assert_eq!(page.fill("#s", &value.to_string())["summary"], "filled slider", "{up}");
            let committed = page.js("seen.splice(0)");
            let committed = committed.as_array().unwrap();
            assert!(committed.len() < 25 && committed.last() == Some(&json!(value)), "{up}: {committed:?}");
        }
    }
}

#[test]
fn a_slider_says_where_it_stopped_or_why_it_cannot_go() {
    let page = Page::with(&SLIDER.replace("UP", "ArrowUp").replace("DOWN", "ArrowDown"));
    assert_contains(&page.fill("#s", "212")["summary"], r#"its value is now "210""#);
    let fill = |text| page.call("fill", json!({"selector": "#s", "text": text})).fails("ELEMENT_NOT_ACTIONABLE");
    fill("1001").saying("from 0 to 1000").with_input("not_sent");
    page.js("s.onkeydown = null");
    fill("500").saying("does not follow");
}

#[test]
fn a_spin_button_commits_its_number() {
    let blur = "value=1 onblur='seen.push(value = Math.min(value, 10))'";
    for html in [format!("<input role=spinbutton {blur}>"), format!("<p><input type=number {blur}><button>-<button>+")]
    {
        let page = Page::with(&html);
        assert_eq!(page.fill("input", "7")["summary"], "filled spinbutton");
        assert_contains(&page.fill("input", "70")["summary"], r#"its value is now "10""#);
        assert_eq!(page.seen(), json!([7, 10]));
    }
}

#[test]
fn a_date_in_segments_takes_an_iso_date_or_its_own_order() {
    let page = Page::with(
        "<div role=group aria-label=Birthday id=date></div><script>
         date.innerHTML = ['Month', 'Day', 'Year'].map(name => `<span role=spinbutton tabindex=0 aria-label=${name}>-</span>`).join('/');
         date.addEventListener('focusin', ({target}) => target.digits = '');
         date.onkeydown = ({target, key}) => { target.innerText = target.digits += key;
           if (target.digits.length == (target.ariaLabel == 'Year' ? 4 : 2)) target.nextElementSibling?.focus() }</script>",
    );
    assert_eq!(page.fill("label=Birthday", "1994-03-17")["value"], "03/17/1994");
    assert_eq!(page.fill("label=Month", "12/01/2001")["value"], "12/01/2001");
    let short = page.call("fill", json!({"selector": "#date", "text": "12/01"}));
    short.fails("ELEMENT_NOT_ACTIONABLE").saying("month, day, year").with_input("not_sent");
}

#[test]
fn a_code_goes_into_its_boxes_by_fill_and_by_type_also_over_an_old_one() {
    let page = Page::with(&format!(
        "<div id=row oninput='const next = event.target.nextElementSibling; setTimeout(() => next?.focus(), 60)'>{}</div>",
        "<input maxlength=1 size=1>".repeat(4)
    ));
    let code = || page.js("[...row.children].map(box => box.value).join('')");
    assert_eq!(
        (page.fill("input", "4809")["summary"].take(), code()),
        (json!("filled textbox (best of 4 matches)"), json!("4809"))
    );
    let receipt = page.receipt("type", json!({"selector": "input", "text": "7302", "clear": true}));
    assert_eq!((&receipt["value"], code()), (&json!("7302"), json!("7302")));
    assert_contains(&page.fill("input", "123456")["summary"], r#"its value is now "1234""#);
}

#[test]
fn a_password_or_a_long_text_that_the_page_changes_is_told_without_being_shown() {
    let page = Page::with(
        "<input type=password maxlength=8><textarea id=cut maxlength=1500></textarea>
         <textarea id=mend oninput=\"value = value.replace('!', '?')\"></textarea>",
    );
    let summary = |selector, text: &str| page.fill(selector, text)["summary"].take();
    assert_eq!(summary("input", "correct-horse"), "filled textbox; it kept only a part of the text");
    assert_eq!(summary("input", "correct"), "filled textbox");
    let long = "a".repeat(2000) + "!";
    assert_contains(summary("#cut", &long), "only the first 1500 characters");
    assert_contains(summary("#mend", &long), r#"from character 2001 on, where it has "?""#);
}

#[test]
fn many_lines_arrive_whole_in_one_trusted_input() {
    let page = Page::with("<textarea oninput=seen.push(event.isTrusted)>old</textarea><div contenteditable>old</div>");
    for end in ["", "\n", "\n\n"] {
        let text = repeated(500, |line| format!("\n  <b>{line}</b> &amp;\t\u{a0} x ")) + end;
        assert_eq!(page.fill("textarea", &text)["summary"], "filled textbox");
        assert_eq!((page.value("textarea"), page.js("seen.splice(0)")), (json!(text), json!([true])));
    }
    let text = repeated(500, |line| format!("<b>{line}</b>\n")) + "end";
    page.fill("div", &text);
    assert_eq!(page.value("div"), text);
}

#[test]
fn a_field_that_listens_only_for_change_is_told_of() {
    let page = Page::with(
        "<input id=late><input id=both onchange=0 oninput=0><input id=none>
<script>late.addEventListener('change', () => {})</script>",
    );
    let notes = |selector| page.fill(selector, "a")["notes"].as_array().unwrap().len();
    assert_eq!(["#late", "#both", "#none"].map(notes), [1, 0, 0]);
    assert_contains(&page.type_text("#late", "b")["summary"], "when the focus leaves");
}

#[test]
fn keys_on_a_button_are_not_said_to_be_typed_into_it() {
    let page = Page::with("<button>Save</button>");
    page.act("focus", json!({"selector": "button"}));
    let summary = page.receipt("type", json!({"text": "abc"}))["summary"].take();
    assert_eq!(summary, r#"no field has the focus; pressed the keys on button "Save""#);
}

#[test]
fn a_timeout_tells_how_many_characters_arrived() {
    let page = Page::with("<textarea id=note></textarea>");
    let answer = page.briefly("type", json!({"selector": "#note", "text": "abcdefghi ".repeat(10_000)}));
    let error = answer.fails("TIMED_OUT").json["error"].as_text();
    let told = error.split_once("typed ").unwrap().1.split_once(' ').unwrap().0;
    // This key comes after all those that were sent.
    page.press("Shift");
    assert_eq!(page.js("note.value.length").to_string(), told);
}

#[test]
fn an_editor_that_ignores_the_text_fails() {
    let page =
        Page::with("<div><textarea style=width:1px;padding:0 oninput=\"value = ''\"></textarea><pre>fixed</pre></div>");
    page.call("fill", json!({"selector": "textarea", "text": "new"})).fails("ELEMENT_NOT_ACTIONABLE").saying("ignored");
}

#[test]
fn a_date_picker_commits_its_text_and_a_button_for_one_says_what_to_do() {
    let page =
        Page::with("<input aria-haspopup=dialog onblur=seen.push(value)><button aria-haspopup=dialog>Pick</button>");
    page.fill("input", "1990-03-07");
    assert_eq!(page.seen(), json!(["1990-03-07"]));
    page.call("fill", json!({"selector": "button", "text": "1"})).fails("ELEMENT_NOT_ACTIONABLE").saying("click it");
}

#[test]
fn a_switch_is_judged_by_the_state_that_its_script_keeps() {
    let page = Page::with(
        "<input id=kept type=checkbox aria-checked=false onclick='ariaChecked = ariaChecked != `true`; return false'>
         <input id=stale type=checkbox aria-checked=false>",
    );
    for (selector, checked) in [("#kept", true), ("#kept", false), ("#stale", true)] {
        let summary = page.receipt("check", json!({"selector": selector, "checked": checked}))["summary"].take();
        assert_lacks(summary, "already");
    }
    assert_eq!(page.js("[kept.ariaChecked, stale.checked]"), json!(["false", true]));
}
