//! Reads each match of a selector as a record.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::call::Call;
use crate::error::{Error, Reason, Result};
use crate::page::find::search::{Outcome, Search};
use crate::page::find::survey::{Query, survey};
use crate::page::{Operation, Tab};
use crate::selector::Selector;

impl Tab {
    /// Waits for a first match. `fields` is as js/records.js takes it.
    pub async fn records(&self, call: &Call, selector: &Selector, fields: Value) -> Result<Vec<Value>> {
        self.open_closed_roots().await?;
        let mut search = Search::new(self, call, selector)?;
        search.run::<IgnoredAny>(Operation::Exists, Value::Null).await?;
        let (Some(top), parts) = search.start() else { return Ok(Vec::new()) };
        let mut records = Vec::new();
        for found in
            survey(top, Query::new(parts, false), false).await?.into_iter().filter(|found| found.findings.matched > 0)
        {
            match found
                .frame
                .call::<Outcome<Vec<Value>>>("records", json!({"query": found.query, "fields": fields}))
                .await?
            {
                Some(Outcome::Done { done }) => records.extend(done),
                Some(Outcome::Refused { refused }) => {
                    return Err(Error::new(Reason::InvalidSelector, format!("a field's selector: {refused}")));
                }
                _ => {}
            }
        }
        Ok(records)
    }
}
