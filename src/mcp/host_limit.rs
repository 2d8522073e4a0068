//! Keeps a model within the `allowed_hosts` of its bridge or its own session, whichever session it makes or names.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::api::from_json::DEFAULT_SESSION;
use crate::api::proto::CreateSessionRequest;
use crate::client::ClientError;
use crate::daemon::Daemon;
use crate::egress::AllowedHosts;
use crate::error::{Error, Reason};
use crate::session::Sessions;
use crate::store::Store;
use crate::words::quote;

const NOTE: &str = "mcp_hosts";

/// The hosts of the model's own session as last seen, so that closing it sheds nothing.
#[derive(Clone, Default)]
pub struct HostLimit {
    /// None until this process has seen the session.
    seen: Arc<Mutex<Option<AllowedHosts>>>,
    /// Another node, or the daemon before its restart, may have been the last to see it.
    store: Option<Arc<Store>>,
    /// The name under which the store has them.
    note: String,
}

impl HostLimit {
    /// The one that a tenant's calls over HTTP share, if they have the same session of their own.
    pub fn of(sessions: &Sessions, session_id: &str) -> Self {
        let (seen, note) = match session_id {
            DEFAULT_SESSION => (sessions.mcp_hosts.clone(), NOTE.into()),
            _ => (Arc::default(), format!("{NOTE} in {}", quote(session_id))),
        };
        Self { seen, note, store: Some(sessions.store()) }
    }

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
        let Some(hosts) = hosts_of(daemon, &own.session_id).await? else {
            let Some(store) = &self.store else { return Ok(self.seen.lock().clone().unwrap_or_default()) };
            *self.seen.lock() = None;
            return Ok(AllowedHosts::parse(
                &store.note(&self.note).await?.lines().map(String::from).collect::<Vec<_>>(),
            )?);
        };
        let is_new = self.seen.lock().as_ref() != Some(&hosts);
        if let Some(store) = self.store.as_ref().filter(|_| is_new) {
            let written = hosts.written().join("\n");
            if store.note(&self.note).await? != written {
                store.set_note(&self.note, &written).await?;
            }
        }
        *self.seen.lock() = Some(hosts.clone());
        Ok(hosts)
    }
}

async fn hosts_of(daemon: &Daemon, id: &str) -> Result<Option<AllowedHosts>, ClientError> {
    let session = daemon.glance(id).await?;
    Ok(session.map(|session| AllowedHosts::parse(&session.allowed_hosts)).transpose()?)
}

fn beyond(hosts: &AllowedHosts, problem: &str) -> ClientError {
    let message = format!("this browser is kept to the allowed_hosts {}, and {problem}", hosts.written().join(", "));
    Error::new(Reason::HostNotAllowed, message).into()
}
