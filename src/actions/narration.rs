//! The actions of NarrationService on a page.

use std::time::Duration;

use super::receipt;
use crate::api::proto::{HighlightRequest, HighlightResponse};
use crate::call::Call;
use crate::error::{Error, Result};
use crate::limits;
use crate::page::{Tab, watch};

const DEFAULT_HIGHLIGHT: Duration = Duration::from_secs(5);

pub async fn highlight(call: &Call, tab: &Tab, request: HighlightRequest) -> Result<HighlightResponse> {
    let duration = match request.duration_ms {
        0 => DEFAULT_HIGHLIGHT,
        millis => Duration::from_millis(millis.into()),
    };
    if duration > limits::TIMEOUT {
        return Err(Error::limit(format!("duration_ms is at most {}", limits::TIMEOUT.as_millis())));
    }
    let acted = watch::highlight(call, tab, &request.selector.parse()?, duration).await?;
    Ok(HighlightResponse { receipt: receipt::on_element("highlighted", acted), ..Default::default() })
}
