//! SetContent, and what Screenshot and Pdf need for a rendering service.

use crate::support::*;

const RED: [u8; 3] = [255, 0, 0];
const MASK: [u8; 3] = [255, 0, 255];

fn red_square() -> Reply {
    Reply::of(
        "image/svg+xml",
        "<svg xmlns='http://www.w3.org/2000/svg' width='20' height='20'><rect width='20' height='20' fill='red'/></svg>",
    )
}

fn shot(page: &Session, parameters: Value) -> Image {
    Image::of(&page.act("screenshot", parameters))
}

#[test]
fn given_html_loads_its_assets_from_this_machine_at_any_address() {
    for settings in [json!({}), json!({"allowed_hosts": ["localhost", "127.0.0.1", "shop.test"]})] {
        let page = Page::blank_with(Site::new().reply("/a/red.svg", red_square()), settings);
        let html = format!("<title>Grüße</title><img src={}>", page.site.other_url("/a/red.svg"));
        for url in ["", "https://shop.test/a", "http://shop.test/a#b", "http://shop.test/a#c", &page.site.url("/a/b")] {
            let receipt = page.receipt("set_content", json!({"html": html, "url": url}));
            assert_eq!(
                json!([receipt["title"], page.js("document.images[0].naturalWidth")]),
                json!(["Grüße", 20]),
                "{url}"
            );
            assert!(url.is_empty() || receipt["url"] == url, "{receipt}");
        }
        page.act("set_content", json!({"html": "<img src=red.svg>", "url": page.site.url("/a/b")}));
        assert_eq!(shot(&page, json!({})).area_of(RED), 400);
        assert!(page.site.requests("/a/b").is_empty());
    }
}

#[test]
fn a_large_document_gives_a_small_reply() {
    let page = Page::blank(Site::new());
    let html = |bytes| format!("<p>Start<!--{}--><p id=end>End", "x".repeat(bytes));
    assert!(page.act("set_content", json!({"html": html((32 << 20) - 100)})).to_string().len() < 2000);
    assert_eq!(page.text("#end"), "End");
    page.call("set_content", json!({"html": html(32 << 20)})).fails("LIMIT_EXCEEDED");
    assert!(
        page.act("navigate", json!({"url": format!("data:text/html,{}", html(1 << 20))})).to_string().len() < 20_000
    );
    assert!(page.tabs().to_string().len() < 5000);
}

#[test]
fn a_copy_of_a_given_page_is_blank_rather_than_what_its_url_has() {
    let page = Page::blank(Site::new());
    page.act("set_content", json!({"html": "Given", "url": page.site.url("/never")}));
    assert_contains(&page.fork(1)[0].act("list_tabs", json!({}))["notice"], "came from set_content");
    assert!(page.site.requests("/never").is_empty());
}

#[test]
fn a_picture_waits_for_its_fonts_and_images() {
    for (html, parameters) in [
        (
            "<style>@font-face {font-family: late; src: url(/late)}</style><p style='font: 200px late; color: red'>H",
            json!({}),
        ),
        ("<img src=/late>", json!({})),
        ("<p style='height: 20px; background: url(/late)'>", json!({})),
        ("<p style='height: 9000px'></p><img src=/late loading=lazy width=20 height=20>", json!({"full_page": true})),
    ] {
        let page = Page::blank(Site::new().reply("/late", red_square().held()));
        page.act("set_content", json!({"html": html, "url": page.site.url("/"), "wait_until": "dom_content_loaded"}));
        let reply = page.during("screenshot", parameters, || {
            page.site.request("/late");
            page.site.release("/late");
        });
        assert!(Image::of(&reply.ok()).area_of(RED) > 0, "{html}");
    }
}

#[test]
fn an_image_that_never_comes_is_a_notice_and_one_out_of_view_is_not() {
    let page = Page::blank(Site::new());
    let html = "<p style='height: 2000px'></p><img src=/gate width=9 height=9>";
    page.act("set_content", json!({"html": html, "url": page.site.url("/"), "wait_until": "dom_content_loaded"}));
    assert_eq!(page.act("screenshot", json!({}))["notice"], "");
    assert_contains(
        &page.act("screenshot", json!({"full_page": true, "timeout_ms": 10_000}))["notice"],
        "an image had not loaded",
    );
}

#[test]
fn a_clip_counts_from_the_viewport_or_from_the_page() {
    let page = Page::with(
        "<body style='margin: 0; height: 3000px'><p style='margin: 1000px 0 0 30px; width: 20px; height: 20px; background: red'>",
    );
    page.js("scrollTo(0, 900)");
    for (y, full_page) in [(100, false), (1000, true)] {
        let image = shot(&page, json!({"clip": {"x": 30, "y": y, "width": 20, "height": 20}, "full_page": full_page}));
        assert_eq!((image.size, image.area_of(RED)), ((20, 20), 400));
    }
    for wrong in [
        json!({"clip": {"y": 1000, "width": 9, "height": 9}}),
        json!({"clip": {"x": 1}}),
        json!({"transparent": true, "format": "jpeg"}),
    ] {
        page.call("screenshot", wrong).fails("INVALID_ARGUMENT");
    }
}

#[test]
fn a_mask_covers_every_match_wherever_it_is() {
    let square =
        |style: &str| format!("<div class=secret style='width: 20px; height: 20px; background: red; {style}'></div>");
    let html = [
        square(""),
        square("position: fixed; bottom: 9px; right: 9px"),
        "<iframe src=$OTHER/frame></iframe>".into(),
        square("margin-top: 2000px"),
    ];
    let page = Page::open(Site::new().page("/", &html.concat()).page("/frame", &square("")));
    for scroll in [0, 5] {
        page.js(&format!("scrollTo(0, {scroll})"));
        for (full_page, squares) in [(false, 3), (true, 4)] {
            let image = shot(&page, json!({"mask": [".secret"], "full_page": full_page}));
            assert_eq!((image.area_of(RED), image.area_of(MASK)), (0, squares * 400), "{scroll} {full_page}");
        }
    }
    assert_contains(&page.act("screenshot", json!({"mask": [".secrte"]}))["notice"], "matches nothing");
    assert_eq!(shot(&page, json!({})).area_of(MASK), 0);
}

#[test]
fn a_transparent_picture_leaves_the_next_one_white() {
    let page = Page::with("<p style='margin: 0; width: 20px; height: 20px; background: red'>");
    let image = shot(&page, json!({"transparent": true}));
    assert_eq!([image.opacity(0, 0), image.opacity(10, 10), shot(&page, json!({})).opacity(0, 0)], [0, 255, 255]);
}

#[test]
fn a_pdf_has_its_paper_margins_scale_and_outline() {
    let page = Page::with("<body style='margin: 0'><h1 style='margin: 0; height: 280mm'>Invoice</h1>");
    let print = |parameters| String::from_utf8_lossy(&bytes(&page.act("pdf", parameters)["pdf"])).into_owned();
    let pages = |parameters| print(parameters).matches("/Type /Page\n").count();
    assert_contains(print(json!({"paper": "4in x 6 in"})), "/MediaBox [0 0 288 432]");
    assert_eq!(pages(json!({"paper": "100 x 150mm", "margin": "0"})), 2);
    assert_eq!(pages(json!({"paper": "100mm×150mm", "margin": "5cm 0"})), 6);
    assert_eq!(pages(json!({"paper": "100mm x 150mm", "margin": "0", "scale": 0.5})), 1);
    page.js("document.head.innerHTML = '<style>@page {size: 10cm 30cm; margin: 0} @page :first {margin: 0}</style>'");
    assert_eq!(pages(json!({"paper": "100mm x 150mm", "margin": "5cm 0"})), 6);
    assert_eq!([pages(json!({"margin": "5cm 0"})), pages(json!({}))], [2, 1]);
    assert_contains(print(json!({"outline": true})), "/Title (Invoice)");
    assert_lacks(print(json!({})), "/Outlines");
    for wrong in [
        json!({"paper": "100 x 150"}),
        json!({"paper": "1mm x 1mm"}),
        json!({"margin": "2"}),
        json!({"margin": "20in"}),
        json!({"scale": 3}),
    ] {
        page.call("pdf", wrong).fails("INVALID_ARGUMENT");
    }
}
