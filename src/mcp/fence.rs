//! Keeps a model within the `allowed_hosts` of its bridge or its own session, whichever session it makes or names.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::api::proto::{CreateSessionRequest, ListSessionsRequest};
use crate::client::ClientError;
use crate::daemon::Daemon;
use crate::egress::AllowedHosts;
use crate::error::{Error, Reason};
use crate::words::quote;

/// The hosts of the model's own session as last seen, so that closing it sheds nothing.
#[derive(Clone, Default)]
pub struct Fence(pub Arc<Mutex<AllowedHosts>>);

impl Fence {
    /// Refuses a session that reaches further than the model may. Gives the settings for making it on first use.
    pub async fn enter(
        &self,
        daemon: &Daemon,
        own: &CreateSessionRequest,
        session_id: &str,
    ) -> Result<CreateSessionRequest, ClientError> {
        let hosts = self.hosts(daemon, own).await?;
        if !hosts.is_empty() && hosts_of(daemon, session_id).await?.is_some_and(|found| !hosts.includes(&found)) {
            return Err(beyond(&hosts, &format!("the session {} reaches further", quote(session_id))));
        }
        Ok(CreateSessionRequest { allowed_hosts: hosts.written(), ..own.clone() })
    }

    /// A model may ask for fewer hosts, and never for more.
    pub async fn narrow(
        &self,
        daemon: &Daemon,
        own: &CreateSessionRequest,
        request: &mut CreateSessionRequest,
    ) -> Result<(), ClientError> {
        let hosts = self.hosts(daemon, own).await?;
        if request.allowed_hosts.is_empty() {
            request.allowed_hosts = hosts.written();
        }
        if !hosts.includes(&AllowedHosts::parse(&request.allowed_hosts)?) {
            return Err(beyond(&hosts, "allowed_hosts asks for more"));
        }
        if !hosts.is_empty() && request.proxy.is_some() {
            return Err(beyond(&hosts, "a proxy could lead anywhere"));
        }
        Ok(())
    }

    async fn hosts(&self, daemon: &Daemon, own: &CreateSessionRequest) -> Result<AllowedHosts, ClientError> {
        if !own.allowed_hosts.is_empty() {
            return Ok(AllowedHosts::parse(&own.allowed_hosts)?);
        }
        if let Some(hosts) = hosts_of(daemon, &own.session_id).await? {
            *self.0.lock() = hosts;
        }
        Ok(self.0.lock().clone())
    }
}

/// By a list, which unlike GetSession does not count as using the session.
async fn hosts_of(daemon: &Daemon, id: &str) -> Result<Option<AllowedHosts>, ClientError> {
    let listed = daemon.list(ListSessionsRequest { page_size: 1, page_token: id.into() }).await?.sessions;
    let session = listed.iter().find(|session| session.id == id);
    Ok(session.map(|session| AllowedHosts::parse(&session.allowed_hosts)).transpose()?)
}

fn beyond(hosts: &AllowedHosts, problem: &str) -> ClientError {
    let message = format!("this browser is kept to the allowed_hosts {}, and {problem}", hosts.written().join(", "));
    Error::new(Reason::HostNotAllowed, message).into()
}
