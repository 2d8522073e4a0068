//! Where in a cluster a session is, and taking one that has no owner.

use std::sync::Arc;

use super::registry::Sessions;
use crate::cluster::{Cluster, Peer};
use crate::error::{Error, Result};
use crate::session::pool::capacity::Reservation;
use crate::store::Claim;
use crate::timeline::RESTART_MARGIN;

pub enum Whereabouts {
    Nowhere,
    Unowned(Claim),
    At(Arc<Peer>),
    /// It is just arriving here or leaving, or its owner is. Ask again.
    Changing,
}

impl Sessions {
    /// Whether a call to it would be taken here. It takes no query.
    pub fn serves(&self, id: &str) -> bool {
        self.find(id).is_ok_and(|session| !session.closed.is_cancelled())
    }

    /// Finds a session that is not served here.
    pub async fn locate(&self, cluster: &Arc<Cluster>, id: &str) -> Result<Whereabouts> {
        let Some(record) = self.store.session(id).await? else { return Ok(Whereabouts::Nowhere) };
        Ok(match record.node.filter(|node| *node != cluster.node_id()) {
            Some(node) => cluster.peer(&node).await.map_or(Whereabouts::Changing, Whereabouts::At),
            None if cluster.is_held(&record.claim.life) => Whereabouts::Changing,
            None => Whereabouts::Unowned(record.claim),
        })
    }

    /// None if this node is full, or unfit for a session.
    pub fn reserve(&self) -> Option<Reservation<'_>> {
        (!self.is_draining() && self.warm_pool.health.is_good()).then(|| self.capacity.reserve())?
    }

    pub fn is_draining(&self) -> bool {
        self.draining.is_cancelled()
    }

    /// Takes it unless another call or node is quicker. Its pages come back with its first action.
    pub async fn adopt(self: &Arc<Self>, cluster: &Arc<Cluster>, claim: Claim) -> Result<()> {
        let Some(hold) = cluster.hold(&claim.life) else { return Ok(()) };
        let sessions = self.clone();
        // It has a task of its own, so that a caller who hangs up leaves no session half taken.
        let adopting = tokio::spawn(async move {
            let Some(record) = sessions.store.adopt(&claim, &hold.membership.id, RESTART_MARGIN).await? else {
                return Ok(());
            };
            let session = sessions.session_of(record, Some(sessions.capacity.old_quota_permit()));
            sessions.capacity.take_reserved().into_iter().for_each(|place| session.set_place(place));
            if sessions.register(session.clone(), Some(hold)).is_err() {
                return sessions.store.release(&session.claim).await;
            }
            tracing::info!(session = session.id, fence = session.claim.fence, "session adopted");
            Ok(())
        });
        adopting.await.map_err(|error| Error::internal(error.to_string()))?
    }
}
