//! A client's downloads. Chrome goes on saving to our folder, where the limits hold and ReadDownload finds them.
//! The client hears of those in its contexts, and gets a copy in the folder that it has named.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::checks::{Params, is_true, text};
use super::commands::Step;
use super::relay::Relay;
use super::replies::Asker;
use crate::chrome::protocol::target::TargetInfo;
use crate::error::{Error, Reason, Result};
use crate::page::network::downloads;

#[derive(Default)]
pub struct Downloads {
    /// By the ids of their contexts.
    behaviors: HashMap<String, Behavior>,
    running: HashMap<String, Running>,
}

#[derive(Clone, Default)]
enum Behavior {
    #[default]
    Keep,
    Deny,
    CopyUnderName(PathBuf),
    CopyUnderId(PathBuf),
}

struct Running {
    context_id: String,
    behavior: Behavior,
    /// Whether it has reached the client, and at which path. It is absent until that has been tried.
    delivery: Option<Result<Option<PathBuf>>>,
}

impl Relay {
    pub(super) fn set_download_behavior(&mut self, asker: &Asker, sender: &TargetInfo, params: Params) -> Result<Step> {
        let behavior = match (text(&params, "behavior")?, text(&params, "downloadPath")?) {
            (Some("deny"), _) => Behavior::Deny,
            (Some("default"), _) => Behavior::Keep,
            (Some("allow" | "allowAndName"), _) if !self.access.is_own_user => Behavior::Keep,
            (Some("allow" | "allowAndName"), None) => return Err(Error::required("downloadPath")),
            (Some("allow"), Some(folder)) => Behavior::CopyUnderName(folder.into()),
            (Some("allowAndName"), Some(folder)) => Behavior::CopyUnderId(folder.into()),
            _ => return Err(Error::invalid("behavior must be allow, allowAndName, deny or default")),
        };
        let context_id = self.context_id(sender, &params)?.to_owned();
        self.downloads.behaviors.retain(|id, _| self.contexts.find(id).is_some());
        self.downloads.behaviors.insert(context_id, behavior);
        if let Some(attachment) = self.attachments.get_mut(&asker.session) {
            attachment.hears_downloads = is_true(&params, "eventsEnabled");
        }
        Ok(Step::Answer(json!({})))
    }

    pub(super) fn on_download_begun(&mut self, context_id: String, params: Value) {
        let (Some(id), Some(context)) = (params["guid"].as_str(), self.contexts.find(&context_id)) else { return };
        let behavior = self.downloads.behaviors.get(&context_id).cloned().unwrap_or_default();
        if matches!(behavior, Behavior::Deny) {
            downloads::cancel(&context.context, id);
        }
        self.downloads.running.retain(|_, running| self.contexts.find(&running.context_id).is_some());
        self.downloads.running.insert(id.into(), Running { context_id, behavior, delivery: None });
        self.announce("Browser.downloadWillBegin", &params);
    }

    pub(super) async fn on_download_progress(&mut self, context_id: &str, mut params: Value) {
        let id = params["guid"].as_str().unwrap_or_default().to_owned();
        if self.downloads.running.get(&id).is_none_or(|running| running.context_id != context_id) {
            return;
        }
        self.deliver_if_complete(&params).await;
        params.as_object_mut().and_then(|params| params.remove("filePath"));
        if params["state"] != "inProgress" {
            match self.downloads.running.remove(&id).and_then(|running| running.delivery) {
                Some(Ok(Some(path))) => params["filePath"] = path.to_string_lossy().into(),
                Some(Ok(None)) => {}
                _ => params["state"] = "canceled".into(),
            }
        }
        self.announce("Browser.downloadProgress", &params);
    }

    pub(super) async fn deliver_if_complete(&mut self, progress: &Value) {
        let id = progress["guid"].as_str().filter(|_| progress["state"] == "completed").unwrap_or_default();
        let is_due = |running: &&Running| running.delivery.is_none() && !matches!(running.behavior, Behavior::Deny);
        let Some(running) = self.downloads.running.get(id).filter(is_due) else { return };
        let delivery = self.deliver(id, running).await;
        if let Err(error) = &delivery {
            self.session.add_notice(format!("a DevTools client did not get its download: {error}"));
        }
        self.downloads.running.entry(id.into()).and_modify(|running| running.delivery = Some(delivery));
    }

    async fn deliver(&self, id: &str, running: &Running) -> Result<Option<PathBuf>> {
        let gone = || Error::new(Reason::FileNotFound, "its context was closed");
        let (source, default) = (self.contexts.find(&running.context_id).ok_or_else(gone)?, &self.contexts.default);
        let (download, _) = downloads::finished(&source.context, id).await?;
        let path = match &running.behavior {
            Behavior::CopyUnderId(folder) => folder.join(id),
            Behavior::CopyUnderName(folder) => folder.join(download.name),
            // A context that the client has made has no id by which ReadDownload could find it.
            _ if source.id() != default.id() => {
                return downloads::copy_from(&default.context, &source.context, id).await.map(|()| None);
            }
            _ => return Ok(None),
        };
        match copy(&source.download_file(id), &path).await {
            Ok(()) => Ok(Some(path)),
            Err(error) => Err(Error::invalid(format!("cannot write {}: {error}", path.display()))),
        }
    }

    fn announce(&self, method: &str, params: &Value) {
        for (session, _) in self.attachments.iter().filter(|(_, attachment)| attachment.hears_downloads) {
            self.send(session, json!({"method": method, "params": params}).to_string());
        }
    }
}

/// Programs watch the folder, and take a file for whole once it has no `.crdownload` after its name.
async fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    let partial = to.with_file_name(format!("{}.crdownload", from.file_name().unwrap_or_default().display()));
    tokio::fs::create_dir_all(to.parent().unwrap_or(to)).await?;
    tokio::fs::copy(from, &partial).await?;
    tokio::fs::rename(partial, to).await
}
