//! Writes the daemon's downloads and recordings to files.

use std::path::{Path, PathBuf};

use futures_util::TryStreamExt;
use serde_json::{Map, Value, json};
use tokio::io::AsyncWriteExt;

use super::output::{note, print};
use crate::api::proto::{Download, ReadDownloadRequest, StopHarResponse, StopRecordingResponse, StopTraceResponse};
use crate::api::{Reply, to_json, to_text};
use crate::client::ClientError;
use crate::daemon::Remote;
use crate::error::Error;
use crate::words::count;

/// The download that holds a reply's file, and the reply without the file.
pub fn as_download(reply: &Reply) -> Option<(Download, Reply)> {
    match reply {
        Reply::StopHar(stopped) => {
            Some((stopped.download.clone()?, StopHarResponse { har: String::new(), ..stopped.clone() }.into()))
        }
        Reply::StopTrace(stopped) => {
            Some((stopped.download.clone()?, StopTraceResponse { trace: Vec::new(), ..stopped.clone() }.into()))
        }
        _ => None,
    }
}

/// Writes the video, and its subtitles beside it if it has any.
pub async fn save_recording(
    remote: &Remote,
    session_id: String,
    stopped: StopRecordingResponse,
    output: Option<PathBuf>,
    as_json: bool,
) -> std::result::Result<(), ClientError> {
    let saved = save_own_download(remote, session_id, stopped.download.clone().unwrap_or_default(), output).await?;
    let subtitles = saved.0.with_extension("vtt");
    let has_subtitles = stopped.webvtt.contains("-->") && subtitles != saved.0;
    if has_subtitles {
        std::fs::write(&subtitles, &stopped.webvtt).map_err(|error| unwritable(&subtitles, &error))?;
    }
    report_file(&saved, to_json::reply(StopRecordingResponse { video: Vec::new(), ..stopped.clone() }.into()), as_json);
    if !as_json {
        if has_subtitles {
            report_file(&(subtitles, stopped.webvtt.len()), Map::new(), false);
        }
        to_text::reply(stopped.into()).said.iter().for_each(|said| note(said));
    }
    Ok(())
}

/// Saves a file that the daemon has made, and so has named.
pub async fn save_own_download(
    remote: &Remote,
    session_id: String,
    Download { id, name, .. }: Download,
    output: Option<PathBuf>,
) -> std::result::Result<(PathBuf, usize), ClientError> {
    let request = ReadDownloadRequest { session_id, download_id: id.clone(), options: None };
    let saved = save_download(remote, request, output.or(Some(name.into()))).await;
    saved.inspect_err(|_| note(&format!("the file is kept; `browserd read_download {id}` fetches it")))
}

pub async fn save_download(
    remote: &Remote,
    request: ReadDownloadRequest,
    output: Option<PathBuf>,
) -> std::result::Result<(PathBuf, usize), ClientError> {
    let request = &request;
    let mut pieces = std::pin::pin!(remote.call(|client| async move { client.stream(request.clone()).await }).await?);
    let download = pieces.try_next().await?.and_then(|piece| piece.download).unwrap_or_default();
    // The site chose this name, so it replaces nothing and hides nowhere.
    let mut file = tokio::fs::File::options();
    file.write(true).create(true).truncate(true).create_new(output.is_none());
    let path = output.unwrap_or_else(|| download.name.trim_start_matches('.').into());
    let mut file = file.open(&path).await.map_err(|error| unwritable(&path, &error))?;
    while let Some(piece) = pieces.try_next().await? {
        file.write_all(&piece.data).await.map_err(|error| unwritable(&path, &error))?;
    }
    file.flush().await.map_err(|error| unwritable(&path, &error))?;
    Ok((path, download.size_bytes as usize))
}

pub fn report_file((path, bytes): &(PathBuf, usize), mut reply: Map<String, Value>, as_json: bool) {
    reply.insert("path".into(), path.to_string_lossy().into());
    print(&if as_json {
        json!(reply).to_string()
    } else {
        format!("wrote {} ({})", path.display(), count(*bytes, "byte"))
    });
}

pub fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::invalid(format!("cannot write {}: {error}. Name another file with --output", path.display()))
}
