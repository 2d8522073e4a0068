//! A queue that is bounded in bytes, for a writer that cannot wait.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::limits;

pub struct Sender<T> {
    items: mpsc::UnboundedSender<(T, usize)>,
    bytes: Arc<AtomicUsize>,
    overflowed: CancellationToken,
}

pub struct Receiver<T> {
    items: mpsc::UnboundedReceiver<(T, usize)>,
    bytes: Arc<AtomicUsize>,
    overflowed: CancellationToken,
}

/// A queue that is full cancels `overflowed`, and carries nothing from then on.
pub fn new<T>(overflowed: &CancellationToken) -> (Sender<T>, Receiver<T>) {
    let ((sender, receiver), bytes) = (mpsc::unbounded_channel(), Arc::<AtomicUsize>::default());
    (
        Sender { items: sender, bytes: bytes.clone(), overflowed: overflowed.clone() },
        Receiver { items: receiver, bytes, overflowed: overflowed.clone() },
    )
}

impl<T> Sender<T> {
    pub fn push(&self, item: T, bytes: usize) {
        if self.bytes.fetch_add(bytes, SeqCst) > limits::DEVTOOLS_UNREAD_BYTES {
            self.overflowed.cancel();
        } else if !self.overflowed.is_cancelled() {
            let _ = self.items.send((item, bytes));
        }
    }
}

impl<T> Receiver<T> {
    pub async fn next(&mut self) -> Option<T> {
        let (item, bytes) = self.items.recv().await.filter(|_| !self.overflowed.is_cancelled())?;
        self.bytes.fetch_sub(bytes, SeqCst);
        Some(item)
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}
