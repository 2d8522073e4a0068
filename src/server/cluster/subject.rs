//! Which session a request is about, on whichever face. A request that cannot be read is about none, and its face
//! then says what is wrong with it.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::request::Parts as Head;
use http::{Method, header};
use prost::Message;
use serde_json::Value;

use crate::api::proto::{CreateSessionRequest, ListSessionsRequest};
use crate::api::{Rpc, from_json};
use crate::server::routes::{devtools, one_call};
use crate::words::is_plain_id;

/// A flag and a length come before each gRPC message.
const FRAME_HEAD_BYTES: usize = 5;

#[derive(Debug, PartialEq)]
pub enum Subject {
    New,
    Existing(String),
    /// It is made if there is none of that id.
    MadeOnFirstUse(String),
}

/// How every request but ListSessions begins.
#[derive(Message)]
struct Named {
    #[prost(string, tag = 1)]
    session_id: String,
}

impl Subject {
    pub fn of(head: &Head, body: &[u8]) -> Option<Self> {
        let (path, is_post) = (head.uri.path(), head.method == Method::POST);
        let subject = match path {
            "/api/sessions" | <CreateSessionRequest as Rpc>::PATH if is_post => Self::New,
            devtools::NEW_SESSION_PATH => Self::New,
            <ListSessionsRequest as Rpc>::PATH => return None,
            one_call::PATH if is_post => {
                Self::MadeOnFirstUse(one_call::session_of(from_json::value(body).ok()?.as_object()?)?.into())
            }
            "/mcp" if is_post => Self::MadeOnFirstUse(in_tool_call(&from_json::value(body).ok()?, head.uri.query())?),
            _ if path.starts_with("/browserd.") => Self::Existing(in_grpc(head, body)?),
            _ => {
                let rest = path.strip_prefix("/api").unwrap_or(path).strip_prefix("/sessions/")?;
                Self::Existing(percent_encoding::percent_decode_str(rest.split('/').next()?).decode_utf8().ok()?.into())
            }
        };
        subject.id().is_none_or(is_plain_id).then_some(subject)
    }

    pub fn id(&self) -> Option<&str> {
        match self {
            Self::New => None,
            Self::Existing(id) | Self::MadeOnFirstUse(id) => Some(id),
        }
    }
}

fn in_grpc(head: &Head, body: &[u8]) -> Option<String> {
    let is_text = head.headers.get(header::CONTENT_TYPE)?.as_bytes().starts_with(b"application/grpc-web-text");
    let frame = if is_text { Cow::Owned(STANDARD.decode(body).ok()?) } else { Cow::Borrowed(body) };
    Some(Named::decode(frame.get(FRAME_HEAD_BYTES..)?).ok()?.session_id)
}

fn in_tool_call(message: &Value, query: Option<&str>) -> Option<String> {
    let arguments = (message["method"] == "tools/call").then(|| &message["params"]["arguments"])?;
    let named = arguments.as_object().and_then(from_json::session_named);
    Some(named.map_or_else(
        || from_json::session_in_query(query),
        |id| id.as_str().map_or_else(|| id.to_string(), Into::into),
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::DESCRIPTORS;

    #[test]
    fn every_request_but_the_list_names_its_session_in_field_one() {
        for rpc in DESCRIPTORS.services().flat_map(|service| service.methods().collect::<Vec<_>>()) {
            let names_one = rpc.input().get_field(1).is_some_and(|field| field.name() == "session_id");
            assert_eq!(names_one, rpc.name() != "ListSessions", "{}", rpc.name());
        }
    }

    #[test]
    fn a_tool_call_goes_to_the_session_that_its_action_runs_in() {
        for arguments in [
            json!({"action": "look", "sessionId": "a"}),
            json!({"action": "look", "session_id": 7}),
            json!({"action": "look", "session_id": "a", "sessionId": "b"}),
            json!({"action": "look", "sessionId": "a", "session_id": null}),
            json!({"look": {"session_id": "a"}}),
        ] {
            let action = from_json::action(arguments.as_object().unwrap().clone()).unwrap();
            let call = json!({"method": "tools/call", "params": {"arguments": arguments}});
            assert_eq!(in_tool_call(&call, None).unwrap(), action.session_id(), "{call}");
        }
    }

    #[test]
    fn each_face_names_its_session() {
        let (existing, made) =
            (|id: &str| Some(Subject::Existing(id.into())), |id: &str| Some(Subject::MadeOnFirstUse(id.into())));
        let click = "/browserd.v1.ElementService/Click";
        for (path, kind, body, subject) in [
            ("/sessions/%61-1/interact", "", "", existing("a-1")),
            ("/api/sessions/a/tabs", "", "", existing("a")),
            ("/sessions/a%20b/interact", "", "", None),
            ("/api/sessions", "", "", Some(Subject::New)),
            ("/api/states", "", "", None),
            (click, "application/grpc", "\0\0\0\0\x03\x0a\x01a", existing("a")),
            (click, "application/grpc-web-text", "AAAAAAMKAWE=", existing("a")),
            (click, "application/grpc", "\0\0\0\0\0", None),
            ("/api/browser", "", "\u{feff}{}", made("api-browser")),
            ("/api/browser", "", r#"{"sessionId":"a"}"#, made("a")),
            ("/mcp", "", r#"{"method":"tools/call","params":{"arguments":{"session_id":7}}}"#, made("7")),
            ("/mcp", "", r#"{"method":"tools/call","params":{}}"#, made("default")),
            ("/mcp?session=a", "", r#"{"method":"tools/call","params":{}}"#, made("a")),
            ("/mcp", "", r#"{"method":"tools/list"}"#, None),
        ] {
            let head = http::Request::post(path).header("content-type", kind).body(()).unwrap().into_parts().0;
            assert_eq!(Subject::of(&head, body.as_bytes()), subject, "{path} {body}");
        }
    }
}
