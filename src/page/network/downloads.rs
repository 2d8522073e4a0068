//! A context's downloads. Chrome stores each under an id of its own making, never under the site's name.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde::Deserialize;
use tokio::fs::File;
use tokio::time::timeout;

use crate::api::proto::Download;
use crate::call::Call;
use crate::chrome::CallError;
use crate::chrome::protocol::browser::CancelDownload;
use crate::chrome::protocol::target::CloseTarget;
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::model::{ActionRecord, Context, Listed, State, Tick};
use crate::timeline::Event;
use crate::words::{quote, shorten};

pub(super) const IN_PROGRESS: &str = "in_progress";
pub(super) const COMPLETED: &str = "completed";
pub(super) const FAILED: &str = "failed";
const LISTED: usize = 10;
/// Chrome announces a download a little after the first sign of it.
const ANNOUNCEMENT_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Downloads {
    all: Vec<Download>,
    /// The ids of those that passed the limit on their bytes.
    oversize: HashSet<String>,
    /// When each was first read, by its id.
    read_at: HashMap<String, Tick>,
}

/// When the latest changing action began.
#[derive(Default)]
struct ActedAt(Tick);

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

/// The newest download. If that has been read and the page has been acted on since, the caller means one yet to come.
pub async fn newest_unread(call: &Call, context: &Context) -> Result<String> {
    let newest = context.until(|state| {
        let acted_at = state.features.get::<ActedAt>().0;
        let Downloads { all, read_at, .. } = state.features.get();
        let newest = all.last().filter(|newest| read_at.get(&newest.id).is_none_or(|read_at| *read_at > acted_at));
        if newest.is_none() && acted_at > 0 {
            let others = all.iter().rev().take(LISTED).map(|other| format!("{} ({})", quote(&other.name), other.id));
            let others = if all.is_empty() { "none".into() } else { others.collect::<Vec<_>>().join(", ") };
            call.waiting(Reason::FileNotFound, format!("no new download has begun. Earlier ones: {others}"));
            return None;
        }
        Some(newest.map(|newest| newest.id.clone()).unwrap_or_default())
    });
    let id = tokio::select! { id = newest => id, () = context.loss() => return Err(CallError::Exited.into()) };
    call.stop_waiting();
    Ok(id)
}

/// Notes that a caller has got the download.
pub fn note_read(context: &Context, id: &str) {
    let state = &mut *context.state();
    let now = state.tick();
    state.features.get::<Downloads>().read_at.entry(id.into()).or_insert(now);
}

/// Notes that an action which may begin a download is about to run.
pub fn note_action(context: &Context) {
    let state = &mut *context.state();
    *state.features.get() = ActedAt(state.tick());
}

/// Waits for a download to end, and opens its file.
pub async fn finished(context: &Context, id: &str) -> Result<(Download, File)> {
    let missing = |message: String| Error::new(Reason::FileNotFound, message);
    if !list(context).iter().any(|download| download.id == id) {
        return Err(missing("the session has no such download; list_downloads shows those it has".into()));
    }
    let ended = context.until(|state| {
        let Downloads { all, oversize, .. } = state.features.get();
        Some((all.iter().find(|found| found.id == id && found.state != IN_PROGRESS)?.clone(), oversize.contains(id)))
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

/// Waits until the running action has begun a download, and all that it has begun have ended.
pub async fn await_own(call: &Call, context: &Context) -> Result<()> {
    let ended = context.until(|state| {
        let own = state.record.features.take::<ActionDownloads>();
        let begun = own.describe(state);
        *state.record.features.get() = own;
        let problem = match begun.iter().find(|download| download.state == IN_PROGRESS) {
            Some(running) => format!("the download of {} has not ended", quote(&running.name)),
            None if begun.is_empty() => "no download has begun".into(),
            None => return Some(begun),
        };
        call.waiting(Reason::TimedOut, format!("it was done, but {problem}"));
        None
    });
    let failed = ended.await.into_iter().find(|download| download.state == FAILED);
    call.stop_waiting();
    match failed {
        Some(failed) => finished(context, &failed.id).await.map(drop),
        None => Ok(()),
    }
}

/// Keeps a file of our own making as a download.
pub async fn save(context: &Context, name: &str, content: &[u8]) -> Result<Download> {
    let (id, folder) = (uuid::Uuid::new_v4().to_string(), context.download_folder());
    tokio::fs::create_dir_all(&folder).await.map_err(unwritable(name))?;
    tokio::fs::write(folder.join(&id), content).await.map_err(unwritable(name))?;
    Ok(add(context, id, name, content.len() as u32))
}

/// Keeps a copy of another context's finished download, within the limits of this one.
pub async fn copy_from(context: &Context, other: &Context, id: &str) -> Result<()> {
    let (download, _) = finished(other, id).await?;
    let (own, limit) = (list(context), context.browser.limits.download_bytes);
    let kept: u64 = own.iter().filter(|kept| kept.state != FAILED).map(|kept| u64::from(kept.size_bytes)).sum();
    if limit > 0 && kept + u64::from(download.size_bytes) > limit {
        return Err(Error::limit(oversize_message(context, &download)));
    }
    if own.len() >= limits::DOWNLOADS {
        return Err(Error::limit(format!("a session has at most {} downloads", limits::DOWNLOADS)));
    }
    // This context hears of the original too, perhaps only now, and then removes any file with that id as unlisted.
    let download = Download { id: uuid::Uuid::new_v4().to_string(), ..download };
    let (from, folder) = (other.download_folder().join(id), context.download_folder());
    tokio::fs::create_dir_all(&folder).await.map_err(unwritable(&download.name))?;
    tokio::fs::copy(from, folder.join(&download.id)).await.map_err(unwritable(&download.name))?;
    context.update(|state| {
        announce(state, 0, download.clone());
        state.features.get::<Downloads>().all.push(download);
    });
    Ok(())
}

fn unwritable(name: &str) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::new(Reason::StoreFailed, format!("cannot write {name}: {error}. Check the room in TMPDIR"))
}

/// Lists downloads from an earlier context before the others. Their files must be in the folder.
pub(super) fn add_earlier(context: &Context, earlier: Vec<Download>) {
    context.state().features.get::<Downloads>().all.splice(..0, earlier);
}

/// Lists a file that we have put into the folder ourselves.
pub(in crate::page) fn add(context: &Context, id: String, name: &str, size_bytes: u32) -> Download {
    let download = of_our_own(id, name, size_bytes);
    context.state().features.get::<Downloads>().all.push(download.clone());
    download
}

pub fn of_our_own(id: String, name: &str, size_bytes: u32) -> Download {
    Download { id, name: name.into(), url: String::new(), state: COMPLETED.into(), size_bytes }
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
    let Downloads { all, oversize, .. } = state.features.get();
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

pub fn cancel(context: &Context, id: &str) {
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
