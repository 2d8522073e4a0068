//! GetClipboard and SetClipboard.

use super::receipt;
use crate::address;
use crate::api::proto::{GetClipboardResponse, SetClipboardRequest, SetClipboardResponse};
use crate::api::to_json::proto_value;
use crate::error::{Error, Result};
use crate::page::Tab;
use crate::profile::{Clipboard, ClipboardPart};
use crate::words::count;

const TEXT: &str = "text/plain";

pub fn get_clipboard(tab: &Tab) -> Result<GetClipboardResponse> {
    let clipboard = tab.context.profile().clipboard();
    let text = clipboard.parts.iter().find(|part| part.r#type == TEXT).map_or("", |part| &part.data);
    Ok(GetClipboardResponse { value: Some(proto_value(text.into())), ..Default::default() })
}

/// It counts as copied from the tab's page, whose scripts may therefore read it.
pub fn set_clipboard(tab: &Tab, request: SetClipboardRequest) -> Result<SetClipboardResponse> {
    let data = request.text.ok_or_else(|| Error::required("text"))?;
    let summary = format!("put {} on the clipboard", count(data.chars().count(), "character"));
    let origin = address::origin(&tab.url()?).unwrap_or_default();
    let parts = Vec::from_iter((!data.is_empty()).then(|| ClipboardPart { r#type: TEXT.into(), data }));
    tab.context.profile().set_clipboard(Clipboard { parts, origin });
    Ok(SetClipboardResponse { receipt: receipt::plain(summary), ..Default::default() })
}
