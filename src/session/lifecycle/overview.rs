//! The list of sessions, the pool's load and a session's tabs. None waits in a queue or counts as use.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use futures_util::future::join_all;
use prost::Message;
use serde::{Deserialize, Serialize};

use super::registry::Sessions;
use crate::actions::Page;
use crate::api::proto::{self, Download, HeldRequest, ListSessionsRequest, ListSessionsResponse, Tab};
use crate::cluster::{Cluster, LOAD_PATH, SESSIONS_PATH};
use crate::error::Result;
use crate::page::navigation::title;
use crate::page::network::{downloads, held};
use crate::session::handle::Status;
use crate::store::SessionRecord;

/// A node that takes longer counts as gone, and its sessions as suspended.
const PEER_TIMEOUT: Duration = Duration::from_secs(2);

/// Nodes of different versions read each other's.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Load {
    version: String,
    /// How many nodes have answered.
    nodes: usize,
    pub max_sessions: usize,
    /// It counts the places of all tenants. The other counts are this tenant's.
    pub places_used: usize,
    #[serde(skip)]
    pub waiting_sessions: usize,
    pub ready: usize,
    pub busy: usize,
    pub suspended: usize,
    pub warm: usize,
    pub waiting_calls: usize,
    /// The Chromes that have a session.
    browsers: usize,
    /// Why no session can be made; empty if one can.
    problem: String,
}

impl Sessions {
    pub async fn list(&self, request: &ListSessionsRequest) -> Result<ListSessionsResponse> {
        // The token is an id rather than an offset, so that sessions coming and going skip none.
        let (first, size) = (&request.page_token, Page::new(request.page_size, "", 1000)?.size);
        let mut sessions = match &self.cluster {
            Some(cluster) => self.list_all_nodes(cluster, first, size + 1, request.skip_idle).await?,
            None => {
                self.own_from(first, size + 1, request.skip_idle).iter().map(|session| session.describe()).collect()
            }
        };
        let next_page_token = sessions.get(size).map(|session| session.id.clone()).unwrap_or_default();
        sessions.truncate(size);
        Ok(ListSessionsResponse { sessions, next_page_token })
    }

    /// This node's sessions, for another that makes a list.
    pub fn list_own(&self, first: &str, last: &str, skip_idle: bool) -> ListSessionsResponse {
        let own = self.own_from(first, usize::MAX, skip_idle).into_iter().take_while(|session| *session.id <= *last);
        ListSessionsResponse { sessions: own.map(|session| session.describe()).collect(), ..Default::default() }
    }

    /// Of a session that another node has, it tells only the settings.
    #[cfg(feature = "mcp")]
    pub async fn glance(&self, id: &str) -> Result<Option<proto::Session>> {
        match self.get(id) {
            None if self.cluster.is_some() => Ok(self.store.session(id).await?.map(|record| self.describe(record))),
            own => Ok(own.map(|session| session.describe())),
        }
    }

    /// The store says which sessions there are, and their owners how they are.
    async fn list_all_nodes(
        &self,
        cluster: &Cluster,
        first: &str,
        count: usize,
        skip_idle: bool,
    ) -> Result<Vec<proto::Session>> {
        let records = self.store.sessions_from(first, count, skip_idle).await?;
        let (Some(first), Some(last)) = (records.first(), records.last()) else { return Ok(Vec::new()) };
        let (own_id, skips) = (cluster.node_id(), skip_idle.to_string());
        let query = [("tenant", self.store.tenant()), ("first", &first.id), ("last", &last.id), ("skip_idle", &skips)];
        let owners: BTreeSet<_> = records.iter().filter_map(|record| record.node.clone()).collect();
        let (own_id, query) = (&own_id, &query);
        let ask = |owner: String| async move {
            if owner == *own_id {
                return Some(self.list_own(&first.id, &last.id, skip_idle));
            }
            let answer = cluster.peer(&owner).await?.ask(SESSIONS_PATH, query, PEER_TIMEOUT).await;
            ListSessionsResponse::decode(answer.ok()?).ok()
        };
        let answers = join_all(owners.into_iter().map(ask)).await.into_iter().flatten();
        let mut told: HashMap<_, _> =
            answers.flat_map(|answer| answer.sessions).map(|session| (session.id.clone(), session)).collect();
        Ok(records.into_iter().map(|record| told.remove(&record.id).unwrap_or_else(|| self.describe(record))).collect())
    }

    fn describe(&self, record: SessionRecord) -> proto::Session {
        self.session_of(record, None).describe()
    }

    /// The load of all nodes together.
    pub async fn load(&self) -> Result<Load> {
        let mut load = self.own_load();
        let Some(cluster) = &self.cluster else { return Ok(load) };
        let (peers, query) = (cluster.peers(), [("tenant", self.store.tenant())]);
        let asking: Vec<_> = peers.iter().map(|peer| peer.ask(LOAD_PATH, &query, PEER_TIMEOUT)).collect();
        for answer in join_all(asking).await.into_iter().flatten() {
            serde_json::from_slice(&answer).into_iter().for_each(|theirs| load.add(theirs));
        }
        load.suspended = self.store.count_sessions().await?.saturating_sub(load.ready + load.busy);
        Ok(load)
    }

    pub fn own_load(&self) -> Load {
        let sessions = self.own();
        let count = |status| sessions.iter().filter(|session| session.status() == status).count();
        let browsers: HashSet<_> =
            sessions.iter().filter_map(|session| Some(session.living_context()?.browser().1)).collect();
        Load {
            waiting_sessions: self.capacity.waiting(),
            waiting_calls: sessions.iter().map(|session| session.waiting_calls()).sum(),
            ready: count(Status::Ready),
            busy: count(Status::Busy),
            suspended: count(Status::Suspended),
            warm: self.warm_pool.warm_count(),
            browsers: browsers.len(),
            ..self.pool_load()
        }
    }

    /// What is the same for all tenants.
    pub fn pool_load(&self) -> Load {
        Load {
            version: env!("CARGO_PKG_VERSION").into(),
            nodes: 1,
            max_sessions: self.capacity.total,
            places_used: self.capacity.used(),
            problem: self.warm_pool.health.problem().map(|error| error.to_string()).unwrap_or_default(),
            ..Load::default()
        }
    }

    /// It is empty while the session is suspended.
    pub async fn page_overview(&self, id: &str) -> Result<PageOverview> {
        let Some(context) = self.find(id)?.living_context() else { return Ok(PageOverview::default()) };
        let mut overview = PageOverview {
            tabs: title::tabs_with_fresh_titles(&context).await,
            failure: context.find_tab(0).and_then(|tab| tab.load_failure()).unwrap_or_default(),
            held_requests: held::list(&context),
            downloads: downloads::list(&context),
        };
        if let Some(redactor) = context.profile().redactor() {
            let tabs = overview.tabs.iter_mut().flat_map(|tab| [&mut tab.url, &mut tab.title]);
            let downloads = overview.downloads.iter_mut().flat_map(|download| [&mut download.url, &mut download.name]);
            let held = overview.held_requests.iter_mut().map(|held| &mut held.url);
            tabs.chain(downloads).chain(held).for_each(|text| redactor.redact(text));
        }
        Ok(overview)
    }
}

/// What the dashboard shows around a session's picture.
#[derive(Default)]
pub struct PageOverview {
    pub tabs: Vec<Tab>,
    /// Why the active tab shows no page.
    pub failure: String,
    pub held_requests: Vec<HeldRequest>,
    pub downloads: Vec<Download>,
}

impl Load {
    fn add(&mut self, other: Self) {
        self.nodes += other.nodes;
        self.max_sessions += other.max_sessions;
        self.places_used += other.places_used;
        self.ready += other.ready;
        self.busy += other.busy;
        self.warm += other.warm;
        self.waiting_calls += other.waiting_calls;
        self.browsers += other.browsers;
        if other.problem.is_empty() {
            self.problem.clear();
        }
    }
}
