//! What the dashboard shows of the pool and of a session's tabs. Neither waits in a queue or counts as use.

use std::collections::HashSet;

use serde::Serialize;

use super::registry::Sessions;
use crate::api::proto::Tab;
use crate::error::Result;

#[derive(Serialize)]
pub struct Load {
    version: &'static str,
    pub max_sessions: usize,
    /// By all tenants. The other counts are this tenant's.
    pub places_used: usize,
    #[serde(skip)]
    pub places_claimed: usize,
    pub ready: usize,
    pub busy: usize,
    pub suspended: usize,
    pub warm: usize,
    pub waiting_calls: usize,
    /// The Chromes that have a session.
    browsers: usize,
    /// Why no session can be made; empty if one can.
    problem: String,
}

impl Sessions {
    pub fn load(&self) -> Load {
        let sessions: Vec<_> = self.all().iter().map(|session| session.describe()).collect();
        let count = |status: &str| sessions.iter().filter(|session| session.status == status).count();
        let in_a_browser = sessions.iter().filter(|session| !session.browser.is_empty());
        Load {
            version: env!("CARGO_PKG_VERSION"),
            max_sessions: self.places.total,
            places_used: self.places.used(),
            places_claimed: self.places.claimed(),
            waiting_calls: self.all().iter().map(|session| session.waiting_calls()).sum(),
            ready: count("ready"),
            busy: count("busy"),
            suspended: count("suspended"),
            warm: self.supply.warm_count(),
            browsers: in_a_browser.map(|session| session.browser_pid).collect::<HashSet<_>>().len(),
            problem: self.supply.health.borrow().as_ref().err().map(ToString::to_string).unwrap_or_default(),
        }
    }

    /// None while the session is suspended.
    pub async fn tabs(&self, id: &str) -> Result<Vec<Tab>> {
        let Some(context) = self.find(id)?.living_context() else { return Ok(Vec::new()) };
        let mut tabs = context.tabs_with_fresh_titles().await;
        if let Some(redactor) = context.redactor() {
            tabs.iter_mut().flat_map(|tab| [&mut tab.url, &mut tab.title]).for_each(|text| redactor.redact(text));
        }
        Ok(tabs)
    }
}
