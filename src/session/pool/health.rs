//! Why no session can be made, while that is so.

use tokio::sync::watch;

use crate::error::{Error, Reason, Result};

#[derive(Clone)]
pub struct Health(watch::Sender<Result<()>>);

impl Health {
    pub fn starting() -> Self {
        Self(watch::Sender::new(Err(Error::new(Reason::BrowserUnavailable, "Chrome is starting"))))
    }

    /// Stopping is for good, though a Chrome may still come up during the drain.
    pub fn report(&self, news: Result<()>) {
        self.0.send_if_modified(|health| {
            let is_news = match health {
                Ok(()) => news.is_err(),
                Err(error) => error.reason != Reason::ShuttingDown,
            };
            if is_news {
                *health = news;
            }
            is_news
        });
    }

    pub fn problem(&self) -> Option<Error> {
        self.0.borrow().clone().err()
    }

    pub fn is_good(&self) -> bool {
        self.0.borrow().is_ok()
    }

    pub fn watch(&self) -> watch::Receiver<Result<()>> {
        self.0.subscribe()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stopping_daemon_never_turns_healthy_again() {
        let health = Health::starting();
        health.report(Ok(()));
        assert!(health.is_good());
        for news in [Err(Error::shutting_down()), Ok(()), Err(Error::new(Reason::StoreUnavailable, "")), Ok(())] {
            health.report(news);
            assert_eq!(health.problem().map(|error| error.reason), Some(Reason::ShuttingDown));
        }
    }
}
