//! Copies a SQLite store into PostgreSQL. Sealed values go as they are, so it needs no key.

use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, TypeInfo, ValueRef};

use super::database::{Database, Transaction, Value, sql};
use super::sqlite::{self, Sqlite};
use super::{PostgresUrl, Slot, nodes};
use crate::error::{Error, Result};
use crate::words::quote;

/// A session goes without its node, for any to take.
const TABLES: [(&str, &str); 9] = [
    ("facts", "name, value"),
    ("tokens", "digest, tenant, created_at, revoked_at"),
    ("states", "tenant, name, saved_at, sealed_summary, sealed_checkpoint"),
    ("files", "tenant, path, sealed_text"),
    (
        "sessions",
        "life, fence, tenant, id, created_at, expires_at, last_tab, last_ref, last_event, is_idle, sealed_settings",
    ),
    ("captures", "life, sealed_checkpoint"),
    ("cookie_jars", "life, sealed_jar"),
    ("downloads", "life, number, sealed_piece"),
    ("requests", "life, number, sealed_request"),
];
const FOR_USERS: [&str; 4] = ["states", "files", "tokens", "sessions"];

/// All of it or nothing. Returns how many there were of each thing that users know by name.
pub async fn copy(folder: &Path, to: &PostgresUrl) -> Result<Vec<(&'static str, usize)>> {
    let refused = |problem: String| Error::invalid(format!("{problem}. Nothing was copied"));
    if !folder.join(sqlite::FILE).is_file() {
        return Err(refused(format!(
            "{} has no {}. --data-dir names the daemon's folder",
            folder.display(),
            sqlite::FILE
        )));
    }
    if Slot::is_any_held(folder) {
        return Err(refused(format!(
            "a daemon is using {}. Stop it first, or its next writes would be left behind",
            folder.display()
        )));
    }
    let source = Sqlite::open(folder).await?;
    let twice = sql("SELECT tenant, id FROM sessions GROUP BY tenant, id HAVING COUNT(*) > 1");
    if let Some((tenant, id)) = sqlite::rows::<(String, String)>(&source.pool, twice).await?.pop() {
        let (tenant, id) = (quote(&tenant), quote(&id));
        return Err(refused(format!(
            "two daemons of this folder each have a session {id} of the tenant {tenant}. Close one"
        )));
    }
    let mut reading = source.begin().await?;
    let mut writing = Database::open(folder, Some(to)).await?.begin(nodes::LOCK).await?;
    if count(&mut writing, "nodes WHERE expires_at > clock_timestamp()").await? > 0 {
        return Err(refused(format!("nodes are running on {to}. Stop them first")));
    }
    for table in FOR_USERS {
        if count(&mut writing, table).await? > 0 {
            return Err(refused(format!("{to} has {table} already. Copy into an empty database")));
        }
    }
    // At most a salt, with which nothing has been sealed.
    writing.run(sql("DELETE FROM facts")).await?;
    let mut counts = Vec::new();
    for (table, columns) in TABLES {
        let places: Vec<_> = (1..=columns.split(',').count()).map(|place| format!("${place}")).collect();
        let insert = format!("INSERT INTO {table} ({columns}) VALUES ({})", places.join(", "));
        let select = format!("SELECT {columns} FROM {table}");
        let (mut rows, mut copied) = (sqlx::query(&select).fetch(&mut *reading), 0);
        while let Some(row) = rows.try_next().await.map_err(sqlite::failed)? {
            let values = (0..row.len()).map(|column| value(&row, column)).collect::<sqlx::Result<Vec<_>>>();
            let values = values.map_err(sqlite::failed)?;
            writing.run(values.into_iter().fold(sql(&insert), |insert, value| insert.bind(value))).await?;
            copied += 1;
        }
        counts.extend(FOR_USERS.contains(&table).then_some((table, copied)));
    }
    writing.commit().await.map(|()| counts)
}

async fn count(transaction: &mut Transaction, rows: &str) -> Result<i64> {
    let (count,) = transaction.rows(sql(format!("SELECT COUNT(*) FROM {rows}"))).await?[0];
    Ok(count)
}

/// Only numbers are ever NULL.
fn value(row: &SqliteRow, column: usize) -> sqlx::Result<Value<'_>> {
    Ok(match row.try_get_raw(column)?.type_info().name() {
        "TEXT" => row.try_get::<&str, _>(column)?.into(),
        "BLOB" => row.try_get::<&[u8], _>(column)?.into(),
        _ => row.try_get::<Option<i64>, _>(column)?.into(),
    })
}
