//! One screencast of the active tab, shared by all viewers and running only while there is one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval, sleep_until};

use crate::api::proto::{Viewport, WatchScreenResponse as Picture};
use crate::chrome::protocol::page::{ImageFormat, ScreencastFrameAck, StartScreencast, StopScreencast};
use crate::chrome::{Event, Link};
use crate::page::model::{Context, State};

/// After this long without a frame, a burst of them is over.
const QUIET: Duration = Duration::from_millis(300);
/// Chrome refuses to start while a tab changes its document, and so is asked again.
const FIRST_FRAME_TIMEOUT: Duration = Duration::from_secs(1);
/// Nobody can follow so many actions that each begin this soon after the last. Drawing for viewers then yields to them.
const HASTE: (u32, Duration) = (5, Duration::from_millis(150));
pub(super) const HASTY_FRAME_GAP: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Screen {
    demand: watch::Sender<Demand>,
    latest: watch::Sender<Option<Arc<Picture>>>,
    /// When the latest action began, and how many came just before it.
    streak: Mutex<Option<(Instant, u32)>>,
}

/// What a viewer asks for.
#[derive(Clone, Copy, PartialEq)]
pub struct ViewerOptions {
    pub max_fps: u32,
    pub quality: u32,
    pub max_width: u32,
    /// It wants one picture, takes what others are getting, and does not count as watching.
    pub is_glance: bool,
}

#[derive(Default)]
struct Demand {
    viewers: Vec<ViewerOptions>,
    pauses: u32,
    refreshes: u32,
}

pub struct Viewer {
    screen: Arc<Screen>,
    options: ViewerOptions,
    latest: watch::Receiver<Option<Arc<Picture>>>,
    pace: Interval,
}

/// Holds the screencast back while a screenshot has the page at another size.
pub struct Pause<'a>(&'a Screen);

/// A screencast is started anew when any of this changes.
#[derive(Clone, Copy, PartialEq)]
struct Order {
    options: ViewerOptions,
    refreshes: u32,
}

#[derive(Clone, PartialEq)]
struct Subject {
    tab_id: u32,
    viewport: Viewport,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawFrame {
    data: String,
    metadata: Metadata,
    /// Names the screencast, for the acknowledgement.
    session_id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    device_width: f64,
    device_height: f64,
}

/// The DevTools session of the tab being cast, and where its frames go. Chrome sends only a few ahead of our acknowledgements.
#[derive(Default)]
struct FrameSink(Option<(String, mpsc::UnboundedSender<RawFrame>)>);

/// Stops the screencast when it is dropped.
struct Running<'a>(&'a Link);

impl Screen {
    pub fn join(self: &Arc<Self>, options: ViewerOptions) -> Viewer {
        self.demand.send_modify(|demand| demand.viewers.push(options));
        let mut latest = self.latest.subscribe();
        latest.mark_changed();
        Viewer { screen: self.clone(), options, latest, pace: pace(options.max_fps) }
    }

    pub fn is_watched(&self) -> bool {
        self.demand.borrow().viewers.iter().any(|options| !options.is_glance)
    }

    /// Returns whether actions now come faster than a person can follow.
    pub fn note_action(&self) -> bool {
        let streak = &mut *self.streak.lock();
        let count = streak.filter(|(last, _)| last.elapsed() < HASTE.1).map_or(0, |(_, count)| count.saturating_add(1));
        *streak = Some((Instant::now(), count));
        count >= HASTE.0
    }

    fn is_hasty(&self) -> bool {
        self.streak.lock().is_some_and(|(last, count)| count >= HASTE.0 && last.elapsed() < HASTE.1)
    }

    pub(super) fn pause(&self) -> Pause<'_> {
        self.demand.send_modify(|demand| demand.pauses += 1);
        Pause(self)
    }

    /// Serves the viewers from this context. Never ends.
    pub(super) async fn cast(&self, context: &Context) {
        let mut demand = self.demand.subscribe();
        loop {
            let order = demand.borrow_and_update().order();
            let following = async {
                match order {
                    Some(order) => self.follow_active_tab(context, order).await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! { biased; _ = demand.wait_for(|demand| demand.order() != order) => {}, () = following => {} }
        }
    }

    async fn follow_active_tab(&self, context: &Context, order: Order) {
        loop {
            let (subject, link) = context
                .until(|state| Some((Subject::of(state)?, state.tabs.get(state.tabs.active_id())?.link().clone())))
                .await;
            let (sender, frames) = mpsc::unbounded_channel();
            *context.state().features.get() = FrameSink(Some((link.session().into(), sender)));
            tokio::select! {
                biased;
                () = context.until_true(|state| Subject::of(state).as_ref() != Some(&subject)) => {}
                () = self.relay(&link, frames, subject.tab_id, order) => {}
            }
        }
    }

    async fn relay(&self, link: &Link, mut frames: mpsc::UnboundedReceiver<RawFrame>, tab_id: u32, order: Order) {
        let _running = Running(link);
        start(link, order.options);
        // Chrome encodes no faster than we acknowledge.
        let (mut pace, mut unacknowledged) = (pace(order.options.max_fps), VecDeque::new());
        let (mut time_limit, mut burst, mut previous) = (FIRST_FRAME_TIMEOUT, 0, String::new());
        let mut restart_at = Some(Instant::now() + time_limit);
        let mut acknowledged_at = Instant::now();
        loop {
            let turn = async {
                if self.is_hasty() {
                    sleep_until(acknowledged_at + HASTY_FRAME_GAP).await;
                }
                pace.tick().await
            };
            tokio::select! {
                Some(frame) = frames.recv() => {
                    unacknowledged.push_back(frame.session_id);
                    if frame.data != previous {
                        let Some(picture) = frame.picture(tab_id).filter(|picture| picture.width <= order.options.max_width) else { continue };
                        self.show(picture, order);
                        previous = frame.data;
                    }
                    // A Chrome without `sendLastFrame` may have skipped the end of a burst.
                    burst += 1;
                    restart_at = (burst > 2).then(|| Instant::now() + QUIET);
                }
                _ = turn, if !unacknowledged.is_empty() => {
                    acknowledged_at = Instant::now();
                    unacknowledged.pop_front().into_iter().for_each(|id| link.post(ScreencastFrameAck { session_id: id }));
                }
                () = sleep_until(restart_at.unwrap_or_else(Instant::now)), if restart_at.is_some() && unacknowledged.is_empty() => {
                    link.post(StopScreencast {});
                    start(link, order.options);
                    time_limit = if burst == 0 { (time_limit * 2).min(8 * FIRST_FRAME_TIMEOUT) } else { FIRST_FRAME_TIMEOUT };
                    (burst, restart_at) = (0, Some(Instant::now() + time_limit));
                }
            }
        }
    }

    fn show(&self, picture: Picture, order: Order) {
        // Under the lock, so that no picture stays behind the last viewer and greets a later one.
        let demand = self.demand.borrow();
        if demand.order() == Some(order) {
            self.latest.send_replace(Some(Arc::new(picture)));
        }
    }

    /// Takes the last picture away, as when Chrome has died.
    pub(super) fn blank(&self) {
        self.latest.send_replace(None);
    }
}

impl Demand {
    fn order(&self) -> Option<Order> {
        let best = |glances: bool| {
            self.viewers.iter().copied().filter(|options| options.is_glance == glances).reduce(|best, options| {
                ViewerOptions {
                    max_fps: best.max_fps.max(options.max_fps),
                    quality: best.quality.max(options.quality),
                    max_width: best.max_width.max(options.max_width),
                    ..best
                }
            })
        };
        let options = best(false).or_else(|| best(true)).filter(|_| self.pauses == 0)?;
        Some(Order { options, refreshes: self.refreshes })
    }
}

impl Subject {
    fn of(state: &State) -> Option<Self> {
        let tab_id = state.tabs.active_id();
        let is_alive = !state.tabs.get(tab_id)?.is_crashed();
        is_alive.then(|| Self { tab_id, viewport: state.settings().viewport.clone() })
    }
}

impl RawFrame {
    fn picture(&self, tab_id: u32) -> Option<Picture> {
        let image = STANDARD.decode(&self.data).ok()?;
        let size = imagesize::blob_size(&image).ok()?;
        Some(Picture {
            image,
            mime_type: "image/jpeg".into(),
            width: size.width as u32,
            height: size.height as u32,
            viewport_width: self.metadata.device_width.round() as u32,
            viewport_height: self.metadata.device_height.round() as u32,
            tab_id,
            time: Some(SystemTime::now().into()),
        })
    }
}

impl Viewer {
    /// The newest picture that it has not had, once its frame rate allows one.
    pub async fn next(&mut self) -> Arc<Picture> {
        loop {
            let _ = self.latest.changed().await;
            if self.latest.borrow().is_none() {
                continue;
            }
            // So that the picture is not lost if the wait is given up.
            self.latest.mark_changed();
            self.pace.tick().await;
            if let Some(picture) = self.latest.borrow_and_update().clone() {
                return picture;
            }
        }
    }

    pub(super) fn current(&self) -> Option<Arc<Picture>> {
        self.latest.borrow().clone()
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.screen.demand.send_modify(|demand| {
            if let Some(index) = demand.viewers.iter().position(|options| *options == self.options) {
                demand.viewers.swap_remove(index);
            }
            if demand.viewers.is_empty() {
                self.screen.blank();
                // A viewer who comes at once with the same options still needs a first frame.
                demand.refreshes = demand.refreshes.wrapping_add(1);
            }
        });
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.demand.send_modify(|demand| {
            (demand.pauses, demand.refreshes) = (demand.pauses - 1, demand.refreshes.wrapping_add(1))
        });
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.post(StopScreencast {});
    }
}

pub(in crate::page) fn on_frame(context: &Context, event: &Event) -> Option<()> {
    let (_, frames) =
        context.state().features.get::<FrameSink>().0.clone().filter(|(session, _)| session == event.session)?;
    frames.send(event.read()?).ok()
}

fn start(link: &Link, ViewerOptions { quality, max_width, .. }: ViewerOptions) {
    link.post(StartScreencast { format: ImageFormat::Jpeg, quality, max_width, send_last_frame: true });
}

fn pace(per_second: u32) -> Interval {
    let mut pace = interval(Duration::from_secs(1) / per_second);
    // A late frame must not put off all the later ones, or a busy machine would never reach the rate.
    pace.set_missed_tick_behavior(MissedTickBehavior::Skip);
    pace
}
