//! Reads each match of a selector as a record.

use crate::call::Call;
use crate::error::{Error, Reason, Result};
use crate::page::bridge::calls::ReadRecords;
use crate::page::bridge::operations::Exists;
use crate::page::bridge::{self, Outcome, Query, Record, RecordField};
use crate::page::find::{Search, survey};
use crate::page::model::Tab;
use crate::selector::Selector;

/// Waits for a first match.
pub async fn records(call: &Call, tab: &Tab, selector: &Selector, fields: Vec<RecordField>) -> Result<Vec<Record>> {
    bridge::open_closed_roots(tab).await?;
    let mut search = Search::new(call, tab, selector)?;
    search.run(Exists {}).await?;
    let (Some(top), parts) = search.start() else { return Ok(Vec::new()) };
    let mut records = Vec::new();
    for found in survey(top, Query::new(parts, false), false).await? {
        if found.findings.matched == 0 {
            continue;
        }
        match bridge::call(&found.frame, ReadRecords { query: found.query, fields: fields.clone() }).await? {
            Some(Outcome::Done { done }) => records.extend(done),
            Some(Outcome::Refused { refused }) => {
                return Err(Error::new(Reason::InvalidSelector, format!("a field's selector: {refused}")));
            }
            _ => {}
        }
    }
    Ok(records)
}
