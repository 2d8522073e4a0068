//! A session's queue: calls wait here, and its task takes them one at a time.

use std::time::SystemTime;

use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::Session;
use crate::api::{Action, Reply};
use crate::call::Caller;
use crate::error::{Error, Reason, Result};
use crate::{actions, limits};

pub struct Job {
    pub action: Action,
    pub caller: Caller,
    pub answer: oneshot::Sender<Result<Reply>>,
    number: u64,
    turn: Option<u64>,
}

/// Tells a call that its caller has gone, when it is dropped.
struct HangUp {
    caller: Caller,
    /// They may be back for the result of all steps, so those that have begun to act go on without them.
    may_return: bool,
}

impl Drop for HangUp {
    fn drop(&mut self) {
        if !(self.may_return && self.caller.has_acted()) {
            self.caller.hung_up.cancel();
        }
    }
}

impl Session {
    pub fn waiting_calls(&self) -> usize {
        self.state.lock().queue.iter().filter(|job| !job.answer.is_closed()).count()
    }

    pub async fn enqueue(&self, action: Action, deadline: Option<Instant>) -> Result<Reply> {
        self.enqueue_in(None, action, deadline).await
    }

    pub fn new_turn(&self) -> u64 {
        let mut state = self.state.lock();
        state.last_job += 1;
        state.last_job
    }

    pub fn end_turn(&self, turn: u64) {
        self.state.lock().holder.take_if(|holder| *holder == turn);
        self.job_added.notify_one();
    }

    /// Once a job of a turn has left the queue, all others wait until `end_turn`.
    pub async fn enqueue_in(&self, turn: Option<u64>, action: Action, deadline: Option<Instant>) -> Result<Reply> {
        let subject = actions::subject(&action);
        let caller = Caller { deadline, ..Caller::default() };
        let _hang_up = HangUp {
            caller: caller.clone(),
            may_return: !action.options().request_id.is_empty() && action.description().has_steps(),
        };
        let (answer, mut answered) = oneshot::channel();
        let number =
            self.push(Job { action, caller, answer, number: 0, turn }).map_err(|error| error.about(&subject))?;
        tokio::select! {
            answer = &mut answered => return answer.unwrap_or_else(|_| Err(self.closed_error())),
            Some(()) = futures_util::future::OptionFuture::from(deadline.map(sleep_until)) => {}
        }
        if self.withdraw(number) {
            return Err(Error::new(Reason::TimedOut, "the deadline passed while earlier calls of the session ran")
                .about(subject));
        }
        // It is running under the same deadline, and its own answer says more.
        answered.await.unwrap_or_else(|_| Err(self.closed_error()))
    }

    /// Waits for a call whose caller is still there, and marks the session busy until the next time.
    /// Once the daemon is stopping there is none, but for the rest of a turn that has begun.
    pub async fn next_job(&self, draining: &CancellationToken) -> Option<Box<Job>> {
        loop {
            let is_in_turn = {
                let state = &mut *self.state.lock();
                if state.holder.is_none() && draining.is_cancelled() {
                    return None;
                }
                let is_due =
                    |job: &Job| !job.answer.is_closed() && (state.holder.is_none() || job.turn == state.holder);
                let job = state.queue.iter().position(|job| is_due(job)).and_then(|index| state.queue.remove(index));
                state.busy = job.is_some();
                if let Some(job) = job {
                    state.holder = job.turn;
                    return Some(job);
                }
                state.holder.is_some()
            };
            tokio::select! { () = self.job_added.notified() => {}, () = draining.cancelled(), if !is_in_turn => {} }
        }
    }

    pub fn finish(&self, answer: oneshot::Sender<Result<Reply>>, result: Result<Reply>) {
        let mut state = self.state.lock();
        (state.busy, state.last_used_at) = (false, SystemTime::now());
        let _ = answer.send(result);
        self.touched.notify_one();
    }

    /// Fails the waiting calls, and any that come later.
    pub fn refuse_calls(&self, error: Error) {
        let mut state = self.state.lock();
        for job in state.queue.drain(..) {
            let _ = job.answer.send(Err(error.clone().about(actions::subject(&job.action))));
        }
        state.refusal = Some(error);
    }

    fn push(&self, job: Job) -> Result<u64> {
        let mut state = self.state.lock();
        if let Some(refusal) = &state.refusal {
            return Err(refusal.clone());
        }
        state.queue.retain(|job| !job.answer.is_closed());
        if state.queue.len() >= limits::WAITING_CALLS && (job.turn.is_none() || job.turn != state.holder) {
            return Err(Error::limit(format!(
                "the session has {} calls waiting already. Wait for their replies",
                limits::WAITING_CALLS
            )));
        }
        state.last_job += 1;
        let number = state.last_job;
        state.queue.push_back(Box::new(Job { number, ..job }));
        self.job_added.notify_one();
        Ok(number)
    }

    /// False if the job has left the queue.
    fn withdraw(&self, number: u64) -> bool {
        let queue = &mut self.state.lock().queue;
        queue.iter().position(|job| job.number == number).and_then(|index| queue.remove(index)).is_some()
    }
}
