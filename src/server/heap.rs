//! Gives freed memory back to the system. With glibc, the daemon would otherwise stay at its largest size.

use std::time::Duration;

const TRIM_INTERVAL: Duration = Duration::from_secs(10);

/// Never ends.
pub async fn keep_small() {
    // Left alone, glibc raises both after each large block, and a trim does not reach the free end of a thread's heap.
    #[cfg(target_env = "gnu")]
    for threshold in [libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD] {
        // SAFETY: mallopt only changes when memory is given back.
        unsafe { libc::mallopt(threshold, 256 * 1024) };
    }
    loop {
        tokio::time::sleep(TRIM_INTERVAL).await;
        // SAFETY: malloc_trim touches only memory that is free.
        #[cfg(target_env = "gnu")]
        let _ = tokio::task::spawn_blocking(|| unsafe { libc::malloc_trim(0) }).await;
    }
}
