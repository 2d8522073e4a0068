//! The console and the network, as a session has seen them.

use super::content::CONTENT_BYTES;
use super::paging::Page;
use super::readings::{Content, Readings, budget};
use crate::api::proto::*;
use crate::call::Call;
use crate::error::{Error, Reason, Result};
use crate::page::Tab;
use crate::page::network::{bodies, console, log};
use crate::words::{choose, shorten};

const LEVELS: &[(&str, u8)] = &[("debug", 0), ("info", 1), ("warning", 2), ("error", 3)];

pub fn list_console(tab: &Tab, request: ListConsoleRequest) -> Result<ListConsoleResponse> {
    let least = choose("level", &request.level, LEVELS)?.unwrap_or(0);
    let mut all = console::list(&tab.context);
    all.retain(|(_, message)| LEVELS.iter().any(|(level, rank)| *level == message.level && *rank >= least));
    let (messages, next_page_token) = page_of_log(all, request.page_size, &request.page_token, request.newest_first)?;
    Ok(ListConsoleResponse { messages, next_page_token, ..Default::default() })
}

pub fn list_requests(tab: &Tab, request: ListRequestsRequest) -> Result<ListRequestsResponse> {
    let mut all = log::list(&tab.context);
    all.retain(|(_, logged)| {
        logged.url.contains(&request.find)
            && (!request.failed_only || logged.http_status >= 400 || !logged.failure.is_empty())
    });
    let (requests, next_page_token) = page_of_log(all, request.page_size, &request.page_token, request.newest_first)?;
    Ok(ListRequestsResponse { requests, next_page_token, ..Default::default() })
}

pub async fn get_response_body(
    call: &Call,
    tab: &Tab,
    request: GetResponseBodyRequest,
    readings: &mut Readings,
) -> Result<GetResponseBodyResponse> {
    if request.id == 0 {
        return Err(Error::required("id"));
    }
    let budget = budget(request.max_bytes, CONTENT_BYTES)?;
    let piece = match readings.later_piece("get_response_body", &request.page_token, budget)? {
        Some(piece) => piece,
        None => {
            call.waiting(Reason::TimedOut, "the request has no answer yet");
            let mut content = String::from_utf8(bodies::read(&tab.context, request.id).await?)
                .map_or_else(|error| Content::Bytes(error.into_bytes()), Content::Text);
            if let (Content::Text(text), Some(redactor)) = (&mut content, tab.context.profile().redactor()) {
                redactor.redact(text);
            }
            readings.first_piece("get_response_body", content, budget)
        }
    };
    let mime_type = log::list(&tab.context)
        .into_iter()
        .find(|(id, _)| *id == request.id)
        .map(|(_, logged)| logged.mime_type)
        .unwrap_or_default();
    let (text, data, _) = piece.content.into_parts::<()>();
    Ok(GetResponseBodyResponse {
        text,
        data,
        mime_type,
        total: piece.total as u32,
        next_page_token: piece.next_page_token,
        ..Default::default()
    })
}

pub async fn get_request(tab: &Tab, request: GetRequestRequest) -> Result<GetRequestResponse> {
    if request.id == 0 {
        return Err(Error::required("id"));
    }
    let exchange = log::read(&tab.context, request.id).await?;
    let masks = tab.context.profile().masks().knowing(std::slice::from_ref(&exchange));
    let body = masks.sent_text(&exchange.request_body);
    let is_cut = exchange.is_request_cut || body.len() > CONTENT_BYTES;
    Ok(GetRequestResponse {
        notice: if is_cut { "the request had more of a body than this shows".into() } else { String::new() },
        method: exchange.method,
        url: masks.text(&exchange.url),
        http_status: exchange.status,
        request_headers: masks.headers(&exchange.request_headers).into_map(),
        response_headers: masks.headers(&exchange.response_headers).into_map(),
        body: shorten(&body, CONTENT_BYTES),
        timing: Some(exchange.timing),
        failure: exchange.failure,
        ..Default::default()
    })
}

/// A log's token is the number of its next entry, because the log moves on between pages.
fn page_of_log<T>(
    mut log: Vec<(u32, T)>,
    page_size: u32,
    page_token: &str,
    newest_first: bool,
) -> Result<(Vec<T>, String)> {
    let Page { skip: first, size } = Page::new(page_size, page_token, 1000)?;
    if newest_first {
        log.reverse();
    }
    log.retain(|(number, _)| {
        first == 0 || if newest_first { *number as usize <= first } else { *number as usize >= first }
    });
    let token = log.get(size).map(|(number, _)| number.to_string()).unwrap_or_default();
    Ok((log.into_iter().take(size).map(|(_, entry)| entry).collect(), token))
}
