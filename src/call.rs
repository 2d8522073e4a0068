//! One action under way: its deadline, what it is waiting for, and whether it has reached the page.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::api::proto::Options;
use crate::error::{Error, Input, Reason, Result};
use crate::words;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
pub const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Call {
    pub options: Options,
    caller: Caller,
    progress: Mutex<Progress>,
}

/// Whoever waits for the answer.
#[derive(Clone, Default)]
pub struct Caller {
    /// When they need it at the latest.
    pub deadline: Option<Instant>,
    pub hung_up: CancellationToken,
    /// How many of their call's steps may have reached a page.
    pub acting_steps: Arc<AtomicUsize>,
}

impl Caller {
    pub fn has_acted(&self) -> bool {
        self.acting_steps.load(SeqCst) > 0
    }
}

struct Progress {
    started: Instant,
    default_timeout: Duration,
    waiting: Option<Wait>,
    input: Input,
    acted_on: Option<u32>,
}

/// The error that the call ends with if its time runs out now.
struct Wait {
    reason: Reason,
    problem: String,
}

impl Call {
    pub fn start(mut options: Options, caller: Caller) -> Self {
        options.settle |= options.look;
        let progress = Progress {
            started: Instant::now(),
            default_timeout: DEFAULT_TIMEOUT,
            waiting: None,
            input: Input::NotSent,
            acted_on: None,
        };
        Self { options, caller, progress: Mutex::new(progress) }
    }

    pub fn deadline(&self) -> Instant {
        let Progress { started, default_timeout, .. } = *self.progress.lock();
        let timeout = match self.options.timeout_ms {
            0 => default_timeout,
            millis => Duration::from_millis(millis.into()),
        };
        self.caller.deadline.map_or(started + timeout, |latest| latest.min(started + timeout))
    }

    /// Starts the clock anew, after work that was not the action's own.
    pub fn restart(&self) {
        self.progress.lock().started = Instant::now();
    }

    /// Leaves a stretch of time out of the timeout. The caller's own deadline stays.
    pub fn extend(&self, time: Duration) {
        self.progress.lock().started += time;
    }

    pub fn time_allowed(&self) -> Duration {
        let started = self.progress.lock().started;
        self.deadline().saturating_duration_since(started)
    }

    pub fn caller(&self) -> Caller {
        self.caller.clone()
    }

    pub fn time_left(&self) -> Duration {
        self.deadline().saturating_duration_since(Instant::now())
    }

    /// Lengthens the default timeout. One that the caller chose stays.
    pub fn allow(&self, timeout: Duration) {
        let mut progress = self.progress.lock();
        progress.default_timeout = progress.default_timeout.max(timeout);
    }

    /// The caller of this call's steps.
    pub fn as_caller(&self) -> Caller {
        Caller { deadline: Some(self.deadline()), ..self.caller.clone() }
    }

    /// Notes what stands in the way. The first sentence of `problem` states it, and any more advise.
    pub fn waiting(&self, reason: Reason, problem: impl Into<String>) {
        self.progress.lock().waiting = Some(Wait { reason, problem: problem.into() });
    }

    pub fn stop_waiting(&self) {
        self.progress.lock().waiting = None;
    }

    /// Ends a wait of that kind, and leaves any other.
    pub fn stop_waiting_for(&self, reason: Reason) {
        self.progress.lock().waiting.take_if(|wait| wait.reason == reason);
    }

    pub fn input(&self) -> Input {
        self.progress.lock().input
    }

    pub fn set_input(&self, input: Input) {
        let before = std::mem::replace(&mut self.progress.lock().input, input);
        match (before == Input::NotSent, input == Input::NotSent) {
            (true, false) => _ = self.caller.acting_steps.fetch_add(1, SeqCst),
            (false, true) => _ = self.caller.acting_steps.fetch_sub(1, SeqCst),
            _ => {}
        }
    }

    /// The tab whose crash ends the call, and which is freed if the call runs out of time.
    pub fn acted_on(&self) -> Option<u32> {
        self.progress.lock().acted_on
    }

    pub fn act_on(&self, tab: Option<u32>) {
        self.progress.lock().acted_on = tab;
    }

    /// Runs `work` until the deadline. If the caller hangs up before anything was sent, it ends early.
    /// `stalled` explains a timeout when no wait was noted.
    pub async fn bound<T>(&self, work: impl Future<Output = Result<T>>, stalled: impl FnOnce() -> String) -> Result<T> {
        tokio::select! {
            biased;
            () = self.abandoned() => Err(Error::new(Reason::TimedOut, "the caller hung up")),
            result = work => result,
            () = self.out_of_time() => Err(self.timeout_error(stalled)),
        }
    }

    async fn abandoned(&self) {
        self.caller.hung_up.cancelled().await;
        if self.input() != Input::NotSent {
            std::future::pending::<()>().await;
        }
    }

    async fn out_of_time(&self) {
        while Instant::now() < self.deadline() {
            sleep_until(self.deadline()).await;
        }
    }

    fn timeout_error(&self, stalled: impl FnOnce() -> String) -> Error {
        let waited = words::duration(self.time_allowed());
        let wait = self.progress.lock().waiting.take();
        let Wait { reason, problem } = wait.unwrap_or_else(|| Wait { reason: Reason::TimedOut, problem: stalled() });
        let (statement, advice) = problem.split_at(first_sentence_end(&problem));
        Error::new(reason, format!("{statement} (waited {waited}){advice}"))
    }
}

/// Where the first sentence ends, passing over the page's text in quotes.
fn first_sentence_end(text: &str) -> usize {
    let (mut quoted, mut escaped) = (false, false);
    for (index, character) in text.char_indices() {
        match character {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '"' => quoted = !quoted,
            '.' if !quoted && text[index..].starts_with(". ") => return index,
            _ => {}
        }
    }
    text.len()
}
