//! Stands in for init when the daemon is a container's first process.

use std::process::{Command, ExitCode};

use crate::error::{Error, Result};

const FORWARDED: [libc::c_int; 3] = [libc::SIGTERM, libc::SIGINT, libc::SIGHUP];

/// Runs this same command as a child, passes signals on to it, and reaps the helpers that each Chrome
/// leaves behind. In the daemon itself, that would race with its waits for its own children.
pub fn supervise() -> Result<ExitCode> {
    let spawned =
        std::env::current_exe().and_then(|program| Command::new(program).args(std::env::args_os().skip(1)).spawn());
    let daemon =
        spawned.map_err(|error| Error::internal(format!("cannot start the daemon: {error}")))?.id() as libc::pid_t;
    // SAFETY: the set and the status are plain data that outlive the calls, and no other thread exists yet.
    unsafe {
        let mut awaited = std::mem::zeroed();
        libc::sigemptyset(&mut awaited);
        for signal in FORWARDED.into_iter().chain([libc::SIGCHLD]) {
            libc::sigaddset(&mut awaited, signal);
        }
        libc::sigprocmask(libc::SIG_BLOCK, &awaited, std::ptr::null_mut());
        loop {
            let (mut status, mut signal) = (0, 0);
            match libc::waitpid(-1, &mut status, libc::WNOHANG) {
                ended if ended == daemon => return Ok(if status == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
                1.. => continue,
                _ => libc::sigwait(&awaited, &mut signal),
            };
            if FORWARDED.contains(&signal) {
                libc::kill(daemon, signal);
            }
        }
    }
}
