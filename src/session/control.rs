//! Who drives a session: its agent, or a person who has stepped in.

use super::handle::Session;
use crate::error::{Error, Result};
use crate::limits::check_bytes;
use crate::timeline::Event;
use crate::words::choose;

const MESSAGE_BYTES: usize = 1000;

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
        if self.control.send_replace(control.clone()) == control {
            return;
        }
        let text = match &control {
            Control::Agent => "the agent has control".into(),
            Control::Human(message) if message.is_empty() => "a person has control".into(),
            Control::Human(message) => format!("a person has control: {message}"),
        };
        self.publish(Event { control: control.name().into(), ..Event::new("control", 0, text) });
    }
}
