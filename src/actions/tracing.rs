//! StartTrace and StopTrace.

use std::sync::Arc;

use super::network::beside_the_runtime;
use crate::api::proto::{StartTraceResponse, StopTraceResponse};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Result};
use crate::limits;
use crate::page::Tab;
use crate::page::network::{bodies, downloads};
use crate::page::watch::{Watchers, tracing};
use crate::trace::{self, Trace, Written};

pub async fn start_trace(call: &Call, tab: &Tab, watchers: &Watchers) -> Result<StartTraceResponse> {
    let (context, profile) = (&tab.context, tab.context.profile());
    call.allow(NAVIGATION_TIMEOUT);
    if profile.is_traced() {
        return Err(Error::invalid("the session is being traced already. Call stop_trace first"));
    }
    let trace = Trace::new(context.browser().0, context.settings().viewport.clone());
    profile.recordings().trace = Some(Box::new(trace));
    watchers.camera.start(&watchers.screen, Arc::downgrade(&profile));
    tracing::add_loaded_resources(context).await;
    Ok(StartTraceResponse::default())
}

pub async fn stop_trace(call: &Call, tab: &Tab, watchers: &Watchers) -> Result<StopTraceResponse> {
    let (context, profile) = (&tab.context, tab.context.profile());
    call.allow(2 * NAVIGATION_TIMEOUT);
    // A trace that is stopped because of a crash must not end with the tab.
    call.act_on(None);
    bodies::finish_reading(context).await;
    let Some(trace) = profile.recordings().trace.clone() else {
        return Err(Error::invalid(
            "the session is not being traced. Call start_trace first. A trace that ran when the daemon stopped is in \
             list_downloads",
        ));
    };
    let masks = profile.masks_with(trace.passwords());
    let written = beside_the_runtime(move || trace.write(masks)).await?;
    let Written { zip, action_count, gaps } =
        written.map_err(|error| Error::internal(format!("cannot write the trace: {error}")))?;
    // The trace goes on until its file is safe.
    let download = downloads::save(context, trace::FILE_NAME, &zip).await?;
    profile.recordings().trace = None;
    watchers.camera.stop();
    bodies::forget(context);
    Ok(StopTraceResponse {
        trace: Some(zip).filter(|zip| zip.len() <= limits::INLINE_FILE_BYTES).unwrap_or_default(),
        download: Some(download),
        action_count: action_count as u32,
        notice: if gaps.is_empty() { gaps } else { format!("the trace is not whole: {gaps}") },
        ..Default::default()
    })
}
