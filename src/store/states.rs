//! Checkpoints that users have saved by name.

use std::time::SystemTime;

use prost::Message;

use super::database::sql;
use super::quota::Kept;
use super::{Store, from_millis, to_millis};
use crate::api::proto::State;
use crate::checkpoint::Checkpoint;
use crate::error::{Error, Reason, Result};
use crate::secrets::Redactor;
use crate::words::{quote, suggestion};
use crate::{cluster_lease, limits};

type SummaryRow = (Vec<u8>, i64, Vec<u8>);

impl Store {
    /// One statement replaces the old state, so a kill leaves either it or the new one.
    /// Anyone may list the states, so the redactor is for the URL and the title that a list shows.
    pub async fn save_state(&self, name: &str, checkpoint: &Checkpoint, redactor: Option<&Redactor>) -> Result<State> {
        let json = checkpoint.to_json();
        limits::check_bytes("the state", json.len(), limits::STATE_BYTES)?;
        self.check_key(name).await?;
        let mut tab = checkpoint.active_tab().cloned().unwrap_or_default();
        for redactor in redactor.into_iter().chain(&Redactor::new(&[], &checkpoint.masked)) {
            [&mut tab.url, &mut tab.title].into_iter().for_each(|text| redactor.redact(text));
        }
        let (summary, saved_at) =
            (State { url: tab.url, title: tab.title, ..State::default() }, to_millis(SystemTime::now()));
        let sealed_summary = self.seal.close(&self.place("summary", name), &summary.encode_to_vec());
        let sealed = self.seal.close(&self.place("checkpoint", name), json.as_bytes());
        let bytes = sealed_summary.len() + sealed.len();
        let write = sql(
            "INSERT INTO states (tenant, name, saved_at, sealed_summary, sealed_checkpoint) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (tenant, name) DO UPDATE SET saved_at = $3, sealed_summary = $4, sealed_checkpoint = $5",
        );
        let write = write.bind(&self.tenant).bind(name.as_bytes()).bind(saved_at).bind(sealed_summary).bind(sealed);
        self.keep(Kept::State, name, bytes, write).await?;
        self.flush().await;
        Ok(State { name: name.into(), saved_at: Some(from_millis(saved_at).into()), ..summary })
    }

    pub async fn state(&self, name: &str) -> Result<(State, Checkpoint)> {
        let select =
            sql("SELECT saved_at, sealed_summary, sealed_checkpoint FROM states WHERE tenant = $1 AND name = $2");
        let row: Option<(i64, Vec<u8>, Vec<u8>)> =
            self.database.row(select.bind(&self.tenant).bind(name.as_bytes())).await?;
        let Some((saved_at, summary, sealed)) = row else { return Err(self.no_such_state(name).await?) };
        let state = self.summary(&(name.into(), saved_at, summary))?;
        Ok((state, Checkpoint::from_json(&self.seal.open(&self.place("checkpoint", name), &sealed)?)?))
    }

    /// Up to `count` states from that name on. One that cannot be opened has only its name and time, and says why.
    pub async fn states(&self, first: &str, count: usize) -> Result<Vec<(State, Option<Error>)>> {
        let listed =
            |row: SummaryRow| self.summary(&row).map_or_else(|error| (label(&row), Some(error)), |state| (state, None));
        Ok(self.summary_rows(first, count).await?.into_iter().map(listed).collect())
    }

    /// Needs no key, so that a state whose key is lost can still be got rid of.
    pub async fn delete_state(&self, name: &str) -> Result<()> {
        cluster_lease::check()?;
        let delete = sql("DELETE FROM states WHERE tenant = $1 AND name = $2");
        if self.database.delete(delete.bind(&self.tenant).bind(name.as_bytes())).await? == 0 {
            return Err(self.no_such_state(name).await?);
        }
        self.flush().await;
        Ok(())
    }

    /// A daemon with the wrong key must not overwrite what it cannot read.
    async fn check_key(&self, name: &str) -> Result<()> {
        let existing = self.summary_rows(name, 1).await?.into_iter().find(|(found, ..)| found == name.as_bytes());
        existing.map_or(Ok(()), |row| self.summary(&row).map(drop))
    }

    async fn summary_rows(&self, first: &str, count: usize) -> Result<Vec<SummaryRow>> {
        let select = sql(
            "SELECT name, saved_at, sealed_summary FROM states WHERE tenant = $1 AND name >= $2 ORDER BY name LIMIT $3",
        );
        self.database.rows(select.bind(&self.tenant).bind(first.as_bytes()).bind(count)).await
    }

    fn summary(&self, row @ (.., sealed): &SummaryRow) -> Result<State> {
        let State { name, saved_at, .. } = label(row);
        let opened = self
            .seal
            .open(&self.place("summary", &name), sealed)
            .map_err(|error| error.about(format!("the state {}", quote(&name))))?;
        Ok(State { name, saved_at, ..State::decode(opened.as_slice()).unwrap_or_default() })
    }

    async fn no_such_state(&self, name: &str) -> Result<Error> {
        let names: Vec<_> = self
            .summary_rows("", 20)
            .await?
            .iter()
            .map(|(name, ..)| crate::words::shorten(&String::from_utf8_lossy(name), 60))
            .collect();
        let hint = if names.is_empty() { "None has been saved".into() } else { suggestion(name, &names) };
        Ok(Error::new(Reason::StateNotFound, format!("there is no state {}. {hint}", quote(name))))
    }

    fn place(&self, part: &str, name: &str) -> String {
        format!("state {part} {}/{name}", self.tenant)
    }
}

/// What is not sealed of a state.
fn label((name, saved_at, _): &SummaryRow) -> State {
    State {
        name: String::from_utf8_lossy(name).into(),
        saved_at: Some(from_millis(*saved_at).into()),
        ..State::default()
    }
}
