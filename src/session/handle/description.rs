//! What a session says of itself, and the changes that pass its queue.

use std::sync::Arc;

use super::Session;
use super::control::Control;
use super::request_ids::{Remembered, RequestIds};
use crate::api::proto::{self, CreateSessionRequest, GetSessionResponse, UpdateSessionResponse};
use crate::api::{Action, Reply};
use crate::error::Result;
use crate::page::{Settings, checked_viewport};
use crate::store::Store;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Ready,
    Busy,
    Suspended,
}

impl Session {
    pub fn status(&self) -> Status {
        match self.living_context() {
            _ if self.state.lock().busy => Status::Busy,
            Some(_) => Status::Ready,
            None => Status::Suspended,
        }
    }

    pub fn describe(&self) -> proto::Session {
        let (context, status) = (self.living_context(), self.status());
        let state = self.state.lock();
        let settings = state.request.clone().and_then(|request| Settings::default().with(request)).unwrap_or_default();
        let tabs = context.as_ref().map(|context| context.tabs()).unwrap_or_default();
        let mut url = tabs.iter().find(|tab| tab.active).map(|tab| tab.url.clone()).unwrap_or_default();
        context.as_ref().and_then(|context| context.redactor()).inspect(|redactor| redactor.redact(&mut url));
        let (browser, browser_pid) = context.as_ref().map(|context| context.browser()).unwrap_or_default();
        let control = self.control.borrow();
        proto::Session {
            id: self.id.clone(),
            status: match status {
                Status::Ready => "ready",
                Status::Busy => "busy",
                Status::Suspended => "suspended",
            }
            .into(),
            created_at: Some(self.created_at.into()),
            last_used_at: Some(state.last_used_at.into()),
            tab_count: tabs.len() as u32,
            url,
            viewport: Some(settings.viewport),
            color_scheme: settings.color_scheme.into(),
            allowed_hosts: settings.allowed_hosts.written(),
            secret_names: settings.secrets.into_iter().map(|secret| secret.name).collect(),
            locale: settings.locale,
            timezone: settings.timezone,
            user_agent: settings.user_agent,
            idle_timeout_ms: self.idle_timeout.as_millis().try_into().unwrap_or(u32::MAX),
            browser_pid: browser_pid.unwrap_or_default(),
            browser,
            toasts: state.request.as_ref().ok().and_then(|request| request.toasts),
            control: control.name().into(),
            handoff_message: control.handoff_message().into(),
            recording: self.watchers.is_recording(),
        }
    }

    /// As `manage`, but a repeat must not undo what a person or a later call has done since.
    pub async fn manage_once(&self, mut action: Action, store: &Arc<Store>) -> Result<Reply> {
        if !matches!(action, Action::UpdateSession(_)) || action.options().request_id.is_empty() {
            return self.manage(action).await;
        }
        let mut updates = self.updates.lock().await;
        let request_ids = updates.get_or_insert_with(|| RequestIds::new(store.clone(), self.claim.clone()));
        match request_ids.look_up(&mut action) {
            Remembered::Result(result) => *result,
            Remembered::Nothing(key) => {
                let result = self.manage(action).await;
                if let Some(key) = key {
                    request_ids.remember(*key, &result).await;
                }
                result
            }
        }
    }

    /// GetSession and UpdateSession.
    pub async fn manage(&self, action: Action) -> Result<Reply> {
        let Action::UpdateSession(update) = action else {
            return Ok(GetSessionResponse { session: Some(self.describe()), ..Default::default() }.into());
        };
        let control = Control::parse(&update.control, &update.handoff_message)?;
        if let Some(viewport) = update.viewport.map(checked_viewport).transpose()? {
            self.change_request(|request| request.viewport = Some(viewport.clone()))?;
            if let Some(context) = self.living_context() {
                context.set_viewport(viewport).await;
            }
        }
        if let Some(toasts) = update.toasts {
            self.change_request(|request| request.toasts = Some(toasts))?;
            self.living_context().filter(|_| !toasts).inspect(|context| context.dismiss_toast());
        }
        if let Some(control) = control {
            self.set_control(control);
            self.note_use();
        }
        Ok(UpdateSessionResponse { session: Some(self.describe()), ..Default::default() }.into())
    }

    fn change_request(&self, change: impl FnOnce(&mut CreateSessionRequest)) -> Result<()> {
        let mut state = self.state.lock();
        change(state.request.as_mut().map_err(|error| error.clone())?);
        state.revision += 1;
        self.touched.notify_one();
        Ok(())
    }
}
