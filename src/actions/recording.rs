//! StartRecording and StopRecording.

use tokio::io::AsyncReadExt;

use crate::api::proto::{StartRecordingResponse, StopRecordingResponse};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Result};
use crate::limits;
use crate::page::Tab;

pub async fn start_recording(call: &Call, tab: &Tab) -> Result<StartRecordingResponse> {
    call.allow(NAVIGATION_TIMEOUT);
    tab.start_recording().await.map(|()| StartRecordingResponse::default())
}

pub async fn stop_recording(call: &Call, tab: &Tab) -> Result<StopRecordingResponse> {
    call.allow(NAVIGATION_TIMEOUT);
    let recorded = tab.stop_recording(call).await?;
    let mut video = Vec::new();
    if recorded.download.size_bytes as usize <= limits::INLINE_VIDEO_BYTES {
        let (_, mut file) = tab.context.finished_download(&recorded.download.id).await?;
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
        width: recorded.size.0,
        height: recorded.size.1,
        truncated: recorded.is_cut,
        ..Default::default()
    })
}
