//! Which node of a cluster owns a session. Only PostgreSQL is asked this.

use std::time::SystemTime;

use super::database::{Statement, sql};
use super::sessions::COLUMNS;
use super::{Claim, SessionRecord, Store, check_session_quota, to_millis};
use crate::error::{Error, Result};

impl Store {
    /// Up to `count` of the tenant's sessions on all nodes, from that id on.
    pub async fn sessions_from(&self, first: &str, count: usize, skip_idle: bool) -> Result<Vec<SessionRecord>> {
        // PostgreSQL's text cannot hold a NUL, and no id does.
        let first = first.replace('\0', "\x01");
        let filter = if skip_idle { "AND is_idle = 0" } else { "" };
        let select =
            sql(format!("SELECT {COLUMNS} FROM sessions WHERE tenant = $1 AND id >= $2 {filter} ORDER BY id LIMIT $3"));
        self.records(select.bind(&self.tenant).bind(&first).bind(count)).await
    }

    pub async fn session(&self, id: &str) -> Result<Option<SessionRecord>> {
        Ok(self.sessions_from(id, 1, false).await?.pop().filter(|record| record.id == id))
    }

    pub async fn count_sessions(&self) -> Result<usize> {
        let counting = sql("SELECT COUNT(*) FROM sessions WHERE tenant = $1").bind(&self.tenant);
        let (count,): (i64,) = self.database.rows(counting).await?[0];
        Ok(count as usize)
    }

    /// Refuses so many more sessions if the tenant's quota has no room for them.
    pub async fn check_quota(&self, quota: usize, more: usize) -> Result<()> {
        let (count,): (i64,) = self.database.rows(self.counting()).await?[0];
        check_session_quota(quota, count as usize, more)
    }

    /// Counts an idle session against the quota again, if that has room.
    pub async fn end_idling(&self, claim: &Claim, quota: usize) -> Result<()> {
        let mut transaction = self.database.begin(&self.quota_lock()).await?;
        transaction.run(claim.statement("UPDATE sessions SET is_idle = 0 WHERE life = $1 AND fence = $2")).await?;
        let (count,): (i64,) = transaction.rows(self.counting()).await?[0];
        check_session_quota(quota, (count as usize).saturating_sub(1), 1)?;
        transaction.commit().await
    }

    /// All of them or none. The tenant's quota and each id hold across all nodes.
    pub async fn enrol(&self, records: &[SessionRecord], quota: Option<usize>) -> Result<()> {
        let check =
            |record: &SessionRecord, added| if added == 0 { Err(Error::session_exists(&record.id)) } else { Ok(()) };
        if let ([record], None) = (records, quota) {
            return check(record, self.database.run(self.insertion(record)?).await?);
        }
        let mut transaction = self.database.begin(&self.quota_lock()).await?;
        if let Some(quota) = quota {
            let (count,): (i64,) = transaction.rows(self.counting()).await?[0];
            check_session_quota(quota, count as usize, records.len())?;
        }
        for record in records {
            check(record, transaction.run(self.insertion(record)?).await?)?;
        }
        transaction.commit().await
    }

    /// Makes the node the session's owner under a higher fence, unless another has been quicker.
    pub async fn adopt(&self, claim: &Claim, node: &str, skipped_events: u32) -> Result<Option<SessionRecord>> {
        let update = claim.statement(format!(
            "UPDATE sessions SET node = $3, fence = fence + 1, last_event = last_event + $4
             WHERE life = $1 AND fence = $2 AND (node IS NULL OR node = $3) RETURNING {COLUMNS}"
        ));
        Ok(self.records(update.bind(node).bind(skipped_events)).await?.pop())
    }

    pub async fn release(&self, claim: &Claim) -> Result<()> {
        let update = claim.statement("UPDATE sessions SET node = NULL WHERE life = $1 AND fence = $2");
        self.database.run(update).await.map(drop)
    }

    /// Of all tenants.
    pub async fn claims_of(&self, node: &str) -> Result<Vec<Claim>> {
        let rows = self.database.rows(sql("SELECT life, fence FROM sessions WHERE node = $1").bind(node)).await?;
        Ok(rows.into_iter().map(|(life, fence)| Claim { life, fence }).collect())
    }

    /// Of all tenants. A session that has an owner expires there.
    pub async fn delete_expired_without_owner(&self) -> Result<()> {
        let delete = sql("DELETE FROM sessions WHERE life IN
            (SELECT life FROM sessions WHERE node IS NULL AND expires_at < $1 FOR UPDATE SKIP LOCKED)");
        self.database.run(delete.bind(to_millis(SystemTime::now()))).await.map(drop)
    }

    /// Whoever adds to the count of a tenant's sessions holds this lock.
    fn quota_lock(&self) -> String {
        format!("sessions of {}", self.tenant)
    }

    fn counting(&self) -> Statement<'_> {
        sql("SELECT COUNT(*) FROM sessions WHERE tenant = $1 AND is_idle = 0").bind(&self.tenant)
    }
}
