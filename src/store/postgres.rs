//! The store in PostgreSQL, which may be slow, far or away.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::pool::PoolConnection;
use sqlx::postgres::PgPoolOptions;
use sqlx::{Connection, Executor, PgConnection, PgPool};
use tokio::time::timeout;

use super::PostgresUrl;
use super::database::{Migrations, Row, Statement, migration_problem, sql};
use super::postgres_tls::Relay;
use crate::error::{Error, Input, Reason, Result};

const MIGRATIONS: Migrations = Migrations(&[
    include_str!("migrations/postgres/1_tables.sql"),
    include_str!("migrations/postgres/2_suspension.sql"),
]);
/// The lease has one more.
const CONNECTIONS: u32 = 7;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// Long enough for the largest state.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(20);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
/// The server ends the transaction of a node that has frozen, whose lock the others would wait for.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'";
const TLS_IMPLIED: &str = ". A server on another machine needs verified TLS: name its authority with sslrootcert, or \
    choose another sslmode";

#[derive(Clone)]
pub struct Postgres {
    pool: PgPool,
    url: Arc<PostgresUrl>,
    _relay: Option<Arc<Relay>>,
}

/// A connection from the pool.
pub struct Line {
    connection: Option<PoolConnection<sqlx::Postgres>>,
    is_waiting: bool,
    in_transaction: bool,
}

impl Postgres {
    pub async fn open(url: &PostgresUrl) -> Result<Self> {
        let failed =
            |cause: &dyn Display| Error::new(Reason::StoreFailed, format!("cannot open the store {url}: {cause}"));
        let postgres = Self::pool(url, CONNECTIONS)?;
        // Not from the pool, which would try again and then tell only that its time ran out.
        let options = postgres.pool.connect_options();
        let connecting =
            timeout(url.connect_timeout.unwrap_or(STATEMENT_TIMEOUT), PgConnection::connect_with(&options)).await;
        let mut connection = connecting.map_err(|_| failed(&"it does not answer"))?.map_err(|error| {
            let cause = cause(&error);
            let is_tls = url.is_tls_implied && ["TLS", "certificate"].iter().any(|sign| cause.contains(sign));
            failed(&(cause + if is_tls { TLS_IMPLIED } else { "" }))
        })?;
        migrate(&mut connection).await.map_err(|error| failed(&migration_problem(&error)))?;
        let _ = connection.close().await;
        Ok(postgres)
    }

    /// One connection that no other work can take, and that belongs to the current runtime.
    pub fn apart(&self) -> Self {
        Self::pool(&self.url, 1).unwrap_or_else(|error| {
            tracing::warn!("the lease has no connection of its own: {error}");
            self.clone()
        })
    }

    fn pool(url: &PostgresUrl, connections: u32) -> Result<Self> {
        let relay = url.tls.as_ref().map(Relay::start).transpose()?;
        let options = relay.iter().fold(url.options.clone(), |options, relay| relay.redirect(options));
        let pool = PgPoolOptions::new().max_connections(connections).acquire_timeout(CONNECT_TIMEOUT);
        Ok(Self { pool: pool.connect_lazy_with(options), url: url.clone().into(), _relay: relay.map(Arc::new) })
    }

    pub async fn close(&self) {
        let _ = timeout(CLOSE_TIMEOUT, self.pool.close()).await;
    }

    /// The pool tests a connection before it hands it out, so a failure here has changed nothing.
    pub async fn line(&self) -> Result<Line> {
        let connection = self.pool.acquire().await.map_err(|error| unavailable(&cause(&error)))?;
        Ok(Line { connection: Some(connection), is_waiting: false, in_transaction: false })
    }

    pub async fn begin(&self, lock: &str) -> Result<Line> {
        let mut line = self.line().await?;
        line.in_transaction = true;
        let answer = timeout(STATEMENT_TIMEOUT, line.ask().execute(BEGIN)).await.ok();
        line.hear(answer, false)?;
        line.run(sql("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))").bind(lock)).await?;
        Ok(line)
    }
}

impl Line {
    pub async fn run(&mut self, statement: Statement<'_>) -> Result<u64> {
        let (text, arguments) = statement.into_parts::<sqlx::Postgres>();
        let answer = timeout(STATEMENT_TIMEOUT, sqlx::query_with(&text, arguments).execute(self.ask())).await.ok();
        Ok(self.hear(answer, !self.in_transaction)?.rows_affected())
    }

    pub async fn rows<T: Row>(&mut self, statement: Statement<'_>) -> Result<Vec<T>> {
        let (text, arguments) = statement.into_parts::<sqlx::Postgres>();
        let answer = timeout(STATEMENT_TIMEOUT, sqlx::query_as_with(&text, arguments).fetch_all(self.ask())).await.ok();
        self.hear(answer, false)
    }

    pub async fn commit(mut self) -> Result<()> {
        self.in_transaction = false;
        self.run(sql("COMMIT")).await.map(drop)
    }

    fn ask(&mut self) -> &mut PgConnection {
        self.is_waiting = true;
        self.connection.as_mut().expect("it is taken only on drop")
    }

    /// There is no answer if the time ran out.
    fn hear<T>(&mut self, answer: Option<sqlx::Result<T>>, may_have_written: bool) -> Result<T> {
        self.is_waiting = answer.is_none();
        let broken = |cause: &str| match may_have_written {
            false => unavailable(cause),
            true => Error {
                input: Input::Unknown,
                ..Error::new(
                    Reason::StoreFailed,
                    format!("PostgreSQL broke off a write, which may have been made: {cause}"),
                )
            },
        };
        answer.ok_or_else(|| broken("it did not answer"))?.map_err(|error| {
            // These classes are the connection's and the operator's.
            let code = error.as_database_error().and_then(|error| error.code());
            match code.is_some_and(|code| !code.starts_with("08") && !code.starts_with("57")) {
                true => Error::new(
                    Reason::StoreFailed,
                    format!("the store failed: {}. Nothing in it has changed", cause(&error)),
                ),
                false => broken(&cause(&error)),
            }
        })
    }
}

impl Drop for Line {
    /// Back in the pool, the connection would wait for a server that may never answer, or keep its transaction open.
    fn drop(&mut self) {
        self.connection.take_if(|_| self.is_waiting || self.in_transaction).map(PoolConnection::detach);
    }
}

/// The lock lets nodes start together. It ends with the transaction, as a pooler may give each another connection.
async fn migrate(connection: &mut PgConnection) -> Result<(), MigrateError> {
    let (mut migrator, mut transaction) = (Migrator::new(MIGRATIONS).await?, connection.begin().await?);
    transaction.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED").await?;
    transaction.execute("SELECT pg_advisory_xact_lock(hashtextextended('migrations', 0))").await?;
    migrator.set_locking(false).run_direct(&mut *transaction).await?;
    Ok(transaction.commit().await?)
}

fn cause(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(error) => error.message().into(),
        sqlx::Error::Io(error) => error.to_string(),
        sqlx::Error::PoolTimedOut => format!("no connection within {} s", CONNECT_TIMEOUT.as_secs()),
        error => error.to_string(),
    }
}

fn unavailable(cause: &str) -> Error {
    Error::new(Reason::StoreUnavailable, format!("PostgreSQL cannot be reached: {cause}. Try again"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_migration_never_changes() {
        use sha2::Digest;
        let digest: String = sha2::Sha256::digest(MIGRATIONS.0[0]).iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(digest, "f6cae4cb8b4e7f61e341e10a9716dc5ba16d15f0bc3e462202439fbff7da2879");
    }
}
