//! Screenshots and PDFs.

use browserd::proto::ScreenshotRequest;

use crate::faces::grpc::plain_call;
use crate::support::*;

const RED: &str = "#ff0000";
const GREEN: &str = "#00ff00";
const BLUE: &str = "#0000ff";
const STRIPES: &str = "<style>html { scrollbar-width: none } body { margin: 0 } p { margin: 0; height: 1000px }</style>
    <p style='background:#f00'><p style='background:#0f0'><p style='background:#00f'>";
/// Red at its top left and blue at its bottom right.
const CARD: &str = "<div id=card style='width:120px;height:80px;background:linear-gradient(#f00 50%, #00f 50%)'></div>";

#[track_caller]
fn shoot(session: &Session, parameters: Value) -> Image {
    Image::of(&session.act("screenshot", parameters))
}

#[test]
fn a_screenshot_shows_the_viewport_where_it_is_scrolled_to() {
    let page = Page::with(STRIPES);
    page.act("scroll", json!({"y": 900}));
    let image = shoot(&page, json!({}));
    assert_eq!(image.size, (1280, 720));
    assert_eq!([image.colour(0, 99), image.colour(0, 100)], [RED, GREEN]);
    let small = shoot(&page, json!({"max_width": 320}));
    assert_eq!((small.size, small.corners()), ((320, 180), [RED.into(), GREEN.into()]));
}

#[test]
fn a_full_page_screenshot_shows_everything_and_leaves_the_page_as_it_was() {
    let page = Page::with(STRIPES);
    page.act("scroll", json!({"y": 500}));
    let image = shoot(&page, json!({"full_page": true}));
    assert_eq!(image.size, (1280, 3000));
    assert_eq!([0, 999, 1000, 2999].map(|y| image.colour(640, y)), [RED, RED, GREEN, BLUE]);
    assert_eq!(page.js("[scrollY, innerWidth, innerHeight]"), json!([500, 1280, 720]));
}

#[test]
fn an_element_screenshot_shows_that_element_wherever_it_is() {
    let gap = "<p style='height:2000px'></p>";
    for html in [
        format!("{gap}{CARD}{gap}"),
        format!("<div style='height:200px;overflow:auto'>{gap}{CARD}</div>"),
        format!("{gap}<iframe src=$OTHER/card style='border:7px solid'></iframe>"),
        format!(
            "<div style='position:fixed;inset:0 0 auto;height:100px;background:#0f0'>\
             </div>{gap}{CARD}{gap}<script>scrollTo(0, 9e3)</script>"
        ),
    ] {
        let page = Page::open(Site::new().page("/", &html).page("/card", &format!("{gap}{CARD}")));
        let image = shoot(&page, json!({"selector": "#card"}));
        assert_eq!((image.size, image.corners()), ((120, 80), [RED.into(), BLUE.into()]), "{html}");
    }
}

#[test]
fn an_element_taller_than_the_viewport_is_captured_whole() {
    let image = shoot(&Page::with(STRIPES), json!({"selector": "p >> nth=1"}));
    assert_eq!((image.size, image.corners()), ((1280, 1000), [GREEN.into(), GREEN.into()]));
}

#[test]
fn a_screenshot_has_the_sessions_pixel_density() {
    let viewport = json!({"viewport": {"width": 400, "height": 300, "device_scale_factor": 2}});
    let page = Daemon::shared().session_with(viewport).open(Site::new().page("/", CARD));
    assert_eq!(shoot(&page, json!({})).size, (800, 600));
    assert_eq!(shoot(&page, json!({"max_width": 200})).size, (200, 150));
    let card = shoot(&page, json!({"selector": "#card"}));
    assert_eq!((card.size, card.corners()), ((240, 160), [RED.into(), BLUE.into()]));
}

#[test]
fn each_tab_shows_its_own_colour_also_from_the_background() {
    let session = Daemon::shared().session();
    let colours = [RED, GREEN, BLUE];
    for colour in colours {
        session.act("new_tab", json!({"url": format!("data:text/html,<body bgcolor={}>", &colour[1..])}));
    }
    assert_eq!([2, 3, 4].map(|tab_id| shoot(&session, json!({"tab_id": tab_id})).colour(9, 9)), colours);
}

#[test]
fn eight_tabs_asked_at_once_show_their_own_colours_while_others_open_and_close() {
    let session = &Daemon::shared().session();
    let colours: Vec<_> = (1..=8).map(|shade| format!("#{:02x}00ff", shade * 30)).collect();
    for colour in &colours {
        session.act("new_tab", json!({"url": format!("data:text/html,<body bgcolor={}>", &colour[1..])}));
    }
    std::thread::scope(|scope| {
        for (tab_id, colour) in (2..).zip(&colours) {
            scope.spawn(move || assert_eq!(shoot(session, json!({"tab_id": tab_id})).colour(9, 9), *colour));
        }
        for _ in 0..3 {
            session.act("new_tab", json!({"url": "about:blank"}));
            session.act("close_tab", json!({}));
        }
    });
}

#[test]
fn a_screenshot_of_a_page_that_cannot_draw_yet_names_what_holds_it() {
    let page = Page::blank(Site::new().page("/", "<head><link rel=stylesheet href=/gate></head><body bgcolor=red>"));
    page.act("navigate", json!({"url": page.site.url("/"), "wait_until": "commit"}));
    page.site.request("/gate");
    page.briefly("screenshot", json!({})).fails("TIMED_OUT").saying("/gate");
}

#[test]
fn formats_and_quality_are_honoured() {
    let page = Page::with("<h1>Some text to compress</h1>");
    let encoded = |format, quality| {
        let reply = page.act("screenshot", json!({"format": format, "quality": quality}));
        assert_eq!(reply["mime_type"], format!("image/{format}"));
        bytes(&reply["image"])
    };
    assert_eq!(encoded("jpeg", 0)[..2], [0xff, 0xd8]);
    assert_eq!(&encoded("webp", 0)[8..12], b"WEBP");
    assert!(encoded("jpeg", 5).len() < encoded("jpeg", 100).len());
    for wrong in [json!({"format": "gif"}), json!({"quality": 101}), json!({"selector": "h1", "full_page": true})] {
        page.call("screenshot", wrong).fails("INVALID_ARGUMENT");
    }
}

#[test]
fn a_large_screenshot_is_a_jpeg_only_for_a_bare_grpc_call_and_says_so() {
    let page = Page::with(
        "<canvas id=c width=1500 height=1500></canvas><script>const noise = new ImageData(1500, 1500);
         noise.data.forEach((_, at) => noise.data[at] = at % 4 == 3 ? 255 : Math.random() * 256);
         c.getContext('2d').putImageData(noise, 0, 0)</script>",
    );
    let reply = page.act("screenshot", json!({"selector": "#c"}));
    assert_eq!(json!([reply["mime_type"], reply["width"], reply["height"]]), json!(["image/png", 1500, 1500]));
    let request = ScreenshotRequest { session_id: page.id.clone(), selector: "#c".into(), ..Default::default() };
    let calling = plain_call(&page.daemon, request, WAIT_TIMEOUT);
    let reply = tokio::runtime::Runtime::new().unwrap().block_on(calling).unwrap();
    assert_eq!((&*reply.mime_type, reply.width), ("image/jpeg", 1500));
    assert_contains(&reply.notice, "is a JPEG");
}

#[test]
fn an_endless_page_is_refused_with_a_way_out() {
    let page = Page::with("<body style='margin:0;height:200000px;background:#0f0'>");
    page.call("screenshot", json!({"full_page": true})).fails("LIMIT_EXCEEDED").saying("max_width");
    assert_eq!(shoot(&page, json!({"full_page": true, "max_width": 32})).corners(), [GREEN, GREEN]);
}

#[test]
fn pdf_prints_the_pages_asked_for_on_the_paper_asked_for() {
    let page = Page::with("<p style='break-after:page'>One<p style='break-after:page'>Two<p>Three");
    let print = |parameters| {
        let reply = page.act("pdf", parameters);
        assert_eq!(reply["mime_type"], "application/pdf");
        let pdf = String::from_utf8_lossy(&bytes(&reply["pdf"])).into_owned();
        assert!(pdf.starts_with("%PDF-"));
        let sizes = pdf.split("/MediaBox [0 0 ").skip(1);
        sizes.map(|rest| rest.split(']').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(print(json!({})), ["612 792"; 3]);
    assert_eq!(print(json!({"paper": "legal", "landscape": true, "page_ranges": "2-3"})), ["1008 612"; 2]);
    for wrong in [json!({"paper": "a9"}), json!({"page_ranges": "9"}), json!({"page_ranges": "x"})] {
        page.call("pdf", wrong).fails("INVALID_ARGUMENT");
    }
}
