//! Runs a statement on whichever database the store is in.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use futures_util::future::{BoxFuture, FutureExt};
use sqlx::error::BoxDynError;
use sqlx::migrate::{MigrateError, Migration, MigrationSource, MigrationType};
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{Arguments, Encode, FromRow, Type};

use super::PostgresUrl;
use super::postgres::{Line, Postgres};
use super::sqlite::{self, Sqlite};
use crate::error::Result;

#[derive(Clone)]
pub enum Database {
    Sqlite(Arc<Sqlite>),
    Postgres(Postgres),
}

/// Dropping it undoes it.
pub enum Transaction {
    Sqlite(sqlx::Transaction<'static, sqlx::Sqlite>),
    Postgres(Line),
}

#[derive(Clone)]
pub struct Statement<'a> {
    pub(super) text: Cow<'a, str>,
    values: Vec<Value<'a>>,
}

/// PostgreSQL needs to know the type even of a NULL.
#[derive(Clone)]
pub enum Value<'a> {
    Number(Option<i64>),
    Text(Option<Cow<'a, str>>),
    Bytes(Option<Cow<'a, [u8]>>),
}

/// A tuple of a row's columns.
pub trait Row: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin {}
impl<T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin> Row for T {}

/// They are numbered from 1.
#[derive(Debug)]
pub struct Migrations(pub &'static [&'static str]);

pub fn sql<'a>(text: impl Into<Cow<'a, str>>) -> Statement<'a> {
    Statement { text: text.into(), values: Vec::new() }
}

pub fn migration_problem(error: &MigrateError) -> String {
    match error {
        MigrateError::VersionMissing(_) | MigrateError::VersionMismatch(_) => {
            format!("{error}. Was it written by a newer browserd, or by another program?")
        }
        _ => error.to_string(),
    }
}

impl Database {
    pub async fn open(folder: &Path, url: Option<&PostgresUrl>) -> Result<Self> {
        Ok(match url {
            Some(url) => Self::Postgres(Postgres::open(url).await?),
            None => Self::Sqlite(Sqlite::open(folder).await?.into()),
        })
    }

    pub async fn close(&self) {
        match self {
            Self::Sqlite(sqlite) => sqlite.pool.close().await,
            Self::Postgres(postgres) => postgres.close().await,
        }
    }

    /// Returns how many rows it has changed.
    pub async fn run(&self, statement: Statement<'_>) -> Result<u64> {
        match self {
            Self::Sqlite(sqlite) => sqlite::run(&sqlite.pool, statement).await,
            Self::Postgres(postgres) => postgres.line().await?.run(statement).await,
        }
    }

    pub async fn rows<T: Row>(&self, statement: Statement<'_>) -> Result<Vec<T>> {
        match self {
            Self::Sqlite(sqlite) => sqlite::rows(&sqlite.pool, statement).await,
            Self::Postgres(postgres) => postgres.line().await?.rows(statement).await,
        }
    }

    pub async fn row<T: Row>(&self, statement: Statement<'_>) -> Result<Option<T>> {
        Ok(self.rows(statement).await?.pop())
    }

    /// As `run`, but it also works on a full disk.
    pub async fn delete(&self, statement: Statement<'_>) -> Result<u64> {
        match (self.run(statement.clone()).await, self) {
            (Err(_), Self::Sqlite(sqlite)) if sqlite.spend_reserve().await => self.run(statement).await,
            (deleted, _) => deleted,
        }
    }

    /// No two transactions that name the same lock run at one time, in any process.
    pub async fn begin(&self, lock: &str) -> Result<Transaction> {
        Ok(match self {
            Self::Sqlite(sqlite) => Transaction::Sqlite(sqlite.begin().await?),
            Self::Postgres(postgres) => Transaction::Postgres(postgres.begin(lock).await?),
        })
    }

    /// Ends a SELECT whose rows nobody may change until the statement around it is done. SQLite has only one writer.
    pub fn holding_rows(&self) -> &'static str {
        if matches!(self, Self::Postgres(_)) { "FOR SHARE" } else { "" }
    }
}

impl Transaction {
    pub async fn run(&mut self, statement: Statement<'_>) -> Result<u64> {
        match self {
            Self::Sqlite(transaction) => sqlite::run(&mut **transaction, statement).await,
            Self::Postgres(line) => line.run(statement).await,
        }
    }

    pub async fn rows<T: Row>(&mut self, statement: Statement<'_>) -> Result<Vec<T>> {
        match self {
            Self::Sqlite(transaction) => sqlite::rows(&mut **transaction, statement).await,
            Self::Postgres(line) => line.rows(statement).await,
        }
    }

    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(transaction) => transaction.commit().await.map_err(sqlite::failed),
            Self::Postgres(line) => line.commit().await,
        }
    }
}

impl<'a> Statement<'a> {
    pub fn bind(mut self, value: impl Into<Value<'a>>) -> Self {
        self.values.push(value.into());
        self
    }

    pub(super) fn into_parts<D: sqlx::Database>(self) -> (Cow<'a, str>, D::Arguments<'static>)
    where
        Option<i64>: Encode<'static, D> + Type<D>,
        Option<String>: Encode<'static, D> + Type<D>,
        Option<Vec<u8>>: Encode<'static, D> + Type<D>,
    {
        let mut arguments = D::Arguments::default();
        for value in self.values {
            let added = match value {
                Value::Number(number) => arguments.add(number),
                Value::Text(text) => arguments.add(text.map(Cow::into_owned)),
                Value::Bytes(bytes) => arguments.add(bytes.map(Cow::into_owned)),
            };
            added.expect("no value comes near the 2 GB that a database takes");
        }
        (self.text, arguments)
    }
}

macro_rules! values {
    ($($kind:ty => |$given:ident| $value:expr;)*) => {
        $(impl<'a> From<$kind> for Value<'a> {
            fn from($given: $kind) -> Self {
                $value
            }
        })*
    };
}

values! {
    i64 => |number| Self::Number(Some(number));
    u32 => |number| Self::Number(Some(number.into()));
    usize => |number| Self::Number(Some(number as i64));
    Option<i64> => |number| Self::Number(number);
    &'a str => |text| Self::Text(Some(text.into()));
    &'a String => |text| Self::Text(Some(text.into()));
    Option<&'a str> => |text| Self::Text(text.map(Into::into));
    &'a [u8] => |bytes| Self::Bytes(Some(bytes.into()));
    Vec<u8> => |bytes| Self::Bytes(Some(bytes.into()));
    Option<Vec<u8>> => |bytes| Self::Bytes(bytes.map(Into::into));
}

impl MigrationSource<'static> for Migrations {
    fn resolve(self) -> BoxFuture<'static, std::result::Result<Vec<Migration>, BoxDynError>> {
        let migration = |(text, version): (&&'static str, i64)| {
            Migration::new(version, "".into(), MigrationType::Simple, (*text).into(), false)
        };
        std::future::ready(Ok(self.0.iter().zip(1..).map(migration).collect())).boxed()
    }
}
