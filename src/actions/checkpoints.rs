//! CheckpointService.

use futures_util::future::{BoxFuture, FutureExt};

use super::read::paging::Page;
use super::receipt;
use crate::api::phrases::contents_phrase;
use crate::api::proto::*;
use crate::api::{Action, Reply};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::checkpoint::Checkpoint;
use crate::error::{Error, Input, Result};
use crate::limits;
use crate::page::Tab;
use crate::page::storage::{self, Tabs, Thoroughness};
use crate::store::Store;
use crate::words::{choose, quote, shorten};

pub async fn save_state(call: &Call, tab: &Tab, request: SaveStateRequest, store: &Store) -> Result<SaveStateResponse> {
    let name = checked_name(&request.snapshot_name)?;
    call.allow(NAVIGATION_TIMEOUT);
    let checkpoint = storage::capture(&tab.context, Thoroughness::Everything).await?;
    let state = Some(store.save_state(name, &checkpoint, tab.context.profile().redactor().as_deref()).await?);
    Ok(SaveStateResponse { state, contents: Some(checkpoint.contents()), ..Default::default() })
}

pub async fn load_state(call: &Call, tab: &Tab, request: LoadStateRequest, store: &Store) -> Result<LoadStateResponse> {
    let (state, checkpoint) = store.state(checked_name(&request.snapshot_name)?).await?;
    call.allow(NAVIGATION_TIMEOUT);
    call.set_input(Input::Sent);
    let contents = storage::restore(
        call,
        &tab.context,
        &checkpoint,
        if request.include_url { Tabs::Replaced } else { Tabs::Kept },
    )
    .await?;
    let receipt = receipt::plain(format!("restored {}: {}", quote(&state.name), contents_phrase(&contents)));
    Ok(LoadStateResponse { receipt, state: Some(state), contents: Some(contents), ..Default::default() })
}

/// Runs an action that needs no session.
pub fn run_on_store(store: &Store, action: Action, allow_file_urls: bool) -> BoxFuture<'_, Result<Reply>> {
    dispatch(store, action, allow_file_urls).boxed()
}

async fn dispatch(store: &Store, action: Action, allow_file_urls: bool) -> Result<Reply> {
    Ok(match action {
        Action::ListStates(request) => {
            let size = Page::new(request.page_size, "", 1000)?.size;
            let mut states = store.states(&request.page_token, size + 1).await?;
            let next_page_token =
                states.split_off(size.min(states.len())).pop().map(|(next, _)| next.name).unwrap_or_default();
            let notice = states.iter().find_map(|(_, problem)| Some(problem.as_ref()?.to_string())).unwrap_or_default();
            let states = states.into_iter().map(|(state, _)| state).collect();
            ListStatesResponse { states, next_page_token, notice, ..Default::default() }.into()
        }
        Action::DeleteState(request) => {
            store.delete_state(checked_name(&request.snapshot_name)?).await?;
            DeleteStateResponse::default().into()
        }
        Action::ExportState(request) => {
            let for_playwright =
                choose("format", &request.format, &[("browserd", false), ("playwright", true)])?.unwrap_or(false);
            let (_, checkpoint) = store.state(checked_name(&request.snapshot_name)?).await?;
            let (content, left_out) =
                if for_playwright { checkpoint.to_playwright() } else { (checkpoint.to_json(), Default::default()) };
            let left_out = shorten(&Vec::from_iter(left_out).join("; "), 1000);
            let notice =
                if left_out.is_empty() { left_out } else { format!("Playwright's file leaves out {left_out}") };
            ExportStateResponse { content, notice, ..Default::default() }.into()
        }
        Action::ImportState(request) => {
            let name = checked_name(&request.snapshot_name)?;
            let checkpoint = Checkpoint::import(&request.content, allow_file_urls)?;
            let state = Some(store.save_state(name, &checkpoint, None).await?);
            ImportStateResponse { state, contents: Some(checkpoint.contents()), ..Default::default() }.into()
        }
        other => return Err(Error::internal(format!("{} needs a session", other.name()))),
    })
}

fn checked_name(name: &str) -> Result<&str> {
    if name.is_empty() {
        return Err(Error::required("snapshot_name"));
    }
    limits::check_bytes("snapshot_name", name.len(), limits::STATE_NAME_BYTES).map(|()| name)
}
