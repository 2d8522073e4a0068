//! What a daemon and its successors have to themselves: a folder and, with `BROWSERD_TEST_STORE`, a database.

use std::path::Path;
use std::sync::Arc;

use sqlx::{Connection, Executor, PgConnection, Row};
use tempfile::TempDir;
use url::Url;

pub struct Home {
    folder: TempDir,
    /// None with SQLite.
    pub store: Option<String>,
}

/// A PostgreSQL in which the tests may make databases.
fn server() -> Option<String> {
    std::env::var("BROWSERD_TEST_STORE").ok().filter(|url| !url.is_empty())
}

impl Home {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { folder: TempDir::new().unwrap(), store: server().map(|server| new_database(&server)) })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if let Some((server, store)) = server().zip(self.store.as_ref()) {
            query(&server, &format!("DROP DATABASE {} WITH (FORCE)", &Url::parse(store).unwrap().path()[1..]));
        }
    }
}

/// Returns its URL.
pub fn new_database(server: &str) -> String {
    let (name, mut url) = (format!("test_{}", uuid::Uuid::new_v4().simple()), Url::parse(server).unwrap());
    query(server, &format!("CREATE DATABASE {name}"));
    url.set_path(&name);
    url.into()
}

/// The first column of each row, as text.
pub fn query(url: &str, statement: &str) -> Vec<String> {
    let asking = async {
        let mut connection = PgConnection::connect(url).await.unwrap();
        let rows = connection.fetch_all(statement).await.unwrap();
        connection.close().await.unwrap();
        rows.iter().map(|row| row.try_get_unchecked::<Option<String>, _>(0).unwrap().unwrap_or_default()).collect()
    };
    // On a thread of its own, as the test may be in a runtime already.
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    std::thread::scope(|scope| scope.spawn(|| runtime().block_on(asking)).join().unwrap())
}

/// Whether any row holds this text.
pub fn database_has(url: &str, text: &str) -> bool {
    let hex: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
    let tables = ["facts", "states", "files", "tokens", "sessions", "captures", "cookie_jars", "downloads", "requests"];
    let rows = tables.map(|table| format!("SELECT {table}::text AS row FROM {table}")).join(" UNION ALL ");
    let holds = format!("strpos(row, '{hex}') > 0 OR strpos(row, convert_from('\\x{hex}', 'UTF8')) > 0");
    !query(url, &format!("SELECT 1 FROM ({rows}) AS rows WHERE {holds} LIMIT 1")).is_empty()
}
