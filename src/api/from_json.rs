//! Reads requests from the flat JSON that people and models write, guided by the descriptors.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use heck::ToSnakeCase;
use prost::Message;
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MapKey, MessageDescriptor, Value as Field};
use serde_json::{Map, Value};

use super::value_count::JsonCensus;
use super::{Action, descriptor};
use crate::error::{Error, Result};
use crate::limits;
use crate::words::{quote, suggestion};

pub const DEFAULT_SESSION: &str = "default";

/// Parses a request body, which must be an object. An empty body is an empty one.
pub fn object(body: &[u8]) -> Result<Map<String, Value>> {
    match value(if body.trim_ascii().is_empty() { b"{}" } else { body })? {
        Value::Object(object) => Ok(object),
        _ => Err(Error::invalid("the body must be a JSON object")),
    }
}

pub fn value(json: &[u8]) -> Result<Value> {
    let too_deep = || Error::limit(format!("the JSON nests more than {} deep", limits::JSON_DEPTH));
    JsonCensus::new(limits::RESULT_VALUES).add(json)?;
    let text = str::from_utf8(json).map_err(|_| Error::invalid("this is not valid JSON: it is not UTF-8"))?;
    match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(value) if depth(&value) > limits::JSON_DEPTH => Err(too_deep()),
        Ok(value) => Ok(value),
        Err(error) if error.to_string().starts_with("recursion limit") => Err(too_deep()),
        Err(error) => Err(Error::invalid(format!("this is not valid JSON: {error}"))),
    }
}

/// Reads `{"action": "click", "selector": …, "timeout_ms": …}`.
pub fn action(object: Map<String, Value>) -> Result<Action> {
    let (field, request) = step(object)?;
    Action::decode(field.name(), bytes::Bytes::from(request.encode_to_vec()))
        .expect("every field of Step is an action")
        .map_err(|error| Error::invalid(error.to_string()))
}

/// Reads the message of that name.
pub fn request<T: Message + Default>(name: &str, object: Map<String, Value>) -> Result<T> {
    message(&descriptor(name), object, name)?.transcode_to().map_err(|error| Error::invalid(error.to_string()))
}

/// The session that `action` would find in this step, for those who need nothing else of it.
pub fn session_named(step: &Map<String, Value>) -> Option<&Value> {
    let parameters = match step.values().next() {
        Some(Value::Object(parameters)) if step.len() == 1 => parameters,
        _ => step,
    };
    // Of two spellings the later counts.
    let named =
        parameters.iter().rfind(|(key, id)| ["session_id", "sessionId"].contains(&key.as_str()) && !id.is_null());
    named.map(|(_, id)| id).filter(|id| *id != "")
}

/// The session of an MCP call that names none, from the query of `/mcp`.
pub fn session_in_query(query: Option<&str>) -> String {
    let mut pairs = url::form_urlencoded::parse(query.unwrap_or_default().as_bytes());
    pairs.find(|(name, id)| name == "session" && !id.is_empty()).map_or(DEFAULT_SESSION.into(), |(_, id)| id.into())
}

/// A key may be in snake case or in camel case.
pub fn field_named(kind: &MessageDescriptor, key: &str) -> Option<FieldDescriptor> {
    kind.get_field_by_name(key).or_else(|| kind.get_field_by_json_name(key))
}

pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn step(mut object: Map<String, Value>) -> Result<(FieldDescriptor, DynamicMessage)> {
    let (name, parameters) = match object.shift_remove("action") {
        Some(Value::String(name)) => (name, object),
        Some(_) => return Err(Error::invalid("action must be a string, such as \"click\"")),
        // A step may also be written as gRPC's JSON has it: {"click": {…}}.
        None => match (object.len(), object.into_iter().next()) {
            (1, Some((name, Value::Object(parameters)))) => (name, parameters),
            _ => return Err(Error::invalid(format!("action is required. Actions: {}", Action::NAMES.join(", ")))),
        },
    };
    let field = descriptor("Step").get_field_by_name(&name.to_snake_case()).ok_or_else(|| {
        Error::invalid(format!("unknown action {}. {}", quote(&name), suggestion(&name, Action::NAMES)))
    })?;
    let Kind::Message(request) = field.kind() else { unreachable!("every field of Step is a message") };
    let request = message(&request, parameters, field.name())?;
    Ok((field, request))
}

fn message(kind: &MessageDescriptor, object: Map<String, Value>, subject: &str) -> Result<DynamicMessage> {
    let mut message = DynamicMessage::new(kind.clone());
    if kind.name() == "Step" {
        let (field, request) = step(object)?;
        message.set_field(&field, Field::Message(request));
        return Ok(message);
    }
    let options = kind.get_field_by_name("options").map(|field| (field, descriptor("Options")));
    let mut flat_options = Vec::new();
    for (key, value) in object {
        if let Some(field) = field_named(kind, &key) {
            set(&mut message, &field, value)?;
        } else if let Some(field) = options.as_ref().and_then(|(_, options)| field_named(options, &key)) {
            flat_options.push((field, value));
        } else {
            let option_fields = options.iter().flat_map(|(_, options)| options.fields());
            let known: Vec<_> = kind.fields().chain(option_fields).map(|field| field.name().to_owned()).collect();
            return Err(Error::invalid(format!(
                "{subject} has no parameter {}. {}",
                quote(&key),
                suggestion(&key, &known)
            )));
        }
    }
    if let Some((holder, _)) = options {
        for (field, value) in flat_options {
            set(message.get_field_mut(&holder).as_message_mut().expect("options is a message"), &field, value)?;
        }
    }
    Ok(message)
}

fn set(message: &mut DynamicMessage, field: &FieldDescriptor, value: Value) -> Result<()> {
    let name = field.name();
    let converted = match (value, field.kind()) {
        (Value::Null, _) => return Ok(()),
        (Value::Object(entries), Kind::Message(entry)) if field.is_map() => {
            let kind = entry.map_entry_value_field().kind();
            let convert = |(key, value)| Ok((MapKey::String(key), single(name, &kind, value)?));
            Field::Map(entries.into_iter().map(convert).collect::<Result<_>>()?)
        }
        _ if field.is_map() => return Err(Error::invalid(format!("{name} must be an object"))),
        (Value::Array(items), kind) if field.is_list() => {
            let convert =
                |(index, item)| single(name, &kind, item).map_err(|error| error.about(format!("{name}[{index}]")));
            Field::List(items.into_iter().enumerate().map(convert).collect::<Result<_>>()?)
        }
        (item, kind) if field.is_list() => Field::List(vec![single(name, &kind, item)?]),
        (value, kind) => single(name, &kind, value)?,
    };
    message.set_field(field, converted);
    Ok(())
}

/// Converts one value. Numbers and booleans may come as text and text as either, which loses nothing.
fn single(name: &str, kind: &Kind, value: Value) -> Result<Field> {
    let wrong = |wanted: &str| Error::invalid(format!("{name} must be {wanted}"));
    let text = match (kind, value) {
        (Kind::Message(kind), free)
            if ["google.protobuf.Struct", "google.protobuf.Value"].contains(&kind.full_name()) =>
        {
            return DynamicMessage::deserialize(kind.clone(), free).map(Field::Message).map_err(|_| wrong("an object"));
        }
        (Kind::Message(kind), Value::Object(object)) => return message(kind, object, name).map(Field::Message),
        // For these, the first field is often all that there is to say.
        (Kind::Message(kind), text @ Value::String(_)) if ["Field", "Proxy"].contains(&kind.name()) => {
            let first = kind.fields().take(1).map(|field| (field.name().to_owned(), text.clone()));
            return message(kind, first.collect(), name).map(Field::Message);
        }
        (Kind::Message(kind), _) => {
            let fields: Vec<_> = kind.fields().map(|field| field.name().to_owned()).collect();
            return Err(wrong(&format!("an object with {}", fields.join(", "))));
        }
        (_, Value::String(text)) => Some(text),
        // A JSON file may stand there as it is.
        (Kind::String, file @ (Value::Object(_) | Value::Array(_))) if ["content", "har"].contains(&name) => {
            Some(file.to_string())
        }
        (_, value @ (Value::Number(_) | Value::Bool(_))) => Some(value.to_string()),
        _ => None,
    };
    let number = || text.as_ref()?.parse::<f64>().ok().filter(|number| number.is_finite());
    match kind {
        Kind::String => text.map(Field::String).ok_or_else(|| wrong("a string")),
        Kind::Bool => text.and_then(|text| text.parse().ok()).map(Field::Bool).ok_or_else(|| wrong("true or false")),
        Kind::Double => number().map(Field::F64).ok_or_else(|| wrong("a number")),
        // The cast saturates, which leaves a huge number to the field's own limit.
        Kind::Uint32 => number()
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| Field::U32(number as u32))
            .ok_or_else(|| wrong("a whole number, not negative")),
        Kind::Bytes => text
            .and_then(|mut text| {
                text.retain(|character| !character.is_ascii_whitespace());
                STANDARD_PAD_INDIFFERENT.decode(text).ok()
            })
            .map(|bytes| Field::Bytes(bytes.into()))
            .ok_or_else(|| wrong("base64")),
        other => Err(Error::internal(format!("{name}: no JSON form for {other:?}"))),
    }
}
