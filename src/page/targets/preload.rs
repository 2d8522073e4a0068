//! Scripts that run in our world of each new document of a tab, before the page's own, until they are withdrawn.

use std::collections::HashMap;

use tokio_util::sync::{CancellationToken, DropGuard};

use crate::chrome::Link;
use crate::chrome::protocol::page::{AddScript, RemoveScript};
use crate::page::bridge::scripts::WORLD;

/// A tab's scripts, by names of their owners' choosing.
#[derive(Default)]
pub struct Preloads(HashMap<String, Preload>);

/// Dropping it withdraws its script.
struct Preload {
    script: String,
    withdrawn: CancellationToken,
    _withdraw: DropGuard,
}

impl Preloads {
    pub fn add(&mut self, name: String, script: String, tab: &Link) {
        let withdrawn = CancellationToken::new();
        let preload = Preload { script, _withdraw: withdrawn.clone().drop_guard(), withdrawn };
        preload.install(tab);
        self.0.insert(name, preload);
    }

    pub fn withdraw(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn withdraw_all(&mut self, prefix: &str) {
        self.0.retain(|name, _| !name.starts_with(prefix));
    }

    /// A frame in another process needs copies of its own.
    pub(super) fn install(&self, frame: &Link) {
        self.0.values().for_each(|preload| preload.install(frame));
    }
}

impl Preload {
    fn install(&self, link: &Link) {
        let added =
            link.call(AddScript { source: self.script.clone(), world_name: Some(WORLD), run_immediately: false });
        let (link, withdrawn) = (link.clone(), self.withdrawn.clone());
        tokio::spawn(async move {
            let Ok(added) = added.await else { return };
            withdrawn.cancelled().await;
            link.post(RemoveScript { identifier: added.identifier });
        });
    }
}
