//! StartRecording and StopRecording.

use std::sync::Arc;

use tokio::io::AsyncReadExt;

use crate::api::proto::{StartRecordingResponse, StopRecordingResponse};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Result};
use crate::limits;
use crate::page::Tab;
use crate::page::network::downloads;
use crate::page::watch::{Watchers, recording};

pub async fn start_recording(call: &Call, tab: &Tab, watchers: &Arc<Watchers>) -> Result<StartRecordingResponse> {
    call.allow(NAVIGATION_TIMEOUT);
    recording::start(tab, &watchers.recorder, watchers.recording_source())
        .await
        .map(|()| StartRecordingResponse::default())
}

pub async fn stop_recording(call: &Call, tab: &Tab, watchers: &Arc<Watchers>) -> Result<StopRecordingResponse> {
    call.allow(NAVIGATION_TIMEOUT);
    let recorded = recording::stop(call, tab, &watchers.recorder, &watchers.screen).await?;
    let mut video = Vec::new();
    if recorded.download.size_bytes as usize <= limits::INLINE_FILE_BYTES {
        let (_, mut file) = downloads::finished(&tab.context, &recorded.download.id).await?;
        file.read_to_end(&mut video)
            .await
            .map_err(|error| Error::internal(format!("cannot read the video: {error}")))?;
    }
    Ok(StopRecordingResponse {
        video,
        mime_type: "video/webm".into(),
        webvtt: recorded.webvtt,
        download: Some(recorded.download),
        duration_ms: recorded.duration_ms,
        width: recorded.width,
        height: recorded.height,
        truncated: recorded.is_cut,
        ..Default::default()
    })
}
