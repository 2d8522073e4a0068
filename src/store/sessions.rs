//! The records of living sessions.

use std::time::SystemTime;

use prost::Message;

use super::{Store, from_millis, to_millis};
use crate::api::proto::CreateSessionRequest;
use crate::checkpoint::Checkpoint;
use crate::error::{Error, Reason, Result};
use crate::limits;

pub struct SessionRecord {
    pub life: String,
    pub id: String,
    pub created_at: SystemTime,
    pub expires_at: Option<SystemTime>,
    pub last_tab: u32,
    pub last_ref: u32,
    pub last_event: u32,
    /// An error if the daemon lacks the key.
    pub settings: Result<CreateSessionRequest>,
}

impl Store {
    /// Adds a session, or updates it.
    pub async fn put_session(&self, record: &SessionRecord) -> Result<()> {
        sqlx::query(
            "INSERT INTO sessions (life, node, tenant, id, created_at, expires_at, last_ref, sealed_settings, last_tab, last_event)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
             ON CONFLICT (life) DO UPDATE
             SET expires_at = $6, last_ref = $7, sealed_settings = $8, last_tab = $9, last_event = $10",
        )
        .bind(&record.life)
        .bind(&self.node)
        .bind(&self.tenant)
        .bind(&record.id)
        .bind(to_millis(record.created_at))
        .bind(record.expires_at.map(to_millis))
        .bind(i64::from(record.last_ref))
        .bind(self.seal.close(&place("settings", &record.life), &record.settings.clone()?.encode_to_vec()))
        .bind(i64::from(record.last_tab))
        .bind(i64::from(record.last_event))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn tenants_with_sessions(&self) -> Result<Vec<String>> {
        let select = sqlx::query_scalar("SELECT DISTINCT tenant FROM sessions WHERE node = $1");
        Ok(select.bind(&self.node).fetch_all(&self.pool).await?)
    }

    /// The tenant's sessions on this node, oldest first.
    pub async fn sessions(&self) -> Result<Vec<SessionRecord>> {
        type Row = (String, String, i64, Option<i64>, i64, i64, i64, Vec<u8>);
        let select = sqlx::query_as(
            "SELECT life, id, created_at, expires_at, last_tab, last_ref, last_event, sealed_settings
             FROM sessions WHERE node = $1 AND tenant = $2 ORDER BY created_at",
        );
        let record = |(life, id, created_at, expires_at, last_tab, last_ref, last_event, sealed): Row| {
            let opened =
                self.seal.open(&place("settings", &life), &sealed).map_err(|error| error.about("the session's record"));
            let damaged = |error| Error::new(Reason::StoreFailed, format!("the session's record is damaged: {error}"));
            let settings = opened.and_then(|bytes| CreateSessionRequest::decode(bytes.as_slice()).map_err(damaged));
            SessionRecord {
                life,
                id,
                created_at: from_millis(created_at),
                expires_at: expires_at.map(from_millis),
                last_tab: last_tab as u32,
                last_ref: last_ref as u32,
                last_event: last_event as u32,
                settings,
            }
        };
        Ok(select.bind(&self.node).bind(&self.tenant).fetch_all(&self.pool).await?.into_iter().map(record).collect())
    }

    /// Raises the last event number of all those sessions.
    pub async fn skip_events(&self, count: u32) -> Result<()> {
        let update = sqlx::query("UPDATE sessions SET last_event = last_event + $1 WHERE node = $2 AND tenant = $3");
        update.bind(i64::from(count)).bind(&self.node).bind(&self.tenant).execute(&self.pool).await?;
        Ok(())
    }

    /// Also deletes its capture and its requests. `thoroughly` clears them from the files too, which costs a sync.
    pub async fn delete_session(&self, life: &str, thoroughly: bool) -> Result<()> {
        self.delete(|| sqlx::query("DELETE FROM sessions WHERE life = $1").bind(life)).await?;
        if thoroughly {
            self.flush().await;
        }
        Ok(())
    }

    pub async fn put_capture(&self, life: &str, checkpoint: &Checkpoint) -> Result<()> {
        let json = checkpoint.to_json();
        limits::check_bytes("the session's storage", json.len(), limits::STATE_BYTES)?;
        let insert = sqlx::query(
            "INSERT INTO captures (life, sealed_checkpoint) VALUES ($1, $2) ON CONFLICT (life) DO UPDATE SET sealed_checkpoint = $2",
        );
        insert.bind(life).bind(self.seal.close(&place("capture", life), json.as_bytes())).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn capture(&self, life: &str) -> Result<Option<Checkpoint>> {
        let select = sqlx::query_scalar("SELECT sealed_checkpoint FROM captures WHERE life = $1");
        let sealed: Option<Vec<u8>> = select.bind(life).fetch_optional(&self.pool).await?;
        sealed.map(|sealed| Checkpoint::from_json(&self.seal.open(&place("capture", life), &sealed)?)).transpose()
    }

    pub async fn put_request(&self, life: &str, number: i64, request: &[u8]) -> Result<()> {
        let insert = sqlx::query(
            "INSERT INTO requests (life, number, sealed_request) VALUES ($1, $2, $3) ON CONFLICT (life, number) DO UPDATE SET sealed_request = $3",
        );
        insert
            .bind(life)
            .bind(number)
            .bind(self.seal.close(&place("request", life), request))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn delete_request(&self, life: &str, number: i64) -> Result<()> {
        sqlx::query("DELETE FROM requests WHERE life = $1 AND number = $2")
            .bind(life)
            .bind(number)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Oldest first, with their numbers.
    pub async fn requests(&self, life: &str) -> Result<Vec<(i64, Vec<u8>)>> {
        let select = sqlx::query_as("SELECT number, sealed_request FROM requests WHERE life = $1 ORDER BY number");
        let rows: Vec<(i64, Vec<u8>)> = select.bind(life).fetch_all(&self.pool).await?;
        rows.into_iter()
            .map(|(number, sealed)| Ok((number, self.seal.open(&place("request", life), &sealed)?)))
            .collect()
    }
}

fn place(part: &str, life: &str) -> String {
    format!("session {part} {life}")
}
