//! The Rust client.

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http::uri::PathAndQuery;
use prost::Message;
use serde_json::{Value, json};
use tonic::client::Grpc;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};
use tonic_types::StatusExt;

use crate::api::codec::Encoded;
use crate::api::{Rpc, StreamingRpc};
use crate::error::{Error, Input, Reason, ScriptFailure};
use crate::{limits, tls};

/// A connection to a daemon. Clones share it.
///
/// ```no_run
/// # async fn example() -> Result<(), browserd::ClientError> {
/// use browserd::proto::{CreateSessionRequest, NavigateRequest};
///
/// let client = browserd::Client::connect("localhost:4444").await?;
/// let session_id = client.call(CreateSessionRequest::default()).await?.session.unwrap_or_default().id;
/// let page = client.call(NavigateRequest { session_id, url: "example.com".into(), ..Default::default() }).await?;
/// println!("{}", page.title);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Client {
    grpc: Grpc<Channel>,
    authorization: Option<AsciiMetadataValue>,
}

/// Why a call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ClientError {
    /// The stable reason, such as `ELEMENT_NOT_FOUND`; `UNREACHABLE` if the daemon did not answer, and
    /// `UNIMPLEMENTED` if it is older than the client and lacks the call.
    pub reason: String,
    /// What was wrong and what to try.
    pub message: String,
    /// Whether the action reached the page: `not_sent`, `sent` or `unknown`.
    pub input: String,
    /// More about a failure of Eval or RunFlow.
    pub script: Option<Box<ScriptFailure>>,
}

pub(crate) const UNREACHABLE: &str = "UNREACHABLE";

impl Client {
    /// Connects to `host:port` or a URL, with the token in `BROWSERD_TOKEN` if that is set. For https, it
    /// trusts the certificates in the file that `BROWSERD_TLS_CA` names, or else those of the system.
    pub async fn connect(address: &str) -> Result<Self, ClientError> {
        let url = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
        let mut endpoint = Endpoint::from_shared(url)
            .map_err(|_| Error::invalid(format!("{address} is neither host:port nor a URL")))?;
        if endpoint.uri().scheme_str() == Some("https") {
            let failed = |error| Error::invalid(format!("cannot set up TLS: {}", root_cause(&error)));
            endpoint = endpoint.tls_config(trusted()?).map_err(failed)?;
        }
        let unreachable = |error: tonic::transport::Error| ClientError {
            reason: UNREACHABLE.into(),
            message: match root_cause(&error).downcast_ref::<std::io::Error>().map(std::io::Error::kind) {
                Some(std::io::ErrorKind::InvalidData) => format!(
                    "no secure connection to {address}: {}. BROWSERD_TLS_CA names a certificate to trust",
                    root_cause(&error)
                ),
                _ => format!("no daemon answers at {address}; start one with `browserd serve`"),
            },
            input: Input::NotSent.name().into(),
            script: None,
        };
        let channel =
            endpoint.connect_timeout(std::time::Duration::from_secs(10)).connect().await.map_err(unreachable)?;
        let client =
            Self { grpc: Grpc::new(channel).max_decoding_message_size(2 * limits::MESSAGE_BYTES), authorization: None };
        match std::env::var("BROWSERD_TOKEN") {
            Ok(token) if !token.is_empty() => client.with_token(&token),
            _ => Ok(client),
        }
    }

    /// Sends this token with every call.
    pub fn with_token(self, token: &str) -> Result<Self, ClientError> {
        let authorization =
            format!("Bearer {}", token.trim()).parse().map_err(|_| Error::invalid("a token is one line of ASCII"))?;
        Ok(Self { authorization: Some(authorization), ..self })
    }

    /// Makes a unary call. The request's type chooses the RPC.
    pub async fn call<R: Rpc>(&self, request: R) -> Result<R::Response, ClientError> {
        decode(self.call_encoded(R::PATH, request.encode_to_vec()).await?)
    }

    /// Makes a call that answers with a stream.
    pub async fn stream<R: StreamingRpc>(
        &self,
        request: R,
    ) -> Result<impl Stream<Item = Result<R::Response, ClientError>> + use<R>, ClientError> {
        let replies = self
            .send(request.encode_to_vec(), |mut grpc, request| async move {
                grpc.server_streaming(request, PathAndQuery::from_static(R::PATH), Encoded).await
            })
            .await?;
        Ok(replies.into_inner().map_err(from_status).and_then(|reply| std::future::ready(decode(reply))))
    }

    pub(crate) async fn call_encoded(&self, path: &'static str, request: Vec<u8>) -> Result<Bytes, ClientError> {
        let call = |mut grpc: Grpc<Channel>, request| async move {
            grpc.unary(request, PathAndQuery::from_static(path), Encoded).await
        };
        Ok(self.send(request, call).await?.into_inner())
    }

    /// A connection that a stopping node has sent away gives the next call back unsent. A new one then takes it.
    async fn send<T, F: Future<Output = Result<T, Status>>>(
        &self,
        message: Vec<u8>,
        call: impl Fn(Grpc<Channel>, Request<Bytes>) -> F,
    ) -> Result<T, ClientError> {
        let message = Bytes::from(message);
        let (grpc, request) = self.prepare(message.clone()).await?;
        match call(grpc, request).await {
            Err(status) if is_given_back(&status) => {
                let (grpc, request) = self.prepare(message).await?;
                call(grpc, request).await
            }
            answer => answer,
        }
        .map_err(from_status)
    }

    async fn prepare(&self, message: Bytes) -> Result<(Grpc<Channel>, Request<Bytes>), ClientError> {
        let (mut grpc, mut request) = (self.grpc.clone(), Request::new(message));
        grpc.ready().await.map_err(|error| from_status(Status::unavailable(error.to_string())))?;
        if let Some(authorization) = &self.authorization {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        Ok((grpc, request))
    }
}

impl ClientError {
    /// As the JSON routes and `--json` give it.
    pub(crate) fn to_json(&self) -> Value {
        let mut object = json!({"success": false, "error": self.message, "reason": self.reason, "input": self.input});
        if let Some(ScriptFailure { file, line, step, look, log }) = self.script.as_deref() {
            let details = [
                ("file", json!(file)),
                ("line", json!(line)),
                ("step", json!(step)),
                ("look", json!(look)),
                ("log", json!(log)),
            ];
            for (key, value) in details {
                object[key] = value;
            }
        }
        object
    }
}

#[doc(hidden)]
impl From<Error> for ClientError {
    fn from(error: Error) -> Self {
        Self {
            reason: error.reason.name(),
            message: error.message,
            input: error.input.name().into(),
            script: error.script,
        }
    }
}

fn trusted() -> Result<ClientTlsConfig, Error> {
    Ok(match tls::chosen_authority()? {
        Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
        None => ClientTlsConfig::new().with_native_roots(),
    })
}

type Cause = dyn std::error::Error + 'static;

fn causes(error: &Cause) -> impl Iterator<Item = &Cause> {
    std::iter::successors(error.source(), |cause| (*cause).source())
}

fn root_cause(error: &Cause) -> &Cause {
    causes(error).last().unwrap_or(error)
}

fn decode<T: Message + Default>(reply: Bytes) -> Result<T, ClientError> {
    T::decode(reply).map_err(|error| {
        Error { input: Input::Unknown, ..Error::new(Reason::Internal, format!("unreadable reply: {error}")) }.into()
    })
}

fn script_failure(mut metadata: std::collections::HashMap<String, String>) -> Option<Box<ScriptFailure>> {
    Some(Box::new(ScriptFailure {
        file: metadata.remove("file")?,
        line: metadata.get("line")?.parse().ok()?,
        step: metadata.get("step")?.parse().ok()?,
        look: metadata.remove("look")?,
        log: metadata.get("log")?.lines().map(String::from).collect(),
    }))
}

fn is_given_back(status: &Status) -> bool {
    causes(status).any(|cause| cause.downcast_ref::<hyper::Error>().is_some_and(hyper::Error::is_canceled))
}

fn from_status(status: Status) -> ClientError {
    let unknown = || Input::Unknown.name().to_owned();
    let never_connected = causes(&status).any(|cause| cause.is::<tonic::ConnectError>());
    match status.get_details_error_info() {
        Some(mut info) => ClientError {
            reason: info.reason,
            message: status.message().into(),
            input: info.metadata.remove("input").unwrap_or_else(unknown),
            script: script_failure(info.metadata),
        },
        None if status.code() == Code::Unimplemented => ClientError {
            reason: "UNIMPLEMENTED".into(),
            message: status.message().into(),
            input: Input::NotSent.name().into(),
            script: None,
        },
        None => ClientError {
            reason: UNREACHABLE.into(),
            message: format!("the daemon did not answer: {}", status.message()),
            input: if never_connected { Input::NotSent.name().into() } else { unknown() },
            script: None,
        },
    }
}
