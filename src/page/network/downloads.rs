//! A context's downloads. Chrome stores each under an id of its own making, never under the site's name.

use serde::Deserialize;
use tokio::fs::File;

use crate::api::proto::Download;
use crate::chrome::CallError;
use crate::chrome::protocol::browser::CancelDownloadParams;
use crate::chrome::protocol::target::CloseTargetParams;
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::Context;
use crate::page::model::state::{State, list};
use crate::timeline::Event;
use crate::words::{quote, shorten};

const IN_PROGRESS: &str = "in_progress";
const COMPLETED: &str = "completed";
const FAILED: &str = "failed";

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
    /// Zero if the site has not said.
    total_bytes: f64,
    state: String,
}

impl Context {
    pub fn downloads(&self) -> Vec<Download> {
        self.state().downloads.clone()
    }

    /// Lists a file that we have put into the folder ourselves.
    pub fn add_download(&self, id: String, name: &str, size_bytes: u32) -> Download {
        let download = Download { id, name: name.into(), url: String::new(), state: COMPLETED.into(), size_bytes };
        self.state().downloads.push(download.clone());
        download
    }

    /// Waits for a download to end, the newest if `id` is empty, and opens its file.
    pub async fn finished_download(&self, id: &str) -> Result<(Download, File)> {
        let missing = |message: String| Error::new(Reason::FileNotFound, message);
        let named = self.downloads().into_iter().rfind(|download| id.is_empty() || download.id == id);
        let id = named
            .ok_or_else(|| missing("the session has no such download; list_downloads shows those it has".into()))?
            .id;
        let ended = self
            .until(|state| state.downloads.iter().find(|found| found.id == id && found.state != IN_PROGRESS).cloned());
        let download = tokio::select! {
            download = ended => download,
            () = self.loss() => return Err(CallError::Exited.into()),
        };
        if self.state().oversize_downloads.contains(&id) {
            return Err(Error::limit(self.oversize(&download)));
        }
        if download.state != COMPLETED {
            return Err(missing(format!("the download of {} failed", quote(&download.name))));
        }
        let file = File::open(self.download_folder().join(id)).await;
        Ok((
            download,
            file.map_err(|error| {
                missing(format!("cannot open the download: {error}. Does Chrome run on another machine?"))
            })?,
        ))
    }

    fn oversize(&self, download: &Download) -> String {
        format!(
            "the download of {} was cancelled, because a session's downloads have at most {} together \
             (the daemon's --session-downloads)",
            quote(&download.name),
            bytesize::ByteSize(self.browser.limits.download_bytes)
        )
    }

    /// Every context hears of every download, and only its file shows whose it is.
    fn discard_download(&self, id: &str, is_running: bool) {
        let file = self.download_folder().join(id);
        if !is_running {
            tokio::spawn(tokio::fs::remove_file(file));
        } else if file.with_extension("crdownload").exists() {
            self.cancel_download(id);
        }
    }

    fn cancel_download(&self, id: &str) {
        self.browser.link.post(CancelDownloadParams { guid: id.into(), browser_context_id: Some(self.id.clone()) });
    }
}

pub fn begun(context: &Context, state: &mut State, event: Begun) -> Option<()> {
    let (&id, tab) = state.tabs.iter().find(|(_, tab)| tab.frames.contains_key(&event.frame_id))?;
    // A popup that only downloads never shows a page.
    let download_only =
        |tab: &crate::page::model::state::TabState| tab.opener != 0 && tab.main_frame().committed_at == 0;
    if download_only(tab) && tab.main_frame().ended.is_some() {
        context.browser.link.post(CloseTargetParams::new(tab.main.clone()));
        state.remove_tab(id);
    }
    if state.downloads.len() >= limits::DOWNLOADS {
        context.cancel_download(&event.guid);
        list(
            &mut state.record.notes,
            format!("a download was cancelled, because a session has at most {}", limits::DOWNLOADS),
        );
        return Some(());
    }
    list(&mut state.record.downloads, event.guid.clone());
    let name = shorten(&event.suggested_filename, 1000).replace(['/', '\\'], "_");
    let download =
        Download { id: event.guid, name, url: shorten(&event.url, 2000), state: IN_PROGRESS.into(), size_bytes: 0 };
    announce(state, id, download.clone());
    state.downloads.push(download);
    Some(())
}

pub fn progressed(context: &Context, state: &mut State, event: Progressed) -> Option<()> {
    let is_other = |download: &&Download| download.id != event.guid && download.state != FAILED;
    let others: u64 = state.downloads.iter().filter(is_other).map(|download| u64::from(download.size_bytes)).sum();
    let limit = context.browser.limits.download_bytes;
    let is_oversize = limit > 0 && others + event.received_bytes.max(event.total_bytes) as u64 > limit;
    let mut now = match event.state.as_str() {
        "inProgress" => IN_PROGRESS,
        "completed" => COMPLETED,
        _ => FAILED,
    };
    let listed = state.downloads.iter_mut().rfind(|download| download.id == event.guid);
    let Some(download) = listed.filter(|download| download.state != FAILED) else {
        // It was refused and has outrun that, or its frame was gone before it began. Nobody can read it.
        if now != FAILED && event.received_bytes > 0.0 {
            context.discard_download(&event.guid, now == IN_PROGRESS);
        }
        return None;
    };
    if download.state == COMPLETED {
        return Some(());
    }
    if is_oversize && now != FAILED {
        context.cancel_download(&event.guid);
        context.discard_download(&event.guid, false);
        state.notices.add(context.oversize(download));
        state.oversize_downloads.insert(event.guid);
        now = FAILED;
    }
    (download.state, download.size_bytes) = (now.into(), event.received_bytes as u32);
    if now != IN_PROGRESS {
        let download = download.clone();
        announce(state, 0, download);
    }
    Some(())
}

fn announce(state: &State, tab_id: u32, download: Download) {
    let verb = match download.state.as_str() {
        IN_PROGRESS => "downloading",
        COMPLETED => "downloaded",
        _ => "could not download",
    };
    let event = Event::new("download", tab_id, format!("{verb} {}", quote(&download.name)));
    state.watchers.timeline.publish(Event { download: Some(download), ..event }, state.redactor.as_deref());
}
