//! How a session's pages present themselves and reach the network.

use std::collections::BTreeSet;
use std::sync::Arc;

use url::Url;

use super::{Clock, Device};
use crate::api::proto::{CreateSessionRequest, Geolocation, Header, HttpCredentials, Proxy, Secret, Viewport};
use crate::chrome::Kind;
use crate::egress::{AllowedHosts, Egress};
use crate::error::{Error, Result};
use crate::http_message::check_request_header;
use crate::totp::Totp;
use crate::words::{choose, quote, suggestion};
use crate::{address, limits};

const MAX_SETTING_BYTES: usize = 16 * 1024;
const MAX_SCOPED: usize = 100;
pub(super) const NO_PERMISSIONS: &str = "none";
const PERMISSIONS: &[&str] = &[
    "accelerometer",
    "ambient-light-sensor",
    "background-sync",
    "camera",
    "clipboard-read",
    "clipboard-write",
    "geolocation",
    "gyroscope",
    "idle-detection",
    "local-fonts",
    "local-network-access",
    "magnetometer",
    "microphone",
    "midi",
    "notifications",
    "payment-handler",
    "persistent-storage",
    "screen-wake-lock",
    "storage-access",
    "window-management",
];

#[derive(Clone, PartialEq)]
pub struct Settings {
    pub viewport: Viewport,
    pub locale: String,
    pub timezone: String,
    pub user_agent: String,
    pub color_scheme: &'static str,
    pub headers: Vec<Header>,
    pub http_credentials: Vec<HttpCredentials>,
    pub proxy: Option<Proxy>,
    pub ignore_https_errors: bool,
    pub secrets: Vec<Secret>,
    pub allow_file_urls: bool,
    pub allowed_hosts: AllowedHosts,
    pub egress: Arc<Egress>,
    pub device: Option<Device>,
    pub geolocation: Option<Geolocation>,
    pub permissions: BTreeSet<&'static str>,
    pub offline: bool,
    pub reduced_motion: bool,
    pub init_scripts: Vec<String>,
    pub base_url: Option<Url>,
    pub passkeys: bool,
    /// There is none until SetClock.
    pub clock: Option<Clock>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            viewport: Viewport { width: 1280, height: 720, device_scale_factor: 1.0, mobile: None, touch: None },
            locale: String::new(),
            timezone: String::new(),
            user_agent: String::new(),
            color_scheme: "light",
            headers: Vec::new(),
            http_credentials: Vec::new(),
            proxy: None,
            ignore_https_errors: false,
            secrets: Vec::new(),
            allow_file_urls: false,
            allowed_hosts: AllowedHosts::default(),
            egress: Arc::default(),
            device: None,
            geolocation: None,
            permissions: BTreeSet::new(),
            offline: false,
            reduced_motion: false,
            init_scripts: Vec::new(),
            base_url: None,
            passkeys: false,
            clock: None,
        }
    }
}

impl Settings {
    /// These settings with a request's on top. Chrome itself judges the time zone later.
    pub fn with(&self, request: CreateSessionRequest) -> Result<Self> {
        let schemes = [("light", "light"), ("dark", "dark")];
        let device = Device::named(&request.device)?;
        let viewport = match (request.viewport, &device) {
            (Some(given), Some(device)) => checked_viewport(given, &device.viewport)?,
            (Some(given), None) => {
                checked_viewport(given, &Viewport { device_scale_factor: 1.0, ..self.viewport.clone() })?
            }
            (None, _) => device.as_ref().map_or(&self.viewport, |device| &device.viewport).clone(),
        };
        let mut settings = Self {
            viewport,
            locale: checked_locale(&request.locale)?,
            timezone: one_line("timezone", request.timezone)?,
            user_agent: one_line("user_agent", request.user_agent)?,
            color_scheme: choose("color_scheme", &request.color_scheme, &schemes)?.unwrap_or(self.color_scheme),
            headers: request.headers.into_iter().map(checked_header).collect::<Result<_>>()?,
            http_credentials: request.http_credentials,
            proxy: request.proxy.map(checked_proxy).transpose()?,
            ignore_https_errors: request.ignore_https_errors,
            secrets: request.secrets.into_iter().map(checked_secret).collect::<Result<_>>()?,
            allow_file_urls: self.allow_file_urls,
            allowed_hosts: AllowedHosts::parse(&request.allowed_hosts)?,
            egress: self.egress.clone(),
            device,
            geolocation: request.geolocation.map(checked_geolocation).transpose()?,
            permissions: checked_permissions(&request.permissions)?,
            offline: request.offline,
            reduced_motion: request.reduced_motion,
            init_scripts: checked_scripts(request.init_scripts)?,
            base_url: checked_base_url(&request.base_url)?,
            passkeys: request.passkeys,
            clock: self.clock,
        };
        settings.permissions.extend(settings.geolocation.as_ref().map(|_| "geolocation"));
        for credentials in &mut settings.http_credentials {
            credentials.origins = checked_origins("http_credentials", &credentials.origins)?;
        }
        if settings.headers.len().max(settings.http_credentials.len()).max(settings.secrets.len()) > MAX_SCOPED {
            return Err(Error::limit(format!(
                "a session has at most {MAX_SCOPED} each of headers, http_credentials and secrets"
            )));
        }
        Ok(settings)
    }

    /// These settings with the user agent that their device has in that Chrome.
    pub fn in_chrome(self: Arc<Self>, version: &str) -> Arc<Self> {
        match self.device.as_ref().filter(|_| self.user_agent.is_empty()) {
            Some(device) => Arc::new(Self { user_agent: device.user_agent(version), ..Self::clone(&self) }),
            None => self,
        }
    }

    /// Completes a typed URL, which may be a path, and checks its scheme.
    pub fn page_url(&self, typed: &str) -> Result<Url> {
        match (typed.trim_start().starts_with('/'), &self.base_url) {
            (true, Some(base)) => {
                base.join(typed).map_err(|error| Error::invalid(format!("{} is not a URL: {error}", quote(typed))))
            }
            (true, None) => Err(Error::invalid(format!(
                "{} is not a URL: it has no host, and the session no base_url",
                quote(typed)
            ))),
            (false, _) => address::page_url(typed, self.allow_file_urls),
        }
    }

    /// As `page_url`, for what only HTTP can do.
    pub fn http_url(&self, typed: &str) -> Result<Url> {
        Some(self.page_url(typed)?)
            .filter(|url| url.scheme().starts_with("http"))
            .ok_or_else(|| Error::invalid(format!("{} is not an http or https URL", quote(typed))))
    }

    /// Whether there are places that its pages may not reach.
    pub fn has_rule(&self) -> bool {
        self.egress.rule.is_some() || !self.allowed_hosts.is_empty()
    }

    /// The headers that follow from `user_agent` and `locale`.
    pub fn identity_headers(&self) -> impl Iterator<Item = (&str, &String)> {
        [("User-Agent", &self.user_agent), ("Accept-Language", &self.locale)]
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
    }

    pub fn chrome_kind(&self) -> Kind {
        Kind {
            is_confined: self.has_rule(),
            is_proxied: self.has_rule() || self.proxy.is_some(),
            ignores_certificates: self.ignore_https_errors,
        }
    }
}

/// What is left out comes from `base`. The size may be left out only for the sake of something else.
fn checked_viewport(mut viewport: Viewport, base: &Viewport) -> Result<Viewport> {
    if (viewport.width, viewport.height) == (0, 0) && viewport != Viewport::default() {
        (viewport.width, viewport.height) = (base.width, base.height);
    }
    let device_scale_factor =
        if viewport.device_scale_factor == 0.0 { base.device_scale_factor } else { viewport.device_scale_factor };
    if ![viewport.width, viewport.height].iter().all(|side| (1..=10_000).contains(side)) {
        return Err(Error::invalid("viewport needs a width and a height from 1 to 10000"));
    }
    if !(0.25..=4.0).contains(&device_scale_factor) {
        return Err(Error::invalid("viewport.device_scale_factor must be from 0.25 to 4"));
    }
    let (mobile, touch) = (viewport.mobile.or(base.mobile), viewport.touch.or(base.touch));
    Ok(Viewport { device_scale_factor, mobile, touch, ..viewport })
}

fn checked_geolocation(place: Geolocation) -> Result<Geolocation> {
    let problem = match place {
        Geolocation { latitude, .. } if !(-90.0..=90.0).contains(&latitude) => "latitude must be from -90 to 90",
        Geolocation { longitude, .. } if !(-180.0..=180.0).contains(&longitude) => "longitude must be from -180 to 180",
        Geolocation { accuracy, .. } if !(0.0..f64::INFINITY).contains(&accuracy) => "accuracy cannot be negative",
        place => return Ok(place),
    };
    Err(Error::invalid(format!("geolocation.{problem}")))
}

fn checked_permissions(names: &[String]) -> Result<BTreeSet<&'static str>> {
    let known = |name: &String| {
        let found = PERMISSIONS.iter().find(|known| known.eq_ignore_ascii_case(&name.replace('_', "-")));
        let unknown =
            || Error::invalid(format!("there is no permission {}. {}", quote(name), suggestion(name, PERMISSIONS)));
        found.copied().ok_or_else(unknown)
    };
    if names == [NO_PERMISSIONS] { Ok(BTreeSet::new()) } else { names.iter().map(known).collect() }
}

fn checked_scripts(scripts: Vec<String>) -> Result<Vec<String>> {
    if scripts.len() > limits::INIT_SCRIPTS {
        return Err(Error::limit(format!("a session has at most {} init_scripts", limits::INIT_SCRIPTS)));
    }
    limits::check_bytes("init_scripts", scripts.iter().map(String::len).sum(), limits::INIT_SCRIPT_BYTES)?;
    Ok(scripts)
}

fn checked_base_url(typed: &str) -> Result<Option<Url>> {
    limits::check_bytes("base_url", typed.len(), MAX_SETTING_BYTES)?;
    let checked = || address::origin(typed).and_then(|_| address::page_url(typed, false));
    (!typed.is_empty()).then(checked).transpose().map_err(|error| error.about("base_url"))
}

fn checked_locale(locale: &str) -> Result<String> {
    let tag = locale.replace('_', "-");
    let is_subtag =
        |subtag: &str| (1..=8).contains(&subtag.len()) && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let has_language = tag.split('-').next().is_some_and(|language| (2..=3).contains(&language.len()));
    if tag.is_empty() || (tag.len() <= 64 && has_language && tag.split('-').all(is_subtag)) {
        return Ok(tag);
    }
    Err(Error::invalid(format!("locale {} is not a language tag such as de-DE", quote(locale))))
}

fn one_line(field: &str, text: String) -> Result<String> {
    limits::check_bytes(field, text.len(), MAX_SETTING_BYTES)?;
    if text.contains(char::is_control) {
        return Err(Error::invalid(format!("{field} must be one line without control characters")));
    }
    Ok(text)
}

fn checked_header(header: Header) -> Result<Header> {
    check_request_header(&header.name)?;
    let subject = format!("the header {}", quote(&header.name));
    let origins = checked_origins(&subject, &header.origins)?;
    Ok(Header { value: one_line(&subject, header.value)?, name: one_line(&subject, header.name)?, origins })
}

fn checked_secret(secret: Secret) -> Result<Secret> {
    let subject = format!("the secret {}", quote(&secret.name));
    if !(1..=64).contains(&secret.name.len())
        || !secret.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
    {
        return Err(Error::invalid(format!("{subject} needs a name of 1 to 64 letters, digits, _, - or .")));
    }
    if secret.value.trim().is_empty() {
        return Err(Error::invalid(format!("{subject} has no value")));
    }
    limits::check_bytes(&subject, secret.value.len(), MAX_SETTING_BYTES)?;
    if let Some(Err(problem)) = Totp::parse(&secret.value) {
        return Err(Error::invalid(format!("{subject} gives no one-time codes: {problem}")));
    }
    Ok(Secret { origins: checked_origins(&subject, &secret.origins)?, ..secret })
}

fn checked_origins(subject: &str, origins: &[String]) -> Result<Vec<String>> {
    if origins.is_empty() {
        return Err(Error::invalid(format!(
            "{subject} needs the origins that may receive it, such as https://example.com"
        )));
    }
    if origins.len() > MAX_SCOPED {
        return Err(Error::limit(format!("{subject} has more than {MAX_SCOPED} origins")));
    }
    origins.iter().map(|origin| address::origin(origin).map_err(|error| error.about(subject))).collect()
}

fn checked_proxy(proxy: Proxy) -> Result<Proxy> {
    let typed = if proxy.server.contains("://") { proxy.server.clone() } else { format!("http://{}", proxy.server) };
    let url = Url::parse(&typed).ok().filter(|url| ["http", "https", "socks4", "socks5"].contains(&url.scheme()));
    let Some((url, host)) = url.as_ref().and_then(|url| Some((url, url.host_str()?))) else {
        return Err(Error::invalid(
            "proxy.server must be like http://proxy.example:3128 or socks5://proxy.example:1080",
        ));
    };
    if !url.username().is_empty() {
        return Err(Error::invalid("give the proxy's login as proxy.username and proxy.password, not in its URL"));
    }
    if url.scheme().starts_with("socks") && !proxy.username.is_empty() {
        return Err(Error::invalid("Chrome cannot log in to a SOCKS proxy"));
    }
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    Ok(Proxy { server: format!("{}://{host}{port}", url.scheme()), ..proxy })
}
