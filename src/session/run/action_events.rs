//! The events of an action: its start, and how it ended.

use tokio::time::Instant;

use crate::api::proto::{BatchResponse, Receipt};
use crate::api::{Action, Reply};
use crate::error::{Reason, Result};
use crate::session::handle::Session;
use crate::timeline::{Event, Running, URL_CHARACTERS};
use crate::words::{is_character_key, quote, shorten};

/// An action whose start has been told.
pub struct ActionEvents<'a> {
    session: &'a Session,
    started: Event,
    began: Instant,
    /// The batch around it, if any.
    outer: Running,
    /// The key of a KeyPress that types a character.
    typed_key: Option<String>,
    is_key_press: bool,
}

impl<'a> ActionEvents<'a> {
    pub fn begin(session: &'a Session, action: &Action, subject: &str) -> Self {
        let (options, timeline) = (action.options(), &session.watchers.timeline);
        let tab_id = match options.tab_id {
            0 => session.context().map_or(0, |context| context.active_tab_id()),
            named => named,
        };
        let outer = timeline.set_running(Running::default());
        let mut started = Event {
            action_name: action.name().into(),
            correlation_id: options.correlation_id.clone(),
            parent_sequence: outer.sequence,
            ..Event::new("action_started", tab_id, subject)
        };
        started.started_sequence = session.publish(started.clone());
        timeline.set_running(Running {
            sequence: started.started_sequence,
            correlation_id: started.correlation_id.clone(),
            tab_id,
        });
        let typed_key = match action {
            Action::KeyPress(press) => Some(press.text()).filter(|key| is_character_key(key)).map(String::from),
            _ => None,
        };
        Self {
            session,
            started,
            began: Instant::now(),
            outer,
            typed_key,
            is_key_press: matches!(action, Action::KeyPress(_)),
        }
    }

    /// Returns the event of its end. The result must be redacted already.
    pub fn end(mut self, result: &mut Result<Reply>) -> Event {
        let mut event = std::mem::take(&mut self.started);
        event.duration_ms = self.began.elapsed().as_millis() as u32;
        match result {
            Ok(reply) => {
                event.r#type = "action_finished".into();
                event.receipt = reply.receipt_mut().map(|receipt| self.without_typed_text(receipt.clone()));
                if let Reply::Batch(BatchResponse { failure: Some(failure), .. }) = reply {
                    (event.r#type, event.failure_reason) = ("action_failed".into(), failure.reason.clone());
                    // Its summary repeats the step's error, which has had its own event.
                    event.receipt.iter_mut().for_each(|own| own.summary = format!("stopped at step {}", failure.step));
                }
                event.text = event.receipt.as_ref().map_or(event.text, |receipt| receipt.summary.clone());
            }
            Err(error) => {
                (event.r#type, event.failure_reason) = ("action_failed".into(), error.reason.name());
                // That error quotes the key, which is often text meant for Type.
                let quotes_key = self.is_key_press && error.reason == Reason::InvalidArgument;
                event.text = if quotes_key { format!("{}: not a key", event.text) } else { error.message.clone() };
            }
        }
        self.session.publish(event.clone());
        event
    }

    fn without_typed_text(&self, mut receipt: Receipt) -> Receipt {
        if let Some(value) = receipt.value.take().filter(|_| receipt.summary.contains("; its value is now ")) {
            receipt.summary = receipt.summary.replacen(&format!("; its value is now {}", quote(&value)), "", 1);
        }
        if let Some(key) = &self.typed_key {
            receipt.summary = receipt.summary.replacen(&format!("pressed {key} in"), "pressed a key in", 1);
        }
        receipt.response.iter_mut().for_each(|response| response.body.clear());
        receipt.held_requests.iter_mut().for_each(|held| held.body.clear());
        // A data URL can have megabytes, and events are kept.
        let navigation = receipt.navigation.iter_mut().map(|navigation| &mut navigation.url);
        let urls = navigation.chain(receipt.new_tab.iter_mut().map(|tab| &mut tab.url)).chain([&mut receipt.url]);
        urls.filter(|url| url.len() > URL_CHARACTERS).for_each(|url| *url = shorten(url, URL_CHARACTERS));
        receipt
    }
}

impl Drop for ActionEvents<'_> {
    fn drop(&mut self) {
        let unended = std::mem::take(&mut self.started);
        if unended.started_sequence > 0 {
            let reason = if self.session.has_ended() { Reason::SessionNotFound } else { Reason::BrowserCrashed };
            let (text, duration_ms) =
                (format!("{}: it was cut off", unended.text), self.began.elapsed().as_millis() as u32);
            let failure_reason = reason.name();
            self.session.publish(Event {
                r#type: "action_failed".into(),
                failure_reason,
                text,
                duration_ms,
                ..unended
            });
        }
        self.session.watchers.timeline.set_running(std::mem::take(&mut self.outer));
    }
}
