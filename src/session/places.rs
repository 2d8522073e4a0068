//! A tenant's share of the daemon's places for sessions, and its turn in the wait for one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::registry::shutting_down;
use crate::error::{Error, Reason, Result};

/// How long a session waits its turn for a place.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Places {
    /// All tenants' together.
    pub total: usize,
    free: Arc<Semaphore>,
    quota: usize,
    quota_left: Arc<Semaphore>,
    /// Only one of a tenant's callers stands in the daemon's line, so tenants take turns however many they send.
    turn: Mutex<()>,
}

/// Dropping it frees the place.
pub struct Place {
    _of_quota: OwnedSemaphorePermit,
    _of_pool: OwnedSemaphorePermit,
}

impl Places {
    pub fn new(total: usize, free: Arc<Semaphore>, quota: Option<usize>) -> Self {
        let quota = quota.unwrap_or(Semaphore::MAX_PERMITS);
        Self { total, free, quota, quota_left: Arc::new(Semaphore::new(quota)), turn: Mutex::new(()) }
    }

    /// By all tenants.
    pub fn used(&self) -> usize {
        self.total - self.free.available_permits()
    }

    /// This tenant's places, and those that it is waiting for.
    pub fn claimed(&self) -> usize {
        self.quota - self.quota_left.available_permits()
    }

    pub async fn take_one(&self, deadline: Option<Instant>) -> Result<Place> {
        Ok(self.take(1, deadline).await?.remove(0))
    }

    /// All of them or none.
    pub async fn take(&self, count: u32, deadline: Option<Instant>) -> Result<Vec<Place>> {
        let mut of_quota =
            self.quota_left.clone().try_acquire_many_owned(count).map_err(|_| self.over_quota(self.claimed()))?;
        let waiting = async {
            let _turn = self.turn.lock().await;
            self.free.clone().acquire_many_owned(count).await
        };
        let patience = Instant::now() + PATIENCE;
        let waited = timeout_at(deadline.map_or(patience, |deadline| deadline.min(patience)), waiting).await;
        let mut of_pool = waited.map_err(|_| self.exhausted(count))?.map_err(|_| shutting_down())?;
        Ok(std::iter::from_fn(|| Some(Place { _of_quota: of_quota.split(1)?, _of_pool: of_pool.split(1)? })).collect())
    }

    /// Sessions from before a restart count too, although they take a place only when they are next used.
    pub fn check_quota(&self, listed: usize, more: u32) -> Result<()> {
        if listed + more as usize > self.quota { Err(self.over_quota(listed)) } else { Ok(()) }
    }

    fn over_quota(&self, sessions: usize) -> Error {
        let problem = format!("a tenant may have {} sessions, and this one has {sessions}", self.quota);
        Error::new(Reason::QuotaExceeded, format!("{problem}. Close one, or raise --tenant-sessions"))
    }

    fn exhausted(&self, count: u32) -> Error {
        let problem = match count {
            1 => format!("all {} sessions are in use", self.total),
            _ => format!("there is no room for {count} more sessions"),
        };
        Error::new(Reason::PoolExhausted, format!("{problem}. Close one, try again, or raise --max-sessions"))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn tenants_take_turns_however_many_calls_each_has_waiting() {
        let free = Arc::new(Semaphore::new(1));
        let [busy, modest] = [(); 2].map(|()| Places::new(1, free.clone(), None));
        let (first, served) = (busy.take_one(None).await, parking_lot::Mutex::new(String::new()));
        let ask = async |(places, name): (&Places, char)| {
            let _place = places.take_one(None).await.unwrap();
            served.lock().push(name);
        };
        let asking = join_all([(&busy, 'b'); 4].into_iter().chain([(&modest, 'm'); 2]).map(ask));
        tokio::join!(biased; asking, async { drop(first) });
        assert_eq!(*served.lock(), "bmbmbb");
    }
}
