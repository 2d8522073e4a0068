//! What a context's pages may use without asking.

use super::Applied;
use crate::chrome::protocol::browser::{Permission, SetPermission};
use crate::page::model::Context;
use crate::profile::Settings;

pub fn apply(context: &Context, settings: &Settings, before: &Settings) -> Vec<Applied> {
    let set = |name: &&'static str| {
        let setting = if settings.permissions.contains(name) { "granted" } else { "prompt" };
        let (permission, browser_context_id) = (Permission { name }, context.id.clone());
        (
            "permission",
            context.browser.link.call(SetPermission { permission, setting, browser_context_id, origin: None }),
        )
    };
    settings.permissions.symmetric_difference(&before.permissions).map(set).collect()
}
