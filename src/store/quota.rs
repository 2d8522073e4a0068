//! How much a tenant may keep in the store.

use super::Store;
use super::database::{Statement, sql};
use crate::cluster_lease;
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
    /// Writes a state or a file of so many bytes, unless that would pass the quota. Returns how many rows have changed.
    pub(super) async fn keep(&self, kind: Kept, name: &str, bytes: usize, write: Statement<'_>) -> Result<u64> {
        cluster_lease::check()?;
        let Some(quota) = self.quota else { return self.database.run(write).await };
        // Or two writes could each take the same room.
        let mut transaction = self.database.begin(&format!("bytes of {}", self.tenant)).await?;
        let select = sql(SIZES).bind(&self.tenant).bind(kind as i64).bind(name.as_bytes());
        let (stored, replaced): (i64, i64) = transaction.rows(select).await?[0];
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
        let changed = transaction.run(write).await?;
        transaction.commit().await.map(|()| changed)
    }
}

pub fn check_session_quota(quota: usize, sessions: usize, wanted: usize) -> Result<()> {
    if sessions + wanted <= quota {
        return Ok(());
    }
    let problem = format!("a tenant may have {quota} sessions, and this one has {sessions}");
    Err(Error::new(Reason::QuotaExceeded, format!("{problem}. Close one, or raise --tenant-sessions")))
}
