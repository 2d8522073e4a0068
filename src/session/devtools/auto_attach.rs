//! Does for a client what `Target.setAutoAttach` does on the browser, but only within its contexts.
//!
//! Chrome's own would attach to every session's tabs, and pause their new ones. Detaching again is no cure, as that
//! resets some of a tab's emulation, such as `offline`. So we discover targets, and attach the client to its own.
//! Our own session holds a new tab paused until the client has resumed it.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::checks::{Params, flattened, is_true};
use super::commands::Step;
use super::relay::Relay;
use super::replies::{After, Asker, Pending};
use crate::chrome::protocol::target::{
    AttachToBrowserTarget, AttachToTarget, DetachFromTarget, SetDiscoverTargets, TargetInfo,
};
use crate::chrome::{Link, TappedLink};
use crate::error::Result;

/// Frames and dedicated workers are attached through their pages, which Chrome does itself.
const TOP_LEVEL: [&str; 4] = ["page", "tab", "service_worker", "shared_worker"];

#[derive(Default)]
pub struct AutoAttach {
    discoveries: Vec<Discovery>,
    /// By the ids of our commands.
    attaching: HashMap<u64, Attaching>,
    /// Replies with their sessions. Clients count on hearing of an attachment before the reply that caused it.
    deferred: Vec<(String, String)>,
}

/// A DevTools session of the relay's own. Dropping it detaches it.
struct Discovery {
    session: String,
    /// The client's session that has asked for it.
    owner: String,
    pauses: bool,
    takes_pages: bool,
    has_caught_up: bool,
    link: TappedLink,
    browser: Link,
}

struct Attaching {
    owner: String,
    target_id: String,
    is_waiting: bool,
    is_announced: bool,
}

impl AutoAttach {
    pub fn note_caught_up(&mut self, session: &str) {
        self.discoveries
            .iter_mut()
            .filter(|found| found.session == session)
            .for_each(|found| found.has_caught_up = true);
    }

    /// If this attachment is our doing, gives whether its target waits for the client.
    pub fn take_announcement(&mut self, owner: &str, target_id: &str) -> Option<bool> {
        let is_it =
            |asked: &&mut Attaching| !asked.is_announced && asked.owner == owner && asked.target_id == target_id;
        let attaching = self.attaching.values_mut().find(is_it)?;
        attaching.is_announced = true;
        Some(attaching.is_waiting)
    }
}

impl Relay {
    pub(super) async fn set_auto_attach(&mut self, asker: &Asker, params: Params) -> Result<Step> {
        let mut params = flattened(params)?;
        self.auto_attach.discoveries.retain(|discovery| discovery.owner != asker.session);
        if !is_true(&params, "autoAttach") {
            self.update_pausing();
            let children =
                self.attachments.iter().filter(|(_, child)| child.is_automatic && child.parent == asker.session);
            for (session_id, _) in children {
                self.attachments[&asker.session].link.send(DetachFromTarget { session_id: session_id.clone() });
            }
            return Ok(Step::Answer(json!({})));
        }
        let session = self.browser.call(AttachToBrowserTarget {}).await?.session_id;
        let filter = params.remove("filter").filter(|filter| !filter.is_null());
        let discovery = Discovery {
            link: self.browser.tap(&session, Arc::downgrade(&self.inbox) as _),
            browser: self.browser.clone(),
            session: session.clone(),
            owner: asker.session.clone(),
            pauses: is_true(&params, "waitForDebuggerOnStart"),
            takes_pages: filter.as_ref().is_none_or(takes_pages),
            has_caught_up: false,
        };
        let id = discovery.link.send(SetDiscoverTargets { discover: true, filter });
        self.pending.insert(id, Pending { asker: asker.clone(), sent_on: session, after: After::AutoAttachSet });
        self.auto_attach.discoveries.push(discovery);
        self.update_pausing();
        Ok(Step::Sent)
    }

    pub(super) fn on_discovered(&mut self, session: &str, target: &TargetInfo) {
        let Some(discovery) = self.auto_attach.discoveries.iter().find(|found| found.session == session) else {
            return;
        };
        let (owner, target_id) = (discovery.owner.clone(), target.target_id.clone());
        let is_attached = self
            .attachments
            .values()
            .any(|child| child.is_automatic && child.parent == owner && child.target.target_id == target_id)
            || self.auto_attach.attaching.values().any(|asked| asked.owner == owner && asked.target_id == target_id);
        if is_attached || !TOP_LEVEL.contains(&&*target.r#type) {
            return;
        }
        if !discovery.has_caught_up {
            self.inbox.resume(&target_id);
        }
        let is_waiting = discovery.pauses && discovery.has_caught_up;
        let id = self.attachments[&owner].link.send(AttachToTarget { target_id: target_id.clone(), flatten: true });
        self.auto_attach.attaching.insert(id, Attaching { owner, target_id, is_waiting, is_announced: false });
    }

    pub(super) fn on_automatic_reply(&mut self, id: u64) {
        if let Some(failed) = self.auto_attach.attaching.remove(&id).filter(|attaching| !attaching.is_announced) {
            self.inbox.resume(&failed.target_id);
        }
        self.send_deferred();
    }

    pub(super) fn send_once_attached(&mut self, session: String, reply: String) {
        self.auto_attach.deferred.push((session, reply));
        self.send_deferred();
    }

    /// For when one of the client's sessions has ended.
    pub(super) fn stop_auto_attach(&mut self, owner: &str) {
        self.auto_attach.discoveries.retain(|discovery| discovery.owner != owner);
        self.auto_attach.attaching.retain(|_, attaching| attaching.owner != owner);
        self.update_pausing();
        self.send_deferred();
    }

    fn send_deferred(&mut self) {
        if self.auto_attach.attaching.is_empty() {
            for (session, reply) in std::mem::take(&mut self.auto_attach.deferred) {
                self.send(&session, reply);
            }
        }
    }

    fn update_pausing(&self) {
        self.inbox.pause_new_tabs(self.auto_attach.discoveries.iter().any(|found| found.pauses && found.takes_pages));
    }
}

/// The first entry that matches a type decides.
fn takes_pages(filter: &Value) -> bool {
    let mut entries = filter.as_array().into_iter().flatten();
    entries
        .find(|entry| entry["type"].is_null() || entry["type"] == "page")
        .is_some_and(|entry| entry["exclude"] != true)
}

impl Drop for Discovery {
    fn drop(&mut self) {
        self.browser.post(DetachFromTarget { session_id: self.session.clone() });
    }
}
