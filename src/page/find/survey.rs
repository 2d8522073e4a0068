//! Asks every frame how well it matches a selector, without letting a busy one hold up the rest.

use std::time::Duration;

use crate::error::{Error, Reason, Result};
use crate::page::bridge::calls::Survey;
use crate::page::bridge::{self, BUSY_FRAME_TIMEOUT, Findings, FrameReading, Framed, Query};
use crate::page::model::Frame;
use crate::selector::Part;

/// A match in a hidden frame ranks as `src/injected/select/query.js` ranks a hidden element.
const HIDDEN_RANK: f64 = 100.0;

pub struct Surveyed {
    pub frame: Frame,
    pub query: Query,
    /// Neither it nor a frame around it is hidden.
    pub shown: bool,
    pub findings: Findings,
}

struct Surveying {
    request: Survey,
    shown: bool,
}

impl FrameReading for Surveying {
    type Own = Findings;
    const TIMEOUT: Duration = BUSY_FRAME_TIMEOUT;

    async fn read(&self, frame: &Frame) -> Result<Option<Findings>> {
        match bridge::call(frame, self.request.clone()).await? {
            Some(Findings { invalid: Some(problem), .. }) => Err(Error::new(Reason::InvalidSelector, problem)),
            findings => Ok(findings),
        }
    }

    fn children(&self, findings: &mut Findings) -> Vec<(String, Self)> {
        let inner = findings.children.drain(..).map(|child| {
            let mut request = self.request.clone();
            request.query.starts = child.starts;
            (child.frame, Self { request, shown: self.shown && child.visible })
        });
        inner.collect()
    }
}

/// The findings of a frame and of those inside it, in document order.
pub async fn survey(frame: Frame, query: Query, with_nearest: bool) -> Result<Vec<Surveyed>> {
    let surveying = Surveying { request: Survey { query, with_nearest }, shown: true };
    let (mut pending, mut all) = (vec![bridge::across_frames(frame, surveying).await?], Vec::new());
    while let Some(next) = pending.pop() {
        let Some(Framed { frame, reading, own, children }) = next else { continue };
        all.push(Surveyed { frame, query: reading.request.query, shown: reading.shown, findings: own });
        pending.extend(children.into_iter().rev());
    }
    Ok(all)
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
