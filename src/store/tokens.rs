//! The tokens that let callers in. Only their digests are kept.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use sqlx::SqlitePool;

use super::{Store, connect, from_millis, private_file, to_millis};
use crate::error::{Error, Reason, Result};
use crate::words::quote;

/// Grows by a byte at each change, so that a running daemon can tell by one look at its size.
const STAMP: &str = "tokens.changed";
const ID_DIGITS: usize = 12;

#[derive(Clone)]
pub struct Tokens {
    pool: SqlitePool,
    stamp: PathBuf,
}

pub struct TokenRecord {
    /// A token is long and random, so a plain hash of it cannot be guessed back.
    pub digest: String,
    pub tenant: String,
    pub created_at: SystemTime,
    pub is_revoked: bool,
}

impl Store {
    pub fn tokens(&self) -> Tokens {
        Tokens { pool: self.pool.clone(), stamp: self.reserve.with_file_name(STAMP) }
    }
}

impl Tokens {
    /// Works beside a running daemon.
    pub async fn open(folder: &Path) -> Result<Self> {
        Ok(Self { pool: connect(folder).await?, stamp: folder.join(STAMP) })
    }

    pub fn digest(token: &str) -> String {
        Sha256::digest(token.trim()).iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Differs after every change.
    pub fn revision(&self) -> u64 {
        self.stamp.metadata().map_or(0, |stamp| stamp.len())
    }

    /// Oldest first. Revoked ones stay, which is what keeps the door shut after the last.
    pub async fn list(&self) -> Result<Vec<TokenRecord>> {
        let select =
            sqlx::query_as("SELECT digest, tenant, created_at, revoked_at FROM tokens ORDER BY created_at, digest");
        let record = |(digest, tenant, created_at, revoked_at): (String, String, i64, Option<i64>)| TokenRecord {
            digest,
            tenant,
            created_at: from_millis(created_at),
            is_revoked: revoked_at.is_some(),
        };
        Ok(select.fetch_all(&self.pool).await?.into_iter().map(record).collect())
    }

    pub async fn create(&self, tenant: &str) -> Result<String> {
        let token = format!("bd_{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple());
        let insert = sqlx::query("INSERT INTO tokens (digest, tenant, created_at) VALUES ($1, $2, $3)");
        insert.bind(Self::digest(&token)).bind(tenant).bind(to_millis(SystemTime::now())).execute(&self.pool).await?;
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
        let update = sqlx::query("UPDATE tokens SET revoked_at = $1 WHERE digest = $2 AND revoked_at IS NULL");
        update.bind(to_millis(SystemTime::now())).bind(&record.digest).execute(&self.pool).await?;
        self.announce().await.map(|()| record)
    }

    async fn announce(&self) -> Result<()> {
        // A revocation must survive a power cut.
        sqlx::query("PRAGMA wal_checkpoint(FULL)").execute(&self.pool).await?;
        private_file(&self.stamp).and_then(|mut stamp| stamp.write_all(b".")).map_err(|error| {
            Error::new(Reason::StoreFailed, format!("cannot tell a running daemon of the change: {error}. Restart it"))
        })
    }
}

impl TokenRecord {
    /// Names it in a list without giving it away.
    pub fn id(&self) -> &str {
        &self.digest[..ID_DIGITS]
    }
}
