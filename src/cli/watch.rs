//! The commands that follow a session until it ends.

use std::io::Write;
use std::time::SystemTime;

use futures_util::TryStreamExt;
use prost::Message;
use serde_json::Value;

use super::output::print_or_stop;
use crate::api::proto::{WatchEventsRequest, WatchScreenRequest};
use crate::api::to_json;
use crate::client::ClientError;
use crate::daemon::Remote;
use crate::error::Error;

pub async fn events(remote: &Remote, request: &WatchEventsRequest, as_json: bool) -> Result<(), ClientError> {
    let mut events = std::pin::pin!(remote.call(|client| async move { client.stream(request.clone()).await }).await?);
    while let Some(event) = events.try_next().await? {
        let line = if as_json {
            Value::from(to_json::message("WatchEventsResponse", &event.encode_to_vec())).to_string()
        } else {
            let time = event.time.and_then(|time| time.try_into().ok()).unwrap_or_else(SystemTime::now);
            format!("{} {} {} {}", event.sequence, humantime::format_rfc3339_millis(time), event.r#type, event.text)
        };
        if print_or_stop(&line).is_break() {
            break;
        }
    }
    Ok(())
}

/// One JPEG after another, which players know as MJPEG.
pub async fn screen(remote: &Remote, request: &WatchScreenRequest, as_json: bool) -> Result<(), ClientError> {
    if !as_json && std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        return Err(Error::invalid("watch_screen writes JPEGs. Pipe them to a player or a file, or give --json").into());
    }
    let mut frames = std::pin::pin!(remote.call(|client| async move { client.stream(request.clone()).await }).await?);
    while let Some(frame) = frames.try_next().await? {
        let bytes = match as_json {
            true => {
                format!("{}\n", Value::from(to_json::message("WatchScreenResponse", &frame.encode_to_vec()))).into()
            }
            false => frame.image,
        };
        let mut stdout = std::io::stdout();
        if stdout.write_all(&bytes).and_then(|()| stdout.flush()).is_err() {
            break;
        }
    }
    Ok(())
}
