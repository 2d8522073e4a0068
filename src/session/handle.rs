//! A session as callers hold it: its queue, and what can be asked of it without waiting there.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, oneshot};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::actions;
use crate::api::proto::{self, GetSessionResponse, UpdateSessionResponse};
use crate::api::{Action, Reply};
use crate::call::Caller;
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::{Context, checked_viewport};
use crate::words::quote;

pub struct Session {
    pub id: String,
    pub dedicated: bool,
    /// Zero for never.
    pub idle_timeout: Duration,
    pub closed: CancellationToken,
    created_at: SystemTime,
    state: Mutex<State>,
    job_added: Notify,
}

struct State {
    context: Arc<Context>,
    place: Option<OwnedSemaphorePermit>,
    /// Not a channel, because a caller who leaves must give up their place at once.
    queue: VecDeque<Job>,
    /// The error for calls that come once the queue has been given up.
    refusal: Option<Error>,
    last_job: u64,
    busy: bool,
    last_used_at: SystemTime,
}

pub struct Job {
    pub action: Action,
    pub caller: Caller,
    pub answer: oneshot::Sender<Result<Reply>>,
    number: u64,
}

impl Session {
    pub fn new(
        id: String,
        context: Arc<Context>,
        dedicated: bool,
        idle_timeout: Duration,
        place: OwnedSemaphorePermit,
    ) -> Arc<Self> {
        let now = SystemTime::now();
        let state = State {
            context,
            place: Some(place),
            queue: VecDeque::new(),
            refusal: None,
            last_job: 0,
            busy: false,
            last_used_at: now,
        };
        let (closed, job_added) = (CancellationToken::new(), Notify::new());
        Arc::new(Self { id, dedicated, idle_timeout, closed, created_at: now, state: Mutex::new(state), job_added })
    }

    pub fn context(&self) -> Arc<Context> {
        self.state.lock().context.clone()
    }

    pub fn replace_context(&self, context: Arc<Context>) {
        self.state.lock().context = context;
    }

    pub fn describe(&self) -> proto::Session {
        let state = self.state.lock();
        let (settings, tabs) = (state.context.settings(), state.context.tabs());
        let mut url = tabs.iter().find(|tab| tab.active).map(|tab| tab.url.clone()).unwrap_or_default();
        state.context.redactor().inspect(|redactor| redactor.redact(&mut url));
        proto::Session {
            id: self.id.clone(),
            status: if state.busy { "busy" } else { "ready" }.into(),
            created_at: Some(self.created_at.into()),
            last_used_at: Some(state.last_used_at.into()),
            tab_count: tabs.len() as u32,
            url,
            viewport: Some(settings.viewport),
            locale: settings.locale.clone(),
            timezone: settings.timezone.clone(),
            user_agent: settings.user_agent.clone(),
            color_scheme: settings.color_scheme.into(),
            idle_timeout_ms: self.idle_timeout.as_millis().try_into().unwrap_or(u32::MAX),
            secret_names: settings.secrets.iter().map(|secret| secret.name.clone()).collect(),
            browser_pid: state.context.browser().1.unwrap_or_default(),
            browser: state.context.browser().0,
        }
    }

    /// GetSession and UpdateSession.
    pub async fn manage(&self, action: Action) -> Result<Reply> {
        let Action::UpdateSession(update) = action else {
            return Ok(GetSessionResponse { session: Some(self.describe()), ..Default::default() }.into());
        };
        if let Some(viewport) = update.viewport {
            self.context().set_viewport(checked_viewport(viewport)?).await;
        }
        Ok(UpdateSessionResponse { session: Some(self.describe()), ..Default::default() }.into())
    }

    pub async fn enqueue(&self, action: Action, deadline: Option<Instant>) -> Result<Reply> {
        let subject = actions::subject(&action);
        let caller = Caller { deadline, hung_up: CancellationToken::new() };
        // With a request_id the caller may be back for the result, so the action goes on without them.
        let _hang_up = action.options().request_id.is_empty().then(|| caller.hung_up.clone().drop_guard());
        let (answer, mut answered) = oneshot::channel();
        let number = self.push(Job { action, caller, answer, number: 0 }).map_err(|error| error.about(&subject))?;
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
    pub async fn next_job(&self) -> Job {
        loop {
            {
                let state = &mut *self.state.lock();
                let job = std::iter::from_fn(|| state.queue.pop_front()).find(|job| !job.answer.is_closed());
                state.busy = job.is_some();
                if let Some(job) = job {
                    return job;
                }
            }
            self.job_added.notified().await;
        }
    }

    pub fn finish(&self, answer: oneshot::Sender<Result<Reply>>, result: Result<Reply>) {
        let mut state = self.state.lock();
        (state.busy, state.last_used_at) = (false, SystemTime::now());
        let _ = answer.send(result);
    }

    /// Fails the waiting calls, and any that come later.
    pub fn refuse_calls(&self, error: Error) {
        let mut state = self.state.lock();
        for job in state.queue.drain(..) {
            let _ = job.answer.send(Err(error.clone().about(actions::subject(&job.action))));
        }
        state.refusal = Some(error);
    }

    /// Frees its place at once, and has its task stop.
    pub fn close(&self) {
        self.state.lock().place = None;
        self.closed.cancel();
    }

    pub fn closed_error(&self) -> Error {
        Error::new(Reason::SessionNotFound, format!("the session {} was closed", quote(&self.id)))
    }

    fn push(&self, job: Job) -> Result<u64> {
        let mut state = self.state.lock();
        if let Some(refusal) = &state.refusal {
            return Err(refusal.clone());
        }
        state.queue.retain(|job| !job.answer.is_closed());
        if state.queue.len() >= limits::WAITING_CALLS {
            return Err(Error::limit(format!(
                "the session has {} calls waiting already. Wait for their replies",
                limits::WAITING_CALLS
            )));
        }
        state.last_job += 1;
        let number = state.last_job;
        state.queue.push_back(Job { number, ..job });
        self.job_added.notify_one();
        Ok(number)
    }

    /// False if the job has left the queue.
    fn withdraw(&self, number: u64) -> bool {
        let queue = &mut self.state.lock().queue;
        queue.iter().position(|job| job.number == number).and_then(|index| queue.remove(index)).is_some()
    }
}
