//! What a session says it is: its user agent, its language and its client hints.

use serde_json::{Value, json};

use crate::chrome::protocol::{emulation, network, runtime};
use crate::chrome::{Browser, Link};
use crate::page::bridge::scripts::json_literal;
use crate::profile::{Settings, System};

/// An empty user agent leaves Chrome's own in place, with its client hints.
pub fn user_agent(settings: &Settings, browser: &Browser) -> emulation::SetUserAgentOverride {
    let system = settings.device.as_ref().map(|device| device.system);
    emulation::SetUserAgentOverride {
        user_agent: settings.user_agent.clone(),
        accept_language: Some(settings.locale.clone()).filter(|locale| !locale.is_empty()),
        platform: system.map(|system| match system {
            System::IPhone => "iPhone",
            System::IPad => "iPad",
            System::AndroidPhone(_) | System::AndroidTablet(_) => "Linux armv81",
        }),
        user_agent_metadata: system.map(|system| client_hints(system, browser.version())),
    }
}

/// In a worker, Chrome's override misses some requests, WebSocket handshakes and `navigator.userAgent`.
pub fn complete_in_worker(link: &Link, settings: &Settings) {
    let headers = settings.identity_headers().map(|(name, value)| (name.into(), value.clone())).collect();
    link.post(network::SetExtraHeaders { headers });
    if !settings.user_agent.is_empty() {
        link.post(runtime::Evaluate::new(format!(
            "void Object.defineProperty(Object.getPrototypeOf(navigator), 'userAgent', {{value: JSON.parse({})}})",
            json_literal(&settings.user_agent)
        )));
    }
}

fn client_hints(system: System, version: &str) -> Value {
    let (platform, platform_version, model, brands) = match system {
        System::IPhone => ("iOS", "17.5", "iPhone", &[][..]),
        System::IPad => ("iOS", "17.5", "iPad", &[][..]),
        System::AndroidPhone(model) | System::AndroidTablet(model) => {
            ("Android", "14.0.0", model, &["Chromium", "Google Chrome"][..])
        }
    };
    let listed =
        |version: &str| brands.iter().map(|brand| json!({"brand": brand, "version": version})).collect::<Value>();
    json!({
        "brands": listed(version.split('.').next().unwrap_or_default()),
        "fullVersionList": listed(version),
        "platform": platform,
        "platformVersion": platform_version,
        "architecture": "",
        "model": model,
        "mobile": !matches!(system, System::AndroidTablet(_)),
    })
}
