//! Hands out browser contexts, and keeps a few warm so that a new session need not wait for one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::health::Health;
use crate::chrome::Pool;
use crate::cluster_lease;
use crate::egress::Rules;
use crate::error::{Error, Reason, Result};
use crate::page::{self, Context};
use crate::profile::{Profile, Settings};

const OPEN_TIMEOUT: Duration = Duration::from_secs(30);
/// Starting a renderer takes a core, so a session that was just made gets the first turn.
const REFILL_DELAY: Duration = Duration::from_millis(30);
/// A session that comes back starts two renderers, and gets longer.
const LONGEST_REFILL_PAUSE: Duration = Duration::from_millis(300);
const COOLING: Duration = Duration::from_secs(300);
const RETRY_DELAYS: std::ops::RangeInclusive<Duration> = Duration::from_millis(250)..=Duration::from_secs(10);

pub struct WarmPool {
    pub pool: Pool,
    pub defaults: Arc<Settings>,
    pub health: Health,
    wanted: usize,
    warm: Mutex<VecDeque<Arc<Context>>>,
    taken: Notify,
    /// Each receiver puts off the next refill.
    pauses: watch::Sender<()>,
}

impl WarmPool {
    pub fn new(pool: Pool, defaults: Settings, wanted: usize, health: Health) -> Self {
        Self {
            pool,
            defaults: defaults.into(),
            health,
            wanted,
            warm: Mutex::default(),
            taken: Notify::new(),
            pauses: Default::default(),
        }
    }

    /// The pool waits a short while with its next refill, until the result is dropped.
    pub fn pause_refill(&self) -> impl Send + use<> {
        self.pauses.subscribe()
    }

    /// A context that has been told of the profile.
    pub fn context<'a>(&'a self, profile: &'a Arc<Profile>) -> BoxFuture<'a, Result<Arc<Context>>> {
        async move {
            let settings = profile.settings()?;
            let rules = Rules::new(settings.egress.clone(), settings.allowed_hosts.clone(), settings.proxy.as_ref())?;
            let context = self.warm_or_new(profile, &settings).await?;
            context.enforce(rules);
            Ok(context)
        }
        .boxed()
    }

    async fn warm_or_new(&self, profile: &Arc<Profile>, settings: &Settings) -> Result<Arc<Context>> {
        self.taken.notify_one();
        let dedicated = profile.read_request(|request| request.dedicated_browser)?;
        // Chrome's proxy is fixed when a context is made, but our SOCKS proxy can be told of the session's later.
        let fits_warm = settings.chrome_kind() == self.defaults.chrome_kind();
        if let Some(context) = (!dedicated && fits_warm).then(|| self.take_warm()).flatten() {
            match in_time(page::apply(&context, profile)).await {
                Err(error) if error.reason == Reason::BrowserUnavailable => {}
                applied => return applied.map(|()| context),
            }
        }
        self.open(profile, dedicated).await
    }

    /// Never ends. With `cools`, a tenant that makes no sessions for a while has no Chrome kept for it.
    pub async fn keep_warm(&self, starts_warm: bool, cools: bool) {
        if !starts_warm {
            self.taken.notified().await;
        }
        let mut retry_delay = *RETRY_DELAYS.start();
        loop {
            let oldest = {
                let mut warm = self.warm.lock();
                warm.retain(|context| !context.is_lost());
                (warm.len() >= self.wanted && self.health.is_good()).then(|| warm.front().map(|context| context.loss()))
            };
            if let Some(loss) = oldest {
                tokio::select! {
                    () = self.taken.notified() => {
                        let _ = timeout(LONGEST_REFILL_PAUSE, self.pauses.closed()).await;
                        sleep(REFILL_DELAY).await;
                    }
                    Some(()) = futures_util::future::OptionFuture::from(loss) => {}
                    () = sleep(COOLING), if cools => {
                        self.warm.lock().clear();
                        self.pool.rest().await;
                        self.taken.notified().await;
                    }
                }
                continue;
            }
            cluster_lease::until_held().await;
            match self.open(&Profile::new(&self.defaults, Ok(Default::default())), false).await {
                Ok(context) => {
                    page::warm_up(&context);
                    self.warm.lock().extend((self.wanted > 0).then_some(context));
                    retry_delay = *RETRY_DELAYS.start();
                }
                Err(_) if !cluster_lease::is_held() => {}
                Err(error) => {
                    tracing::error!("{error}\n`browserd doctor` says how to mend this");
                    self.health.report(Err(error));
                    sleep(retry_delay).await;
                    retry_delay = (retry_delay * 2).min(*RETRY_DELAYS.end());
                }
            }
        }
    }

    pub fn warm_count(&self) -> usize {
        self.warm.lock().len()
    }

    fn take_warm(&self) -> Option<Arc<Context>> {
        let mut warm = self.warm.lock();
        std::iter::from_fn(|| warm.pop_front()).find(|context| !context.is_lost() && context.crashed_tab(0).is_none())
    }

    async fn open(&self, profile: &Arc<Profile>, dedicated: bool) -> Result<Arc<Context>> {
        cluster_lease::check()?;
        let kind = profile.settings()?.chrome_kind();
        let slot = if dedicated { self.pool.dedicated_slot(kind).await? } else { self.pool.slot(kind).await? };
        let context = in_time(page::open(slot, profile).boxed()).await?;
        self.health.report(Ok(()));
        Ok(context)
    }
}

/// Nothing has been done for the caller yet, so Chrome's failure here is one that they may retry.
async fn in_time<T>(opening: impl Future<Output = Result<T>>) -> Result<T> {
    let unavailable =
        |cause: &str| Error::new(Reason::BrowserUnavailable, format!("Chrome could not open a page: {cause}"));
    match timeout(OPEN_TIMEOUT, opening).await {
        Ok(Err(error)) if error.reason != Reason::InvalidArgument => Err(unavailable(&error.message)),
        Ok(result) => result,
        Err(_) => Err(unavailable("it did not answer")),
    }
}
