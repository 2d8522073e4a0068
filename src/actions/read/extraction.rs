//! The actions of ExtractionService that give text and data.

use super::content::partial_notice;
use super::paging::Page;
use crate::api::proto::*;
use crate::api::to_json::proto_value;
use crate::call::Call;
use crate::error::{Error, Result};
use crate::page::bridge::operations::{ReadAttribute, ReadValue};
use crate::page::find::Search;
use crate::page::network::downloads;
use crate::page::{Tab, read};

pub async fn list_interactive(
    call: &Call,
    tab: &Tab,
    request: ListInteractiveRequest,
) -> Result<ListInteractiveResponse> {
    read::allow_for_size(call, tab).await?;
    if request.locators {
        return read::list_locators(tab).await;
    }
    let page = Page::new(request.page_size, &request.page_token, 100)?;
    let (elements, total) = read::list_interactive(tab, page.skip, page.size).await?;
    Ok(ListInteractiveResponse {
        elements,
        total: total as u32,
        next_page_token: page.next_token(total),
        ..Default::default()
    })
}

pub async fn get_text(call: &Call, tab: &Tab, request: GetTextRequest) -> Result<GetTextResponse> {
    let read = read::rendered_text(&mut Search::new(call, tab, &request.selector.parse()?)?).await?;
    let notice = partial_notice(read.parts, false).unwrap_or_default();
    Ok(GetTextResponse { value: Some(proto_value(read.text.into())), notice, ..Default::default() })
}

pub async fn get_value(call: &Call, tab: &Tab, request: GetValueRequest) -> Result<GetValueResponse> {
    let found = Search::new(call, tab, &request.selector.parse()?)?.run(ReadValue {}).await?;
    let checked = found.value.checked;
    Ok(GetValueResponse {
        value: Some(proto_value(read::whole_value(call, found).await?)),
        checked,
        ..Default::default()
    })
}

pub async fn count(call: &Call, tab: &Tab, request: CountRequest) -> Result<CountResponse> {
    let count = read::count(call, tab, &request.selector.parse()?).await?;
    Ok(CountResponse { value: Some(proto_value(count.into())), ..Default::default() })
}

pub async fn get_attribute(call: &Call, tab: &Tab, request: GetAttributeRequest) -> Result<GetAttributeResponse> {
    if request.name.is_empty() {
        return Err(Error::required("name"));
    }
    let found = Search::new(call, tab, &request.selector.parse()?)?.run(ReadAttribute { name: request.name }).await?;
    Ok(GetAttributeResponse { value: Some(proto_value(found.value.into())), ..Default::default() })
}

pub fn list_downloads(tab: &Tab, request: ListDownloadsRequest) -> Result<ListDownloadsResponse> {
    let (downloads, next_page_token) =
        Page::new(request.page_size, &request.page_token, 1000)?.of(downloads::list(&tab.context));
    Ok(ListDownloadsResponse { downloads, next_page_token, ..Default::default() })
}
