//! Reads the matches of a selector, or the rows of a table, as records.

use super::scroll_time;
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Reason, Result};
use crate::page::bridge::calls::{ReadRecords, ReadTable};
use crate::page::bridge::operations::Exists;
use crate::page::bridge::{self, Outcome, Query, RecordField, Records, Table};
use crate::page::find::{Found, Search, survey, survey_counting};
use crate::page::model::Tab;
use crate::selector::Selector;

/// Waits for a first match.
pub async fn records(
    call: &Call,
    tab: &Tab,
    selector: &Selector,
    fields: Vec<RecordField>,
    scroll: bool,
) -> Result<Records> {
    bridge::open_closed_roots(tab).await?;
    let mut search = Search::new(call, tab, selector)?;
    search.run(Exists {}).await?;
    call.allow(NAVIGATION_TIMEOUT);
    let mut all = Records::default();
    let (Some(top), parts) = search.start() else { return Ok(all) };
    for found in survey(top, Query::new(parts, false), false).await? {
        if found.findings.matched == 0 || !found.shown {
            continue;
        }
        let request =
            ReadRecords { query: found.query, fields: fields.clone(), scroll_ms: scroll.then(|| scroll_time(call)) };
        match bridge::call(&found.frame, request).await? {
            Some(Outcome::Done { done }) => {
                all.records.extend(done.records);
                all.partial.extend(done.partial);
            }
            Some(Outcome::Refused { refused }) => {
                return Err(Error::new(Reason::InvalidSelector, format!("a field's selector: {refused}")));
            }
            _ => {}
        }
    }
    Ok(all)
}

pub async fn table(found: Found<()>, scroll_ms: Option<u32>) -> Result<Table> {
    match bridge::call(&found.frame, ReadTable { node: found.node, scroll_ms }).await? {
        Some(table) if table.tables > 0 => Ok(table),
        Some(_) => Err(Error::new(
            Reason::ElementNotFound,
            "no table or grid shows there. Name one in a frame by its selector, or use fields for other rows",
        )),
        None => Err(Error::new(Reason::NavigationInterrupted, "the element went away while it was being read")),
    }
}

/// The visible matches in all frames.
pub async fn count(call: &Call, tab: &Tab, selector: &Selector) -> Result<u32> {
    bridge::open_closed_roots(tab).await?;
    let search = Search::new(call, tab, selector)?;
    let (top, parts) = search.start();
    let top = match top {
        Some(top) => top,
        None => tab.document().await?,
    };
    let surveyed = survey_counting(top, Query::new(parts, true)).await?;
    Ok(surveyed.iter().filter(|found| found.shown).map(|found| found.findings.seen).sum())
}
