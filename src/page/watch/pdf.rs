//! Prints a tab to PDF.

use super::ready::until_ready;
use super::screenshot::decode;
use crate::call::Call;
use crate::chrome::CallError;
pub use crate::chrome::protocol::page::PrintToPdf;
use crate::error::{Error, Result};
use crate::page::model::Tab;

/// The document, and a notice if it lacks something.
pub async fn print(call: &Call, tab: &Tab, print: PrintToPdf) -> Result<(Vec<u8>, Option<String>)> {
    let notice = until_ready(call, tab, Some([0.0, 0.0, f64::MAX, f64::MAX])).await?;
    match tab.link.call(print).await {
        Err(CallError::Refused(cause)) if cause.contains("range") => {
            Err(Error::invalid(format!("page_ranges: {cause}")))
        }
        Err(CallError::Refused(cause)) if cause.contains("content area is empty") => {
            Err(Error::invalid("the margins leave no room on the paper"))
        }
        reply => Ok((decode(reply?.data)?, notice)),
    }
}
