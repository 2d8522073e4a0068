//! WatchScreen and thumbnails.

use crate::support::*;

/// Frames that compress badly, so that a few fill every buffer on their way.
const NOISE: &str = "<body style='margin: 0'><canvas id=c width=400 height=300></canvas><script>
    const drawing = c.getContext('2d'), image = drawing.createImageData(400, 300);
    (function draw() {
      for (let at = 0; at < image.data.length; at += 60000) crypto.getRandomValues(image.data.subarray(at, at + 60000));
      drawing.putImageData(image, 0, 0);
      if (c.isConnected) requestAnimationFrame(draw);
    })()</script>";

pub fn painted(colour: &str) -> String {
    format!("<html style='background: {colour}'>")
}

pub fn small_session(daemon: &std::sync::Arc<Daemon>) -> Session {
    daemon.session_with(json!({"viewport": {"width": 400, "height": 300}}))
}

/// Declares `colourOf(image)`: `red`, `lime`, `blue` or `other`, as its middle is.
pub const COLOUR_OF: &str = "const colourOf = image => {
    const drawing = new OffscreenCanvas(9, 9).getContext('2d');
    drawing.drawImage(image, 0, 0, 9, 9);
    const bits = [...drawing.getImageData(4, 4, 1, 1).data].map(value => value > 200 ? 1 : value < 60 ? 0 : 2).join('');
    return {1001: 'red', '0101': 'lime', '0011': 'blue'}[bits] ?? 'other';
};";

/// Decodes frames, in a session of its own.
struct Eye(Session);

impl Eye {
    fn new() -> Self {
        Self(Daemon::shared().session())
    }

    fn colour(&self, image: &Value) -> Value {
        self.0.js(&format!(
            "{COLOUR_OF} const image = new Image(); image.src = 'data:image/jpeg;base64,' + {image};
             await image.decode(); return colourOf(image)"
        ))
    }

    #[track_caller]
    fn awaits(&self, frames: &mut Lines, colour: &str) -> Value {
        frames.find(|frame| self.colour(&frame["image"]) == colour).expect("the stream should have gone on")
    }
}

fn sizes(frame: &Value) -> Value {
    json!([frame["width"], frame["height"], frame["viewport_width"], frame["viewport_height"]])
}

#[test]
fn every_newcomer_gets_a_frame_of_a_still_page() {
    let (page, eye) = (Page::with(&painted("red")), Eye::new());
    let mut first = page.watch("screen");
    let frame = eye.awaits(&mut first, "red");
    assert_eq!(
        json!([sizes(&frame), frame["mime_type"], frame["tab_id"]]),
        json!([[1280, 720, 1280, 720], "image/jpeg", 1])
    );
    assert_eq!(eye.colour(&page.watch("screen").next().unwrap()["image"]), "red");
}

#[test]
fn frames_follow_navigations_the_active_tab_and_the_viewport() {
    let site = Site::new().page("/", &painted("red")).page("/lime", &painted("lime")).page("/blue", &painted("blue"));
    let (page, eye) = (small_session(&Daemon::shared()).open(site), Eye::new());
    let mut frames = page.watch("screen");
    eye.awaits(&mut frames, "red");
    page.act("navigate", json!({"url": page.site.other_url("/lime")}));
    eye.awaits(&mut frames, "lime");
    page.act("new_tab", json!({"url": page.site.url("/blue")}));
    assert_eq!(eye.awaits(&mut frames, "blue")["tab_id"], 2);
    page.act("close_tab", json!({}));
    assert_eq!(eye.awaits(&mut frames, "lime")["tab_id"], 1);
    page.act("update_session", json!({"viewport": {"width": 600, "height": 200}}));
    assert!(frames.any(|frame| sizes(&frame) == json!([600, 200, 600, 200])));
}

#[test]
fn the_screencast_is_as_wide_as_its_widest_viewer_wants() {
    let page = Page::with(&painted("red"));
    let mut narrow = page.watch("screen?max_width=320&quality=&max_fps=60");
    assert_eq!(sizes(&narrow.next().unwrap()), json!([320, 180, 1280, 720]));
    let mut wide = page.watch("screen?max_width=640");
    assert_eq!(sizes(&wide.next_with("width", 640)), json!([640, 360, 1280, 720]));
    narrow.next_with("width", 640);
    drop(wide);
    narrow.next_with("width", 320);
}

#[test]
fn a_viewer_with_few_frames_a_second_still_gets_the_end_of_a_change() {
    let (page, eye) = (small_session(&Daemon::shared()).open(Site::new().page("/", &painted("red"))), Eye::new());
    let mut frames = page.watch("screen?max_fps=2");
    eye.awaits(&mut frames, "red");
    page.js("for (let grey = 0; grey <= 30; grey++) {
        await new Promise(requestAnimationFrame);
        document.documentElement.style.background = grey < 30 ? `hsl(0 0% ${grey * 3}%)` : 'blue';
    }");
    let earlier = frames.take_while(|frame| eye.colour(&frame["image"]) != "blue").count();
    assert!(earlier < 30, "{earlier}");
}

#[test]
fn a_stalled_reader_holds_up_nothing_and_no_frames_are_kept_for_it() {
    const SHOWN: usize = 150;
    let (page, eye) = (small_session(&Daemon::shared()).open(Site::new().page("/", NOISE)), Eye::new());
    let stalled = page.watch("screen?quality=100&max_fps=60");
    for _ in page.watch("screen?max_fps=60").take(SHOWN).step_by(10) {
        assert_eq!(page.js("1 + 1"), 2);
    }
    page.js("c.remove(); document.documentElement.style.background = 'blue'");
    let is_last = |frame: &Value| frame["image"].as_text().len() < 20_000 && eye.colour(&frame["image"]) == "blue";
    let kept = stalled.take_while(|frame| !is_last(frame)).count();
    // These few lay in the sockets.
    assert!(kept < SHOWN / 5, "{kept}");
}

#[test]
fn a_full_page_screenshot_does_not_show_in_the_frames() {
    let html = format!("{}<body style='height: 3000px'>", painted("red"));
    let (page, eye) = (small_session(&Daemon::shared()).open(Site::new().page("/", &html)), Eye::new());
    let mut frames = page.watch("screen");
    eye.awaits(&mut frames, "red");
    assert_eq!(page.act("screenshot", json!({"full_page": true}))["width"], 400);
    page.js("document.documentElement.style.background = 'blue'");
    assert!(frames.any(|frame| {
        assert_eq!(sizes(&frame), json!([400, 300, 400, 300]));
        eye.colour(&frame["image"]) == "blue"
    }));
}

#[test]
fn a_thumbnail_passes_the_queue_and_is_no_use_of_the_session() {
    let site = Site::new().page("/", &painted("lime")).reply("/gate", Reply::text("").held());
    let (page, eye) = (Page::open(site), Eye::new());
    let (path, last_used_at) =
        (format!("/sessions/{}/thumbnail?max_width=160", page.id), page.describe()["last_used_at"].take());
    let script = "let resizes = 0; onresize = () => resizes++; await fetch('/gate'); return resizes";
    let waited = page.during("execute_js", json!({"script": script}), || {
        wait_until("it shows the page", || eye.colour(&base64(page.daemon.get(&path).body).into()) == "lime");
        let thumbnail = page.daemon.get(&path);
        assert_eq!(thumbnail.headers["content-type"], "image/jpeg");
        assert_eq!(imagesize::blob_size(&thumbnail.body).unwrap().width, 160);
        assert_eq!(page.describe()["last_used_at"], last_used_at);
        page.site.release("/gate");
    });
    assert_eq!(waited.ok()["value"], 0);
}

#[test]
fn bad_wishes_are_refused() {
    let session = Daemon::shared().session();
    let get = |query: &str| session.daemon.get(&format!("/sessions/{}/screen?{query}", session.id));
    get("max_fps=61").fails("INVALID_ARGUMENT").saying("max_fps is 1 to 60");
    get("quality=101").fails("INVALID_ARGUMENT").saying("quality is 1 to 100");
    get("maxwidth=1").fails("INVALID_ARGUMENT").saying("max_width");
    session.daemon.get("/sessions/nobody/events").fails("SESSION_NOT_FOUND");
}

#[cfg(target_os = "linux")]
#[test]
fn both_streams_go_on_after_a_crash_of_the_tab_or_of_chrome() {
    use crate::state::site::{Death, app};
    let (site, eye) = (app(), Eye::new());
    let mut session = small_session(&Daemon::start(&["--warm-sessions=0"]));
    session.visit(&site.url("/"));
    let (mut events, mut frames) = (session.watch("events"), session.watch("screen"));
    for (death, told, colour) in [(Death::Renderer, "tab 1 crashed", "red"), (Death::Chrome, "Chrome died", "blue")] {
        death.strike(&mut session, &site);
        session.daemon.get(&format!("/sessions/{}/thumbnail", session.id)).fails("TAB_NOT_FOUND");
        session.js(&format!("document.body.replaceChildren(); document.documentElement.style.background = '{colour}'"));
        assert_contains(&events.next_with("type", "recovery")["text"], told);
        eye.awaits(&mut frames, colour);
    }
}

#[test]
fn a_new_viewer_wakes_a_suspended_session_and_the_agent_still_hears_of_it() {
    let mut session = Daemon::start(&["--warm-sessions=0"]).session();
    session.restart(libc::SIGTERM);
    assert_eq!(session.watch("screen").next().unwrap()["viewport_width"], 1280);
    assert_contains(&session.act("list_tabs", json!({}))["notice"], "daemon restarted");
}
