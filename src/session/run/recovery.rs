//! Makes a session usable again after its tab, its Chrome or its daemon has died, or it has been suspended.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::FutureExt;
use tokio_util::task::AbortOnDropHandle;

use super::{Services, stored_downloads};
use crate::api::phrases::contents_phrase;
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::checkpoint::Checkpoint;
use crate::error::{Error, Reason, Result};
use crate::page::navigation::{answers, revive, unrepeatable_page};
use crate::page::storage::{self, Tabs};
use crate::page::{Context, Tab};
use crate::session::handle::Session;
use crate::store::Progress;
use crate::timeline::Event;
use crate::words::shorten;

/// Refs may have been given out since the session's record was last written.
const REF_MARGIN: u32 = 2000;
/// When this many tries in a row have ended in another crash, the pages themselves are the likely cause.
const TRIES: u32 = 2;

pub struct Recovery {
    session: Arc<Session>,
    services: Services,
    /// It has a task and a deadline of its own, so it goes on when a caller gives up, and the next finds it done.
    rebuild: Option<AbortOnDropHandle<Result<()>>>,
    /// How many rebuilds in a row have failed.
    failed_rebuilds: Arc<AtomicU32>,
}

impl Recovery {
    pub fn new(session: Arc<Session>, services: Services) -> Self {
        Self { session, services, rebuild: None, failed_rebuilds: Arc::default() }
    }

    /// The session's context, fit for an action. The time that this takes is not the action's.
    pub async fn context(&mut self, call: &Call) -> Result<Arc<Context>> {
        let waiting = recovering(call.caller());
        let context = match self.session.living_context() {
            Some(context) => context,
            None => {
                let rebuilt = waiting.bound(self.rebuilt(&waiting), too_late).boxed().await;
                call.restart();
                rebuilt?
            }
        };
        if let Some(tab) = context.crashed_tab(call.options.tab_id) {
            reload(&self.session, &waiting, &tab).boxed().await?;
            call.restart();
        }
        Ok(context)
    }

    /// Brings the session back between calls.
    pub async fn unasked(&mut self) {
        if let Err(error) = self.context(&Call::start(Default::default(), Caller::default())).await {
            self.session.publish(Event::new("recovery", 0, format!("the session could not be brought back: {error}")));
        }
    }

    /// Waits for the rebuild that is under way, or for a new one.
    async fn rebuilt(&mut self, waiting: &Call) -> Result<Arc<Context>> {
        let (session, services) = (&self.session, &self.services);
        session.profile.settings()?;
        if !session.has_quota_permit() {
            let permit = services.capacity.quota_permits(1)?.remove(0);
            if let Some(quota) = services.capacity.quota.filter(|_| services.is_in_cluster) {
                services.store.end_idling(&session.claim, quota).await?;
            }
            session.set_quota_permit(permit);
        }
        if !session.has_place() {
            session.set_place(services.capacity.take_one(Some(waiting.deadline())).await?);
        }
        self.rebuild.take_if(|rebuild| rebuild.is_finished() && session.living_context().is_none());
        let running = self.rebuild.get_or_insert_with(|| {
            let (session, services, failures) = (session.clone(), services.clone(), self.failed_rebuilds.clone());
            AbortOnDropHandle::new(tokio::spawn(async move {
                let call = recovering(Caller::default());
                call.bound(rebuild(&call, &session, &services, &failures), too_late).await
            }))
        });
        let ended = running.await;
        self.rebuild = None;
        ended.map_err(|error| Error::internal(error.to_string()))??;
        session.context().ok_or_else(|| session.closed_error())
    }
}

fn recovering(caller: Caller) -> Call {
    let call = Call::start(Default::default(), caller);
    call.allow(2 * NAVIGATION_TIMEOUT);
    call
}

fn too_late() -> String {
    "the session could not be brought back in time".into()
}

async fn rebuild(call: &Call, session: &Session, services: &Services, failures: &AtomicU32) -> Result<()> {
    if session.last_capture().is_none() {
        if let Some(jar) = services.store.cookies(&session.claim).await?.filter(|_| session.cookie_jar().is_none()) {
            session.set_cookie_jar(jar);
        }
        session.set_last_capture(Arc::new(services.store.capture(&session.claim).await?.unwrap_or_default()));
    }
    let mut checkpoint = Checkpoint::clone(&session.last_capture().unwrap_or_default());
    let (jar, downloads) = (session.cookie_jar(), session.packed_downloads());
    jar.iter().for_each(|jar| checkpoint.update_from(jar));
    let pages_are_suspect = failures.load(SeqCst) >= TRIES;
    if pages_are_suspect {
        checkpoint.tabs.iter_mut().for_each(|tab| tab.url = "about:blank".into());
    }
    let Progress { last_tab, last_ref, .. } = session.progress();
    // Only a suspension keeps the forms' values, and only this daemon's has the downloads packed.
    let was_suspended = session.was_idle() && checkpoint.tabs.iter().any(|tab| tab.view.is_some());
    let margin = if downloads.is_some() { 0 } else { REF_MARGIN };
    let (cause, last_ref) = match session.context() {
        Some(_) => ("its Chrome died", last_ref),
        None if services.is_in_cluster => ("its node was lost or its daemon restarted", last_ref + margin),
        None => ("the daemon restarted", last_ref + margin),
    };

    let _pause = services.warm_pool.pause_refill();
    let context = services.warm_pool.context(&session.profile).await?;
    let restored = tokio::select! {
        restored = storage::restore(call, &context, &checkpoint, Tabs::Revived) => restored,
        () = context.loss() => Err(Error::new(Reason::BrowserCrashed, "Chrome has exited")),
    };
    failures.store(if restored.is_ok() { 0 } else { failures.load(SeqCst) + 1 }, SeqCst);
    let restored = restored.map_err(|error| match context.is_lost() {
        true => {
            Error::new(Reason::BrowserCrashed, "Chrome died again while the session was being brought back. Try again")
        }
        false => error,
    })?;
    context.count_on_from(last_tab, last_ref);
    let stored = match (&downloads, session.context()) {
        (None, None) => stored_downloads::load(session, &services.store).await?,
        _ => None,
    };
    let kept_downloads = downloads.as_deref().or(stored.as_ref().map(|stored| &stored.downloads));
    if let Some(kept) = kept_downloads {
        kept.unpack(&context).await?;
    }
    let pages = match pages_are_suspect {
        true => "the pages, which crashed Chrome each time",
        false if was_suspended => "what the pages held only in memory (such as an editor's text), their history",
        false => "what was typed into the pages, their history",
    };
    let contents = contents_phrase(&restored);
    let age = match jar.map_or(0, |jar| jar.storage_lag_seconds) {
        0 => "as of about a second before".into(),
        lag => format!("with its cookies as of about a second before, and its storage and tabs as of {lag} s before"),
    };
    let lost = if kept_downloads.is_some() { " and refs" } else { ", refs and downloads" };
    let mut notice = match was_suspended || downloads.is_some() {
        true => format!("the session had been suspended while idle, and is back: {contents}. Lost: {pages}{lost}"),
        false => format!("the session was restored after {cause}, {age}: {contents}. Lost: {pages}{lost}"),
    };
    let answers = answers(&context, None);
    if !answers.is_empty() {
        notice += &format!(". Loaded again: {}", answers.join(", "));
    }
    if let Some(stored) = stored {
        services.store.delete_download_pieces(&session.claim).await?;
        if let Some(video) = stored.video {
            session.watchers.recorder.set_interrupted(video).await;
            notice += ". Its recording ended when the daemon stopped, and stop_recording gives the video";
        }
    }
    announce(session, 0, notice);
    // Any sooner, a half-restored context could be captured over the whole one.
    session.set_context(context);
    Ok(())
}

async fn reload(session: &Session, call: &Call, tab: &Tab) -> Result<()> {
    let (id, cause, lost, mut tries) = (tab.id, tab.crash_cause(), unrepeatable_page(tab), 0);
    loop {
        let reloaded = tokio::select! {
            biased;
            _ = call.bound(revive(call, tab, lost.is_some()), String::new) => tab.crash().now_or_never().map_or(Ok(()), Err),
            crash = tab.crash() => Err(crash),
        };
        let Err(crash) = reloaded else { break };
        tries += 1;
        if tab.context.is_lost() {
            return Err(crash);
        }
        // A renderer may be killed twice through no doing of its page, but the page is to blame for its memory.
        if tries == TRIES || tab.took_too_much_memory() {
            // Left as it is, every later call would crash it again, even one that navigates away.
            let _ = call.bound(revive(call, tab, true), String::new).await;
            let message = format!("tab {id} crashed{cause}, and again when it was reloaded. It is now blank");
            return Err(Error { message, ..crash });
        }
    }
    let kept = "Cookies and storage were kept; what was typed into it was lost";
    let notice = match lost {
        Some((url, source)) => {
            format!(
                "tab {id} crashed{cause} and is blank, because its page ({}) came from {}. {kept}",
                shorten(&url, 200),
                source.phrase()
            )
        }
        None => {
            let answer: String =
                answers(&tab.context, Some(id)).iter().map(|answer| format!(". Now {answer}")).collect();
            format!("tab {id} crashed{cause} and was loaded again. {kept}{answer}")
        }
    };
    announce(session, id, notice);
    Ok(())
}

fn announce(session: &Session, tab_id: u32, mut notice: String) {
    // It goes into the log too.
    session.profile.redact(&mut notice);
    session.publish(Event::new("recovery", tab_id, notice.as_str()));
    session.add_notice(notice);
}
