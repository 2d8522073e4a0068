//! What a tab has asked, while that waits for the answer of a person or a DevTools client.

use serde::Deserialize;

use super::{Tab, TabEvent};
use crate::api::proto::Prompt;
use crate::chrome::Link;
use crate::chrome::protocol::fetch::{AuthResponse, ContinueWithAuth};
use crate::profile::Control;
use crate::timeline::Event;

/// It blocks the tab.
#[derive(Default)]
pub struct OpenDialog(pub Option<DialogOpening>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DialogOpening {
    pub r#type: String,
    pub message: String,
    pub default_prompt: Option<String>,
    /// That of its prompt.
    #[serde(skip)]
    pub id: u32,
}

/// Any prompt but a dialog. The tab goes on meanwhile.
#[derive(Default)]
pub struct OpenPrompt(pub Option<(Prompt, Asker)>);

pub enum Asker {
    /// The node is as DevTools numbers it.
    Chooser {
        frame_id: String,
        node: i64,
    },
    /// The node is as our library numbers it.
    Picker {
        frame_id: String,
        node: u32,
    },
    Login(Challenge),
}

/// A request that waits for a login. It is refused one if this is dropped.
pub struct Challenge {
    pub link: Link,
    pub request_id: String,
    pub login: Option<(String, String)>,
}

impl Drop for Challenge {
    fn drop(&mut self) {
        let auth_challenge_response = match self.login.take() {
            Some((username, password)) => AuthResponse::ProvideCredentials { username, password },
            None => AuthResponse::CancelAuth,
        };
        self.link.post(ContinueWithAuth { request_id: std::mem::take(&mut self.request_id), auth_challenge_response });
    }
}

impl Tab {
    /// The type of its dialog, if one is open.
    pub fn open_dialog(&self) -> Option<String> {
        self.with(|tab| Some(tab.features.get::<OpenDialog>().0.as_ref()?.r#type.clone())).ok()?
    }
}

impl TabEvent<'_> {
    pub fn has_person(&self) -> bool {
        self.profile.control() != Control::Agent
    }

    /// It takes the place of the tab's earlier prompt.
    pub fn ask_person(&mut self, prompt: Prompt, asker: Asker) {
        let prompt = Prompt { id: self.announce_prompt(&prompt.r#type), tab_id: self.tab_id, ..prompt };
        *self.tab.features.get() = OpenPrompt(Some((prompt, asker)));
    }

    /// Returns the prompt's id.
    pub fn announce_prompt(&self, kind: &str) -> u32 {
        self.publish(Event::new("prompt", self.tab_id, format!("the page waits for an answer: {kind}")))
    }
}
