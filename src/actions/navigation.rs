//! NavigationService.

use super::receipt;
use crate::api::proto::*;
use crate::api::{Action, Reply};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Input, Reason, Result};
use crate::page::Tab;
use crate::page::navigation::{self, Destination, Until, title};
use crate::words::{choose, count};

pub async fn navigate(call: &Call, tab: &Tab, request: NavigateRequest) -> Result<NavigateResponse> {
    navigation::navigate(call, tab, &destination(tab, &request.url)?, parse_until(&request.wait_until)?).await?;
    Ok(NavigateResponse::default())
}

pub async fn set_content(call: &Call, tab: &Tab, request: SetContentRequest) -> Result<SetContentResponse> {
    let html = request.html.ok_or_else(|| Error::required("html"))?;
    let url = (!request.url.is_empty()).then(|| tab.context.settings().http_url(&request.url)).transpose()?;
    let summary = format!("set {} of HTML", count(html.len(), "byte"));
    navigation::set_content(call, tab, html.into(), url, parse_until(&request.wait_until)?).await?;
    Ok(SetContentResponse { receipt: receipt::plain(summary), ..Default::default() })
}

pub async fn refresh(call: &Call, tab: &Tab, request: RefreshRequest) -> Result<RefreshResponse> {
    navigation::navigate(call, tab, &Destination::Reload, parse_until(&request.wait_until)?).await?;
    Ok(RefreshResponse::default())
}

pub async fn back(call: &Call, tab: &Tab, request: BackRequest) -> Result<BackResponse> {
    navigation::navigate(call, tab, &Destination::Back, parse_until(&request.wait_until)?).await?;
    Ok(BackResponse { receipt: receipt::plain("went back"), ..Default::default() })
}

pub async fn forward(call: &Call, tab: &Tab, request: ForwardRequest) -> Result<ForwardResponse> {
    navigation::navigate(call, tab, &Destination::Forward, parse_until(&request.wait_until)?).await?;
    Ok(ForwardResponse { receipt: receipt::plain("went forward"), ..Default::default() })
}

pub async fn new_tab(call: &Call, tab: &Tab, request: NewTabRequest) -> Result<NewTabResponse> {
    let (destination, until) = (destination(tab, &request.url)?, parse_until(&request.wait_until)?);
    call.allow(NAVIGATION_TIMEOUT);
    // The crash of another tab must not leave the new one blank.
    call.act_on(None);
    let opened = tab.context.new_tab().await?;
    call.act_on(Some(opened.id));
    let loaded = tokio::select! {
        biased;
        crash = opened.crash() => Err(crash),
        loaded = navigation::navigate(call, &opened, &destination, until) => loaded,
    };
    if let Err(error) = loaded {
        if matches!(error.reason, Reason::NavigationFailed | Reason::HostNotAllowed | Reason::BrowserCrashed) {
            call.act_on(None);
            opened.close().await?;
            tab.activate();
        }
        return Err(error);
    }
    Ok(NewTabResponse { tab_id: opened.id, ..Default::default() })
}

pub async fn list_tabs(tab: &Tab) -> Result<ListTabsResponse> {
    Ok(ListTabsResponse { tabs: title::tabs_with_fresh_titles(&tab.context).await, ..Default::default() })
}

pub fn switch_tab(call: &Call, tab: &Tab) -> Result<SwitchTabResponse> {
    if call.options.tab_id == 0 {
        return Err(Error::required("tab_id"));
    }
    tab.activate();
    Ok(SwitchTabResponse { receipt: receipt::plain(format!("switched to tab {}", tab.id)), ..Default::default() })
}

pub async fn close_tab(call: &Call, tab: &Tab) -> Result<CloseTabResponse> {
    call.set_input(Input::Sent);
    tab.close().await?;
    Ok(CloseTabResponse::default())
}

/// How far an action that navigates waits; `None` for any other action.
pub fn until(action: &Action) -> Result<Option<Until>> {
    let word = action.texts().into_iter().find(|(field, _)| *field == "wait_until");
    word.map(|(_, word)| parse_until(&word[0])).transpose()
}

/// Fills in the fields that are known only once the page has been followed to its end.
pub fn complete(reply: &mut Reply, tab: &Tab) {
    let active = || tab.context.tabs().into_iter().find(|tab| tab.active);
    let (receipt, url, title, http_status) = match reply {
        Reply::Navigate(NavigateResponse { receipt, url, title, http_status, .. })
        | Reply::Refresh(RefreshResponse { receipt, url, title, http_status, .. })
        | Reply::Back(BackResponse { receipt, url, title, http_status, .. })
        | Reply::Forward(ForwardResponse { receipt, url, title, http_status, .. })
        | Reply::NewTab(NewTabResponse { receipt, url, title, http_status, .. }) => (receipt, url, title, http_status),
        Reply::SwitchTab(SwitchTabResponse { tab, .. }) | Reply::CloseTab(CloseTabResponse { tab, .. }) => {
            return *tab = active();
        }
        _ => return,
    };
    let Some(receipt) = receipt else { return };
    (*url, *title) = (receipt.url.clone(), receipt.title.clone());
    *http_status = receipt.navigation.as_ref().map_or(0, |navigation| navigation.http_status);
}

fn destination(tab: &Tab, typed: &str) -> Result<Destination> {
    tab.context.settings().page_url(typed).map(Destination::Url)
}

fn parse_until(word: &str) -> Result<Until> {
    let words = [
        ("commit", Until::Commit),
        ("dom_content_loaded", Until::DomContentLoaded),
        ("load", Until::Load),
        ("stable", Until::Stable),
    ];
    Ok(choose("wait_until", word, &words)?.unwrap_or(Until::Load))
}
