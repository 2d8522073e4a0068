//! A tenant's share of the daemon's places for sessions, and its turn in the wait for one.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use crate::error::{Error, Reason, Result};
use crate::store::check_session_quota;

/// How long a session waits its turn for a place.
const WAIT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Capacity {
    /// All tenants' together.
    pub total: usize,
    free: Arc<Semaphore>,
    pub quota: Option<usize>,
    /// Each permit is a clone of it, so its count tells how many there are. So too with those who wait.
    quota_permits: Mutex<Arc<()>>,
    waiting: Arc<()>,
    reserved: Mutex<Reserved>,
    /// Only one of a tenant's callers stands in the daemon's line, so tenants take turns however many they send.
    turn: tokio::sync::Mutex<()>,
}

/// Room for a session's pages. A suspended session needs none. Dropping it frees it.
pub type Place = OwnedSemaphorePermit;

/// Counts a session against its tenant's quota, also while it is being made or is suspended.
pub struct QuotaPermit {
    _counted: Arc<()>,
}

/// A place set aside for a call that may need one, so that two calls do not both count on the last.
pub struct Reservation<'a>(&'a Capacity);

#[derive(Default)]
struct Reserved {
    places: Vec<Place>,
    calls: usize,
}

impl Capacity {
    pub fn new(total: usize, free: Arc<Semaphore>, quota: Option<usize>) -> Self {
        let (quota_permits, waiting, reserved, turn) = Default::default();
        Self { total, free, quota, quota_permits, waiting, reserved, turn }
    }

    /// By all tenants.
    pub fn used(&self) -> usize {
        self.total - self.free.available_permits()
    }

    /// How many of this tenant's sessions wait for a place.
    pub fn waiting(&self) -> usize {
        Arc::strong_count(&self.waiting) - 1
    }

    /// All of them or none.
    pub fn quota_permits(&self, count: u32) -> Result<Vec<QuotaPermit>> {
        let quota_permits = self.quota_permits.lock();
        if let Some(quota) = self.quota {
            check_session_quota(quota, Arc::strong_count(&quota_permits) - 1, count as usize)?;
        }
        Ok((0..count).map(|_| QuotaPermit { _counted: quota_permits.clone() }).collect())
    }

    /// For a session that exists already, and keeps its permit even if the quota has been lowered.
    pub fn old_quota_permit(&self) -> QuotaPermit {
        QuotaPermit { _counted: self.quota_permits.lock().clone() }
    }

    pub fn reserve(&self) -> Option<Reservation<'_>> {
        let (place, mut reserved) = (self.free.clone().try_acquire_owned().ok()?, self.reserved.lock());
        reserved.places.push(place);
        reserved.calls += 1;
        Some(Reservation(self))
    }

    pub fn take_reserved(&self) -> Option<Place> {
        self.reserved.lock().places.pop()
    }

    pub async fn take_one(&self, deadline: Option<Instant>) -> Result<Place> {
        match self.take_reserved() {
            Some(place) => Ok(place),
            None => Ok(self.take(1, deadline).await?.remove(0)),
        }
    }

    /// All of them or none.
    pub async fn take(&self, count: u32, deadline: Option<Instant>) -> Result<Vec<Place>> {
        let waiting = async {
            let _counted = vec![self.waiting.clone(); count as usize];
            let _turn = self.turn.lock().await;
            self.free.clone().acquire_many_owned(count).await
        };
        let time_limit = Instant::now() + WAIT_TIMEOUT;
        let waited = timeout_at(deadline.map_or(time_limit, |deadline| deadline.min(time_limit)), waiting).await;
        let mut places = waited.map_err(|_| self.exhausted(count))?.map_err(|_| Error::shutting_down())?;
        Ok(std::iter::from_fn(|| places.split(1)).collect())
    }

    fn exhausted(&self, count: u32) -> Error {
        let problem = match count {
            1 => format!("all {} sessions are in use", self.total),
            _ => format!("there is no room for {count} more sessions"),
        };
        Error::new(Reason::PoolExhausted, format!("{problem}. Close one, try again, or raise --max-sessions"))
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let reserved = &mut *self.0.reserved.lock();
        reserved.calls -= 1;
        reserved.places.truncate(reserved.calls);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn tenants_take_turns_however_many_calls_each_has_waiting() {
        let free = Arc::new(Semaphore::new(1));
        let [busy, modest] = [(); 2].map(|()| Capacity::new(1, free.clone(), None));
        let (first, served) = (busy.take_one(None).await, parking_lot::Mutex::new(String::new()));
        let ask = async |(places, name): (&Capacity, char)| {
            let _place = places.take_one(None).await.unwrap();
            served.lock().push(name);
        };
        let asking = join_all([(&busy, 'b'); 4].into_iter().chain([(&modest, 'm'); 2]).map(ask));
        tokio::join!(biased; asking, async { drop(first) });
        assert_eq!(*served.lock(), "bmbmbb");
    }
}
