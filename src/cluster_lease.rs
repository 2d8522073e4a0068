//! Whether this process may act. A node of a cluster may only while its lease runs, and any other daemon always may.

use std::pin::pin;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Poll;
use std::time::Duration;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Reason, Result};

const FOR_EVER: u64 = u64::MAX;

/// In milliseconds of `now`.
static UNTIL: AtomicU64 = AtomicU64::new(FOR_EVER);
/// A stretch of time without a break. It is cancelled when the lease runs out, and replaced when there is one again.
static TERM: LazyLock<watch::Sender<CancellationToken>> = LazyLock::new(Default::default);

/// The same for all processes of a machine. On Linux it runs on while the machine sleeps, as `Instant` does not.
pub fn now() -> Duration {
    #[cfg(target_os = "linux")]
    const CLOCK: libc::clockid_t = libc::CLOCK_BOOTTIME;
    #[cfg(not(target_os = "linux"))]
    const CLOCK: libc::clockid_t = libc::CLOCK_MONOTONIC;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(CLOCK, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// It reads the clock, and so is right at once in a process that was frozen.
pub fn is_held() -> bool {
    let until = UNTIL.load(SeqCst);
    until == FOR_EVER || (now().as_millis() as u64) < until
}

pub fn check() -> Result<()> {
    if is_held() { Ok(()) } else { Err(lapsed()) }
}

pub fn lapsed() -> Error {
    Error::new(
        Reason::StoreUnavailable,
        "this node could not renew its lease in PostgreSQL, and does nothing until it can. Try again",
    )
}

pub fn extend(until: Duration) {
    if !is_held() {
        end();
    }
    UNTIL.store(until.as_millis() as u64, SeqCst);
    TERM.send_modify(|term| {
        if term.is_cancelled() {
            *term = CancellationToken::new();
        }
    });
}

pub fn end() {
    UNTIL.store(0, SeqCst);
    TERM.borrow().cancel();
}

/// Waits until the process may act.
pub async fn until_held() {
    let _ = TERM.subscribe().wait_for(|term| !term.is_cancelled() && is_held()).await;
}

/// Drops the work when the lease runs out. It is not polled again after that, so what it has queued is never sent.
pub async fn while_held<T>(work: impl Future<Output = T>) -> Option<T> {
    if UNTIL.load(SeqCst) == FOR_EVER {
        return Some(work.await);
    }
    let term = TERM.borrow().clone();
    let (mut work, mut ended) = (pin!(work), pin!(term.cancelled()));
    std::future::poll_fn(|context| match !is_held() || ended.as_mut().poll(context).is_ready() {
        true => Poll::Ready(None),
        false => work.as_mut().poll(context).map(Some),
    })
    .await
}
