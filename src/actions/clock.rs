//! SetClock.

use super::network::apply_profile;
use super::receipt;
use crate::api::proto::{SetClockRequest, SetClockResponse};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Input, Result};
use crate::page::{Tab, script};

pub async fn set_clock(call: &Call, tab: &Tab, request: SetClockRequest) -> Result<SetClockResponse> {
    let SetClockRequest { time, frozen, advance_ms, .. } = request;
    if time.is_empty() && frozen.is_none() && advance_ms == 0.0 {
        return Err(Error::invalid("give time, frozen or advance_ms"));
    }
    let profile = tab.context.profile();
    let start = profile.settings()?.clock.unwrap_or_default().set(&time, frozen)?;
    let end = start.advanced(advance_ms)?;
    call.allow(NAVIGATION_TIMEOUT);
    call.set_input(Input::Sent);
    if advance_ms > 0.0 {
        // Each timer is to see the time at which it falls due.
        profile.set_clock(start);
        apply_profile(tab).await?;
        script::advance_clock(&tab.context, advance_ms, call.time_left() * 4 / 5).await;
    }
    profile.set_clock(end);
    apply_profile(tab).await?;
    let (time, frozen) = (end.shown(), end.is_frozen());
    let receipt = receipt::plain(format!("the clock {} {time}", if frozen { "stands at" } else { "runs on from" }));
    Ok(SetClockResponse { receipt, time, frozen, ..Default::default() })
}
