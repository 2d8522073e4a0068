//! Nothing that a person sees or can use is left out.

use crate::support::*;

#[track_caller]
fn check(html: &str, expected: &str) {
    assert_eq!(Page::with(html).outline(json!({"scope": "page"})), expected, "{html}");
}

#[test]
fn every_reader_has_the_text_that_css_generates() {
    let page = Page::with(
        "<style>.sum::before {content: 'CHF '} .sum::after {content: ' ' attr(data-state)}
         .icon::before {content: '\\f101'}</style><p id=it><b class=sum data-state=overdue>75</b><i class=icon></i>",
    );
    let fields = page.act("extract", json!({"selector": "p", "fields": {"sum": {"selector": "b"}}}));
    let read = [page.text("#it"), page.extract("text"), fields["records"][0]["sum"].as_text()];
    assert_eq!(read, ["CHF 75 overdue"; 3]);
    assert_eq!(page.outline(json!({})), r#""CHF 75 overdue""#);
    assert_eq!(page.wait_for("text=CHF 75 overdue")["element"]["tag"], "b");
}

#[test]
fn counters_number_clauses_but_not_the_lines_of_code() {
    check(
        "<style>section {counter-reset: clause} p::before {counter-increment: clause; content: counters(clause, '.') ' '}
         h2 {counter-increment: annex} h2::after {content: ' ' counter(annex, upper-roman)}
         b::before {counter-increment: line; content: counter(line)}</style>
         <section><p>Terms<p hidden>No<p>Fees</p><div><section><p>Late<p>Due</section></div><p>End</section>
         <h2>Annex</h2><h2>Annex</h2><pre><b>go()</b></pre>",
        "\"1 Terms\"\n\"2 Fees\"\n\"2.1 Late\"\n\"2.2 Due\"\n\"3 End\"\n## @ \"Annex I\"\n## @ \"Annex II\"\n\"go()\"",
    );
}

#[test]
fn generated_text_is_found_in_a_style_sheet_of_another_origin() {
    let site = Site::new().page("/", "<link rel=stylesheet href=$OTHER/style.css><p>State: <span class=late></span>");
    let page = Page::open(site.route("/style.css", |_| Reply::of("text/css", b".late::after {content: 'Overdue'}")));
    assert_eq!(page.outline(json!({})), r#""State: Overdue""#);
}

#[test]
fn a_control_that_something_else_is_drawn_for_is_listed_once_and_works() {
    let ways = [
        "opacity:0;position:absolute",
        "position:absolute;clip:rect(0 0 0 0)",
        "position:absolute;width:1px;height:1px;margin:-1px;overflow:hidden;clip-path:inset(50%)",
        "display:none",
    ];
    for style in ways {
        let page = Page::with(&format!(
            "<label style=display:flex><input type=checkbox style='{style}'>\
             <div style='width:16px;height:16px;border:1px solid'></div><div>I agree</div></label>"
        ));
        let look = page.look(json!({}));
        assert_eq!(page.outline(json!({})), r#"@ checkbox "I agree" unchecked"#, "{style}");
        page.act("check", json!({"selector": ref_before(&look, "checkbox")}));
        assert_eq!(page.act("get_value", json!({"selector": "input"}))["checked"], true, "{style}");
        assert_eq!(page.act("list_interactive", json!({}))["elements"][0]["visible"], true, "{style}");
    }
}

#[test]
fn a_transparent_input_with_no_label_is_listed_where_it_is_drawn() {
    check(
        "<div style='position:relative;width:200px;border:1px solid'><input role=combobox aria-label=City readonly
         style='opacity:0;position:absolute;inset:0'><span>Oslo</span></div>",
        "@ combobox \"City\" readonly \"Oslo\"",
    );
}

#[test]
fn a_labelled_tab_stop_does_not_hide_its_children() {
    let look = Page::with("<div tabindex=0 aria-label=Cell><p>print(1)</p><button>Run</button><pre>1</pre></div>");
    let look = look.outline(json!({}));
    for part in ["\"print(1)\"", "button \"Run\"", "\"1\""] {
        assert_contains(&look, part);
    }
}

#[test]
fn each_item_under_one_listener_can_be_clicked() {
    let page = Page::with(
        "<div id=list><div class=card>Plan</div><div class=card>Build</div><div class=card>Ship</div></div>
         <script>list.addEventListener('click', event => seen.push(event.target.textContent))</script>",
    );
    // The list comes first, so that it cannot lean on what a look has found.
    assert_eq!(column(&page.act("list_interactive", json!({}))["elements"], "label"), json!(["Plan", "Build", "Ship"]));
    let receipt = page.click(&ref_before(&page.look(json!({})), "clickable \"Ship\""));
    assert_eq!((page.seen(), &receipt["element"]["name"]), (json!(["Ship"]), &json!("Ship")));
}

#[test]
fn the_top_layer_shows_through_a_transparent_ancestor() {
    check("<div style=opacity:0>No<div popover id=menu>Pin</div></div><script>menu.showPopover()</script>", "\"Pin\"");
}

#[test]
fn a_section_that_fades_in_is_read_and_the_page_stays_where_it_was() {
    let page = Page::with(
        "<style>section {opacity: 0; transition: opacity .3s} .seen {opacity: 1}</style>
         <p style=height:3000px>Plans<section id=price>18 EUR</section><section>UNSEEN</section>
         <script>new IntersectionObserver(([{isIntersecting}]) => price.classList.toggle('seen', isIntersecting))
           .observe(price)</script>",
    );
    assert_eq!(page.extract("text"), "Plans\n18 EUR");
    assert_eq!(page.outline(json!({"scope": "page"})), "\"Plans\"\n\"18 EUR\"");
    assert_eq!(page.js("scrollY"), 0);
}

#[test]
fn sorted_and_busy_parts_say_so() {
    check(
        "<table><tr><th>Name<th aria-sort=descending>Age<tr><td>Ada<td>36</table><div aria-busy=true>Loading</div>",
        "\"Name\" | sorted descending \"Age\"\n\"Ada\" | \"36\"\nbusy \"Loading\"",
    );
}

#[test]
fn a_canvas_gives_its_fallback_and_tells_when_it_is_drawn_again() {
    let page = Page::with(&format!(
        "<canvas id=chart width=300 height=200 aria-label=Sales><p>March: 40</canvas>{}",
        repeated(10, |number| format!("<p>Paragraph {number} stays as it is."))
    ));
    assert_contains(page.look(json!({})), "\"March: 40\"");
    assert_eq!(page.look(json!({})), "no change");
    page.js("chart.getContext('2d').fillRect(0, 0, 50, 50)");
    assert_eq!(page.look(json!({})), r#"drawn again: canvas "Sales" (a screenshot shows it)"#);
}

#[test]
fn frames_are_read_at_any_depth() {
    let site = (0..8).fold(Site::new().page("/", "<iframe src=/0 width=1200 height=700></iframe>"), |site, depth| {
        let inner = format!("<iframe src=/{} style='width:98%;height:85vh'></iframe>", depth + 1);
        site.page(&format!("/{depth}"), if depth < 7 { &inner } else { "<p>Bottom" })
    });
    let page = Page::open(site);
    assert_eq!([page.extract("text"), page.extract("markdown")].map(|text| text.trim().to_owned()), ["Bottom"; 2]);
    assert_contains(page.look(json!({"scope": "page"})), "\"Bottom\"");
}

#[test]
fn on_a_long_page_the_viewport_has_what_floats_into_it_from_far_away() {
    let filler = repeated(1500, |number| format!("<p>Paragraph {number}</p>"));
    let page = Page::with(&format!(
        "<style>@media screen {{ .bar {{ position: fixed; top: 0 }} }}</style>
        <div style=height:20px><div><div style=height:20000px></div><p id=middle>Overflowing</p></div></div><div style=height:25000px></div>
        {filler}<footer>End<div><b class=bar>By a rule</b></div><div><b style='position: fixed; top: 30px'>By its own style</b></div>
        <div><template shadowrootmode=open><style>div {{ position: fixed; top: 60px }}</style><div><slot></slot></div></template>
        <b>In a slot</b></div></footer>"
    ));
    page.js("middle.scrollIntoView({block: 'center'})");
    let look = page.look(json!({}));
    ["Overflowing", "By a rule", "By its own style", "In a slot"].iter().for_each(|text| assert_contains(&look, text));
    assert_lacks(&look, "Paragraph");
}
