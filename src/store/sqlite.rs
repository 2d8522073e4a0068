//! The store as a file in the data folder.

use std::fmt::Display;
use std::fs::{File, Permissions};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use sqlx::migrate::Migrator;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{SqliteExecutor, SqlitePool};

use super::database::{Migrations, Row, Statement, migration_problem};
use crate::error::{Error, Reason, Result};

const MIGRATIONS: Migrations = Migrations(&[
    include_str!("migrations/sqlite/1_states_and_sessions.sql"),
    include_str!("migrations/sqlite/2_last_event.sql"),
    include_str!("migrations/sqlite/3_files.sql"),
    include_str!("migrations/sqlite/4_tokens.sql"),
    include_str!("migrations/sqlite/5_fence.sql"),
    include_str!("migrations/sqlite/6_suspension.sql"),
]);
pub const FILE: &str = "browserd.db";
const RESERVE_BYTES: usize = 256 * 1024;

pub struct Sqlite {
    pub pool: SqlitePool,
    /// Even a deletion needs room, so some is set aside for when the disk is full.
    reserve: PathBuf,
    log: PathBuf,
    /// Grows by a byte at each change of the tokens, so that a running daemon can tell by one look at its size.
    pub stamp: PathBuf,
}

impl Sqlite {
    pub async fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let failed = |cause: &dyn Display| cannot_open(folder, cause);
        // SQLite gives its other files the mode of this one.
        private_file(&path).map_err(|error| failed(&error))?;
        // sqlx has no lock for SQLite's migrations. A file system that has none either is left to its luck.
        let turn = File::open(folder).map_err(|error| failed(&error))?;
        let _turn = tokio::task::spawn_blocking(move || turn.lock().map(|()| turn)).await;
        let options = SqliteConnectOptions::new()
            .filename(&path)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Normal);
        // One connection makes writes queue here, rather than fail as busy.
        let pool = SqlitePoolOptions::new()
            .max_connections(1)
            .test_before_acquire(false)
            .idle_timeout(None)
            .max_lifetime(None)
            .connect_with(options.foreign_keys(true).pragma("secure_delete", "ON"))
            .await
            .map_err(|error| failed(&error))?;
        let migrator = Migrator::new(MIGRATIONS).await.map_err(|error| failed(&error))?;
        migrator.run(&pool).await.map_err(|error| failed(&migration_problem(&error)))?;
        let log = folder.join(format!("{FILE}-wal"));
        Ok(Self { pool, log, reserve: folder.join("reserve"), stamp: folder.join("tokens.changed") })
    }

    pub async fn begin(&self) -> Result<sqlx::Transaction<'static, sqlx::Sqlite>> {
        self.pool.begin_with("BEGIN IMMEDIATE").await.map_err(failed)
    }

    pub async fn keep_reserve(&self) {
        if !self.reserve.exists()
            && private_file(&self.reserve).is_ok()
            && tokio::fs::write(&self.reserve, vec![1; RESERVE_BYTES]).await.is_err()
        {
            self.spend_reserve().await;
        }
    }

    /// False if there was none.
    pub async fn spend_reserve(&self) -> bool {
        tokio::fs::remove_file(&self.reserve).await.is_ok()
    }

    /// Moves the log into the database and syncs it.
    pub async fn flush(&self) {
        match sqlx::query_as::<_, (bool,)>("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&self.pool).await {
            Ok((false,)) => return self.keep_reserve().await,
            Ok((true,)) => tracing::warn!("cannot flush the store's log, because another program is reading it"),
            Err(error) => tracing::warn!(%error, "cannot flush the store's log"),
        }
        // What is only in the log lasts once that is synced. SQLite holds no lock on this file, so closing it is safe.
        if let Err(error) = async { tokio::fs::File::open(&self.log).await?.sync_all().await }.await {
            tracing::warn!(%error, "cannot sync the store's log");
        }
    }
}

pub async fn run(on: impl SqliteExecutor<'_>, statement: Statement<'_>) -> Result<u64> {
    let (text, arguments) = statement.into_parts::<sqlx::Sqlite>();
    Ok(sqlx::query_with(&text, arguments).execute(on).await.map_err(failed)?.rows_affected())
}

pub async fn rows<T: Row>(on: impl SqliteExecutor<'_>, statement: Statement<'_>) -> Result<Vec<T>> {
    let (text, arguments) = statement.into_parts::<sqlx::Sqlite>();
    sqlx::query_as_with(&text, arguments).fetch_all(on).await.map_err(failed)
}

pub fn failed(error: sqlx::Error) -> Error {
    let cause = error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned());
    Error::new(
        Reason::StoreFailed,
        format!(
            "the store failed: {cause}. Nothing in it has changed; check the free space of the daemon's --data-dir"
        ),
    )
}

pub fn cannot_open(folder: &Path, cause: &dyn Display) -> Error {
    Error::new(Reason::StoreFailed, format!("cannot open the store {}: {cause}", folder.join(FILE).display()))
}

pub fn private_file(path: &Path) -> std::io::Result<File> {
    let file = File::options().create(true).read(true).append(true).mode(0o600).open(path)?;
    file.set_permissions(Permissions::from_mode(0o600))?;
    Ok(file)
}
