//! The tokens as the daemon holds them in memory, kept in step with the store.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::response::Response;
use http_body::{Body as HttpBody, Frame, SizeHint};
use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};

use crate::error::{Error, Input, Reason, Result};
use crate::server::tickets::{Signer, Ticket};
use crate::session::Tenants;
use crate::store::{DEFAULT_TENANT, Tokens};

/// Every request looks for a change itself. This is for the streams that are open meanwhile.
const WATCH_PAUSE: Duration = Duration::from_secs(1);

pub struct TokenCache {
    tenants: Arc<Tenants>,
    /// BROWSERD_TOKEN, with its digest.
    given: Option<(String, ValidToken)>,
    known: Mutex<Known>,
    reading: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Known {
    revision: Option<u64>,
    /// Revoked ones too. Looking up a digest tells nothing of a token by its time.
    by_digest: HashMap<String, ValidToken>,
}

#[derive(Clone)]
pub struct ValidToken {
    pub tenant: String,
    pub signer: Arc<Signer>,
    pub revoked: CancellationToken,
}

/// A reply that breaks off when its caller's token is revoked.
struct Revocable(Body, Pin<Box<WaitForCancellationFutureOwned>>);

impl TokenCache {
    pub fn new(tenants: Arc<Tenants>) -> Arc<Self> {
        // Its id would be a part of its digest, and it may be short enough to guess from that.
        let given = |digest: String| (digest.clone(), ValidToken::new(&tenants, DEFAULT_TENANT, "env", &digest));
        Arc::new(Self {
            given: tenants.config.token.as_deref().map(Tokens::digest).map(given),
            tenants,
            known: Mutex::default(),
            reading: Default::default(),
        })
    }

    /// Never ends.
    pub async fn watch(self: &Arc<Self>) {
        loop {
            tokio::time::sleep(WATCH_PAUSE).await;
            let _ = self.catch_up().await;
        }
    }

    /// Brings the keys up to date.
    pub async fn catch_up(self: &Arc<Self>) -> Result<()> {
        if self.known.lock().revision != Some(self.tenants.config.store.tokens.revision()) {
            // A task of its own, so that a caller who hangs up leaves no change half made.
            tokio::spawn(self.clone().read()).await.expect("reading the tokens does not panic")?;
        }
        Ok(())
    }

    pub fn look_up(&self, token: &str) -> Option<ValidToken> {
        let digest = Tokens::digest(token);
        match self.known.lock().by_digest.get(&digest) {
            Some(valid) => (!valid.revoked.is_cancelled()).then(|| valid.clone()),
            None => self.given.as_ref().filter(|(given, _)| *given == digest).map(|(_, valid)| valid.clone()),
        }
    }

    /// The token that a ticket for this session was given to, if it still holds.
    pub fn issuer_of(&self, ticket: &Ticket, session_id: &str) -> Option<ValidToken> {
        let known = self.known.lock();
        let mut all = known.by_digest.values().chain(self.given.iter().map(|(_, valid)| valid));
        let is_issuer = |valid: &&ValidToken| {
            valid.signer.token_id() == ticket.token_id && valid.signer.has_signed(ticket, session_id)
        };
        all.find(is_issuer).filter(|valid| !valid.revoked.is_cancelled()).cloned()
    }

    async fn read(self: Arc<Self>) -> Result<()> {
        let _alone = self.reading.lock().await;
        let revision = Some(self.tenants.config.store.tokens.revision());
        if self.known.lock().revision == revision {
            return Ok(());
        }
        let records = self.tenants.config.store.tokens.list().await?;
        if !records.is_empty() {
            self.tenants.require_tokens().await;
        }
        let known = &mut *self.known.lock();
        known.revision = revision;
        for record in records {
            let new = || ValidToken::new(&self.tenants, &record.tenant, record.id(), &record.digest);
            let valid = known.by_digest.entry(record.digest.clone()).or_insert_with(new);
            if record.is_revoked {
                valid.revoked.cancel();
            }
        }
        Ok(())
    }
}

impl ValidToken {
    fn new(tenants: &Tenants, tenant: &str, id: &str, digest: &str) -> Self {
        let signer = Signer::new(id, digest, tenants.config.store.signing_secret());
        Self { tenant: tenant.into(), signer, revoked: CancellationToken::new() }
    }

    /// Gives up on a call if the token is revoked meanwhile, as a caller who hangs up would.
    pub async fn guard(self, call: impl Future<Output = Response>) -> Result<Response> {
        let reply = self.revoked.run_until_cancelled(call).await.ok_or_else(|| Error {
            input: Input::Unknown,
            ..Error::new(Reason::Unauthenticated, "the token was revoked during the call")
        })?;
        Ok(reply.map(|body| Body::new(Revocable(body, Box::pin(self.revoked.cancelled_owned())))))
    }
}

impl HttpBody for Revocable {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<std::result::Result<Frame<Bytes>, axum::Error>>> {
        if self.1.as_mut().poll(context).is_ready() {
            return Poll::Ready(Some(Err(axum::Error::new("the token was revoked"))));
        }
        Pin::new(&mut self.0).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
