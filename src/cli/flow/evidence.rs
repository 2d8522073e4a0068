//! The files that a failed flow leaves to look at.

use std::path::{Path, PathBuf};

use crate::api::proto::{ReadDownloadRequest, ScreenshotRequest, StopTraceRequest};
use crate::cli::saving::save_download;
use crate::client::ClientError;
use crate::daemon::Remote;
use crate::error::{Error, Result};

/// The name of a flow's files, which no other flow of the run has.
pub fn name(files: &[PathBuf], index: usize) -> String {
    let mut names: Vec<String> = Vec::new();
    for stem in files[..=index].iter().map(|file| file.file_stem().unwrap_or_default().to_string_lossy()) {
        let mut numbered = (1..).map(|number| if number == 1 { stem.to_string() } else { format!("{stem}-{number}") });
        names.push(numbered.find(|name| !names.contains(name)).unwrap_or_default());
    }
    names.pop().unwrap_or_default()
}

pub async fn screenshot(remote: &Remote, session_id: &str, path: PathBuf) -> std::result::Result<PathBuf, ClientError> {
    let request = ScreenshotRequest { session_id: session_id.into(), format: "png".into(), ..Default::default() };
    write(&path, &remote.unary(request).await?.image)?;
    Ok(path)
}

/// Without a path, the trace stays among the session's downloads.
pub async fn stop_trace(
    remote: &Remote,
    session_id: &str,
    path: Option<PathBuf>,
) -> std::result::Result<Option<PathBuf>, ClientError> {
    let stopped = remote.unary(StopTraceRequest { session_id: session_id.into(), options: None }).await?;
    let Some(path) = path else { return Ok(None) };
    write(&path, b"")?;
    let download_id = stopped.download.unwrap_or_default().id;
    let request = ReadDownloadRequest { session_id: session_id.into(), download_id, options: None };
    save_download(remote, request, Some(path)).await.map(|(path, _)| Some(path))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, bytes));
    written.map_err(|error| Error::invalid(format!("cannot write {}: {error}", path.display())))
}
