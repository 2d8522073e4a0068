//! What Chrome's events have told of one frame: its navigations, and the JavaScript worlds of its document.

use tokio::time::Instant;

use super::{Features, Tick};
use crate::api::proto::Navigation;
use crate::chrome::Link;
use crate::chrome::protocol::runtime::Evaluate;

#[derive(Default)]
pub struct FrameState {
    /// What its document came from, and at which URL.
    source: (Source, String),
    parent: Option<String>,
    url: String,
    http_status: u32,
    is_error_page: bool,
    loader: String,
    progress: Progress,
    committed_at: Tick,
    is_requested: bool,
    started: Option<Started>,
    awaited_at: Tick,
    ended: Option<(Tick, Navigation)>,
    main_world: Option<World>,
    callers_world: Option<World>,
    isolated: Option<Isolated>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Progress {
    Committed,
    DomReady,
    #[default]
    Loaded,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Source {
    #[default]
    Url,
    Post,
    SetContent,
}

/// A navigation that has not yet committed. Meanwhile Chrome holds back commands to a main frame.
pub struct Started {
    pub loader: String,
    pub url: String,
    pub tick: Tick,
    pub time: Instant,
    pub http_status: u32,
    source: Source,
    same_document: bool,
    failure: String,
}

/// A new document, as Chrome announces it.
pub struct Commit {
    pub loader: String,
    pub url: String,
    pub is_error_page: bool,
}

/// A JavaScript world of one document.
#[derive(Clone)]
pub struct World {
    pub link: Link,
    pub id: String,
    /// It is unique only within its process, but some commands take nothing else.
    pub number: i64,
}

#[derive(Clone, Copy)]
pub enum WorldKind {
    Main,
    /// The world of callers' isolated scripts.
    Callers,
    /// The world of our own scripts.
    Ours,
}

/// Our own world, and what each feature has put into it.
pub struct Isolated {
    pub world: World,
    pub features: Features,
}

impl Source {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Url => "its URL",
            Self::Post => "a POST",
            Self::SetContent => "set_content",
        }
    }
}

impl World {
    pub fn evaluating(&self, expression: impl Into<String>) -> Evaluate {
        Evaluate { unique_context_id: Some(self.id.clone()), ..Evaluate::new(expression) }
    }
}

impl FrameState {
    pub(super) fn blank() -> Self {
        Self { url: "about:blank".into(), ..Self::default() }
    }

    pub fn parent(&self) -> Option<&str> {
        self.parent.as_deref()
    }

    pub fn set_parent(&mut self, parent: String) {
        self.parent = Some(parent);
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn http_status(&self) -> u32 {
        self.http_status
    }

    /// Whether Chrome shows a page of its own, because the real one did not load.
    /// Why it shows Chrome's error page, if it does.
    pub fn load_failure(&self) -> Option<String> {
        let failure = self.ended_since(0).filter(|ended| ended.url == self.url).map(|ended| ended.failure.clone());
        let status = (self.http_status > 0).then(|| format!("HTTP {}", self.http_status));
        self.is_error_page
            .then(|| status.or(failure.filter(|failure| !failure.is_empty())).unwrap_or("no answer came".into()))
    }

    pub fn is_error_page(&self) -> bool {
        self.is_error_page
    }

    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// Tells this document from the next, even where that keeps the world.
    pub fn committed_at(&self) -> Tick {
        self.committed_at
    }

    /// Whether the page has asked to navigate, and the browser has not yet begun.
    pub fn is_requested(&self) -> bool {
        self.is_requested
    }

    pub fn set_requested(&mut self, is_requested: bool) {
        self.is_requested = is_requested;
    }

    pub fn started(&self) -> Option<&Started> {
        self.started.as_ref()
    }

    pub fn is_navigating(&self) -> bool {
        self.is_requested || self.started.is_some()
    }

    pub fn is_leaving(&self) -> bool {
        self.started.as_ref().is_some_and(|started| !started.same_document)
    }

    /// When the latest navigation that an action should wait for began.
    pub fn awaited_at(&self) -> Tick {
        self.awaited_at
    }

    pub fn mark_awaited(&mut self, at: Tick) {
        self.awaited_at = at;
    }

    /// Notes a navigation that Chrome has yet to announce.
    pub fn expect_navigation(&mut self, since: Tick) {
        (self.is_requested, self.awaited_at) = (true, since + 1);
    }

    /// The latest navigation, if it has ended since that tick.
    pub fn ended_since(&self, since: Tick) -> Option<&Navigation> {
        self.ended.as_ref().filter(|(at, _)| *at > since).map(|(_, navigation)| navigation)
    }

    pub fn start_navigation(&mut self, now: Tick, loader: String, url: String, same_document: bool) {
        let (time, failure) = (Instant::now(), String::new());
        self.is_requested = false;
        self.started =
            Some(Started { loader, url, same_document, tick: now, time, http_status: 0, source: Source::Url, failure });
    }

    /// Whether it is waiting for that loader's document.
    pub fn is_loading(&self, loader: &str) -> bool {
        self.started.as_ref().is_some_and(|started| started.loader == loader)
    }

    /// A redirect may turn a POST into a GET, so the last hop counts.
    pub fn note_request(&mut self, method: &str) {
        for started in self.started.iter_mut().filter(|started| started.source != Source::SetContent) {
            started.source = if method == "POST" { Source::Post } else { Source::Url };
        }
    }

    pub fn note_given_document(&mut self) {
        self.started.iter_mut().for_each(|started| started.source = Source::SetContent);
    }

    /// A page that has moved to another URL by itself is taken to be what that URL gives.
    pub fn source(&self) -> Source {
        let (source, url) = &self.source;
        if *source == Source::SetContent || self.url.split('#').next() == url.split('#').next() {
            *source
        } else {
            Source::Url
        }
    }

    pub fn note_response(&mut self, http_status: u32) {
        self.started.iter_mut().for_each(|started| started.http_status = http_status);
    }

    /// Notes why the document did not come. Chrome's error page commits next.
    pub fn note_failure(&mut self, failure: &str) {
        self.started.iter_mut().for_each(|started| started.failure = failure.into());
    }

    pub fn commit(&mut self, now: Tick, Commit { loader, url, is_error_page }: Commit) {
        let started = self.started.take_if(|started| started.loader == loader);
        let source = started.as_ref().map(|started| started.source).filter(|source| *source != Source::Url);
        self.source = source.map(|source| (source, url.clone())).unwrap_or_default();
        let (http_status, failure) = started.map(|started| (started.http_status, started.failure)).unwrap_or_default();
        // Chrome fails an HTTP error that has no body of its own, but it is an answer like any other.
        let failure = if http_status >= 400 { String::new() } else { failure };
        self.ended = Some((now, Navigation { url: url.clone(), http_status, failure, ..Navigation::default() }));
        (self.loader, self.url, self.is_error_page, self.http_status) = (loader, url, is_error_page, http_status);
        (self.progress, self.committed_at) = (Progress::Committed, now);
    }

    /// `since` is when the running action began.
    pub fn move_within_document(&mut self, now: Tick, since: Tick, url: String) {
        self.started.take_if(|started| started.same_document);
        self.url.clone_from(&url);
        match &mut self.ended {
            // A page that tidies its URL as it loads is still a new page.
            Some((_, navigation)) if self.committed_at > since => navigation.url = url,
            ended => {
                let http_status = self.http_status;
                *ended = Some((now, Navigation { url, http_status, same_document: true, ..Navigation::default() }));
            }
        }
    }

    /// Whether the present document is that loader's.
    pub fn has_loader(&self, loader: &str) -> bool {
        self.loader == loader
    }

    pub fn set_progress(&mut self, progress: Progress) {
        self.progress = progress;
    }

    /// Ends a navigation from which no page came.
    pub fn abort_navigation(&mut self, now: Tick, failure: &str) {
        self.is_requested = false;
        if let Some(Started { url, http_status, failure: cause, .. }) = self.started.take() {
            // A request's own failure says more than the end of the load.
            let failure = if cause.is_empty() { failure } else { &cause };
            self.ended = Some((now, Navigation { url, http_status, failure: failure.into(), ..Default::default() }));
        }
    }

    pub fn world(&self, kind: WorldKind) -> Option<&World> {
        match kind {
            WorldKind::Main => self.main_world.as_ref(),
            WorldKind::Callers => self.callers_world.as_ref(),
            WorldKind::Ours => self.isolated.as_ref().map(|isolated| &isolated.world),
        }
    }

    pub fn isolated(&mut self) -> Option<&mut Isolated> {
        self.isolated.as_mut()
    }

    pub fn add_world(&mut self, kind: WorldKind, world: World) {
        match kind {
            WorldKind::Main => self.main_world = Some(world),
            WorldKind::Callers => self.callers_world = Some(world),
            WorldKind::Ours => self.isolated = Some(Isolated { world, features: Features::default() }),
        }
    }

    pub(super) fn forget_worlds(&mut self, is_gone: &dyn Fn(&World) -> bool) {
        self.main_world.take_if(|world| is_gone(world));
        self.callers_world.take_if(|world| is_gone(world));
        self.isolated.take_if(|isolated| is_gone(&isolated.world));
    }
}
