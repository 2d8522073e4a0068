//! What outlives the daemon: saved states, scripts' files, and the records from which sessions come back.
//!
//! The queries keep to what PostgreSQL takes too; only the migrations and the pragmas are SQLite's.

mod files;
mod quota;
mod seal;
mod sessions;
mod states;
mod tokens;

use std::fs::{File, Permissions};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use files::FilePath;
use futures_util::future::{BoxFuture, FutureExt};
use seal::Seal;
pub use sessions::SessionRecord;
use sqlx::migrate::{Migration, MigrationSource, MigrationType, Migrator};
use sqlx::query::Query;
use sqlx::sqlite::{SqliteArguments, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Sqlite, SqlitePool};
pub use tokens::{TokenRecord, Tokens};

use crate::error::{Error, Reason, Result};

const MIGRATIONS: &[(i64, &str)] = &[
    (1, include_str!("store/migrations/sqlite/1_states_and_sessions.sql")),
    (2, include_str!("store/migrations/sqlite/2_last_event.sql")),
    (3, include_str!("store/migrations/sqlite/3_files.sql")),
    (4, include_str!("store/migrations/sqlite/4_tokens.sql")),
];
const FILE: &str = "browserd.db";
const RESERVE_BYTES: usize = 256 * 1024;
/// Whose things are when there are no tokens, or only BROWSERD_TOKEN.
pub const DEFAULT_TENANT: &str = "default";

/// One tenant's view of the store.
#[derive(Clone)]
pub struct Store {
    pool: SqlitePool,
    tenant: String,
    /// In bytes.
    quota: Option<u64>,
    writing: Arc<tokio::sync::Mutex<()>>,
    seal: Arc<Seal>,
    /// Daemons that share a folder share its states, but each has its own sessions.
    node: String,
    _node_lock: Arc<File>,
    reserve: PathBuf,
}

#[derive(Debug)]
struct Embedded;

impl Store {
    /// With a key, all that is written from now on is encrypted.
    pub async fn open(folder: &Path, key: Option<&str>) -> Result<Self> {
        let pool = connect(folder).await?;
        let (node, node_lock) = claim_node(folder).map_err(|error| cannot_open(folder, &error))?;
        let seal = match key {
            Some(key) => Seal::with_key(key, &salt(&pool).await?)?,
            None => Seal::default(),
        };
        let store = Self {
            pool,
            tenant: DEFAULT_TENANT.into(),
            quota: None,
            writing: Arc::default(),
            seal: seal.into(),
            node,
            _node_lock: node_lock.into(),
            reserve: folder.join("reserve"),
        };
        store.keep_reserve().await;
        Ok(store)
    }

    pub fn of_tenant(&self, tenant: &str, quota: Option<u64>) -> Self {
        Self { tenant: tenant.into(), quota, writing: Arc::default(), ..self.clone() }
    }

    pub fn tenant(&self) -> &str {
        &self.tenant
    }

    /// For all tenants.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// Even a deletion needs room, so some is set aside for when the disk is full.
    async fn keep_reserve(&self) {
        if !self.reserve.exists()
            && private_file(&self.reserve).is_ok()
            && tokio::fs::write(&self.reserve, vec![1; RESERVE_BYTES]).await.is_err()
        {
            let _ = tokio::fs::remove_file(&self.reserve).await;
        }
    }

    /// Returns how many rows the statement has deleted.
    async fn delete<'a>(&self, statement: impl Fn() -> Query<'a, Sqlite, SqliteArguments<'a>>) -> Result<u64> {
        let deleted = match statement().execute(&self.pool).await {
            Err(_) if tokio::fs::remove_file(&self.reserve).await.is_ok() => statement().execute(&self.pool).await,
            deleted => deleted,
        };
        Ok(deleted?.rows_affected())
    }

    /// Moves the log into the database and syncs it. A write then survives a power cut, and what was
    /// deleted is in no file.
    async fn flush(&self) {
        match sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await {
            Ok(_) => self.keep_reserve().await,
            Err(error) => tracing::warn!(%error, "cannot flush the store's log"),
        }
    }
}

impl MigrationSource<'static> for Embedded {
    fn resolve(self) -> BoxFuture<'static, std::result::Result<Vec<Migration>, sqlx::error::BoxDynError>> {
        let migration = |(version, sql): &(i64, &'static str)| {
            Migration::new(*version, "".into(), MigrationType::Simple, (*sql).into(), false)
        };
        std::future::ready(Ok(MIGRATIONS.iter().map(migration).collect())).boxed()
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let cause = error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned());
        Self::new(
            Reason::StoreFailed,
            format!(
                "the store failed: {cause}. Nothing in it has changed; check the free space of the daemon's --data-dir"
            ),
        )
    }
}

async fn connect(folder: &Path) -> Result<SqlitePool> {
    let path = folder.join(FILE);
    let failed = |cause: &dyn std::fmt::Display| cannot_open(folder, cause);
    // SQLite gives its other files the mode of this one.
    private_file(&path).map_err(|error| failed(&error))?;
    let options = SqliteConnectOptions::new()
        .filename(&path)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Normal);
    // One connection makes writes queue here, rather than fail as busy.
    let pool =
        SqlitePoolOptions::new().max_connections(1).test_before_acquire(false).idle_timeout(None).max_lifetime(None);
    let pool = pool
        .connect_with(options.foreign_keys(true).pragma("secure_delete", "ON"))
        .await
        .map_err(|error| failed(&error))?;
    let migrator = Migrator::new(Embedded).await.map_err(|error| failed(&error))?;
    migrator.run(&pool).await.map_err(|error| failed(&format_args!("{error}. Was it written by a newer browserd?")))?;
    Ok(pool)
}

fn cannot_open(folder: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::new(Reason::StoreFailed, format!("cannot open the store {}: {cause}", folder.join(FILE).display()))
}

async fn salt(pool: &SqlitePool) -> Result<Vec<u8>> {
    let insert = sqlx::query("INSERT INTO facts (name, value) VALUES ('salt', $1) ON CONFLICT DO NOTHING");
    insert.bind(uuid::Uuid::new_v4().as_bytes().to_vec()).execute(pool).await?;
    Ok(sqlx::query_scalar("SELECT value FROM facts WHERE name = 'salt'").fetch_one(pool).await?)
}

/// The first name that no running daemon holds, which after a restart is the same again.
fn claim_node(folder: &Path) -> std::io::Result<(String, File)> {
    for number in 1.. {
        let lock = private_file(&folder.join(format!("node-{number}.lock")))?;
        match lock.try_lock() {
            Err(std::fs::TryLockError::WouldBlock) => {}
            locked => return locked.map(|()| (number.to_string(), lock)).map_err(Into::into),
        }
    }
    unreachable!("there are fewer daemons than numbers")
}

fn private_file(path: &Path) -> std::io::Result<File> {
    let file = File::options().create(true).append(true).mode(0o600).open(path)?;
    file.set_permissions(Permissions::from_mode(0o600))?;
    Ok(file)
}

fn to_millis(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

fn from_millis(millis: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.max(0) as u64)
}
