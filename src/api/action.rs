//! What all actions have in common. build.rs lists them from the protos.

use prost::{DecodeError, Message};

use super::proto::*;
use super::{Action, Reply, Rpc, Sealed, StreamingRpc};

/// A string field of any cardinality.
trait Texts {
    fn texts(&self) -> &[String];
    fn texts_mut(&mut self) -> &mut [String];
}

impl Texts for String {
    fn texts(&self) -> &[String] {
        std::slice::from_ref(self)
    }

    fn texts_mut(&mut self) -> &mut [String] {
        std::slice::from_mut(self)
    }
}

impl Texts for Option<String> {
    fn texts(&self) -> &[String] {
        self.as_slice()
    }

    fn texts_mut(&mut self) -> &mut [String] {
        self.as_mut_slice()
    }
}

impl Texts for Vec<String> {
    fn texts(&self) -> &[String] {
        self
    }

    fn texts_mut(&mut self) -> &mut [String] {
        self
    }
}

macro_rules! rpc {
    ($kind:ident, $request:ident, $response:ident, $path:literal) => {
        impl Sealed for $request {}

        impl $kind for $request {
            type Response = $response;
            const PATH: &'static str = $path;
        }
    };
}

macro_rules! actions {
    ($(($variant:ident, $name:literal, $request:ident, $response:ident, [$($receipt:ident)?], [$($perf_diff:ident)?], [$($text:ident)*]))*) => {
        impl Action {
            pub(crate) const NAMES: &[&str] = &[$($name),*];

            pub(crate) fn name_at(path: &str) -> Option<&'static str> {
                match path {
                    $(<$request as Rpc>::PATH => Some($name),)*
                    _ => None,
                }
            }

            pub(crate) fn decode(name: &str, request: impl bytes::Buf) -> Option<Result<Self, DecodeError>> {
                match name {
                    $($name => Some($request::decode(request).map(Self::$variant)),)*
                    _ => None,
                }
            }

            pub(crate) fn name(&self) -> &'static str {
                match self { $(Self::$variant(_) => $name),* }
            }

            pub(crate) fn path(&self) -> &'static str {
                match self { $(Self::$variant(_) => <$request as Rpc>::PATH),* }
            }

            pub(crate) fn session_id(&self) -> &str {
                match self { $(Self::$variant(request) => &request.session_id),* }
            }

            pub(crate) fn session_id_mut(&mut self) -> &mut String {
                match self { $(Self::$variant(request) => &mut request.session_id),* }
            }

            pub(crate) fn options(&self) -> &Options {
                static NONE: std::sync::LazyLock<Options> = std::sync::LazyLock::new(Options::default);
                match self { $(Self::$variant(request) => request.options.as_ref().unwrap_or(&NONE)),* }
            }

            pub(crate) fn options_mut(&mut self) -> &mut Options {
                match self { $(Self::$variant(request) => request.options.get_or_insert_default()),* }
            }

            /// The request's own string fields, by name.
            pub(crate) fn texts(&self) -> Vec<(&'static str, &[String])> {
                match self { $(Self::$variant(_request) => vec![$((stringify!($text), _request.$text.texts())),*]),* }
            }

            pub(crate) fn texts_mut(&mut self) -> Vec<(&'static str, &mut [String])> {
                match self { $(Self::$variant(_request) => vec![$((stringify!($text), _request.$text.texts_mut())),*]),* }
            }

            pub(crate) fn encode_request(&self) -> Vec<u8> {
                match self { $(Self::$variant(request) => request.encode_to_vec()),* }
            }
        }

        impl Reply {
            /// The name must be an action's.
            pub(crate) fn decode(name: &str, response: &[u8]) -> Result<Self, DecodeError> {
                match name {
                    $($name => $response::decode(response).map(Self::$variant),)*
                    _ => unreachable!("{name} is not an action"),
                }
            }

            pub(crate) fn look_mut(&mut self) -> &mut String {
                match self { $(Self::$variant(response) => &mut response.look),* }
            }

            pub(crate) fn name(&self) -> &'static str {
                match self { $(Self::$variant(_) => $name),* }
            }

            pub(crate) fn message_name(&self) -> &'static str {
                match self { $(Self::$variant(_) => stringify!($response)),* }
            }

            pub(crate) fn correlation_id_mut(&mut self) -> &mut String {
                match self { $(Self::$variant(response) => &mut response.correlation_id),* }
            }

            pub(crate) fn notice_mut(&mut self) -> &mut String {
                match self { $(Self::$variant(response) => &mut response.notice),* }
            }

            pub(crate) fn receipt_mut(&mut self) -> Option<&mut Receipt> {
                match self { $(Self::$variant(_response) => None$(.or(Some(_response.$receipt.get_or_insert_default())))?),* }
            }

            /// `None` for an action that is not on a page.
            pub(crate) fn perf_diff_mut(&mut self) -> Option<&mut Option<PerfDiff>> {
                match self { $(Self::$variant(_response) => None$(.or(Some(&mut _response.$perf_diff)))?),* }
            }

            pub(crate) fn encode_response(&self) -> Vec<u8> {
                match self { $(Self::$variant(response) => response.encode_to_vec()),* }
            }
        }

        $(impl From<$response> for Reply {
            fn from(response: $response) -> Self {
                Self::$variant(response)
            }
        })*
    };
}

include!(concat!(env!("OUT_DIR"), "/rpcs.rs"));
