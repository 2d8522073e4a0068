//! The requests of a tab's current page.

use std::collections::VecDeque;

use crate::words::shorten;

const KEPT: usize = 1000;
const URL_CHARACTERS: usize = 300;

#[derive(Clone, Default)]
pub struct Traffic {
    latest: VecDeque<Resource>,
    /// Of the requests that `latest` no longer holds.
    earlier_requests: usize,
    earlier_bytes: u64,
}

#[derive(Clone, Default)]
pub struct Resource {
    /// Chrome's id, which all hops of a redirect share.
    key: String,
    pub url: String,
    pub kind: String,
    /// Of the uncompressed body, which is the same from the cache as from the network.
    pub body_bytes: u64,
    /// With headers; 0 from the cache. Unknown until it has ended.
    pub transferred_bytes: Option<u64>,
    after_load: bool,
}

impl Traffic {
    pub fn begin(&mut self, key: &str, url: &str, kind: &str, after_load: bool) {
        if self.latest.len() == KEPT {
            self.earlier_requests += 1;
            self.earlier_bytes += self.latest.pop_front().and_then(|oldest| oldest.transferred_bytes).unwrap_or(0);
        }
        let (key, url, kind) = (key.into(), shorten(url, URL_CHARACTERS), kind.to_lowercase());
        self.latest.push_back(Resource { key, url, kind, after_load, ..Resource::default() });
    }

    pub fn receive(&mut self, key: &str, body_bytes: u64) {
        if let Some(resource) = self.find(key) {
            resource.body_bytes += body_bytes;
        }
    }

    pub fn end(&mut self, key: &str, transferred_bytes: u64) {
        if let Some(resource) = self.find(key) {
            resource.transferred_bytes = Some(transferred_bytes);
        }
    }

    /// A new page has come, of which only its own request has been made so far.
    pub fn restart(&mut self, key: &str) {
        self.latest.retain(|resource| resource.key == key);
        self.latest.iter_mut().for_each(|resource| resource.after_load = false);
        (self.earlier_requests, self.earlier_bytes) = (0, 0);
    }

    /// Leaves out the requests begun after the load event, unless `all`.
    pub(super) fn view(&self, all: bool) -> View<'_> {
        let resources: Vec<_> = self.latest.iter().filter(|resource| all || !resource.after_load).collect();
        View {
            requests: self.earlier_requests + resources.len(),
            bytes: self.earlier_bytes + resources.iter().filter_map(|resource| resource.transferred_bytes).sum::<u64>(),
            resources,
        }
    }

    fn find(&mut self, key: &str) -> Option<&mut Resource> {
        self.latest.iter_mut().rfind(|resource| resource.key == key)
    }
}

/// The part of a page's traffic that is compared.
pub struct View<'a> {
    pub requests: usize,
    pub bytes: u64,
    pub resources: Vec<&'a Resource>,
}
