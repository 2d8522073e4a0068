//! Extract: an element as text, Markdown or HTML, or a list of them as records.

use std::collections::BTreeMap;

use prost_types::value::Kind;

use super::markdown::{article, markdown};
use super::readings::{Content, Readings, budget};
use crate::api::proto::{ExtractRequest, ExtractResponse, Field};
use crate::api::to_json::proto_value;
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Result};
use crate::limits;
use crate::page::bridge::operations::{Exists, ReadMarkup};
use crate::page::bridge::{self, Record, RecordField};
use crate::page::find::Search;
use crate::page::read::Shape;
use crate::page::{Tab, read};
use crate::selector::{Part, Selector};
use crate::words::{choose, quote, shorten};

pub const CONTENT_BYTES: usize = 1_000_000;
const MAX_FIELDS: usize = 100;
const FORMATS: &[(&str, Format)] = &[
    ("text", Format::Text),
    ("markdown", Format::Markdown),
    ("article", Format::Article),
    ("html", Format::Html),
    ("table", Format::Table),
];

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Markdown,
    Article,
    Html,
    Table,
}

pub async fn extract(
    call: &Call,
    tab: &Tab,
    request: ExtractRequest,
    readings: &mut Readings,
) -> Result<ExtractResponse> {
    let budget = budget(request.max_bytes, CONTENT_BYTES)?;
    let (piece, notices) = match readings.later_piece("extract", &request.page_token, budget)? {
        Some(piece) => (piece, Vec::new()),
        None => {
            let (content, notices) = read(call, tab, &request).await?;
            (readings.first_piece("extract", content, budget), notices)
        }
    };
    let (content, _, records) = piece.content.into_parts();
    Ok(ExtractResponse {
        content,
        records,
        notice: notices.join("; "),
        total: piece.total as u32,
        next_page_token: piece.next_page_token,
        ..Default::default()
    })
}

/// Also gives what to tell of the reading.
async fn read(call: &Call, tab: &Tab, request: &ExtractRequest) -> Result<(Content, Vec<String>)> {
    let format = choose("format", &request.format, FORMATS)?;
    let selector = if request.selector.is_empty() { Selector::body() } else { request.selector.parse()? };
    let told = |partial| Vec::from_iter(partial_notice(partial, request.scroll));
    if !request.fields.is_empty() {
        if format.is_some() {
            return Err(Error::invalid("give format or fields, not both"));
        }
        let read = read::records(call, tab, &selector, field_queries(&request.fields)?, request.scroll).await?;
        return Ok((as_content(read.records), told(read.partial)));
    }
    if request.scroll && format == Some(Format::Html) {
        return Err(Error::invalid("html is the markup as it is now, so it takes no scroll"));
    }
    let mut search = Search::new(call, tab, &selector)?;
    let found = search.run(Exists {}).await?;
    // The element is there, so from here on the time depends only on its size.
    call.allow(NAVIGATION_TIMEOUT);
    bridge::open_closed_roots(tab).await?;
    let scroll_ms = request.scroll.then(|| read::scroll_time(call));
    // This comes first, because a conversion or a cut could disguise a secret.
    let redacted = |mut text: String| {
        tab.context.profile().redact(&mut text);
        text
    };
    match format.unwrap_or(Format::Text) {
        Format::Html => Ok((Content::Text(redacted(search.run(ReadMarkup {}).await?.value)), Vec::new())),
        Format::Table => {
            let table = read::table(found, scroll_ms).await?;
            let others = (table.tables > 1)
                .then(|| format!("this is the first of {} tables; a selector names another", table.tables));
            Ok((as_content(table.records), told(table.partial).into_iter().chain(others).collect()))
        }
        format => {
            let shape = match format {
                Format::Article => Shape::Article,
                Format::Markdown => Shape::Html,
                _ => Shape::Text,
            };
            let seen = read::seen(found, shape, scroll_ms).await?;
            let (content, title) = (redacted(seen.content), seen.title);
            let converting = tokio::task::spawn_blocking(move || match format {
                Format::Article => article(&content, &title),
                Format::Markdown => markdown(&content),
                _ => Ok(content),
            });
            let text =
                converting.await.map_err(|error| Error::internal(format!("the conversion failed: {error}")))??;
            Ok((Content::Text(text), told(seen.partial)))
        }
    }
}

pub fn partial_notice(partial: Vec<String>, has_scrolled: bool) -> Option<String> {
    let advice = match has_scrolled {
        true => "Scrolling brought no more in the time that it had",
        false => "The page draws only what is in view; extract with scroll reads the rest",
    };
    (!partial.is_empty()).then(|| format!("this has only {}. {advice}", shorten(&partial.join(", and "), 400)))
}

fn as_content(records: Vec<Record>) -> Content {
    let records = records.into_iter().map(|record| proto_value(record.0.into()));
    Content::of_messages(
        records
            .filter_map(|record| if let Some(Kind::StructValue(record)) = record.kind { Some(record) } else { None }),
    )
}

fn field_queries(fields: &BTreeMap<String, Field>) -> Result<Vec<RecordField>> {
    if fields.len() > MAX_FIELDS {
        return Err(Error::limit(format!("there are {} fields; the limit is {MAX_FIELDS}", fields.len())));
    }
    let query = |name: &String, field: &Field| {
        limits::check_bytes("selector", field.selector.len(), limits::SELECTOR_BYTES)?;
        match Selector::optional(&field.selector)?.map(|selector| selector.parts).unwrap_or_default() {
            parts if matches!(parts.first(), Some(Part::Ref { .. })) => {
                Err(Error::invalid("a ref names one element, and not a part of each record"))
            }
            parts => Ok(RecordField { name: name.clone(), parts, attribute: field.attribute.clone(), all: field.all }),
        }
    };
    fields
        .iter()
        .map(|(name, field)| query(name, field).map_err(|error| error.about(format!("field {}", quote(name)))))
        .collect()
}
