//! What outlives the daemon: saved states, scripts' files, tokens, and the records from which sessions come back.
//!
//! Each query is written once, for SQLite and PostgreSQL alike. What differs is in `sqlite.rs` and `postgres.rs`.

mod copy;
mod database;
mod downloads;
mod files;
mod nodes;
mod owners;
mod postgres;
mod postgres_tls;
mod postgres_url;
mod quota;
mod seal;
mod sessions;
mod slot;
mod sqlite;
mod states;
mod tokens;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use copy::copy;
use database::{Database, sql};
pub use files::FilePath;
pub use nodes::{Applicant, NodeRecord, Nodes};
pub use postgres_url::PostgresUrl;
pub use quota::check_session_quota;
use seal::Seal;
pub use sessions::{Claim, Extras, Progress, SessionRecord};
pub use slot::Slot;
pub use tokens::{TokenRecord, Tokens};

use crate::error::Result;

/// Whose things are when there are no tokens, or only BROWSERD_TOKEN.
pub const DEFAULT_TENANT: &str = "default";

/// One tenant's view of the store.
#[derive(Clone)]
pub struct Store {
    database: Database,
    tenant: String,
    /// In bytes.
    quota: Option<u64>,
    seal: Arc<Seal>,
    pub slot: Arc<Slot>,
    pub tokens: Tokens,
}

impl Store {
    /// Without a URL it is SQLite, in the folder. With a key, all that is written from now on is encrypted.
    /// The port tells a daemon from the others that share the folder.
    pub async fn open(folder: &Path, url: Option<&PostgresUrl>, key: Option<&str>, port: u16) -> Result<Self> {
        let database = Database::open(folder, url).await?;
        let slot = Slot::claim(folder, port)?.into();
        let seal = match key {
            Some(key) => Seal::with_key(key, &salt(&database).await?)?,
            None => Seal::default(),
        };
        if let Database::Sqlite(sqlite) = &database {
            sqlite.keep_reserve().await;
        }
        let tokens = Tokens::of(database.clone());
        let store = Self { database, tenant: DEFAULT_TENANT.into(), quota: None, seal: seal.into(), slot, tokens };
        if !store.is_shared()
            && let Err(error) = store.delete_long_expired().await
        {
            tracing::warn!("cannot delete expired sessions: {error}");
        }
        Ok(store)
    }

    pub fn of_tenant(&self, tenant: &str, quota: Option<u64>) -> Self {
        Self { tenant: tenant.into(), quota, ..self.clone() }
    }

    pub fn tenant(&self) -> &str {
        &self.tenant
    }

    /// All nodes know it, and with BROWSERD_STATE_KEY no reader of the store does.
    pub fn signing_secret(&self) -> &[u8] {
        &self.seal.signing_secret
    }

    /// It is a cluster's, whose sessions any node may come to own.
    pub fn is_shared(&self) -> bool {
        matches!(self.database, Database::Postgres(_))
    }

    /// For all tenants.
    pub async fn close(&self) {
        self.database.close().await;
    }

    /// A write then survives a power cut. With SQLite, what was deleted is then in no file.
    pub async fn flush(&self) {
        if let Database::Sqlite(sqlite) = &self.database {
            sqlite.flush().await;
        }
    }

    /// A small note of the tenant's. It is empty if there is none.
    pub async fn note(&self, name: &str) -> Result<String> {
        let name = format!("{name} of {}", self.tenant);
        let found: Option<(Vec<u8>,)> = self.database.row(sql(FACT).bind(&name)).await?;
        let opened = found.map(|(sealed,)| self.seal.open(&name, &sealed)).transpose()?;
        Ok(String::from_utf8_lossy(&opened.unwrap_or_default()).into())
    }

    pub async fn set_note(&self, name: &str, text: &str) -> Result<()> {
        let name = format!("{name} of {}", self.tenant);
        if text.is_empty() {
            return self.database.run(sql("DELETE FROM facts WHERE name = $1").bind(&name)).await.map(drop);
        }
        let put = sql("INSERT INTO facts (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2");
        self.database.run(put.bind(&name).bind(self.seal.close(&name, text.as_bytes()))).await.map(drop)
    }
}

const FACT: &str = "SELECT value FROM facts WHERE name = $1";

async fn salt(database: &Database) -> Result<Vec<u8>> {
    let insert = sql("INSERT INTO facts (name, value) VALUES ('salt', $1) ON CONFLICT DO NOTHING");
    database.run(insert.bind(uuid::Uuid::new_v4().as_bytes().to_vec())).await?;
    let (salt,) = database.row(sql(FACT).bind("salt")).await?.unwrap_or_default();
    Ok(salt)
}

fn to_millis(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

fn from_millis(millis: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.max(0) as u64)
}
