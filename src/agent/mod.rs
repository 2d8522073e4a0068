//! The JavaScript agent: a thread with an interpreter, which asks its owner for all that lies outside it.

mod budget;
mod engine;
mod host;
mod log;
mod thrown;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub use thrown::Thrown;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};

/// A reference of the agent's objects, for a model.
pub const PROMPT: &str = include_str!("prompt.md");
/// How every PNG begins in base64, as `agent.screenshot()` gives it.
pub const PNG_START: &str = "iVBORw0KGgo";

/// Its variables last as long as it does, and its thread ends with it.
pub struct Agent {
    jobs: mpsc::Sender<Job>,
}

/// Mirrors `Task` in agent/js/main.js.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Script(String),
    Flow { path: String, args: Value },
}

/// A task under way. Dropping it stops the script.
pub struct Running {
    shared: Arc<Shared>,
    messages: mpsc::Receiver<Message>,
}

pub enum Message {
    /// The script waits for the answer.
    Ask(Request, oneshot::Sender<Result<Value>>),
    /// With the script's value.
    Done(std::result::Result<Value, Thrown>),
}

/// What a script wants of the world.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Request {
    /// Any action, as flat JSON.
    Act {
        step: Map<String, Value>,
        /// What an exported flow has recorded of it.
        #[serde(default)]
        record: Value,
    },
    /// Whether the last action loaded a page. It is told once.
    Arrival,
    Pause {
        ms: u32,
    },
    Handoff {
        message: String,
    },
    FindFlow {
        path: String,
    },
    ReadFile {
        path: String,
    },
    WriteFile {
        path: String,
        text: String,
    },
    ListFiles {
        folder: String,
    },
    DeleteFile {
        path: String,
    },
}

struct Job {
    task: Task,
    shared: Arc<Shared>,
    messages: mpsc::Sender<Message>,
}

/// What the owner can reach while the thread is busy.
#[derive(Default)]
struct Shared {
    stop: CancellationToken,
    steps: AtomicU32,
    log: Mutex<log::Log>,
}

impl Agent {
    pub fn start() -> Result<Self> {
        let (jobs, queue) = mpsc::channel(1);
        let thread = std::thread::Builder::new().name("agent".into()).stack_size(engine::THREAD_STACK_BYTES);
        thread
            .spawn(move || engine::serve(queue))
            .map_err(|error| Error::internal(format!("cannot start a thread for scripts: {error}")))?;
        Ok(Self { jobs })
    }

    /// False after a panic on its thread.
    pub fn is_alive(&self) -> bool {
        !self.jobs.is_closed()
    }

    /// `None` while a stopped script, deep in one built-in function, still holds up another.
    pub fn run(&self, task: Task) -> Option<Running> {
        let (shared, (sender, messages)) = (Arc::<Shared>::default(), mpsc::channel(1));
        self.jobs.try_send(Job { task, shared: shared.clone(), messages: sender }).ok()?;
        Some(Running { shared, messages })
    }
}

impl Running {
    pub async fn next(&mut self) -> Message {
        let lost = || Error::internal("the interpreter hit a bug, and the variables are lost");
        self.messages.recv().await.unwrap_or_else(|| Message::Done(Err(lost().into())))
    }

    /// The script cannot catch this.
    pub fn stop(&self) {
        self.shared.stop.cancel();
    }

    /// How many calls of `agent` the script has begun.
    pub fn steps(&self) -> u32 {
        self.shared.steps.load(Ordering::Relaxed)
    }

    pub fn take_log(&self) -> Vec<String> {
        std::mem::take(&mut *self.shared.log.lock()).into_lines()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}
