//! What belongs to a session and not to its Chrome, and so holds through recoveries.

mod clipboard;
mod control;
mod settings;

use std::sync::Arc;

pub use clipboard::{Clipboard, ClipboardPart};
pub use control::Control;
use parking_lot::Mutex;
pub use settings::Settings;
use tokio::sync::watch;

use crate::api::proto::CreateSessionRequest;
use crate::error::Result;
use crate::secrets::{Redactor, is_in_url};

const KEPT_PASSWORDS: usize = 16;
const PASSWORD_BYTES: usize = 256;

/// The session owns it, and each context that the session has reads it. After a change, `page::apply` tells Chrome.
pub struct Profile {
    state: Mutex<State>,
    control: watch::Sender<Control>,
}

#[derive(Clone)]
struct State {
    /// What the session was made with, as updated since. It is an error if the stored record cannot be read.
    request: Result<CreateSessionRequest>,
    settings: Result<Arc<Settings>>,
    /// Rises with each change of the request or of control.
    revision: u32,
    /// What has been typed into password fields, newest first.
    passwords: Vec<String>,
    redactor: Option<Arc<Redactor>>,
    subtitle: String,
    clipboard: Arc<Clipboard>,
}

impl Profile {
    /// `defaults` are the daemon's settings, on which the request builds.
    pub fn new(defaults: &Settings, request: Result<CreateSessionRequest>) -> Arc<Self> {
        let settings = request.clone().and_then(|request| defaults.with(request)).map(Arc::new);
        let (passwords, subtitle, clipboard) = Default::default();
        let mut state = State { request, settings, revision: 0, passwords, redactor: None, subtitle, clipboard };
        state.renew_redactor();
        Arc::new(Self { state: Mutex::new(state), control: Default::default() })
    }

    /// The profile of a copy. It has the settings and the masks, but no id, no subtitle, and no person in control.
    pub fn fork(&self) -> Arc<Self> {
        let mut state = State { revision: 0, subtitle: String::new(), ..self.state.lock().clone() };
        state.request.iter_mut().for_each(|request| request.session_id.clear());
        Arc::new(Self { state: Mutex::new(state), control: Default::default() })
    }

    pub fn request(&self) -> Result<CreateSessionRequest> {
        self.read_request(Clone::clone)
    }

    pub fn read_request<T>(&self, read: impl FnOnce(&CreateSessionRequest) -> T) -> Result<T> {
        self.state.lock().request.as_ref().map(read).map_err(Clone::clone)
    }

    /// The request and its revision, if that is a later one.
    pub fn request_after(&self, revision: u32) -> Option<(CreateSessionRequest, u32)> {
        let state = self.state.lock();
        Some((state.request.as_ref().ok().filter(|_| state.revision > revision)?.clone(), state.revision))
    }

    pub fn settings(&self) -> Result<Arc<Settings>> {
        self.state.lock().settings.clone()
    }

    /// Changes the request, unless the result would not be valid.
    pub fn update(&self, change: impl FnOnce(&mut CreateSessionRequest)) -> Result<()> {
        let state = &mut *self.state.lock();
        let mut request = state.request.clone()?;
        change(&mut request);
        state.settings = Ok(Arc::new(state.settings.clone()?.with(request.clone())?));
        (state.request, state.revision) = (Ok(request), state.revision + 1);
        Ok(())
    }

    /// Whether toasts show, if the caller has said.
    pub fn toasts(&self) -> Option<bool> {
        self.read_request(|request| request.toasts).ok()?
    }

    /// What keeps secrets out of replies, if there are any.
    pub fn redactor(&self) -> Option<Arc<Redactor>> {
        self.state.lock().redactor.clone()
    }

    pub fn redact(&self, text: &mut String) {
        self.redactor().inspect(|redactor| redactor.redact(text));
    }

    pub fn passwords(&self) -> Vec<String> {
        self.state.lock().passwords.clone()
    }

    /// The passwords and secrets that one of these URLs holds.
    pub fn masked_in(&self, urls: &[&str]) -> Vec<String> {
        let state = self.state.lock();
        let secrets = state.request.iter().flat_map(|request| &request.secrets).map(|secret| &secret.value);
        state
            .passwords
            .iter()
            .chain(secrets)
            .filter(|value| urls.iter().any(|url| is_in_url(value, url)))
            .cloned()
            .collect()
    }

    /// Keeps a typed password out of the URLs in replies, where a form may put it.
    pub fn mask_password(&self, password: &str) {
        let state = &mut *self.state.lock();
        if (1..=PASSWORD_BYTES).contains(&password.len()) && !state.passwords.iter().any(|known| known == password) {
            state.passwords.truncate(KEPT_PASSWORDS - 1);
            state.passwords.insert(0, password.into());
            state.renew_redactor();
        }
    }

    pub fn subtitle(&self) -> String {
        self.state.lock().subtitle.clone()
    }

    /// Returns whether it is a new one.
    pub fn set_subtitle(&self, text: &str) -> bool {
        std::mem::replace(&mut self.state.lock().subtitle, text.into()) != text
    }

    pub fn clipboard(&self) -> Arc<Clipboard> {
        self.state.lock().clipboard.clone()
    }

    pub fn set_clipboard(&self, clipboard: Clipboard) {
        self.state.lock().clipboard = Arc::new(clipboard);
    }

    pub fn control(&self) -> Control {
        self.control.borrow().clone()
    }

    pub fn watch_control(&self) -> watch::Receiver<Control> {
        self.control.subscribe()
    }

    /// Returns whether it has changed.
    pub fn set_control(&self, control: Control) -> bool {
        let has_changed = self.control.send_replace(control.clone()) != control;
        self.state.lock().revision += u32::from(has_changed);
        has_changed
    }
}

impl State {
    fn renew_redactor(&mut self) {
        let secrets = self.request.as_ref().map_or(&[][..], |request| &request.secrets);
        self.redactor = Redactor::new(secrets, &self.passwords).map(Arc::new);
    }
}
