//! ExecuteJs.

use super::receipt;
use crate::api::proto::{ExecuteJsRequest, ExecuteJsResponse};
use crate::api::to_json::{proto_value, value};
use crate::call::Call;
use crate::error::{Error, Result};
use crate::page::Tab;
use crate::page::script::{self, ScriptWorld};
use crate::words::choose;

pub async fn execute_js(call: &Call, tab: &Tab, request: ExecuteJsRequest) -> Result<ExecuteJsResponse> {
    if request.script.trim().is_empty() {
        return Err(Error::required("script"));
    }
    let worlds = [("auto", ScriptWorld::Auto), ("main", ScriptWorld::Main), ("isolated", ScriptWorld::Isolated)];
    let world = choose("world", &request.world, &worlds)?.unwrap_or(ScriptWorld::Auto);
    let arguments: Vec<_> = request.args.into_iter().map(value).collect();
    let value = Some(proto_value(script::execute(call, tab, &request.script, &arguments, world).await?));
    Ok(ExecuteJsResponse { value, receipt: receipt::plain("ran the script"), ..Default::default() })
}
