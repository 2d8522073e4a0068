//! A daemon's place among those that share a data folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::sqlite::private_file;
use crate::error::{Error, Reason, Result};

/// The one that was last held on the same port, or else the first that no running daemon holds.
pub struct Slot {
    /// In SQLite, what owns the daemon's sessions.
    pub name: String,
    path: PathBuf,
    lock: File,
}

impl Slot {
    pub(super) fn claim(folder: &Path, port: u16) -> Result<Self> {
        let failed = |error: io::Error| {
            Error::new(Reason::StoreFailed, format!("cannot lock a file in {}: {error}", folder.display()))
        };
        let (file, port) = (|number: u32, kind: &str| folder.join(format!("node-{number}.{kind}")), port.to_string());
        let known = (1..).take_while(|number| file(*number, "lock").exists());
        let had_port = |number: &u32| fs::read_to_string(file(*number, "port")).is_ok_and(|last| last == port);
        for number in known.filter(had_port).chain(1..) {
            let path = file(number, "lock");
            let lock = private_file(&path).map_err(failed)?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {}
                Err(error) => return Err(failed(error.into())),
                Ok(()) => {
                    // On a full disk, the order of starting decides.
                    let _ = private_file(&file(number, "port")).and_then(|_| fs::write(file(number, "port"), &port));
                    return Ok(Self { name: number.to_string(), path, lock });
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
