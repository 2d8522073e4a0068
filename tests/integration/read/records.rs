//! Extract's records, and Count.

use crate::support::*;

#[track_caller]
fn check_table(html: &str, expected: Value) {
    assert_eq!(Page::with(html).act("extract", json!({"format": "table"}))["records"], expected, "{html}");
}

#[test]
fn a_table_gives_a_record_for_each_row() {
    check_table(
        "<table><tr><th>Name<th>Paid<th>Name<th><tr><th>Ada<td><input type=checkbox checked><td>L.<td>x<tr><td>Bob</table>",
        json!([
            {"Name": "Ada", "Paid": "true", "Name (column 3)": "L.", "column 4": "x"},
            {"Name": "Bob", "Paid": null, "Name (column 3)": null, "column 4": null},
        ]),
    );
    check_table("<table><tr><td>1<td>2</table>", json!([{"column 1": "1", "column 2": "2"}]));
}

#[test]
fn a_cell_counts_in_every_place_that_it_spans() {
    check_table(
        "<table><thead><tr><th rowspan=2>Town<th colspan=2>Sales<tr><th>May<th>June</thead>
         <tr><td rowspan=2>Ulm<td>1<td>2<tr><td colspan=2>3</table>",
        json!([{"Town": "Ulm", "Sales May": "1", "Sales June": "2"}, {"Town": "Ulm", "Sales May": "3", "Sales June": "3"}]),
    );
}

#[test]
fn a_head_in_a_table_of_its_own_names_the_next_ones_columns() {
    check_table("<table><tr><th>Name</table><table><tr><td>Ada</table>", json!([{"Name": "Ada"}]));
}

#[test]
fn other_tables_and_the_lack_of_one_are_told() {
    let page = Page::with("<p>Text</p><table><tr><td>1</table><table><tr><td>2</table>");
    assert_contains(&page.act("extract", json!({"format": "table"}))["notice"], "first of 2 tables");
    page.call("extract", json!({"format": "table", "selector": "p"})).fails("ELEMENT_NOT_FOUND").saying("table");
}

#[test]
fn all_lists_every_match_of_a_field() {
    let page = Page::with("<article><a href=/a>a</a><a href=/h hidden>h</a><a href=/b>b</a></article><article>None");
    let fields = json!({"tags": {"selector": "a", "all": true}});
    let records = page.act("extract", json!({"selector": "article", "fields": fields}))["records"].take();
    assert_eq!(records, json!([{"tags": ["a", "b"]}, {"tags": []}]));
}

#[test]
fn count_gives_the_visible_matches_of_all_frames_without_waiting() {
    let site = Site::new().page("/", "<li>a<li hidden>b<li>c</li><iframe src=$OTHER/inner></iframe>");
    let page = Page::open(site.page("/inner", "<li>d"));
    let count = |selector| page.act("count", json!({"selector": selector}))["value"].take();
    assert_eq!(["li", "iframe >> li", "text=none"].map(count), [3, 1, 0]);
    page.call("count", json!({"selector": "li["})).fails("INVALID_SELECTOR");
}

#[test]
fn thousands_of_rows_are_listed_and_extracted() {
    let rows = repeated(5000, |number| format!("<tr><td>Row {number}<td><button>Edit</button>"));
    let page = Page::with(&format!("<table>{rows}</table>"));
    let last = page.act("list_interactive", json!({"page_token": "4900"}))["elements"][99].take();
    assert_eq!(page.wait_for(&last["selector"].as_text())["element"]["context"], "Row 4999");
    let reply = page.act("extract", json!({"selector": "tr", "fields": {"name": {"selector": "td"}}}));
    assert_eq!(reply["records"][4999], json!({"name": "Row 4999"}));
}
