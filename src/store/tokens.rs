//! The tokens that let callers in. Only their digests are kept.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::database::{Database, sql};
use super::sqlite::private_file;
use super::{PostgresUrl, from_millis, to_millis};
use crate::error::{Error, Reason, Result};
use crate::words::quote;

const ID_DIGITS: usize = 12;
const NODES_POLL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Tokens {
    database: Database,
    /// With PostgreSQL, as of the node's last renewal.
    revision: Arc<AtomicU64>,
}

pub struct TokenRecord {
    /// A token is long and random, so a plain hash of it cannot be guessed back.
    pub digest: String,
    pub tenant: String,
    pub created_at: SystemTime,
    pub is_revoked: bool,
}

impl Tokens {
    /// Works beside a running daemon.
    pub async fn open(folder: &Path, url: Option<&PostgresUrl>) -> Result<Self> {
        Database::open(folder, url).await.map(Self::of)
    }

    pub(super) fn of(database: Database) -> Self {
        Self { database, revision: Arc::default() }
    }

    pub fn digest(token: &str) -> String {
        Sha256::digest(token.trim()).iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Differs after every change, and takes no query.
    pub fn revision(&self) -> u64 {
        match &self.database {
            Database::Sqlite(sqlite) => sqlite.stamp.metadata().map_or(0, |stamp| stamp.len()),
            Database::Postgres(_) => self.revision.load(SeqCst),
        }
    }

    /// A token is never deleted, and is revoked only once, so the count rises with each change.
    pub(super) async fn look_for_changes(&self, through: &Database) -> Result<u64> {
        let (changes,): (i64,) = through.rows(sql("SELECT COUNT(*) + COUNT(revoked_at) FROM tokens")).await?[0];
        self.revision.store(changes as u64, SeqCst);
        Ok(changes as u64)
    }

    /// Oldest first. Revoked ones stay, which is what keeps the door shut after the last.
    pub async fn list(&self) -> Result<Vec<TokenRecord>> {
        let select = sql("SELECT digest, tenant, created_at, revoked_at FROM tokens ORDER BY created_at, digest");
        let record = |(digest, tenant, created_at, revoked_at): (String, String, i64, Option<i64>)| TokenRecord {
            digest,
            tenant,
            created_at: from_millis(created_at),
            is_revoked: revoked_at.is_some(),
        };
        Ok(self.database.rows(select).await?.into_iter().map(record).collect())
    }

    pub async fn create(&self, tenant: &str) -> Result<String> {
        let token = format!("bd_{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple());
        let insert = sql("INSERT INTO tokens (digest, tenant, created_at) VALUES ($1, $2, $3)");
        self.database.run(insert.bind(&Self::digest(&token)).bind(tenant).bind(to_millis(SystemTime::now()))).await?;
        self.announce().await.map(|()| token)
    }

    /// Takes a token or its id.
    pub async fn revoke(&self, named: &str) -> Result<TokenRecord> {
        let (id, digest) = (named.trim(), Self::digest(named));
        let is_named = |record: &TokenRecord| record.id().eq_ignore_ascii_case(id) || record.digest == digest;
        let record = self.list().await?.into_iter().find(is_named).ok_or_else(|| {
            let shown = if id.len() > ID_DIGITS { "such token".into() } else { format!("token {}", quote(id)) };
            Error::invalid(format!("there is no {shown}. `browserd token list` shows the ids"))
        })?;
        let update = sql("UPDATE tokens SET revoked_at = $1 WHERE digest = $2 AND revoked_at IS NULL");
        self.database.run(update.bind(to_millis(SystemTime::now())).bind(&record.digest)).await?;
        self.announce().await.map(|()| record)
    }

    /// Once it has returned, every daemon's next request goes by the change.
    async fn announce(&self) -> Result<()> {
        let Database::Sqlite(sqlite) = &self.database else { return self.wait_for_the_nodes().await };
        // A revocation must survive a power cut.
        self.database.run(sql("PRAGMA wal_checkpoint(FULL)")).await?;
        private_file(&sqlite.stamp).and_then(|mut stamp| stamp.write_all(b".")).map_err(|error| {
            Error::new(Reason::StoreFailed, format!("cannot tell a running daemon of the change: {error}. Restart it"))
        })
    }

    /// Each has either seen the change or lost its lease by the time that a lease takes.
    async fn wait_for_the_nodes(&self) -> Result<()> {
        let behind = sql("SELECT id FROM nodes WHERE tokens_seen < $1 AND expires_at > clock_timestamp()")
            .bind(self.look_for_changes(&self.database).await? as i64);
        while !self.database.rows::<(String,)>(behind.clone()).await?.is_empty() {
            tokio::time::sleep(NODES_POLL).await;
        }
        Ok(())
    }
}

impl TokenRecord {
    /// Names it in a list without giving it away.
    pub fn id(&self) -> &str {
        &self.digest[..ID_DIGITS]
    }
}
