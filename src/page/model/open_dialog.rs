//! A dialog that blocks its tab.

use serde::Deserialize;

/// The tab's dialog, while it waits for someone else's answer.
#[derive(Default)]
pub struct OpenDialog(pub Option<DialogOpening>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DialogOpening {
    pub r#type: String,
    pub message: String,
    pub default_prompt: Option<String>,
}
