//! The checks that need no page, so that a bad request is refused at once and not after the queue.

use std::time::Duration;

use super::awaiting::response_pattern;
use crate::api::proto::{BatchRequest, Options};
use crate::api::{Action, Changes};
use crate::error::{Error, Result};
use crate::limits::{self, check_bytes};
use crate::selector::Selector;
use crate::words::choose;

pub fn validate(action: &Action) -> Result<()> {
    validate_options(action.options())?;
    let is_changing = action.description().changes == Changes::Page || matches!(action, Action::Batch(_));
    if !is_changing && (action.options().wait_for_download || !action.options().wait_for_response.is_empty()) {
        return Err(Error::invalid("wait_for_response and wait_for_download are for one changing action, or a batch"));
    }
    for (field, texts) in action.texts() {
        let is_selector = matches!(field, "selector" | "target" | "mask");
        let limit = match field {
            _ if is_selector => limits::SELECTOR_BYTES,
            "content" => limits::MESSAGE_BYTES,
            "har" => limits::ROUTE_BYTES,
            "html" | "body" => limits::BODY_BYTES,
            "url" => limits::URL_BYTES,
            _ => limits::TEXT_BYTES,
        };
        check_bytes(field, texts.iter().map(String::len).sum(), limit)?;
        if is_selector {
            texts.iter().try_for_each(|text| Selector::optional(text).map(drop))?;
        }
    }
    match action {
        Action::Batch(batch) => validate_steps(batch),
        _ => Ok(()),
    }
}

/// Whether to accept a dialog, if the caller said.
pub fn dialog_answer(options: &Options) -> Result<Option<bool>> {
    choose("dialog", &options.dialog, &[("accept", true), ("dismiss", false)])
}

pub fn validate_options(options: &Options) -> Result<()> {
    if Duration::from_millis(options.timeout_ms.into()) > limits::TIMEOUT {
        return Err(Error::limit(format!("timeout_ms is at most {}", limits::TIMEOUT.as_millis())));
    }
    check_bytes("correlation_id", options.correlation_id.len(), limits::ID_BYTES)?;
    check_bytes("request_id", options.request_id.len(), limits::ID_BYTES)?;
    check_bytes("dialog_text", options.dialog_text.as_ref().map_or(0, String::len), limits::TEXT_BYTES)?;
    check_bytes("subtitle", options.subtitle.as_ref().map_or(0, String::len), limits::TEXT_BYTES)?;
    check_bytes("reason", options.reason.len(), limits::TEXT_BYTES)?;
    response_pattern(options)?;
    dialog_answer(options).map(drop)
}

fn validate_steps(batch: &BatchRequest) -> Result<()> {
    if batch.steps.is_empty() {
        return Err(Error::required("steps"));
    }
    if batch.steps.len() > limits::BATCH_STEPS {
        return Err(Error::limit(format!(
            "there are {} steps; the limit is {}",
            batch.steps.len(),
            limits::BATCH_STEPS
        )));
    }
    batch.steps.iter().enumerate().try_for_each(|(index, step)| {
        match &step.action {
            None => Err(Error::invalid("it has no action that this daemon knows")),
            Some(action @ (Action::Batch(_) | Action::CloseSession(_))) => {
                Err(Error::invalid(format!("{} cannot be a step", action.name())))
            }
            Some(action) if !["", batch.session_id.as_str()].contains(&action.session_id()) => {
                Err(Error::invalid("it names another session"))
            }
            Some(action) => validate(action),
        }
        .map_err(|error| error.about(format!("step {}", index + 1)))
    })
}
