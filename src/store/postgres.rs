//! The store in PostgreSQL, which may be slow, far or away.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use sqlx::migrate::Migrator;
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, PgPool};
use tokio::time::timeout;
use url::Url;

use super::database::{Migrations, Row, Statement, migration_problem, sql};
use crate::error::{Error, Input, Reason, Result};
use crate::words::suggestion;

const MIGRATIONS: Migrations = Migrations(&[
    include_str!("migrations/postgres/1_tables.sql"),
    include_str!("migrations/postgres/2_cookie_jars.sql"),
]);
/// The lease has one more.
const CONNECTIONS: u32 = 7;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// Long enough for the largest state.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(20);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
/// The server ends the transaction of a node that has frozen, whose lock the others would wait for.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'";
const PARAMETERS: &[&str] = &[
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "user",
];

/// Shows without its password.
#[derive(Clone)]
pub struct PostgresUrl(PgConnectOptions);

#[derive(Clone)]
pub struct Postgres(PgPool);

/// A connection from the pool.
pub struct Line {
    connection: Option<PoolConnection<sqlx::Postgres>>,
    is_waiting: bool,
    in_transaction: bool,
}

impl PostgresUrl {
    /// No error repeats any of the text, whose password may be where it does not belong.
    pub fn parse(flag: &str, typed: &str) -> Result<Self> {
        let refused = |problem: &str| Error::invalid(format!("{flag} {problem}"));
        let malformed = || {
            refused(
                "must be a URL such as postgres://user:password@host/database, with any / ? # @ in the password percent-encoded",
            )
        };
        let url = Url::parse(typed.trim()).map_err(|_| malformed())?;
        let is_cut = url.path().contains('@') || url.fragment().is_some();
        if !["postgres", "postgresql"].contains(&url.scheme()) || url.cannot_be_a_base() || is_cut {
            return Err(malformed());
        }
        // sqlx would pass over a misspelt sslmode, and log a misspelt password.
        if let Some((name, _)) = url.query_pairs().find(|(name, _)| !PARAMETERS.contains(&&**name)) {
            return Err(refused(&format!("has an unknown parameter. {}", suggestion(&name, PARAMETERS))));
        }
        let options =
            PgConnectOptions::from_str(url.as_str()).map_err(|_| refused("has a bad port, address or sslmode"))?;
        let name = options.get_application_name().unwrap_or("browserd").to_owned();
        // sqlx would give TLS an IPv6 address with its brackets.
        let host = options.get_host().trim_matches(['[', ']']).to_owned();
        Ok(Self(options.host(&host).application_name(&name).disable_statement_logging()))
    }
}

impl Display for PostgresUrl {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        let (options, user) = (&self.0, self.0.get_username());
        let host = options.get_socket().map_or(options.get_host().into(), |socket| socket.to_string_lossy());
        let host = if host.parse::<std::net::Ipv6Addr>().is_ok() { format!("[{host}]").into() } else { host };
        write!(to, "postgres://{user}@{host}:{}/{}", options.get_port(), options.get_database().unwrap_or(user))
    }
}

impl Postgres {
    pub async fn open(url: &PostgresUrl) -> Result<Self> {
        let failed =
            |cause: &dyn Display| Error::new(Reason::StoreFailed, format!("cannot open the store {url}: {cause}"));
        // Not from the pool, which would try again and then tell only that its time ran out.
        let connecting = timeout(STATEMENT_TIMEOUT, PgConnection::connect_with(&url.0)).await;
        let mut connection =
            connecting.map_err(|_| failed(&"it does not answer"))?.map_err(|error| failed(&cause(&error)))?;
        // The migrator holds an advisory lock, so nodes may start together.
        let migrator = Migrator::new(MIGRATIONS).await.map_err(|error| failed(&error))?;
        migrator.run_direct(&mut connection).await.map_err(|error| failed(&migration_problem(&error)))?;
        let _ = connection.close().await;
        Ok(Self::pool(url.0.clone(), CONNECTIONS))
    }

    /// One connection that no other work can take, and that belongs to the current runtime.
    pub fn apart(&self) -> Self {
        Self::pool(PgConnectOptions::clone(&self.0.connect_options()), 1)
    }

    fn pool(options: PgConnectOptions, connections: u32) -> Self {
        Self(
            PgPoolOptions::new()
                .max_connections(connections)
                .acquire_timeout(CONNECT_TIMEOUT)
                .connect_lazy_with(options),
        )
    }

    pub async fn close(&self) {
        let _ = timeout(CLOSE_TIMEOUT, self.0.close()).await;
    }

    /// The pool tests a connection before it hands it out, so a failure here has changed nothing.
    pub async fn line(&self) -> Result<Line> {
        let connection = self.0.acquire().await.map_err(|error| unavailable(&cause(&error)))?;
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

    #[test]
    fn no_url_shows_its_password() {
        for (typed, shown) in [
            ("postgres://ada:hunter2@db/app?sslmode=require", "postgres://ada@db:5432/app"),
            (" postgresql://db:6543/app?user=ada&password=hunter2\r\n", "postgres://ada@db:6543/app"),
            ("postgres://ada:hunter2%2F@db/app", "postgres://ada@db:5432/app"),
            ("postgres://ada:hunter2/@db/app", "percent-encoded"),
            ("postgres://ada:1/hunter2@db/app", "percent-encoded"),
            ("postgres://ada:1#hunter2@db/app", "percent-encoded"),
            ("postgres://ada:1?hunter2@db/app", "unknown parameter"),
            ("postgres://db/app?pasword=hunter2", "password"),
            ("postgres://db/app?sslmode=hunter2", "sslmode"),
            ("mysql://ada:hunter2@db/app", "such as postgres://"),
            ("host=db password=hunter2", "such as postgres://"),
        ] {
            let said = PostgresUrl::parse("--store", typed).map_or_else(|error| error.message, |url| url.to_string());
            assert!(said.contains(shown) && !said.contains("hunter2"), "{typed}: {said}");
        }
    }
}
