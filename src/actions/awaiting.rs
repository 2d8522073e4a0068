//! The options `wait_for_response` and `wait_for_download`.

use super::network::apply_profile;
use crate::api::proto::{Options, Receipt};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Input, Result};
use crate::page::Tab;
use crate::page::network::awaited::AwaitedResponse;
use crate::page::network::downloads;
use crate::url_pattern::UrlPattern;

/// What is to follow an action before it returns.
pub struct Awaiting(Option<AwaitedResponse>);

/// Gives it with the method before it, if there is one.
pub fn response_pattern(options: &Options) -> Result<Option<(Option<String>, UrlPattern)>> {
    let given = options.wait_for_response.as_str();
    let split = given.split_once(' ').filter(|(method, _)| method.bytes().all(|byte| byte.is_ascii_uppercase()));
    let (method, url) = split.map_or((None, given), |(method, url)| (Some(method.into()), url));
    (!given.is_empty()).then(|| Ok((method, UrlPattern::parse("wait_for_response", url)?))).transpose()
}

impl Awaiting {
    /// It comes before the action, whose request may be answered at once.
    pub async fn begin(call: &Call, tab: &Tab) -> Result<Self> {
        let response =
            response_pattern(&call.options)?.map(|(method, url)| AwaitedResponse::begin(&tab.context, method, url));
        if response.is_some() {
            apply_profile(tab).await?;
        }
        Ok(Self(response))
    }

    pub async fn finish(self, call: &Call, tab: &Tab, receipt: &mut Receipt) -> Result<()> {
        if self.0.is_some() || call.options.wait_for_download {
            call.set_input(Input::Sent);
            call.allow(NAVIGATION_TIMEOUT);
        }
        if let Some(awaited) = self.0 {
            receipt.response = Some(awaited.response(call).await);
        }
        if call.options.wait_for_download {
            downloads::await_own(call, &tab.context).await?;
        }
        Ok(())
    }
}
