//! What a person cannot see, a model is not told.

use crate::support::*;

pub const HIDING_STYLES: &[&str] = &[
    "display:none",
    "visibility:hidden",
    "content-visibility:hidden",
    "opacity:0",
    "font-size:0",
    "color:transparent",
    "color:#fff",
    "color:#123;background:#123",
    "position:absolute;left:-9999px",
    "position:absolute;top:-9999px",
    "position:fixed;left:200vw",
    "text-indent:-9999px",
    "height:0;overflow:hidden",
    "position:absolute;width:1px;height:1px;overflow:hidden",
    "position:absolute;clip:rect(0,0,0,0)",
    "clip-path:inset(100%)",
    "transform:scale(0)",
    "opacity:0.001",
    "filter:opacity(0)",
    "clip-path:polygon(0 0,0 0,0 0)",
    "color:#fefefe",
    "height:0;contain:paint",
];

const HIDING_MARKUP: &str = "<p hidden>UNSEEN</p><p hidden=until-found>UNSEEN</p>
    <details><summary>More</summary>UNSEEN<p>UNSEEN</details><dialog>UNSEEN</dialog><div popover>UNSEEN</div>
    <template>UNSEEN</template><noscript>UNSEEN</noscript><!-- UNSEEN --><input type=hidden value=UNSEEN>
    <button hidden>UNSEEN</button><div><template shadowrootmode=open></template>UNSEEN</div>";

/// A block for each style, whose text tells which one failed to hide it.
pub fn hidden_by(styles: &[&str]) -> String {
    styles.iter().map(|style| format!("<div style='{style}'>UNSEEN {style}</div>")).collect()
}

#[track_caller]
fn check_unseen(html: &str) {
    let page = Page::with(&format!("<p>Shown</p>{html}"));
    let replies = [
        page.act("look", json!({})),
        page.act("look", json!({"scope": "page"})),
        page.act("look", json!({"scope": "page", "format": "elements"})),
        page.act("viewport_text", json!({})),
        page.act("extract", json!({"format": "markdown"})),
        page.act("extract", json!({"format": "article"})),
        page.act("extract", json!({})),
        page.act("get_text", json!({"selector": "body"})),
    ];
    for reply in replies {
        assert_contains(&reply, "Shown");
        assert_lacks(&reply, "UNSEEN");
    }
    assert_eq!(page.outline(json!({"find": "unseen"})), "[nothing to show]");
}

#[test]
fn only_a_picture_in_front_of_the_colour_behind_a_text_sets_it_off() {
    let picture = "background-image:linear-gradient(#000,#333)";
    check_unseen(&format!("<div style='{picture}'><p style='background:#fff;color:#fff'><b>UNSEEN</b></p></div>"));
    let page = Page::with(&format!("<div style='background:#fff'><p style='{picture};color:#fff'><b>Bright</b></div>"));
    assert_eq!(page.outline(json!({})), "\"Bright\"");
}

#[test]
fn text_hidden_by_style_never_appears() {
    check_unseen(&hidden_by(HIDING_STYLES));
}

#[test]
fn no_way_of_hiding_gets_through_any_reader() {
    let by_style = HIDING_STYLES.iter().map(|style| format!("<div style='{style}'>UNSEEN Sown</div>"));
    let generated = HIDING_STYLES[..2].iter().chain(&HIDING_STYLES[3..6]).enumerate().map(|(number, style)| {
        format!("<style>.g{number}::after {{content: 'UNSEEN'; {style}}}</style><div class=g{number}></div>")
    });
    let hidden: String = by_style.chain(generated).chain([HIDING_MARKUP.into()]).collect();
    let page = Page::with(&format!(
        "<table><tr><th>Head<tr><td id=cell>{hidden}<p>Shown</p><button>Go</button><tr><td>Next<button>Go</button></table>
         <div id=card onclick=0>{hidden}Shown</div>"
    ));
    let fields = json!({"own": {}, "first": {"selector": "div"}, "every": {"selector": "*", "all": true}});
    let readers = [
        ("look", json!({"scope": "page"})),
        ("look", json!({"selector": "#cell"})),
        ("get_text", json!({"selector": "#cell"})),
        ("extract", json!({"format": "table"})),
        ("extract", json!({"selector": "#cell", "fields": fields})),
        ("extract", json!({"scroll": true})),
        ("click", json!({"selector": "#cell > button:last-child"})),
        ("click", json!({"selector": "#card"})),
        ("hover", json!({"selector": "#cell"})),
        ("wait_for", json!({"selector": "#card"})),
    ];
    for (action, request) in readers {
        let reply = format!("{action} {request}: {}", page.act(action, request.clone()));
        assert_contains(&reply, "Shown");
        assert_lacks(&reply, "UNSEEN");
    }
    let nearest = page.briefly("click", json!({"selector": "text=Slown"})).json.to_string();
    assert_contains(&nearest, "Shown");
    assert_lacks(&nearest, "UNSEEN");
    let mut listed = page.items("list_interactive", json!({}), "elements");
    listed.retain(|element| element["visible"] == true);
    assert_contains(json!(listed), "Shown");
    assert_lacks(json!(listed), "UNSEEN");
}

#[test]
fn a_hidden_element_that_is_asked_for_itself_gives_its_text() {
    let page = Page::with("<p id=a hidden>One</p><p id=b style=opacity:0>Two <b>three</b></p>");
    assert_eq!([page.text("#a"), page.text("#b")], ["One", "Two three"]);
}

#[test]
fn text_hidden_by_markup_never_appears() {
    check_unseen(HIDING_MARKUP);
    check_unseen(
        "<canvas>UNSEEN: your browser has no canvas</canvas><div contenteditable>Edit<b hidden>UNSEEN</b></div>
         <div onclick=0>Card<b hidden>UNSEEN</b></div><iframe style=opacity:0 srcdoc=UNSEEN></iframe>",
    );
}

#[test]
fn hidden_text_is_not_a_context() {
    check_unseen(
        "<ul><li><span style=font-size:0>UNSEEN</span>milk <button>Delete</button>
         <li><span style='position:absolute;left:-9999px'>UNSEEN</span>eggs <button>Delete</button></ul>",
    );
}

#[test]
fn hidden_options_are_not_offered() {
    let page = Page::with(
        "<select><option>Shown<option hidden>A<option style=display:none>B<optgroup hidden><option>C</select>",
    );
    assert_eq!(page.outline(json!({})), r#"@ combobox = "Shown" options("Shown")"#);
}

#[test]
fn viewport_text_has_no_hidden_part_of_a_name() {
    let page = Page::with("<button>Buy<span style=opacity:0>UNSEEN</span></button>");
    assert_eq!(page.act("viewport_text", json!({}))["text"], "Buy");
}

#[test]
fn hidden_text_stays_hidden_in_very_deep_nesting() {
    check_unseen(&nested("div", 700, "Bottom <span style=opacity:0>UNSEEN</span>"));
}

#[test]
fn text_that_only_seems_hidden_is_shown() {
    let page = Page::with(
        "<div style=visibility:hidden><p style=visibility:visible>One</div><div style=font-size:0><p style=font-size:16px>Two</div>
         <div style='color:#fff;background:linear-gradient(#000,#333)'>Three</div><p aria-hidden=true>Four</p>
         <div style='height:0;overflow:hidden'><p style='position:fixed;right:0;top:0'>Five</div>
         <p style='color:transparent;background:linear-gradient(red,blue);background-clip:text'>Six</p>
         <div style=height:3000px></div><div style=content-visibility:auto><p>Seven</div>",
    );
    let words = ["One", "Two", "Three", "Four", "Five", "Six", "Seven"];
    assert_eq!(page.outline(json!({"scope": "page"})), words.map(|word| format!("\"{word}\"")).join("\n"));
    assert_eq!(page.extract("markdown"), words.join("\n\n"));
}

#[test]
fn text_off_the_start_of_a_right_to_left_page_never_appears() {
    check_unseen("<html dir=rtl><p style='position:absolute;right:-9999px'>UNSEEN");
}

#[test]
fn invisible_characters_carry_no_text() {
    assert_eq!(Page::with("<p>a\u{e0048}\u{e0049}b").outline(json!({})), "\"ab\"");
}
