//! The subtitles of a recording, as WebVTT.

use tokio::time::Instant;

/// Keeps the WebVTT, with the video beside it, within what any gRPC client takes.
const TEXT_BYTES: usize = 512 * 1024;
const TIMING_BYTES: usize = 32;

#[derive(Default)]
pub struct Captions {
    /// As a cue's text.
    current: String,
    /// While recording: when each caption came.
    changes: Option<Vec<(Instant, String)>>,
    bytes: usize,
}

impl Captions {
    pub fn set(&mut self, text: &str) {
        let cue = cue_text(text);
        if cue != self.current {
            self.current = cue;
            self.note();
        }
    }

    pub fn begin(&mut self) {
        (self.changes, self.bytes) = (Some(Vec::new()), 0);
        self.note();
    }

    /// The captions of a video that began then and lasts that many milliseconds.
    pub fn finish(&mut self, began: Instant, duration: u32) -> String {
        let changes = self.changes.take().unwrap_or_default();
        let time = |at: &Instant| at.saturating_duration_since(began).as_millis().min(duration.into()) as u32;
        let ends = changes.iter().skip(1).map(|(at, _)| time(at)).chain([duration]);
        let cues = changes.iter().zip(ends).filter(|((at, text), end)| !text.is_empty() && time(at) < *end);
        cues.fold("WEBVTT\n".into(), |file, ((at, text), end)| {
            file + &format!("\n{} --> {}\n{text}\n", timestamp(time(at)), timestamp(end))
        })
    }

    fn note(&mut self) {
        if let Some(changes) = self.changes.as_mut().filter(|_| self.bytes <= TEXT_BYTES) {
            self.bytes += self.current.len() + TIMING_BYTES;
            changes.push((Instant::now(), if self.bytes <= TEXT_BYTES { self.current.clone() } else { String::new() }));
        }
    }
}

/// A blank line would end the cue, and so would `-->`.
fn cue_text(text: &str) -> String {
    let lines: Vec<_> = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.join("\n").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn timestamp(millis: u32) -> String {
    format!("{:02}:{:02}:{:02}.{:03}", millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60, millis % 1000)
}
