//! What a session keeps in order to come back without its browser.

use std::sync::{Arc, Weak};

use super::{Session, State};
use crate::checkpoint::{Checkpoint, CookieJar};
use crate::page::Context;
use crate::page::network::kept_downloads::Packed;
use crate::page::storage;
use crate::profile::Control;
use crate::store::Progress;
use crate::timeline::URL_CHARACTERS;
use crate::words::shorten;

impl Session {
    pub fn last_capture(&self) -> Option<Arc<Checkpoint>> {
        self.state.lock().last_capture.clone()
    }

    pub fn set_last_capture(&self, capture: Arc<Checkpoint>) {
        self.state.lock().last_capture = Some(capture);
    }

    /// If there is one, its cookies hold in place of the capture's.
    pub fn cookie_jar(&self) -> Option<Arc<CookieJar>> {
        self.state.lock().cookie_jar.clone()
    }

    pub fn set_cookie_jar(&self, jar: CookieJar) {
        self.state.lock().cookie_jar = Some(Arc::new(jar));
    }

    pub fn packed_downloads(&self) -> Option<Arc<Packed>> {
        self.state.lock().packed_downloads.clone()
    }

    /// Takes a capture of that context, unless only its cookies are new.
    pub fn keep_capture(&self, context: &Arc<Context>, captured: Checkpoint) {
        let last = self.last_capture();
        let is_same = last.is_some_and(|last| {
            (&last.origins, &last.unpartitioned, &last.tabs, &last.notes, &last.masked)
                == (&captured.origins, &captured.unpartitioned, &captured.tabs, &captured.notes, &captured.masked)
                && last.passkeys == captured.passkeys
        });
        let state = &mut *self.state.lock();
        if !is_same && state.lives_in(context) {
            state.last_capture = Some(Arc::new(captured));
        }
    }

    pub fn keep_cookies(&self, context: &Arc<Context>, jar: CookieJar) {
        let state = &mut *self.state.lock();
        let is_same = match &state.cookie_jar {
            Some(kept) => **kept == jar,
            // A session that has never had a cookie or a page needs no row for them.
            None => {
                jar.cookies.is_empty()
                    && jar.storage_lag_seconds == 0
                    && jar.pages.iter().all(|page| page.url == "about:blank")
                    && state.last_capture.as_ref().is_none_or(|last| last.cookies.is_empty())
            }
        };
        if !is_same && state.lives_in(context) {
            state.cookie_jar = Some(Arc::new(jar));
        }
    }

    /// Notes at once which pages an action has led to. A caller who has heard of them must not read older ones after a crash.
    pub fn keep_pages(&self) {
        let Some(context) = self.living_context() else { return };
        let (cookies, storage_lag_seconds) = match (self.cookie_jar(), self.last_capture()) {
            (Some(jar), _) => (jar.cookies.clone(), jar.storage_lag_seconds),
            (None, capture) => (capture.map(|capture| capture.cookies.clone()).unwrap_or_default(), 0),
        };
        self.keep_cookies(&context, CookieJar { cookies, pages: storage::pages(&context), storage_lag_seconds });
        self.navigated.notify_one();
    }

    /// Frees the capture and the cookies of an idle session if the store has these very ones. It reads them back from there.
    pub fn forget_stored(&self, capture: &mut Weak<Checkpoint>, jar: &mut Weak<CookieJar>) {
        let state = &mut *self.state.lock();
        let is_stored = state.last_capture.as_ref().is_some_and(|own| Arc::as_ptr(own) == capture.as_ptr())
            && state.cookie_jar.as_ref().is_none_or(|own| Arc::as_ptr(own) == jar.as_ptr());
        if is_stored && state.is_recorded && state.holds_nothing() {
            state.last_url = state.saved_url();
            (state.last_capture, state.cookie_jar) = (None, None);
            // A weak pointer keeps its allocation.
            (*capture, *jar) = (Weak::new(), Weak::new());
        }
    }

    /// Whether someone is there, or waited for, although no call comes.
    pub fn is_attended(&self) -> bool {
        self.watchers.is_watched()
            || self.has_clients()
            || self.profile.is_traced()
            || self.profile.control() != Control::Agent
            || self.state.lock().holder.is_some()
    }

    /// Whether it was idle when it last gave up its browser. It stays so until it has one again.
    pub fn was_idle(&self) -> bool {
        self.state.lock().is_idle
    }

    /// Whether it holds nothing that a suspension would free.
    pub fn is_idle(&self) -> bool {
        self.state.lock().holds_nothing()
    }

    /// Gives up its browser, its place and its share of the quota. It brings a last capture if its Chrome lives.
    pub fn suspend(&self, kept: Option<(Checkpoint, Packed)>) {
        let Progress { last_tab, last_ref, .. } = self.progress();
        let _freed_outside_the_lock = {
            let state = &mut *self.state.lock();
            if let Some((checkpoint, downloads)) = kept {
                state.cookie_jar =
                    Some(Arc::new(CookieJar { cookies: checkpoint.cookies.clone(), ..CookieJar::default() }));
                (state.last_capture, state.packed_downloads) = (Some(Arc::new(checkpoint)), Some(Arc::new(downloads)));
                state.last_numbers = (last_tab, last_ref);
            }
            state.is_idle = true;
            // A lost context stays, since it tells that Chrome had died.
            let context = state.context.take_if(|_| state.packed_downloads.is_some());
            (context, state.quota_permit.take(), state.place.take())
        };
        self.watchers.follow_none();
        self.watchers.timeline.shrink();
        self.journal.lock().pack();
        self.touched.notify_one();
    }
}

impl State {
    /// The URL that its active tab would come back with, if that is known without the store.
    pub(super) fn saved_url(&self) -> String {
        let captured = self.last_capture.as_ref().and_then(|capture| capture.active_tab());
        shorten(captured.map_or(&self.last_url, |tab| &tab.url), URL_CHARACTERS)
    }

    /// An idle session takes its share of the quota back before it has a browser again.
    pub(super) fn holds_nothing(&self) -> bool {
        self.is_idle && self.quota_permit.is_none()
    }

    /// Pages that die with their Chrome look closed and empty on the way, so what was read of them is no good.
    fn lives_in(&self, context: &Arc<Context>) -> bool {
        !context.is_lost() && self.context.as_ref().is_some_and(|own| Arc::ptr_eq(own, context))
    }
}
