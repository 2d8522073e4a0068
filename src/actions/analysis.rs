//! Measures the page around an action, for its `perf_diff`.

use crate::api::Reply;
use crate::api::proto::PerfDiff;
use crate::call::Call;
use crate::page::Tab;
use crate::page::outcome::vitals;
use crate::perf::{self, Loads, Measurement};

pub struct Analysis {
    began: u64,
    /// The caller asked for it, and so accepts a wait.
    thorough: bool,
    before: Option<Measurement>,
}

impl Analysis {
    /// Gives nothing for an action that is to carry no `perf_diff`.
    pub async fn begin(call: &Call, tab: &Tab, measures_load: bool) -> Option<Self> {
        let (began, thorough) = (tab.context.now(), call.options.analyze);
        if thorough {
            return Some(Self { began, thorough, before: vitals::measure(tab).await });
        }
        measures_load.then(|| {
            vitals::measure_with_title(&tab.context);
            Self { began, thorough, before: None }
        })
    }

    /// The action has been done, so a page that cannot be measured is only reported.
    pub async fn finish(self, tab: &Tab, reply: &mut Reply, loads: &mut Loads) {
        let settled = reply.receipt_mut().is_some_and(|receipt| receipt.settled.is_some());
        let left_tab = reply.receipt_mut().is_some_and(|receipt| receipt.new_tab.is_some() || receipt.tab_closed);
        let Some(slot) = reply.perf_diff_mut() else { return };
        let after = if !self.thorough {
            vitals::take_measurement(&tab.context)
        } else if let Ok(shown) = tab.context.tab(if left_tab { 0 } else { tab.id }).await {
            vitals::measure_painted(&shown).await
        } else {
            None
        };
        let diff = match (after, self.before) {
            (None, _) => perf::unmeasured(),
            (Some(after), _) if after.committed_at > self.began => loads.compare(Measurement { settled, ..after }),
            (Some(after), Some(before)) if before.committed_at == after.committed_at => {
                perf::compare_action(&before, &after)
            }
            (Some(after), _) => perf::no_load(&after, !self.thorough),
        };
        *slot = Some(PerfDiff { analyzed: self.thorough, ..diff });
    }
}
