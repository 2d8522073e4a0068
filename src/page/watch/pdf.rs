//! Prints a tab to PDF.

use super::ready::until_ready;
use super::screenshot::decode;
use crate::call::Call;
use crate::chrome::CallError;
pub use crate::chrome::protocol::page::PrintToPdf;
use crate::error::{Error, Result};
use crate::page::bridge::{self, calls::OverridePage};
use crate::page::model::Tab;

/// The document, and a notice if it lacks something. `page_style` wins over the page's own `@page` rules, to which
/// Chrome's settings yield.
pub async fn print(call: &Call, tab: &Tab, print: PrintToPdf, page_style: String) -> Result<(Vec<u8>, Option<String>)> {
    let notice = until_ready(call, tab, Some([0.0, 0.0, f64::MAX, f64::MAX])).await?;
    let printed = if page_style.is_empty() {
        tab.link.call(print).await
    } else {
        let document = tab.document().await?;
        bridge::call(&document, OverridePage { declarations: page_style }).await?;
        let printing = tab.link.call(print);
        // It is a task, so that the page has its own style back also if the call ends early.
        let task = tokio::spawn(async move {
            let printed = printing.await;
            let _ = bridge::call(&document, OverridePage { declarations: String::new() }).await;
            printed
        });
        task.await.map_err(|error| Error::internal(error.to_string()))?
    };
    match printed {
        Err(CallError::Refused(cause)) if cause.contains("range") => {
            Err(Error::invalid(format!("page_ranges: {cause}")))
        }
        Err(CallError::Refused(cause)) if cause.contains("content area is empty") => {
            Err(Error::invalid("the margins leave no room on the paper"))
        }
        reply => Ok((decode(reply?.data)?, notice)),
    }
}
