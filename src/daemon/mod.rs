//! The daemon as the CLI and the MCP tools use it: in this process, or at the other end of gRPC.

#[cfg(feature = "mcp")]
mod downloads;
mod remote;

#[cfg(feature = "mcp")]
use std::sync::Arc;

pub use remote::Remote;

use crate::api::proto::{CreateSessionRequest, ListSessionsRequest, ListSessionsResponse, Session};
use crate::api::{Action, Reply};
use crate::client::ClientError;
use crate::error::{Error, Input, Reason};
#[cfg(feature = "mcp")]
use crate::session::Sessions;

#[allow(clippy::large_enum_variant, reason = "there is one in a process")]
pub enum Daemon {
    #[cfg(feature = "mcp")]
    Local(Arc<Sessions>),
    Remote(Remote),
}

type Answer<T> = Result<T, ClientError>;

impl Daemon {
    pub async fn run(&self, action: &Action) -> Answer<Reply> {
        match self {
            #[cfg(feature = "mcp")]
            Self::Local(sessions) => Ok(sessions.run(action.clone(), None).await?),
            Self::Remote(remote) => {
                let reply = remote
                    .call(|client| async move { client.call_encoded(action.path(), action.encode_request()).await })
                    .await?;
                Ok(Reply::decode(action.name(), &reply)
                    .map_err(|error| Error::internal(format!("unreadable reply: {error}")))?)
            }
        }
    }

    /// Runs an action in a session that is made on first use, like `model`. Tells if it had to be made.
    pub async fn run_making_session(&self, action: &Action, model: &CreateSessionRequest) -> Answer<(Reply, bool)> {
        match self.run(action).await {
            Err(error)
                if is(&error, Reason::SessionNotFound)
                    && error.input == Input::NotSent.name()
                    && action.description().makes_session =>
            {
                match self
                    .create(CreateSessionRequest { session_id: action.session_id().into(), ..model.clone() })
                    .await
                {
                    Err(error) if !is(&error, Reason::SessionExists) => Err(error),
                    created => Ok((self.run(action).await?, created.is_ok())),
                }
            }
            result => Ok((result?, false)),
        }
    }

    pub async fn create(&self, request: CreateSessionRequest) -> Answer<Session> {
        match self {
            #[cfg(feature = "mcp")]
            Self::Local(sessions) => Ok(sessions.create(request, None).await?),
            Self::Remote(remote) => Ok(remote.unary(request).await?.session.unwrap_or_default()),
        }
    }

    pub async fn list(&self, request: ListSessionsRequest) -> Answer<ListSessionsResponse> {
        match self {
            #[cfg(feature = "mcp")]
            Self::Local(sessions) => Ok(sessions.list(&request).await?),
            Self::Remote(remote) => remote.unary(request).await,
        }
    }

    /// Its settings, if it exists. Unlike GetSession, this does not count as using it.
    #[cfg(feature = "mcp")]
    pub async fn glance(&self, id: &str) -> Answer<Option<Session>> {
        if let Self::Local(sessions) = self {
            return Ok(sessions.glance(id).await?);
        }
        let mut listed =
            self.list(ListSessionsRequest { page_size: 1, page_token: id.into(), skip_idle: false }).await?.sessions;
        Ok(listed.pop().filter(|session| session.id == id))
    }
}

fn is(error: &ClientError, reason: Reason) -> bool {
    error.reason == reason.name()
}
