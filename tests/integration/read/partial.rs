//! A part never passes for the whole.

use crate::support::*;

/// A grid of 300 rows that draws 15 of them. `DRAW` is how it answers a scroll.
const GRID: &str = "<div role=grid aria-rowcount=301><div role=row aria-rowindex=1 style=display:flex>
      <div role=columnheader>Order</div><div role=columnheader>Sum</div></div>
    <div id=pane style=height:300px;overflow:auto><div id=rows style=height:9000px;position:relative></div></div></div>
    <script>function draw() {
      const first = Math.min(Math.floor(pane.scrollTop / 30), 285);
      rows.innerHTML = Array.from({length: 15}, (_, step) => first + step).map(index => `<div role=row
        aria-rowindex=${index + 2} style='position:absolute;display:flex;height:30px;top:${index * 30}px'>
        <div role=gridcell>A-${index}</div><div role=gridcell>${index % 7}</div></div>`).join('');
    }
    draw(); pane.onscroll = DRAW</script>";

fn orders() -> Vec<Value> {
    (0..300).map(|index| json!({"Order": format!("A-{index}"), "Sum": (index % 7).to_string()})).collect()
}

#[test]
fn every_reading_of_a_grid_that_draws_some_rows_says_so() {
    let page = Page::with(&GRID.replace("DRAW", "draw"));
    let formats = ["text", "markdown", "article", "table"].map(|format| json!({"format": format}));
    for request in formats.into_iter().chain([json!({"selector": "#rows > *", "fields": {"all": {}}})]) {
        assert_contains(&page.act("extract", request)["notice"], "15 of 300 rows");
    }
    assert_contains(&page.act("get_text", json!({"selector": "#pane"}))["notice"], "15 of 300 rows");
    assert_contains(page.look(json!({"scope": "page"})), "15 of 300 rows");
}

#[test]
fn scroll_reads_every_row_once_and_scrolls_back() {
    for draw in ["draw", "() => setTimeout(draw, 40)"] {
        let page = Page::with(&GRID.replace("DRAW", draw));
        page.js("pane.scrollTop = 600");
        let table = page.act("extract", json!({"format": "table", "scroll": true}));
        assert_eq!((&table["records"], &table["notice"]), (&json!(orders()), &json!("")), "{draw}");
        assert_eq!(page.js("pane.scrollTop"), 600);
    }
}

#[test]
fn scroll_gives_all_rows_as_text_and_as_records() {
    let page = Page::with(&GRID.replace("DRAW", "draw"));
    let text = page.act("extract", json!({"selector": "#pane", "scroll": true}))["content"].as_text();
    assert_eq!(text, (0..300).map(|index| format!("A-{index}\t{}", index % 7)).collect::<Vec<_>>().join("\n"));
    let fields = json!({"Order": {"selector": ":first-child"}, "Sum": {"selector": ":last-child"}});
    let records = page.act("extract", json!({"selector": "#rows > *", "fields": fields, "scroll": true}));
    assert_eq!(records["records"], json!(orders()));
}

#[test]
fn rows_that_are_alike_and_have_no_index_are_all_read() {
    let page = Page::with(
        "<div id=pane style=height:200px;overflow:auto><div id=rows style=box-sizing:border-box;height:2000px></div></div>
         <script>(pane.onscroll = () => {
           const first = Math.min(Math.floor(pane.scrollTop / 20), 88);
           rows.style.paddingTop = first * 20 + 'px';
           rows.innerHTML = '<div style=height:20px>Same</div>'.repeat(12);
         })()</script>",
    );
    assert_contains(&page.act("extract", json!({}))["notice"], "12 of about 100 rows");
    assert_eq!(page.act("extract", json!({"scroll": true}))["content"].as_text().lines().count(), 100);
}

#[test]
fn a_list_that_has_all_its_rows_gets_no_notice() {
    let rows =
        repeated(50, |index| format!("<div style='position:absolute;height:30px;top:{}px'>Row</div>", index * 30));
    let page = Page::with(&format!("<div style=height:300px;overflow:auto;position:relative>{rows}</div>"));
    let reply = page.act("extract", json!({}));
    assert_eq!((reply["content"].as_text().lines().count(), &reply["notice"]), (50, &json!("")));
}

#[test]
fn a_list_without_an_end_is_read_for_the_time_given_and_says_so() {
    let page = Page::with(
        "<script>(onscroll = () => document.documentElement.insertAdjacentHTML('beforeend',
           '<p style=height:2000px>More'))()</script><body>Feed",
    );
    assert_contains(&page.briefly("extract", json!({"scroll": true})).ok()["notice"], "goes on growing");
}

#[test]
fn a_full_page_screenshot_of_a_pane_leaves_the_page_as_it_was() {
    let page = Page::with(
        "<body style='margin:0;height:100vh;display:flex'><main style='flex:1;overflow:auto'>
         <div style=height:3000px></div></main>",
    );
    page.js("document.querySelector('main').scrollTop = 500");
    assert_eq!(page.act("screenshot", json!({"full_page": true}))["height"], 3000);
    assert_eq!(page.js("[innerHeight, document.querySelector('main').scrollTop]"), json!([720, 500]));
}
