//! A context's cookies.

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;

use crate::checkpoint::{Cookie, Partition};
use crate::chrome::CallError;
use crate::chrome::protocol::storage::{ClearCookies, GetCookies, SetCookies};
use crate::error::{Error, Result};
use crate::page::model::Context;

#[derive(Deserialize)]
struct Jar {
    cookies: Vec<ChromeCookie>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChromeCookie {
    name: String,
    value: String,
    domain: String,
    path: String,
    expires: Option<f64>,
    http_only: bool,
    secure: bool,
    same_site: Option<String>,
    partition_key: Option<Partition>,
    /// It belongs to a sandboxed frame, which no later page can be.
    #[serde(default)]
    partition_key_opaque: bool,
}

/// Gives them in an order that depends only on what they are.
pub async fn cookies(context: &Context) -> Result<Vec<Cookie>> {
    let jar: Jar = context.browser.link.call_as(GetCookies { browser_context_id: context.id.clone() }).await?;
    let cookie =
        |ChromeCookie { name, value, domain, path, expires, http_only, secure, same_site, partition_key, .. }| Cookie {
            name,
            value,
            domain,
            path,
            expires: expires.filter(|expires| *expires > 0.0),
            http_only,
            secure,
            same_site,
            partition: partition_key,
        };
    let mut cookies: Vec<_> =
        jar.cookies.into_iter().filter(|cookie| !cookie.partition_key_opaque).map(cookie).collect();
    cookies.sort_by(|a, b| (&a.domain, &a.path, &a.name, &a.value).cmp(&(&b.domain, &b.path, &b.name, &b.value)));
    Ok(cookies)
}

/// Returns how many Chrome has taken.
pub(super) async fn replace(context: &Context, cookies: &[Cookie]) -> Result<usize> {
    context.browser.link.call(ClearCookies { browser_context_id: context.id.clone() }).await?;
    let set = |cookies: &[Cookie]| {
        let cookies = cookies.iter().filter(|cookie| !cookie.has_expired()).map(for_chrome).collect::<Vec<_>>();
        let command = SetCookies { cookies, browser_context_id: context.id.clone() };
        (!command.cookies.is_empty()).then(|| context.browser.link.call(command))
    };
    // One bad cookie fails all that are sent with it.
    if let Some(Err(CallError::Refused(_))) = futures_util::future::OptionFuture::from(set(cookies)).await {
        join_all(cookies.chunks(1).filter_map(set).collect::<Vec<_>>()).await;
    }
    Ok(self::cookies(context).await?.len())
}

/// Adds or replaces cookies. One whose expiry has passed is deleted.
pub async fn put_cookies(context: &Context, cookies: &[Cookie]) -> Result<()> {
    let command =
        SetCookies { cookies: cookies.iter().map(for_chrome).collect(), browser_context_id: context.id.clone() };
    let put = context.browser.link.call(command).await;
    context.update(|state| state.mark_unsaved());
    match put {
        Err(CallError::Refused(cause)) => Err(Error::invalid(format!("Chrome does not take these cookies: {cause}"))),
        put => Ok(put.map(drop)?),
    }
}

fn for_chrome(cookie: &Cookie) -> serde_json::Value {
    let Cookie { name, value, domain, path, expires, http_only, secure, same_site, partition } = cookie;
    let partition = partition
        .as_ref()
        .map(|key| json!({"topLevelSite": key.top_level_site, "hasCrossSiteAncestor": key.has_cross_site_ancestor}));
    let mut param = json!({"name": name, "value": value, "domain": domain, "path": path, "expires": expires, "httpOnly": http_only,
        "secure": secure, "sameSite": same_site, "partitionKey": partition});
    param.as_object_mut().expect("it is an object").retain(|_, field| !field.is_null());
    param
}
