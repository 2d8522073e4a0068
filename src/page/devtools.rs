//! What the DevTools endpoint needs of a context that its client drives beside us.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use serde_json::Value;

use super::emulation::{self, permissions};
pub use super::model::{Client, ClientSetup};
use super::model::{Clients, Context, Tab, TargetKind, clients};
use super::outcome::dialogs;
use super::targets;
use crate::chrome::protocol::emulation::{ClearDeviceMetricsOverride, SetFocusEmulationEnabled};
use crate::chrome::protocol::page::GetLayoutMetrics;
use crate::error::Result;
use crate::profile::Settings;

/// A context with a client in it.
pub struct SharedContext {
    pub context: Arc<Context>,
    client: Weak<dyn Client>,
}

/// What clients have set. Chrome then ends our own setting with theirs, and takes no repeat of it as a change.
#[derive(Default)]
struct Overridden {
    size: bool,
    focus: bool,
}

impl SharedContext {
    pub fn join(context: Arc<Context>, client: Weak<dyn Client>) -> Self {
        context.state().features.get::<Clients>().0.push(client.clone());
        Self { context, client }
    }

    pub fn id(&self) -> &str {
        &self.context.id
    }

    pub async fn hides(&self, target_id: &str) -> bool {
        targets::is_hidden(&self.context, target_id).await
    }

    /// The tab that is this target, or has it as a frame.
    pub fn tab(&self, target_id: &str) -> Option<Tab> {
        let state = self.context.state();
        let (id, tab) = state.tabs.iter().find(|(_, tab)| tab.frame(target_id).is_some())?;
        Some(Tab::new(self.context.clone(), id, tab))
    }

    pub fn download_file(&self, id: &str) -> PathBuf {
        self.context.download_folder().join(id)
    }

    pub fn note_command(&self, method: &str) {
        self.context.update(|state| {
            // Any command may change what a checkpoint holds.
            state.mark_unsaved();
            match method.split_once('.').map_or("", |(_, name)| name) {
                "setDeviceMetricsOverride" | "setVisibleSize" | "setWindowBounds" | "setContentsSize" => {
                    state.features.get::<Overridden>().size = true;
                }
                "setFocusEmulationEnabled" => state.features.get::<Overridden>().focus = true,
                _ => {}
            }
        });
    }

    /// For when the client has stopped listening to a tab.
    pub fn answer_abandoned_dialogs(&self) {
        self.context.update(|state| dialogs::answer_abandoned(&self.context, state));
    }

    /// Call it once Chrome has been told to detach the client. Chrome resets some emulation and all permissions
    /// then, whoever has set them, so the last client to leave has ours sent again.
    pub fn leave(&self) {
        let context = &self.context;
        context.update(|state| {
            state.features.get::<Clients>().0.retain(|client| !client.ptr_eq(&self.client));
            dialogs::answer_abandoned(context, state);
            if !clients(&mut state.features).is_empty() {
                return;
            }
            let (overridden, settings) = (state.features.take::<Overridden>(), state.settings());
            drop(permissions::apply(context, settings, &Settings::default()));
            for (link, kind) in state.links().filter(|(_, kind)| !kind.is_worker()) {
                if kind == TargetKind::Tab && overridden.size {
                    link.post(ClearDeviceMetricsOverride {});
                }
                if kind == TargetKind::Tab && overridden.focus {
                    [false, true].into_iter().for_each(|enabled| link.post(SetFocusEmulationEnabled { enabled }));
                }
                emulation::apply(link, kind, &context.browser, settings, None);
            }
        });
    }
}

/// The area of the tab's whole page, in device pixels.
pub async fn page_pixels(tab: &Tab) -> Result<f64> {
    let size = tab.link.call_as::<Value, _>(GetLayoutMetrics {}).await?["contentSize"].take();
    Ok(["width", "height"].iter().filter_map(|side| size[side].as_f64()).product())
}
