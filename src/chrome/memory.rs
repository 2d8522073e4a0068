//! Ends a renderer that takes too much memory, or the largest one when the daemon's control group is nearly full, as
//! the kernel may end a whole container. V8 bounds only its own heap, and not buffers or the DOM.
//!
//! It reads /proc, and so does nothing on other systems.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::processes::{children, descendants, read, sum_of};

const GLANCE: Duration = Duration::from_millis(250);
/// Reading every process is dear, so it waits until the machine's use has grown by one part in this many of the limit.
const GROWTH_SHARE: u64 = 8;
/// Or this long, because one process may grow while another shrinks.
const ROUND: Duration = Duration::from_secs(10);
/// How long Chrome may take to tell of a renderer's end.
const CRASH_DELAY: Duration = Duration::from_secs(10);
/// A control group is nearly full with this many hundredths of its limit.
const FULL_PERCENT: u64 = 90;
/// How long the memory of an ended renderer may take to be free.
const RELEASE_TIME: Duration = Duration::from_secs(1);

pub struct MemoryGuard {
    /// Zero for none.
    limit_bytes: u64,
    kills: Mutex<VecDeque<Kill>>,
}

struct Kill {
    pid: u32,
    at: Instant,
    is_for_group: bool,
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
        if self.kills.lock().back().is_some_and(|kill| kill.is_for_group) {
            return " (the daemon's container was nearly out of memory, and it took the most)".into();
        }
        format!(" (it took more than {} of memory, the daemon's --page-memory)", bytesize::ByteSize(self.limit_bytes))
    }

    /// Watches the renderers below this process, and never ends.
    pub(super) async fn watch(self: Arc<Self>, chrome: u32) {
        let (mut lowest, mut last_round, groups) = (0, Instant::now(), limited_groups());
        while let Some(used) = machine_bytes().filter(|_| self.limit_bytes > 0) {
            lowest = used.min(lowest);
            if used - lowest > self.limit_bytes / GROWTH_SHARE || last_round.elapsed() > ROUND {
                let guard = self.clone();
                let _ = tokio::task::spawn_blocking(move || guard.check(chrome)).await;
                (lowest, last_round) = (used, Instant::now());
            }
            if groups.iter().any(|group| is_nearly_full(group) == Some(true)) {
                let guard = self.clone();
                let _ = tokio::task::spawn_blocking(move || guard.end_largest(chrome)).await;
                sleep(RELEASE_TIME).await;
            }
            sleep(GLANCE).await;
        }
        std::future::pending().await
    }

    fn check(&self, chrome: u32) {
        for (bytes, pid) in renderers(chrome).into_iter().filter(|(bytes, _)| *bytes > self.limit_bytes) {
            self.kill(pid, bytes, false);
        }
    }

    /// Each Chrome has a guard, and only that of the largest renderer acts.
    fn end_largest(&self, chrome: u32) {
        let largest = renderers(std::process::id()).into_iter().max();
        if let Some((bytes, pid)) = largest.filter(|(_, pid)| descendants(chrome).contains(pid)) {
            self.kill(pid, bytes, true);
        }
    }

    fn kill(&self, pid: u32, bytes: u64, is_for_group: bool) {
        let mut kills = self.kills.lock();
        kills.retain(|kill| kill.at.elapsed() < CRASH_DELAY);
        if kills.iter().all(|kill| kill.pid != pid) {
            kills.push_back(Kill { pid, at: Instant::now(), is_for_group, context: None });
            // SAFETY: kill touches no memory, and the process descends from the Chrome that we started.
            unsafe { libc::kill(pid as libc::pid_t, libc::SIGKILL) };
            let cause = if is_for_group { "was the largest in a full container" } else { "had passed --page-memory" };
            tracing::warn!(pid, bytes, "ended a renderer that {cause}");
        }
    }
}

/// The size and the id of each renderer below a process.
fn renderers(pid: u32) -> Vec<(u64, u32)> {
    // Chrome rewrites its arguments as one line.
    if !read(pid, "cmdline").split(['\0', ' ']).any(|argument| argument == "--type=renderer") {
        return children(pid).into_iter().flat_map(renderers).collect();
    }
    vec![(sum_of(&read(pid, "status"), &["RssAnon", "RssShmem", "VmSwap"]), pid)]
}

/// The folders of the daemon's control group and of those around it, if they limit memory.
fn limited_groups() -> Vec<PathBuf> {
    let listed = read(std::process::id(), "cgroup");
    let own = Path::new(listed.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default());
    let folders = own.ancestors().map(|group| Path::new("/sys/fs/cgroup").join(group));
    folders.filter(|folder| is_nearly_full(folder).is_some()).collect()
}

/// It counts only what the kernel cannot take back, so not the cache of files.
fn is_nearly_full(group: &Path) -> Option<bool> {
    let limit: u64 = fs::read_to_string(group.join("memory.max")).ok()?.trim().parse().ok()?;
    let table = fs::read_to_string(group.join("memory.stat")).ok()?;
    let rows =
        table.lines().filter_map(|line| line.split_once(' ')).filter(|(name, _)| ["anon", "shmem"].contains(name));
    Some(rows.filter_map(|(_, bytes)| bytes.parse::<u64>().ok()).sum::<u64>() > limit / 100 * FULL_PERCENT)
}

fn machine_bytes() -> Option<u64> {
    Some(sum_of(&fs::read_to_string("/proc/meminfo").ok()?, &["AnonPages", "Shmem"]))
}
