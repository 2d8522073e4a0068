//! One screencast of the active tab, shared by all viewers and running only while there is one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide_types::{Command, Method, MethodId};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval, sleep_until};

use crate::api::proto::{Viewport, WatchScreenResponse as Picture};
use crate::chrome::protocol::page::{ScreencastFrameAckParams, StopScreencastParams};
use crate::chrome::{Event, Link};
use crate::page::Context;
use crate::page::model::state::State;

/// After this long without a frame, a burst of them is over.
const QUIET: Duration = Duration::from_millis(300);
/// Chrome refuses to start while a tab changes its document, and so is asked again.
const FIRST_FRAME_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Screen {
    demand: watch::Sender<Demand>,
    latest: watch::Sender<Option<Arc<Picture>>>,
}

/// What a viewer asks for.
#[derive(Clone, Copy, PartialEq)]
pub struct Wish {
    pub max_fps: u32,
    pub quality: u32,
    pub max_width: u32,
    /// It wants one picture, takes what others are getting, and does not count as watching.
    pub is_glance: bool,
}

#[derive(Default)]
struct Demand {
    wishes: Vec<Wish>,
    veils: u32,
    refreshes: u32,
}

pub struct Viewer {
    screen: Arc<Screen>,
    wish: Wish,
    latest: watch::Receiver<Option<Arc<Picture>>>,
    pace: Interval,
}

/// Holds the screencast back while a screenshot has the page at another size.
pub struct Veil(Arc<Screen>);

/// A screencast is started anew when any of this changes.
#[derive(Clone, Copy, PartialEq)]
struct Order {
    wish: Wish,
    refreshes: u32,
}

#[derive(Clone, PartialEq)]
struct Subject {
    tab_id: u32,
    viewport: Viewport,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RawFrame {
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
pub type Intake = (String, mpsc::UnboundedSender<RawFrame>);

/// chromiumoxide's has no `sendLastFrame`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StartScreencast {
    format: &'static str,
    quality: u32,
    max_width: u32,
    send_last_frame: bool,
}

impl Method for StartScreencast {
    fn identifier(&self) -> MethodId {
        "Page.startScreencast".into()
    }
}

impl Command for StartScreencast {
    type Response = serde::de::IgnoredAny;
}

/// Stops the screencast when it is dropped.
struct Running<'a>(&'a Link);

impl Screen {
    pub fn join(self: &Arc<Self>, wish: Wish) -> Viewer {
        self.demand.send_modify(|demand| demand.wishes.push(wish));
        let mut latest = self.latest.subscribe();
        latest.mark_changed();
        Viewer { screen: self.clone(), wish, latest, pace: pace(wish.max_fps) }
    }

    pub fn is_watched(&self) -> bool {
        self.demand.borrow().wishes.iter().any(|wish| !wish.is_glance)
    }

    pub fn veil(self: &Arc<Self>) -> Veil {
        self.demand.send_modify(|demand| demand.veils += 1);
        Veil(self.clone())
    }

    /// Serves the viewers from this context. Never ends.
    pub async fn cast(&self, context: &Context) {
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
            let (subject, link) =
                context.until(|state| Some((Subject::of(state)?, state.tabs.get(&state.active)?.link.clone()))).await;
            let (sender, frames) = mpsc::unbounded_channel();
            context.state().screencast = Some((link.session().into(), sender));
            tokio::select! {
                biased;
                () = context.until_true(|state| Subject::of(state).as_ref() != Some(&subject)) => {}
                () = self.relay(&link, frames, subject.tab_id, order) => {}
            }
        }
    }

    async fn relay(&self, link: &Link, mut frames: mpsc::UnboundedReceiver<RawFrame>, tab_id: u32, order: Order) {
        let _running = Running(link);
        start(link, order.wish);
        // Chrome encodes no faster than we acknowledge.
        let (mut pace, mut unacknowledged) = (pace(order.wish.max_fps), VecDeque::new());
        let (mut patience, mut burst, mut previous) = (FIRST_FRAME_PATIENCE, 0, String::new());
        let mut restart_at = Some(Instant::now() + patience);
        loop {
            tokio::select! {
                Some(frame) = frames.recv() => {
                    unacknowledged.push_back(frame.session_id);
                    if frame.data != previous {
                        let Some(picture) = frame.picture(tab_id).filter(|picture| picture.width <= order.wish.max_width) else { continue };
                        self.show(picture, order);
                        previous = frame.data;
                    }
                    // A Chrome without `sendLastFrame` may have skipped the end of a burst.
                    burst += 1;
                    restart_at = (burst > 2).then(|| Instant::now() + QUIET);
                }
                _ = pace.tick(), if !unacknowledged.is_empty() => {
                    unacknowledged.pop_front().into_iter().for_each(|id| link.post(ScreencastFrameAckParams::new(id)));
                }
                () = sleep_until(restart_at.unwrap_or_else(Instant::now)), if restart_at.is_some() && unacknowledged.is_empty() => {
                    link.post(StopScreencastParams {});
                    start(link, order.wish);
                    patience = if burst == 0 { (patience * 2).min(8 * FIRST_FRAME_PATIENCE) } else { FIRST_FRAME_PATIENCE };
                    (burst, restart_at) = (0, Some(Instant::now() + patience));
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

    /// For when Chrome has died.
    pub fn blank(&self) {
        self.latest.send_replace(None);
    }
}

impl Demand {
    fn order(&self) -> Option<Order> {
        let best = |glances: bool| {
            self.wishes.iter().copied().filter(|wish| wish.is_glance == glances).reduce(|best, wish| Wish {
                max_fps: best.max_fps.max(wish.max_fps),
                quality: best.quality.max(wish.quality),
                max_width: best.max_width.max(wish.max_width),
                ..best
            })
        };
        let wish = best(false).or_else(|| best(true)).filter(|_| self.veils == 0)?;
        Some(Order { wish, refreshes: self.refreshes })
    }
}

impl Subject {
    fn of(state: &State) -> Option<Self> {
        let is_alive = !state.tabs.get(&state.active)?.crashed;
        is_alive.then(|| Self { tab_id: state.active, viewport: state.settings.viewport.clone() })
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

    pub fn current(&self) -> Option<Arc<Picture>> {
        self.latest.borrow().clone()
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.screen.demand.send_modify(|demand| {
            if let Some(index) = demand.wishes.iter().position(|wish| *wish == self.wish) {
                demand.wishes.swap_remove(index);
            }
            if demand.wishes.is_empty() {
                self.screen.blank();
                // A viewer who comes at once with the same wish still needs a first frame.
                demand.refreshes = demand.refreshes.wrapping_add(1);
            }
        });
    }
}

impl Drop for Veil {
    fn drop(&mut self) {
        self.0.demand.send_modify(|demand| {
            (demand.veils, demand.refreshes) = (demand.veils - 1, demand.refreshes.wrapping_add(1))
        });
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.post(StopScreencastParams {});
    }
}

pub fn hear(context: &Context, event: &Event) -> Option<()> {
    let (_, frames) = context.state().screencast.clone().filter(|(session, _)| session == event.session)?;
    frames.send(event.read()?).ok()
}

fn start(link: &Link, Wish { quality, max_width, .. }: Wish) {
    link.post(StartScreencast { format: "jpeg", quality, max_width, send_last_frame: true });
}

fn pace(per_second: u32) -> Interval {
    let mut pace = interval(Duration::from_secs(1) / per_second);
    // A late frame must not put off all the later ones, or a busy machine would never reach the rate.
    pace.set_missed_tick_behavior(MissedTickBehavior::Skip);
    pace
}
