//! What a session says of itself, and the changes to its profile.

use std::time::Duration;

use futures_util::future::{FutureExt, OptionFuture};
use tokio::time::timeout;

use super::Session;
use crate::api::proto::{self, GetSessionResponse, UpdateSessionResponse};
use crate::api::{Action, Reply};
use crate::error::{Error, Result};
use crate::page::input::prompts;
use crate::profile::Control;
use crate::{actions, address, page};

/// A busy tab takes a change once it is free, and need not be waited for.
const UPDATE_TIMEOUT: Duration = Duration::from_secs(1);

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
        let (settings, control) = (self.profile.settings().unwrap_or_default(), self.profile.control());
        let tabs = context.as_ref().map(|context| context.tabs()).unwrap_or_default();
        let url = tabs.iter().find(|tab| tab.active).map(|tab| tab.url.clone());
        let mut url = url.or_else(|| context.is_none().then(|| self.state.lock().saved_url())).unwrap_or_default();
        self.profile.redact(&mut url);
        let (browser, browser_pid) = context.as_ref().map(|context| context.browser()).unwrap_or_default();
        let last_used_at = self.state.lock().last_used_at;
        proto::Session {
            id: self.id.clone(),
            status: match status {
                Status::Ready => "ready",
                Status::Busy => "busy",
                Status::Suspended => "suspended",
            }
            .into(),
            created_at: Some(self.created_at.into()),
            last_used_at: Some(last_used_at.into()),
            tab_count: tabs.len() as u32,
            url,
            viewport: Some(settings.viewport.clone()),
            color_scheme: settings.color_scheme.into(),
            allowed_hosts: settings.allowed_hosts.written(),
            secret_names: settings.secrets.iter().map(|secret| secret.name.clone()).collect(),
            locale: settings.locale.clone(),
            timezone: settings.timezone.clone(),
            user_agent: settings.user_agent.clone(),
            idle_timeout_ms: self.idle_timeout.as_millis().try_into().unwrap_or(u32::MAX),
            browser_pid: browser_pid.unwrap_or_default(),
            browser,
            toasts: self.profile.toasts(),
            control: control.name().into(),
            handoff_message: control.handoff().unwrap_or_default().into(),
            recording: self.watchers.recorder.is_recording(),
            tracing: self.profile.is_traced(),
            prompt: context.as_deref().filter(|_| control != Control::Agent).and_then(prompts::shown),
            last_failure: self.watchers.timeline.last_failure(),
            device: settings.device.as_ref().map(|device| device.name.clone()).unwrap_or_default(),
            geolocation: settings.geolocation.clone(),
            permissions: settings.permissions.iter().map(|name| (*name).into()).collect(),
            offline: settings.offline,
            reduced_motion: settings.reduced_motion,
            base_url: settings.base_url.as_ref().map(address::without_login).unwrap_or_default(),
            passkeys: settings.passkeys,
            // Only the server knows how its caller reaches it.
            cdp_url: String::new(),
        }
    }

    /// As `manage`, for a call that is not a step. A repeat must not undo what a person or a later call has done since.
    pub async fn manage_beside_queue(&self, action: Action) -> Result<Reply> {
        self.narrate(&action);
        if matches!(action, Action::GetSession(_)) || action.options().request_id.is_empty() {
            return self.manage(action).await;
        }
        self.updates.lock().await.once(action, |action, _| self.manage(action).map(Ok)).await?
    }

    /// Runs GetSession, UpdateSession or ResolveRequest.
    pub async fn manage(&self, action: Action) -> Result<Reply> {
        let update = match action {
            Action::UpdateSession(update) => update,
            Action::ResolveRequest(request) => {
                self.note_use();
                return actions::resolve_request(self.living_context(), request).await.map(Reply::from);
            }
            Action::GetSession(_) => {
                return Ok(GetSessionResponse { session: Some(self.describe()), ..Default::default() }.into());
            }
            other => return Err(Error::internal(format!("{} has no way to pass the queue", other.name()))),
        };
        let control = Control::parse(&update.control, &update.handoff_message)?;
        if self.profile.update(update)? {
            self.journal().note_gap("The session's settings were changed here, which this flow does not do.");
            self.touched.notify_one();
            let _ = timeout(UPDATE_TIMEOUT, self.apply_profile()).await;
        }
        if let Some(control) = control {
            self.set_control(control);
            self.note_use();
        }
        Ok(UpdateSessionResponse { session: Some(self.describe()), ..Default::default() }.into())
    }

    /// Tells its Chrome at once of what has changed in its profile. The result ends when Chrome has taken that.
    pub(super) fn apply_profile(&self) -> impl Future + use<> {
        OptionFuture::from(self.living_context().map(|context| page::apply(&context, &self.profile)))
    }
}
