//! Keeps a session's record in the store up to date, beside its actions and never in their way.

use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::{FutureExt, OptionFuture};
use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, sleep, timeout};

use crate::checkpoint::{Checkpoint, Cookie, CookieJar};
use crate::error::{Error, Reason, Result};
use crate::page::Context;
use crate::page::storage::{self, Thoroughness, tracking};
use crate::session::handle::Session;
use crate::store::{Progress, Store};

/// Changes come in bursts, and one capture serves a burst.
const GATHERING: Duration = Duration::from_millis(400);
/// Cookies are polled only while one could change without any sign, or while the storage lags.
const COOKIE_POLL: Duration = Duration::from_secs(1);
pub const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// However much a page stores, capturing takes no more than one part in this many of its time.
const TIME_SHARE: u32 = 5;
/// A shorter lag of the storage is the usual one, and is not told.
const NOTABLE_LAG: Duration = Duration::from_secs(2);
const LAST_COOKIES_TIMEOUT: Duration = Duration::from_secs(2);
/// It fits into the 30 s that Kubernetes gives a pod to stop.
const LAST_CAPTURE_TIMEOUT: Duration = Duration::from_secs(15);

/// Cookies are small and may be a login that is gone with the next request, so they wait for no storage.
pub struct Autosave {
    cookies: CookieSaver,
    rest: RecordSaver,
}

struct CookieSaver {
    session: Arc<Session>,
    store: Arc<Store>,
    /// It is held during a write, so that an older jar cannot overtake a newer one.
    stored: Mutex<Weak<CookieJar>>,
    /// When the oldest change came that no stored capture has.
    lag: parking_lot::Mutex<Option<Instant>>,
    lag_changed: Notify,
}

struct RecordSaver {
    session: Arc<Session>,
    store: Arc<Store>,
    stored: Weak<Checkpoint>,
    /// The revision of the profile that the store has.
    revision: u32,
    /// The progress as it was last written.
    progress: Option<Progress>,
    has_failed: bool,
    /// A capture takes the marks of change off when it begins, so one that a stop has cut short must be made again.
    is_capturing: bool,
}

impl Autosave {
    pub fn new(session: Arc<Session>, store: Arc<Store>) -> Self {
        Self {
            cookies: CookieSaver {
                session: session.clone(),
                store: store.clone(),
                stored: Mutex::default(),
                lag: Default::default(),
                lag_changed: Notify::new(),
            },
            rest: RecordSaver {
                session,
                store,
                stored: Weak::new(),
                revision: 0,
                progress: None,
                has_failed: false,
                is_capturing: false,
            },
        }
    }

    /// Never ends.
    pub async fn keep(&mut self) {
        tokio::join!(self.cookies.keep(), self.rest.keep(&self.cookies));
    }

    /// Saves all for the next daemon, the small things first.
    pub async fn finish(&mut self, least_time: Duration) {
        if self.cookies.session.living_context().is_some_and(|context| tracking::has_unsaved(&context)) {
            self.cookies.note_lag();
        }
        let small_things = async {
            let _ = self.rest.write_record().await;
            self.cookies.save().await
        };
        // A Chrome that does not even give its cookies is not waited for long.
        let answers = timeout(LAST_COOKIES_TIMEOUT, small_things).await.is_ok();
        let time_limit = least_time.max(if answers { LAST_CAPTURE_TIMEOUT } else { LAST_COOKIES_TIMEOUT });
        let is_saved = timeout(time_limit, self.rest.save(&self.cookies)).await.is_ok();
        if answers || is_saved {
            let _ = timeout(LAST_COOKIES_TIMEOUT, self.cookies.save()).await;
        }
    }
}

impl CookieSaver {
    async fn keep(&self) {
        let mut contexts = self.session.watchers.contexts();
        let (mut seen, mut has_failed) = (0, false);
        loop {
            let context = self.session.living_context();
            let is_blind = context.as_deref().is_some_and(tracking::is_blind_to_cookies);
            let tells_of_lag = self.session.cookie_jar().is_some_and(|jar| jar.storage_lag_seconds > 0);
            let lags = context.is_some() && (tells_of_lag || self.lag.lock().is_some());
            let change = boxed(context.as_deref().map(|context| tracking::until_changed(context, seen)));
            tokio::select! {
                () = self.session.navigated.notified() => {}
                _ = contexts.changed() => self.gather().await,
                Some(()) = change => self.gather().await,
                // The end of a capture may have found the page blind.
                () = self.lag_changed.notified(), if context.is_some() && !is_blind => continue,
                Some(()) = boxed((is_blind || lags || has_failed).then(|| sleep(COOKIE_POLL))) => {}
            }
            drop(context);
            seen = self.session.living_context().map_or(0, |context| tracking::changes(&context));
            has_failed = self.save().boxed().await.is_err_and(|error| may_mend(&error));
        }
    }

    async fn gather(&self) {
        let _ = timeout(GATHERING, self.session.navigated.notified()).boxed().await;
    }

    async fn save(&self) -> Result<()> {
        if let Some(context) = self.session.living_context()
            && let Ok(cookies) = storage::cookies(&context).await
        {
            self.take(&context, cookies);
        }
        self.write().await
    }

    fn take(&self, context: &Arc<Context>, cookies: Vec<Cookie>) {
        let lag = self.lag.lock().map(|since| since.elapsed()).filter(|lag| *lag >= NOTABLE_LAG);
        let (pages, storage_lag_seconds) = (storage::pages(context), lag.unwrap_or_default().as_secs());
        self.session.keep_cookies(context, CookieJar { cookies, pages, storage_lag_seconds });
    }

    async fn write(&self) -> Result<()> {
        let (session, mut stored) = (&self.session, self.stored.lock().await);
        let unstored = session.cookie_jar().filter(|jar| Arc::as_ptr(jar) != stored.as_ptr());
        if let Some(jar) = unstored.filter(|_| session.is_recorded()) {
            self.store.put_cookies(&session.claim, &jar).await?;
            *stored = Arc::downgrade(&jar);
        }
        Ok(())
    }

    fn note_lag(&self) {
        self.lag.lock().get_or_insert_with(Instant::now);
        self.lag_changed.notify_one();
    }
}

impl RecordSaver {
    async fn keep(&mut self, cookies: &CookieSaver) {
        let mut pause = GATHERING;
        loop {
            let context = self.session.living_context();
            let change = boxed(context.as_deref().map(tracking::until_unsaved));
            tokio::select! {
                biased;
                Some(()) = change => cookies.note_lag(),
                () = self.session.touched.notified() => {}
                () = self.session.watchers.timeline.milestone.notified() => {}
                Some(()) = boxed(self.has_failed.then(|| sleep(RETRY_PAUSE))) => {}
            }
            let change = boxed(context.as_deref().map(tracking::until_unsaved));
            let paused_until = Instant::now() + pause;
            if tokio::time::timeout_at(paused_until, change).await.is_ok_and(|changed| changed.is_some()) {
                cookies.note_lag();
            }
            drop(context);
            tokio::time::sleep_until(paused_until).await;
            let began = Instant::now();
            self.save(cookies).boxed().await;
            pause = GATHERING.max(began.elapsed() * (TIME_SHARE - 1));
        }
    }

    async fn save(&mut self, cookies: &CookieSaver) {
        let began = Instant::now();
        let captured = self.capture(cookies).await.err().filter(|_| self.session.living_context().is_some());
        let error = self.write(cookies).await.err().or(captured);
        if let Some(error) = error.as_ref().filter(|_| !self.has_failed) {
            tracing::warn!(session = self.session.id, "cannot keep the session for recovery: {error}");
        }
        if error.is_none() {
            let has_changed = self.session.living_context().is_some_and(|context| tracking::has_unsaved(&context));
            *cookies.lag.lock() = has_changed.then_some(began);
            cookies.lag_changed.notify_one();
        }
        self.has_failed = error.as_ref().is_some_and(may_mend);
    }

    async fn capture(&mut self, cookies: &CookieSaver) -> Result<()> {
        if let Some(context) =
            self.session.living_context().filter(|context| self.is_capturing || tracking::has_unsaved(context))
        {
            self.is_capturing = true;
            let captured = storage::capture(&context, Thoroughness::Changes).await;
            self.is_capturing = false;
            let captured = captured?;
            cookies.take(&context, captured.cookies.clone());
            self.session.keep_capture(&context, captured);
        }
        Ok(())
    }

    /// It writes also once Chrome has died, as the store may have been away until then.
    async fn write(&mut self, cookies: &CookieSaver) -> Result<()> {
        self.write_record().await?;
        // With older cookies than its storage, a login that has ended could come back.
        if self.progress.is_some() {
            cookies.write().await.inspect_err(|_| self.progress = None)?;
        }
        let session = &self.session;
        let unstored = session.last_capture().filter(|capture| Arc::as_ptr(capture) != self.stored.as_ptr());
        if let Some(capture) = unstored.filter(|_| session.is_recorded() && self.progress.is_some()) {
            // If it is refused, the next round finds out whose the session is.
            self.store.put_capture(&session.claim, &capture).await.inspect_err(|_| self.progress = None)?;
            self.stored = Arc::downgrade(&capture);
        }
        session.forget_stored(&mut self.stored, &mut *cookies.stored.lock().await);
        Ok(())
    }

    async fn write_record(&mut self) -> Result<()> {
        let (session, store) = (&self.session, &self.store);
        if !session.is_recorded() {
            return Ok(());
        }
        let (settings, revision) = session.profile.request_after(self.revision).unzip();
        let progress = session.progress();
        let has_changed = settings.is_some() || self.progress.as_ref() != Some(&progress);
        let settings = settings.map(|settings| (settings, session.extras()));
        if has_changed && !store.update_session(&session.claim, &progress, settings.as_ref()).await? {
            if store.is_shared() {
                // Another node has it.
                session.give_up();
                self.progress = None;
                return Ok(());
            }
            // The disk was full when it was made.
            store.add_session(&session.record(&store.slot.name)).await?;
        }
        (self.revision, self.progress) = (revision.unwrap_or(self.revision), Some(progress));
        Ok(())
    }
}

/// What a suspended session never waits for thus takes no room in its task.
fn boxed<F: Future>(future: Option<F>) -> OptionFuture<Pin<Box<F>>> {
    future.map(Box::pin).into()
}

/// The store may mend by itself, but a state that is too large gets smaller only by a change.
fn may_mend(error: &Error) -> bool {
    matches!(error.reason, Reason::StoreFailed | Reason::StoreUnavailable)
}
