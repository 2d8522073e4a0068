//! Measures a tab's page: its vitals from a small script, and its traffic from what Chrome has told.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::{Instant, timeout};

use crate::page::model::state::Tick;
use crate::page::script::function_in;
use crate::page::{Context, Tab};
use crate::perf::{Measurement, Vitals};

const VITALS: &str = include_str!("../../injected/standalone/vitals.js");
const WORLD_TIMEOUT: Duration = Duration::from_millis(500);
/// For Chrome's report of a paint or an interaction, which comes once the frame is on screen.
const REPORT_TIMEOUT: Duration = Duration::from_secs(1);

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

impl Context {
    /// A measurement whose `committed_at` is higher is of a page that came after this moment.
    pub fn now(&self) -> Tick {
        self.state().clock
    }

    /// Has the running action's last read of the title measure the page too.
    pub fn measure_with_title(&self) {
        let state = &mut *self.state();
        (state.record.measures, state.measured) = (true, None);
    }

    pub fn take_measurement(&self) -> Option<Measurement> {
        self.state().measured.take()
    }
}

impl Tab {
    /// Measures the page as it is, and from now on follows its interactions.
    pub async fn measure(&self) -> Option<Measurement> {
        Some(self.read_vitals(true).await?.0)
    }

    /// Measures the page once it has drawn what has happened so far.
    pub async fn measure_painted(&self) -> Option<Measurement> {
        let deadline = Instant::now() + REPORT_TIMEOUT;
        // Our world comes a moment after the commit.
        timeout(WORLD_TIMEOUT, self.document()).await.ok()?.ok()?;
        self.next_frame().await;
        self.next_frame().await;
        loop {
            self.next_frame().await;
            let (measurement, pending) = self.read_vitals(true).await?;
            if !pending || Instant::now() > deadline {
                return Some(Measurement { painted: true, ..measurement });
            }
        }
    }

    pub async fn read_title_and_measure(&self) {
        let measured = self.read_vitals(false).await;
        self.context.state().measured = measured.map(|(measurement, _)| measurement);
    }

    /// Also brings the title up to date. Gives nothing if the page is busy or leaving, or is Chrome's error page.
    async fn read_vitals(&self, thorough: bool) -> Option<(Measurement, bool)> {
        let frame = self.main_frame()?;
        let reading = frame.evaluate(&format!("({})({thorough})", function_in(VITALS)));
        let answer = self.await_title(&frame, reading).await?.ok()?;
        let Read { title, mut url, pending, vitals } = serde_json::from_str(answer.value.as_str()?).ok()?;
        url.truncate(url.find('#').unwrap_or(url.len()));
        let state = &mut *self.context.state();
        let is_still_shown = frame.note_title(state, &title);
        let tab = state.tabs.get(&self.id).filter(|tab| is_still_shown && !tab.main_frame().is_error_page)?;
        let measurement = Measurement {
            url,
            is_http_error: tab.main_frame().http_status >= 400,
            committed_at: frame.committed_at,
            vitals,
            traffic: tab.traffic.clone(),
            ..Measurement::default()
        };
        Some((measurement, pending))
    }
}
