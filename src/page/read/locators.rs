//! Lists the visible controls of all frames, each with a locator that a flow can keep.

use serde::Deserialize;
use serde_json::json;

use super::interactive::path_to;
use super::scan::introduce_listeners;
use crate::api::proto::{Element, ListInteractiveResponse};
use crate::error::Result;
use crate::limits;
use crate::page::Tab;
use crate::page::bridge::frame::{Description, Frame};
use crate::page::find::survey::{BUSY_FRAME_TIMEOUT, Query, survey};
use crate::selector::Selector;

#[derive(Default, Deserialize)]
struct Listed {
    total: u32,
    elements: Vec<Control>,
}

#[derive(Deserialize)]
struct Control {
    element: Description,
    value: Option<String>,
    states: Vec<String>,
}

impl Tab {
    pub async fn list_locators(&self) -> Result<ListInteractiveResponse> {
        let top = self.document().await?;
        self.open_closed_roots().await?;
        let mut response = ListInteractiveResponse { document: top.world.id.clone(), ..Default::default() };
        let redactor = self.context.redactor();
        let holds_secret = |locator: &String| {
            let mut shown = locator.clone();
            redactor.iter().for_each(|redactor| redactor.redact(&mut shown));
            shown != *locator
        };
        let frames = survey(top.clone(), Query::new(&Selector::root().parts, false), false).await?;
        for frame in frames.iter().filter(|found| found.shown).map(|found| &found.frame) {
            let Listed { total, elements } = list(frame, limits::LOCATORS - response.elements.len()).await?;
            response.total += total;
            let path = if frame.is_main() || elements.is_empty() {
                Some(String::new())
            } else {
                sure_path(&top, frame).await?
            };
            for Control { element, value, states } in elements {
                let element = frame.element(element);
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
}

async fn list(frame: &Frame, most: usize) -> Result<Listed> {
    let listing = async {
        introduce_listeners(frame).await?;
        frame.call("listLocators", json!({"most": most})).await
    };
    Ok(frame.unless_busy(10 * BUSY_FRAME_TIMEOUT, listing).await?.unwrap_or_default())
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
