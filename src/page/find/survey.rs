//! Asks every frame how well it matches a selector, without letting a busy one hold up the rest.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt, join_all};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::{Error, Reason, Result};
use crate::page::bridge::frame::Frame;
use crate::selector::Part;

pub const BUSY_FRAME_TIMEOUT: Duration = Duration::from_millis(500);
/// As in js/query.js.
const HIDDEN_RANK: f64 = 100.0;

/// Mirrors `Query` in js/globals.d.ts.
#[derive(Clone, Serialize)]
pub struct Query {
    pub parts: Arc<[Part]>,
    pub starts: Vec<usize>,
    pub strict: bool,
}

impl Query {
    pub fn new(parts: &[Part], strict: bool) -> Self {
        Self { parts: parts.into(), starts: vec![0], strict }
    }
}

pub struct Surveyed {
    pub frame: Frame,
    pub query: Query,
    /// Neither it nor a frame around it is hidden.
    pub shown: bool,
    pub findings: Findings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Findings {
    invalid: Option<String>,
    /// Of the best match. Lower is better.
    pub rank: Option<f64>,
    pub matched: u32,
    /// The number of visible matches, and some of them in words; for a strict query only.
    pub visible: u32,
    pub examples: Vec<String>,
    pub nearest: Vec<Candidate>,
    children: Vec<Child>,
}

#[derive(Deserialize)]
pub struct Candidate {
    pub text: String,
    pub score: f64,
}

#[derive(Deserialize)]
struct Child {
    frame: String,
    starts: Vec<usize>,
    visible: bool,
}

/// The findings of a frame and of those inside it, in document order.
pub fn survey(frame: Frame, query: Query, with_nearest: bool) -> BoxFuture<'static, Result<Vec<Surveyed>>> {
    async move {
        let asking = async {
            frame.introduce_children().await?;
            frame.call::<Findings>("survey", json!({"query": query, "withNearest": with_nearest})).await
        };
        let Some(mut findings) = frame.unless_busy(BUSY_FRAME_TIMEOUT, asking).await? else { return Ok(Vec::new()) };
        if let Some(problem) = findings.invalid.take() {
            return Err(Error::new(Reason::InvalidSelector, problem));
        }
        let inner = findings.children.drain(..).filter_map(|child| {
            let query = Query { starts: child.starts, ..query.clone() };
            Some(
                survey(frame.tab.frame(&child.frame)?, query, with_nearest)
                    .map(move |surveyed| (child.visible, surveyed)),
            )
        });
        let inner = join_all(inner.collect::<Vec<_>>()).await;
        let mut all = vec![Surveyed { frame, query, shown: true, findings }];
        for (visible, surveyed) in inner {
            all.extend(surveyed?.into_iter().map(|found| Surveyed { shown: visible && found.shown, ..found }));
        }
        Ok(all)
    }
    .boxed()
}

/// As `survey`, but a count at the selector's end runs on from frame to frame, so that one at most has a match.
pub async fn survey_counting(top: Frame, query: Query) -> Result<Vec<Surveyed>> {
    let mut parts = query.parts.to_vec();
    let (uncounted, index) = match parts.split_last() {
        Some((Part::Nth { index }, rest)) => (rest.to_vec(), i64::from(*index)),
        Some((Part::Tag { tag, text, exact, index: Some(index) }, rest)) => (
            [rest, &[Part::Tag { tag: tag.clone(), text: text.clone(), exact: *exact, index: None }]].concat(),
            i64::from(*index) - 1,
        ),
        _ => return survey(top, query, false).await,
    };
    let surveyed = survey(top, Query::new(&uncounted, false), false).await?;
    let total: i64 = surveyed.iter().map(|found| i64::from(found.findings.matched)).sum();
    let Ok(mut left) = u32::try_from(if index < 0 { total + index } else { index }) else { return Ok(Vec::new()) };
    for found in surveyed {
        if let Some(beyond) = left.checked_sub(found.findings.matched) {
            left = beyond;
            continue;
        }
        match parts.last_mut() {
            Some(Part::Nth { index }) => *index = left as i32,
            Some(Part::Tag { index, .. }) => *index = Some(left + 1),
            _ => {}
        }
        let findings = Findings { rank: Some(0.0), matched: 1, ..Findings::default() };
        return Ok(vec![Surveyed { query: Query { parts: parts.into(), ..found.query }, findings, ..found }]);
    }
    Ok(Vec::new())
}

/// The frame with the best match; of equals, the first.
pub fn best(surveyed: &[Surveyed]) -> Option<&Surveyed> {
    let rank = |found: &Surveyed| {
        found.findings.rank.map(|rank| if found.shown || rank >= HIDDEN_RANK { rank } else { rank + HIDDEN_RANK })
    };
    let ranked = surveyed.iter().filter_map(|found| Some((rank(found)?, found)));
    ranked.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, found)| found)
}
