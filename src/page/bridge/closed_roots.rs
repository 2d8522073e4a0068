//! Finds closed shadow roots through DevTools, which no script can, and hands them to the library.

use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;

use super::calls::{AddClosedRoot, MayHaveMadeClosedRoots};
use super::library::document_in;
use super::{BUSY_FRAME_TIMEOUT, call, call_on, unless_silent};
use crate::chrome::protocol::dom::{DescribeNode, GetOuterHtml};
use crate::error::Result;
use crate::page::model::{Frame, Tab, Tick};

/// A level of the DOM is up to four of JSON, and the parser stops at 128.
const LEVELS_A_CALL: i64 = 24;

/// When the document was committed whose finished markup had no closed root. A world can outlast its first document.
#[derive(Default)]
struct DeclaresNone(Option<Tick>);

#[derive(Deserialize)]
struct Described {
    node: Node,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    backend_node_id: i64,
    shadow_root_type: Option<String>,
    #[serde(default)]
    child_node_count: usize,
    children: Option<Vec<Node>>,
    #[serde(default)]
    shadow_roots: Vec<Node>,
}

/// True if there were roots that the library did not know.
pub async fn open_closed_roots(tab: &Tab) -> Result<bool> {
    let frames = tab.frames();
    let time_limit = |frame: &Frame| if frame.is_main() { Duration::from_secs(60) } else { BUSY_FRAME_TIMEOUT };
    let scans: Vec<_> = frames.iter().map(|frame| unless_silent(frame, time_limit(frame), scan(frame))).collect();
    Ok(join_all(scans).await.into_iter().collect::<Result<Vec<_>>>()?.contains(&Some(true)))
}

async fn scan(frame: &Frame) -> Result<Option<bool>> {
    let Some(committed_at) = frame.with(|frame| frame.committed_at()) else { return Ok(None) };
    let declares_none = frame.with_feature(|DeclaresNone(known)| *known == Some(committed_at)) == Some(true);
    let may_have_made = call(frame, MayHaveMadeClosedRoots {}).await?;
    if declares_none && may_have_made != Some(true) {
        return Ok(None);
    }
    let Some(roots) = closed_roots_of(frame).await else { return Ok(None) };
    if may_have_made == Some(false) && roots.is_empty() {
        frame.with_feature(|DeclaresNone(known)| *known = Some(committed_at));
    }
    let added: Vec<_> = roots.into_iter().map(|root| call_on(frame, root, AddClosedRoot {})).collect();
    Ok(Some(join_all(added).await.into_iter().collect::<Result<Vec<_>>>()?.contains(&Some(true))))
}

/// `None` if the document went away meanwhile.
async fn closed_roots_of(frame: &Frame) -> Option<Vec<i64>> {
    let link = &frame.world.link;
    let object_id = document_in(frame, &frame.world).await?;
    // The markup is many times cheaper than the tree, and most pages have no closed root.
    let markup = link.call(GetOuterHtml { object_id: object_id.clone(), include_shadow_dom: true });
    let markup = markup.await.ok()?.outer_html;
    let is_the_pages = |(at, _)| !markup[..at].ends_with("<browserd-overlay><template ");
    if !markup.match_indices("shadowrootmode=\"closed\"").any(is_the_pages) {
        return Some(Vec::new());
    }

    let top = link.call_as::<Described, _>(DescribeNode { object_id: Some(object_id), ..Default::default() });
    let (mut roots, mut unread) = (Vec::new(), vec![top.await.ok()?.node.backend_node_id]);
    while !unread.is_empty() {
        let describe =
            |node| DescribeNode { backend_node_id: Some(node), depth: LEVELS_A_CALL, pierce: true, object_id: None };
        let replies: Vec<_> = unread.drain(..).map(|node| link.call_as::<Described, _>(describe(node))).collect();
        let mut nodes: Vec<_> = join_all(replies).await.into_iter().flatten().map(|described| described.node).collect();
        while let Some(node) = nodes.pop() {
            match (node.shadow_root_type.as_deref(), node.children) {
                (Some("user-agent"), _) => continue,
                (_, None) if node.child_node_count > 0 => {
                    unread.push(node.backend_node_id);
                    continue;
                }
                (kind, children) => {
                    roots.extend((kind == Some("closed")).then_some(node.backend_node_id));
                    nodes.extend(children.into_iter().flatten().chain(node.shadow_roots));
                }
            }
        }
    }
    Some(roots)
}
