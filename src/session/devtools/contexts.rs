//! The browser contexts that a client has: the session's, and those that it has made.

use std::sync::{Arc, Weak};

use crate::api::proto::{CreateSessionRequest, Proxy};
use crate::egress::Rules;
use crate::error::{Error, Result};
use crate::page::devtools::{Client, SharedContext};
use crate::page::{self, Context};
use crate::profile::Profile;
use crate::session::lifecycle::Sessions;
use crate::session::pool::capacity::{Place, QuotaPermit};

pub struct Contexts {
    pub sessions: Arc<Sessions>,
    pub default: SharedContext,
    /// Each takes the room of a session.
    made: Vec<(SharedContext, QuotaPermit, Place)>,
    client: Weak<dyn Client>,
}

impl Contexts {
    pub fn new(sessions: Arc<Sessions>, default: Arc<Context>, client: Weak<dyn Client>) -> Self {
        Self { sessions, default: SharedContext::join(default, client.clone()), made: Vec::new(), client }
    }

    pub fn find(&self, id: &str) -> Option<&SharedContext> {
        self.made().chain([&self.default]).find(|context| context.id() == id)
    }

    pub fn made(&self) -> impl Iterator<Item = &SharedContext> {
        self.made.iter().map(|(context, ..)| context)
    }

    /// The new context reaches the network as the session does, and has nothing else of it. Returns its id.
    pub async fn make(&mut self, proxy: Option<Proxy>) -> Result<String> {
        let (session, beside) = (self.default.context.profile().request()?, &self.default.context);
        if proxy.is_some() && (beside.settings().has_rule() || session.proxy.is_some()) {
            return Err(Error::invalid(
                "a context cannot have a proxy of its own where the session has one, or has an egress rule. Give the \
                 proxy to the session",
            ));
        }
        let request = CreateSessionRequest {
            allowed_hosts: session.allowed_hosts,
            proxy: proxy.or(session.proxy),
            ignore_https_errors: session.ignore_https_errors,
            ..Default::default()
        };
        let profile = Profile::new(&self.sessions.warm_pool.defaults, Ok(request));
        let settings = profile.settings()?;
        let rules = Rules::new(settings.egress.clone(), settings.allowed_hosts.clone(), settings.proxy.as_ref())?;
        let quota_permit = self.sessions.quota_permits("", 1).await?.remove(0);
        let place = self.sessions.capacity.take(1, None).await?.remove(0);
        let context = page::open_beside(beside, &profile).await?;
        context.enforce(rules);
        let context = SharedContext::join(context, self.client.clone());
        let id = context.id().to_owned();
        self.made.push((context, quota_permit, place));
        Ok(id)
    }

    pub fn remove(&mut self, id: &str) {
        self.made.retain(|(context, ..)| context.id() != id);
    }
}
