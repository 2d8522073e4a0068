//! A daemon's place among those that share a data folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::sqlite::private_file;
use crate::error::{Error, Reason, Result};

/// The first that no running daemon holds, which after a restart is the same again.
pub struct Slot {
    /// In SQLite, what owns the daemon's sessions.
    pub name: String,
    path: PathBuf,
    lock: File,
}

impl Slot {
    pub(super) fn claim(folder: &Path) -> Result<Self> {
        let failed = |error: io::Error| {
            Error::new(Reason::StoreFailed, format!("cannot lock a file in {}: {error}", folder.display()))
        };
        for number in 1.. {
            let path = folder.join(format!("node-{number}.lock"));
            let lock = private_file(&path).map_err(failed)?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {}
                locked => {
                    return locked
                        .map(|()| Self { name: number.to_string(), path, lock })
                        .map_err(|error| failed(error.into()));
                }
            }
        }
        unreachable!("there are fewer daemons than numbers")
    }

    pub(super) fn is_any_held(folder: &Path) -> bool {
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let locks = files.filter(|path| path.extension().is_some_and(|ending| ending == "lock"));
        locks.flat_map(File::open).any(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// The node of a cluster that had this slot last. Its lock is ours now, so it is dead for certain.
    pub fn last_node(&self) -> Option<String> {
        Some(fs::read_to_string(&self.path).ok()?.strip_prefix(&self.identity()?)?.to_owned())
    }

    /// If this fails, the next daemon here merely waits for the node's lease to run out.
    pub fn note_node(&self, id: &str) {
        if let Some(identity) = self.identity() {
            let _ = self.lock.set_len(0).and_then(|()| (&self.lock).write_all((identity + id).as_bytes()));
        }
    }

    /// Tells the very file from a copy of it, whose node may still run.
    fn identity(&self) -> Option<String> {
        let (boot, file) = (fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?, self.lock.metadata().ok()?);
        Some(format!("v1 {} {} {} ", boot.trim(), file.dev(), file.ino()))
    }
}
