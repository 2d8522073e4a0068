//! Tells one tab, frame or worker of a session's settings.

use serde::de::IgnoredAny;

use super::bridge::scripts::json_literal;
use super::model::TargetKind;
use crate::api::proto::Viewport;
use crate::chrome::protocol::{NameValue, emulation, network, runtime};
use crate::chrome::{CallError, Link, Pending};
use crate::error::{Error, Result};
use crate::profile::Settings;

/// A setting's name, and Chrome's reply to it.
pub type Applied = (&'static str, Pending<IgnoredAny>);

pub fn concerns_workers(settings: &Settings) -> bool {
    [&settings.locale, &settings.user_agent, &settings.timezone].iter().any(|setting| !setting.is_empty())
}

/// Sends the settings that differ from those `before`. A new target has had none.
pub fn apply(link: &Link, kind: TargetKind, settings: &Settings, before: Option<&Settings>) -> Vec<Applied> {
    let (is_new, defaults) = (before.is_none(), Settings::default());
    let before = before.unwrap_or(&defaults);
    let mut sent = Vec::new();
    if kind == TargetKind::Tab {
        if is_new || settings.viewport != before.viewport {
            sent.push(("viewport", link.call(metrics(&settings.viewport))));
        }
        if settings.ignore_https_errors != before.ignore_https_errors {
            let ignore = settings.ignore_https_errors;
            sent.push(("ignore_https_errors", link.call(emulation::SetIgnoreCertificateErrors { ignore })));
        }
    }
    if !kind.is_worker() && (is_new || settings.color_scheme != before.color_scheme) {
        let features = vec![NameValue::new("prefers-color-scheme", settings.color_scheme)];
        sent.push(("color_scheme", link.call(emulation::SetEmulatedMedia { features })));
    }
    if settings.timezone != before.timezone {
        let timezone_id = settings.timezone.clone();
        sent.push(("timezone", link.call(emulation::SetTimezoneOverride { timezone_id })));
    }
    if settings.locale != before.locale {
        sent.push(("locale", link.call(emulation::SetLocaleOverride { locale: settings.locale.clone() })));
    }
    if settings.locale != before.locale || settings.user_agent != before.user_agent {
        sent.push(("user_agent", link.call(user_agent(settings))));
        if kind.is_worker() {
            complete_user_agent(link, settings);
        }
    }
    sent
}

/// Fails with the first setting that Chrome has refused.
pub async fn confirm(sent: Vec<Applied>) -> Result<()> {
    for (setting, reply) in sent {
        reply.await.map_err(|error| match error {
            CallError::Refused(_) if setting == "timezone" => {
                Error::invalid("timezone is not an IANA name such as Europe/Berlin")
            }
            CallError::Refused(cause) => Error::invalid(format!("Chrome does not take this {setting}: {cause}")),
            other => other.into(),
        })?;
    }
    Ok(())
}

pub fn metrics(viewport: &Viewport) -> emulation::SetDeviceMetricsOverride {
    emulation::SetDeviceMetricsOverride {
        width: viewport.width,
        height: viewport.height,
        device_scale_factor: viewport.device_scale_factor,
        mobile: false,
        screen_width: viewport.width,
        screen_height: viewport.height,
    }
}

/// An empty user agent leaves Chrome's own in place, with its client hints.
fn user_agent(settings: &Settings) -> emulation::SetUserAgentOverride {
    emulation::SetUserAgentOverride {
        user_agent: settings.user_agent.clone(),
        accept_language: Some(settings.locale.clone()).filter(|locale| !locale.is_empty()),
    }
}

/// In a worker, Chrome's override misses some requests, WebSocket handshakes and `navigator.userAgent`.
fn complete_user_agent(link: &Link, settings: &Settings) {
    let headers = settings.identity_headers().map(|(name, value)| (name.into(), value.clone())).collect();
    link.post(network::Enable {});
    link.post(network::SetExtraHeaders { headers });
    if !settings.user_agent.is_empty() {
        link.post(runtime::Evaluate::new(format!(
            "void Object.defineProperty(Object.getPrototypeOf(navigator), 'userAgent', {{value: JSON.parse({})}})",
            json_literal(&settings.user_agent)
        )));
    }
}
