//! This daemon as one node of several. PostgreSQL decides who is a node and who owns what; nothing here does.

mod advertise;
mod heartbeat;
mod peer;
pub mod watchdog;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

pub use advertise::Advertise;
pub use heartbeat::LEASE;
use parking_lot::Mutex;
pub use peer::{LOAD_PATH, PASS_HEADER, Peer, SESSIONS_PATH, Undelivered};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use self::watchdog::Watchdog;
use crate::egress::NodeAddresses;
use crate::error::{Error, Result};
use crate::store::{Store, Tokens};
use crate::tls;

const SWEEP_PAUSE: Duration = Duration::from_secs(1);
/// One sweep in this many also looks for strays, which are rare.
const STRAY_SWEEPS: u64 = 10;
const REFRESH_TIMEOUT: Duration = Duration::from_secs(1);
const LEAVE_TIMEOUT: Duration = Duration::from_secs(3);
const REMEMBERED_OWNERS: usize = 50_000;
/// A count of free places is up to two seconds old, so a few nodes that had none are asked too.
const LONG_SHOTS: usize = 2;

pub struct ClusterConfig {
    pub advertise: Advertise,
    pub store: Store,
    /// BROWSERD_TOKEN, or empty.
    pub token: String,
    /// Where it notes the nodes that pages must not reach.
    pub addresses: NodeAddresses,
    /// How many more sessions this node would take; None once it is stopping.
    pub room: Box<dyn Fn() -> Option<usize> + Send + Sync>,
}

pub struct Cluster {
    config: ClusterConfig,
    /// Only those who can read the store know it.
    pass: String,
    /// BROWSERD_TLS_CA.
    authority: Option<Arc<str>>,
    watchdog: Watchdog,
    membership: Mutex<Membership>,
    /// The other nodes.
    peers: watch::Sender<Vec<Arc<Peer>>>,
    hurry: Notify,
    /// The lives of the sessions that this node is making, has, or is letting go.
    held: Mutex<HashSet<String>>,
    /// By tenant and session id. A wrong one costs one refused hop.
    owners: Mutex<HashMap<(String, String), Weak<Peer>>>,
    leaving: CancellationToken,
    left: CancellationToken,
}

/// One lease, from joining until the store has it no more.
#[derive(Clone)]
pub struct Membership {
    pub id: String,
    pub lost: CancellationToken,
}

/// While it lasts, nothing else on this node adopts or releases the session.
pub struct Hold {
    cluster: Arc<Cluster>,
    life: String,
    pub membership: Membership,
}

impl Cluster {
    pub async fn join(config: ClusterConfig) -> Result<Arc<Self>> {
        let cluster = Arc::new(Self {
            config,
            pass: random_name(),
            authority: tls::chosen_authority()?.map(Into::into),
            watchdog: Watchdog::start()
                .map_err(|error| Error::internal(format!("cannot start the watchdog: {error}")))?,
            membership: Mutex::new(Membership::new()),
            peers: Default::default(),
            hurry: Notify::new(),
            held: Mutex::default(),
            owners: Mutex::default(),
            leaving: CancellationToken::new(),
            left: CancellationToken::new(),
        });
        heartbeat::start(cluster.clone()).await?;
        tokio::spawn(cluster.leaving.clone().run_until_cancelled_owned(cluster.clone().sweep()));
        Ok(cluster)
    }

    /// Asks for itself, as another node would. It must be serving.
    pub async fn check_address(&self) -> Result<()> {
        let advertise = &self.config.advertise;
        let itself = Peer::new(self.node_id(), advertise.clone(), self.pass.clone(), self.authority.clone());
        itself.ask(LOAD_PATH, &[("tenant", "")], heartbeat::LEASE).await.map(drop).map_err(|cause| {
            Error::invalid(format!(
                "--advertise {advertise} does not lead to this daemon: {cause}. It must be this node's own address, \
                 and not that of a load balancer{}",
                if advertise.scheme() == "https" { ". BROWSERD_TLS_CA names a certificate to trust" } else { "" }
            ))
        })
    }

    /// Only once it has no sessions and serves no more.
    pub async fn leave(&self) {
        self.leaving.cancel();
        let _ = timeout(LEAVE_TIMEOUT, self.left.cancelled()).await;
    }

    pub fn node_id(&self) -> String {
        self.membership.lock().id.clone()
    }

    pub fn watchdog_pid(&self) -> u32 {
        self.watchdog.pid
    }

    pub fn is_own_pass(&self, given: &str) -> bool {
        Tokens::digest(given) == Tokens::digest(&self.pass)
    }

    /// None if it is held already.
    pub fn hold(self: &Arc<Self>, life: &str) -> Option<Hold> {
        let is_new = self.held.lock().insert(life.into());
        is_new.then(|| Hold { cluster: self.clone(), life: life.into(), membership: self.membership.lock().clone() })
    }

    pub fn is_held(&self, life: &str) -> bool {
        self.held.lock().contains(life)
    }

    pub fn peers(&self) -> Vec<Arc<Peer>> {
        self.peers.borrow().clone()
    }

    /// Looks again for one that may have joined since the last look.
    pub async fn peer(&self, id: &str) -> Option<Arc<Peer>> {
        let known = || self.peers.borrow().iter().find(|peer| peer.id == id).cloned();
        if known().is_none() {
            self.refresh().await;
        }
        known()
    }

    /// Those to offer a session to, the one with the most room first.
    pub fn roomiest(&self) -> Vec<Arc<Peer>> {
        let mut peers: Vec<_> = self.peers().into_iter().filter_map(|peer| Some((peer.room()?, peer))).collect();
        fastrand::shuffle(&mut peers);
        peers.sort_by_key(|(room, _)| std::cmp::Reverse(*room));
        peers.truncate(peers.partition_point(|(room, _)| *room > 0) + LONG_SHOTS);
        peers.into_iter().map(|(_, peer)| peer).collect()
    }

    /// Has the next renewal, which also reads the nodes, come now.
    pub fn hurry(&self) {
        self.hurry.notify_one();
    }

    pub async fn refresh(&self) {
        let mut peers = self.peers.subscribe();
        self.hurry();
        let _ = timeout(REFRESH_TIMEOUT, peers.changed()).await;
    }

    /// Where the session was last found, which spares a forwarded call its query.
    pub fn last_owner(&self, tenant: &str, id: &str) -> Option<Arc<Peer>> {
        self.owners.lock().get(&(tenant.into(), id.into()))?.upgrade().filter(|peer| peer.room().is_some())
    }

    pub fn note_owner(&self, tenant: &str, id: &str, owner: Option<&Arc<Peer>>) {
        let (mut owners, key) = (self.owners.lock(), (tenant.into(), id.into()));
        if owners.len() >= REMEMBERED_OWNERS {
            owners.clear();
        }
        match owner {
            Some(owner) => owners.insert(key, Arc::downgrade(owner)),
            None => owners.remove(&key),
        };
    }

    /// Never ends. Failures are the heartbeat's to report.
    async fn sweep(self: Arc<Self>) {
        for round in 1.. {
            sleep(SWEEP_PAUSE).await;
            let _ = self.config.store.delete_expired_without_owner().await;
            if round % STRAY_SWEEPS == 0 {
                let _ = self.release_strays().await;
            }
        }
    }

    /// A write whose answer was lost can leave a session in this node's name that the node does not have.
    async fn release_strays(self: &Arc<Self>) -> Result<()> {
        for claim in self.config.store.claims_of(&self.node_id()).await? {
            if let Some(_hold) = self.hold(&claim.life) {
                self.config.store.release(&claim).await?;
            }
        }
        Ok(())
    }
}

impl Membership {
    fn new() -> Self {
        Self { id: random_name(), lost: CancellationToken::new() }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.cluster.held.lock().remove(&self.life);
    }
}

fn random_name() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
