//! Lets a model read a download: text page by page, and a picture as a picture.

use rmcp::model::{CallToolResult, ContentBlock};

use super::arguments::Arguments;
use super::replies::{self, MODEL_BYTES, said};
use crate::api::from_json;
use crate::api::proto::{CreateSessionRequest, ReadDownloadRequest};
use crate::client::ClientError;
use crate::daemon::Daemon;
use crate::error::Error;
use crate::words::{count, first_bytes, quote};

/// Each page reads the file from its start, so that no secret is cut in two before it is masked.
const MOST_BYTES: usize = 8 << 20;
const LEAST_PAGE_BYTES: usize = 200;

/// `own` has the secrets that the bridge was given.
pub async fn read(
    daemon: &Daemon,
    own: &CreateSessionRequest,
    mut step: Arguments,
) -> Result<CallToolResult, ClientError> {
    let page_bytes = step.shift_remove("max_bytes").and_then(|bytes| bytes.as_u64()).unwrap_or(MODEL_BYTES.into());
    let token = step.shift_remove("page_token");
    let mut request: ReadDownloadRequest = from_json::request("ReadDownloadRequest", step)?;
    let unknown = || Error::invalid("page_token is not one that read_download gave");
    let mut start = 0;
    if let Some(token) = token {
        let (id, offset) = token.as_str().and_then(|token| token.split_once(':')).ok_or_else(unknown)?;
        (request.download_id, start) = (id.into(), offset.parse().map_err(|_| unknown())?);
    }
    let session_id = request.session_id.clone();
    let redactor = daemon.redactor(&session_id, &own.secrets).await?;
    let (download, bytes) = daemon.read_download(request, MOST_BYTES).await?;
    let (id, name) = (&download.id, quote(&download.name));
    let mut about = format!("download {id}: {name}, {}", count(download.size_bytes as usize, "byte"));
    redactor.iter().for_each(|redactor| redactor.redact(&mut about));
    let about = replies::defused(&about);
    let in_shell = format!("`browserd read_download {id} --session {session_id}` saves it");
    if download.size_bytes as usize > MOST_BYTES {
        return said(format!("{about}. That is too large to read here; {in_shell}"));
    }
    if let Some(mime_type) = replies::image_type(&bytes) {
        return Ok(CallToolResult::success(vec![ContentBlock::text(about), replies::image(&bytes, mime_type)]));
    }
    let Some(mut text) = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
        return said(format!("{about}. It is not text in UTF-8; {in_shell}"));
    };
    redactor.inspect(|redactor| redactor.redact(&mut text));
    let rest = text.trim_start_matches('\u{feff}').get(start..).ok_or_else(unknown)?;
    let mut page = first_bytes(rest, (page_bytes as usize).max(LEAST_PAGE_BYTES));
    let mut more = String::new();
    if page.len() < rest.len() {
        page = page.rfind('\n').map_or(page, |end| &page[..=end]);
        more = format!("\n[there is more: repeat with page_token={id}:{}]", start + page.len());
    }
    said(format!("{about}\n<page>\n{}\n</page>{more}", replies::defused(page.trim_end_matches(['\r', '\n']))))
}
