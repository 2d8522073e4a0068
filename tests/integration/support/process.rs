//! The processes below one that a test started, as /proc shows them.

use std::fs;

use super::wait_until;

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub pid: u32,
    /// Tells it from a later process with the same id.
    started: u64,
}

impl Process {
    pub fn of(pid: u32) -> Option<Self> {
        Some(Self { pid, started: stat(pid)?[19].parse().ok()? })
    }

    /// It and all that descend from it.
    pub fn family(&self) -> Vec<Self> {
        let pids =
            fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let parents: Vec<(u32, u32)> = pids.filter_map(|pid| Some((pid, stat(pid)?[1].parse().ok()?))).collect();
        let (mut family, mut pending) = (Vec::new(), vec![self.pid]);
        while let Some(next) = pending.pop() {
            family.extend(Self::of(next));
            pending.extend(parents.iter().filter(|(_, parent)| *parent == next).map(|(pid, _)| pid));
        }
        family
    }

    pub fn renderers(&self) -> Vec<Self> {
        let command = |pid| fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        self.family().into_iter().filter(|process| command(process.pid).contains("--type=renderer")).collect()
    }

    /// A zombie is not running.
    pub fn is_running(&self) -> bool {
        stat(self.pid).is_some_and(|stat| stat[0] != "Z" && stat[19] == self.started.to_string())
    }

    pub fn resident_pages(&self) -> u64 {
        stat(self.pid).map_or(0, |stat| stat[21].parse().unwrap())
    }

    pub fn open_files(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.pid)).unwrap().count()
    }

    /// A field of its `status` file.
    pub fn status(&self, field: &str) -> String {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid)).unwrap();
        status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).unwrap().trim().into()
    }

    /// A size in its `status` file, such as `VmRSS`.
    pub fn bytes(&self, field: &str) -> u64 {
        self.status(field).trim_end_matches(" kB").parse::<u64>().unwrap() * 1024
    }

    /// Makes its allocations fail once it has this much more than now.
    pub fn cap_growth(&self, bytes: u64) {
        let most = self.bytes("VmData") + bytes;
        let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
        // SAFETY: the limit outlives the call, and the process is one that this test started.
        assert_eq!(unsafe { libc::prlimit(self.pid as i32, libc::RLIMIT_DATA, &limit, std::ptr::null_mut()) }, 0);
    }

    pub fn kill(&self) {
        self.signal(libc::SIGKILL);
    }

    pub fn signal(&self, signal: i32) {
        if self.is_running() {
            // SAFETY: kill touches no memory, and the process is one that this test started.
            unsafe { libc::kill(self.pid as i32, signal) };
        }
    }

    #[track_caller]
    pub fn wait_until_gone(processes: &[Self]) {
        wait_until("the processes have ended", || !processes.iter().any(Self::is_running));
    }
}

/// The fields from the state on.
fn stat(pid: u32) -> Option<Vec<String>> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.split(' ').map(String::from).collect())
}
