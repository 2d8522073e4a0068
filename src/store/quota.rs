//! How much a tenant may keep in the store.

use tokio::sync::MutexGuard;

use super::Store;
use crate::error::{Error, Reason, Result};

#[derive(Clone, Copy)]
pub enum Kept {
    State = 1,
    File = 2,
}

/// The tenant's bytes in all, and those of the one thing that a write would replace.
const SIZES: &str = "
    SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT), CAST(COALESCE(SUM(CASE WHEN kind = $2 AND name = $3 THEN bytes END), 0) AS BIGINT)
    FROM (
        SELECT 1 AS kind, name, length(name) + length(sealed_summary) + length(sealed_checkpoint) AS bytes FROM states WHERE tenant = $1
        UNION ALL SELECT 2, path, length(path) + length(sealed_text) FROM files WHERE tenant = $1
    ) AS kept";

impl Store {
    /// Refuses a write that would pass the quota. The guard must be held until the write is done, or two writes
    /// could each take the same room.
    pub(super) async fn make_room(&self, kind: Kept, name: &str, bytes: usize) -> Result<Option<MutexGuard<'_, ()>>> {
        let Some(quota) = self.quota else { return Ok(None) };
        let guard = self.writing.lock().await;
        let select = sqlx::query_as(SIZES).bind(&self.tenant).bind(kind as i32).bind(name.as_bytes());
        let (stored, replaced): (i64, i64) = select.fetch_one(&self.pool).await?;
        let growth = (name.len() + bytes) as i64 - replaced;
        if growth > 0 && (stored + growth) as u64 > quota {
            return Err(Error::new(
                Reason::QuotaExceeded,
                format!(
                    "a tenant may store {quota} bytes; this one has {stored} and would need {growth} more. \
                     Delete a state or a file, or raise --tenant-storage"
                ),
            ));
        }
        Ok(Some(guard))
    }
}
