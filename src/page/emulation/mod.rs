//! Tells one tab, frame or worker of a session's settings.

mod identity;
pub mod passkeys;
pub mod permissions;
pub mod scripts;

use serde::de::IgnoredAny;

use super::model::TargetKind;
use crate::api::proto::{Geolocation, Viewport};
use crate::chrome::protocol::{NameValue, emulation, network};
use crate::chrome::{Browser, CallError, Link, Pending};
use crate::error::{Error, Result};
use crate::profile::Settings;

const TOUCH_POINTS: u32 = 5;

/// A setting's name, and Chrome's reply to it.
pub type Applied = (&'static str, Pending<IgnoredAny>);

pub fn concerns_workers(settings: &Settings) -> bool {
    [&settings.locale, &settings.user_agent, &settings.timezone].iter().any(|setting| !setting.is_empty())
        || settings.offline
        || settings.clock.is_some()
}

/// Sends the settings that differ from those `before`. A new target has had none.
pub fn apply(
    link: &Link,
    kind: TargetKind,
    browser: &Browser,
    settings: &Settings,
    before: Option<&Settings>,
) -> Vec<Applied> {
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
    if !kind.is_worker() {
        if is_new || (settings.color_scheme, settings.reduced_motion) != (before.color_scheme, before.reduced_motion) {
            let motion = if settings.reduced_motion { "reduce" } else { "no-preference" };
            let features = vec![
                NameValue::new("prefers-color-scheme", settings.color_scheme),
                NameValue::new("prefers-reduced-motion", motion),
            ];
            sent.push(("color_scheme", link.call(emulation::SetEmulatedMedia { features })));
        }
        if settings.viewport.touch() != before.viewport.touch() {
            let touch = emulation::SetTouchEmulationEnabled {
                enabled: settings.viewport.touch(),
                max_touch_points: TOUCH_POINTS,
            };
            sent.push(("viewport.touch", link.call(touch)));
        }
    }
    if kind == TargetKind::Tab && settings.geolocation != before.geolocation {
        let part = |part: fn(&Geolocation) -> f64| settings.geolocation.as_ref().map(part);
        let place = emulation::SetGeolocationOverride {
            latitude: part(|place| place.latitude),
            longitude: part(|place| place.longitude),
            accuracy: part(|place| place.accuracy),
        };
        sent.push(("geolocation", link.call(place)));
    }
    if settings.offline != before.offline {
        let offline = settings.offline;
        let conditions =
            network::EmulateConditions { offline, latency: 0, download_throughput: -1, upload_throughput: -1 };
        sent.push(("offline", link.call(conditions)));
    }
    if settings.timezone != before.timezone {
        let timezone_id = settings.timezone.clone();
        sent.push(("timezone", link.call(emulation::SetTimezoneOverride { timezone_id })));
    }
    if settings.locale != before.locale {
        sent.push(("locale", link.call(emulation::SetLocaleOverride { locale: settings.locale.clone() })));
    }
    if (&settings.locale, &settings.user_agent, &settings.device)
        != (&before.locale, &before.user_agent, &before.device)
    {
        sent.push(("user_agent", link.call(identity::user_agent(settings, browser))));
        if kind.is_worker() {
            identity::complete_in_worker(link, settings);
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
        mobile: viewport.mobile(),
        screen_width: viewport.width,
        screen_height: viewport.height,
    }
}
