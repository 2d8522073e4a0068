//! The signals that ask a command to stop.

use std::task::Poll;

use tokio::signal::unix::{SignalKind, signal};

/// Ends at SIGTERM, SIGINT or SIGHUP, from the moment that it is made.
pub fn stop_signal() -> impl Future<Output = ()> {
    // SAFETY: sigaction is plain data, and without a new action the call only reads the current one.
    let under_nohup = unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    };
    let kinds =
        [SignalKind::terminate(), SignalKind::interrupt()].into_iter().chain((!under_nohup).then(SignalKind::hangup));
    let mut signals: Vec<_> = kinds.map(|kind| signal(kind).expect("these signals can be handled")).collect();
    std::future::poll_fn(move |context| {
        if signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
}
