//! Reads what Expect compares, once, and has the page tell of its next change.

use tokio::time::Instant;

use super::{all_frames, count, whole_value};
use crate::api::proto::Element;
use crate::call::Call;
use crate::error::{Reason, Result};
use crate::page::bridge;
use crate::page::bridge::operations::{ElementState, ReadState};
use crate::page::find::{Search, pause};
use crate::page::model::Tab;
use crate::selector::{Part, Selector};

/// When a reading began.
pub struct Moment(u64, Instant);

#[derive(Default)]
pub struct Observed {
    /// How many matches are visible.
    pub count: u32,
    /// The best match, if there is one and it was asked for.
    pub best: Option<(Element, ElementState)>,
    /// Why there may be more matches than these.
    pub gap: Option<String>,
}

impl Moment {
    pub fn now(tab: &Tab) -> Result<Self> {
        Ok(Self(tab.revision()?, Instant::now()))
    }

    /// Ends when another reading is worthwhile.
    pub async fn until_changed(self, tab: &Tab) {
        pause(tab, self.0, self.1).await;
    }
}

pub async fn observe(call: &Call, tab: &Tab, selector: &Selector, state: Option<&ReadState>) -> Result<Observed> {
    let observing = async {
        bridge::forget_passed_over(tab);
        let (count, document) = (count(call, tab, selector).await?, tab.main_frame());
        let is_between = document.is_none_or(|document| document.is_being_left());
        let gap = is_between.then(|| "the page is being replaced".into()).or_else(|| bridge::passed_over(tab));
        let Some(state) = state else { return Ok(Observed { count, best: None, gap }) };
        let Ok(found) = Search::new(call, tab, selector)?.attempt(state).await? else {
            return Ok(Observed { count, best: None, gap });
        };
        let (found, mut state) = found.split();
        let element = found.element.clone();
        if let Some(value) = state.value.as_mut().filter(|value| value.is_partial) {
            value.value = whole_value(call, found.with(value.clone())).await?;
        }
        Ok(Observed { count, best: Some((element, state)), gap })
    };
    let observed: Result<Observed> = observing.await;
    match observed {
        // A ref that was never given out is a mistake, and not an element that has gone.
        Err(error) if error.reason == Reason::RefStale && is_given_out(tab, selector) => Ok(Observed::default()),
        observed => observed,
    }
}

/// The tab's URL and title. There is none while it is between two pages.
pub async fn observe_page(tab: &Tab, with_title: bool) -> Result<Option<(String, String)>> {
    if !with_title {
        return Ok(Some((tab.url()?, String::new())));
    }
    let document = tab.document().await?;
    all_frames(&document).await?;
    let title = bridge::evaluate(&document, "document.title").await.ok();
    let url = tab.url()?;
    Ok(title.map(|title| (url, title.value.as_str().unwrap_or_default().into())))
}

fn is_given_out(tab: &Tab, selector: &Selector) -> bool {
    matches!(selector.parts[0], Part::Ref { number } if number <= tab.context.last_numbers().1)
}
