//! Which URLs may open, and what a URL typed without a scheme means.

use url::{Host, Url};

use crate::error::{Error, Reason, Result};
use crate::words::{quote, shorten};

const DATA_URL_CHARACTERS: usize = 2000;

/// Completes a typed URL and checks its scheme.
pub fn page_url(typed: &str, allow_file_urls: bool) -> Result<Url> {
    let url = complete(typed)?;
    match url.scheme() {
        "http" | "https" | "data" => Ok(url),
        "about" if url.path() == "blank" => Ok(url),
        "file" if allow_file_urls => Ok(url),
        "file" => Err(Error::new(Reason::HostNotAllowed, "file URLs open only if the daemon has --allow-file-urls")),
        _ => Err(Error::invalid("only http, https and data URLs and about:blank open")),
    }
}

/// The origin of a typed http or https URL, as Chrome writes it.
pub fn origin(typed: &str) -> Result<String> {
    let url = complete(typed)?;
    if !matches!(url.scheme(), "http" | "https") || typed.contains('*') {
        return Err(Error::invalid(format!("{} is not an origin such as https://example.com", quote(typed))));
    }
    Ok(url.origin().ascii_serialization())
}

pub fn without_login(url: &Url) -> String {
    let mut url = url.clone();
    let _ = (url.set_username(""), url.set_password(None));
    url.into()
}

/// A data URL is its page's whole content, which a reply need not repeat.
pub fn shown(url: &str) -> String {
    if url.starts_with("data:") { shorten(url, DATA_URL_CHARACTERS) } else { url.into() }
}

pub fn is_loopback(host: &Host<impl AsRef<str>>) -> bool {
    match host {
        Host::Domain(name) => name.as_ref().trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.to_canonical().is_loopback(),
    }
}

fn complete(typed: &str) -> Result<Url> {
    let typed = typed.trim();
    if typed.is_empty() {
        return Err(Error::required("url"));
    }
    let invalid = |problem: &dyn std::fmt::Display| Error::invalid(format!("{} is not a URL: {problem}", quote(typed)));
    if typed.starts_with(['/', '.', '\\', '?', '#']) {
        return Err(invalid(&"it has no host"));
    }
    let authority = typed.split(['/', '?', '#']).next().unwrap_or_default();
    let is_port = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let has_scheme = !authority.starts_with('[') && authority.split_once(':').is_some_and(|(_, rest)| !is_port(rest));
    if has_scheme {
        return Url::parse(typed).map_err(|error| invalid(&error));
    }
    let plain = Url::parse(&format!("http://{typed}")).map_err(|error| invalid(&error))?;
    // Addresses, one-word names and odd ports are development servers, which seldom have TLS.
    let public_name = plain
        .host()
        .is_some_and(|host| matches!(host, Host::Domain(name) if name.contains('.') && !is_loopback(&host)));
    if authority.ends_with(":443") || (public_name && !authority.contains(':')) {
        return Url::parse(&format!("https://{typed}")).map_err(|error| invalid(&error));
    }
    Ok(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_urls_get_a_scheme() {
        for (typed, meant) in [
            ("example.com", "https://example.com/"),
            (" Example.com/a:b?c ", "https://example.com/a:b?c"),
            ("example.com:8080", "http://example.com:8080/"),
            ("example.com:443/x", "https://example.com/x"),
            ("localhost:3000", "http://localhost:3000/"),
            ("app.localhost", "http://app.localhost/"),
            ("127.0.0.1:81/x", "http://127.0.0.1:81/x"),
            ("[::1]:81", "http://[::1]:81/"),
            ("HTTP://example.com", "http://example.com/"),
            ("about:blank", "about:blank"),
            ("data:text/html,<p>hi", "data:text/html,<p>hi"),
        ] {
            assert_eq!(page_url(typed, false).unwrap().as_str(), meant);
        }
    }

    #[test]
    fn other_schemes_do_not_open() {
        for typed in [
            "file:///etc/passwd",
            " FILE:/etc/passwd",
            "fi\tle:///etc/passwd",
            "view-source:file:///etc/passwd",
            "javascript:alert(1)",
            "chrome://version",
            "about:version",
            "blob:http://localhost/1",
            "/etc/passwd",
            "two words",
            "http://",
            "",
        ] {
            assert!(page_url(typed, false).is_err(), "{typed}");
        }
        assert!(page_url("file:///tmp/page.html", true).is_ok());
    }
}
