//! Measures a tab's page: its vitals from a small script, and its traffic from what Chrome has told.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::{Instant, timeout};

use crate::page::bridge::scripts::VITALS;
use crate::page::bridge::{self, next_frame};
use crate::page::model::{Context, Tab};
use crate::page::navigation::title;
use crate::page::network::requests::TabRequests;
use crate::perf::{Measurement, Vitals};

const WORLD_TIMEOUT: Duration = Duration::from_millis(500);
/// Chrome reports a paint or an interaction only once the frame is on screen.
const REPORT_TIMEOUT: Duration = Duration::from_secs(1);

/// Whether the running action's last read of the title is to measure the page too.
#[derive(Default)]
struct IsWanted(bool);

/// What came with that read. It outlasts the action's record.
#[derive(Default)]
struct Measured(Option<Measurement>);

#[derive(Deserialize)]
struct Read {
    title: String,
    #[serde(default)]
    url: String,
    #[serde(default)]
    pending: bool,
    #[serde(flatten)]
    vitals: Vitals,
}

/// Has the running action's last read of the title measure the page too.
pub fn measure_with_title(context: &Context) {
    let state = &mut *context.state();
    *state.record.features.get() = IsWanted(true);
    state.features.take::<Measured>();
}

pub fn take_measurement(context: &Context) -> Option<Measurement> {
    context.state().features.take::<Measured>().0
}

/// Measures the page as it is, and from now on follows its interactions.
pub async fn measure(tab: &Tab) -> Option<Measurement> {
    Some(read(tab, true).await?.0)
}

/// Measures the page once it has drawn what has happened so far.
pub async fn measure_painted(tab: &Tab) -> Option<Measurement> {
    let deadline = Instant::now() + REPORT_TIMEOUT;
    // Our world comes a moment after the commit.
    timeout(WORLD_TIMEOUT, tab.document()).await.ok()?.ok()?;
    next_frame(tab).await;
    next_frame(tab).await;
    loop {
        next_frame(tab).await;
        let (measurement, pending) = read(tab, true).await?;
        if !pending || Instant::now() > deadline {
            return Some(Measurement { painted: true, ..measurement });
        }
    }
}

pub(super) fn is_wanted(context: &Context) -> bool {
    context.state().record.features.get::<IsWanted>().0
}

pub(super) async fn read_title_and_measure(tab: &Tab) {
    let measured = read(tab, false).await;
    *tab.context.state().features.get() = Measured(measured.map(|(measurement, _)| measurement));
}

/// Also brings the title up to date. Gives nothing if the page is busy or leaving, or is Chrome's error page.
async fn read(tab: &Tab, thorough: bool) -> Option<(Measurement, bool)> {
    let frame = tab.main_frame()?;
    let reading = bridge::evaluate(&frame, &format!("{VITALS}({thorough})"));
    let answer = title::await_answer(&frame, reading).await?.ok()?;
    let Read { title, mut url, pending, vitals } = serde_json::from_str(answer.value.as_str()?).ok()?;
    url.truncate(url.find('#').unwrap_or(url.len()));
    let state = &mut *tab.context.state();
    let is_still_shown = title::note(&frame, state, &title);
    let tab = state.tabs.get_mut(tab.id).filter(|tab| is_still_shown && !tab.main_frame().is_error_page())?;
    let measurement = Measurement {
        url,
        is_http_error: tab.main_frame().http_status() >= 400,
        committed_at: frame.committed_at,
        vitals,
        traffic: tab.features.get::<TabRequests>().traffic().clone(),
        ..Measurement::default()
    };
    Some((measurement, pending))
}
