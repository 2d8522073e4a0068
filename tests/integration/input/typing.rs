//! Type, Fill, KeyPress and Focus.

use crate::support::*;

const SELECT_ALL: &str = if cfg!(target_os = "macos") { "Meta+a" } else { "Control+a" };

#[test]
fn type_presses_a_real_key_for_each_character() {
    let page = Page::with(
        "<input id=f><script>for (const type of ['keydown', 'keypress', 'input', 'keyup'])
         f.addEventListener(type, e => e.key == 'Shift' || seen.push(e.isTrusted && `${type} ${e.code ?? \
         e.data}`))</script>",
    );
    assert_eq!(page.type_text("#f", "a!")["value"], "a!");
    assert_eq!(
        page.seen(),
        json!([
            "keydown KeyA",
            "keypress KeyA",
            "input a",
            "keyup KeyA",
            "keydown Digit1",
            "keypress Digit1",
            "input !",
            "keyup Digit1",
        ])
    );
}

#[test]
fn type_takes_any_script() {
    let page = Page::with("<textarea id=f onkeydown='seen.push(event.key)'></textarea>");
    let ascii: String = (' '..='~').collect();
    for text in [&ascii, "Grüße ñ e\u{301}", "日本語 한국어 עברית", "👩‍👩‍👧 🇩🇪 👍🏽", "two\nlines\tand a tab"]
    {
        page.act("type", json!({"selector": "#f", "text": text, "clear": true}));
        assert_eq!(page.value("#f"), text);
    }
    page.js("seen = []");
    page.type_text("#f", "é日😀");
    assert_eq!(page.seen(), json!(["é", "日", "😀"]));
}

#[test]
fn type_appends_unless_told_to_clear() {
    let page = Page::with(
        "<input id=text value=ab><input id=email type=email value=a@b><input id=number type=number value=12>
         <textarea id=area>a\nb</textarea><div id=editor contenteditable><p>a</p><p>b</p></div>\
         <input id=rtl dir=rtl value=אב>",
    );
    let values = [("#text", "ab3"), ("#email", "a@b3"), ("#number", "123"), ("#area", "a\nb3"), ("#rtl", "אב3")];
    for (selector, appended) in values.into_iter().chain([("#editor", "a\n\nb3")]) {
        page.type_text(selector, "3");
        assert_eq!(page.value(selector), appended);
        page.act("type", json!({"selector": selector, "text": "45", "clear": true}));
        assert_eq!(page.value(selector), "45");
        page.act("type", json!({"selector": selector, "text": "", "clear": true}));
        assert_eq!(page.value(selector), "");
    }
}

#[test]
fn type_appends_in_a_field_that_selects_itself_on_focus() {
    let page = Page::with("<input id=f value=ab onfocus='this.select()'>");
    assert_eq!(page.type_text("#f", "c")["value"], "abc");
}

#[test]
fn type_without_a_selector_goes_where_the_focus_and_the_caret_are() {
    let page = Page::with("<input id=a><input id=b value=ac><script>onkeydown = e => seen.push(e.key)</script>");
    page.act("type", json!({"text": "?"}));
    assert_eq!(page.seen(), json!(["?"]));
    page.act("focus", json!({"selector": "#b"}));
    page.js("b.setSelectionRange(1, 1)");
    page.act("type", json!({"text": "b"}));
    assert_eq!(page.js("[a.value, b.value]"), json!(["", "abc"]));
}

#[test]
fn type_with_no_field_in_focus_says_that_the_page_got_the_keys() {
    let page = Page::with("<input>");
    assert_eq!(
        page.receipt("type", json!({"text": "lost"}))["summary"],
        "no field has the focus; pressed the keys on the page"
    );
}

#[test]
fn long_text_arrives_whole_and_in_order() {
    let page = Page::with("<textarea id=f></textarea>");
    let text: String = (0..120).map(|number| format!("{number}é ")).collect();
    page.type_text("#f", &text);
    assert_eq!(page.value("#f"), text);
}

#[test]
fn human_typing_pauses_between_keys() {
    let page = Page::with("<input id=f onkeydown='seen.push(event.timeStamp)'>");
    assert_eq!(page.receipt("type", json!({"selector": "#f", "text": "hello", "human": true}))["value"], "hello");
    assert_eq!(page.js("seen.slice(1).map((time, index) => time - seen[index] > 10)"), json!(vec![true; 4]));
}

#[test]
fn a_controlled_input_hears_of_every_change() {
    let page = Page::with(
        "<input id=f value=old><script>
         const native = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value');
         var tracked = 'old', model = 'old';
         Object.defineProperty(f, 'value', { get: native.get, set(value) { native.set.call(f, tracked = value) } });
         f.oninput = () => { if (f.value != tracked) model = f.value; f.value = model };
         </script>",
    );
    page.type_text("#f", "er");
    assert_eq!(page.js("model"), "older");
    page.fill("#f", "new");
    assert_eq!(page.js("model"), "new");
    page.fill("#f", "");
    assert_eq!(page.js("model"), "");
    page.js("f.type = 'date'");
    page.fill("#f", "2031-04-09");
    assert_eq!(page.js("model"), "2031-04-09");
}

#[test]
fn a_mask_rewrites_the_value_and_the_receipt_says_so() {
    let page = Page::with(
        r"<input id=f value='11/11'
          oninput='value = value.replace(/\D/g, ``).replace(/^(..)(.)/, `$1/$2`).slice(0, 5)'>",
    );
    let receipt = page.receipt("type", json!({"selector": "#f", "text": "0931", "clear": true}));
    assert_eq!(receipt["value"], "09/31");
    assert_contains(&receipt["summary"], r#"its value is now "09/31""#);
}

#[test]
fn a_one_time_code_spreads_over_its_boxes() {
    for (attribute, advance) in [
        ("maxlength=1", "oninput = e => e.target.nextSibling?.focus()"),
        ("maxlength=1", "onkeyup = e => e.target.nextSibling?.focus()"),
        ("maxlength=1", "oninput = e => requestAnimationFrame(() => e.target.nextSibling?.focus())"),
        ("", "oninput = e => e.target.nextSibling?.focus()"),
    ] {
        let page =
            Page::with(&format!("<p>{}</p><script>{advance}</script>", format!("<input {attribute}>").repeat(6)));
        let receipt = page.type_text("input", "492817");
        assert_eq!(page.js("[...document.querySelectorAll('input')].map(box => box.value).join()"), "4,9,2,8,1,7");
        assert_contains(&receipt["summary"], "typed into");
    }
}

#[test]
fn typing_goes_on_in_a_field_that_is_replaced_after_each_key() {
    let page = Page::with(
        "<p id=row><input id=f></p><script>oninput = () => { const { value } = f;
         row.innerHTML = '<input id=f>'; f.value = value; f.focus() }</script>",
    );
    let receipt = page.type_text("#f", "abc");
    assert_eq!(page.value("#f"), "abc");
    assert_lacks(&receipt["summary"], "its value is now");
}

#[test]
fn keys_do_not_leak_into_a_field_that_steals_the_focus() {
    let page = Page::with(
        "<input id=secret type=password oninput='if (value.length == 2) chat.focus()'><textarea id=chat></textarea>",
    );
    let answer = page.call("type", json!({"selector": "#secret", "text": "hunter2"}));
    assert_eq!(page.value("#chat"), "", "{}", answer.json);
}

#[test]
fn an_editor_with_a_model_of_its_own_gets_the_text() {
    let page = Page::with(
        "<div id=e contenteditable role=textbox aria-label=Message></div><script>var model = '';
         e.onbeforeinput = event => { event.preventDefault();
           if (!getSelection().isCollapsed) model = '';
           model += event.inputType == 'insertParagraph' ? '¶' : event.data ?? '';
           e.textContent = model; getSelection().selectAllChildren(e); getSelection().collapseToEnd() }</script>",
    );
    page.type_text("label=Message", "Hi 🙂\nyou");
    assert_eq!(page.js("model"), "Hi 🙂¶you");
    page.fill("label=Message", "Bye");
    assert_eq!(page.js("model"), "Bye");
}

#[test]
fn an_editor_that_is_a_frames_body_takes_text() {
    let page = Page::with("<iframe id=f srcdoc='<body contenteditable aria-label=Article>a'></iframe>");
    page.type_text("label=Article", "b");
    assert_eq!(page.js("f.contentDocument.body.textContent"), "ab");
    page.js("f.contentDocument.body.contentEditable = 'inherit'; f.contentDocument.designMode = 'on'");
    page.fill("#f >> body", "c");
    assert_eq!(page.js("f.contentDocument.body.textContent"), "c");
}

#[test]
fn pickers_take_a_value_and_refuse_a_wrong_one() {
    let page = Page::with("<input id=f oninput='seen.push(value)' onchange='seen.push(value)'>");
    for (kind, value) in [
        ("date", "2031-04-09"),
        ("time", "14:35"),
        ("datetime-local", "2031-04-09T14:35"),
        ("month", "2031-04"),
        ("week", "2031-W15"),
        ("color", "#ff8800"),
        ("range", "51"),
    ] {
        page.js(&format!("f.type = '{kind}'"));
        assert_eq!(page.type_text("#f", value)["value"], value);
        page.call("fill", json!({"selector": "#f", "text": "soon"})).fails("ELEMENT_NOT_ACTIONABLE").saying(kind);
        assert_eq!((page.value("#f"), page.js("seen.splice(0)")), (json!(value), json!([value, value])));
    }
}

#[test]
fn a_field_that_becomes_a_picker_at_the_focus_gets_the_value() {
    let page = Page::with("<input id=f type=text onfocus='type = `date`'><input id=other type=text>");
    assert_eq!(page.fill("input[type=text]", "2031-04-09")["matched"], 2);
    assert_eq!(page.js("[f.value, other.value]"), json!(["2031-04-09", ""]));
}

#[test]
fn a_picker_whose_handler_never_ends_may_have_been_set() {
    let page = Page::with("<input id=f type=date onchange='for (;;);'>");
    page.briefly("fill", json!({"selector": "#f", "text": "2031-04-09"})).fails("TIMED_OUT").with_input("unknown");
}

#[test]
fn a_number_input_takes_numbers_only() {
    let page = Page::with("<input id=f type=number step=any>");
    assert_eq!(page.type_text("#f", "-1.5")["value"], "-1.5");
    assert_eq!(page.fill("#f", "20")["value"], "20");
    page.call("fill", json!({"selector": "#f", "text": "many"})).fails("ELEMENT_NOT_ACTIONABLE");
}

#[test]
fn clearing_a_number_input_removes_text_that_is_no_number() {
    let page = Page::with("<input id=f type=number>");
    page.type_text("#f", "1e");
    assert_eq!(page.receipt("type", json!({"selector": "#f", "text": "5", "clear": true}))["value"], "5");
}

#[test]
fn fill_replaces_the_value_in_one_step() {
    let page =
        Page::with("<label>Bio <textarea oninput='seen.push(value)' onkeydown='seen.push(0)'>old</textarea></label>");
    assert_eq!(page.fill("text=Bio", "new 世界")["value"], "new 世界");
    assert_eq!(page.seen(), json!(["new 世界"]));
}

#[test]
fn a_value_cut_short_by_maxlength_is_reported() {
    let page = Page::with("<input id=f maxlength=8>");
    assert_contains(&page.fill("#f", "0123456789")["summary"], r#"its value is now "01234567""#);
    assert_contains(&page.type_text("#f", "0")["summary"], r#"its value is now "01234567""#);
}

#[test]
fn fields_that_take_no_text_say_why() {
    let page = Page::with("<input id=a readonly><input id=b disabled><input id=c type=checkbox><select id=d></select>");
    for (selector, why) in [("#a", "is read-only"), ("#b", "is disabled"), ("#c", "use check"), ("#d", "use select")] {
        let answer = page.briefly("type", json!({"selector": selector, "text": "x"}));
        answer.fails("ELEMENT_NOT_ACTIONABLE").saying(why).with_input("not_sent");
    }
    page.call("type", json!({"selector": "#a"})).fails("INVALID_ARGUMENT").saying("text is required");
}

#[test]
fn a_field_that_is_read_only_until_it_has_the_focus_takes_text() {
    let page = Page::with("<input id=f readonly onfocus='readOnly = false'>");
    assert_eq!(page.receipt("type", json!({"selector": "#f", "text": "ada", "timeout_ms": 5000}))["value"], "ada");
}

#[test]
fn a_password_is_in_no_receipt_and_no_log() {
    let page = Page::with("<label>Password <input type=password maxlength=12></label><button>Go</button>");
    for reply in [
        page.type_text("label=Password", "tr0ub4dor"),
        page.fill("label=Password", "tr0ub4dor&3-and-more"),
        page.click("label=Password"),
        page.press("End"),
        page.act("list_interactive", json!({})),
    ] {
        assert_lacks(reply, "tr0ub4dor");
    }
    assert_lacks(page.daemon.log(), "tr0ub4dor");
}

#[test]
fn named_keys_and_chords_edit_and_move_the_focus() {
    let page = Page::with("<input id=a value=abc><input id=b>");
    page.act("key_press", json!({"selector": "#a", "text": "End"}));
    for key in ["backspace", "ARROWLEFT", "Space", "Shift+x", "+"] {
        page.press(key);
    }
    assert_eq!(page.value("#a"), "a X+b");
    page.press(SELECT_ALL);
    assert_eq!(page.press("Delete")["value"], "");
    page.press("Tab");
    assert_eq!(page.js("document.activeElement.id"), "b");
    page.press("shift+TAB");
    assert_eq!(page.js("document.activeElement.id"), "a");
}

#[test]
fn a_chord_holds_its_modifiers_and_lets_them_go() {
    let page = Page::with("<script>onkeydown = onkeyup = e => seen.push(`${e.type} ${e.key} ${e.ctrlKey}`)</script>");
    page.press("CONTROL+k");
    page.press("Escape");
    assert_eq!(
        page.seen(),
        json!([
            "keydown Control true",
            "keydown k true",
            "keyup k true",
            "keyup Control false",
            "keydown Escape false",
            "keyup Escape false",
        ])
    );
    page.call("key_press", json!({"text": "Entr"})).fails("INVALID_ARGUMENT").saying("Enter");
    page.call("key_press", json!({})).fails("INVALID_ARGUMENT");
}

#[test]
fn enter_submits_a_form_and_waits_for_the_next_page() {
    let site =
        Site::new().page("/", "<form action=/found><input name=q></form>").page("/found", "<title>Found</title>");
    let page = Page::open(site);
    let receipt = page.type_text("input", "tea\n");
    assert_eq!((&receipt["url"], &receipt["title"]), (&json!(page.site.url("/found?q=tea")), &json!("Found")));
    page.go("/");
    assert_eq!(page.receipt("key_press", json!({"selector": "input", "text": "Enter"}))["title"], "Found");
}

#[test]
fn leaving_a_filled_field_fires_change() {
    let page = Page::with("<input id=a onchange='seen.push(value)'><input id=b><p id=p>Text</p>");
    page.fill("#a", "x");
    page.act("focus", json!({"selector": "#b"}));
    assert_eq!((page.seen(), page.js("document.activeElement.id")), (json!(["x"]), json!("b")));
    page.briefly("focus", json!({"selector": "#p"})).fails("ELEMENT_NOT_ACTIONABLE").saying("does not take the focus");
}

#[test]
fn a_mask_that_shows_its_blanks_is_filled_from_the_first() {
    let page = Page::with(
        "<input id=f value=__/__><script>f.onbeforeinput = event => { event.preventDefault();
         const [start, end] = [f.selectionStart, f.selectionEnd];
         const slots = [...f.value].map((slot, at) => at >= start && at < end && slot != '/' ? '_' : slot);
         const blank = event.data ? slots.indexOf('_', start) : -1;
         if (blank >= 0) slots[blank] = event.data;
         f.value = slots.join('');
         f.selectionStart = f.selectionEnd = blank >= 0 ? blank + 1 : start }</script>",
    );
    assert_eq!(page.type_text("#f", "0931")["value"], "09/31");
    assert_eq!(page.receipt("type", json!({"selector": "#f", "text": "1228", "clear": true}))["value"], "12/28");
}
