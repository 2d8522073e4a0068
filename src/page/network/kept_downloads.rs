//! Takes a context's downloads out, for a time in which its session has no browser, and puts them into another.

use std::io::{self, SeekFrom};

use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokio::sync::Mutex;

use super::downloads::{self, COMPLETED, FAILED, IN_PROGRESS};
use crate::api::proto::Download;
use crate::error::{Error, Reason, Result};
use crate::page::model::Context;

/// The files stand end to end in one that has no name, so nothing is left on disk if the daemon dies.
#[derive(Default)]
pub struct Packed {
    /// Each with the place and the size of its file.
    all: Vec<(Download, u64, u64)>,
    files: Option<Mutex<File>>,
}

pub fn any_in_progress(context: &Context) -> bool {
    downloads::list(context).iter().any(|download| download.state == IN_PROGRESS)
}

impl Packed {
    /// One that is in progress has then failed.
    pub async fn of(context: &Context) -> Result<Self> {
        let mut packed = Self::default();
        for mut download in downloads::list(context) {
            // A Chrome on another machine has left no file here.
            let file = File::open(context.download_folder().join(&download.id)).await.ok();
            let file = file.filter(|_| download.state == COMPLETED);
            if file.is_none() {
                download.state = FAILED.into();
            }
            packed.add(download);
            if let Some(mut file) = file {
                let size = tokio::io::copy(&mut file, packed.end()?).await.map_err(not_kept)?;
                packed.grow(size);
            }
        }
        Ok(packed)
    }

    /// Adds one whose file is empty so far.
    pub fn add(&mut self, download: Download) {
        let start = self.all.last().map_or(0, |(_, start, size)| start + size);
        self.all.push((download, start, 0));
    }

    /// Adds to the file of the last one.
    pub async fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.end()?.write_all(bytes).await.map_err(not_kept)?;
        self.grow(bytes.len() as u64);
        Ok(())
    }

    /// Each with the size of its file.
    pub fn downloads(&self) -> impl Iterator<Item = (&Download, u64)> {
        self.all.iter().map(|(download, _, size)| (download, *size))
    }

    /// Reads from the file of the download at that place in the list.
    pub async fn read(&self, index: usize, offset: u64, most: u64) -> Result<Vec<u8>> {
        let ((_, start, size), mut bytes) = (&self.all[index], Vec::new());
        if let Some(files) = &self.files {
            let files = &mut *files.lock().await;
            files.flush().await.map_err(not_kept)?;
            files.seek(SeekFrom::Start(start + offset)).await.map_err(not_kept)?;
            files.take(most.min(size - offset)).read_to_end(&mut bytes).await.map_err(not_kept)?;
        }
        Ok(bytes)
    }

    pub async fn unpack(&self, context: &Context) -> Result<()> {
        let folder = context.download_folder();
        for (download, start, size) in self.all.iter().filter(|(download, ..)| download.state == COMPLETED) {
            tokio::fs::create_dir_all(&folder).await.map_err(not_kept)?;
            let mut file = File::create(folder.join(&download.id)).await.map_err(not_kept)?;
            let Some(files) = &self.files else { continue };
            let files = &mut *files.lock().await;
            files.flush().await.map_err(not_kept)?;
            files.seek(SeekFrom::Start(*start)).await.map_err(not_kept)?;
            tokio::io::copy(&mut files.take(*size), &mut file).await.map_err(not_kept)?;
        }
        downloads::add_earlier(context, self.downloads().map(|(download, _)| download.clone()).collect());
        Ok(())
    }

    fn end(&mut self) -> Result<&mut File> {
        let files = match self.files.take() {
            Some(files) => files,
            None => File::from_std(tempfile::tempfile().map_err(not_kept)?).into(),
        };
        Ok(self.files.insert(files).get_mut())
    }

    fn grow(&mut self, bytes: u64) {
        self.all.last_mut().into_iter().for_each(|(_, _, size)| *size += bytes);
    }
}

fn not_kept(error: io::Error) -> Error {
    Error::new(Reason::StoreFailed, format!("cannot keep the session's downloads: {error}. Check the room in TMPDIR"))
}
