//! What a session has copied. Chrome has one clipboard for all of its contexts, so that one is never used.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default)]
pub struct Clipboard {
    pub parts: Vec<ClipboardPart>,
    /// The origin of the page that it was copied from.
    pub origin: String,
}

/// What was copied, in one format.
#[derive(Clone, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ClipboardPart {
    pub r#type: String,
    /// Text, or an image in base64.
    pub data: String,
}
