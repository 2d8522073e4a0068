//! Who drives a session: its agent, or a person who has stepped in.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use super::Session;
use crate::api::Action;
use crate::api::proto::SendInputRequest;
use crate::call::Call;
use crate::error::{Error, Input, Reason, Result};
use crate::limits::{self, check_bytes};
use crate::page::{Context, Stroke};
use crate::session::lifecycle::registry::Sessions;
use crate::timeline::Event;
use crate::words::choose;

const MESSAGE_BYTES: usize = 1000;
const INPUT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Control {
    #[default]
    Agent,
    /// With what the person is asked to do, if anything.
    Human(String),
}

impl Control {
    /// What an UpdateSession asks for, if it speaks of control.
    pub fn parse(control: &str, handoff_message: &str) -> Result<Option<Self>> {
        check_bytes("handoff_message", handoff_message.len(), MESSAGE_BYTES)?;
        match choose("control", control, &[("agent", Self::Agent), ("human", Self::Human(handoff_message.into()))])? {
            None | Some(Self::Agent) if !handoff_message.is_empty() => {
                Err(Error::invalid("handoff_message needs control to be \"human\""))
            }
            control => Ok(control),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Human(_) => "human",
        }
    }

    pub fn handoff_message(&self) -> &str {
        match self {
            Self::Agent => "",
            Self::Human(message) => message,
        }
    }
}

impl Session {
    pub fn set_control(&self, mut control: Control) {
        if let (Control::Human(message), Some(redactor)) = (&mut control, self.redactor()) {
            redactor.redact(message);
        }
        let mut held_input = self.held_input.lock();
        if control == Control::Agent {
            held_input.let_go();
        }
        if self.control.send_replace(control.clone()) == control {
            return;
        }
        if control != Control::Agent {
            self.journal.lock().note_gap("A person had control here. What they did is not in the flow.");
        }
        let text = match &control {
            Control::Agent => "the agent has control".into(),
            Control::Human(message) if message.is_empty() => "a person has control".into(),
            Control::Human(message) => format!("a person has control: {message}"),
        };
        self.publish(Event { control: control.name().into(), ..Event::new("control", 0, text) });
    }

    /// The context for a person to act on, which counts as use of the session.
    pub fn context_for_a_person(&self) -> Result<Arc<Context>> {
        self.check_human_control()?;
        self.note_use();
        self.living_context().filter(|_| !self.is_down()).ok_or_else(|| {
            self.wake();
            Error::new(Reason::BrowserCrashed, "the page has died and is being brought back. Try again")
        })
    }

    fn check_human_control(&self) -> Result<()> {
        match *self.control.borrow() {
            Control::Human(_) => Ok(()),
            Control::Agent => {
                Err(Error::new(Reason::ControlPaused, "the agent has control. Set control to \"human\" first"))
            }
        }
    }

    /// Refuses a changing action while a person has control, and stops one that is still waiting when they take it.
    /// The call's `hung_up` must be its own.
    pub async fn unless_paused<T>(&self, call: &Call, acting: impl Future<Output = Result<T>>) -> Result<T> {
        let paused = || {
            let problem = "a person has control of the session. Reads still work; try again when they hand it back";
            Error::new(Reason::ControlPaused, problem)
        };
        let (mut control, mut acting) = (self.control.subscribe(), std::pin::pin!(acting));
        if *control.borrow() != Control::Agent {
            return Err(paused());
        }
        tokio::select! {
            biased;
            _ = control.wait_for(|control| *control != Control::Agent) => {}
            result = &mut acting => return result,
        }
        if call.input() != Input::NotSent {
            return acting.await;
        }
        // Not dropped, so that it takes its guards out of the page.
        call.caller().hung_up.cancel();
        acting.await.map_err(|_| paused())
    }
}

impl Sessions {
    pub async fn send_input(&self, request: SendInputRequest) -> Result<()> {
        match request.events.len() {
            0 => return Err(Error::required("events")),
            1..=limits::INPUT_EVENTS => {}
            count => {
                return Err(Error::limit(format!("there are {count} events; the limit is {}", limits::INPUT_EVENTS)));
            }
        }
        let parse = |(index, event)| Stroke::parse(event).map_err(|error| error.about(format!("events[{index}]")));
        let strokes = request.events.into_iter().enumerate().map(parse).collect::<Result<Vec<_>>>()?;
        let session = self.find(&request.session_id)?;
        let context = session.context_for_a_person()?;
        let tab = context.tab(0).await?;
        let sent: Vec<_> = {
            // Under the lock, nothing can be pressed after a hand-back has let go.
            let mut held_input = session.held_input.lock();
            session.check_human_control()?;
            strokes.into_iter().map(|stroke| held_input.send(&tab, stroke)).collect()
        };
        // An event may close its tab or replace its page, and then has no answer but an error.
        timeout(INPUT_TIMEOUT, join_all(sent)).await.map(drop).map_err(|_| Error {
            input: Input::Sent,
            ..Error::new(Reason::TimedOut, "the page is busy, and has not taken the input yet")
        })
    }
}

/// Narration is not: the agent may well have something to tell the person. Steps are judged one by one.
pub fn is_paused_by_a_person(action: &Action) -> bool {
    action.changes_page() && !["batch", "eval", "run_flow", "subtitle", "highlight"].contains(&action.name())
}
