//! Values and exceptions in a page, as DevTools describes them.

use serde::Deserialize;
use serde_json::Value;

use crate::chrome::protocol::runtime::ReleaseObject;
use crate::page::model::World;
use crate::words::shorten;

/// A value in the page.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Remote {
    pub r#type: String,
    pub value: Value,
    pub unserializable_value: Option<String>,
    description: Option<String>,
    pub object_id: Option<String>,
    subtype: String,
    preview: Option<Preview>,
}

/// The first few properties of a logged object.
#[derive(Deserialize)]
struct Preview {
    properties: Vec<Property>,
    overflow: bool,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub result: Remote,
    pub exception_details: Option<ExceptionDetails>,
}

#[derive(Deserialize)]
pub struct ExceptionDetails {
    text: String,
    pub exception: Option<Remote>,
}

impl Remote {
    /// The value in a few words; for an error, its message without the stack.
    pub fn headline(&self) -> String {
        if let Some(Preview { properties, overflow }) =
            self.preview.as_ref().filter(|_| ["", "array"].contains(&self.subtype.as_str()))
        {
            let is_list = self.subtype == "array";
            let word =
                |Property { name, value }: &Property| if is_list { value.clone() } else { format!("{name}: {value}") };
            let words = properties.iter().map(word).chain(overflow.then(|| "…".into())).collect::<Vec<_>>().join(", ");
            return if is_list { format!("[{words}]") } else { format!("{{{words}}}") };
        }
        let description = self.description.as_deref().map(|text| text.split("\n    at ").next().unwrap_or_default());
        match (description, &self.value) {
            (Some(text), _) => shorten(text, 1000),
            (None, _) if self.r#type == "undefined" => "undefined".into(),
            (None, value) => shorten(&value.to_string(), 1000),
        }
    }

    pub fn is_truthy(&self, world: &World) -> bool {
        match (&self.object_id, &self.unserializable_value, &self.value) {
            (Some(object), ..) => {
                world.link.post(ReleaseObject { object_id: object.clone() });
                true
            }
            (_, Some(text), _) => !["NaN", "-0", "0n"].contains(&text.as_str()),
            (.., value) => !(value.is_null() || *value == false || *value == 0 || *value == ""),
        }
    }
}

impl ExceptionDetails {
    pub fn headline(&self) -> String {
        self.exception.as_ref().map_or_else(|| self.text.clone(), Remote::headline)
    }
}
