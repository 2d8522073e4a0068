//! StartRecording and StopRecording, judged by playing the video in Chrome.

use std::time::Instant;

use crate::live::screen::{COLOUR_OF, painted, small_session};
use crate::support::*;

fn colours() -> Site {
    Site::new().page("/", &painted("red")).page("/lime", &painted("lime")).page("/blue", &painted("blue"))
}

/// A page whose `video` has loaded this file and these subtitles, and whose `colourAt` takes seconds.
fn player(video: Vec<u8>, webvtt: &str) -> Page {
    let html = format!(
        "<video id=video muted><track id=track default src=/subtitles></video><script>{COLOUR_OF}
         const colourAt = time => new Promise(resolve => {{
           video.requestVideoFrameCallback(() => resolve(colourOf(video)));
           video.currentTime = time;
         }});
         fetch('/video').then(reply => reply.blob()).then(blob => {{
           video.requestVideoFrameCallback(() => self.shown = true);
           video.src = URL.createObjectURL(blob);
         }})</script>"
    );
    let site = Site::new().page("/", &html).reply("/video", Reply::of("video/webm", video));
    let page = Page::open(site.reply("/subtitles", Reply::of("text/vtt", webvtt)));
    page.wait_for_js("video.error || (self.shown && track.readyState > 1)");
    assert_eq!(page.js("video.error?.message"), Value::Null);
    page
}

/// Plays it to its end, and lists the colours in turn.
fn played(player: &Page) -> Value {
    player.js("const seen = [colourOf(video)];
         (function look() { video.requestVideoFrameCallback(() => { seen.push(colourOf(video)); look(); }); })();
         await new Promise(resolve => { video.onended = resolve; video.play(); });
         return [...new Set([...seen, colourOf(video)])].filter(colour => colour != 'other')")
}

/// Lets a second of the video pass.
fn linger(session: &Session) {
    session.js("await new Promise(resolve => setTimeout(resolve, 1000))");
}

#[test]
fn a_video_shows_navigations_and_tabs_at_their_true_times() {
    let (page, before) = (small_session(&Daemon::shared()).open(colours()), Instant::now());
    page.act("start_recording", json!({}));
    let began = Instant::now();
    assert_eq!(json!([page.describe()["recording"], page.describe()["tab_count"]]), json!([true, 1]));
    linger(&page);
    page.act("navigate", json!({"url": page.site.other_url("/lime")}));
    linger(&page);
    let lime_at = began.elapsed().as_secs_f64();
    linger(&page);
    page.act("new_tab", json!({"url": page.site.url("/blue")}));
    let least = began.elapsed().as_secs_f64();
    let stopped = page.act("stop_recording", json!({}));
    let most = before.elapsed().as_secs_f64() + 0.6;
    assert_eq!(
        json!([stopped["mime_type"], stopped["truncated"], page.describe()["recording"]]),
        json!(["video/webm", false, false])
    );

    let player = player(bytes(&stopped["video"]), &stopped["webvtt"].as_text());
    assert_eq!(player.js("[video.videoWidth, video.videoHeight]"), json!([400, 300]));
    assert_eq!(player.js("Math.round(video.duration * 1000)"), stopped["duration_ms"]);
    assert!((least..most).contains(&player.js("video.duration").as_f64().unwrap()));
    let script = format!("[await colourAt(video.duration), await colourAt(0.5), await colourAt({lime_at} + 0.5)]");
    assert_eq!(player.js(&script), json!(["blue", "red", "lime"]));
}

#[test]
fn the_narration_comes_as_webvtt_that_a_player_reads_back() {
    let site = colours();
    let secrets = json!([{"name": "key", "value": "s3cr3t-value", "origins": [site.url("")]}]);
    let page = Daemon::shared()
        .session_with(json!({"secrets": secrets, "viewport": {"width": 200, "height": 200}}))
        .open(site);
    page.act("subtitle", json!({"text": "From before"}));
    page.act("start_recording", json!({}));
    for text in ["<b>1 --> 2</b> &amp;\n\nNOTE ü", "", "Key s3cr3t-value"] {
        page.js("await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame)");
        page.act("subtitle", json!({"text": text}));
    }
    let stopped = page.act("stop_recording", json!({}));
    let player = player(bytes(&stopped["video"]), &stopped["webvtt"].as_text());
    let texts = player.js("[...track.track.cues].map(cue => cue.getCueAsHTML().textContent)");
    assert_eq!(texts, json!(["From before", "<b>1 --> 2</b> &amp;\nNOTE ü", "Key {{key}}"]));
    let times = "const [a, b, c] = track.track.cues;
        return [a.endTime == b.startTime, b.endTime < c.startTime, Math.abs(c.endTime - video.duration) < 0.002]";
    assert_eq!(player.js(times), json!([true, true, true]));
}

#[test]
fn the_video_is_a_download_too() {
    let session = small_session(&Daemon::shared());
    session.call("stop_recording", json!({})).fails("INVALID_ARGUMENT").saying("start_recording");
    session.act("start_recording", json!({}));
    session.call("start_recording", json!({})).fails("INVALID_ARGUMENT").saying("already");
    let stopped = session.act("stop_recording", json!({}));
    let path = format!("/sessions/{}/downloads/{}", session.id, stopped["download"]["id"].as_text());
    assert_eq!(session.daemon.get(&path).body, bytes(&stopped["video"]));
}

#[test]
fn a_shell_saves_the_video() {
    let page = small_session(&Daemon::shared()).open(colours());
    let shell = Shell::new(page.daemon.clone());
    let run = |arguments: &[&str]| Ran::of(shell.browserd().args(arguments).args(["--session", &page.id])).ok();
    run(&["start_recording"]);
    run(&["subtitle", "Hello"]);
    page.go("/blue");
    assert_contains(run(&["stop_recording", "-o", "demo.webm"]), "wrote demo.webm");
    let webvtt = std::fs::read_to_string(shell.path("demo.vtt")).unwrap();
    assert_contains(&webvtt, "Hello");
    assert_contains(played(&player(std::fs::read(shell.path("demo.webm")).unwrap(), &webvtt)), "blue");
}

#[cfg(target_os = "linux")]
#[test]
fn a_recording_goes_on_after_chrome_has_died() {
    let site = crate::state::site::app().page("/red", &painted("red")).page("/blue", &painted("blue"));
    let mut session = small_session(&Daemon::start(&["--warm-sessions=0"]));
    session.visit(&site.url("/red"));
    session.act("start_recording", json!({}));
    crate::state::site::Death::Chrome.strike(&mut session, &site);
    session.visit(&site.url("/blue"));
    let stopped = session.act("stop_recording", json!({}));
    assert_eq!(played(&player(bytes(&stopped["video"]), "WEBVTT")), json!(["red", "blue"]));
}
