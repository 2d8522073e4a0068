//! Extract, ListLinks, ListForms and ViewportText.

use crate::look::hidden::{HIDING_STYLES, hidden_by};
use crate::support::*;

/// `$SITE` stands for the page's origin.
#[track_caller]
fn check_markdown(html: &str, expected: &str) {
    let page = Page::with(html);
    assert_eq!(page.extract("markdown").replace(&page.site.url(""), "$SITE"), expected);
}

fn placed(left: u32, top: u32) -> String {
    format!("style='position:absolute;box-sizing:border-box;left:{left}px;top:{top}px;width:80px;height:20px'")
}

fn place(x: u32, y: u32) -> Value {
    json!({"x": x, "y": y, "width": 80, "height": 20})
}

#[test]
fn the_default_is_the_text_of_the_body() {
    let page = Page::with("<div>One <b>two</b></div><div id=last>Three</div><script>0</script>");
    let reply = page.act("extract", json!({}));
    assert_eq!((&reply["content"], &reply["total"]), (&json!("One two\nThree"), &json!(13)));
    assert_eq!(page.act("extract", json!({"selector": "#last"}))["content"], "Three");
}

#[test]
fn text_leaves_out_hidden_text() {
    assert_eq!(Page::with(&format!("<p>Shown</p>{}", hidden_by(HIDING_STYLES))).extract("text"), "Shown");
}

#[test]
fn markdown_keeps_structure_and_makes_links_absolute() {
    check_markdown(
        "<h1>Title</h1><p>A <a href='next?a=1&b=2'>link</a>, <b>bold</b> and <code>code</code>.</p>
         <ul><li>One<ul><li>Inner</ul></ul><ol start=3><li>Third</ol><img src=/a.png alt=Picture width=9 height=9>",
        "# Title\n\nA [link]($SITE/next?a=1&b=2), **bold** and `code`.\n\n- One\n  - Inner\n\n3. Third\n\n\
         ![Picture]($SITE/a.png)",
    );
}

#[test]
fn a_table_keeps_its_row_headers_and_links_and_is_not_padded() {
    check_markdown(
        "<table><tr><th>Name<th>Price<tr><th>Green apple<td><a href=/buy>3</a><tr><td><td>4</table>",
        "| Name | Price |\n| --- | --- |\n| Green apple | [3]($SITE/buy) |\n| | 4 |",
    );
}

#[test]
fn cells_stay_in_their_columns_whatever_they_hold_or_span() {
    let page = Page::with(
        "<table><tr><th>A<th>B<th>C<tr><td rowspan=2>a|b<td><p>two<p>lines<td>c1<tr><td>b2<td>c2
         <tr><td colspan=2>wide<td>c3</table>",
    );
    let markdown = page.extract("markdown").replace("\\|", "/");
    let third: Vec<_> = markdown.lines().skip(2).map(|row| row.split('|').nth(3).unwrap_or_default().trim()).collect();
    assert_eq!(third, ["c1", "c2", "c3"], "{markdown}");
}

#[test]
fn a_table_without_headers_keeps_its_rows() {
    let markdown = Page::with("<table><tr><td>1<td>2<tr><td>3<td>4</table>").extract("markdown");
    assert_contains(&markdown, "| 1 | 2 |");
    assert_contains(&markdown, "| 3 | 4 |");
}

#[test]
fn a_link_around_blocks_is_one_link() {
    check_markdown("<a href=/card><div>Card</div><p>Text</p></a>", "[Card Text]($SITE/card)");
}

#[test]
fn a_linked_picture_is_named_by_its_alt() {
    assert_contains(Page::with("<a href=/><img alt=Logo src=data:, width=9 height=9></a>").extract("markdown"), "Logo");
}

#[test]
fn preformatted_text_is_fenced() {
    check_markdown("<pre>a *b*\n  \\&amp; \\$c</pre>", "```\na *b*\n  \\& \\$c\n```");
}

#[test]
fn struck_text_is_marked() {
    check_markdown("<del>12</del> <s>10</s> 8", "~~12~~ ~~10~~ 8");
}

#[test]
fn markdown_reads_shadow_roots() {
    let root =
        |mode| format!("<div><template shadowrootmode={mode}><h2>{mode} <slot></slot></h2></template>root</div>");
    check_markdown(&(root("open") + &root("closed")), "## open root\n\n## closed root");
}

#[test]
fn markdown_tells_of_frames() {
    let page = Page::open(Site::new().page("/", "<iframe src=$OTHER/inner></iframe>").page("/inner", "<p>inner"));
    assert_contains(page.extract("markdown"), "inner");
}

#[test]
fn an_article_comes_without_the_menus() {
    let story = "The harbour froze in January, and the boats, all forty of them, stayed where they were. ".repeat(5);
    let page = Page::with(&format!(
        "<title>The frozen harbour</title><nav><a href=/>Home</a><a href=/sport>Sport</a></nav>
         <article><h1>The frozen harbour</h1><p>{story}<p>{story}<a href=/map>Map</a></article><footer>Imprint</footer>"
    ));
    let expected = format!("# The frozen harbour\n\n{}\n\n{story}[Map]({})", story.trim(), page.site.url("/map"));
    assert_eq!(page.extract("article"), expected);
}

#[test]
fn the_layout_tells_an_article_from_what_stands_in_and_beside_it() {
    let story = "The harbour froze in January, and the boats, all forty of them, stayed where they were.";
    let page = Page::with(&format!(
        "<title>Frozen</title><div style=width:600px><p style=font-size:12px>By our reporter, 3 May<p>{story}
         <figure><figcaption>The quay</figcaption></figure><p>{story}<p>It thawed.<p><a href=/more>Read another story</a>
         <p style='position:absolute;left:700px;top:0'>Most read today<p>{story}</p><pre style=font-size:9px>-21 C</pre></div>"
    ));
    let expected = format!("# Frozen\n\n{story}\n\n{story}\n\nIt thawed.\n\n{story}\n\n```\n-21 C\n```");
    assert_eq!(page.extract("article"), expected);
}

#[test]
fn html_is_the_markup_as_it_is_now() {
    let page = Page::with("<p id=it>Old</p><script>it.innerHTML = '<b>New</b>'</script>");
    let reply = page.act("extract", json!({"selector": "#it", "format": "html"}));
    assert_eq!(reply["content"], r#"<p id="it"><b>New</b></p>"#);
}

#[test]
fn fields_make_a_record_of_each_match() {
    let page = Page::with("<b>Outside</b><ul><li id=a><a href=/a>Apple</a> <b>3</b><li id=p><a href=/p>Pear</a></ul>");
    let fields = json!({
        "id": {"attribute": "id"},
        "name": {"selector": "role=link"},
        "price": {"selector": "b"},
        "url": {"selector": "a", "attribute": "href"},
    });
    assert_eq!(
        page.act("extract", json!({"selector": "li", "fields": fields}))["records"],
        json!([
            {"id": "a", "name": "Apple", "price": "3", "url": page.site.url("/a")},
            {"id": "p", "name": "Pear", "price": null, "url": page.site.url("/p")},
        ])
    );
}

#[test]
fn paging_loses_no_content_and_no_record() {
    let page = Page::with(&repeated(200, |number| format!("<p>Größe {number} 😀</p>")));
    for format in ["text", "markdown", "article", "html"] {
        let pages = page.pages("extract", json!({"format": format, "max_bytes": 201}));
        let pieces: Vec<_> = pages.iter().map(|reply| reply["content"].as_text()).collect();
        assert!(pieces.iter().all(|piece| piece.len() <= 201), "{format}");
        assert_eq!((pieces.concat(), &pages[0]["total"]), (page.extract(format), &json!(pieces.concat().len())));
    }
    let records = page.items("extract", json!({"selector": "p", "fields": {"t": {}}, "max_bytes": 200}), "records");
    assert_eq!(records, (0..200).map(|number| json!({"t": format!("Größe {number} 😀")})).collect::<Vec<_>>());
}

#[test]
fn very_deep_nesting_is_extracted() {
    for tag in ["div", "b"] {
        let page = Page::with(&nested(tag, 1000, "Bottom"));
        for format in ["text", "markdown", "article", "html"] {
            assert_contains(page.extract(format), "Bottom");
        }
    }
}

#[test]
fn wrong_parameters_are_refused() {
    let page = Page::with("<p>Text");
    page.call("extract", json!({"format": "md"})).fails("INVALID_ARGUMENT").saying("markdown");
    page.call("extract", json!({"format": "html", "fields": {"a": {}}})).fails("INVALID_ARGUMENT");
    page.call("extract", json!({"fields": {"price": {"selector": "b["}}})).fails("INVALID_SELECTOR");
    page.briefly("extract", json!({"selector": "#none"})).fails("ELEMENT_NOT_FOUND");
}

#[test]
fn visible_links_are_listed_with_their_place_on_the_page() {
    let html = format!(
        "<a href=near {}>Near</a><a href=/no hidden>No</a><a href=/far {}>Far</a>
         <iframe src=$OTHER/inner style='position:absolute;left:300px;top:2000px;border:0'></iframe>",
        placed(10, 20),
        placed(30, 2000)
    );
    let page = Page::open(Site::new().page("/", &html).page("/inner", &format!("<a href=in {}>In</a>", placed(1, 2))));
    page.act("scroll", json!({"y": 5000}));
    assert_eq!(
        table(&page.items("list_links", json!({"page_size": 2}), "links"), &["text", "url", "box"]),
        json!([
            ["Near", page.site.url("/near"), place(10, 20)],
            ["Far", page.site.url("/far"), place(30, 2000)],
            ["In", page.site.other_url("/in"), place(301, 2002)],
        ])
    );
    assert_eq!(column(&page.act("list_links", json!({"scope": "viewport"}))["links"], "text"), json!(["Far", "In"]));
}

#[test]
fn forms_are_listed_with_their_fields() {
    let page = Page::with(
        "<form id=order action=/buy method=POST><label>Do <input name=action id=what value=buy></label>
         <input type=hidden name=token><select name=size aria-label=Size><option>S<option>M</select><button>Send</button>
         </form><input form=order name=note aria-label=Note><input aria-label=Search><button>Loose</button>",
    );
    let forms = page.items("list_forms", json!({"page_size": 1}), "forms");
    assert_eq!(
        table(&forms, &["name", "url", "method"]),
        json!([["order", page.site.url("/buy"), "post"], ["", "", ""]])
    );
    let fields = |form: &Value| {
        table(form["fields"].as_array().unwrap(), &["element/name", "name", "id", "element/value", "options"])
    };
    assert_eq!(
        fields(&forms[0]),
        json!([
            ["Do", "action", "what", "buy", []],
            ["Size", "size", "", "S", ["S", "M"]],
            ["Send", "", "", null, []],
            ["Note", "note", "", null, []],
        ])
    );
    assert_eq!(fields(&forms[1]), json!([["Search", "", "", null, []]]));
}

#[test]
fn viewport_text_has_what_is_in_view_with_places_in_the_viewport() {
    let page = Page::with(&format!(
        "<title>Tall</title><body style='margin:0;height:3000px'><p>Above</p><div {}>Here</div><button {}>Go</button>",
        placed(0, 1010),
        placed(40, 1100)
    ));
    page.act("scroll", json!({"y": 1000}));
    let reply = page.act("viewport_text", json!({}));
    assert_eq!((&reply["text"], &reply["title"]), (&json!("Here\nGo"), &json!("Tall")));
    assert_eq!(column(&reply["elements"], "box"), json!([place(40, 100)]));
    assert_eq!((&reply["scroll"]["y"], &reply["scroll"]["height"]), (&json!(1000), &json!(720)));
}
