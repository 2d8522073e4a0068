//! The DOM of a frame. An element that an earlier snapshot has, with all that is in it, is kept as a reference to that.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::{Map, Value};

/// The viewer draws a ring around the element that has this attribute.
const TARGET: &str = "__playwright_target__";

/// A snapshot lists them in document order.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SnapshotNode"))]
#[serde(untagged)]
pub enum Node {
    Text(String),
    /// Its name, its attributes and how many children follow it.
    Element(String, Vec<(String, String)>, u32),
}

pub struct Snapshot<Nodes = Vec<Node>> {
    pub frame_id: String,
    pub is_main: bool,
    pub url: String,
    pub doctype: String,
    pub viewport: (u32, u32),
    pub time: SystemTime,
    pub nodes: Nodes,
}

pub type Packed = Snapshot<Vec<Token>>;

pub enum Token {
    Text(String),
    Open(String, Vec<(String, String)>),
    Close,
    /// How many of the frame's snapshots ago it was written, and its place there.
    Same(u32, u32),
}

#[derive(Clone, Default)]
pub struct Packer {
    frames: HashMap<String, Known>,
    hasher: RandomState,
}

#[derive(Clone, Default)]
struct Known {
    snapshots: u32,
    /// By its hash, each element's snapshot and its place there. The viewer counts a node after its children.
    elements: HashMap<u64, (u32, u32)>,
}

impl Snapshot {
    pub fn mark_target(&mut self, place: u32, action: u32) {
        if let Some(Node::Element(_, attributes, _)) = self.nodes.get_mut(place as usize) {
            attributes.push((TARGET.into(), super::write::call_id(action)));
        }
    }
}

impl Packer {
    pub fn pack(&mut self, snapshot: Snapshot) -> Packed {
        let Snapshot { frame_id, is_main, url, doctype, viewport, time, nodes } = snapshot;
        let subtrees = self.subtrees(&nodes);
        let known = self.frames.entry(frame_id.clone()).or_default();
        let (mut tokens, mut written, mut place, mut skipped_until) = (Vec::new(), Vec::new(), 0, 0);
        let mut open: Vec<(u64, usize)> = Vec::new();
        for (index, (node, (hash, end))) in nodes.into_iter().zip(subtrees).enumerate() {
            match (node, known.elements.get(&hash)) {
                _ if index < skipped_until => {}
                (Node::Text(text), _) => {
                    tokens.push(Token::Text(text));
                    place += 1;
                }
                (_, Some((snapshot, place))) => {
                    tokens.push(Token::Same(known.snapshots - snapshot, *place));
                    skipped_until = end;
                }
                (Node::Element(name, attributes, _), None) => {
                    tokens.push(Token::Open(name, attributes));
                    open.push((hash, end));
                }
            }
            while let Some((hash, _)) = open.pop_if(|(_, end)| *end == index + 1) {
                tokens.push(Token::Close);
                written.push((hash, (known.snapshots, place)));
                place += 1;
            }
        }
        known.elements.extend(written);
        known.snapshots += 1;
        Packed { frame_id, is_main, url, doctype, viewport, time, nodes: tokens }
    }

    /// For each node, the hash of all that is in it, and the index after its last descendant.
    fn subtrees(&self, nodes: &[Node]) -> Vec<(u64, usize)> {
        let (mut subtrees, mut parentless) = (vec![(0, 0); nodes.len()], Vec::new());
        for (index, node) in nodes.iter().enumerate().rev() {
            let (mut hasher, mut end) = (self.hasher.build_hasher(), index + 1);
            match node {
                Node::Text(text) => text.hash(&mut hasher),
                Node::Element(name, attributes, children) => {
                    (name, attributes).hash(&mut hasher);
                    for (hash, child_end) in std::iter::from_fn(|| parentless.pop()).take(*children as usize) {
                        hasher.write_u64(hash);
                        end = child_end;
                    }
                }
            }
            subtrees[index] = (hasher.finish(), end);
            parentless.push(subtrees[index]);
        }
        subtrees
    }
}

impl Snapshot<Vec<Token>> {
    pub fn bytes(&self) -> usize {
        let texts = |token: &Token| match token {
            Token::Text(text) => text.len(),
            Token::Open(name, attributes) => {
                let attribute = |(name, value): &(String, String)| size_of::<[String; 2]>() + name.len() + value.len();
                name.len() + attributes.iter().map(attribute).sum::<usize>()
            }
            _ => 0,
        };
        self.url.len() + self.nodes.iter().map(|token| size_of::<Token>() + texts(token)).sum::<usize>()
    }

    /// As JSON in the viewer's form. It nests too deeply to be a `Value`.
    pub fn html(&self, mask: impl Fn(&str) -> String) -> String {
        let mut json = String::new();
        for token in &self.nodes {
            if !json.is_empty() && !matches!(token, Token::Close) {
                json.push(',');
            }
            json += &match token {
                Token::Text(text) => Value::from(mask(text)).to_string(),
                Token::Open(name, attributes) => {
                    let attributes: Map<_, _> =
                        attributes.iter().map(|(name, value)| (mask(name), mask(value).into())).collect();
                    format!("[{},{}", Value::from(mask(name)), Value::from(attributes))
                }
                Token::Close => "]".into(),
                Token::Same(ago, place) => format!("[[{ago},{place}]]"),
            };
        }
        json
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn tree() -> impl Strategy<Value = Value> {
        let element = |children: Vec<Value>| [json!("P"), json!({})].into_iter().chain(children).collect::<Value>();
        let node = "[ab]"
            .prop_map(Value::from)
            .prop_recursive(4, 30, 4, move |inner| proptest::collection::vec(inner, 0..4).prop_map(element));
        proptest::collection::vec(node, 0..4).prop_map(element)
    }

    fn flatten(tree: &Value, nodes: &mut Vec<Node>) {
        let Some(parts) = tree.as_array() else { return nodes.push(Node::Text(tree.as_str().unwrap().into())) };
        nodes.push(Node::Element("P".into(), Vec::new(), parts.len() as u32 - 2));
        parts[2..].iter().for_each(|child| flatten(child, nodes));
    }

    /// Adds the nodes that the snapshot has itself to the last list, as the viewer numbers them.
    fn unpack(html: &Value, places: &mut Vec<Vec<Value>>) -> Value {
        if let Some((ago, place)) = html[0][0].as_u64().zip(html[0][1].as_u64()) {
            return places[places.len() - 1 - ago as usize][place as usize].clone();
        }
        let mut whole = html.clone();
        for child in whole.as_array_mut().into_iter().flatten().skip(2) {
            *child = unpack(child, places);
        }
        places.last_mut().unwrap().push(whole.clone());
        whole
    }

    proptest! {
        #![proptest_config(crate::properties::config(200))]

        #[test]
        fn every_snapshot_unpacks_to_its_tree(trees in proptest::collection::vec(tree(), 1..6)) {
            let (mut packer, mut places) = (Packer::default(), Vec::new());
            for tree in trees {
                let (frame_id, is_main, url, doctype, viewport, mut nodes) = Default::default();
                flatten(&tree, &mut nodes);
                let snapshot = Snapshot { frame_id, is_main, url, doctype, viewport, time: SystemTime::now(), nodes };
                let html = serde_json::from_str(&packer.pack(snapshot).html(str::to_owned)).unwrap();
                places.push(Vec::new());
                prop_assert_eq!(unpack(&html, &mut places), tree);
            }
        }
    }
}
