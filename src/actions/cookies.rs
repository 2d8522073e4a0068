//! ListCookies, SetCookies and DeleteCookies.

use url::{Host, Url};

use super::receipt;
use crate::address::{self, is_loopback};
use crate::api::proto::{self, *};
use crate::call::Call;
use crate::checkpoint::{Cookie, Partition};
use crate::error::{Error, Input, Result};
use crate::page::Tab;
use crate::page::storage::{cookies, put_cookies};
use crate::profile::Settings;
use crate::words::{choose, count, quote};

const MOST_AT_ONCE: usize = 1000;
/// Chrome's own limits, of the name and the value together, and of any other part.
const PAIR_BYTES: usize = 4096;
const ATTRIBUTE_BYTES: usize = 1024;
/// The end of the year 9999. A larger expiry is most likely in milliseconds.
const LATEST_EXPIRY: f64 = 253_402_300_799.0;

pub async fn list_cookies(tab: &Tab, request: ListCookiesRequest) -> Result<ListCookiesResponse> {
    let url = (!request.url.is_empty()).then(|| tab.context.settings().http_url(&request.url)).transpose()?;
    let all = cookies(&tab.context).await?.into_iter();
    let cookies = all.filter(|cookie| url.as_ref().is_none_or(|url| goes_to(cookie, url))).map(shown).collect();
    Ok(ListCookiesResponse { cookies, ..Default::default() })
}

pub async fn set_cookies(call: &Call, tab: &Tab, request: SetCookiesRequest) -> Result<SetCookiesResponse> {
    match request.cookies.len() {
        0 => return Err(Error::required("cookies")),
        1..=MOST_AT_ONCE => {}
        _ => return Err(Error::limit(format!("one call sets at most {MOST_AT_ONCE} cookies"))),
    }
    let settings = tab.context.settings();
    let check = |(given, number): (proto::Cookie, usize)| {
        let subject = format!("cookie {number} ({})", quote(&given.name));
        checked(given, &settings).map_err(|error| error.about(subject))
    };
    let given = request.cookies.into_iter().zip(1..).map(check).collect::<Result<Vec<_>>>()?;
    put_cookies(&tab.context, &given).await?;
    call.set_input(Input::Sent);
    let kept = cookies(&tab.context).await?;
    let is_kept = |cookie: &&Cookie| {
        kept.iter().any(|kept| (&kept.name, &kept.path, host(kept)) == (&cookie.name, &cookie.path, host(cookie)))
    };
    let (set, lost): (Vec<_>, Vec<_>) = given.iter().partition(is_kept);
    let mut summary = format!("set {}", count(set.len(), "cookie"));
    if let Some(first) = lost.first() {
        let why = if first.has_expired() { "as its expiry has passed" } else { "as Chrome did not keep it" };
        summary += &format!("; {} did not stay, first {}, {why}", lost.len(), quote(&first.name));
    }
    Ok(SetCookiesResponse { receipt: receipt::plain(summary), ..Default::default() })
}

pub async fn delete_cookies(call: &Call, tab: &Tab, request: DeleteCookiesRequest) -> Result<DeleteCookiesResponse> {
    let domain = request.domain.as_deref().map(checked_domain).transpose()?;
    let mut doomed = cookies(&tab.context).await?;
    doomed.retain(|cookie| {
        request.name.as_ref().is_none_or(|name| cookie.name == *name)
            && domain.as_ref().is_none_or(|domain| host(cookie) == domain.trim_start_matches('.'))
    });
    doomed.iter_mut().for_each(|cookie| cookie.expires = Some(1.0));
    call.set_input(Input::Sent);
    if !doomed.is_empty() {
        put_cookies(&tab.context, &doomed).await?;
    }
    Ok(DeleteCookiesResponse {
        receipt: receipt::plain(format!("deleted {}", count(doomed.len(), "cookie"))),
        ..Default::default()
    })
}

fn host(cookie: &Cookie) -> &str {
    cookie.domain.trim_start_matches('.')
}

fn goes_to(cookie: &Cookie, url: &Url) -> bool {
    let name = url.host_str().unwrap_or_default();
    let is_for_host = name == host(cookie) || (cookie.domain.starts_with('.') && name.ends_with(&cookie.domain));
    let rest = url.path().strip_prefix(&cookie.path);
    let is_for_path = rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || cookie.path.ends_with('/'));
    let is_safe = url.scheme() == "https" || url.host().is_some_and(|host| is_loopback(&host));
    is_for_host && is_for_path && (is_safe || !cookie.secure)
}

fn shown(cookie: Cookie) -> proto::Cookie {
    let Cookie { name, value, domain, path, expires, http_only, secure, same_site, partition } = cookie;
    let (same_site, partition_key) =
        (same_site.unwrap_or_default(), partition.map(|key| key.top_level_site).unwrap_or_default());
    proto::Cookie {
        name,
        value,
        url: String::new(),
        domain,
        path,
        expires,
        http_only,
        secure,
        same_site,
        partition_key,
    }
}

/// Chrome would drop some wrong cookies without a word, and refuse others without a cause.
fn checked(given: proto::Cookie, settings: &Settings) -> Result<Cookie> {
    let proto::Cookie { name, value, url, domain, path, expires, http_only, secure, same_site, partition_key } = given;
    let url = (!url.is_empty()).then(|| settings.http_url(&url)).transpose()?;
    let domain = match (domain.as_str(), &url) {
        ("", None) => return Err(Error::invalid("it needs a url or a domain")),
        ("", Some(url)) => url.host_str().unwrap_or_default().into(),
        (domain, _) => checked_domain(domain)?,
    };
    let top_level_site = (!partition_key.is_empty()).then(|| address::origin(&partition_key)).transpose()?;
    let cookie = Cookie {
        name,
        value,
        domain,
        path: if path.is_empty() { "/".into() } else { path },
        expires: expires.filter(|expires| *expires != -1.0).map(|expires| if expires == 0.0 { 1.0 } else { expires }),
        http_only,
        secure: secure || url.is_some_and(|url| url.scheme() == "https"),
        same_site: choose("same_site", &same_site, &["Strict", "Lax", "None"].map(|word| (word, word)))?
            .map(String::from),
        partition: top_level_site.map(|top_level_site| Partition { top_level_site, has_cross_site_ancestor: true }),
    };
    problem_of(&cookie).map_or(Ok(cookie), |problem| Err(Error::invalid(problem)))
}

fn problem_of(cookie: &Cookie) -> Option<&'static str> {
    let is_torn =
        |text: &str| text.contains(|letter: char| letter == ';' || letter.is_control()) || text.trim() != text;
    let has_prefix =
        |prefix: &str| cookie.name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    let needs_secure = cookie.same_site.as_deref() == Some("None")
        || cookie.partition.is_some()
        || has_prefix("__Secure-")
        || has_prefix("__Host-");
    let problems = [
        (cookie.name.is_empty(), "it needs a name"),
        (
            is_torn(&cookie.name) || cookie.name.contains('='),
            "its name has =, ;, a control character or a space at an end",
        ),
        (is_torn(&cookie.value), "its value has ;, a control character or a space at an end"),
        (cookie.name.len() + cookie.value.len() > PAIR_BYTES, "its name and value have more than 4096 bytes"),
        (!cookie.path.starts_with('/') || is_torn(&cookie.path), "its path must start with / and have no ;"),
        (cookie.path.len() > ATTRIBUTE_BYTES, "its path has more than 1024 bytes"),
        (
            cookie.expires.is_some_and(|expires| !(0.0..=LATEST_EXPIRY).contains(&expires)),
            "expires must be in seconds since 1970",
        ),
        (
            needs_secure && !cookie.secure,
            "with same_site None, a partition_key or a prefix in its name, it must be secure",
        ),
        (
            has_prefix("__Host-") && (cookie.path != "/" || cookie.domain.starts_with('.')),
            "with __Host- its path is /, and its domain has no leading dot",
        ),
    ];
    problems.into_iter().find_map(|(applies, problem)| applies.then_some(problem))
}

fn checked_domain(domain: &str) -> Result<String> {
    match Host::parse(domain.strip_prefix('.').unwrap_or(domain)) {
        Ok(Host::Domain(name)) if domain.starts_with('.') && !name.contains('*') => Ok(format!(".{name}")),
        Ok(host) if !domain.contains('*') => Ok(host.to_string()),
        _ => Err(Error::invalid(format!(
            "domain {} is not a host such as example.com, with no scheme or port",
            quote(domain)
        ))),
    }
}
