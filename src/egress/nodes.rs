//! Where the nodes of a cluster listen, which no page may reach.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;

use super::networks::unwrapped;
use super::rules::is_this_machine;

/// By node. Clones share them.
#[derive(Clone, Default)]
pub struct NodeAddresses(Arc<Mutex<HashMap<String, Vec<SocketAddr>>>>);

impl NodeAddresses {
    pub fn note(&self, node: String, addresses: Vec<SocketAddr>) {
        self.0.lock().insert(node, addresses);
    }

    pub fn forget(&self, node: &str) {
        self.0.lock().remove(node);
    }

    /// A node on this machine may listen on all of its addresses.
    pub(super) fn include(&self, address: SocketAddr) -> bool {
        let (nodes, wanted) = (self.0.lock(), unwrapped(address.ip()));
        let mut at_that_port = nodes.values().flatten().filter(|node| node.port() == address.port());
        at_that_port
            .any(|node| unwrapped(node.ip()) == wanted || (is_this_machine(wanted) && is_this_machine(node.ip())))
    }
}

impl PartialEq for NodeAddresses {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
