//! Prepares each new tab and cross-site frame while it is still paused.

use futures_util::future::{BoxFuture, FutureExt, TryFutureExt};

use crate::chrome::protocol::{dom_storage, emulation, network, page, security};
use crate::chrome::{Browser, CallError, Link, runtime};
use crate::page::Settings;
use crate::page::bridge::frame::LIBRARY;
use crate::page::network::interception;

/// The name of our isolated world.
pub const WORLD: &str = "browserd";
/// The name of the world for callers' isolated scripts.
pub const CALLERS_WORLD: &str = "browserd-script";
const SIGNAL: &str = "browserdSignal";
const INPUT_FILTER: &str = include_str!("../../injected/standalone/input_filter.js");

#[derive(Clone, Copy, PartialEq)]
pub enum TargetKind {
    Tab,
    Frame,
}

/// Sends the whole set-up at once and resumes the target last.
pub fn prepare(link: &Link, kind: TargetKind, settings: &Settings, browser: &Browser) {
    link.post(page::EnableParams::default());
    link.post(page::SetLifecycleEventsEnabledParams::new(true));
    link.post(runtime::EnableParams::default());
    link.post(runtime::AddBindingParams {
        execution_context_name: Some(WORLD.into()),
        ..runtime::AddBindingParams::new(SIGNAL)
    });
    // Sent once and compiled once for all of a tab's documents, the library costs each next to nothing until it
    // is called. A frame of another site mostly has one document and is never called, so it gets it on first use.
    for script in [INPUT_FILTER].into_iter().chain((kind == TargetKind::Tab).then_some(LIBRARY)) {
        link.post(page::AddScriptToEvaluateOnNewDocumentParams {
            world_name: Some(WORLD.into()),
            run_immediately: Some(true),
            ..page::AddScriptToEvaluateOnNewDocumentParams::new(script)
        });
    }
    // Only the headless shell calls itself so, and only it has no print dialog to block the tab.
    if !browser.product.starts_with("HeadlessChrome") {
        link.post(page::AddScriptToEvaluateOnNewDocumentParams::new("window.print = function print() {}"));
    }
    link.post(dom_storage::EnableParams::default());
    link.post(network::EnableParams::default());
    link.post(page::SetInterceptFileChooserDialogParams::new(true));
    // Chrome pauses workers even where a filter leaves them out, and then nothing would resume them.
    link.post(Browser::auto_attach(&[]));
    if kind == TargetKind::Tab {
        link.post(emulation::SetFocusEmulationEnabledParams::new(true));
    }
    drop(apply(link, kind, settings, browser));
    link.post(runtime::RunIfWaitingForDebuggerParams {});
}

/// Sends the settings, and returns the replies by the setting's name.
pub fn apply(link: &Link, kind: TargetKind, settings: &Settings, browser: &Browser) -> Vec<(&'static str, Applied)> {
    let mut sent = Vec::new();
    let mut note = |setting, reply| sent.push((setting, reply));
    if kind == TargetKind::Tab {
        note("viewport", set_viewport(link, settings));
        if settings.ignore_https_errors {
            note("ignore_https_errors", send(link, security::SetIgnoreCertificateErrorsParams::new(true)));
        }
    }
    let features = Some(vec![emulation::MediaFeature::new("prefers-color-scheme", settings.color_scheme)]);
    note("color_scheme", send(link, emulation::SetEmulatedMediaParams { media: None, features }));
    if !settings.timezone.is_empty() {
        note("timezone", send(link, emulation::SetTimezoneOverrideParams::new(&settings.timezone)));
    }
    let locale = (!settings.locale.is_empty()).then(|| settings.locale.clone());
    if locale.is_some() {
        note("locale", send(link, emulation::SetLocaleOverrideParams { locale: locale.clone() }));
    }
    if locale.is_some() || !settings.user_agent.is_empty() {
        let user_agent = if settings.user_agent.is_empty() { &browser.user_agent } else { &settings.user_agent };
        let plain = emulation::SetUserAgentOverrideParams::new(user_agent);
        note("user_agent", send(link, emulation::SetUserAgentOverrideParams { accept_language: locale, ..plain }));
    }
    if let Some(command) = interception::enabling(settings) {
        note("headers", send(link, command));
    }
    sent
}

pub fn set_viewport(link: &Link, settings: &Settings) -> Applied {
    let (width, height) = (i64::from(settings.viewport.width), i64::from(settings.viewport.height));
    let metrics =
        emulation::SetDeviceMetricsOverrideParams::new(width, height, settings.viewport.device_scale_factor, false);
    send(
        link,
        emulation::SetDeviceMetricsOverrideParams { screen_width: Some(width), screen_height: Some(height), ..metrics },
    )
}

pub type Applied = BoxFuture<'static, Result<(), CallError>>;

fn send<C: chromiumoxide_types::Command>(link: &Link, command: C) -> Applied {
    link.call_as::<serde::de::IgnoredAny, C>(command).map_ok(drop).boxed()
}
