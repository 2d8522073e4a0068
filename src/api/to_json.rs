//! Writes replies as flat JSON.

use prost::Message;
use prost_reflect::{DynamicMessage, SerializeOptions};
use prost_types::value::Kind;
use serde_json::{Map, Value, json};

use super::proto::{Failure, ListSessionsResponse, Session};
use super::{Action, Reply, descriptor};

/// `{"success": true, "action", "message", …the reply's fields}`. A batch that has failed is no success.
pub fn reply(mut reply: Reply) -> Map<String, Value> {
    // These are set apart: a step's result is flat too, and a script's may nest deeper than protobuf decodes.
    let apart = match &mut reply {
        Reply::ExecuteJs(response) => Some(("value", response.value.take().map_or(Value::Null, value))),
        Reply::Eval(response) => Some(("value", response.value.take().map_or(Value::Null, value))),
        Reply::RunFlow(response) => Some(("value", response.value.take().map_or(Value::Null, value))),
        Reply::Batch(response) => {
            let results = response.results.drain(..).filter_map(|result| result.reply);
            Some(("results", results.map(self::reply).collect()))
        }
        _ => None,
    };
    let action = reply.name();
    let failure = if let Reply::Batch(batch) = &reply { batch.failure.clone() } else { None };
    let summary = reply.receipt_mut().map_or_else(|| format!("{action} succeeded"), |receipt| receipt.summary.clone());
    let mut object = Map::from_iter([
        ("success".to_owned(), json!(failure.is_none())),
        ("action".to_owned(), json!(action)),
        ("message".to_owned(), json!(summary)),
    ]);
    if let Some(Failure { message, reason, input, .. }) = failure {
        object.extend(
            [("error", message), ("reason", reason), ("input", input)].map(|(key, text)| (key.into(), text.into())),
        );
    }
    object.extend(message(reply.message_name(), &reply.encode_response()));
    object.extend(apart.map(|(key, value)| (key.to_owned(), value)));
    object
}

pub fn session(session: &Session) -> Value {
    let mut object = message("Session", &session.encode_to_vec());
    object.insert("sessionId".into(), session.id.clone().into());
    object.into()
}

pub fn sessions(page: &ListSessionsResponse) -> Value {
    let listed: Value = page.sessions.iter().map(session).collect();
    json!({"sessions": listed, "next_page_token": page.next_page_token})
}

/// An encoded message of that name, with its default values written out.
pub fn message(name: &str, encoded: &[u8]) -> Map<String, Value> {
    let options = SerializeOptions::new().use_proto_field_name(true).skip_default_fields(false);
    let message = DynamicMessage::decode(descriptor(name), encoded).expect("we encoded this message");
    match message.serialize_with_options(serde_json::value::Serializer, &options).map(whole_numbers) {
        Ok(Value::Object(object)) => object,
        other => unreachable!("a message is an object, not {other:?}"),
    }
}

pub fn value(value: prost_types::Value) -> Value {
    match value.kind {
        None | Some(Kind::NullValue(_)) => Value::Null,
        Some(Kind::BoolValue(flag)) => flag.into(),
        Some(Kind::NumberValue(number)) => whole_numbers(number.into()),
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::ListValue(list)) => list.values.into_iter().map(self::value).collect(),
        Some(Kind::StructValue(record)) => {
            record.fields.into_iter().map(|(key, item)| (key, self::value(item))).collect()
        }
    }
}

/// The protobuf form of a JSON value.
pub fn proto_value(value: Value) -> prost_types::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(flag) => Kind::BoolValue(flag),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap_or_default()),
        Value::String(text) => Kind::StringValue(text),
        Value::Array(items) => {
            Kind::ListValue(prost_types::ListValue { values: items.into_iter().map(proto_value).collect() })
        }
        Value::Object(entries) => Kind::StructValue(prost_types::Struct {
            fields: entries.into_iter().map(|(key, item)| (key, proto_value(item))).collect(),
        }),
    };
    kind.into()
}

/// Protobuf has only doubles, and `42.0` is not what a script returned.
fn whole_numbers(value: Value) -> Value {
    const EXACT: f64 = (1u64 << 53) as f64;
    match value {
        Value::Number(number) => match number.as_f64() {
            Some(float) if float.fract() == 0.0 && float.abs() <= EXACT => (float as i64).into(),
            _ => number.into(),
        },
        Value::Array(items) => items.into_iter().map(whole_numbers).collect(),
        Value::Object(entries) => entries.into_iter().map(|(key, item)| (key, whole_numbers(item))).collect(),
        other => other,
    }
}

/// The fields and options that are set, side by side.
pub fn fields_set(action: &Action) -> Map<String, Value> {
    let field = descriptor("Step").get_field_by_name(action.name()).expect("every action is a step");
    let kind = field.kind().as_message().expect("a step is a message").clone();
    let request = DynamicMessage::decode(kind, action.encode_request().as_slice()).expect("we encoded this message");
    let options = SerializeOptions::new().use_proto_field_name(true);
    let Ok(Value::Object(mut fields)) = request.serialize_with_options(serde_json::value::Serializer, &options) else {
        unreachable!("a message is an object")
    };
    if let Some(Value::Object(options)) = fields.shift_remove("options") {
        fields.extend(options);
    }
    // A protobuf map comes in a random order, and the same steps should give the same flow.
    fields.values_mut().for_each(Value::sort_all_objects);
    fields
}
