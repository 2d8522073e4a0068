//! A session as callers hold it: what it keeps, and how it ends.

mod captures;
mod clients;
mod control;
mod description;
mod narration;
mod queue;
mod request_ids;
mod resting;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use clients::ClientPermit;
pub use description::Status;
use parking_lot::{Mutex, MutexGuard};
use queue::Job;
pub use request_ids::{RequestIds, StoredCall};
use tokio::sync::{Notify, SetOnce};
use tokio_util::sync::CancellationToken;

use super::flow_export::Journal;
use super::pool::capacity::{Place, QuotaPermit};
use crate::api::proto::CreateSessionRequest;
use crate::checkpoint::{Checkpoint, CookieJar};
use crate::error::{Error, Reason, Result};
use crate::notices::Notices;
use crate::page::Context;
use crate::page::input::HeldInput;
use crate::page::network::kept_downloads::Packed;
use crate::page::watch::Watchers;
use crate::profile::{Control, Profile, Routes};
use crate::store::{Claim, Extras, Progress, SessionRecord};
use crate::timeline::Event;
use crate::words::quote;

pub struct Session {
    pub id: String,
    pub claim: Claim,
    /// With zero, it never expires.
    pub idle_timeout: Duration,
    pub closed: CancellationToken,
    /// It is closed only here, and goes on at the next daemon or another node.
    pub given_up: CancellationToken,
    /// It tells whoever has closed the session whether its record has left the store.
    pub erased: SetOnce<Result<()>>,
    /// Its record needs writing.
    pub touched: Notify,
    /// Its cookies and its pages need writing now.
    pub navigated: Notify,
    pub watchers: Arc<Watchers>,
    pub profile: Arc<Profile>,
    held_input: Mutex<HeldInput>,
    journal: Mutex<Journal>,
    /// It should come back after a crash, without waiting for a call.
    pub wanted: Notify,
    /// The `request_id`s of the calls that pass its queue.
    updates: tokio::sync::Mutex<RequestIds>,
    created_at: SystemTime,
    /// Each DevTools client holds a clone.
    clients: Mutex<Arc<()>>,
    state: Mutex<State>,
    job_added: Notify,
}

struct State {
    /// They are kept until a reply carries them.
    notices: Notices,
    /// It has none from the daemon's start until its first use.
    context: Option<Arc<Context>>,
    last_capture: Option<Arc<Checkpoint>>,
    cookie_jar: Option<Arc<CookieJar>>,
    /// That of the capture which it has left to the store.
    last_url: String,
    /// It has been suspended for lack of use.
    is_idle: bool,
    packed_downloads: Option<Arc<Packed>>,
    /// The last tab id and ref as the store had them.
    last_numbers: (u32, u32),
    is_recorded: bool,
    /// It ends with the DevTools client that it was made for.
    is_transient: bool,
    has_ended: bool,
    quota_permit: Option<QuotaPermit>,
    place: Option<Place>,
    /// It is not a channel, because a caller who leaves must give up their place at once.
    queue: VecDeque<Box<Job>>,
    /// The error for calls that come once the queue has been given up.
    refusal: Option<Error>,
    last_job: u64,
    /// The turn whose jobs alone may leave the queue.
    holder: Option<u64>,
    busy: bool,
    last_used_at: SystemTime,
    /// It stands while the request cannot be read, since that has the session's own idle timeout.
    stored_expiry: Option<SystemTime>,
}

impl Session {
    pub fn new(
        record: SessionRecord,
        profile: Arc<Profile>,
        idle_timeout: Duration,
        quota_permit: Option<QuotaPermit>,
    ) -> Arc<Self> {
        let SessionRecord { claim, id, created_at, progress, extras, .. } = record;
        if let Some(message) = extras.handoff {
            profile.set_control(Control::Human(message));
        }
        let Progress { expires_at, last_tab, last_ref, last_event, is_idle } = progress;
        let state = State {
            notices: Notices::default(),
            context: None,
            last_capture: None,
            cookie_jar: None,
            last_url: String::new(),
            is_idle,
            packed_downloads: None,
            last_numbers: (last_tab, last_ref),
            is_recorded: true,
            is_transient: false,
            has_ended: false,
            quota_permit: quota_permit.filter(|_| !is_idle),
            place: None,
            queue: VecDeque::new(),
            refusal: None,
            last_job: 0,
            holder: None,
            busy: false,
            stored_expiry: expires_at,
            last_used_at: expires_at
                .and_then(|expiry| expiry.checked_sub(idle_timeout))
                .unwrap_or_else(SystemTime::now),
        };
        let mut journal = Journal::default();
        if last_event > 0 {
            journal.note_gap("The daemon restarted here, and the steps before that are lost.");
        }
        let watchers = Arc::<Watchers>::default();
        watchers.timeline.count_on_from(last_event);
        let (closed, touched, job_added) = (watchers.timeline.ended.clone(), Notify::new(), Notify::new());
        Arc::new(Self {
            id,
            claim,
            idle_timeout,
            closed,
            given_up: CancellationToken::new(),
            erased: SetOnce::new(),
            touched,
            watchers,
            held_input: Mutex::default(),
            journal: Mutex::new(journal),
            wanted: Notify::new(),
            navigated: Notify::new(),
            profile,
            updates: Default::default(),
            created_at,
            clients: Mutex::default(),
            state: Mutex::new(state),
            job_added,
        })
    }

    pub fn journal(&self) -> MutexGuard<'_, Journal> {
        let mut journal = self.journal.lock();
        journal.unpack();
        journal
    }

    pub fn context(&self) -> Option<Arc<Context>> {
        self.state.lock().context.clone()
    }

    pub fn living_context(&self) -> Option<Arc<Context>> {
        self.context().filter(|context| !context.is_lost())
    }

    pub fn set_context(&self, context: Arc<Context>) {
        {
            let state = &mut *self.state.lock();
            (state.context, state.packed_downloads, state.is_idle) = (Some(context.clone()), None, false);
        }
        self.watchers.follow(&context);
        // The profile may have changed while the context was being restored.
        drop(self.apply_profile());
        self.touched.notify_one();
    }

    /// Its Chrome or its active tab has died, and no action has brought it back yet.
    pub fn is_down(&self) -> bool {
        self.living_context().is_none_or(|context| context.crashed_tab(0).is_some())
    }

    /// Has its task bring it back if it is down, and its tabs draw again if someone has come to see them.
    pub fn wake(&self) {
        self.wake_tabs_in_use();
        if self.is_down() {
            self.wanted.notify_one();
        }
    }

    pub fn publish(&self, event: Event) -> u32 {
        self.watchers.timeline.publish(event, self.profile.redactor().as_deref())
    }

    /// Logs it, and has the next reply tell it.
    pub fn add_notice(&self, notice: String) {
        tracing::warn!(session = self.id, "{notice}");
        self.state.lock().notices.add(notice);
    }

    pub fn take_notices(&self) -> Notices {
        let mut notices = std::mem::take(&mut self.state.lock().notices);
        notices.append(self.context().map(|context| context.take_notices()).unwrap_or_default());
        notices
    }

    pub fn has_place(&self) -> bool {
        self.state.lock().place.is_some()
    }

    pub fn set_place(&self, place: Place) {
        self.state.lock().place = Some(place);
    }

    pub fn has_quota_permit(&self) -> bool {
        self.state.lock().quota_permit.is_some()
    }

    pub fn set_quota_permit(&self, permit: QuotaPermit) {
        self.state.lock().quota_permit = Some(permit);
    }

    pub fn last_used_at(&self) -> SystemTime {
        self.state.lock().last_used_at
    }

    pub fn is_recorded(&self) -> bool {
        self.state.lock().is_recorded
    }

    /// From now on it does not outlive the daemon.
    pub fn stop_recording(&self) {
        self.state.lock().is_recorded = false;
    }

    /// Starts its idle time anew.
    pub fn note_use(&self) {
        self.state.lock().last_used_at = SystemTime::now();
        self.touched.notify_one();
    }

    pub fn expires_at(&self) -> Option<SystemTime> {
        let state = self.state.lock();
        if self.profile.read_request(|_| ()).is_err() {
            return state.stored_expiry;
        }
        let last_used_at = if state.busy { SystemTime::now() } else { state.last_used_at };
        last_used_at.checked_add(self.idle_timeout).filter(|_| !self.idle_timeout.is_zero())
    }

    pub fn progress(&self) -> Progress {
        let expires_at = self.expires_at();
        let state = self.state.lock();
        let (last_tab, last_ref) = state.context.as_ref().map_or(state.last_numbers, |context| context.last_numbers());
        Progress {
            expires_at,
            last_tab,
            last_ref,
            last_event: self.watchers.timeline.last_sequence(),
            is_idle: state.holds_nothing(),
        }
    }

    pub fn record(&self, node: &str) -> SessionRecord {
        SessionRecord {
            claim: self.claim.clone(),
            node: Some(node.into()),
            id: self.id.clone(),
            created_at: self.created_at,
            progress: self.progress(),
            settings: self.profile.request(),
            extras: self.extras(),
        }
    }

    pub fn extras(&self) -> Extras {
        Extras { handoff: self.profile.control().handoff().map(String::from), additions: self.profile.additions() }
    }

    /// Frees its place at once, and has its task stop and delete its record.
    pub fn close(&self) {
        let state = &mut *self.state.lock();
        (state.has_ended, state.is_recorded, state.quota_permit, state.place) = (true, false, None, None);
        self.closed.cancel();
    }

    /// Has its task stop, and leaves its record.
    pub fn give_up(&self) {
        self.given_up.cancel();
        self.closed.cancel();
    }

    /// Frees its pages once its task has ended, whoever else may still hold the session.
    pub fn end_pages(&self) {
        let _freed_outside_the_lock = {
            let state = &mut *self.state.lock();
            (state.context.take(), state.quota_permit.take(), state.place.take())
        };
    }

    pub fn may_hold_login(&self) -> bool {
        let state = self.state.lock();
        let holds_login = |capture: &Arc<Checkpoint>| {
            !capture.cookies.is_empty()
                || !capture.origins.is_empty()
                || !capture.passkeys.is_empty()
                || capture.tabs.iter().any(|tab| !tab.session_storage.is_empty())
        };
        let is_plain = |request: &CreateSessionRequest| {
            request.secrets.is_empty()
                && request.headers.is_empty()
                && request.http_credentials.is_empty()
                && request.proxy.is_none()
        };
        state.context.is_none()
            || !self.profile.read_routes(Routes::is_empty)
            || state.cookie_jar.as_ref().is_some_and(|jar| !jar.cookies.is_empty())
            || state.last_capture.as_ref().is_some_and(holds_login)
            || !self.profile.read_request(is_plain).unwrap_or(false)
    }

    /// It was closed or has expired, and was not merely cut short by the daemon's end.
    pub fn has_ended(&self) -> bool {
        self.state.lock().has_ended
    }

    pub fn closed_error(&self) -> Error {
        match self.given_up.is_cancelled() {
            true => self.moved_error(),
            false => Error::new(Reason::SessionNotFound, format!("the session {} was closed", quote(&self.id))),
        }
    }

    pub fn moved_error(&self) -> Error {
        Error::new(Reason::ShuttingDown, format!("this daemon has given up the session {}. Try again", quote(&self.id)))
    }
}
