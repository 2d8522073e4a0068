//! Makes a session usable again after its tab, its Chrome or its daemon has died.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::FutureExt;
use tokio_util::task::AbortOnDropHandle;

use super::Services;
use crate::api::phrases::contents_phrase;
use crate::call::{Call, Caller, NAVIGATION_TIMEOUT};
use crate::checkpoint::Checkpoint;
use crate::error::{Error, Reason, Result};
use crate::page::navigation::revive;
use crate::page::storage::{self, Tabs};
use crate::page::{Context, Tab};
use crate::session::handle::Session;
use crate::store::Progress;
use crate::timeline::Event;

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
        session.set_last_capture(Arc::new(services.store.capture(&session.claim).await?.unwrap_or_default()));
    }
    let mut checkpoint = Checkpoint::clone(&session.last_capture().unwrap_or_default());
    let pages_are_suspect = failures.load(SeqCst) >= TRIES;
    if pages_are_suspect {
        checkpoint.tabs.iter_mut().for_each(|tab| tab.url = "about:blank".into());
    }
    let Progress { last_tab, last_ref, .. } = session.progress();
    let (cause, last_ref) = match session.context() {
        Some(_) => ("its Chrome died", last_ref),
        None if services.is_in_cluster => ("its node was lost or its daemon restarted", last_ref + REF_MARGIN),
        None => ("the daemon restarted", last_ref + REF_MARGIN),
    };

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
    let pages = match pages_are_suspect {
        true => "the pages, which crashed Chrome each time",
        false => "what was typed into the pages, their history",
    };
    let notice = format!(
        "the session was restored after {cause}, as of about a second before: {}. Lost: {pages}, refs and downloads",
        contents_phrase(&restored)
    );
    announce(session, 0, notice);
    // Any sooner, a half-restored context could be captured over the whole one.
    session.set_context(context);
    Ok(())
}

async fn reload(session: &Session, call: &Call, tab: &Tab) -> Result<()> {
    let (id, cause, mut tries) = (tab.id, tab.crash_cause(), 0);
    loop {
        let reloaded = tokio::select! {
            biased;
            _ = call.bound(revive(call, tab, false), String::new) => tab.crash().now_or_never().map_or(Ok(()), Err),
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
    announce(session, id, format!("tab {id} crashed{cause} and was loaded again. {kept}"));
    Ok(())
}

fn announce(session: &Session, tab_id: u32, notice: String) {
    session.publish(Event::new("recovery", tab_id, notice.as_str()));
    session.add_notice(notice);
}
