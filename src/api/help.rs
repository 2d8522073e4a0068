//! What the protos' comments say of each RPC, for the CLI's and the MCP tools' help.

use heck::ToSnakeCase;
use prost_reflect::{FieldDescriptor, FileDescriptor, Kind, MessageDescriptor, MethodDescriptor};

use super::{DESCRIPTORS, descriptor};

/// A field of a request, or an option.
pub struct Parameter {
    pub field: FieldDescriptor,
    pub comment: String,
}

pub struct Topic {
    /// In snake case.
    pub name: String,
    pub comment: String,
    method: MethodDescriptor,
}

pub fn topics() -> impl Iterator<Item = Topic> {
    let methods: Vec<_> = DESCRIPTORS.services().flat_map(|service| service.methods().collect::<Vec<_>>()).collect();
    methods.into_iter().map(|method| Topic {
        name: method.name().to_snake_case(),
        comment: comment(&method.parent_file(), method.path()),
        method,
    })
}

/// The request of the RPC that has this name in snake case.
#[cfg(feature = "mcp")]
pub fn request_of(name: &str) -> Option<MessageDescriptor> {
    DESCRIPTORS.get_message_by_name(&format!("browserd.v1.{}Request", heck::AsUpperCamelCase(name)))
}

pub fn options() -> Vec<Parameter> {
    parameters(&descriptor("Options"))
}

/// The fields of a message.
pub fn parameters(message: &MessageDescriptor) -> Vec<Parameter> {
    message.fields().map(|field| Parameter { comment: comment(&field.parent_file(), field.path()), field }).collect()
}

impl Topic {
    /// Its own, without `session_id` and `options`.
    pub fn parameters(&self) -> Vec<Parameter> {
        parameters(&self.method.input()).into_iter().filter(|parameter| parameter.field.number() > 2).collect()
    }

    pub fn service(&self) -> &str {
        self.method.parent_service().name()
    }

    pub fn takes_options(&self) -> bool {
        self.method.input().get_field_by_name("options").is_some()
    }

    #[cfg(feature = "mcp")]
    pub fn is_stream(&self) -> bool {
        self.method.is_server_streaming()
    }

    /// The first sentence of its comment.
    pub fn summary(&self) -> &str {
        self.comment.split_inclusive(". ").next().unwrap_or_default().trim_end()
    }
}

impl Parameter {
    pub fn name(&self) -> &str {
        self.field.name()
    }

    pub fn is_required(&self) -> bool {
        self.comment.starts_with("Required.")
    }

    /// See the conventions in common.proto.
    pub fn is_positional(&self) -> bool {
        (3..10).contains(&self.field.number()) && self.field.parent_message().name().ends_with("Request")
    }

    /// The message that it holds one or more of, if it does.
    pub fn message(&self) -> Option<MessageDescriptor> {
        let kind = self.field.kind();
        let message = kind.as_message()?;
        if self.field.is_map() {
            message.map_entry_value_field().kind().as_message().cloned()
        } else {
            Some(message.clone())
        }
    }

    /// Its form in JSON, such as `[{name, value}]`.
    pub fn shape(&self) -> String {
        let single = match (self.message(), self.field.kind()) {
            (Some(message), _) if message.name() == "Step" => "{action, …}".into(),
            (Some(message), _) if message.name() == "Struct" => "{NAME: any JSON}".into(),
            (Some(message), _) if message.name() == "Value" => "any JSON".into(),
            (None, _) if self.field.is_map() => "text".into(),
            (Some(message), _) => {
                format!("{{{}}}", message.fields().map(|field| field.name().to_owned()).collect::<Vec<_>>().join(", "))
            }
            (_, Kind::String) => "text".into(),
            (_, Kind::Bool) => "boolean".into(),
            (_, Kind::Bytes) => "base64".into(),
            _ => "number".to_owned(),
        };
        match (self.field.is_map(), self.field.is_list()) {
            (true, _) => format!("{{NAME: {single}}}"),
            (_, true) => format!("[{single}]"),
            _ => single,
        }
    }
}

fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let mut locations = file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location);
    let comment = locations.find(|location| location.path == path).map(|location| location.leading_comments());
    comment.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}
