//! One place in a session's queue, held for several actions that the caller chooses one by one.

use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use super::registry::Sessions;
use crate::api::proto::CreateSessionRequest;
use crate::api::{Action, Reply};
use crate::error::{Error, Input, Reason, Result};
use crate::session::handle::Session;
use crate::{actions, address};

/// From when its first action leaves the queue until it is dropped, no other call of the session runs.
pub struct Turn {
    sessions: Arc<Sessions>,
    session_id: String,
    deadline: Instant,
    held: Option<Hold>,
    has_run: bool,
}

struct Hold {
    session: Arc<Session>,
    number: u64,
}

impl Sessions {
    /// The session is made if there is none of that id.
    pub fn turn(self: &Arc<Self>, session_id: &str, deadline: Instant) -> Result<Turn> {
        let session_id = super::registry::checked_id(session_id)?.into();
        Ok(Turn { sessions: self.clone(), session_id, deadline, held: None, has_run: false })
    }

    async fn find_or_create(self: &Arc<Self>, id: &str, deadline: Instant) -> Result<Arc<Session>> {
        if let Ok(session) = self.find(id) {
            return Ok(session);
        }
        let creating = async {
            let _alone = self.first_use.lock().await;
            let request = CreateSessionRequest { session_id: id.into(), ..Default::default() };
            match self.create(request, Some(deadline)).await {
                Err(error) if error.reason != Reason::SessionExists => Err(error),
                _ => self.find(id),
            }
        };
        let too_late = |_| Error::new(Reason::TimedOut, "the session was not ready in time");
        timeout_at(deadline, creating).await.map_err(too_late)?
    }
}

impl Turn {
    /// Refuses, with no wait, an action that could not run in this turn.
    pub fn check(&self, action: &mut Action) -> Result<()> {
        if !["", self.session_id.as_str()].contains(&action.session_id()) {
            return Err(Error::invalid("it names another session"));
        }
        action.session_id_mut().clone_from(&self.session_id);
        match action {
            Action::CloseSession(_) => Err(Error::invalid("close_session cannot be a step")),
            _ => actions::validate(action),
        }
    }

    /// Whether any of its actions has succeeded.
    pub fn has_run(&self) -> bool {
        self.has_run
    }

    /// The URL that Navigate would open.
    pub fn page_url(&self, typed: &str) -> Result<url::Url> {
        address::page_url(typed, self.sessions.warm_pool.defaults.allow_file_urls)
    }

    pub async fn run(&mut self, mut action: Action) -> Result<Reply> {
        self.check(&mut action)?;
        if Instant::now() >= self.deadline {
            return Err(Error::new(Reason::TimedOut, "the call ran out of time before this step"));
        }
        let spare = self.held.is_none().then(|| action.clone());
        match (self.enqueue(action).await, spare) {
            // It expired just as it was found.
            (Err(error), Some(action)) if error.reason == Reason::SessionNotFound && error.input == Input::NotSent => {
                if let Some(hold) = self.held.take() {
                    let _ = timeout_at(self.deadline, hold.session.closed.cancelled()).await;
                }
                self.enqueue(action).await
            }
            (result, _) => result,
        }
    }

    async fn enqueue(&mut self, action: Action) -> Result<Reply> {
        let hold = match &self.held {
            Some(hold) => hold,
            None => {
                let session = self.sessions.find_or_create(&self.session_id, self.deadline).await?;
                self.held.insert(Hold { number: session.new_turn(), session })
            }
        };
        let result = hold.session.enqueue_in(Some(hold.number), action, Some(self.deadline)).await;
        self.has_run |= result.is_ok();
        result
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.session.end_turn(self.number);
    }
}
