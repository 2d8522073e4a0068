//! Phones, tablets and touch.

use crate::support::*;

const FITTING: &str = "<meta name=viewport content='width=device-width, initial-scale=1'>";
const BUTTON: &str = "<button style='background: #00f; border: 0; color: #00f'>Tap</button><script>
    for (const type of ['touchstart', 'touchend', 'click'])
      document.querySelector('button').addEventListener(type, event => seen.push(event.pointerType ?? type))</script>";

fn on(device: &str, html: &str) -> Page {
    Daemon::shared().session_with(json!({"device": device})).open(Site::new().page("/", html))
}

#[test]
fn a_device_sets_the_screen_the_agent_and_the_hints() {
    let script = "[innerWidth, devicePixelRatio, navigator.maxTouchPoints > 0, matchMedia('(hover: none) and (pointer: coarse)').matches,
        navigator.userAgentData.mobile, navigator.userAgentData.platform]";
    for (device, agent, expected) in [
        ("iphone 15", "iPhone OS", json!([393, 3, true, true, true, "iOS"])),
        ("Pixel 7", "Android 14; Pixel 7", json!([412, 2.625, true, true, true, "Android"])),
        ("IPAD landscape", "iPad", json!([1080, 2, true, true, true, "iOS"])),
    ] {
        let page = on(device, FITTING);
        assert_eq!(page.js(script), expected);
        let request = page.site.request("/");
        assert_contains(request.header("user-agent").unwrap(), agent);
        assert_eq!(request.header("sec-ch-ua-mobile"), Some("?1"));
    }
    let page = Daemon::shared().session_with(json!({"device": "Pixel 7"})).open(Site::with_places());
    page.assert_everywhere("/Pixel 7.*Chrome.\\d+/.test(navigator.userAgent)", true);
    Daemon::shared().post("/api/sessions", json!({"device": "iFone 15"})).fails("INVALID_ARGUMENT").saying("iPhone 15");
}

#[test]
fn other_fields_override_a_device_and_an_update_keeps_what_it_leaves_out() {
    let settings = json!({"device": "iPhone 15", "user_agent": "Mine", "viewport": {"width": 300, "height": 500}});
    let page = Daemon::shared().session_with(settings).open(Site::new().page("/", &format!("{FITTING}{BUTTON}")));
    let state = || page.js("[innerWidth, devicePixelRatio, navigator.maxTouchPoints > 0, navigator.userAgent]");
    assert_eq!(state(), json!([300, 3, true, "Mine"]));
    page.act("update_session", json!({"viewport": {"width": 320, "height": 500}}));
    page.wait_for_js("innerWidth == 320");
    page.click("button");
    page.act("update_session", json!({"viewport": {"touch": false}}));
    page.click("button");
    assert_eq!(
        (state(), page.seen()),
        (json!([320, 3, false, "Mine"]), json!(["touchstart", "touchend", "touch", "mouse"]))
    );
}

#[test]
fn a_tap_lands_however_the_page_is_laid_out() {
    let far = "<div style='width: 1400px; height: 3000px'></div><div style='margin-left: 1200px'>";
    for layout in [FITTING, "", &format!("{FITTING}{far}"), far] {
        let page = on("iPhone 15", &format!("{layout}{BUTTON}"));
        page.click("button");
        assert_eq!(page.seen(), json!(["touchstart", "touchend", "touch"]), "{layout}");
        let button = Image::of(&page.act("screenshot", json!({"selector": "button"})));
        assert_eq!(button.colour(button.size.0 / 2, button.size.1 / 2), "#0000ff", "{layout}");
        assert!(Image::of(&page.act("screenshot", json!({}))).area_of([0, 0, 255]) > 0, "{layout}");
        assert_eq!(Image::of(&page.act("screenshot", json!({"mask": ["button"]}))).area_of([0, 0, 255]), 0, "{layout}");
    }
}

#[test]
fn taps_follow_links_tick_boxes_and_reach_frames() {
    let html = format!(
        "{FITTING}<input type=checkbox><input id=name><iframe src=$OTHER/frame></iframe><p><a href=/next>Next</a>"
    );
    let site = Site::new()
        .page("/", &html)
        .page("/frame", "<button onclick=\"textContent = event.pointerType\">Inner</button>");
    let page =
        Daemon::shared().session_with(json!({"device": "Pixel 7"})).open(site.page("/next", "<title>Next</title>"));
    assert_eq!(page.receipt("check", json!({"selector": "input"}))["value"], "true");
    assert_eq!(page.type_text("#name", "Ada")["value"], "Ada");
    page.click("text=Inner");
    assert_eq!(page.text("button"), "touch");
    assert_eq!(page.click("a")["title"], "Next");
}
