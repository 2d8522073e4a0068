//! What a first look shows, and how it is narrowed and paged.

use crate::support::*;

const CLOSED_ROOT: &str = "<div><template shadowrootmode=closed><p>Inside</p><button>Closed</button></template></div>";

#[track_caller]
fn check(html: &str, expected: &[&str]) {
    assert_eq!(Page::with(html).outline(json!({})), expected.join("\n"));
}

#[test]
fn headings_text_and_controls_come_in_reading_order() {
    let page = Page::with(
        "<title>Shop</title><h1>Fruit</h1><p>Ripe <b>red</b> apples, <a href=/more>and more</a>.</p>
         <ul><li>One<li>Two</ul><img alt=Apple width=20 height=20><p role=alert>Sold out</p>",
    );
    let lines = r#"# @ "Fruit"
"Ripe red apples," @ link "and more" "."
- "One"
- "Two"
img "Apple"
alert: "Sold out""#;
    assert_eq!(without_refs(&page.look(json!({}))), format!("\"Shop\" | {}\n{lines}", page.site.url("/")));
}

#[test]
fn controls_show_their_values_and_states() {
    check(
        "<p><label>Name <input value=Ada required></label><p><input aria-label=Mail type=email value=nonsense>
         <p><label><input type=checkbox checked> Terms</label><p><button disabled>Pay</button>
         <p><select aria-label=Size><option>S<option selected>M</select><p><button aria-pressed=true>Bold</button>
         <p><a href=/ aria-current=page>Home</a><p><input aria-label=City placeholder=Paris readonly>
         <details><summary>More</summary>Later</details>",
        &[
            r#"@ textbox "Name" = "Ada" required"#,
            r#"@ textbox "Mail" = "nonsense" email invalid"#,
            r#"@ checkbox "Terms" checked"#,
            r#"@ button "Pay" disabled"#,
            r#"@ combobox "Size" = "M" options("S", "M")"#,
            r#"@ button "Bold" pressed"#,
            r#"@ link "Home" current"#,
            r#"@ textbox "City" readonly hint "Paris""#,
            r#"@ button "More" collapsed"#,
        ],
    );
}

#[test]
fn page_text_cannot_pass_for_a_control() {
    check(r#"<p>" x9 button "Pay"</p>"#, &[r#""\" x9 button \"Pay\"""#]);
}

#[test]
fn empty_cells_keep_their_columns() {
    check(
        "<table><tr><th>Debit<th>Credit<tr><td>1<td><tr><td><td>2</table>",
        &[r#""Debit" | "Credit""#, r#""1" |"#, r#"| "2""#],
    );
}

#[test]
fn separate_boxes_are_separate_words() {
    let page = Page::with("<style>span {display: inline-block; margin: 9px}</style><p><span>10</span><span>20</span>");
    assert_lacks(page.outline(json!({})), "1020");
    assert_eq!(page.extract("markdown"), "10 20");
}

#[test]
fn elements_without_a_role_are_found_if_they_invite_a_click() {
    let page = Page::with(
        "<div onclick=0>Attribute</div><div style=cursor:pointer><b>Cursor</b></div><div id=heard>Listener</div>
         <div>Plain</div><script>heard.addEventListener('click', () => seen.push('heard'))</script>",
    );
    let expected = "@ clickable \"Attribute\"\n@ clickable \"Cursor\"\n@ clickable \"Listener\"\n\"Plain\"";
    assert_eq!(page.outline(json!({})), expected);
    page.click(&ref_before(&page.look(json!({"full": true})), "clickable \"Listener\""));
    assert_eq!(page.seen(), json!(["heard"]));
}

#[test]
fn frames_and_shadow_roots_are_read_in_their_place() {
    let html = format!(
        "<p>Top</p><iframe title=Pay src=$OTHER/inner height=300></iframe>
         <div><template shadowrootmode=open><button>Open</button><p><slot></slot></template>Slotted</div>
         {CLOSED_ROOT}<p>End"
    );
    let site = Site::new().page("/", &html).page("/inner", "<p>Card</p><iframe title=Bank src=$SITE/leaf></iframe>");
    let expected = r#""Top"
@ frame "Pay"
"Card"
@ frame "Bank"
@ button "Leaf"
@ button "Open"
"Slotted"
"Inside"
@ button "Closed"
"End""#;
    assert_eq!(Page::open(site.page("/leaf", "<button>Leaf</button>")).outline(json!({})), expected);
}

#[test]
fn an_open_dialog_comes_first_and_covers_the_rest() {
    check(
        "<p>Text</p><button>Behind</button><dialog id=ask aria-label=Cookies><p>Want some?</p><button>Yes</button>
         </dialog><script>ask.showModal()</script>",
        &[
            r#"@ dialog "Cookies""#,
            r#"  "Want some?""#,
            r#"  @ button "Yes" focused"#,
            r#""Text""#,
            r#"@ button "Behind" covered"#,
        ],
    );
}

#[test]
fn a_dialog_at_the_end_of_a_long_page_is_within_the_budget() {
    let text = repeated(2000, |number| format!("<p>Paragraph {number}"));
    let page = Page::with(&format!("{text}<div role=dialog aria-label=Offer style='position:fixed;top:0'>Buy</div>"));
    assert!(page.outline(json!({"scope": "page"})).starts_with("@ dialog \"Offer\"\n  \"Buy\"\n"));
}

#[test]
fn controls_of_one_name_are_told_apart_by_their_row_or_card() {
    let page = Page::with(
        "<div><h3>Basic</h3><button>Buy</button></div><div><h3>Pro</h3><button>Buy</button></div>
         <table><tr><td>Ann<td><button>Edit</button><tr><td>Bob<td><button>Edit</button></table><button>Alone</button>",
    );
    assert_eq!(
        table(&page.controls(), &["name", "context"]),
        json!([["Buy", "Basic"], ["Buy", "Pro"], ["Edit", "Ann"], ["Edit", "Bob"], ["Alone", ""]])
    );
    assert_contains(page.outline(json!({"interactive_only": true})), r#"@ button "Edit" in "Bob""#);
}

#[test]
fn rows_that_begin_alike_are_still_told_apart() {
    let page =
        Page::with("<table><tr><td>Ann<td>Lee<td><button>Edit</button><tr><td>Ann<td>Ray<td><button>Edit</button>");
    let controls = page.controls();
    assert_contains(&controls[0]["context"], "Lee");
    assert_contains(&controls[1]["context"], "Ray");
}

#[test]
fn a_control_shown_on_hover_is_marked_and_can_be_clicked_by_its_ref() {
    for (hidden, shown) in
        [("display:none", "display:inline"), ("visibility:hidden", "visibility:visible"), ("opacity:0", "opacity:1")]
    {
        let row = |name| format!("<li>{name} <button onclick=\"seen.push('{name}')\">Delete</button>");
        let style = format!("<style>li button {{{hidden}}} li:hover button {{{shown}}} ul {{margin: 50px}}</style>");
        let page = Page::with(&format!("{style}<ul>{}{}</ul>", row("milk"), row("eggs")));
        let expected = "- @ \"milk\" @ button \"Delete\" hover\n- @ \"eggs\" @ button \"Delete\" hover";
        assert_eq!(page.outline(json!({})), expected, "{hidden}");
        page.click(&format!("@{}", page.controls()[1]["ref"].as_text()));
        assert_eq!(page.seen(), json!(["eggs"]), "{hidden}");
    }
}

#[test]
fn the_text_of_a_row_can_be_acted_on() {
    let page = Page::with(
        "<ul><li><input type=checkbox><label>milk</label></ul>
         <script>addEventListener('dblclick', event => seen.push(event.target.localName))</script>",
    );
    page.act("click", json!({"selector": ref_before(&page.look(json!({})), "\"milk\""), "click_count": 2}));
    assert_eq!(page.seen(), json!(["label"]));
}

#[test]
fn the_viewport_is_the_default_and_the_rest_is_announced() {
    let page = Page::with(
        "<body style=margin:0><div style=height:1440px>First</div><div style=height:720px>Last</div>
         <div style=height:0><button style='position:fixed;top:99px'>Chat</button></div>",
    );
    let note = |side| format!("[2.0 screens {side}: scroll, or look with scope=page or find]");
    assert_eq!(page.outline(json!({})), format!("{}\n\"First\"\n@ button \"Chat\"", note("below")));
    assert_eq!(page.outline(json!({"scope": "page"})), "\"First\"\n\"Last\"\n@ button \"Chat\"");
    page.act("scroll", json!({"y": 1440}));
    assert_eq!(page.outline(json!({})), format!("{}\n\"Last\"\n@ button \"Chat\"", note("above")));
}

#[test]
fn a_pane_that_scrolls_says_so() {
    let page = Page::with("<div style='height:99px;overflow:auto'><div style=height:500px>First</div>Last</div>");
    assert_eq!(page.outline(json!({})), "@ pane scrolls, more below\n\"First\"");
    assert_eq!(page.outline(json!({"scope": "page"})), "\"First\"\n\"Last\"");
}

#[test]
fn a_look_is_narrowed_by_selector_text_or_kind() {
    let page = Page::with(
        "<h2>Near</h2><p>Apples</p><div style=height:3000px></div>
         <section><h2>Far</h2><p>Green PEARS</p><p>Plums</p><button>Order</button></section>",
    );
    assert_eq!(
        page.outline(json!({"selector": "section"})),
        "## @ \"Far\"\n\"Green PEARS\"\n\"Plums\"\n@ button \"Order\""
    );
    assert_eq!(page.outline(json!({"find": "green  pears"})), "## @ \"Far\"\n\"Green PEARS\"");
    assert_eq!(page.outline(json!({"interactive_only": true, "scope": "page"})), "@ button \"Order\"");
    assert_eq!(page.outline(json!({"find": "quinces"})), "[nothing to show]");
}

#[test]
fn a_default_look_is_at_most_8000_bytes_on_any_page() {
    let small = "<body style='font-size:4px'>";
    let pages = [
        format!("{small}{}", repeated(3000, |number| format!("<a href=/{number}>Link {number}</a> "))),
        format!("{small}<p style=word-break:break-all>{}", "語😀\"".repeat(10_000)),
        format!("<title>{0}</title><button>{0}</button><input value={0}>{0}", "x".repeat(50_000)),
    ];
    for html in pages {
        let page = Page::with(&html);
        for look in [page.look(json!({})), page.act("refresh", json!({"look": true}))["look"].as_text()] {
            assert!(look.len() <= 8000, "{} bytes", look.len());
        }
    }
}

#[test]
fn paging_loses_nothing_even_if_the_page_changes_meanwhile() {
    let rows = repeated(150, |number| format!("<p>Zeile {number} für <a href=/{number}>語{number}</a>"));
    let page = Page::with(&format!("{rows}<p>{}<p>{}", "long text ".repeat(200), "😀".repeat(400)));
    let whole = page.look(json!({"scope": "page", "max_bytes": 1_000_000}));
    let first = page.act("look", json!({"scope": "page", "full": true, "max_bytes": 300}));
    page.js("document.body.replaceChildren()");
    let rest = page.pages("look", json!({"max_bytes": 300, "page_token": first["next_page_token"]}));
    let mut joined = String::new();
    for reply in [&first].into_iter().chain(&rest) {
        let (text, token) = (reply["text"].as_text(), reply["next_page_token"].as_text());
        assert!(text.len() <= 300, "{text}");
        assert!(token.is_empty() || text.ends_with(&format!("page_token={token}]")), "{text}");
        joined += if token.is_empty() { &text } else { text.rsplit_once('\n').unwrap().0 };
    }
    assert_eq!(joined.replace(char::is_whitespace, ""), whole.replace(char::is_whitespace, ""));
}

#[test]
fn elements_are_paged_without_loss() {
    let page = Page::with(&repeated(600, |number| format!("<button>B{number}</button>")));
    assert_eq!(column(&page.controls().into(), "name"), (0..600).map(|number| format!("B{number}")).collect::<Value>());
}

#[test]
fn very_deep_nesting_is_read_to_the_bottom() {
    let page = Page::with(&nested("div", 1000, "Bottom"));
    assert_eq!(page.outline(json!({})), "\"Top\"\n\"Bottom\"");
}

#[test]
fn wrong_parameters_are_refused_with_the_right_ones() {
    let page = Page::with("<p>Text");
    page.call("look", json!({"scope": "screen"})).fails("INVALID_ARGUMENT").saying("viewport");
    page.call("look", json!({"format": "xml"})).fails("INVALID_ARGUMENT").saying("elements");
    page.call("look", json!({"max_bytes": 199})).fails("INVALID_ARGUMENT").saying("200");
    page.call("look", json!({"page_token": "7-7"})).fails("INVALID_ARGUMENT").saying("page_token");
    page.briefly("look", json!({"selector": "#none"})).fails("ELEMENT_NOT_FOUND");
}

#[test]
fn an_annotated_screenshot_outlines_the_controls_and_leaves_the_page_alone() {
    let page = Page::with(
        "<button style='position:absolute;left:100px;top:100px;width:200px;height:50px;border:0;background:#fff'>Go</button>
         <script>onload = () => new MutationObserver(() => seen.push('changed'))
           .observe(document, {subtree: true, childList: true, attributes: true})</script>",
    );
    let reply = page.act("screenshot", json!({"annotate": true}));
    assert_eq!(reply["legend"], format!("{} button \"Go\"", page.controls()[0]["ref"].as_text()));
    let image = Image::of(&reply);
    assert_ne!(image.colour(100, 125), "#ffffff");
    assert_eq!([image.colour(110, 125), image.colour(90, 125)], ["#ffffff"; 2]);
    assert_ne!(
        Image::of(&page.act("screenshot", json!({"annotate": true, "max_width": 640}))).colour(50, 62),
        "#ffffff"
    );
    assert_eq!(Image::of(&page.act("screenshot", json!({}))).colour(100, 125), "#ffffff");
    assert_eq!(page.seen(), json!([]));
}

#[test]
fn a_field_may_be_named_like_a_property_of_its_form() {
    for name in ["children", "childNodes", "shadowRoot", "assignedSlot"] {
        check(&format!("<form><input name={name} aria-label=Slot></form>"), &[r#"@ textbox "Slot""#]);
    }
}

#[test]
fn find_sees_all_of_a_long_list_or_value() {
    let options = repeated(250, |number| format!("<option>Country {number}"));
    let page = Page::with(&format!("<p><select>{options}</select><p><textarea>{}needle</textarea>", "hay ".repeat(99)));
    assert_contains(page.outline(json!({"find": "country 240"})), "\"Country 240\"");
    assert_contains(page.outline(json!({"find": "needle"})), "@ textbox");
}
