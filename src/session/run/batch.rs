//! Batch: several actions in one place of the queue.

use std::time::Duration;

use super::worker::Worker;
use crate::api::proto::{BatchRequest, BatchResponse, Failure, Options, Receipt, Step, StepResult};
use crate::api::{Action, Changes, Reply};
use crate::call::Call;
use crate::error::{Error, Input, Reason, Result};
use crate::limits;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// Leaves room for the batch's own receipt and failure.
const RESULT_BYTES: usize = limits::MESSAGE_BYTES - (4 << 20);

impl Worker {
    pub(super) async fn batch(&mut self, call: &Call, request: BatchRequest) -> Result<BatchResponse> {
        call.allow(DEFAULT_TIMEOUT);
        let total = request.steps.len();
        let changes_page =
            |step: &Step| step.action.as_ref().is_some_and(|action| action.description().changes == Changes::Page);
        let awaiting_step = request.steps.iter().rposition(changes_page).map(|index| index + 1);
        let mut awaited = Receipt::default();
        let (mut response, mut bytes) = (BatchResponse::default(), 0);
        for (mut action, step) in request.steps.into_iter().filter_map(|step| step.action).zip(1..) {
            let name = action.name();
            inherit(action.options_mut(), &call.options);
            if Some(step as usize) == awaiting_step {
                action.options_mut().wait_for_download |= call.options.wait_for_download;
                if !call.options.wait_for_response.is_empty() {
                    action.options_mut().wait_for_response.clone_from(&call.options.wait_for_response);
                }
            }
            let looks_for_batch = call.options.look && step as usize == total;
            action.options_mut().look |= looks_for_batch;
            let result = self.batch_step(call, action).await.and_then(|reply| {
                bytes += reply.encoded_len();
                let counted = limits::check_bytes("the batch's result", bytes, RESULT_BYTES);
                counted.map(|()| reply).map_err(|error| Error { input: Input::Sent, ..error })
            });
            match result {
                Ok(mut reply) => {
                    if looks_for_batch {
                        response.look = std::mem::take(reply.look_mut());
                    }
                    let awaits = call.options.wait_for_download || !call.options.wait_for_response.is_empty();
                    if awaits && Some(step as usize) == awaiting_step {
                        awaited = reply.receipt_mut().cloned().unwrap_or_default();
                    }
                    response.results.push(StepResult { reply: Some(reply) });
                }
                // As an error it is forgotten, so a repeat with the same `request_id` runs.
                Err(error) if call.caller().hung_up.is_cancelled() && !call.caller().has_acted() => return Err(error),
                Err(Error { reason, message, input, .. }) => {
                    response.failure = Some(Failure {
                        step,
                        action: name.into(),
                        reason: reason.name(),
                        message,
                        input: input.name().into(),
                    });
                    break;
                }
            }
        }
        let summary = match &response.failure {
            Some(failure) => format!("stopped at step {} of {total}: {}", failure.step, failure.message),
            None => format!("ran {}", crate::words::count(total, "step")),
        };
        let receipt =
            Receipt { response: awaited.response, downloads: awaited.downloads, ..self.closing_receipt(summary) };
        Ok(BatchResponse { receipt: Some(receipt), ..response })
    }

    /// The receipt of several steps, which tells where they ended.
    pub(super) fn closing_receipt(&self, summary: String) -> Receipt {
        let active = self
            .session
            .context()
            .into_iter()
            .flat_map(|context| context.tabs())
            .find(|tab| tab.active)
            .unwrap_or_default();
        Receipt { summary, url: active.url, title: active.title, ..Receipt::default() }
    }

    async fn batch_step(&mut self, call: &Call, action: Action) -> Result<Reply> {
        if call.time_left().is_zero() {
            return Err(Error::new(
                Reason::TimedOut,
                "the batch ran out of time before this step. Give it a longer timeout_ms",
            ));
        }
        self.step(action, call.as_caller()).await
    }
}

pub fn inherit(step: &mut Options, batch: &Options) {
    step.strict |= batch.strict;
    step.settle |= batch.settle;
    step.analyze |= batch.analyze;
    if step.tab_id == 0 {
        step.tab_id = batch.tab_id;
    }
    if step.correlation_id.is_empty() {
        step.correlation_id.clone_from(&batch.correlation_id);
    }
    if step.reason.is_empty() {
        step.reason.clone_from(&batch.reason);
    }
    if step.dialog.is_empty() && step.dialog_text.is_none() {
        (step.dialog, step.dialog_text) = (batch.dialog.clone(), batch.dialog_text.clone());
    }
}
