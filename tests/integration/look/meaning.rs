//! What is read means what it means on the screen.

use crate::support::*;

/// The same words must come from a look, from Extract's text and from GetText.
#[track_caller]
fn check_order(html: &str, words: &[&str]) {
    let page = Page::with(html);
    let split = |text: String| text.replace('"', "").split_whitespace().collect::<Vec<_>>().join(" ");
    let read = [page.outline(json!({})), page.extract("text"), page.extract("markdown"), page.text("body")];
    assert_eq!(read.map(split), [(); 4].map(|()| words.join(" ")), "{html}");
}

#[test]
fn children_come_in_the_order_of_their_places() {
    let row = |(text, top)| format!("<div style='position:absolute;transform:translateY({top}px)'>{text}</div>");
    check_order(&format!("<div>{}</div>", [("C", 60), ("A", 0), ("B", 30)].map(row).concat()), &["A", "B", "C"]);
    check_order("<div style=display:flex><p style=order:2>B<p style=order:1>A</div>", &["A", "B"]);
    check_order("<div style=display:flex;flex-direction:column-reverse><p>New<p>Old</div>", &["Old", "New"]);
}

#[test]
fn a_grid_with_a_pinned_column_is_one_table() {
    let row = |index, role, texts: &[&str]| {
        let cells: String =
            texts.iter().map(|text| format!("<div role={role} style=width:80px>{text}</div>")).collect();
        format!("<div role=row aria-rowindex={index} style=display:flex>{cells}</div>")
    };
    let page = Page::with(&format!(
        "<div role=grid>{}<div style=display:flex><div role=rowgroup>{}{}</div><div role=rowgroup>{}{}</div></div></div>",
        row(1, "columnheader", &["Order", "Customer"]),
        row(2, "gridcell", &["A-1"]),
        row(3, "gridcell", &["A-2"]),
        row(2, "gridcell", &["Ada"]),
        row(3, "gridcell", &["Grace"]),
    ));
    assert_eq!(page.extract("markdown"), "| Order | Customer |\n| --- | --- |\n| A-1 | Ada |\n| A-2 | Grace |");
    assert_eq!(page.outline(json!({})), "\"Order\" | \"Customer\"\n\"A-1\" | \"Ada\"\n\"A-2\" | \"Grace\"");
}

#[test]
fn struck_text_is_marked_however_it_is_struck() {
    let page = Page::with("<p><span style=text-decoration:line-through><b>64 EUR</b></span> 49 EUR");
    assert_eq!(page.outline(json!({})), r#""64 EUR" struck "49 EUR""#);
    assert_eq!(page.extract("text"), "~~64 EUR~~ 49 EUR");
}

#[test]
fn raised_and_lowered_text_is_set_apart() {
    check_order("<p>$24<sup>95</sup> 10<span style=vertical-align:super>6</span>", &["$24^(95)", "10^(6)"]);
    assert_eq!(Page::with("<p>x<sub>1</sub>").text("p"), "x_(1)");
}

#[test]
fn code_keeps_its_indentation_and_blank_lines_without_their_numbers() {
    let line = |(number, code)| format!("<span style=user-select:none>{number} </span>{code}\n");
    let page = Page::with(&format!("<pre>{}</pre>", [(1, "if a:"), (2, ""), (3, "    go()")].map(line).concat()));
    assert_eq!(page.extract("markdown"), "```\nif a:\n\n    go()\n```");
    assert_eq!(page.extract("text"), "if a:\n\n    go()");
    assert_eq!(page.outline(json!({})), "\"if a:\"\n\"\"\n\"    go()\"");
}

#[test]
fn a_ref_does_not_follow_its_row_to_another_record() {
    let page = Page::with(
        "<ul id=list><li><span>Ada</span> <button onclick=seen.push(1)>Delete</button>
         <li><span>Grace</span> <button>Delete</button></ul>",
    );
    let first = ref_before(&page.look(json!({})), "button");
    // A row whose own text is edited is still that row.
    page.js("list.querySelector('span').textContent = 'Ada L.'");
    page.click(&first);
    page.js("list.querySelectorAll('span').forEach((name, index) => name.textContent = ['Linus', 'Alan'][index])");
    page.call("click", json!({"selector": first})).fails("REF_STALE");
    assert_eq!(page.seen(), json!([1]));
}

#[test]
fn a_change_tells_a_move_and_a_line_that_left_the_view_from_a_removal() {
    let page = Page::with(&format!(
        "<body style=margin:0><div id=list>{}</div>",
        repeated(12, |number| format!("<div style=height:60px>The task with the number {number}</div>"))
    ));
    page.look(json!({}));
    page.js("list.prepend(list.children[5])");
    assert_eq!(page.look(json!({})), r#"moved to the top: "The task with the number 5""#);
    page.js("list.insertAdjacentHTML('afterbegin', '<div style=height:60px>New</div>')");
    assert_eq!(page.look(json!({})).split_once('\n').unwrap().1, "added: \"New\"\nno longer in view: 1 line");
}

#[test]
fn a_hint_for_screen_readers_is_not_repeated_in_every_row() {
    let hint = "Press Space to toggle the selection of this row";
    let rows = repeated(5, |number| format!("<tr><td><input type=checkbox aria-label='{hint}'><td>Order {number}"));
    let look = Page::with(&format!("<table>{rows}</table>")).outline(json!({}));
    assert_lacks(&look, hint);
    assert_contains(&look, r#"@ checkbox "Press Space to togg…" unchecked | @ "Order 4""#);
}

#[test]
fn a_calendar_under_a_typed_date_is_one_line() {
    let weeks = repeated(5, |week| format!("<tr>{}", repeated(6, |day| format!("<td>{}", week * 6 + day + 1))));
    let page = Page::with(&format!("<input aria-label=Date><table>{weeks}</table>"));
    assert_contains(page.outline(json!({})), "\"17\"");
    page.fill("input", "2027-03-15");
    let look = page.look(json!({"full": true}));
    assert_lacks(&look, "\"17\"");
    assert_contains(page.look(json!({"selector": ref_before(&look, "calendar")})), "\"17\"");
}

#[test]
fn a_receipt_calls_an_element_what_the_look_called_it() {
    let page = Page::with(
        "<div onclick=0 id=plain><svg width=9 height=9></svg><span>Save</span></div>
         <button data-tooltip=Archive><svg id=icon width=9 height=9></svg></button>",
    );
    assert_eq!(page.outline(json!({})), "@ clickable \"Save\"\n@ button \"Archive\"");
    assert_eq!(["#plain", "#icon"].map(|selector| page.click(selector)["element"]["name"].take()), ["Save", "Archive"]);
}

#[test]
fn a_formula_is_one_line() {
    let math = "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mi>b</mi></mfrac><mo>=</mo><msup><mi>x</mi><mn>2</mn></msup></math>";
    check_order(math, &["(a+1)/b=x^(2)"]);
    let drawn = "<span aria-hidden=true><div>a+1</div><div>b</div></span>";
    check_order(
        &format!("<div><span style=position:absolute;clip:rect(0,0,0,0)>{math}</span>{drawn}</div>"),
        &["(a+1)/b=x^(2)"],
    );
}

#[test]
fn states_are_read_where_libraries_put_them() {
    let page = Page::with(
        "<div role=alert style=height:20px></div><p><input type=checkbox aria-checked=mixed aria-label=All>
         <p><input type=range aria-valuetext=M aria-label=Size><p><button class='btn btn--active'>Week</button>
         <button class=kit-active aria-haspopup=menu>Day</button>",
    );
    let expected =
        "@ checkbox \"All\" mixed\n@ slider \"Size\" = \"M\"\n@ button \"Week\" active @ button \"Day\" popup";
    assert_eq!(page.outline(json!({})), expected);
}

#[test]
fn a_chart_says_that_it_is_one() {
    let page = Page::with(
        "<svg><rect role=graphics-symbol aria-label='Ada: 3' width=9 height=9 /><text y=40>Sales</text></svg>",
    );
    assert_eq!(
        page.outline(json!({})).replace('\n', " ").replace("\" \"", " "),
        r#"svg (a screenshot shows it) "Ada: 3; Sales""#
    );
}
