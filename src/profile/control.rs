//! Who drives a session: its agent, or a person who has stepped in.

use crate::error::{Error, Result};
use crate::limits::check_bytes;
use crate::words::choose;

const MESSAGE_BYTES: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Control {
    #[default]
    Agent,
    /// It holds what the person is asked to do, if anything.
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

    /// What the person is asked to do, while one has control.
    pub fn handoff(&self) -> Option<&str> {
        match self {
            Self::Agent => None,
            Self::Human(message) => Some(message),
        }
    }
}
