//! Puts sessionStorage in place when a tab next reaches an origin, before the page's first script.

use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::checkpoint::Items;
use crate::chrome::Link;
use crate::chrome::protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams,
};
use crate::page::script::function_in;
use crate::page::targets::setup::WORLD;

const SCRIPT: &str = include_str!("../../injected/standalone/seed.js");

/// Dropping it withdraws its script.
pub struct Seed {
    script: String,
    withdrawn: CancellationToken,
    _withdraw: DropGuard,
}

impl Seed {
    /// `over_others` says that the origin may have items there already.
    pub fn new(origin: &str, items: &Items, over_others: bool) -> Self {
        let request = json!({"origin": origin, "items": items, "overOthers": over_others}).to_string();
        let withdrawn = CancellationToken::new();
        Self {
            script: format!("({})({})", function_in(SCRIPT), json!(request)),
            _withdraw: withdrawn.clone().drop_guard(),
            withdrawn,
        }
    }

    /// For the tab, and for each of its frames in another process.
    pub fn plant(&self, link: &Link) {
        let add = AddScriptToEvaluateOnNewDocumentParams::new(&self.script);
        let added = link.call(AddScriptToEvaluateOnNewDocumentParams { world_name: Some(WORLD.into()), ..add });
        let (link, withdrawn) = (link.clone(), self.withdrawn.clone());
        tokio::spawn(async move {
            let Ok(added) = added.await else { return };
            withdrawn.cancelled().await;
            link.post(RemoveScriptToEvaluateOnNewDocumentParams::new(added.identifier));
        });
    }
}
