//! The task that runs a session's calls, one at a time.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::SystemTime;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use tokio::time::{Instant, sleep};

use super::action_events::ActionEvents;
use super::script::Arrival;
use crate::actions::{self, Readings};
use crate::agent::Agent;
use crate::api::proto::ForkSessionResponse;
use crate::api::{Action, Reply};
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::error::{Error, Input, Reason, Result};
use crate::notices::Notices;
use crate::page::Thoroughness;
use crate::session::handle::Session;
use crate::session::handle::control::is_paused_by_a_person;
use crate::session::handle::request_ids::{Remembered, RequestIds, StoredCall};
use crate::session::lifecycle::registry::{Sessions, shutting_down};
use crate::{cluster_lease, limits};

pub struct Worker {
    pub session: Arc<Session>,
    pub sessions: Arc<Sessions>,
    /// In a row.
    pub failed_rebuilds: u32,
    /// The daemon's last run may have known requests that this one does not yet.
    needs_recall: bool,
    /// Kept until a reply carries them.
    pub notices: Notices,
    /// What the running call's steps have said of their own results.
    step_notices: Notices,
    request_ids: RequestIds,
    pub readings: Readings,
    /// None until the first script.
    pub agent: Option<Agent>,
    pub arrival: Option<Arrival>,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Closed,
    Expired,
    /// The next daemon will have the session, or another node.
    Suspended,
}

impl Worker {
    pub fn new(session: Arc<Session>, sessions: Arc<Sessions>) -> Self {
        let (request_ids, needs_recall) =
            (RequestIds::new(sessions.store.clone(), session.claim.clone()), session.context().is_none());
        Self {
            session,
            sessions,
            failed_rebuilds: 0,
            needs_recall,
            notices: Notices::default(),
            step_notices: Notices::default(),
            request_ids,
            readings: Readings::default(),
            agent: None,
            arrival: None,
        }
    }

    pub async fn work(mut self) -> Ending {
        let (session, draining) = (self.session.clone(), self.sessions.draining.clone());
        let ending = loop {
            let time_left =
                session.expires_at().map(|expiry| expiry.duration_since(SystemTime::now()).unwrap_or_default());
            let job = tokio::select! {
                biased;
                () = session.closed.cancelled() => break if session.has_ended() { Ending::Closed } else { Ending::Suspended },
                job = session.next_job(&draining) => match job {
                    Some(job) => job,
                    None => break Ending::Suspended,
                },
                () = session.wanted.notified() => {
                    session.closed.run_until_cancelled(self.recover_unasked()).await;
                    continue;
                }
                // A person's input may have put it off.
                Some(()) = OptionFuture::from(time_left.map(sleep)) => match session.expires_at() {
                    Some(expiry) if expiry <= SystemTime::now() => break Ending::Expired,
                    _ => continue,
                },
            };
            let subject = actions::subject(&job.action);
            let running = AssertUnwindSafe(self.answer(job.action, job.caller)).catch_unwind();
            let cut_short = |error: Error| Err(Error { input: Input::Unknown, ..error.about(&subject) });
            let result = match session.closed.run_until_cancelled(running).await {
                Some(Ok(result)) => result,
                Some(Err(_)) => cut_short(Error::internal("the daemon hit a bug; its log has the details")),
                None if session.has_ended() => cut_short(session.closed_error()),
                None if draining.is_cancelled() => {
                    cut_short(Error::new(Reason::BrowserCrashed, "the daemon stopped while the call ran"))
                }
                None => cut_short(Error::new(Reason::BrowserCrashed, "its node lost the session while the call ran")),
            };
            let is_crowded_out =
                result.as_ref().is_err_and(|error| error.reason == Reason::PoolExhausted) && !session.has_place();
            session.finish(job.answer, result);
            // It was taken when all nodes were full. Another may have room before this one does.
            if is_crowded_out && self.sessions.cluster.is_some() {
                session.give_up();
            }
        };
        session.refuse_calls(if draining.is_cancelled() { shutting_down() } else { session.closed_error() });
        ending
    }

    async fn answer(&mut self, action: Action, caller: Caller) -> Result<Reply> {
        if self.needs_recall {
            // Under a wrong key nothing of the session may be written, or no key would open all of it.
            self.session.request()?;
            self.request_ids.recall().await?;
            self.needs_recall = false;
        }
        let result = self.step(action, caller).await;
        self.notices.append(self.session.context().map(|context| context.take_notices()).unwrap_or_default());
        let of_steps = std::mem::take(&mut self.step_notices);
        if result.is_ok() {
            self.notices.append(of_steps);
        }
        if self.notices.is_empty() {
            return result;
        }
        let mut notice = self.notices.to_string();
        self.session.redactor().inspect(|redactor| redactor.redact(&mut notice));
        let mut reply = result.map_err(|error| Error { message: format!("{error}. Note that {notice}"), ..error })?;
        (*reply.notice_mut(), self.notices) = (notice, Notices::default());
        Ok(reply)
    }

    /// Runs a call or a step of one, unless its `request_id` has been run before.
    pub async fn step(&mut self, mut action: Action, caller: Caller) -> Result<Reply> {
        let (name, subject, began) = (action.name(), actions::subject(&action), Instant::now());
        let call = Call::start(action.options().clone(), Caller { hung_up: caller.hung_up.child_token(), ..caller });
        let result = match self.request_ids.look_up(&mut action) {
            Remembered::Result(result) => *result,
            Remembered::Nothing(key) => {
                cluster_lease::check()?;
                if let Some(key) = &key {
                    self.announce(key).await?;
                }
                let session = self.session.clone();
                let events = ActionEvents::begin(&session, &action, &subject);
                let can_pause = is_paused_by_a_person(&action);
                // Boxed, because an unoptimised build copies so large a future until its stack overflows.
                let acting = Box::pin(self.perform(action, &call));
                let result = if can_pause { session.unless_paused(&call, acting).await } else { acting.await };
                let mut result = result.and_then(within_size_limit);
                if can_pause && let Some(receipt) = result.as_mut().ok().and_then(Reply::receipt_mut) {
                    self.arrival = Some(Arrival::of(receipt));
                }
                let result = result.map_err(|error| failure(error.about(subject), call.input()));
                let mut result = match session.redactor() {
                    Some(redactor) => actions::redact(&redactor, result),
                    None => result,
                };
                events.end(&mut result);
                if let Some(key) = key {
                    self.request_ids.remember(*key, &result).await;
                }
                result
            }
        };
        crate::metrics::count_action(name, began.elapsed());
        self.sessions.log_action(Some(&self.session), name, &call.options.correlation_id, began, &result);
        result.map(|mut reply| {
            *reply.correlation_id_mut() = call.options.correlation_id.clone();
            self.step_notices.add(reply.notice_mut().clone());
            reply
        })
    }

    async fn perform(&mut self, action: Action, call: &Call) -> Result<Reply> {
        self.session.narrate(&action);
        match action {
            Action::Batch(batch) => Box::pin(self.batch(call, batch)).await.map(Reply::from),
            Action::Eval(request) => Box::pin(self.eval(call, request)).await.map(Reply::from),
            Action::RunFlow(request) => Box::pin(self.run_flow(call, request)).await.map(Reply::from),
            Action::ExportFlow(request) => self.export_flow(request).await.map(Reply::from),
            Action::GetSession(_) | Action::UpdateSession(_) => self.session.manage(action).await,
            _ if actions::needs_no_session(&action) => {
                actions::run_on_store(&self.sessions.store, action, self.sessions.warm_pool.defaults.allow_file_urls)
                    .await
            }
            Action::ForkSession(fork) => {
                let context = self.recover(call).await?;
                call.allow(2 * NAVIGATION_TIMEOUT);
                let forking = async {
                    let checkpoint = context.capture(Thoroughness::Everything).await?;
                    self.sessions.fork(call, self.session.request()?, &checkpoint, fork.count.max(1)).await
                };
                let sessions = call.bound(forking, || "the copies were not ready in time".into()).await?;
                Ok(ForkSessionResponse { sessions, ..Default::default() }.into())
            }
            _ => {
                let context = self.recover(call).await?;
                self.run_noted(&context, call, action).await
            }
        }
    }

    /// A session whose calls cannot be written down must not come back, or one of them could act twice.
    async fn announce(&mut self, key: &StoredCall) -> Result<()> {
        if self.session.is_recorded()
            && let Err(error) = self.request_ids.announce(key).await
        {
            // In a cluster, only the store keeps the session's id from being given to another.
            if self.sessions.cluster.is_some() {
                let reason = if error.input == Input::Unknown { Reason::StoreUnavailable } else { error.reason };
                return Err(Error::new(
                    reason,
                    format!("the action was not run, as its request_id cannot be stored: {error}"),
                ));
            }
            self.sessions.store.delete_session(&self.session.claim).await?;
            self.session.stop_recording();
            self.note(format!("the session will not outlive the daemon, because {error}"));
        }
        Ok(())
    }
}

fn failure(mut error: Error, input: Input) -> Error {
    // Callers repeat what is unavailable, and so do nodes. A script may have changed its variables.
    let may_have_acted = input != Input::NotSent || error.script.is_some();
    match error.reason {
        Reason::StoreUnavailable if may_have_acted => error.reason = Reason::StoreFailed,
        Reason::ShuttingDown | Reason::BrowserUnavailable if may_have_acted => error.reason = Reason::BrowserCrashed,
        Reason::BrowserCrashed if !cluster_lease::is_held() => {
            error.message += ", because its node could not renew its lease in PostgreSQL";
        }
        _ => {}
    }
    Error { input, ..error }
}

fn within_size_limit(reply: Reply) -> Result<Reply> {
    limits::check_bytes("the reply", reply.encoded_len(), limits::MESSAGE_BYTES).map(|()| reply)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_that_has_done_nothing_is_unavailable() {
        for reason in [Reason::ShuttingDown, Reason::BrowserUnavailable, Reason::StoreUnavailable] {
            let code =
                |input, script| tonic::Status::from(failure(Error { script, ..Error::new(reason, "") }, input)).code();
            assert_eq!(code(Input::NotSent, None), tonic::Code::Unavailable);
            for (input, script) in [(Input::Sent, None), (Input::Unknown, None), (Input::NotSent, Some(Box::default()))]
            {
                assert_ne!(code(input, script), tonic::Code::Unavailable);
            }
        }
    }
}
