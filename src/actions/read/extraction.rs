//! The actions of ExtractionService that give text and data.

use serde_json::{Value, json};

use crate::actions::{Page, receipt};
use crate::api::proto::*;
use crate::api::to_json::proto_value;
use crate::call::Call;
use crate::error::{Error, Result};
use crate::page::{Operation, ScriptWorld, Search, Tab};
use crate::words::choose;

pub async fn list_interactive(tab: &Tab, request: ListInteractiveRequest) -> Result<ListInteractiveResponse> {
    if request.locators {
        return tab.list_locators().await;
    }
    let page = Page::new(request.page_size, &request.page_token, 100)?;
    let (elements, total) = tab.list_interactive(page.skip, page.size).await?;
    Ok(ListInteractiveResponse {
        elements,
        total: total as u32,
        next_page_token: page.next_token(total),
        ..Default::default()
    })
}

pub async fn get_text(call: &Call, tab: &Tab, request: GetTextRequest) -> Result<GetTextResponse> {
    let text = Search::new(tab, call, &request.selector.parse()?)?.text().await?;
    Ok(GetTextResponse { value: Some(proto_value(text.into())), ..Default::default() })
}

pub async fn get_value(call: &Call, tab: &Tab, request: GetValueRequest) -> Result<GetValueResponse> {
    Ok(GetValueResponse {
        value: read(call, tab, &request.selector, Operation::Value, Value::Null).await?,
        ..Default::default()
    })
}

pub async fn get_attribute(call: &Call, tab: &Tab, request: GetAttributeRequest) -> Result<GetAttributeResponse> {
    if request.name.is_empty() {
        return Err(Error::required("name"));
    }
    let value = read(call, tab, &request.selector, Operation::Attribute, json!({"name": request.name})).await?;
    Ok(GetAttributeResponse { value, ..Default::default() })
}

pub async fn execute_js(call: &Call, tab: &Tab, request: ExecuteJsRequest) -> Result<ExecuteJsResponse> {
    if request.script.trim().is_empty() {
        return Err(Error::required("script"));
    }
    let worlds = [("auto", ScriptWorld::Auto), ("main", ScriptWorld::Main), ("isolated", ScriptWorld::Isolated)];
    let world = choose("world", &request.world, &worlds)?.unwrap_or(ScriptWorld::Auto);
    let value = Some(proto_value(tab.execute(call, &request.script, world).await?));
    Ok(ExecuteJsResponse { value, receipt: receipt::plain("ran the script"), ..Default::default() })
}

pub fn list_downloads(tab: &Tab, request: ListDownloadsRequest) -> Result<ListDownloadsResponse> {
    let (downloads, next_page_token) =
        Page::new(request.page_size, &request.page_token, 1000)?.of(tab.context.downloads());
    Ok(ListDownloadsResponse { downloads, next_page_token, ..Default::default() })
}

async fn read(
    call: &Call,
    tab: &Tab,
    selector: &str,
    operation: Operation,
    request: Value,
) -> Result<Option<prost_types::Value>> {
    let found = Search::new(tab, call, &selector.parse()?)?.run(operation, request).await?;
    Ok(Some(proto_value(found.value)))
}
