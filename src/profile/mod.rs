//! What belongs to a session and not to its Chrome, and so holds through recoveries.

mod clipboard;
mod clock;
mod control;
mod devices;
mod recordings;
mod routes;
mod settings;

use std::sync::Arc;

pub use clipboard::{Clipboard, ClipboardPart};
pub use clock::Clock;
pub use control::Control;
pub use devices::{Device, System};
use parking_lot::{Mutex, MutexGuard};
use prost::Message;
pub use recordings::Recordings;
use routes::StoredRoutes;
pub use routes::{Hit, Routes, Rule};
use settings::NO_PERMISSIONS;
pub use settings::Settings;
use tokio::sync::watch;

use crate::api::proto::{CreateSessionRequest, Secret, UpdateSessionRequest, Viewport};
use crate::error::{Error, Reason, Result};
use crate::exchange::Masks;
use crate::har::Asked;
use crate::secrets::{Redactor, is_in_url};

const KEPT_PASSWORDS: usize = 16;
const PASSWORD_BYTES: usize = 256;
const KEPT_CODES: usize = 4;
/// Larger routes are not stored again only for their count of hits.
const SMALL_ROUTE_BYTES: usize = 256 * 1024;

/// The session owns it, and each context that the session has reads it. After a change, `page::apply` tells Chrome.
pub struct Profile {
    state: Mutex<State>,
    control: watch::Sender<Control>,
    recordings: Mutex<Recordings>,
}

/// What actions have added to the request that the session was made with.
#[derive(Message)]
struct Additions {
    #[prost(message, optional, tag = 1)]
    routes: Option<StoredRoutes>,
    #[prost(message, optional, tag = 2)]
    clock: Option<Clock>,
}

#[derive(Clone)]
struct State {
    /// What the session was made with, as updated since. It is an error if the stored record cannot be read.
    request: Result<CreateSessionRequest>,
    settings: Result<Arc<Settings>>,
    /// Rises with each change of what is stored.
    revision: u32,
    /// What has been typed into password fields, newest first.
    passwords: Vec<String>,
    /// The one-time codes that have been entered, newest last.
    codes: Vec<Secret>,
    routes: Routes,
    redactor: Option<Arc<Redactor>>,
    subtitle: String,
    clipboard: Arc<Clipboard>,
}

impl Profile {
    /// `defaults` are the daemon's settings, on which the request builds.
    pub fn new(defaults: &Arc<Settings>, request: Result<CreateSessionRequest>) -> Arc<Self> {
        let shared = |own: Settings| if own == **defaults { defaults.clone() } else { Arc::new(own) };
        let settings = request.clone().and_then(|request| defaults.with(request)).map(shared);
        let (passwords, codes, routes, subtitle, clipboard) = Default::default();
        let mut state =
            State { request, settings, revision: 0, passwords, codes, routes, redactor: None, subtitle, clipboard };
        state.renew_redactor();
        Arc::new(Self { state: Mutex::new(state), control: Default::default(), recordings: Mutex::default() })
    }

    /// Takes back what `additions` gave. Without its routes a session would reach real servers, so it then stays down.
    pub fn restore(&self, additions: &[u8]) {
        let read = Additions::decode(additions)
            .map_err(|error| Error::invalid(error.to_string()))
            .and_then(|read| Ok((read.routes.map(Routes::from_stored).transpose()?.unwrap_or_default(), read.clock)));
        let state = &mut *self.state.lock();
        match read {
            Ok((routes, clock)) => {
                state.routes = routes;
                let changing = state.settings.iter_mut().filter(|_| clock.is_some());
                changing.for_each(|settings| Arc::make_mut(settings).clock = clock);
            }
            Err(error) => {
                let damaged = Error::new(Reason::StoreFailed, format!("the session's routes are damaged: {error}"));
                (state.request, state.settings) = (Err(damaged.clone()), Err(damaged));
            }
        }
    }

    /// Its routes and its clock, as they are stored beside its request.
    pub fn additions(&self) -> Vec<u8> {
        let additions = {
            let state = self.state.lock();
            Additions {
                routes: state.routes.to_stored(),
                clock: state.settings.as_ref().ok().and_then(|now| now.clock),
            }
        };
        additions.encode_to_vec()
    }

    /// The profile of a copy. It has the settings, the routes and the masks, but no id, no subtitle, no recording, and
    /// no person in control.
    pub fn fork(&self) -> Arc<Self> {
        let mut state = State { revision: 0, subtitle: String::new(), ..self.state.lock().clone() };
        state.request.iter_mut().for_each(|request| request.session_id.clear());
        Arc::new(Self { state: Mutex::new(state), control: Default::default(), recordings: Mutex::default() })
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

    /// Changes the settings that are given, unless the result would not be valid. Returns whether any was given.
    pub fn update(&self, update: UpdateSessionRequest) -> Result<bool> {
        let UpdateSessionRequest {
            viewport,
            toasts,
            geolocation,
            permissions,
            offline,
            reduced_motion,
            color_scheme,
            ..
        } = update;
        let has_flag = toasts.or(offline).or(reduced_motion).is_some();
        if !has_flag && viewport.is_none() && geolocation.is_none() && permissions.is_empty() && color_scheme.is_empty()
        {
            return Ok(false);
        }
        let state = &mut *self.state.lock();
        let (mut request, before) = (state.request.clone()?, state.settings.clone()?);
        request.viewport = viewport.map(|given| updated(given, &before.viewport)).or(request.viewport);
        request.toasts = toasts.or(request.toasts);
        request.geolocation = geolocation.or(request.geolocation.filter(|_| permissions != [NO_PERMISSIONS]));
        request.offline = offline.unwrap_or(request.offline);
        request.reduced_motion = reduced_motion.unwrap_or(request.reduced_motion);
        if !permissions.is_empty() {
            request.permissions = permissions;
        }
        if !color_scheme.is_empty() {
            request.color_scheme = color_scheme;
        }
        state.settings = Ok(Arc::new(before.with(request.clone())?));
        (state.request, state.revision) = (Ok(request), state.revision + 1);
        Ok(true)
    }

    pub fn set_clock(&self, clock: Clock) {
        let state = &mut *self.state.lock();
        state.settings.iter_mut().for_each(|settings| Arc::make_mut(settings).clock = Some(clock));
        state.revision += 1;
    }

    pub fn read_routes<T>(&self, read: impl FnOnce(&Routes) -> T) -> T {
        read(&self.state.lock().routes)
    }

    pub fn change_routes<T>(&self, change: impl FnOnce(&mut Routes) -> Result<T>) -> Result<T> {
        let state = &mut *self.state.lock();
        change(&mut state.routes).inspect(|_| state.revision += 1)
    }

    /// What the newest route that takes a request wants for it.
    pub fn route(&self, asked: &Asked, resource_type: &str) -> Option<Hit> {
        let state = &mut *self.state.lock();
        let (hit, matters) = state.routes.hit(asked, resource_type)?;
        state.revision += u32::from(matters || state.routes.bytes() <= SMALL_ROUTE_BYTES);
        Some(hit)
    }

    pub fn recordings(&self) -> MutexGuard<'_, Recordings> {
        self.recordings.lock()
    }

    pub fn is_traced(&self) -> bool {
        self.recordings().trace.is_some()
    }

    pub fn masks(&self) -> Masks {
        let state = self.state.lock();
        Masks::new(state.redactor.clone(), state.own_headers(), state.passwords.clone())
    }

    /// As `masks`, and for these passwords too.
    pub fn masks_with(&self, more: &[String]) -> Masks {
        let state = self.state.lock();
        let passwords = [&state.passwords, more].concat();
        Masks::new(state.redactor_for(&passwords), state.own_headers(), passwords)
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

    /// Has replies show one-time codes as the secrets that they came from.
    pub fn mask_codes(&self, codes: Vec<Secret>) {
        let state = &mut *self.state.lock();
        if !codes.is_empty() {
            state.codes.extend(codes);
            state.codes.drain(..state.codes.len().saturating_sub(KEPT_CODES));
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
        self.redactor = self.redactor_for(&self.passwords);
    }

    fn redactor_for(&self, passwords: &[String]) -> Option<Arc<Redactor>> {
        let secrets = self.request.as_ref().map_or(&[][..], |request| &request.secrets);
        Redactor::new(&[secrets, &self.codes].concat(), passwords).map(Arc::new)
    }

    fn own_headers(&self) -> Vec<String> {
        self.request.iter().flat_map(|request| &request.headers).map(|header| header.name.clone()).collect()
    }
}

/// An update that gives no size keeps the size and the scale.
fn updated(given: Viewport, before: &Viewport) -> Viewport {
    let (mobile, touch) = (given.mobile.or(before.mobile), given.touch.or(before.touch));
    match given {
        Viewport { width: 0, height: 0, device_scale_factor: scale, .. } if given != Viewport::default() => {
            let device_scale_factor = if scale == 0.0 { before.device_scale_factor } else { scale };
            Viewport { device_scale_factor, mobile, touch, ..before.clone() }
        }
        Viewport { width: 0, height: 0, .. } => given,
        _ => Viewport { mobile, touch, ..given },
    }
}
