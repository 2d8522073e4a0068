//! Refs: the numbers by which callers name nodes, unique in a session.

use crate::error::{Error, Reason, Result};
use crate::page::Tab;
use crate::page::bridge::frame::Frame;

/// Past this many in one document, the old refs go stale rather than fill the memory.
const MAX_REFS: usize = 200_000;

impl Frame {
    pub fn ref_of(&self, node: u32) -> u32 {
        let unused = self.tab.context.state().last_ref + 1;
        let number = self.with_isolated(|isolated| {
            if isolated.ref_of_node.len() >= MAX_REFS {
                isolated.ref_of_node.clear();
                isolated.node_of_ref.clear();
            }
            let number = *isolated.ref_of_node.entry(node).or_insert(unused);
            isolated.node_of_ref.insert(number, node);
            number
        });
        let number = number.unwrap_or(unused);
        if number == unused {
            self.tab.context.state().last_ref = unused;
        }
        number
    }
}

/// The document that holds a ref's node, and the node's number there.
pub fn resolve_ref(tab: &Tab, number: u32) -> Result<(Frame, u32)> {
    let holder = tab.context.state().tabs.iter().find_map(|(tab_id, tab)| {
        tab.frames
            .iter()
            .find_map(|(id, frame)| Some((*tab_id, id.clone(), *frame.isolated.as_ref()?.node_of_ref.get(&number)?)))
    });
    match holder {
        Some((tab_id, ..)) if tab_id != tab.id => Err(stale(&format!("it belongs to tab {tab_id}"))),
        Some((_, frame, node)) => Ok((tab.frame(&frame).ok_or_else(|| stale("its page is gone"))?, node)),
        None if number > tab.context.state().last_ref => Err(stale("this session has not given it out")),
        None => Err(stale("its page is gone")),
    }
}

pub fn stale(why: &str) -> Error {
    Error::new(Reason::RefStale, format!("the ref cannot be used: {why}. Get a fresh one"))
}
