//! The nodes of a cluster and their leases. Only PostgreSQL has them.

use std::sync::Arc;
use std::time::Duration;

use super::database::{Database, sql};
use super::seal::Seal;
use super::{Store, Tokens};
use crate::error::{Error, Result};

/// Held to join, and to copy a store in.
pub(super) const LOCK: &str = "nodes";
const LIST: &str = "
    SELECT id, address, sealed_pass, free_places, expires_at < clock_timestamp(),
           CAST(1000 * EXTRACT(EPOCH FROM clock_timestamp() - renewed_at) AS BIGINT)
    FROM nodes ORDER BY address, id";
type Columns = (String, String, Vec<u8>, Option<i64>, bool, i64);

/// Has a connection to itself, so that no other work can hold up a renewal.
pub struct Nodes {
    database: Database,
    seal: Arc<Seal>,
}

pub struct NodeRecord {
    pub id: String,
    pub address: String,
    /// What it lets other nodes in by.
    pub pass: String,
    /// None once it is stopping.
    pub free_places: Option<usize>,
    pub has_expired: bool,
    /// Since its last renewal.
    pub silence: Duration,
}

pub struct Applicant<'a> {
    pub id: &'a str,
    pub address: &'a str,
    pub pass: &'a str,
    /// BROWSERD_TOKEN, or empty.
    pub token: &'a str,
}

impl Store {
    /// They belong to the current runtime.
    pub fn nodes(&self) -> Nodes {
        let Database::Postgres(postgres) = &self.database else { unreachable!("only a shared store has nodes") };
        Nodes { database: Database::Postgres(postgres.apart()), seal: self.seal.clone() }
    }
}

impl Nodes {
    /// Refuses a node that could not read what the others write, or that would let in other callers than they do.
    pub async fn join(&self, applicant: &Applicant<'_>, lease: Duration) -> Result<()> {
        let mut transaction = self.database.begin(LOCK).await?;
        let others: Vec<Columns> = transaction.rows(sql(LIST)).await?;
        for (id, address, sealed, ..) in others.into_iter().filter(|(.., has_expired, _)| !has_expired) {
            let differs = |setting: &str| {
                Error::invalid(format!(
                    "{setting} is not the same as at the node {address}. All nodes need the same, or none"
                ))
            };
            let opened = self.open(&id, &sealed).filter(|_| self.seal.could_have_closed(&sealed));
            let (pass, proof) = opened.ok_or_else(|| differs("BROWSERD_STATE_KEY"))?;
            if proof != proof_of(&pass, applicant.token) {
                return Err(differs("BROWSERD_TOKEN"));
            }
        }
        let secrets = format!("{} {}", applicant.pass, proof_of(applicant.pass, applicant.token));
        let insert = sql("INSERT INTO nodes (id, address, sealed_pass, expires_at)
            VALUES ($1, $2, $3, clock_timestamp() + $4 * INTERVAL '1 millisecond')");
        let sealed = self.seal.close(&place(applicant.id), secrets.as_bytes());
        transaction
            .run(insert.bind(applicant.id).bind(applicant.address).bind(sealed).bind(lease.as_millis() as i64))
            .await?;
        transaction.commit().await
    }

    /// False if the lease is gone. One that has expired, but that no other node has ended, goes on.
    pub async fn renew(&self, id: &str, lease: Duration, free_places: Option<usize>, tokens_seen: u64) -> Result<bool> {
        let update = sql("UPDATE nodes SET renewed_at = clock_timestamp(),
            expires_at = clock_timestamp() + $2 * INTERVAL '1 millisecond', free_places = $3, tokens_seen = $4 WHERE id = $1");
        let update = update.bind(id).bind(lease.as_millis() as i64).bind(free_places.map(|places| places as i64));
        Ok(self.database.run(update.bind(tokens_seen as i64)).await? > 0)
    }

    pub async fn list(&self) -> Result<Vec<NodeRecord>> {
        let record = |(id, address, sealed, free_places, has_expired, silence): Columns| NodeRecord {
            pass: self.open(&id, &sealed).unwrap_or_default().0,
            id,
            address,
            free_places: free_places.map(|places| places as usize),
            has_expired,
            silence: Duration::from_millis(silence.max(0) as u64),
        };
        Ok(self.database.rows(sql(LIST)).await?.into_iter().map(record).collect())
    }

    /// Leaves the sessions of those nodes without an owner, and returns their addresses.
    pub async fn end_expired(&self) -> Result<Vec<String>> {
        let delete = sql("DELETE FROM nodes WHERE expires_at < clock_timestamp() RETURNING address");
        Ok(self.database.rows(delete).await?.into_iter().map(|(address,)| address).collect())
    }

    /// Only for a node that acts no more.
    pub async fn end(&self, id: &str) -> Result<()> {
        self.database.run(sql("DELETE FROM nodes WHERE id = $1").bind(id)).await.map(drop)
    }

    /// Tells the tokens of their latest revision, and returns it.
    pub async fn look_at(&self, tokens: &Tokens) -> Result<u64> {
        tokens.look_for_changes(&self.database).await
    }

    pub async fn close(&self) {
        self.database.close().await;
    }

    fn open(&self, id: &str, sealed: &[u8]) -> Option<(String, String)> {
        let opened = String::from_utf8(self.seal.open(&place(id), sealed).ok()?).ok()?;
        opened.split_once(' ').map(|(pass, proof)| (pass.into(), proof.into()))
    }
}

/// Lets two nodes compare their tokens without storing either.
fn proof_of(pass: &str, token: &str) -> String {
    Tokens::digest(&format!("{pass} {token}"))
}

fn place(id: &str) -> String {
    format!("node {id}")
}
