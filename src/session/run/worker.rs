//! The task that runs a session's calls, one at a time.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::SystemTime;

use futures_util::future::{BoxFuture, FutureExt, OptionFuture};
use tokio::time::{Instant, sleep};

use super::action_events::ActionEvents;
use super::recovery::Recovery;
use super::replay::Replay;
use super::script::Arrival;
use super::suspension::suspend_when_idle;
use super::tracing::Tracing;
use super::{Services, log_action};
use crate::actions::{self, Readings};
use crate::agent::Agent;
use crate::api::proto::{ForkSessionRequest, ForkSessionResponse};
use crate::api::{Action, Reply, Runs};
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::error::{Error, Input, Reason, Result};
use crate::notices::Notices;
use crate::page::storage::{self, Thoroughness};
use crate::session::handle::{RequestIds, Session, StoredCall};
use crate::{cluster_lease, limits};

pub struct Worker {
    pub(super) session: Arc<Session>,
    pub(super) services: Services,
    recovery: Recovery,
    request_ids: Arc<RequestIds>,
    /// The store may know of requests from before a restart or a suspension.
    needs_recall: bool,
    /// They are kept until a reply carries them.
    notices: Notices,
    /// What the running call's steps have said of their own results.
    step_notices: Notices,
    pub(super) readings: Readings,
    /// There is none until the first script.
    pub(super) agent: Option<Agent>,
    pub(super) arrival: Option<Arrival>,
    pub(super) replay: Replay,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Closed,
    Expired,
    /// The next daemon will have the session, or another node.
    Suspended,
}

impl Worker {
    /// It is boxed, or each future around it would hold a copy for as long as the session lasts.
    pub fn new(session: Arc<Session>, services: Services) -> Box<Self> {
        Box::new(Self {
            recovery: Recovery::new(session.clone(), services.clone()),
            request_ids: Arc::new(RequestIds::stored_in(services.store.clone(), session.claim.clone())),
            needs_recall: session.context().is_none(),
            session,
            services,
            notices: Notices::default(),
            step_notices: Notices::default(),
            readings: Readings::default(),
            agent: None,
            arrival: None,
            replay: Replay::default(),
        })
    }

    pub async fn work(mut self: Box<Self>) -> Ending {
        let (session, draining) = (self.session.clone(), self.services.draining.clone());
        let store = self.services.store.clone();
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
                    session.closed.run_until_cancelled(self.recovery.unasked().boxed()).await;
                    continue;
                }
                () = suspend_when_idle(&session, &store, self.services.suspend_after), if !session.is_idle() => {
                    self.shrink();
                    continue;
                }
                // A person's input may have put it off.
                Some(()) = OptionFuture::from(time_left.map(sleep)) => match session.expires_at() {
                    Some(expiry) if expiry <= SystemTime::now() => break Ending::Expired,
                    _ => continue,
                },
            };
            let subject = actions::subject(&job.action);
            let running = AssertUnwindSafe(self.answer(job.action, job.caller).boxed()).catch_unwind();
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
            if is_crowded_out && self.services.is_in_cluster {
                session.give_up();
            }
        };
        session.refuse_calls(if draining.is_cancelled() { Error::shutting_down() } else { session.closed_error() });
        ending
    }

    /// Frees what a suspended session does not need, or can read back from the store.
    fn shrink(&mut self) {
        self.readings.forget_pages();
        if self.session.is_recorded() {
            self.request_ids.forget();
            self.needs_recall = true;
        }
    }

    async fn answer(&mut self, action: Action, caller: Caller) -> Result<Reply> {
        if self.needs_recall {
            // Under a wrong key nothing of the session may be written, or no key would open all of it.
            self.session.profile.request()?;
            self.request_ids.recall().await?;
            self.needs_recall = false;
        }
        let result = self.step(action, caller).await;
        self.notices.append(self.session.take_notices());
        let of_steps = std::mem::take(&mut self.step_notices);
        if result.is_ok() {
            self.notices.append(of_steps);
        }
        if self.notices.is_empty() {
            return result;
        }
        let mut notice = self.notices.to_string();
        self.session.profile.redact(&mut notice);
        let mut reply = result.map_err(|error| Error { message: format!("{error}. Note that {notice}"), ..error })?;
        (*reply.notice_mut(), self.notices) = (notice, Notices::default());
        Ok(reply)
    }

    /// Runs a call or a step of one, unless its `request_id` has been run before.
    pub(super) fn step(&mut self, action: Action, caller: Caller) -> BoxFuture<'_, Result<Reply>> {
        async move {
            let (name, began, request_ids) = (action.name(), Instant::now(), self.request_ids.clone());
            let call =
                Call::start(action.options().clone(), Caller { hung_up: caller.hung_up.child_token(), ..caller });
            let result = request_ids.once(action, |action, stored| self.first_run(&call, action, stored)).await?;
            crate::metrics::count_action(name, began.elapsed());
            let (tenant, correlation_id) = (self.services.store.tenant(), &call.options.correlation_id);
            log_action(tenant, Some(&self.session.id), name, correlation_id, began, result.as_ref().err());
            result.map(|mut reply| {
                reply.correlation_id_mut().clone_from(correlation_id);
                self.step_notices.add(reply.notice_mut().clone());
                reply
            })
        }
        .boxed()
    }

    /// The outer error means that the action was not even begun.
    async fn first_run(&mut self, call: &Call, action: Action, stored: Option<StoredCall>) -> Result<Result<Reply>> {
        cluster_lease::check()?;
        if let Some(stored) = &stored {
            self.announce(stored).await?;
        }
        let (session, subject) = (self.session.clone(), actions::subject(&action));
        let is_traced = session.profile.is_traced() && !matches!(action, Action::StopTrace(_));
        let tracing = is_traced.then(|| Tracing::begin(&session, call, &action).boxed());
        let tracing = OptionFuture::from(tracing).await;
        let events = ActionEvents::begin(&session, &action, &subject);
        let pauses = action.description().pauses_for_a_person();
        let acting = self.perform(action, call).boxed();
        let result = if pauses { session.unless_paused(call, acting).await } else { acting.await };
        let mut result = result.and_then(within_size_limit);
        if pauses && let Some(receipt) = result.as_mut().ok().and_then(Reply::receipt_mut) {
            self.arrival = Some(Arrival::of(receipt));
            if receipt.navigation.is_some() || receipt.new_tab.is_some() {
                session.keep_pages();
            }
        }
        let result = result.map_err(|error| failure(error.about(subject), call.input()));
        let mut result = match session.profile.redactor() {
            Some(redactor) => actions::redact(&redactor, result),
            None => result,
        };
        let outcome = events.end(&mut result);
        if let Some(tracing) = tracing {
            tracing.end(&session, outcome, &mut result).boxed().await;
        }
        Ok(result)
    }

    async fn perform(&mut self, action: Action, call: &Call) -> Result<Reply> {
        self.session.narrate(&action);
        match (action.description().runs, action) {
            (Runs::OnStore, action) => {
                let Services { store, warm_pool, .. } = &self.services;
                actions::run_on_store(store, action, warm_pool.defaults.allow_file_urls).await
            }
            (Runs::BesideQueue, action) => self.session.manage(action).boxed().await,
            (Runs::OnPage, action) => {
                let context = self.recovery.context(call).await?;
                match self.replay.record.take() {
                    Some(record) => self.replay_step(&context, call, action, *record).boxed().await,
                    None => self.run_noted(&context, call, action, false).await,
                }
            }
            (Runs::OnSession, Action::Batch(request)) => self.batch(call, request).boxed().await.map(Reply::from),
            (Runs::OnSession, Action::Eval(request)) => self.eval(call, request).boxed().await.map(Reply::from),
            (Runs::OnSession, Action::RunFlow(request)) => self.run_flow(call, request).boxed().await.map(Reply::from),
            (Runs::OnSession, Action::ExportFlow(request)) => self.export_flow(request).boxed().await.map(Reply::from),
            (Runs::OnSession, Action::ForkSession(request)) => self.fork(call, request).boxed().await.map(Reply::from),
            (Runs::OnSession, other) => {
                Err(Error::internal(format!("{} has no way to run on a session", other.name())))
            }
        }
    }

    async fn fork(&mut self, call: &Call, request: ForkSessionRequest) -> Result<ForkSessionResponse> {
        let context = self.recovery.context(call).await?;
        call.allow(2 * NAVIGATION_TIMEOUT);
        let (forks, profile) = (self.services.forks.clone(), &self.session.profile);
        let forking = async {
            let checkpoint = storage::capture(&context, Thoroughness::Everything).await?;
            forks.fork(call, profile, &checkpoint, request.count.max(1)).await
        };
        let sessions = call.bound(forking, || "the copies were not ready in time".into()).await?;
        Ok(ForkSessionResponse { sessions, ..Default::default() })
    }

    /// A session whose calls cannot be written down must not come back, or one of them could act twice.
    async fn announce(&mut self, stored: &StoredCall) -> Result<()> {
        if self.session.is_recorded()
            && let Err(error) = self.request_ids.announce(stored).await
        {
            // In a cluster, only the store keeps the session's id from being given to another.
            if self.services.is_in_cluster {
                let reason = if error.input == Input::Unknown { Reason::StoreUnavailable } else { error.reason };
                return Err(Error::new(
                    reason,
                    format!("the action was not run, as its request_id cannot be stored: {error}"),
                ));
            }
            self.services.store.delete_session(&self.session.claim).await?;
            self.session.stop_recording();
            self.session.add_notice(format!("the session will not outlive the daemon, because {error}"));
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
