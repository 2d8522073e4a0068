//! The last step of every reply of a session that has secrets.

use prost::Message;
use prost_reflect::DynamicMessage;

use crate::api::{Reply, descriptor};
use crate::error::{Error, Result};
use crate::secrets::Redactor;

pub fn redact(redactor: &Redactor, result: Result<Reply>) -> Result<Reply> {
    let mut reply = result.map_err(|mut error| {
        redactor.redact(&mut error.message);
        error
    })?;
    // A script's result may nest deeper than protobuf decodes, so it is set apart. A batch's steps have been here.
    let mut script_result = match &mut reply {
        Reply::ExecuteJs(response) => response.value.take(),
        Reply::ExportState(_) | Reply::ExportFlow(_) => return Ok(reply),
        // The session has redacted these, whose values may nest deeper than protobuf decodes.
        Reply::Eval(_) | Reply::RunFlow(_) => return Ok(reply),
        Reply::Batch(response) => {
            response
                .receipt
                .iter_mut()
                .flat_map(|receipt| [&mut receipt.url, &mut receipt.title])
                .for_each(|text| redactor.redact(text));
            return Ok(reply);
        }
        _ => None,
    };
    let redacted = DynamicMessage::decode(descriptor(reply.message_name()), reply.encode_response().as_slice())
        .and_then(|mut message| {
            redactor.redact_message(&mut message);
            Reply::decode(reply.name(), &message.encode_to_vec())
        });
    let mut reply = redacted.map_err(|error| Error::internal(error.to_string()))?;
    if let Reply::ExecuteJs(response) = &mut reply {
        script_result.iter_mut().for_each(|value| redactor.redact_result(value));
        response.value = script_result;
    }
    Ok(reply)
}
