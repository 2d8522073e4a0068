//! Refs: the numbers by which callers name nodes, unique in a session.

use std::collections::HashMap;

use super::{Frame, Tab};
use crate::error::{Error, Reason, Result};

/// Past this many in one document, the old refs go stale rather than fill the memory.
const MAX_REFS: usize = 200_000;

/// The last ref that a context has given out.
#[derive(Default)]
pub(super) struct LastRef(pub(super) u32);

/// The refs of one document.
#[derive(Default)]
struct Refs {
    of_node: HashMap<u32, u32>,
    nodes: HashMap<u32, u32>,
}

pub fn ref_of(frame: &Frame, node: u32) -> u32 {
    let state = &mut *frame.tab.context.state();
    let unused = state.features.get::<LastRef>().0 + 1;
    let number = frame.features_in(state).map_or(unused, |features| {
        let refs = features.get::<Refs>();
        if refs.of_node.len() >= MAX_REFS {
            *refs = Refs::default();
        }
        let number = *refs.of_node.entry(node).or_insert(unused);
        refs.nodes.insert(number, node);
        number
    });
    if number == unused {
        state.features.get::<LastRef>().0 = unused;
    }
    number
}

/// The document that holds a ref's node, and the node's number there.
pub fn resolve_ref(tab: &Tab, number: u32) -> Result<(Frame, u32)> {
    let node_in = |frame: Frame| {
        let node = frame.with_feature(|refs: &mut Refs| refs.nodes.get(&number).copied())??;
        Some((frame, node))
    };
    match tab.context.open_tabs().iter().flat_map(Tab::frames).find_map(node_in) {
        Some((frame, _)) if frame.tab.id != tab.id => Err(stale(&format!("it belongs to tab {}", frame.tab.id))),
        Some(found) => Ok(found),
        None if number > tab.context.last_numbers().1 => Err(stale("this session has not given it out")),
        None => Err(stale("its page is gone")),
    }
}

pub fn stale(why: &str) -> Error {
    Error::new(Reason::RefStale, format!("the ref cannot be used: {why}. Get a fresh one"))
}
