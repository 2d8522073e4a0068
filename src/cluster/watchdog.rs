//! A process that ends a node's Chromes when its lease runs out. The node does that itself, unless it is frozen: its
//! pages would then go on acting while another node brings them back.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{cluster_lease, processes};

/// Lets the node be first.
const DELAY: Duration = Duration::from_millis(500);

pub struct Watchdog {
    pub pid: u32,
    deadlines: UnixStream,
}

impl Watchdog {
    pub fn start() -> io::Result<Self> {
        let (deadlines, theirs) = UnixStream::pair()?;
        deadlines.set_nonblocking(true)?;
        let mut command = Command::new(std::env::current_exe()?);
        // Its own group, so that Ctrl-Z does not freeze it too.
        command.arg("watchdog").env_clear().process_group(0).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        Ok(Self { pid: command.spawn()?.id(), deadlines })
    }

    pub fn extend(&self, until: Duration) {
        let _ = (&self.deadlines).write(&((until + DELAY).as_millis() as u64).to_be_bytes());
    }
}

/// The watchdog's own side. It ends with the daemon.
pub fn watch() -> io::Result<()> {
    let (daemon, mut deadlines) = (parent_id(), UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let mut millis = [0; 8];
    loop {
        let time_limit = match deadlines.read_exact(&mut millis) {
            Ok(()) => Some(Duration::from_millis(u64::from_be_bytes(millis)).saturating_sub(cluster_lease::now())),
            Err(error) if error.kind() == ErrorKind::WouldBlock && parent_id() == daemon => {
                for chrome in processes::children(daemon).into_iter().filter(|child| *child != std::process::id()) {
                    // SAFETY: killpg touches no memory, and the daemon's other children each lead a Chrome's group.
                    unsafe { libc::killpg(chrome as libc::pid_t, libc::SIGKILL) };
                }
                None
            }
            Err(_) => return Ok(()),
        };
        deadlines.set_read_timeout(time_limit.map(|time_limit| time_limit.max(Duration::from_millis(1))))?;
    }
}
