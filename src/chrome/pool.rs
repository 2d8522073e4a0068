//! Shares Chrome processes among browser contexts, and retires the old ones.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;

use super::{Browser, Kind, Launch, PageLimits};
use crate::error::{Error, Result};

#[derive(Clone)]
pub enum Source {
    Launch(Launch),
    Attach(Url),
}

#[derive(Clone)]
pub struct PoolConfig {
    pub source: Source,
    /// How many contexts share a process at one time.
    pub contexts_per_browser: usize,
    /// How many contexts a process serves in all. Chrome grows with use.
    pub retire_after: usize,
    pub limits: PageLimits,
}

pub struct Pool {
    config: PoolConfig,
    members: Mutex<Members>,
    stop: CancellationToken,
    tasks: TaskTracker,
}

#[derive(Default)]
struct Members {
    in_service: Vec<Member>,
    /// Keeps one Chrome of each kind running while no context does.
    standing: Vec<Arc<Browser>>,
}

struct Member {
    browser: Weak<Browser>,
    /// Each slot holds a clone, so its count tells how many there are.
    slots: Arc<()>,
    served: usize,
    kind: Kind,
}

/// A place for one context. A Chrome out of service stops with its last slot.
#[derive(Clone)]
pub struct ContextSlot {
    browser: Arc<Browser>,
    _counted: Arc<()>,
}

impl Pool {
    pub fn new(config: PoolConfig) -> Self {
        Self { config, members: Mutex::default(), stop: CancellationToken::new(), tasks: TaskTracker::new() }
    }

    pub async fn slot(&self, kind: Kind) -> Result<ContextSlot> {
        let mut members = self.members.lock().await;
        members.in_service.retain(|member| member.browser.upgrade().is_some_and(|browser| !browser.link.is_closed()));
        let has_room = |member: &Member| {
            member.kind == kind && Arc::strong_count(&member.slots) <= self.config.contexts_per_browser
        };
        let roomy = members.in_service.iter().position(has_room);
        let (index, browser) = match roomy.and_then(|index| Some((index, members.in_service[index].browser.upgrade()?)))
        {
            Some(found) => found,
            None => {
                let browser = self.start(kind).await?;
                members.in_service.push(Member {
                    browser: Arc::downgrade(&browser),
                    slots: Arc::default(),
                    served: 0,
                    kind,
                });
                (members.in_service.len() - 1, browser)
            }
        };
        let member = &mut members.in_service[index];
        let slot = ContextSlot { browser, _counted: member.slots.clone() };
        member.served += 1;
        if member.served >= self.config.retire_after {
            members.in_service.remove(index);
        }
        let mut kinds = HashSet::new();
        let firsts = members.in_service.iter().filter(|member| kinds.insert(member.kind));
        members.standing = firsts.filter_map(|member| member.browser.upgrade()).collect();
        Ok(slot)
    }

    /// A Chrome that no other context shares.
    pub async fn dedicated_slot(&self, kind: Kind) -> Result<ContextSlot> {
        if matches!(self.config.source, Source::Attach(_)) {
            return Err(Error::invalid("dedicated_browser cannot be had from a daemon that runs with --cdp-url"));
        }
        Ok(ContextSlot { browser: self.start(kind).await?, _counted: Arc::default() })
    }

    /// Lets the last Chrome stop too, once no context uses it.
    pub async fn rest(&self) {
        self.members.lock().await.standing.clear();
    }

    /// Ends every Chrome that we started and removes its files.
    pub async fn shut_down(&self) {
        self.stop.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn start(&self, kind: Kind) -> Result<Arc<Browser>> {
        if self.stop.is_cancelled() {
            return Err(Error::shutting_down());
        }
        let stop = self.stop.child_token();
        match &self.config.source {
            Source::Attach(_) if kind.is_confined => Err(Error::invalid(
                "allowed_hosts cannot be had from a daemon that runs with --cdp-url: only in a Chrome that it starts \
                 itself can it keep WebRTC and DNS from going around the rule",
            )),
            Source::Launch(launch) => {
                Browser::launch(&launch.of_kind(kind), self.config.limits, stop, &self.tasks).await.map(Arc::new)
            }
            Source::Attach(url) => Browser::attach(url, self.config.limits, stop, &self.tasks).await.map(Arc::new),
        }
    }
}

impl Deref for ContextSlot {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.browser
    }
}
