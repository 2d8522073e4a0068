//! Keeps the node's lease, ends those that others have let expire, and reads who the nodes are.
//!
//! It has a thread and a connection to itself, so a lease is not lost merely because the daemon is busy.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};

use super::{Advertise, Cluster, Membership, Peer};
use crate::cluster_lease;
use crate::error::{Error, Reason, Result};
use crate::store::{Applicant, NodeRecord, Nodes};

/// By the database's clock, from when a renewal reaches it.
pub const LEASE: Duration = Duration::from_secs(10);
/// By the node's own clock, from before it sent the renewal. The difference is its time to stop.
const ACTING_TIME: Duration = Duration::from_secs(8);
const BEAT: Duration = Duration::from_secs(1);
const SHORTEST_BEAT: Duration = Duration::from_millis(50);
/// Leaves time for a second try on a new connection.
const BEAT_TIMEOUT: Duration = Duration::from_secs(5);
/// When PostgreSQL comes back, every lease may have expired. The others get this long to renew theirs.
const GRACE: Duration = Duration::from_secs(3);
/// A node that has not renewed for this long may be frozen, and would swallow what it is sent.
const LATE: Duration = Duration::from_secs(3);

struct Heartbeat {
    cluster: Arc<Cluster>,
    nodes: Nodes,
    /// The first and the last of an unbroken run of renewals.
    in_touch: Option<(Duration, Duration)>,
}

/// Returns once the node has its first lease.
pub async fn start(cluster: Arc<Cluster>) -> Result<()> {
    let (report, joined) = oneshot::channel();
    let failed = |error| Error::internal(format!("cannot start the lease's thread: {error}"));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let living = async move {
        let _left = cluster.left.clone().drop_guard();
        let mut heartbeat = Heartbeat { nodes: cluster.config.store.nodes(), cluster: cluster.clone(), in_touch: None };
        let joining = heartbeat.begin().await;
        if joining.is_err() {
            heartbeat.leave().await;
            return drop(report.send(joining));
        }
        let _ = report.send(joining);
        tokio::select! {
            () = cluster.leaving.cancelled() => {}
            () = heartbeat.keep() => unreachable!("it never ends"),
            () = stop_when_it_lapses() => unreachable!("it never ends"),
        }
        heartbeat.leave().await;
    };
    std::thread::Builder::new().name("lease".into()).spawn(move || runtime.block_on(living)).map_err(failed)?;
    joined.await.unwrap_or_else(|_| Err(Error::internal("the lease's thread has ended")))
}

async fn stop_when_it_lapses() {
    loop {
        cluster_lease::until_held().await;
        while cluster_lease::is_held() {
            sleep(SHORTEST_BEAT * 2).await;
        }
        tracing::warn!("the lease has run out: this node ends its Chromes, and refuses calls until it has one again");
        cluster_lease::end();
    }
}

impl Heartbeat {
    async fn begin(&mut self) -> Result<()> {
        if let Some(dead) = self.cluster.config.store.slot.last_node() {
            self.nodes.end(&dead).await?;
        }
        self.check_neighbours().await?;
        self.join().await?;
        self.beat().await
    }

    async fn check_neighbours(&self) -> Result<()> {
        let own = &self.cluster.config.advertise;
        let mut last_silence = Duration::ZERO;
        loop {
            let mut living = self.nodes.list().await?;
            living.retain(|node| node.silence < LATE);
            let is_apart = |node: &&NodeRecord| {
                Advertise::parse(&node.address).is_ok_and(|other| other.is_loopback() != own.is_loopback())
            };
            if let Some(other) = living.iter().find(is_apart) {
                return Err(Error::invalid(format!(
                    "this node would advertise {own}, and another advertises {}. No other machine reaches a loopback \
                     address: check --listen and --advertise",
                    other.address
                )));
            }
            // It may have just died, and then it renews no more.
            let Some(twin) = living.iter().find(|node| node.address == own.to_string()) else { return Ok(()) };
            if twin.silence < std::mem::replace(&mut last_silence, twin.silence) {
                return Err(Error::invalid(format!("another node advertises {own}. Give each its own --advertise")));
            }
            sleep(BEAT / 4).await;
        }
    }

    async fn join(&self) -> Result<()> {
        let (cluster, id) = (&self.cluster, self.cluster.node_id());
        let address = cluster.config.advertise.to_string();
        let applicant = Applicant { id: &id, address: &address, pass: &cluster.pass, token: &cluster.config.token };
        self.nodes.join(&applicant, LEASE).await?;
        cluster.config.store.slot.note_node(&id);
        self.keep_pages_from(&id, &cluster.config.advertise);
        tracing::info!(node = id, address, "joined the cluster");
        Ok(())
    }

    /// Never ends.
    async fn keep(&mut self) {
        let mut has_failed = false;
        loop {
            let began = Instant::now();
            let silent = |_| Err(Error::new(Reason::StoreUnavailable, "PostgreSQL does not answer"));
            let beaten = timeout(BEAT_TIMEOUT, self.beat()).await.unwrap_or_else(silent);
            match (&beaten, std::mem::replace(&mut has_failed, beaten.is_err())) {
                (Err(error), false) => tracing::warn!("cannot renew the lease: {error}"),
                (Ok(()), true) => tracing::info!("the lease is renewed again"),
                _ => {}
            }
            sleep(SHORTEST_BEAT).await;
            let pause = if has_failed { BEAT / 4 } else { BEAT };
            let _ = tokio::time::timeout_at(began + pause, self.cluster.hurry.notified()).await;
        }
    }

    async fn beat(&mut self) -> Result<()> {
        let cluster = self.cluster.clone();
        // Before the renewal, so that a node which was away never serves by old tokens.
        let tokens_seen = self.nodes.look_at(&cluster.config.store.tokens).await?;
        let sent = loop {
            let sent = cluster_lease::now();
            if self.nodes.renew(&cluster.node_id(), LEASE, (cluster.config.room)(), tokens_seen).await? {
                break sent;
            }
            cluster_lease::end();
            let lost = std::mem::replace(&mut *cluster.membership.lock(), Membership::new());
            lost.lost.cancel();
            cluster.config.addresses.forget(&lost.id);
            tracing::warn!(node = lost.id, "the other nodes have ended this one's lease, and have its sessions");
            self.join().await?;
        };
        cluster.watchdog.extend(sent + ACTING_TIME);
        cluster_lease::extend(sent + ACTING_TIME);
        let since =
            self.in_touch.filter(|(_, last)| sent - *last < LATE).map_or(cluster_lease::now(), |(since, _)| since);
        self.in_touch = Some((since, sent));

        let mut nodes = self.nodes.list().await?;
        if sent >= since + GRACE && nodes.iter().any(|node| node.has_expired) {
            for address in self.nodes.end_expired().await? {
                tracing::warn!(address, "a node's lease has expired; its sessions go on elsewhere");
            }
            nodes = self.nodes.list().await?;
        }
        self.publish(nodes);
        Ok(())
    }

    fn publish(&self, mut nodes: Vec<NodeRecord>) {
        let (cluster, own_id) = (&self.cluster, self.cluster.node_id());
        nodes.retain(|node| node.id != own_id);
        let (known, gone): (Vec<_>, _) =
            cluster.peers().into_iter().partition(|peer| nodes.iter().any(|node| node.id == peer.id));
        for peer in gone {
            peer.give_up();
            cluster.config.addresses.forget(&peer.id);
        }
        let update = |node: NodeRecord| {
            let peer = known.iter().find(|peer| peer.id == node.id).cloned().or_else(|| {
                let address = Advertise::parse(&node.address).ok()?;
                self.keep_pages_from(&node.id, &address);
                Some(Arc::new(Peer::new(node.id, address, node.pass, cluster.authority.clone())))
            })?;
            peer.note(node.free_places, node.silence > LATE);
            Some(peer)
        };
        cluster.peers.send_replace(nodes.into_iter().filter_map(update).collect());
    }

    fn keep_pages_from(&self, id: &str, address: &Advertise) {
        let (addresses, id, address) = (self.cluster.config.addresses.clone(), id.to_owned(), address.clone());
        tokio::spawn(async move { addresses.note(id, address.resolve().await.unwrap_or_default()) });
    }

    async fn leave(&self) {
        cluster_lease::end();
        if let Err(error) = self.nodes.end(&self.cluster.node_id()).await {
            tracing::warn!("the lease is left to run out: {error}");
        }
        self.nodes.close().await;
    }
}
