//! How a session's pages present themselves and reach the network.

use std::sync::Arc;

use url::Url;

use crate::api::proto::{CreateSessionRequest, Header, HttpCredentials, Proxy, Secret, Viewport};
use crate::chrome::Kind;
use crate::egress::{AllowedHosts, Egress};
use crate::error::{Error, Result};
use crate::words::{choose, quote};
use crate::{address, limits};

const MAX_SETTING_BYTES: usize = 16 * 1024;
const MAX_SCOPED: usize = 100;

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
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            viewport: Viewport { width: 1280, height: 720, device_scale_factor: 1.0 },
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
        }
    }
}

impl Settings {
    /// These settings with a request's on top. Chrome itself judges the time zone later.
    pub fn with(&self, request: CreateSessionRequest) -> Result<Self> {
        let schemes = [("light", "light"), ("dark", "dark")];
        let mut settings = Self {
            viewport: request.viewport.map(checked_viewport).transpose()?.unwrap_or_else(|| self.viewport.clone()),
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
        };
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

fn checked_viewport(viewport: Viewport) -> Result<Viewport> {
    let device_scale_factor = if viewport.device_scale_factor == 0.0 { 1.0 } else { viewport.device_scale_factor };
    if ![viewport.width, viewport.height].iter().all(|side| (1..=10_000).contains(side)) {
        return Err(Error::invalid("viewport needs a width and a height from 1 to 10000"));
    }
    if !(0.25..=4.0).contains(&device_scale_factor) {
        return Err(Error::invalid("viewport.device_scale_factor must be from 0.25 to 4"));
    }
    Ok(Viewport { device_scale_factor, ..viewport })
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
    // Chrome fails every request that has one of these set.
    const CHROMES_OWN: &[&str] = &[
        "connection",
        "content-length",
        "host",
        "keep-alive",
        "set-cookie",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    ];
    let subject = format!("the header {}", quote(&header.name));
    let name = header.name.to_ascii_lowercase();
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte)) {
        return Err(Error::invalid(format!("{subject} needs a name of letters, digits and hyphens")));
    }
    if CHROMES_OWN.contains(&name.as_str()) || name.starts_with("proxy-") {
        return Err(Error::invalid(format!("{subject} is one that only Chrome may set")));
    }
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
