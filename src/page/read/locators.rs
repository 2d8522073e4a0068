//! Lists the visible controls of all frames, each with a locator that a flow can keep.

use super::{LONG_READING_TIMEOUT, all_frames};
use crate::api::proto::{Element, ListInteractiveResponse};
use crate::error::Result;
use crate::limits;
use crate::page::bridge::calls::ListLocators;
use crate::page::bridge::{self, LocatedControl, Locators, Query};
use crate::page::find::{path_to, survey};
use crate::page::model::{Frame, Tab};
use crate::selector::Selector;

pub async fn list_locators(tab: &Tab) -> Result<ListInteractiveResponse> {
    let (top, profile) = (tab.document().await?, tab.context.profile());
    bridge::open_closed_roots(tab).await?;
    let mut response = ListInteractiveResponse { document: top.world.id.clone(), ..Default::default() };
    let holds_secret = |locator: &String| {
        let mut shown = locator.clone();
        profile.redact(&mut shown);
        shown != *locator
    };
    let frames = all_frames(&top).await?;
    for frame in frames.iter().filter(|found| found.shown).map(|found| &found.frame) {
        let Locators { total, elements } = list(frame, limits::LOCATORS - response.elements.len()).await?;
        response.total += total;
        let path =
            if frame.is_main() || elements.is_empty() { Some(String::new()) } else { sure_path(&top, frame).await? };
        for LocatedControl { element, value, states } in elements {
            let element = element.into_element(frame);
            // A ref is not durable, but it always leads to its element.
            let locator = path
                .as_ref()
                .map(|path| format!("{path}{}", element.selector))
                .filter(|locator| !holds_secret(locator));
            let selector = locator.unwrap_or_else(|| format!("@{}", element.r#ref));
            response.elements.push(Element { selector, value, states, ..element });
        }
    }
    Ok(response)
}

async fn list(frame: &Frame, most: usize) -> Result<Locators> {
    let listing = async {
        bridge::introduce_listeners(frame).await?;
        bridge::call(frame, ListLocators { most }).await
    };
    Ok(bridge::unless_busy(frame, LONG_READING_TIMEOUT, listing).await?.unwrap_or_default())
}

/// A path to a frame that does not also lead into one that is searched earlier, as a count of frames may.
async fn sure_path(top: &Frame, frame: &Frame) -> Result<Option<String>> {
    for by_source in [false, true] {
        let path = path_to(frame, by_source).await?;
        let anything: Selector = format!("{path}*").parse()?;
        let surveyed = survey(top.clone(), Query::new(&anything.parts, false), false).await?;
        if surveyed.iter().find(|found| found.findings.matched > 0).is_some_and(|first| first.frame.id == frame.id) {
            return Ok(Some(path));
        }
    }
    Ok(None)
}
