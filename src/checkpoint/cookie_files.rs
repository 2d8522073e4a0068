//! Cookies as other tools write them: cookies.txt, and the JSON of extensions and drivers.

use serde_json::Value;

use super::{Cookie, Partition};
use crate::error::{Error, Result};
use crate::limits;

const HTTP_ONLY: &str = "#httponly_";
const SECONDS_FROM_1601_TO_1970: f64 = 11_644_473_600.0;

/// The Netscape format: domain, subdomains, path, secure, expiry, name and value.
pub fn from_text(text: &str) -> Result<Vec<Cookie>> {
    let mut cookies = Vec::new();
    for (line, number) in text.lines().flat_map(|line| line.split('\r')).zip(1..) {
        let line = line.trim_start();
        let http_only = line.get(..HTTP_ONLY.len()).is_some_and(|start| start.eq_ignore_ascii_case(HTTP_ONLY));
        if line.is_empty() || (line.starts_with('#') && !http_only) {
            continue;
        }
        limits::check_bytes(&format!("line {number}"), line.len(), limits::COOKIE_LINE_BYTES)?;
        if cookies.len() == limits::COOKIES {
            return Err(Error::limit(format!("the file has more than {} cookies", limits::COOKIES)));
        }
        let cookie = from_line(if http_only { &line[HTTP_ONLY.len()..] } else { line });
        // The line itself holds a login, so the message does not repeat it.
        let cookie = cookie
            .map_err(|problem| Error::invalid(format!("line {number} is not a line of a cookies.txt: {problem}")))?;
        cookies.push(Cookie { http_only, ..cookie });
    }
    if cookies.is_empty() {
        return Err(Error::invalid("the file has no cookies"));
    }
    Ok(cookies)
}

fn from_line(line: &str) -> std::result::Result<Cookie, &'static str> {
    // An editor or a web page may have turned the tabs into spaces.
    let fields: Vec<&str> =
        if line.contains('\t') { line.split('\t').map(str::trim).collect() } else { line.split_whitespace().collect() };
    let [domain, subdomains, path, secure, expiry, name, value @ ..] = &fields[..] else {
        return Err(
            "it needs a domain, TRUE or FALSE, a path, TRUE or FALSE, an expiry, a name and a value, with tabs between",
        );
    };
    let flag = |word: &str| {
        word.to_ascii_lowercase().parse::<bool>().map_err(|_| "its second and fourth fields must be TRUE or FALSE")
    };
    let expiry =
        if expiry.is_empty() { Some(0.0) } else { expiry.parse::<f64>().ok().filter(|expiry| expiry.is_finite()) };
    Ok(Cookie {
        name: (*name).into(),
        value: value.join(" ").trim_end().into(),
        domain: cookie_domain(domain, Some(!flag(subdomains)? && !domain.starts_with('.'))),
        path: (*path).into(),
        expires: seconds(expiry.ok_or("its fifth field must be a time in seconds, or 0")?),
        secure: flag(secure)?,
        ..Cookie::default()
    })
}

/// The lists of Cookie-Editor and EditThisCookie, and of Playwright, Puppeteer and Selenium.
pub fn from_json(cookies: &[Value]) -> Result<Vec<Cookie>> {
    let read = |(cookie, number): (&Value, usize)| {
        from_object(cookie).map_err(|problem| Error::invalid(format!("cookie {number} {problem}")))
    };
    cookies.iter().zip(1..).map(read).collect()
}

fn from_object(cookie: &Value) -> std::result::Result<Cookie, String> {
    let object = cookie.as_object().ok_or("is not an object")?;
    let field = |name: &str| {
        object
            .iter()
            .find(|(key, value)| key.replace('_', "").eq_ignore_ascii_case(name) && !value.is_null())
            .map(|(_, value)| value)
    };
    let text = |name| field(name).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let flag = |name| {
        text(name)
            .map(|word| {
                word.to_ascii_lowercase()
                    .parse::<bool>()
                    .map_err(|_| format!("has a {name} that is neither true nor false"))
            })
            .transpose()
    };
    let url = text("url").and_then(|url| url::Url::parse(&url).ok());
    let domain = text("domain")
        .or_else(|| Some(url.as_ref()?.host_str()?.into()))
        .filter(|domain| !domain.is_empty())
        .ok_or("has no domain")?;
    let expiry = ["expirationDate", "expires", "expiry"]
        .into_iter()
        .find_map(text)
        .map(|expiry| expiry.parse::<f64>().ok().filter(|expiry| expiry.is_finite()));
    let expires =
        expiry.map(|expiry| expiry.ok_or("has an expiry that is not a time in seconds")).transpose()?.and_then(seconds);
    let secure = flag("secure")?.unwrap_or(url.is_some_and(|url| url.scheme() == "https"));
    let same_site = match text("sameSite").unwrap_or_default().to_ascii_lowercase().as_str() {
        "strict" => Some("Strict"),
        "lax" => Some("Lax"),
        // Chrome takes None only for a secure cookie.
        "none" | "no_restriction" if secure => Some("None"),
        _ => None,
    };
    let partition = match field("partitionKey") {
        Some(Value::String(site)) => Some(Partition {
            top_level_site: site.clone(),
            has_cross_site_ancestor: flag("crHasCrossSiteAncestor")?.unwrap_or(true),
        }),
        key => key.and_then(|key| serde_json::from_value(key.clone()).ok()),
    };
    let is_for_session = flag("session")?.unwrap_or(false);
    Ok(Cookie {
        name: text("name").ok_or("has no name")?,
        value: text("value").ok_or("has no value")?,
        domain: cookie_domain(&domain, flag("hostOnly")?),
        path: text("path").filter(|path| !path.is_empty()).unwrap_or_else(|| "/".into()),
        expires: expires.filter(|_| !is_for_session),
        http_only: flag("httpOnly")?.unwrap_or(false),
        secure,
        same_site: same_site.map(String::from),
        partition: partition.filter(|partition| !partition.top_level_site.is_empty()),
    })
}

fn cookie_domain(domain: &str, host_only: Option<bool>) -> String {
    let host = domain.trim().trim_start_matches('.').to_lowercase();
    let has_subdomains =
        !host_only.unwrap_or(!domain.trim().starts_with('.')) && host.parse::<std::net::IpAddr>().is_err();
    if has_subdomains { format!(".{host}") } else { host }
}

/// Some tools write milliseconds, or Chrome's own microseconds since 1601. No expiry in seconds is that large.
fn seconds(expiry: f64) -> Option<f64> {
    match expiry {
        ..=0.0 => None,
        1e16.. => Some(expiry / 1e6 - SECONDS_FROM_1601_TO_1970),
        1e12.. => Some(expiry / 1e3),
        _ => Some(expiry),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::properties::{config, text_of};

    #[test]
    fn a_cookies_txt_reads_alike_however_it_was_saved() {
        let clean = "# Netscape HTTP Cookie File\n#HttpOnly_.example.com\tTRUE\t/\tTRUE\t4000000000\tsid\ta=b\nexample.com\tFALSE\t/x\tFALSE\t0\tempty\t\n";
        let cookies = from_text(clean).unwrap();
        let sid = Cookie {
            name: "sid".into(),
            value: "a=b".into(),
            domain: ".example.com".into(),
            path: "/".into(),
            ..Cookie::default()
        };
        assert_eq!(cookies[0], Cookie { expires: Some(4e9), http_only: true, secure: true, ..sid });
        assert_eq!(
            cookies[1],
            Cookie { name: "empty".into(), domain: "example.com".into(), path: "/x".into(), ..Cookie::default() }
        );
        for (from, to) in [
            ("\n", "\r\n"),
            ("\n", "\r"),
            ("\n", " \n\n"),
            ("\t", "    "),
            ("TRUE", "true"),
            ("4000000000", "4000000000000"),
            ("empty\t", "empty"),
        ] {
            assert_eq!(from_text(&clean.replace(from, to)).unwrap(), cookies, "{to:?}");
        }
    }

    #[test]
    fn any_text_is_read_or_refused_by_its_line() {
        let pieces =
            &["\t", "\t", "\t", "TRUE", "false", "\n", "#HttpOnly_", "#", ".a.b", "/", "0", "NaN", "é", " ", "1e400"];
        proptest!(config(20_000), |(text in text_of(pieces, 0..20))| {
            match from_text(&text) {
                Ok(cookies) => prop_assert!(cookies.iter().all(|cookie| cookie.expires.is_none_or(f64::is_finite))),
                Err(error) => prop_assert!(error.message.starts_with("line ") || error.message.ends_with("no cookies")),
            }
        });
    }
}
