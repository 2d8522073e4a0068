//! What Chrome's events have told of one browser context.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use tokio::time::Instant;

use crate::api::proto;
use crate::checkpoint::Items;
use crate::chrome::Link;
use crate::notices::Notices;
use crate::page::events::flood::Flood;
use crate::page::events::targets::Attached;
use crate::page::network::logs::Logs;
use crate::page::network::requests::Request;
use crate::page::storage::seeds::Seed;
use crate::page::storage::tracking::Unsaved;
use crate::page::watch::overlay::Overlay;
use crate::page::watch::screencast::FrameSink;
use crate::page::{Point, Settings, Watchers};
use crate::perf::{Measurement, Traffic};
use crate::secrets::Redactor;

/// How many of each kind of event a receipt lists.
const LISTED: usize = 10;

/// Orders events against the start of an action.
pub type Tick = u64;

#[derive(Default)]
pub struct State {
    pub settings: Arc<Settings>,
    pub tabs: BTreeMap<u32, TabState>,
    pub active: u32,
    pub last_tab: u32,
    pub last_ref: u32,
    pub clock: Tick,
    pub record: ActionRecord,
    /// The running action's answer to dialogs: whether to accept, and a prompt's text.
    pub dialog_answer: (Option<bool>, Option<String>),
    pub downloads: Vec<proto::Download>,
    /// The ids of those that passed the limit on their bytes.
    pub oversize_downloads: HashSet<String>,
    pub flood: Flood,
    /// The latest requests that were given credentials. Asked again, they were wrong.
    pub authenticated: VecDeque<String>,
    pub logs: Logs,
    pub overlay: Overlay,
    /// What came with the last read of the title, if the action asked for it.
    pub measured: Option<Measurement>,
    pub watchers: Arc<Watchers>,
    pub screencast: Option<FrameSink>,
    pub unsaved: Unsaved,
    /// While a hidden_tab tab is being opened: the new tabs that might be it.
    pub parked_tabs: Option<Vec<Attached>>,
    /// What has been typed into password fields, newest first.
    pub passwords: Vec<String>,
    pub redactor: Option<Arc<Redactor>>,
    /// For the next reply.
    pub notices: Notices,
}

pub struct TabState {
    pub link: Link,
    /// The links to its frames in other processes, and to a service worker whose requests are intercepted.
    pub remote_links: Vec<Link>,
    pub opener: u32,
    /// The id of the main frame, which is also the target's.
    pub main: String,
    pub frames: HashMap<String, FrameState>,
    pub requests: HashMap<String, Request>,
    pub traffic: Traffic,
    pub title: String,
    pub pointer: Point,
    /// The present document has seen the pointer get there.
    pub pointer_is_known: bool,
    /// Rises whenever a search might give another result.
    pub revision: u64,
    /// It has been opened for a page that has not come yet, so there is nothing of it to bring back.
    pub is_opening: bool,
    /// The URL of the saved tab that it stands for, until a page has come. There may be no other copy.
    pub revived_url: Option<String>,
    pub crashed: bool,
    /// Its last crash was our doing.
    pub took_too_much_memory: bool,
    /// Its page has a worker or a socket, which may bring news at any time without a request.
    pub has_side_channel: bool,
    /// By origin, as last read and as Chrome has told since.
    pub session_storage: BTreeMap<String, Items>,
    pub session_writes: u64,
    /// By origin.
    pub session_seeds: HashMap<String, Seed>,
}

#[derive(Default)]
pub struct FrameState {
    pub parent: Option<String>,
    pub url: String,
    pub http_status: u32,
    /// Chrome shows a page of its own, because the real one did not load.
    pub is_error_page: bool,
    pub loader: String,
    pub progress: Progress,
    pub committed_at: Tick,
    /// The page has asked to navigate, and the browser has not yet begun.
    pub requested: bool,
    pub started: Option<Started>,
    /// When the latest navigation that an action should wait for began.
    pub awaited_at: Tick,
    pub ended: Option<(Tick, proto::Navigation)>,
    pub main_world: Option<World>,
    pub callers_world: Option<World>,
    pub isolated: Option<Isolated>,
    /// Since when it has left a call unanswered.
    pub silent_since: Option<Instant>,
    /// It was too busy for the running action's latest try.
    pub was_passed_over: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Progress {
    Committed,
    DomReady,
    #[default]
    Loaded,
}

/// A navigation that has not yet committed. Meanwhile Chrome holds back commands to a main frame.
pub struct Started {
    pub loader: String,
    pub url: String,
    pub same_document: bool,
    pub at: (Tick, Instant),
    pub http_status: u32,
    pub failure: String,
}

/// A JavaScript world of one document.
#[derive(Clone)]
pub struct World {
    pub link: Link,
    pub id: String,
    /// Unique only within its process, but some commands take nothing else.
    pub number: i64,
}

/// Our own world, and what we have put into it.
pub struct Isolated {
    pub world: World,
    pub has_library: bool,
    pub has_overlay: bool,
    /// What it has told unasked of its latest input, as JSON.
    pub own_report: Option<String>,
    /// Handles to the document, by the id of the world that each is in.
    pub documents: HashMap<String, String>,
    /// The child frames whose elements it knows.
    pub known_children: Vec<String>,
    /// The nodes that it knows the page to listen to, as DevTools numbers them.
    pub known_listeners: HashSet<i64>,
    pub ref_of_node: HashMap<u32, u32>,
    pub node_of_ref: HashMap<u32, u32>,
}

/// What has happened since the running action began, or else since the last one ended.
#[derive(Default)]
pub struct ActionRecord {
    pub since: Tick,
    pub acting_frame: Option<String>,
    /// Whether the guard saw the input reach its element.
    pub hit: Option<bool>,
    /// A try's answer as JSON, sent before the page hears of its change.
    pub advance_answer: Option<String>,
    pub dialogs: Vec<proto::Dialog>,
    pub downloads: Vec<String>,
    pub expects_download: bool,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<proto::FailedRequest>,
    /// The ids and URLs of the WebSockets begun behind a SOCKS proxy.
    pub sockets: Vec<(String, String)>,
    pub requests_begun: usize,
    pub tabs_announced: usize,
    pub tabs_opened: usize,
    pub new_tab: Option<u32>,
    pub new_tab_navigates: bool,
    pub file_chooser: Option<FileChooser>,
    pub drag_data: Option<serde_json::Value>,
    /// The page's DOM or its controls reacted.
    pub reacted: bool,
    pub revision_before: Option<u64>,
    pub dom_changes: u32,
    /// The main frame's title has been read since it last could have changed.
    pub title_is_fresh: bool,
    /// The last read of the title is to measure the page too.
    pub measures: bool,
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub struct FileChooser {
    pub frame: String,
    pub node: Option<i64>,
}

impl State {
    pub fn tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    /// The tab that a DevTools session belongs to.
    pub fn tab_of_session(&self, session: &str) -> Option<(u32, Link)> {
        self.tabs.iter().find_map(|(id, tab)| Some((*id, tab.links().find(|link| link.session() == session)?.clone())))
    }

    pub fn remove_tab(&mut self, id: u32) {
        let Some(closed) = self.tabs.remove(&id) else { return };
        self.unsaved.anything = true;
        // Chrome may have told of their changes through this very tab.
        self.unsaved.quiet_databases.clear();
        if self.active == id {
            let newest = self.tabs.keys().next_back().copied().unwrap_or_default();
            self.active = if self.tabs.contains_key(&closed.opener) { closed.opener } else { newest };
        }
    }

    pub fn describe_tab(&self, id: u32) -> Option<proto::Tab> {
        let tab = self.tabs.get(&id)?;
        let (url, title) = (tab.main_frame().url.clone(), tab.title.clone());
        Some(proto::Tab { tab_id: id, url, title, active: id == self.active, opener_tab_id: tab.opener })
    }
}

impl TabState {
    pub fn new(link: Link, main: String, opener: u32) -> Self {
        Self {
            link,
            remote_links: Vec::new(),
            opener,
            frames: HashMap::from([(main.clone(), FrameState { url: "about:blank".into(), ..FrameState::default() })]),
            main,
            requests: HashMap::new(),
            traffic: Traffic::default(),
            title: String::new(),
            pointer: Point::default(),
            pointer_is_known: false,
            revision: 0,
            is_opening: false,
            revived_url: None,
            crashed: false,
            took_too_much_memory: false,
            has_side_channel: false,
            session_storage: BTreeMap::new(),
            session_writes: 0,
            session_seeds: HashMap::new(),
        }
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::once(&self.link).chain(&self.remote_links)
    }

    pub fn main_frame(&self) -> &FrameState {
        &self.frames[&self.main]
    }

    pub fn main_frame_mut(&mut self) -> &mut FrameState {
        self.frames.get_mut(&self.main).expect("the main frame is never removed")
    }

    /// A frame and its ancestors, innermost first.
    pub fn lineage<'a>(&'a self, frame: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(frame), |frame| self.frames.get(*frame)?.parent.as_deref())
    }

    pub fn remove_frames_inside(&mut self, outer: &str) {
        let inside = |frame: &&String| self.lineage(frame).skip(1).any(|ancestor| ancestor == outer);
        for frame in self.frames.keys().filter(inside).cloned().collect::<Vec<_>>() {
            self.frames.remove(&frame);
        }
    }

    /// Forgets the worlds that fail the test.
    pub fn retain_worlds(&mut self, keep: impl Fn(&World) -> bool) {
        for frame in self.frames.values_mut() {
            frame.main_world.take_if(|world| !keep(world));
            frame.callers_world.take_if(|world| !keep(world));
            if frame.isolated.take_if(|isolated| !keep(&isolated.world)).is_some() {
                frame.silent_since = None;
            }
        }
        self.revision += 1;
    }
}

impl FrameState {
    pub fn is_leaving(&self) -> bool {
        self.started.as_ref().is_some_and(|started| !started.same_document)
    }

    /// Ends a navigation from which no page came.
    pub fn abort_navigation(&mut self, now: Tick, failure: &str) {
        self.requested = false;
        if let Some(Started { url, http_status, failure: cause, .. }) = self.started.take() {
            // A request's own failure says more than the end of the load.
            let failure = if cause.is_empty() { failure } else { &cause };
            self.ended =
                Some((now, proto::Navigation { url, http_status, failure: failure.into(), ..Default::default() }));
        }
    }
}

/// Adds to a list for a receipt, unless it is full.
pub fn list<T>(list: &mut Vec<T>, item: T) {
    if list.len() < LISTED {
        list.push(item);
    }
}
