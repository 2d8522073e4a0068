//! Gives the client the events of its own targets. Only those of the domain `Target` can tell of any other.

use serde_json::Value;

use super::inbox::Incoming;
use super::relay::Relay;
use super::replies::{SERVER_ERROR, SESSION_NOT_FOUND, read};
use crate::chrome::envelope;
use crate::chrome::protocol::target::TargetInfo;
use crate::error::{Error, Result};
use crate::limits;

impl Relay {
    pub(super) async fn on_incoming(&mut self, incoming: Incoming) -> Result<()> {
        match incoming {
            Incoming::Message(message) => match envelope::id(message.as_bytes()) {
                Some((id, start)) => self.on_reply(id, start, message).await,
                None => self.on_event(message).await,
            },
            Incoming::Missed(id, error) => {
                self.pending.remove(&id).inspect(|missed| self.refuse(&missed.asker, SERVER_ERROR, &error.to_string()));
            }
            Incoming::DownloadBegun { context_id, params } => self.on_download_begun(context_id, params),
            Incoming::DownloadProgress { context_id, params } => self.on_download_progress(&context_id, params).await,
        }
        match self.attachments.len() > limits::DEVTOOLS_ATTACHMENTS {
            true => Err(Error::limit(format!("the client had more than {} attachments", limits::DEVTOOLS_ATTACHMENTS))),
            false => Ok(()),
        }
    }

    async fn on_event(&mut self, mut message: String) {
        let (Some(method), Some(session)) = (envelope::method(&message), envelope::session(message.as_bytes())) else {
            return;
        };
        if method.starts_with("Target.") {
            let (session, mut event) = (session.to_owned(), read(&message));
            if self.on_target_event(&session, method, &mut event["params"]).await {
                let mut message = event.to_string();
                envelope::remove_session(&mut message);
                self.send(&session, message);
                if method == "Target.detachedFromTarget" {
                    self.forget_attachment(event["params"]["sessionId"].as_str().unwrap_or_default());
                }
            }
            return;
        }
        let Some(attachment) = self.attachments.get(session) else { return };
        if attachment.target.is_browser() && !method.starts_with("Tracing.") {
            return;
        }
        let is_root = session == self.root;
        if method == "Page.downloadProgress" {
            // Whoever hears this looks for the file next.
            self.deliver_if_complete(&read(&message)["params"]).await;
        }
        if is_root {
            envelope::remove_session(&mut message);
        }
        self.send_whole(message);
    }

    /// Returns whether the client is to hear it.
    async fn on_target_event(&mut self, session: &str, method: &str, params: &mut Value) -> bool {
        let target: TargetInfo = serde_json::from_value(params["targetInfo"].clone()).unwrap_or_default();
        if !self.attachments.contains_key(session) {
            if method == "Target.targetCreated" && self.reaches(&target).await {
                self.on_discovered(session, &target);
            }
            return false;
        }
        let text = |name: &str| params[name].as_str().unwrap_or_default().to_owned();
        let (child, target_id) = (text("sessionId"), text("targetId"));
        match method {
            // Chrome attaches only to a target that was checked, or to a frame or a worker of one.
            "Target.attachedToTarget" => {
                let is_waiting = self.auto_attach.take_announcement(session, &target.target_id);
                let attachment = self.attach(&child, session, target);
                (attachment.is_automatic, attachment.is_waiting) = (is_waiting.is_some(), is_waiting == Some(true));
                is_waiting.inspect(|is_waiting| params["waitingForDebugger"] = (*is_waiting).into());
                true
            }
            "Target.detachedFromTarget" => self.attachments.contains_key(&child),
            "Target.targetCreated" | "Target.targetInfoChanged" => {
                let is_own =
                    self.attachments[session].discovered.contains(&target.target_id) || self.reaches(&target).await;
                let discovered = &mut self.attachments.get_mut(session).expect("it was there").discovered;
                discovered.extend(is_own.then_some(target.target_id));
                is_own
            }
            "Target.targetCrashed" => self.attachments[session].discovered.contains(&target_id),
            "Target.targetDestroyed" => {
                self.attachments.get_mut(session).expect("it was there").discovered.remove(&target_id)
            }
            _ => false,
        }
    }

    /// Chrome tells neither of the sessions below one that ends, nor what has become of its commands.
    fn forget_attachment(&mut self, session: &str) {
        let Some(gone) = self.attachments.remove(session) else { return };
        self.stop_listening(session, &gone.target);
        if gone.is_automatic {
            self.inbox.resume(&gone.target.target_id);
        }
        self.stop_auto_attach(session);
        let unanswered: Vec<_> = self.pending.extract_if(|_, pending| pending.asker.session == session).collect();
        for (_, pending) in unanswered {
            self.refuse(&pending.asker, SESSION_NOT_FOUND, "Session with given id not found.");
        }
        let children = self.attachments.iter().filter(|(_, attachment)| attachment.parent == session);
        for child in children.map(|(child, _)| child.clone()).collect::<Vec<_>>() {
            self.forget_attachment(&child);
        }
    }
}
