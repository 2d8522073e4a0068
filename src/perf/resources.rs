//! Which requests two measurements share, and which they do not.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use super::traffic::{Resource, View};
use crate::api::proto::{ResourceChange, ResourceChanges};

const LISTED: usize = 20;
/// A body counts as resized past both of these. Tokens and dates in it make it vary a little.
const RESIZE_BYTES: u64 = 1000;
const RESIZE_SHARE: f64 = 0.05;

#[derive(Default)]
pub struct Difference {
    pub changes: ResourceChanges,
    /// By how many bytes the bodies grew, wherever they came from.
    pub growth: f64,
    pub document: Cache,
    pub any: Cache,
}

/// Whether the same content came from the cache only one of the two times.
#[derive(Clone, Copy, Default)]
pub struct Cache {
    pub only_before: bool,
    pub only_after: bool,
}

pub fn between_loads(before: &View, after: &View) -> Difference {
    let (mut removed, mut added, mut pairs) = (before.resources.clone(), after.resources.clone(), Vec::new());
    pair_off(&mut removed, &mut added, &mut pairs, |url| url);
    // What is left may differ only by a query that is there to get past caches.
    pair_off(&mut removed, &mut added, &mut pairs, |url| url.split('?').next().unwrap_or(url));
    pairs.retain(|(old, new)| old.transferred_bytes.is_some() && new.transferred_bytes.is_some());
    let (resized, same): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|(old, new)| {
        let change = old.body_bytes.abs_diff(new.body_bytes);
        change > RESIZE_BYTES && change as f64 > old.body_bytes as f64 * RESIZE_SHARE
    });
    let mut difference = list(&added, &removed, &resized);
    let document = after.resources.iter().find(|resource| resource.body_bytes > 0);
    for (old, new) in same {
        let (was, is) = (is_cached(old), is_cached(new));
        let cache = Cache { only_before: was && !is, only_after: is && !was };
        difference.any.only_before |= cache.only_before;
        difference.any.only_after |= cache.only_after;
        if document.is_some_and(|document| std::ptr::eq(*document, new)) {
            difference.document = cache;
        }
    }
    difference
}

/// One document only ever adds to its requests.
pub fn within_page(before: &View, after: &View) -> Difference {
    let new = after.requests.saturating_sub(before.requests);
    list(&after.resources[after.resources.len().saturating_sub(new)..], &[], &[])
}

fn is_cached(resource: &Resource) -> bool {
    resource.transferred_bytes == Some(0) && resource.body_bytes > 0
}

/// Moves those whose URLs give the same key from both lists into `pairs`.
fn pair_off<'a>(
    old: &mut Vec<&'a Resource>,
    new: &mut Vec<&'a Resource>,
    pairs: &mut Vec<(&'a Resource, &'a Resource)>,
    key: fn(&str) -> &str,
) {
    let mut waiting: HashMap<&str, VecDeque<&Resource>> = HashMap::new();
    for resource in old.drain(..) {
        waiting.entry(key(&resource.url)).or_default().push_back(resource);
    }
    new.retain(|resource| {
        let partner = waiting.get_mut(key(&resource.url)).and_then(VecDeque::pop_front);
        pairs.extend(partner.map(|partner| (partner, *resource)));
        partner.is_none()
    });
    old.extend(waiting.into_values().flatten());
}

fn list(added: &[&Resource], removed: &[&Resource], resized: &[(&Resource, &Resource)]) -> Difference {
    let (mut growth, mut omitted) = (0.0, 0);
    let mut largest = |mut changes: Vec<(&Resource, u64, u64)>| {
        growth += changes.iter().map(|(_, before, after)| *after as f64 - *before as f64).sum::<f64>();
        omitted += changes.len().saturating_sub(LISTED) as u32;
        changes.sort_by_key(|&(resource, before, after)| (Reverse(before.abs_diff(after)), &resource.url));
        let change = |(resource, before, after): (&Resource, u64, u64)| ResourceChange {
            url: resource.url.clone(),
            r#type: resource.kind.clone(),
            before_bytes: before.try_into().unwrap_or(u32::MAX),
            after_bytes: after.try_into().unwrap_or(u32::MAX),
        };
        changes.into_iter().take(LISTED).map(change).collect()
    };
    let added = largest(added.iter().map(|new| (*new, 0, new.body_bytes)).collect());
    let removed = largest(removed.iter().map(|old| (*old, old.body_bytes, 0)).collect());
    let resized = largest(resized.iter().map(|(old, new)| (*new, old.body_bytes, new.body_bytes)).collect());
    Difference { changes: ResourceChanges { added, removed, resized, omitted }, growth, ..Difference::default() }
}
