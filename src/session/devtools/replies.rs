//! Gives Chrome's replies to the client, under the ids that it chose.

use serde_json::{Value, json};

use super::relay::Relay;
use crate::chrome::envelope;

pub const SERVER_ERROR: i32 = -32000;
pub const SESSION_NOT_FOUND: i32 = -32001;
pub const METHOD_NOT_FOUND: i32 = -32601;

/// A command as the client knows it.
#[derive(Clone, Default)]
pub struct Asker {
    pub id: i64,
    pub session: String,
}

pub struct Pending {
    pub asker: Asker,
    /// The DevTools session that Chrome answers on.
    pub sent_on: String,
    pub after: After,
}

/// What a reply means to the relay.
pub enum After {
    Nothing,
    /// It is the relay's own question, of which the client knows nothing.
    RootDescribed,
    Resumed(String),
    TargetsListed,
    TargetCreated,
    WindowNamed,
    ContextDisposed(String),
    /// The targets that were there already have all been discovered.
    AutoAttachSet,
}

impl Relay {
    /// `start` is where the message goes on after Chrome's id.
    pub(super) async fn on_reply(&mut self, id: u64, start: usize, mut message: String) {
        let Some(Pending { asker, sent_on, after }) = self.pending.remove(&id) else {
            return self.on_automatic_reply(id);
        };
        envelope::remove_session(&mut message);
        message.replace_range(..start, &format!("{{\"id\":{}", asker.id));
        let result = || read(&message)["result"].take();
        match after {
            After::Nothing => {}
            After::RootDescribed => {
                let target = serde_json::from_value(result()["targetInfo"].take()).ok();
                return self
                    .attachments
                    .get_mut(&sent_on)
                    .into_iter()
                    .zip(target)
                    .for_each(|(root, it)| root.target = it);
            }
            After::Resumed(target_id) => self.inbox.resume(&target_id),
            After::TargetsListed => {
                let mut own = Vec::new();
                for target in result()["targetInfos"].as_array_mut().map(std::mem::take).unwrap_or_default() {
                    if self.reaches(&serde_json::from_value(target.clone()).unwrap_or_default()).await {
                        own.push(target);
                    }
                }
                return self.answer(&asker, json!({"targetInfos": own}));
            }
            After::WindowNamed => self.windows.extend(result()["windowId"].as_i64()),
            After::ContextDisposed(id) if result().is_object() => self.contexts.remove(&id),
            After::ContextDisposed(_) => {}
            After::TargetCreated => return self.send_once_attached(asker.session, message),
            After::AutoAttachSet => {
                self.auto_attach.note_caught_up(&sent_on);
                return self.send_once_attached(asker.session, message);
            }
        }
        self.send(&asker.session, message);
    }

    pub(super) fn answer(&self, asker: &Asker, result: Value) {
        self.send(&asker.session, json!({"id": asker.id, "result": result}).to_string());
    }

    pub(super) fn refuse(&self, asker: &Asker, code: i32, message: &str) {
        self.send(&asker.session, json!({"id": asker.id, "error": {"code": code, "message": message}}).to_string());
    }
}

/// A page's title or URL may hold half a surrogate pair.
pub fn read(message: &str) -> Value {
    let mut bytes = message.as_bytes().to_vec();
    crate::chrome::replace_lone_surrogates(&mut bytes);
    serde_json::from_slice(&bytes).unwrap_or_default()
}
