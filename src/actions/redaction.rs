//! The one exit that every reply and error of a session with secrets passes. Readings that are cut into pages are
//! redacted before that too, since a cut could split a secret.

use prost::Message;
use prost_reflect::DynamicMessage;
use serde_json::Value;

use crate::agent::PNG_START;
use crate::api::{Reply, descriptor, to_json};
use crate::error::{Error, Result};
use crate::secrets::Redactor;

pub fn redact(redactor: &Redactor, result: Result<Reply>) -> Result<Reply> {
    let mut reply = result.map_err(|mut error| {
        let log = error.script.iter_mut().flat_map(|script| &mut script.log);
        log.chain([&mut error.message]).for_each(|text| redactor.redact(text));
        error
    })?;
    // What may nest deeper than protobuf decodes is set apart meanwhile. A batch's steps have been here already.
    let (value, json, steps) = match &mut reply {
        // A state is for logging in with. A flow and a HAR are written with the names of their secrets.
        Reply::ExportState(_) | Reply::ExportFlow(_) | Reply::StopHar(_) => return Ok(reply),
        Reply::ExecuteJs(response) => (response.value.take(), String::new(), Vec::new()),
        Reply::RunFlow(response) => (response.value.take(), String::new(), Vec::new()),
        Reply::Eval(response) => (response.value.take(), std::mem::take(&mut response.json), Vec::new()),
        Reply::Batch(response) => (None, String::new(), std::mem::take(&mut response.results)),
        _ => Default::default(),
    };
    let redacted = DynamicMessage::decode(descriptor(reply.message_name()), reply.encode_response().as_slice())
        .and_then(|mut message| {
            redactor.redact_message(&mut message);
            Reply::decode(reply.name(), &message.encode_to_vec())
        });
    let mut reply = redacted.map_err(|error| Error::internal(error.to_string()))?;
    let value = value.map(|value| to_json::proto_value(redact_json(redactor, to_json::value(value))));
    match &mut reply {
        Reply::ExecuteJs(response) => response.value = value,
        Reply::RunFlow(response) => response.value = value,
        Reply::Eval(response) if json.is_empty() => response.value = value,
        Reply::Eval(response) => {
            let value = serde_json::from_str(&json).map_err(|error| Error::internal(error.to_string()))?;
            response.json = redact_json(redactor, value).to_string();
        }
        Reply::Batch(response) => response.results = steps,
        _ => {}
    }
    Ok(reply)
}

fn redact_json(redactor: &Redactor, value: Value) -> Value {
    let redacted = |mut text: String| {
        redactor.redact(&mut text);
        text
    };
    match value {
        // A short secret would turn up in a screenshot's base64 by chance.
        Value::String(text) if !text.starts_with(PNG_START) => redacted(text).into(),
        Value::Array(items) => items.into_iter().map(|item| redact_json(redactor, item)).collect(),
        Value::Object(entries) => {
            entries.into_iter().map(|(key, item)| (redacted(key), redact_json(redactor, item))).collect()
        }
        other => other,
    }
}
