//! What a session knows of its DevTools clients.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::Session;
use crate::error::{Error, Result};
use crate::limits;

/// The session is not suspended while one lives.
pub struct ClientPermit {
    _counted: Arc<()>,
}

impl Session {
    pub fn client_permit(&self) -> Result<ClientPermit> {
        let clients = self.clients.lock();
        if Arc::strong_count(&clients) > limits::DEVTOOLS_CLIENTS {
            return Err(Error::limit(format!("a session has at most {} DevTools clients", limits::DEVTOOLS_CLIENTS)));
        }
        let permit = ClientPermit { _counted: clients.clone() };
        drop(clients);
        self.wake_tabs_in_use();
        Ok(permit)
    }

    pub(super) fn has_clients(&self) -> bool {
        Arc::strong_count(&self.clients.lock()) > 1
    }

    /// The store keeps the time to the millisecond.
    pub fn was_created_at(&self, time: SystemTime) -> bool {
        self.created_at.duration_since(time).is_ok_and(|later| later < Duration::from_millis(1))
    }

    pub fn is_transient(&self) -> bool {
        self.state.lock().is_transient
    }

    pub fn make_transient(&self) {
        self.state.lock().is_transient = true;
    }
}
