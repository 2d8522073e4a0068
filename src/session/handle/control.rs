//! Passes control of a session between its agent and a person.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::Session;
use crate::call::Call;
use crate::chrome::CallError;
use crate::error::{Error, Input, Reason, Result};
use crate::page::input::{Stroke, prompts};
use crate::page::{Context, Tab};
use crate::profile::Control;
use crate::timeline::Event;

impl Session {
    pub fn set_control(&self, mut control: Control) {
        if let Control::Human(message) = &mut control {
            self.profile.redact(message);
        }
        let mut held_input = self.held_input.lock();
        if control == Control::Agent {
            held_input.let_go();
        }
        if !self.profile.set_control(control.clone()) {
            return;
        }
        if control != Control::Agent {
            self.journal().note_gap("A person had control here. What they did is not in the flow.");
        }
        drop(self.apply_profile());
        self.wake_tabs_in_use();
        self.living_context().filter(|_| control == Control::Agent).inspect(prompts::abandon);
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

    /// Sends a person's input at once. Each result ends when the page has had its event.
    pub fn send_strokes(
        &self,
        tab: &Tab,
        strokes: Vec<Stroke>,
    ) -> Result<Vec<BoxFuture<'static, Result<(), CallError>>>> {
        // Under the lock, nothing can be pressed after a hand-back has let go.
        let mut held_input = self.held_input.lock();
        self.check_human_control()?;
        Ok(strokes.into_iter().map(|stroke| held_input.send(tab, stroke)).collect())
    }

    fn check_human_control(&self) -> Result<()> {
        match self.profile.control() {
            Control::Human(_) => Ok(()),
            Control::Agent => {
                Err(Error::new(Reason::ControlPaused, "the agent has control. Set control to \"human\" first"))
            }
        }
    }

    /// Refuses a changing action while a person has control, and stops one that is still waiting when they take it.
    /// The call's `hung_up` must be its own.
    pub async fn unless_paused<T>(&self, call: &Call, acting: impl Future<Output = Result<T>>) -> Result<T> {
        let (mut control, mut acting) = (self.profile.watch_control(), std::pin::pin!(acting));
        if *control.borrow() != Control::Agent {
            return Err(Error::paused());
        }
        tokio::select! {
            biased;
            _ = control.wait_for(|control| *control != Control::Agent) => {}
            result = &mut acting => return result,
        }
        if call.input() != Input::NotSent {
            return acting.await;
        }
        // It is not dropped, so that it takes its guards out of the page.
        call.caller().hung_up.cancel();
        acting.await.map_err(|_| Error::paused())
    }
}
