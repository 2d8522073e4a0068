//! A context's downloads. Chrome stores each under an id of its own making, never under the site's name.

use std::collections::HashSet;
use std::time::Duration;

use serde::Deserialize;
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio::time::timeout;

use crate::api::proto::Download;
use crate::chrome::CallError;
use crate::chrome::protocol::browser::CancelDownload;
use crate::chrome::protocol::target::CloseTarget;
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::model::{ActionRecord, Context, Listed, State};
use crate::timeline::Event;
use crate::words::{quote, shorten};

const IN_PROGRESS: &str = "in_progress";
const COMPLETED: &str = "completed";
const FAILED: &str = "failed";
/// Chrome announces a download a little after the first sign of it.
const ANNOUNCEMENT_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Downloads {
    all: Vec<Download>,
    /// The ids of those that passed the limit on their bytes.
    oversize: HashSet<String>,
}

/// A context's downloads while its session has no browser. The files stand end to end in one that has no name, so
/// nothing is left on disk if the daemon dies.
#[derive(Default)]
pub struct Packed {
    all: Vec<Download>,
    files: Option<tokio::sync::Mutex<File>>,
    sizes: Vec<(String, u64)>,
}

/// The downloads that an action has begun.
#[derive(Default)]
pub struct ActionDownloads {
    ids: Listed<String>,
    is_expected: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Begun {
    frame_id: String,
    guid: String,
    url: String,
    suggested_filename: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progressed {
    guid: String,
    received_bytes: f64,
    /// It is zero if the site has not said.
    total_bytes: f64,
    state: String,
}

impl ActionDownloads {
    /// The downloads as they are now.
    pub fn describe(&self, state: &mut State) -> Vec<Download> {
        state
            .features
            .get::<Downloads>()
            .all
            .iter()
            .filter(|download| self.ids.contains(&download.id))
            .cloned()
            .collect()
    }

    pub fn without_expectation(self) -> Self {
        Self { is_expected: false, ..self }
    }
}

pub fn list(context: &Context) -> Vec<Download> {
    context.state().features.get::<Downloads>().all.clone()
}

/// Waits for a download to end, the newest if `id` is empty, and opens its file.
pub async fn finished(context: &Context, id: &str) -> Result<(Download, File)> {
    let missing = |message: String| Error::new(Reason::FileNotFound, message);
    let named = list(context).into_iter().rfind(|download| id.is_empty() || download.id == id);
    let id =
        named.ok_or_else(|| missing("the session has no such download; list_downloads shows those it has".into()))?.id;
    let ended = context.until(|state| {
        let Downloads { all, oversize } = state.features.get();
        Some((all.iter().find(|found| found.id == id && found.state != IN_PROGRESS)?.clone(), oversize.contains(&id)))
    });
    let (download, is_oversize) = tokio::select! {
        ended = ended => ended,
        () = context.loss() => return Err(CallError::Exited.into()),
    };
    if is_oversize {
        return Err(Error::limit(oversize_message(context, &download)));
    }
    if download.state != COMPLETED {
        return Err(missing(format!("the download of {} failed", quote(&download.name))));
    }
    match File::open(context.download_folder().join(id)).await {
        Ok(file) => Ok((download, file)),
        Err(error) => Err(missing(format!("cannot open the download: {error}. Does Chrome run on another machine?"))),
    }
}

/// `None` while one is in progress.
pub async fn pack(context: &Context) -> Result<Option<Packed>> {
    let all = list(context);
    if all.iter().any(|download| download.state == IN_PROGRESS) {
        return Ok(None);
    }
    let (mut files, mut sizes) = (None, Vec::new());
    for Download { id, .. } in all.iter().filter(|download| download.state == COMPLETED) {
        // A Chrome on another machine has left no file here.
        let Ok(mut file) = File::open(context.download_folder().join(id)).await else { continue };
        let files = match &mut files {
            Some(files) => files,
            None => files.insert(File::from_std(tempfile::tempfile().map_err(not_kept)?)),
        };
        sizes.push((id.clone(), tokio::io::copy(&mut file, files).await.map_err(not_kept)?));
    }
    Ok(Some(Packed { all, files: files.map(Into::into), sizes }))
}

pub async fn unpack(context: &Context, packed: &Packed) -> Result<()> {
    if let Some(files) = &packed.files {
        let (files, folder) = (&mut *files.lock().await, context.download_folder());
        tokio::fs::create_dir_all(&folder).await.map_err(not_kept)?;
        files.rewind().await.map_err(not_kept)?;
        for (id, size) in &packed.sizes {
            let mut file = File::create(folder.join(id)).await.map_err(not_kept)?;
            tokio::io::copy(&mut (&mut *files).take(*size), &mut file).await.map_err(not_kept)?;
        }
    }
    context.state().features.get::<Downloads>().all.splice(..0, packed.all.iter().cloned());
    Ok(())
}

fn not_kept(error: std::io::Error) -> Error {
    Error::new(Reason::StoreFailed, format!("cannot keep the session's downloads: {error}. Check the room in TMPDIR"))
}

/// Lists a file that we have put into the folder ourselves.
pub(in crate::page) fn add(context: &Context, id: String, name: &str, size_bytes: u32) -> Download {
    let download = Download { id, name: name.into(), url: String::new(), state: COMPLETED.into(), size_bytes };
    context.state().features.get::<Downloads>().all.push(download.clone());
    download
}

/// Notes a sign that the running action has begun a download.
pub(in crate::page) fn expect(record: &mut ActionRecord) {
    record.features.get::<ActionDownloads>().is_expected = true;
}

/// Whether the running action has begun a download. It waits for one of which there has been a sign.
pub(in crate::page) async fn has_begun(context: &Context) -> bool {
    let known = context.until(|state| {
        let ActionDownloads { ids, is_expected } = state.record.features.get();
        (!ids.is_empty() || !*is_expected).then(|| !ids.is_empty())
    });
    timeout(ANNOUNCEMENT_TIMEOUT, known).await.unwrap_or(false)
}

pub(in crate::page) fn on_begun(context: &Context, state: &mut State, event: Begun) -> Option<()> {
    let (id, tab) = state.tabs.iter().find(|(_, tab)| tab.frame(&event.frame_id).is_some())?;
    // A popup that only downloads never shows a page.
    if tab.opener() != 0 && tab.main_frame().committed_at() == 0 && tab.main_frame().ended_since(0).is_some() {
        context.browser.link.post(CloseTarget { target_id: tab.main_id().into() });
        state.remove_tab(id);
    }
    if state.features.get::<Downloads>().all.len() >= limits::DOWNLOADS {
        cancel(context, &event.guid);
        state.record.add_note(format!("a download was cancelled, because a session has at most {}", limits::DOWNLOADS));
        return Some(());
    }
    state.record.features.get::<ActionDownloads>().ids.add(event.guid.clone());
    let name = shorten(&event.suggested_filename, 1000).replace(['/', '\\'], "_");
    let download =
        Download { id: event.guid, name, url: shorten(&event.url, 2000), state: IN_PROGRESS.into(), size_bytes: 0 };
    announce(state, id, download.clone());
    // No tab is told of the cookies that its response has set.
    state.mark_unsaved();
    state.features.get::<Downloads>().all.push(download);
    Some(())
}

pub(in crate::page) fn on_progress(context: &Context, state: &mut State, event: Progressed) -> Option<()> {
    let Downloads { all, oversize } = state.features.get();
    let is_other = |download: &&Download| download.id != event.guid && download.state != FAILED;
    let others: u64 = all.iter().filter(is_other).map(|download| u64::from(download.size_bytes)).sum();
    let limit = context.browser.limits.download_bytes;
    let is_oversize = limit > 0 && others + event.received_bytes.max(event.total_bytes) as u64 > limit;
    let mut now = match event.state.as_str() {
        "inProgress" => IN_PROGRESS,
        "completed" => COMPLETED,
        _ => FAILED,
    };
    let listed = all.iter_mut().rfind(|download| download.id == event.guid);
    let Some(download) = listed.filter(|download| download.state != FAILED) else {
        // It was refused and has outrun that, or its frame was gone before it began. Nobody can read it.
        if now != FAILED && event.received_bytes > 0.0 {
            discard(context, &event.guid, now == IN_PROGRESS);
        }
        return None;
    };
    if download.state == COMPLETED {
        return Some(());
    }
    if is_oversize && now != FAILED {
        cancel(context, &event.guid);
        discard(context, &event.guid, false);
        state.notices.add(oversize_message(context, download));
        oversize.insert(event.guid);
        now = FAILED;
    }
    (download.state, download.size_bytes) = (now.into(), event.received_bytes as u32);
    if now != IN_PROGRESS {
        let download = download.clone();
        announce(state, 0, download);
    }
    Some(())
}

fn oversize_message(context: &Context, download: &Download) -> String {
    format!(
        "the download of {} was cancelled, because a session's downloads have at most {} together \
         (the daemon's --session-downloads)",
        quote(&download.name),
        bytesize::ByteSize(context.browser.limits.download_bytes)
    )
}

/// Every context hears of every download, and only its file shows whose it is.
fn discard(context: &Context, id: &str, is_running: bool) {
    let file = context.download_folder().join(id);
    if !is_running {
        tokio::spawn(tokio::fs::remove_file(file));
    } else if file.with_extension("crdownload").exists() {
        cancel(context, id);
    }
}

fn cancel(context: &Context, id: &str) {
    context.browser.link.post(CancelDownload { guid: id.into(), browser_context_id: context.id.clone() });
}

fn announce(state: &State, tab_id: u32, download: Download) {
    let verb = match download.state.as_str() {
        IN_PROGRESS => "downloading",
        COMPLETED => "downloaded",
        _ => "could not download",
    };
    let event = Event::new("download", tab_id, format!("{verb} {}", quote(&download.name)));
    state.publish(Event { download: Some(download), ..event });
}
