//! What is drawn over the pages for people: the subtitle, a toast, the pointer and highlights.

use std::time::Duration;

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use crate::call::Call;
use crate::chrome::Event;
use crate::chrome::runtime::EvaluateParams;
use crate::error::{Reason, Result};
use crate::page::find::search::Search;
use crate::page::input::gesture::Report;
use crate::page::model::refs::resolve_ref;
use crate::page::model::state::{Isolated, Progress, State};
use crate::page::{Acted, Context, Operation, Tab};
use crate::selector::Selector;

const SCRIPT: &str = include_str!("../../injected/standalone/overlay.js");
const TOAST_TIME: Duration = Duration::from_millis(2500);
/// A page too busy to draw in this time is photographed as it is.
const DRAWING_TIMEOUT: Duration = Duration::from_secs(1);

/// What each tab's main frame should show.
#[derive(Default)]
pub struct Overlay {
    subtitle: String,
    toast: Option<Toast>,
    shows_pointer: bool,
}

struct Toast {
    /// Tells it from an earlier one with the same text.
    number: u64,
    text: String,
    ends: Instant,
}

/// Why a tab is drawn: for the pointer alone, or for anything else.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Cue {
    Move,
    Press,
    Scene,
}

impl Context {
    pub fn is_headed(&self) -> bool {
        self.browser.is_headed
    }

    /// In all tabs, now and from now on. `""` for none.
    pub fn set_subtitle(&self, text: &str) {
        let state = &mut *self.state();
        if state.overlay.subtitle != text {
            state.overlay.subtitle = text.into();
            draw_everywhere(state);
        }
    }

    /// In that tab or the active one for 0, and in the pages that load while it lasts.
    pub fn toast(&self, tab: u32, text: String) {
        let state = &mut *self.state();
        state.overlay.toast = Some(Toast { number: state.tick(), text, ends: Instant::now() + TOAST_TIME });
        draw(state, if tab == 0 { state.active } else { tab }, Cue::Scene);
    }

    pub fn dismiss_toast(&self) {
        let state = &mut *self.state();
        if state.overlay.toast.take().is_some() {
            draw_everywhere(state);
        }
    }

    pub fn show_pointer(&self, shown: bool) {
        let state = &mut *self.state();
        if std::mem::replace(&mut state.overlay.shows_pointer, shown) != shown {
            draw_everywhere(state);
        }
    }
}

impl Tab {
    /// Scrolls an element into view and draws a ring around it, in its own frame.
    pub async fn highlight(&self, call: &Call, selector: &Selector, duration: Duration) -> Result<Acted> {
        loop {
            let found = Search::new(self, call, selector)?.run::<IgnoredAny>(Operation::Corners, Value::Null).await?;
            let (frame, node) = match resolve_ref(self, found.element.r#ref[1..].parse().unwrap_or_default()) {
                Err(error) if error.reason == Reason::RefStale => continue,
                resolved => resolved?,
            };
            frame.with_isolated(install);
            // Otherwise the page has replaced the element meanwhile.
            if frame.call("highlight", json!({"node": node, "ms": duration.as_millis()})).await? == Some(true) {
                return Ok(Acted::on(found, Report::default()));
            }
        }
    }

    /// Follows the mouse, without waiting for the page.
    pub fn draw_pointer(&self, pressed: bool) {
        let state = &mut *self.context.state();
        if state.overlay.shows_pointer {
            draw(state, self.id, if pressed { Cue::Press } else { Cue::Move });
        }
    }

    /// A screenshot does not queue behind scripts, so it would miss what is still on its way.
    pub async fn finish_drawing(&self) {
        let drawing = draw(&mut self.context.state(), self.id, Cue::Scene);
        if let Some(frame) = drawing.and_then(|()| self.main_frame()) {
            let _ = timeout(DRAWING_TIMEOUT, self.unless_leaving(frame.evaluate("0"))).await;
        }
    }
}

/// Draws in a new document once it has painted or loaded. Any sooner, its first paint would be ours.
pub fn carry_over(state: &mut State, tab: u32, event: &Event) -> Option<()> {
    let Overlay { subtitle, toast, shows_pointer } = &state.overlay;
    if subtitle.is_empty() && toast.is_none() && !shows_pointer {
        return None;
    }
    let frame = state.tabs.get(&tab)?.main_frame();
    let has_painted = || event.method == "Page.lifecycleEvent" && event.mentions("\"firstcontentfulpaint\"");
    let is_due = !frame.isolated.as_ref()?.has_overlay && (frame.progress == Progress::Loaded || has_painted());
    is_due.then(|| draw(state, tab, Cue::Scene))?
}

fn draw_everywhere(state: &mut State) {
    for tab in state.tabs.keys().copied().collect::<Vec<_>>() {
        draw(state, tab, Cue::Scene);
    }
}

/// `None` if nothing had to be sent.
fn draw(state: &mut State, tab: u32, cue: Cue) -> Option<()> {
    state.overlay.toast.take_if(|toast| toast.ends <= Instant::now());
    let Overlay { subtitle, toast, shows_pointer } = &state.overlay;
    let tab = state.tabs.get_mut(&tab)?;
    // The corner is where a pointer is that has never moved.
    let pointer = Some(tab.pointer).filter(|point| *shows_pointer && (point.x, point.y) != (0.0, 0.0));
    let isolated = tab.main_frame_mut().isolated.as_mut()?;
    if !isolated.has_overlay && subtitle.is_empty() && toast.is_none() && pointer.is_none() {
        return None;
    }
    let toast = toast.as_ref().map(|Toast { number, text, ends }| {
        json!({"number": number, "text": text, "ms": ends.saturating_duration_since(Instant::now()).as_millis()})
    });
    let scene = json!({"subtitle": subtitle, "toast": toast, "pointer": pointer, "cue": cue});
    install(isolated);
    run(isolated, &format!("browserdOverlay.show({scene})"));
    Some(())
}

fn install(isolated: &mut Isolated) {
    if !std::mem::replace(&mut isolated.has_overlay, true) {
        run(isolated, SCRIPT);
    }
}

fn run(Isolated { world, .. }: &Isolated, script: &str) {
    world.link.post(EvaluateParams { unique_context_id: Some(world.id.clone()), ..EvaluateParams::new(script) });
}
