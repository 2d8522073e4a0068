//! What is drawn over the pages for people: the subtitle, a toast and the pointer.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::screencast::HASTY_FRAME_GAP;
use crate::chrome::Event;
use crate::page::bridge::scripts::OVERLAY;
use crate::page::bridge::{self, Point};
use crate::page::model::{Context, Frame, FrameState, Progress, State, Tab, Tick, World};

const TOAST_TIME: Duration = Duration::from_millis(2500);
/// A page too busy to draw in this time is photographed as it is.
const DRAWING_TIMEOUT: Duration = Duration::from_secs(1);

/// What each tab's main frame should show.
#[derive(Default)]
struct Overlay {
    subtitle: String,
    toast: Option<Toast>,
    shows_pointer: bool,
    /// Actions come too fast to draw each.
    is_hasty: bool,
    is_drawing_due: bool,
}

struct Toast {
    /// It tells this toast from an earlier one with the same text.
    number: u64,
    text: String,
    ends: Instant,
}

/// Where a tab's pointer is, once it has moved.
#[derive(Default)]
struct PointerAt(Option<Point>);

/// The commit of the document that has the overlay's script. A popup's first page keeps the world of its blank one.
#[derive(Default)]
struct InstalledAt(Option<Tick>);

/// Why a tab is drawn: for the pointer alone, or for anything else.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Cue {
    Move,
    Press,
    Scene,
}

/// Shows it in that tab or the active one for 0, and in the pages that load while it lasts.
pub fn toast(context: &Arc<Context>, tab: u32, text: String) {
    let state = &mut *context.state();
    let toast = Toast { number: state.tick(), text, ends: Instant::now() + TOAST_TIME };
    state.features.get::<Overlay>().toast = Some(toast);
    draw_in_turn(context, state, state.tabs.resolve(tab), Cue::Scene);
}

pub fn begin_action(context: &Context, shows_pointer: bool, is_hasty: bool) {
    let state = &mut *context.state();
    let overlay = state.features.get::<Overlay>();
    overlay.is_hasty = is_hasty;
    if std::mem::replace(&mut overlay.shows_pointer, shows_pointer) != shows_pointer {
        draw_everywhere(state);
    }
}

/// Shows the profile's subtitle, and takes away a toast that it no longer wants.
pub(in crate::page) fn apply(state: &mut State) {
    let (subtitle, refuses_toasts) = (state.profile().subtitle(), state.profile().toasts() == Some(false));
    let overlay = state.features.get::<Overlay>();
    let was_dismissed = overlay.toast.take_if(|_| refuses_toasts).is_some();
    if was_dismissed || overlay.subtitle != subtitle {
        overlay.subtitle = subtitle;
        draw_everywhere(state);
    }
}

/// Follows the mouse, without waiting for the page.
pub(in crate::page) fn draw_pointer(tab: &Tab, at: Point, pressed: bool) {
    let state = &mut *tab.context.state();
    if let Some(tab) = state.tabs.get_mut(tab.id) {
        *tab.features.get() = PointerAt(Some(at));
    }
    if state.features.get::<Overlay>().shows_pointer {
        draw_in_turn(&tab.context, state, tab.id, if pressed { Cue::Press } else { Cue::Move });
    }
}

/// Draws in a new document once it has painted or loaded. Any sooner, its first paint would be ours.
pub(in crate::page) fn carry_over(state: &mut State, tab: u32, event: &Event) -> Option<()> {
    let Overlay { subtitle, toast, shows_pointer, .. } = state.features.get();
    if subtitle.is_empty() && toast.is_none() && !*shows_pointer {
        return None;
    }
    let frame = state.tabs.get_mut(tab)?.main_frame_mut();
    let has_painted = || event.method == "Page.lifecycleEvent" && event.mentions("\"firstcontentfulpaint\"");
    let is_due = !is_installed(frame)? && (frame.progress() == Progress::Loaded || has_painted());
    is_due.then(|| draw(state, tab, Cue::Scene))?
}

/// A screenshot does not queue behind scripts, so it would miss what is still on its way.
pub(super) async fn finish_drawing(tab: &Tab) {
    let drawing = draw(&mut tab.context.state(), tab.id, Cue::Scene);
    if let Some(frame) = drawing.and_then(|()| tab.main_frame()) {
        let _ = timeout(DRAWING_TIMEOUT, tab.unless_leaving(bridge::evaluate(&frame, "0"))).await;
    }
}

pub(super) fn install_in(frame: &Frame) {
    frame.with(install);
}

/// While actions are hasty, only the latest scene is drawn now and then.
fn draw_in_turn(context: &Arc<Context>, state: &mut State, tab: u32, cue: Cue) {
    let overlay = state.features.get::<Overlay>();
    if !overlay.is_hasty {
        draw(state, tab, cue);
    } else if !std::mem::replace(&mut overlay.is_drawing_due, true) {
        let context = Arc::downgrade(context);
        tokio::spawn(async move {
            sleep(2 * HASTY_FRAME_GAP).await;
            let context = context.upgrade()?;
            let state = &mut *context.state();
            let overlay = state.features.get::<Overlay>();
            (overlay.is_hasty, overlay.is_drawing_due) = (false, false);
            draw(state, state.tabs.active_id(), Cue::Scene)
        });
    }
}

fn draw_everywhere(state: &mut State) {
    for tab in state.tabs.iter().map(|(id, _)| id).collect::<Vec<_>>() {
        draw(state, tab, Cue::Scene);
    }
}

/// `None` if nothing had to be sent.
fn draw(state: &mut State, tab: u32, cue: Cue) -> Option<()> {
    let Overlay { subtitle, toast, shows_pointer, .. } = state.features.get();
    toast.take_if(|toast| toast.ends <= Instant::now());
    let tab = state.tabs.get_mut(tab)?;
    let pointer = tab.features.get::<PointerAt>().0.filter(|_| *shows_pointer);
    let frame = tab.main_frame_mut();
    if !is_installed(frame)? && subtitle.is_empty() && toast.is_none() && pointer.is_none() {
        return None;
    }
    let toast = toast.as_ref().map(|Toast { number, text, ends }| {
        json!({"number": number, "text": text, "ms": ends.saturating_duration_since(Instant::now()).as_millis()})
    });
    let scene = json!({"subtitle": subtitle, "toast": toast, "pointer": pointer, "cue": cue});
    let world = install(frame)?;
    world.link.post(world.evaluating(format!("browserdOverlay.show({scene})")));
    Some(())
}

/// `None` while the frame has no world of ours.
fn is_installed(frame: &mut FrameState) -> Option<bool> {
    let committed_at = frame.committed_at();
    Some(frame.isolated()?.features.get::<InstalledAt>().0 == Some(committed_at))
}

fn install(frame: &mut FrameState) -> Option<World> {
    let committed_at = frame.committed_at();
    let isolated = frame.isolated()?;
    if isolated.features.get::<InstalledAt>().0.replace(committed_at) != Some(committed_at) {
        isolated.world.link.post(isolated.world.evaluating(OVERLAY));
    }
    Some(isolated.world.clone())
}
