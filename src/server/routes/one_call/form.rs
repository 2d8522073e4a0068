//! A step of `fill-form`, whose action depends on the control that it finds.

use serde_json::Value;

use super::Errand;
use crate::api::phrases::element_phrase;
use crate::api::proto::{CheckRequest, FillRequest, SelectRequest, WaitForRequest};
use crate::api::{Action, Reply};
use crate::error::{Error, Result};
use crate::limits;
use crate::words::quote;

pub struct Field {
    selector: String,
    /// Several only for a select.
    values: Vec<String>,
    is_flag: bool,
}

impl Field {
    pub fn new(selector: &str, value: &Value) -> Result<Self> {
        let text = |value: &Value| match value {
            Value::String(text) => limits::check_bytes("value", text.len(), limits::TEXT_BYTES).map(|()| text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(Error::invalid("value must be a string, a number, true or false, or a list of options")),
        };
        let values = match value {
            Value::Array(options) if !options.is_empty() => options.iter().map(text).collect::<Result<_>>()?,
            _ => vec![text(value)?],
        };
        Ok(Self { selector: selector.into(), values, is_flag: value.is_boolean() })
    }

    pub async fn fill(self, errand: &mut Errand<'_>) -> Result<Reply> {
        let Self { selector, mut values, is_flag } = self;
        // A styled checkbox is often hidden behind its label.
        let wait = WaitForRequest { selector: selector.clone(), state: "attached".into(), ..Default::default() };
        let Reply::WaitFor(found) = errand.run(Action::WaitFor(wait)).await? else {
            unreachable!("wait_for answers with its element")
        };
        let control = found.element.unwrap_or_default();
        let is_box = [&control.r#type, &control.role]
            .iter()
            .any(|kind| ["checkbox", "radio", "switch"].contains(&kind.as_str()));
        let takes_text = ["input", "textarea"].contains(&control.tag.as_str());
        let action = if control.tag == "select" || values.len() > 1 {
            Action::Select(SelectRequest { selector, values, ..Default::default() })
        } else if is_box || (is_flag && !takes_text) {
            let checked = match values[0].to_lowercase().as_str() {
                "true" | "1" | "on" | "yes" | "checked" => true,
                "false" | "0" | "off" | "no" | "unchecked" | "" => false,
                _ => {
                    let problem = format!("{} takes true or false", element_phrase(&control));
                    return Err(Error::invalid(problem).about(quote(&selector)));
                }
            };
            Action::Check(CheckRequest { selector, checked: Some(checked), ..Default::default() })
        } else {
            Action::Fill(FillRequest { selector, text: values.pop(), ..Default::default() })
        };
        errand.run(action).await
    }
}
