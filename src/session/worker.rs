//! The task that runs a session's calls, one at a time.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::handle::Session;
use super::memory::{Memory, Remembered};
use super::registry::shutting_down;
use super::supply::Supply;
use crate::actions::{self, Readings};
use crate::api::{Action, Reply};
use crate::call::{Call, Caller};
use crate::error::{Error, Input, Reason, Result};
use crate::limits;

pub struct Worker {
    pub(super) session: Arc<Session>,
    pub(super) supply: Arc<Supply>,
    /// Kept until a reply carries them.
    pub(super) notices: Vec<String>,
    memory: Memory,
    readings: Readings,
}

impl Worker {
    pub fn new(session: Arc<Session>, supply: Arc<Supply>) -> Self {
        Self { session, supply, notices: Vec::new(), memory: Memory::default(), readings: Readings::default() }
    }

    /// Works until the session ends, and says how it did.
    pub async fn work(mut self, draining: &CancellationToken) -> &'static str {
        let session = self.session.clone();
        let ending = loop {
            let idle = OptionFuture::from((!session.idle_timeout.is_zero()).then(|| sleep(session.idle_timeout)));
            let job = tokio::select! {
                biased;
                () = session.closed.cancelled() => break "closed",
                () = draining.cancelled() => break "stopped with the daemon",
                job = session.next_job() => job,
                Some(()) = idle => break "expired",
            };
            let subject = actions::subject(&job.action);
            let running = AssertUnwindSafe(self.answer(job.action, job.caller)).catch_unwind();
            let cut_short = |error: Error| Err(Error { input: Input::Unknown, ..error.about(&subject) });
            let result = match session.closed.run_until_cancelled(running).await {
                Some(Ok(result)) => result,
                Some(Err(_)) => cut_short(Error::internal("the daemon hit a bug; its log has the details")),
                None if draining.is_cancelled() => {
                    cut_short(Error::new(Reason::BrowserCrashed, "the daemon stopped while the call ran"))
                }
                None => cut_short(session.closed_error()),
            };
            session.finish(job.answer, result);
        };
        session.refuse_calls(if draining.is_cancelled() { shutting_down() } else { session.closed_error() });
        ending
    }

    async fn answer(&mut self, action: Action, caller: Caller) -> Result<Reply> {
        let result = self.step(action, caller).await;
        self.notices.extend(self.session.context().take_notice());
        match result {
            Ok(mut reply) => {
                *reply.notice_mut() = std::mem::take(&mut self.notices).join(". ");
                Ok(reply)
            }
            Err(error) if self.notices.is_empty() => Err(error),
            Err(error) => Err(Error { message: format!("{error}. Note that {}", self.notices.join(". ")), ..error }),
        }
    }

    /// Runs a call or a step of one, unless its `request_id` has been run before.
    pub(super) async fn step(&mut self, mut action: Action, caller: Caller) -> Result<Reply> {
        let (name, subject, began) = (action.name(), actions::subject(&action), Instant::now());
        let call = Call::start(action.options().clone(), caller);
        let result = match self.memory.look_up(&mut action) {
            Remembered::Result(result) => *result,
            Remembered::Nothing(key) => {
                let result = self.perform(action, &call).await.and_then(within_size_limit);
                let result = result.map_err(|error| Error { input: call.input(), ..error.about(subject) });
                let result = match self.session.context().redactor() {
                    Some(redactor) => actions::redact(&redactor, result),
                    None => result,
                };
                self.memory.remember(key, &result);
                result
            }
        };
        let correlation_id = Some(call.options.correlation_id.as_str()).filter(|id| !id.is_empty());
        let reason = result.as_ref().err().map(|error| error.reason.name());
        let ms = began.elapsed().as_micros() as f64 / 1000.0;
        tracing::info!(session = self.session.id, action = name, correlation_id, ms, reason, "action");
        result.map(|mut reply| {
            *reply.correlation_id_mut() = call.options.correlation_id.clone();
            reply
        })
    }

    async fn perform(&mut self, action: Action, call: &Call) -> Result<Reply> {
        match action {
            Action::Batch(batch) => Box::pin(self.batch(call, batch)).await.map(Reply::from),
            Action::GetSession(_) | Action::UpdateSession(_) => self.session.manage(action).await,
            _ => {
                self.recover(call).await?;
                actions::run(&self.session.context(), call, action, &mut self.readings).await
            }
        }
    }
}

fn within_size_limit(reply: Reply) -> Result<Reply> {
    limits::check_bytes("the reply", reply.encoded_len(), limits::MESSAGE_BYTES).map(|()| reply)
}
