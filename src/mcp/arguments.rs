//! Undoes what hosts and models do to a tool's arguments: they fill in unused ones, and send lists and objects as text.

use heck::ToSnakeCase;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value};

use crate::api::{descriptor, from_json, help};
use crate::error::{Error, Result};

pub type Arguments = Map<String, Value>;

/// It holds the parameters that a schema does not declare, for hosts that let no others through.
pub const MORE: &str = "more";

/// Gives a step as the JSON routes take it. What it cannot make sense of is left for them to refuse.
pub fn tidy(step: Arguments) -> Result<Arguments> {
    let mut step = tidy_own(step)?;
    // A batch holds no batch, so one level is enough.
    let steps = match step.get_mut("steps") {
        Some(Value::Array(steps)) => &mut steps[..],
        one => one.map(std::slice::from_mut).unwrap_or_default(),
    };
    for inner in steps.iter_mut().filter_map(Value::as_object_mut) {
        *inner = tidy_own(std::mem::take(inner))?;
    }
    Ok(step)
}

fn tidy_own(mut step: Arguments) -> Result<Arguments> {
    match step.shift_remove(MORE).map(|more| decoded(&more).unwrap_or(more)) {
        Some(Value::Object(more)) => {
            // A read-only tool has chosen the action, and the cluster has routed the call by the session.
            if let Some(name) = ["action", "session_id", "sessionId"].iter().find(|name| more.contains_key(**name)) {
                return Err(Error::invalid(format!("give {name} beside {MORE}, and not in it")));
            }
            step.extend(more);
        }
        Some(other) if !is_empty(&other) => return Err(Error::invalid(format!("{MORE} must be a JSON object"))),
        _ => {}
    }
    // Other browser tools call it so.
    if let Some(reference) = step.shift_remove("ref").filter(|_| step.get("selector").is_none_or(is_empty)) {
        step.insert("selector".into(), reference);
    }
    let Some(name) = step.get("action").and_then(Value::as_str).map(ToSnakeCase::to_snake_case) else {
        return Ok(step);
    };
    let request = help::request_of(&name);
    let field_of = |key: &str| request.as_ref().and_then(|request| field_in(request, key));
    // A model that fills in unused parameters with null means its other empty values.
    let is_filled_in = step.iter().any(|(key, value)| is_empty(value) && !value.is_null() && field_of(key).is_none());
    let unused = unused_in(&name, &step, is_filled_in);
    step.retain(|key, value| {
        !is_empty(value)
            || (field_of(key).is_some_and(|field| says_something(&field, value)) && !unused.contains(&&**key))
    });
    for (key, value) in &mut step {
        if let Some(field) = field_of(key) {
            *value = in_shape(&field, value.take());
        }
    }
    Ok(step)
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_true) => !is_true,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
    }
}

fn field_in(request: &MessageDescriptor, key: &str) -> Option<FieldDescriptor> {
    let find = |kind: &MessageDescriptor| from_json::field_named(kind, key);
    find(request).or_else(|| request.get_field_by_name("options").and_then(|_| find(&descriptor("Options"))))
}

/// Whether an empty value differs from none there, as with `fill`'s `text` and `check`'s `checked`.
fn says_something(field: &FieldDescriptor, empty: &Value) -> bool {
    match (field.kind(), empty) {
        (Kind::Message(kind), _) => kind.name() == "Value" && !empty.is_null(),
        (Kind::String, Value::String(_)) => field.supports_presence(),
        (Kind::String, Value::Number(_) | Value::Bool(_)) => ["text", "value", "session_id"].contains(&field.name()),
        (Kind::Bool, Value::Bool(_)) => true,
        (Kind::Double | Kind::Uint32, Value::Number(_)) => field.supports_presence(),
        _ => false,
    }
}

/// The parameters of which an empty value would mean something, but not beside these others.
fn unused_in(action: &str, step: &Arguments, is_filled_in: bool) -> Vec<&'static str> {
    let has = |key: &str| step.get(key).is_some_and(|value| !is_empty(value));
    let has_condition = || {
        let undeclared = ["text_contains", "count", "enabled", "visible", "attribute", "title"];
        ["text", "value", "url"].into_iter().any(has) || undeclared.iter().any(|key| step.contains_key(*key))
    };
    let own: &[&str] = match action {
        "click" | "hover" | "drag" if has("selector") && !has("x") && !has("y") => &["x", "y"],
        "select" if has("values") => &["value"],
        "expect" if is_filled_in && has_condition() => &["text", "value", "checked"],
        "expect" if is_filled_in => &["text", "value"],
        _ => &[],
    };
    own.iter().copied().chain(is_filled_in.then_some("subtitle")).collect()
}

fn in_shape(field: &FieldDescriptor, value: Value) -> Value {
    let kind = field.kind();
    let message = kind.as_message().map(MessageDescriptor::name);
    let value = match decoded(&value) {
        Some(list @ Value::Array(_)) if field.is_list() || message == Some("Value") => list,
        Some(object @ Value::Object(_)) if message.is_some() => object,
        _ => value,
    };
    match value {
        Value::Array(items) if field.is_list() && message.is_some_and(|name| name != "Value") => {
            items.into_iter().map(|item| decoded(&item).unwrap_or(item)).collect()
        }
        other => other,
    }
}

/// The list or the object that a text stands for.
fn decoded(value: &Value) -> Option<Value> {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']))?;
    from_json::value(text.as_bytes()).ok()
}
