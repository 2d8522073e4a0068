//! A download's bytes, and what masks the secrets in them.

use std::sync::Arc;

use futures_util::TryStreamExt;
use tokio::io::AsyncReadExt;

use super::{Answer, Daemon};
use crate::api::proto::{Download, ReadDownloadRequest, Secret};
use crate::error::{Error, Reason};
use crate::secrets::Redactor;
use crate::words::quote;

impl Daemon {
    /// It gives no bytes of a file that has more than `most`.
    pub async fn read_download(&self, request: ReadDownloadRequest, most: usize) -> Answer<(Download, Vec<u8>)> {
        let fits = |download: &Download| download.size_bytes as usize <= most;
        match self {
            Self::Local(sessions) => {
                let ((download, mut file), mut bytes) = (sessions.download(request, None).await?, Vec::new());
                if fits(&download) {
                    let unreadable =
                        |error| Error::new(Reason::FileNotFound, format!("cannot read the download: {error}"));
                    file.read_to_end(&mut bytes).await.map_err(unreadable)?;
                }
                Ok((download, bytes))
            }
            Self::Remote(remote) => {
                let request = &request;
                let pieces = remote.call(|client| async move { client.stream(request.clone()).await }).await?;
                let mut pieces = std::pin::pin!(pieces);
                let first = pieces.try_next().await?.unwrap_or_default();
                let (download, mut bytes) = (first.download.unwrap_or_default(), first.data.to_vec());
                while fits(&download)
                    && let Some(piece) = pieces.try_next().await?
                {
                    bytes.extend_from_slice(&piece.data);
                }
                Ok((download, bytes))
            }
        }
    }

    /// A daemon never gives a secret away, so another process can mask only those that it has declared itself.
    pub async fn redactor(&self, session_id: &str, declared: &[Secret]) -> Answer<Option<Arc<Redactor>>> {
        if let Self::Local(sessions) = self {
            return Ok(sessions.redactor(session_id)?);
        }
        let names = self.glance(session_id).await?.unwrap_or_default().secret_names;
        match names.iter().find(|name| declared.iter().all(|secret| secret.name != **name)) {
            None => Ok(Redactor::new(declared, &[]).map(Arc::new)),
            Some(name) => Err(Error::invalid(format!(
                "a download may hold the session's secret {}, which this bridge cannot mask. Start it with --secrets",
                quote(name)
            ))
            .into()),
        }
    }
}
