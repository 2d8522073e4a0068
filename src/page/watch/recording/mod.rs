//! Records the screencast as a video. The recorder is one more viewer, so it follows tabs and recoveries.

mod captions;
mod encoder;
mod webm;

use std::sync::{Arc, Weak};
use std::time::Duration;

use captions::Captions;
use encoder::Encoder;
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use webm::Webm;

use super::screencast::{Screen, Viewer, ViewerOptions};
use super::screenshot::{ImageFormat, Shot, screenshot};
use crate::api::proto::{Download, Viewport, WatchScreenResponse as Picture};
use crate::call::Call;
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::model::{Context, Tab};
use crate::page::network::downloads;

const LONGEST_SIDE: f64 = 1920.0;
const QUALITY: u32 = 85;
const FRAME_MS: u32 = 40;
const KEY_FRAME_MS: u32 = 5000;
/// A still page gets a frame this often, each sharper than the last.
const REPEAT: Duration = Duration::from_secs(1);
/// The last picture stays this long. A single frame of it would go unseen, and players may skip it.
const HOLD: Duration = Duration::from_millis(500);
const ENCODER_TIMEOUT: Duration = Duration::from_secs(20);
const LAST_FRAME_TIMEOUT: Duration = Duration::from_secs(5);

/// A session's recording, if it has one, and the subtitles that go with it.
#[derive(Default)]
pub struct Recorder {
    recording: tokio::sync::Mutex<Option<Recording>>,
    captions: Mutex<Captions>,
}

enum Recording {
    Running {
        /// Takes the last picture.
        stop: Option<oneshot::Sender<Option<Arc<Picture>>>>,
        task: AbortOnDropHandle<Footage>,
    },
    /// The footage is kept until it has been saved.
    Stopped(Box<Footage>),
    /// An orderly stop has ended it, and nobody has asked for the video yet.
    Interrupted(Box<Video>),
}

struct Footage {
    webm: Webm,
    size: (u32, u32),
    began: Instant,
    last_frame: u32,
    is_cut: bool,
}

/// It is a message because the store keeps that of a recording which an orderly stop has ended.
#[derive(prost::Message)]
pub struct Video {
    #[prost(message, required, tag = 1)]
    pub download: Download,
    #[prost(uint32, tag = 2)]
    pub width: u32,
    #[prost(uint32, tag = 3)]
    pub height: u32,
    #[prost(uint32, tag = 4)]
    pub duration_ms: u32,
    #[prost(string, tag = 5)]
    pub webvtt: String,
    #[prost(bool, tag = 6)]
    pub is_cut: bool,
}

/// What a recording follows of its session.
pub struct Source {
    pub screen: Arc<Screen>,
    pub context: watch::Receiver<Weak<Context>>,
    pub ended: CancellationToken,
}

struct Filming {
    source: Source,
    viewer: Viewer,
    /// It is `None` after it has failed, as when its Chrome died.
    encoder: Option<Encoder>,
    footage: Footage,
}

impl Recorder {
    /// Tells the recording, now or later, of the subtitle.
    pub fn set_caption(&self, text: &str) {
        self.captions.lock().set(text);
    }

    pub async fn set_interrupted(&self, video: Video) {
        *self.recording.lock().await = Some(Recording::Interrupted(Video { is_cut: true, ..video }.into()));
    }

    pub fn is_recording(&self) -> bool {
        self.recording.try_lock().map_or(true, |recording| recording.is_some())
    }
}

/// Returns once the video has its first frame.
pub async fn start(tab: &Tab, recorder: &Recorder, source: Source) -> Result<()> {
    if recorder.is_recording() {
        return Err(Error::invalid("the session is being recorded already. Call stop_recording first"));
    }
    let size = video_size(&tab.context.settings().viewport);
    let mut webm = Webm::new(size).map_err(unwritable)?;
    let options = ViewerOptions { max_fps: 1000 / FRAME_MS, quality: QUALITY, max_width: size.0, is_glance: false };
    let mut viewer = source.screen.join(options);
    let encoder = Encoder::open(&tab.context, size).await?;
    let picture = viewer.next().await;
    webm.add(0, true, &encoder.encode(Some(&picture.image), 0, true).await?).await.map_err(unwritable)?;
    let footage = Footage { webm, size, began: Instant::now(), last_frame: 0, is_cut: false };

    recorder.captions.lock().begin();
    let (filming, (stop, stopped)) = (Filming { source, viewer, encoder: Some(encoder), footage }, oneshot::channel());
    let task = AbortOnDropHandle::new(tokio::spawn(filming.run(stopped)));
    *recorder.recording.try_lock().map_err(|error| Error::internal(error.to_string()))? =
        Some(Recording::Running { stop: Some(stop), task });
    Ok(())
}

/// Makes the video one of the context's downloads. If this fails or is given up, the video is kept for another try.
pub async fn stop(call: &Call, tab: &Tab, recorder: &Recorder, screen: &Arc<Screen>) -> Result<Video> {
    let mut recording = recorder.recording.lock().await;
    if let Some(Recording::Interrupted(video)) = recording.take_if(|held| matches!(held, Recording::Interrupted(_))) {
        return Ok(*video);
    }
    if let Some(Recording::Running { stop, task }) = &mut *recording {
        // The screencast may still be behind the last action. A screenshot waits for the page to draw.
        let shot = Shot { format: ImageFormat::Jpeg, quality: QUALITY, ..Shot::default() };
        let last = timeout(LAST_FRAME_TIMEOUT, screenshot(call, tab, screen, &shot)).await.ok().and_then(Result::ok);
        if let Some(stop) = stop.take() {
            let _ = stop.send(last.map(|(image, _)| Arc::new(Picture { image, ..Picture::default() })));
        }
        *recording = task.await.ok().map(|footage| Recording::Stopped(footage.into()));
    }
    let Some(Recording::Stopped(footage)) = &mut *recording else {
        return Err(Error::invalid("the session is not being recorded. Call start_recording first"));
    };
    let duration_ms = footage.last_frame + FRAME_MS;
    let (id, folder) = (uuid::Uuid::new_v4().to_string(), tab.context.download_folder());
    tokio::fs::create_dir_all(&folder).await.map_err(unwritable)?;
    let bytes = footage.webm.save(&folder.join(&id), duration_ms).await.map_err(unwritable)?;
    let video = Video {
        download: downloads::add(&tab.context, id, "recording.webm", bytes as u32),
        width: footage.size.0,
        height: footage.size.1,
        duration_ms,
        webvtt: recorder.captions.lock().finish(footage.began, duration_ms),
        is_cut: footage.is_cut,
    };
    *recording = None;
    Ok(video)
}

impl Filming {
    async fn run(mut self, mut stopped: oneshot::Receiver<Option<Arc<Picture>>>) -> Footage {
        let ended = self.source.ended.clone();
        loop {
            let (picture, is_last) = tokio::select! {
                biased;
                () = ended.cancelled() => break,
                last = &mut stopped => (last.ok().flatten().or_else(|| self.viewer.current()), true),
                picture = self.viewer.next() => (Some(picture), false),
                () = sleep(REPEAT) => (None, false),
            };
            self.footage.is_cut = self.footage.began.elapsed() > limits::RECORDING_TIME
                || self.footage.webm.bytes() > limits::RECORDING_BYTES
                || self.add(picture, self.footage.began.elapsed()).await.is_err();
            if is_last && !self.footage.is_cut {
                self.footage.is_cut = self.add(None, self.footage.began.elapsed() + HOLD).await.is_err();
            }
            if is_last || self.footage.is_cut {
                break;
            }
        }
        self.footage
    }

    /// Fails only if the disk does. While there is no encoder, the last frame stands.
    async fn add(&mut self, picture: Option<Arc<Picture>>, at: Duration) -> std::io::Result<()> {
        let time = (at.as_millis() as u32).max(self.footage.last_frame + 1);
        let is_key =
            self.encoder.is_none() || self.footage.webm.last_key_frame().is_none_or(|key| time - key >= KEY_FRAME_MS);
        match timeout(ENCODER_TIMEOUT, self.encode(picture, time, is_key)).await {
            Ok(Some(frame)) => {
                self.footage.webm.add(time, is_key, &frame).await?;
                self.footage.last_frame = time;
            }
            _ => self.encoder = None,
        }
        Ok(())
    }

    async fn encode(&mut self, mut picture: Option<Arc<Picture>>, time: u32, is_key: bool) -> Option<Vec<u8>> {
        if self.encoder.is_none() {
            picture = Some(picture.or_else(|| self.viewer.current())?);
            let context = self.source.context.borrow().upgrade().filter(|context| !context.is_lost())?;
            self.encoder = Encoder::open(&context, self.footage.size).await.ok();
        }
        let encoded = self.encoder.as_ref()?.encode(picture.as_ref().map(|picture| &*picture.image), time, is_key);
        encoded.await.inspect_err(|error| tracing::warn!("a recording lost a frame: {error}")).ok()
    }
}

fn video_size(&Viewport { width, height, .. }: &Viewport) -> (u32, u32) {
    let scale = (LONGEST_SIDE / f64::from(width.max(height))).min(1.0);
    let even = |side: u32| ((f64::from(side) * scale / 2.0).round() as u32).max(1) * 2;
    (even(width), even(height))
}

fn unwritable(error: std::io::Error) -> Error {
    Error::new(Reason::StoreFailed, format!("cannot write the video: {error}"))
}
