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
use crate::page::bridge::{self, RecordField};
use crate::page::find::Search;
use crate::page::{Tab, read};
use crate::selector::{Part, Selector};
use crate::words::{choose, quote};

pub const CONTENT_BYTES: usize = 1_000_000;
const MAX_FIELDS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Markdown,
    Article,
    Html,
}

pub async fn extract(
    call: &Call,
    tab: &Tab,
    request: ExtractRequest,
    readings: &mut Readings,
) -> Result<ExtractResponse> {
    let budget = budget(request.max_bytes, CONTENT_BYTES)?;
    let piece = match readings.later_piece("extract", &request.page_token, budget)? {
        Some(piece) => piece,
        None => readings.first_piece("extract", read(call, tab, &request).await?, budget),
    };
    let (content, _, records) = piece.content.into_parts();
    Ok(ExtractResponse {
        content,
        records,
        total: piece.total as u32,
        next_page_token: piece.next_page_token,
        ..Default::default()
    })
}

async fn read(call: &Call, tab: &Tab, request: &ExtractRequest) -> Result<Content> {
    let formats =
        [("text", Format::Text), ("markdown", Format::Markdown), ("article", Format::Article), ("html", Format::Html)];
    let format = choose("format", &request.format, &formats)?;
    let selector = if request.selector.is_empty() { Selector::body() } else { request.selector.parse()? };
    if !request.fields.is_empty() {
        if format.is_some() {
            return Err(Error::invalid("give format or fields, not both"));
        }
        let records = read::records(call, tab, &selector, field_queries(&request.fields)?).await?;
        let records = records.into_iter().map(|record| proto_value(record.0.into()));
        return Ok(Content::of_messages(records.filter_map(|record| {
            if let Some(Kind::StructValue(record)) = record.kind { Some(record) } else { None }
        })));
    }
    let mut search = Search::new(call, tab, &selector)?;
    let found = search.run(Exists {}).await?;
    // The element is there, so from here on the time depends only on its size.
    call.allow(NAVIGATION_TIMEOUT);
    bridge::open_closed_roots(tab).await?;
    // This comes first, because a conversion or a cut could disguise a secret.
    let redacted = |mut text: String| {
        tab.context.profile().redact(&mut text);
        text
    };
    Ok(Content::Text(match format.unwrap_or(Format::Text) {
        Format::Text => redacted(read::seen(found, false).await?.content),
        Format::Html => redacted(search.run(ReadMarkup {}).await?.value),
        format => {
            let seen = read::seen(found, true).await?;
            let (html, title) = (redacted(seen.content), seen.title);
            let converting = tokio::task::spawn_blocking(move || {
                if format == Format::Article { article(&html, &title) } else { markdown(&html) }
            });
            converting.await.map_err(|error| Error::internal(format!("the conversion failed: {error}")))??
        }
    }))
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
            parts => Ok(RecordField { name: name.clone(), parts, attribute: field.attribute.clone() }),
        }
    };
    fields
        .iter()
        .map(|(name, field)| query(name, field).map_err(|error| error.about(format!("field {}", quote(name)))))
        .collect()
}
