//! Remembers a session's `allowed_hosts` under its id until someone closes it. Many faces make a missing session on
//! first use, and an expiry must not lift the rule.

use crate::api::proto::CreateSessionRequest;
use crate::error::Result;
use crate::store::Store;

fn note_name(id: &str) -> String {
    format!("hosts of session {id}")
}

/// Gives a request without hosts those of an expired session of its id. True if there were any.
pub async fn inherit(store: &Store, request: &mut CreateSessionRequest) -> Result<bool> {
    if request.session_id.is_empty() || !request.allowed_hosts.is_empty() {
        return Ok(false);
    }
    request.allowed_hosts = store.note(&note_name(&request.session_id)).await?.lines().map(String::from).collect();
    Ok(!request.allowed_hosts.is_empty())
}

/// With no hosts, it forgets.
pub async fn remember(store: &Store, id: &str, hosts: &[String]) -> Result<()> {
    store.set_note(&note_name(id), &hosts.join("\n")).await
}
