//! What the tour does and says.

use std::time::Duration;

use futures_util::TryStreamExt;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::api::proto::{GetSessionRequest, Session, WatchEventsRequest};
use crate::api::{Reply, from_json, to_json};
use crate::cli::output::print;
use crate::client::{Client, ClientError};
use crate::error::{Error, Reason};

type Answer<T> = Result<T, ClientError>;

/// The pause after a step, and the longer one after a caption.
const BEAT: Duration = Duration::from_millis(700);
const READING_TIME: Duration = Duration::from_millis(2600);
/// The tour is no test of the machine's speed.
const STEP_TIMEOUT_MS: u32 = 30_000;

pub struct Tour {
    pub client: Client,
    pub session_id: String,
    pub checkpoint: String,
    pub site: String,
    /// How long a person gets to do their part.
    pub wait: Duration,
    /// No pauses.
    pub is_quick: bool,
}

impl Tour {
    pub async fn run(&self) -> Answer<()> {
        self.act(json!({"action": "navigate", "url": self.site})).await?;
        let is_attended =
            self.hand_off("Welcome! Hand control back to the agent to start the tour.", self.wait).await?;
        let wait = if is_attended { self.wait } else { Duration::ZERO };
        self.find_a_train().await?;
        self.show_a_checkpoint().await?;
        self.pass_the_second_factor(wait).await?;

        self.say("Booked. Every step is in the timeline, with its receipt and its duration.").await?;
        self.highlight("#ticket", "Here is the ticket").await?;
        if let Reply::GetText(text) = self.act(json!({"action": "get_text", "selector": "#ticket h2"})).await? {
            let journey = to_json::value(text.value.unwrap_or_default());
            self.say(&format!("The agent reads the ticket: {}. That is the tour.", journey.as_str().unwrap_or("")))
                .await?;
        }
        self.hand_off("The tour is over. Look around, and hand back to end the demo.", wait).await.map(drop)
    }

    async fn find_a_train(&self) -> Answer<()> {
        self.act(json!({"action": "navigate", "url": self.site, "reason": "Opening the railway's site"})).await?;
        self.say("This is a real Chrome, live. An agent is about to book a night train.").await?;
        self.say("It finds controls as you do: by their labels and their text.").await?;
        self.highlight("#search", "Found the search form").await?;
        self.step(json!({"action": "type", "selector": "label=To", "text": "Venice", "human": !self.is_quick,
            "reason": "Choosing a destination"}))
            .await?;
        self.step(json!({"action": "select", "selector": "label=Cabin", "value": "Sleeper", "reason": "A real bed"}))
            .await?;
        self.click("text=Find trains", "Searching").await?;
        self.say("The toast at the top gives the reason for each action.").await?;
        self.highlight("[data-city=Venice]", "One train goes to Venice").await?;
        self.click("aria-label=Book Venice", "Taking the 23:20").await
    }

    async fn show_a_checkpoint(&self) -> Answer<()> {
        self.say("Typing is real key presses, so the page reacts as it would to yours.").await?;
        for (field, text) in [("Passenger", "Ada"), ("Email", "ada@example.com")] {
            self.step(json!({"action": "type", "selector": format!("label={field}"), "text": text,
                "human": !self.is_quick, "reason": "Filling in the booking"}))
                .await?;
        }
        self.step(json!({"action": "check", "selector": "label=Breakfast", "reason": "Adding breakfast"})).await?;
        self.say("A checkpoint keeps the cookies, the storage and the half-filled form.").await?;
        self.step(json!({"action": "save_state", "snapshot_name": self.checkpoint, "reason": "Saving a checkpoint"}))
            .await?;
        self.say("Now we throw all of it away…").await?;
        self.act(json!({"action": "execute_js", "script": "localStorage.clear()", "reason": "Wiping the storage"}))
            .await?;
        self.step(json!({"action": "navigate", "url": self.site, "reason": "Starting over"})).await?;
        self.say("…and one call brings it back.").await?;
        self.step(json!({"action": "load_state", "snapshot_name": self.checkpoint, "include_url": true,
            "reason": "Loading the checkpoint"}))
            .await?;
        self.highlight("form", "The form is as it was").await?;
        self.click("text=Continue", "Placing the booking").await
    }

    async fn pass_the_second_factor(&self, wait: Duration) -> Answer<()> {
        self.say("A second factor! The agent pauses and asks a person to step in.").await?;
        self.highlight(".sms", "A code has come").await?;
        self.hand_off("Click the Code field, type the code from the message, confirm, and hand back.", wait).await?;
        if self.describe().await?.url.ends_with("/code.html") {
            self.say("The code is still wanted, so the agent enters it after all.").await?;
            self.step(json!({"action": "fill", "selector": "#code", "text": "4821", "reason": "Entering the code"}))
                .await?;
            self.click("text=Confirm", "Confirming").await?;
        }
        Ok(())
    }

    async fn say(&self, text: &str) -> Answer<()> {
        self.act(json!({"action": "subtitle", "text": text})).await?;
        print(&format!("  {text}"));
        self.pause(READING_TIME).await;
        Ok(())
    }

    async fn highlight(&self, selector: &str, reason: &str) -> Answer<()> {
        self.step(json!({"action": "highlight", "selector": selector, "duration_ms": 2000, "reason": reason})).await?;
        self.pause(BEAT).await;
        Ok(())
    }

    async fn click(&self, selector: &str, reason: &str) -> Answer<()> {
        self.step(json!({"action": "click", "selector": selector, "reason": reason})).await
    }

    async fn step(&self, action: Value) -> Answer<()> {
        self.act(action).await?;
        self.pause(BEAT).await;
        Ok(())
    }

    async fn pause(&self, time: Duration) {
        if !self.is_quick {
            sleep(time).await;
        }
    }

    /// Runs an action, after the person if they have taken control meanwhile.
    async fn act(&self, action: Value) -> Answer<Reply> {
        let Value::Object(action) = action else { unreachable!("an action is an object") };
        let mut action = from_json::action(action)?;
        action.session_id_mut().clone_from(&self.session_id);
        action.options_mut().timeout_ms = STEP_TIMEOUT_MS;
        loop {
            match self.client.call_encoded(action.path(), action.encode_request()).await {
                Err(error) if error.reason == Reason::ControlPaused.name() => self.handed_back().await?,
                reply => {
                    let reply = Reply::decode(action.name(), &reply?);
                    return Ok(reply.map_err(|error| Error::internal(format!("unreadable reply: {error}")))?);
                }
            }
        }
    }

    /// Tells whether a person handed back in time.
    async fn hand_off(&self, message: &str, wait: Duration) -> Answer<bool> {
        if wait.is_zero() {
            return Ok(false);
        }
        self.act(json!({"action": "update_session", "control": "human", "handoff_message": message})).await?;
        print(&format!("On the dashboard, within {}: {message}", humantime::format_duration(wait)));
        match timeout(wait, self.handed_back()).await {
            Ok(handed_back) => handed_back.map(|()| true),
            Err(_) => self.act(json!({"action": "update_session", "control": "agent"})).await.map(|_| false),
        }
    }

    async fn handed_back(&self) -> Answer<()> {
        let request = WatchEventsRequest { session_id: self.session_id.clone(), ..Default::default() };
        let mut events = std::pin::pin!(self.client.stream(request).await?);
        // The stream begins with past events, so the session itself is asked. That also tells why a stream ended.
        while self.describe().await?.control != "agent" {
            while events.try_next().await?.is_some_and(|event| event.control != "agent") {}
        }
        Ok(())
    }

    async fn describe(&self) -> Answer<Session> {
        let request = GetSessionRequest { session_id: self.session_id.clone(), options: None };
        Ok(self.client.call(request).await?.session.unwrap_or_default())
    }
}
