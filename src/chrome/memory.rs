//! Ends a renderer that takes too much memory. V8 bounds only its own heap, and not buffers or the DOM.
//!
//! It reads /proc, and so does nothing on other systems.

use std::collections::VecDeque;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::processes::{children, read, sum_of};

const GLANCE: Duration = Duration::from_millis(250);
/// Reading every process is dear, so it waits until the machine's use has grown by one part in this many of the limit.
const GROWTH_SHARE: u64 = 8;
/// Or this long, because one process may grow while another shrinks.
const ROUND: Duration = Duration::from_secs(10);
/// How long Chrome may take to tell of a renderer's end.
const CRASH_DELAY: Duration = Duration::from_secs(10);

pub struct MemoryGuard {
    /// Zero for none.
    limit_bytes: u64,
    kills: Mutex<VecDeque<Kill>>,
}

struct Kill {
    pid: u32,
    at: Instant,
    /// The browser context that it has been put down to.
    context: Option<String>,
}

impl MemoryGuard {
    pub fn new(limit_bytes: u64) -> Arc<Self> {
        Arc::new(Self { limit_bytes, kills: Mutex::default() })
    }

    /// Whether a crash in this context was our doing. Chrome names no process when it tells of a crash,
    /// so each kill goes to the first context that has one.
    pub fn explains_crash(&self, context: &str) -> bool {
        let mut kills = self.kills.lock();
        kills.retain(|kill| kill.at.elapsed() < CRASH_DELAY);
        let unclaimed = kills.iter_mut().find(|kill| kill.context.is_none());
        unclaimed.into_iter().for_each(|kill| kill.context = Some(context.into()));
        kills.iter().any(|kill| kill.context.as_deref() == Some(context))
    }

    /// What to say after "crashed".
    pub fn cause(&self) -> String {
        format!(" (it took more than {} of memory, the daemon's --page-memory)", bytesize::ByteSize(self.limit_bytes))
    }

    /// Watches the renderers below this process, and never ends.
    pub(super) async fn watch(self: Arc<Self>, chrome: u32) {
        let (mut lowest, mut last_round) = (0, Instant::now());
        while let Some(used) = machine_bytes().filter(|_| self.limit_bytes > 0) {
            lowest = used.min(lowest);
            if used - lowest > self.limit_bytes / GROWTH_SHARE || last_round.elapsed() > ROUND {
                let guard = self.clone();
                let _ = tokio::task::spawn_blocking(move || guard.check(chrome)).await;
                (lowest, last_round) = (used, Instant::now());
            }
            sleep(GLANCE).await;
        }
        std::future::pending().await
    }

    fn check(&self, pid: u32) {
        // Chrome rewrites its arguments as one line.
        let arguments = read(pid, "cmdline");
        if !arguments.split(['\0', ' ']).any(|argument| argument == "--type=renderer") {
            return children(pid).into_iter().for_each(|child| self.check(child));
        }
        let bytes = sum_of(&read(pid, "status"), &["RssAnon", "RssShmem", "VmSwap"]);
        let mut kills = self.kills.lock();
        kills.retain(|kill| kill.at.elapsed() < CRASH_DELAY);
        if bytes > self.limit_bytes && kills.iter().all(|kill| kill.pid != pid) {
            kills.push_back(Kill { pid, at: Instant::now(), context: None });
            // SAFETY: kill touches no memory, and the process descends from the Chrome that we started.
            unsafe { libc::kill(pid as libc::pid_t, libc::SIGKILL) };
            tracing::warn!(pid, bytes, "ended a renderer that had passed --page-memory");
        }
    }
}

fn machine_bytes() -> Option<u64> {
    Some(sum_of(&fs::read_to_string("/proc/meminfo").ok()?, &["AnonPages", "Shmem"]))
}
