//! The actions of NetworkService that route, send and record requests.

use std::sync::Arc;

use tokio::task::spawn_blocking;

use super::receipt;
use crate::api::proto::*;
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Input, Result};
use crate::har::{self, Recording};
use crate::http_message::{Body, GivenHandling, Handling, Headers, checked_method};
use crate::page::network::{bodies, downloads, held};
use crate::page::request::{self, Request};
use crate::page::{self, Context, Tab};
use crate::profile::{Routes, Rule};
use crate::words::{count, quote, shorten};
use crate::{address, limits};

pub async fn add_route(call: &Call, tab: &Tab, request: AddRouteRequest) -> Result<AddRouteResponse> {
    call.allow(NAVIGATION_TIMEOUT);
    let pattern = quote(&request.url);
    let rule = beside_the_runtime(|| Rule::new(request)).await??;
    let effect = rule.summary();
    let route_id = tab.context.profile().change_routes(|routes| routes.add(rule))?;
    call.set_input(Input::Sent);
    apply_profile(tab).await?;
    let receipt = receipt::plain(format!("route {route_id} for {pattern} {effect}"));
    Ok(AddRouteResponse { route_id, receipt, ..Default::default() })
}

pub async fn remove_route(call: &Call, tab: &Tab, request: RemoveRouteRequest) -> Result<RemoveRouteResponse> {
    let removed = tab.context.profile().change_routes(|routes| routes.remove(&request.route_id))?;
    call.set_input(Input::Sent);
    apply_profile(tab).await?;
    Ok(RemoveRouteResponse {
        receipt: receipt::plain(format!("removed {}", count(removed, "route"))),
        ..Default::default()
    })
}

pub fn list_routes(tab: &Tab) -> Result<ListRoutesResponse> {
    let routes = tab.context.profile().read_routes(Routes::describe);
    Ok(ListRoutesResponse { routes, held_requests: held::list(&tab.context), ..Default::default() })
}

/// A session that has no context has lost its held requests with that.
pub async fn resolve_request(
    context: Option<Arc<Context>>,
    request: ResolveRequestRequest,
) -> Result<ResolveRequestResponse> {
    let id = Some(request.id).filter(|id| *id > 0).ok_or_else(|| Error::required("id"))?;
    let handling = GivenHandling::from(request).check()?.unwrap_or(Handling::Continue(Headers::default()));
    held::resolve(&*context.ok_or_else(|| held::not_held(id))?, id, handling).await?;
    Ok(ResolveRequestResponse::default())
}

pub async fn send_request(call: &Call, tab: &Tab, request: SendRequestRequest) -> Result<SendRequestResponse> {
    let (url, mut headers) = (tab.context.settings().http_url(&request.url)?, Headers::for_request(request.headers)?);
    let body = Body { text: request.body, json: request.json, data: request.data }.into_bytes(&mut headers)?;
    let method = match request.method.as_str() {
        "" => if body.is_some() { "POST" } else { "GET" }.into(),
        given => checked_method(given)?,
    };
    if let Some(body) = &body {
        limits::check_bytes("the body", body.len(), limits::BODY_BYTES)?;
        if ["GET", "HEAD"].contains(&method.as_str()) {
            return Err(Error::invalid(format!("a {method} request has no body")));
        }
        let is_text = str::from_utf8(body).is_ok();
        headers.set_default(
            "content-type",
            if is_text { "text/plain; charset=utf-8" } else { "application/octet-stream" },
        );
    }
    call.allow(NAVIGATION_TIMEOUT);
    call.act_on(None);
    let asked = format!("{method} {}", shorten(&address::without_login(&url), 200));
    let (url, answer) = request::send(call, &tab.context, Request { method, url, headers, body }).await?;
    let summary = format!("{asked} answered {} with {}", answer.status, count(answer.body.len(), "byte"));
    let (body, data) = String::from_utf8(answer.body.into())
        .map_or_else(|error| (String::new(), error.into_bytes()), |text| (text, Vec::new()));
    Ok(SendRequestResponse {
        receipt: receipt::plain(summary),
        http_status: answer.status,
        headers: tab.context.profile().masks().headers(&answer.headers).into_map(),
        body,
        data,
        url: address::without_login(&url),
        ..Default::default()
    })
}

pub async fn start_har(tab: &Tab) -> Result<StartHarResponse> {
    match &mut tab.context.profile().recordings().har {
        Some(_) => return Err(Error::invalid("a HAR is being recorded already. Call stop_har first")),
        none => *none = Some(Recording::new(tab.context.browser().0)),
    }
    apply_profile(tab).await.map(|()| StartHarResponse::default())
}

pub async fn stop_har(call: &Call, tab: &Tab) -> Result<StopHarResponse> {
    let (context, profile) = (&tab.context, tab.context.profile());
    call.allow(NAVIGATION_TIMEOUT);
    bodies::finish_reading(context).await;
    let Some(recording) = profile.recordings().har.clone() else {
        return Err(Error::invalid(
            "no HAR is being recorded. Call start_har first. One that ran when the daemon stopped is in list_downloads",
        ));
    };
    let masks = profile.masks();
    let written = beside_the_runtime(move || recording.write(masks)).await?;
    // The recording goes on until its file is safe.
    let download = downloads::save(context, har::FILE_NAME, written.text.as_bytes()).await?;
    profile.recordings().har = None;
    bodies::forget(context);
    apply_profile(tab).await?;
    Ok(StopHarResponse {
        har: Some(written.text).filter(|text| text.len() <= limits::INLINE_FILE_BYTES).unwrap_or_default(),
        download: Some(download),
        entry_count: written.entry_count as u32,
        notice: if written.gaps.is_empty() { written.gaps } else { format!("the HAR is not whole: {}", written.gaps) },
        ..Default::default()
    })
}

pub(super) async fn apply_profile(tab: &Tab) -> Result<()> {
    page::apply(&tab.context, &tab.context.profile()).await
}

/// A HAR or a trace may take long enough to hold other sessions up.
pub(super) async fn beside_the_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    spawn_blocking(work).await.map_err(|error| Error::internal(error.to_string()))
}
