//! The records of living sessions.

use std::time::{Duration, SystemTime};

use prost::Message;

use super::database::{Statement, sql};
use super::{Store, from_millis, to_millis};
use crate::api::proto::CreateSessionRequest;
use crate::checkpoint::{Checkpoint, CookieJar};
use crate::error::{Error, Reason, Result};
use crate::limits;

pub(super) const COLUMNS: &str =
    "life, fence, node, id, created_at, expires_at, last_tab, last_ref, last_event, is_idle, sealed_settings";
type Columns = (String, i64, Option<String>, String, i64, Option<i64>, i64, i64, i64, i64, Vec<u8>);

pub struct SessionRecord {
    pub claim: Claim,
    /// Its owner, if it has one.
    pub node: Option<String>,
    pub id: String,
    pub created_at: SystemTime,
    pub progress: Progress,
    /// An error if the daemon lacks the key.
    pub settings: Result<CreateSessionRequest>,
    pub extras: Extras,
}

/// They follow the request in the sealed settings, under field numbers that the request will never have.
#[derive(Message)]
pub struct Extras {
    /// While a person has control, what they are asked to do.
    #[prost(string, optional, tag = 10000)]
    pub handoff: Option<String>,
    /// The session's routes and clock, as its profile writes them.
    #[prost(bytes = "vec", tag = 10001)]
    pub additions: Vec<u8>,
}

/// The right to write a session. A write under an older fence than the store's changes nothing.
#[derive(Clone)]
pub struct Claim {
    /// Unlike the id, never reused.
    pub life: String,
    pub fence: i64,
}

/// What changes with use.
#[derive(Default, PartialEq)]
pub struct Progress {
    pub expires_at: Option<SystemTime>,
    pub last_tab: u32,
    pub last_ref: u32,
    pub last_event: u32,
    /// It has been suspended for lack of use, and so does not count against a quota.
    pub is_idle: bool,
}

impl Store {
    /// Does nothing if it is there already.
    pub async fn add_session(&self, record: &SessionRecord) -> Result<()> {
        self.database.run(self.insertion(record)?).await.map(drop)
    }

    /// False if the store has no such claim.
    pub async fn update_session(
        &self,
        claim: &Claim,
        progress: &Progress,
        settings: Option<&(CreateSessionRequest, Extras)>,
    ) -> Result<bool> {
        let update = claim.statement(
            "UPDATE sessions SET expires_at = $3, last_tab = $4, last_ref = $5, last_event = $6,
             sealed_settings = COALESCE($7, sealed_settings), is_idle = $8 WHERE life = $1 AND fence = $2",
        );
        let sealed = settings.map(|(settings, extras)| self.sealed_settings(claim, settings, extras));
        Ok(self.database.run(progress.bind_to(update).bind(sealed).bind(i64::from(progress.is_idle))).await? > 0)
    }

    pub async fn tenants_with_sessions(&self) -> Result<Vec<String>> {
        let select = sql("SELECT DISTINCT tenant FROM sessions WHERE node = $1").bind(&self.slot.name);
        Ok(self.database.rows(select).await?.into_iter().map(|(tenant,)| tenant).collect())
    }

    /// The tenant's sessions that the slot's last daemon has left, oldest first.
    pub async fn sessions_left(&self) -> Result<Vec<SessionRecord>> {
        let select = sql(format!("SELECT {COLUMNS} FROM sessions WHERE node = $1 AND tenant = $2 ORDER BY created_at"));
        self.records(select.bind(&self.slot.name).bind(&self.tenant)).await
    }

    /// Raises the last event number of all those sessions. It needs no fence, because they are not yet running.
    pub async fn skip_events(&self, count: u32) -> Result<()> {
        let update = sql("UPDATE sessions SET last_event = last_event + $1 WHERE node = $2 AND tenant = $3");
        self.database.run(update.bind(count).bind(&self.slot.name).bind(&self.tenant)).await.map(drop)
    }

    /// For those of a daemon that has shared the folder and not come back. A running one has long deleted its own.
    pub(super) async fn delete_long_expired(&self) -> Result<()> {
        let long_ago = to_millis(SystemTime::now() - Duration::from_secs(3600));
        if self.database.delete(sql("DELETE FROM sessions WHERE expires_at < $1").bind(long_ago)).await? > 0 {
            self.flush().await;
        }
        Ok(())
    }

    /// Also deletes its capture, its cookies, its downloads and its requests. False if the store has no such claim.
    pub async fn delete_session(&self, claim: &Claim) -> Result<bool> {
        Ok(self.database.delete(claim.statement("DELETE FROM sessions WHERE life = $1 AND fence = $2")).await? > 0)
    }

    pub async fn put_capture(&self, claim: &Claim, checkpoint: &Checkpoint) -> Result<()> {
        let json = checkpoint.to_json_within(limits::STATE_BYTES);
        limits::check_bytes("the session's storage", json.len(), limits::STATE_BYTES)?;
        let put = claim.statement(format!(
            "INSERT INTO captures (life, sealed_checkpoint) SELECT life, $3 {}
             ON CONFLICT (life) DO UPDATE SET sealed_checkpoint = $3",
            self.claimed_row()
        ));
        self.write_claimed(put.bind(self.seal.close(&claim.place("capture"), json.as_bytes()))).await
    }

    pub async fn capture(&self, claim: &Claim) -> Result<Option<Checkpoint>> {
        let select = sql("SELECT sealed_checkpoint FROM captures WHERE life = $1").bind(&claim.life);
        let found: Option<(Vec<u8>,)> = self.database.row(select).await?;
        found.map(|(sealed,)| Checkpoint::from_json(&self.seal.open(&claim.place("capture"), &sealed)?)).transpose()
    }

    pub async fn put_cookies(&self, claim: &Claim, jar: &CookieJar) -> Result<()> {
        let put = claim.statement(format!(
            "INSERT INTO cookie_jars (life, sealed_jar) SELECT life, $3 {}
             ON CONFLICT (life) DO UPDATE SET sealed_jar = $3",
            self.claimed_row()
        ));
        let json = serde_json::to_vec(jar).expect("it is plain data");
        self.write_claimed(put.bind(self.seal.close(&claim.place("cookies"), &json))).await
    }

    /// If there are none, those of the capture hold.
    pub async fn cookies(&self, claim: &Claim) -> Result<Option<CookieJar>> {
        let select = sql("SELECT sealed_jar FROM cookie_jars WHERE life = $1").bind(&claim.life);
        let Some((sealed,)) = self.database.row::<(Vec<u8>,)>(select).await? else { return Ok(None) };
        let damaged = |error| Error::new(Reason::StoreFailed, format!("the session's cookies are damaged: {error}"));
        serde_json::from_slice(&self.seal.open(&claim.place("cookies"), &sealed)?).map_err(damaged)
    }

    pub async fn put_request(&self, claim: &Claim, number: i64, request: &[u8]) -> Result<()> {
        let put = claim.statement(format!(
            "INSERT INTO requests (life, number, sealed_request) SELECT life, $3, $4 {}
             ON CONFLICT (life, number) DO UPDATE SET sealed_request = $4",
            self.claimed_row()
        ));
        self.write_claimed(put.bind(number).bind(self.seal.close(&claim.place("request"), request))).await
    }

    pub async fn delete_request(&self, claim: &Claim, number: i64) -> Result<()> {
        let delete = format!("DELETE FROM requests WHERE number = $3 AND life IN (SELECT life {})", self.claimed_row());
        self.database.run(claim.statement(delete).bind(number)).await.map(drop)
    }

    /// Oldest first, with their numbers.
    pub async fn requests(&self, claim: &Claim) -> Result<Vec<(i64, Vec<u8>)>> {
        let select = sql("SELECT number, sealed_request FROM requests WHERE life = $1 ORDER BY number");
        let rows: Vec<(i64, Vec<u8>)> = self.database.rows(select.bind(&claim.life)).await?;
        rows.into_iter()
            .map(|(number, sealed)| Ok((number, self.seal.open(&claim.place("request"), &sealed)?)))
            .collect()
    }

    pub(super) fn insertion<'a>(&'a self, record: &'a SessionRecord) -> Result<Statement<'a>> {
        let insert = record.claim.statement(
            "INSERT INTO sessions (life, fence, expires_at, last_tab, last_ref, last_event, node, tenant, id, created_at, sealed_settings)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING",
        );
        let sealed =
            self.sealed_settings(&record.claim, record.settings.as_ref().map_err(Error::clone)?, &record.extras);
        let insert = record.progress.bind_to(insert).bind(record.node.as_deref()).bind(&self.tenant).bind(&record.id);
        Ok(insert.bind(to_millis(record.created_at)).bind(sealed))
    }

    /// The statement must give `COLUMNS`.
    pub(super) async fn records(&self, statement: Statement<'_>) -> Result<Vec<SessionRecord>> {
        let record = |columns: Columns| {
            let (life, fence, node, id, created_at, expires_at, last_tab, last_ref, last_event, is_idle, sealed) =
                columns;
            let claim = Claim { life, fence };
            let opened =
                self.seal.open(&claim.place("settings"), &sealed).map_err(|error| error.about("the session's record"));
            let damaged = |error| Error::new(Reason::StoreFailed, format!("the session's record is damaged: {error}"));
            let extras = opened.as_deref().ok().and_then(|bytes| Extras::decode(bytes).ok()).unwrap_or_default();
            let settings = opened.and_then(|bytes| CreateSessionRequest::decode(bytes.as_slice()).map_err(damaged));
            let progress = Progress {
                expires_at: expires_at.map(from_millis),
                last_tab: last_tab as u32,
                last_ref: last_ref as u32,
                last_event: last_event.try_into().unwrap_or(u32::MAX),
                is_idle: is_idle != 0,
            };
            SessionRecord { claim, node, id, created_at: from_millis(created_at), progress, settings, extras }
        };
        Ok(self.database.rows(statement).await?.into_iter().map(record).collect())
    }

    /// The row is held, so a write comes wholly before a change of owner or not at all.
    pub(super) fn claimed_row(&self) -> String {
        format!("FROM sessions WHERE life = $1 AND fence = $2 {}", self.database.holding_rows())
    }

    pub(super) async fn write_claimed(&self, write: Statement<'_>) -> Result<()> {
        match self.database.run(write).await? {
            0 => Err(Error::new(Reason::StoreFailed, "the store does not have the session as this daemon's")),
            _ => Ok(()),
        }
    }

    fn sealed_settings(&self, claim: &Claim, settings: &CreateSessionRequest, extras: &Extras) -> Vec<u8> {
        self.seal.close(&claim.place("settings"), &[settings.encode_to_vec(), extras.encode_to_vec()].concat())
    }
}

impl Claim {
    /// With the life as $1 and the fence as $2.
    pub(super) fn statement<'a>(&'a self, text: impl Into<std::borrow::Cow<'a, str>>) -> Statement<'a> {
        sql(text).bind(&self.life).bind(self.fence)
    }

    pub(super) fn place(&self, part: &str) -> String {
        format!("session {part} {}", self.life)
    }
}

impl Progress {
    fn bind_to<'a>(&self, statement: Statement<'a>) -> Statement<'a> {
        statement.bind(self.expires_at.map(to_millis)).bind(self.last_tab).bind(self.last_ref).bind(self.last_event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn another_daemons_sessions_are_deleted_once_long_expired() {
        let folder = tempfile::tempdir().unwrap();
        let open = |port| Store::open(folder.path(), None, None, port);
        // Together, as the first migration must bear that.
        let (first, second) = tokio::try_join!(open(1), open(2)).unwrap();
        let now = SystemTime::now();
        for (id, expires_at) in [("old", Some(now - Duration::from_secs(4000))), ("new", Some(now)), ("lasting", None)]
        {
            let record = SessionRecord {
                claim: Claim { life: id.into(), fence: 1 },
                node: Some(second.slot.name.clone()),
                id: id.into(),
                created_at: now,
                progress: Progress { expires_at, ..Progress::default() },
                settings: Ok(CreateSessionRequest::default()),
                extras: Extras::default(),
            };
            second.add_session(&record).await.unwrap();
        }
        drop(first);
        open(1).await.unwrap();
        let mut left: Vec<_> = second.sessions_left().await.unwrap().into_iter().map(|record| record.id).collect();
        left.sort();
        assert_eq!(left, ["lasting", "new"]);
    }
}
