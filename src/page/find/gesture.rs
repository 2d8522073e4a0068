//! The one loop for input that may miss: find the element, send under guard, and begin again after a miss.

use super::{Found, Search};
use crate::api::proto::Element;
use crate::error::Result;
use crate::page::bridge::ActionReport;

pub trait Gesture: Send {
    /// What the page tells of the element once that is ready.
    type Ready: Send;

    /// Waits until the element is ready, with its guard armed.
    fn find(&mut self, search: &mut Search) -> impl Future<Output = Result<Found<Self::Ready>>> + Send;

    fn send(&mut self, search: &Search, found: &mut Found<Self::Ready>)
    -> impl Future<Output = Result<Landing>> + Send;
}

pub enum Landing {
    Landed(ActionReport),
    /// The text says what the element keeps doing, for the error if the time runs out.
    Missed(&'static str),
}

/// An action's own part of its receipt.
#[derive(Default)]
pub struct Acted {
    pub element: Option<Element>,
    pub matched: u32,
    pub value: Option<String>,
    /// How the outcome departs from what was asked.
    pub remark: Option<String>,
}

pub async fn until_landed<G: Gesture>(
    search: &mut Search<'_>,
    gesture: &mut G,
) -> Result<(Found<G::Ready>, ActionReport)> {
    loop {
        let mut found = gesture.find(search).await?;
        match gesture.send(search, &mut found).await? {
            Landing::Landed(report) => return Ok((found, report)),
            Landing::Missed(how) => search.missed(&found.element, how).await?,
        }
    }
}

impl Landing {
    /// A guard that has cancelled its input gives no report.
    pub fn of(report: Option<ActionReport>, miss: &'static str) -> Self {
        report.map_or(Self::Missed(miss), Self::Landed)
    }
}

impl Acted {
    pub(in crate::page) fn on<T>(found: Found<T>, report: ActionReport) -> Self {
        Self { element: Some(found.element), matched: found.matched, value: report.value, remark: report.remark }
    }
}
