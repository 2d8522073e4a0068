//! Each session's own clipboard, by keys and by scripts.

use crate::support::*;

const FIELDS: &str = "<input id=a><input id=b><textarea id=c></textarea><input id=pw type=password>";

#[track_caller]
fn press(page: &Session, selector: &str, keys: &[&str]) {
    for key in keys {
        page.act("key_press", json!({"selector": selector, "text": key}));
    }
}

#[track_caller]
fn pasted(page: &Session, selector: &str) -> Value {
    page.fill(selector, "");
    press(page, selector, &["Control+v"]);
    page.value(selector)
}

#[test]
fn keys_copy_cut_and_paste_within_a_session_and_never_across() {
    let (ada, bo) = (Page::with(FIELDS), Page::with(FIELDS));
    ada.fill("#c", "two\nlines");
    press(&ada, "#c", &["Control+a", "Control+c"]);
    assert_eq!([pasted(&bo, "#a"), bo.js("navigator.clipboard.readText()")], ["", ""]);
    bo.fill("#a", "his own");
    press(&bo, "#a", &["Control+a", "Control+x"]);
    assert_eq!([bo.value("#a"), pasted(&bo, "#pw")], ["", "his own"]);
    press(&bo, "#pw", &["Control+a", "Control+c"]);
    press(&bo, "#b", &["Shift+Insert"]);
    assert_eq!(bo.value("#b"), "his own");
    ada.act("new_tab", json!({"url": ada.site.other_url("/")}));
    assert_eq!([pasted(&ada, "#a"), pasted(&ada, "#c")], ["two lines", "two\nlines"]);
    bo.act("click", json!({"selector": "#c", "button": "middle"}));
    assert_eq!(bo.value("#c"), "");
}

#[test]
fn copy_buttons_of_every_kind_work() {
    let page = Page::with(
        "<input id=a><input id=old value=selected>
         <button id=text onclick=\"navigator.clipboard.writeText('written').then(() => seen.push('done'))\">1</button>
         <button id=item onclick=\"navigator.clipboard.write([new ClipboardItem({'text/plain': Promise.resolve('item')})])
           .then(() => seen.push('done'))\">2</button>
         <button id=command onclick=\"old.select(); seen.push(document.execCommand('copy'))\">3</button>
         <button id=event onclick=\"document.addEventListener('copy', e => { e.stopImmediatePropagation();
           e.clipboardData.setData('text/plain', 'set'); e.preventDefault() }); seen.push(document.execCommand('copy'))\">4</button>",
    );
    for (count, (button, text)) in
        [("#text", "written"), ("#item", "item"), ("#command", "selected"), ("#event", "set")].iter().enumerate()
    {
        page.click(button);
        page.wait_for_js(&format!("seen.length > {count}"));
        assert_eq!([pasted(&page, "#a"), page.js("navigator.clipboard.readText()")], [*text; 2]);
    }
    assert_eq!(page.seen(), json!(["done", "done", true, true]));
}

#[test]
fn a_paste_keeps_formatting_and_images_but_no_script() {
    let page = Page::with(
        "<div id=from contenteditable>Plain <b>bold</b></div><div id=to contenteditable></div>
         <script>to.onpaste = e => seen.push([...e.clipboardData.types, ...[...e.clipboardData.files].map(file => file.size)])</script>",
    );
    press(&page, "#from", &["Control+a", "Control+c"]);
    press(&page, "#to", &["Control+v", "Control+Shift+v"]);
    assert_eq!(
        page.js("[to.textContent, to.querySelector('b').textContent.slice(0, 4)]"),
        json!(["Plain boldPlain bold", "bold"])
    );
    page.js("navigator.clipboard.write([new ClipboardItem({'text/html': '<i onclick=alert(1)>it</i>',
        'image/png': new Blob([Uint8Array.of(0, 255, 128)], {type: 'image/png'})})])");
    press(&page, "#to", &["Control+v"]);
    assert_eq!(page.js("[to.querySelectorAll('i').length, to.querySelectorAll('[onclick]').length]"), json!([1, 0]));
    assert_eq!(page.seen(), json!([["text/plain", "text/html"], ["text/plain"], ["text/html", "Files", 3]]));
}

#[test]
fn another_origin_reads_only_after_a_click_and_never_a_secret() {
    let reader = "<button onclick=\"navigator.clipboard.readText().then(text => seen.push(text), e => seen.push(e.name))\">Go</button>
        <script>document.querySelector('button').onclick()</script>";
    let site = Site::new().page("/", &format!("{FIELDS}{reader}"));
    let secrets = json!([{"name": "key", "value": "tr0ub4dor", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    for (text, after_click) in [("note", "note"), ("{{key}}", "NotAllowedError")] {
        page.go("/");
        page.fill("#a", text);
        press(&page, "#a", &["Control+a", "Control+c"]);
        assert_eq!(pasted(&page, "#b"), text);
        page.act("navigate", json!({"url": page.site.other_url("/")}));
        page.click("button");
        page.wait_for_js("seen.length == 2");
        assert_eq!(page.seen(), json!(["NotAllowedError", after_click]));
    }
    page.call("key_press", json!({"selector": "#a", "text": "Control+v"}))
        .fails("ORIGIN_NOT_ALLOWED")
        .with_input("not_sent");
}

#[test]
fn frames_without_scripts_or_written_by_one_have_the_sessions_clipboard_too() {
    let html = "<iframe sandbox srcdoc='<input id=a><input id=b>'></iframe><iframe id=written></iframe>
        <script>written.contentDocument.write('<input id=c>'); written.contentDocument.close()</script>";
    let (ada, bo) = (Page::with(html), Page::with(html));
    ada.fill("#a", "hers");
    press(&ada, "#a", &["Control+a", "Control+c"]);
    assert_eq!(
        [pasted(&bo, "#b"), pasted(&bo, "#c"), pasted(&ada, "#b"), pasted(&ada, "#c")],
        ["", "", "hers", "hers"]
    );
}

#[test]
fn a_caller_can_set_and_get_its_own_clipboard() {
    let (page, other) = (Page::with("<input>"), Page::with("<input>"));
    let copied = |page: &Page| page.act("get_clipboard", json!({}))["value"].take();
    page.act("set_clipboard", json!({"text": "Größe"}));
    page.act("key_press", json!({"selector": "input", "text": "ControlOrMeta+v"}));
    assert_eq!(
        [page.value("input"), page.js("navigator.clipboard.readText()"), copied(&other)],
        ["Größe", "Größe", ""]
    );
    page.js("navigator.clipboard.writeText('link')");
    assert_eq!(copied(&page), "link");
}
