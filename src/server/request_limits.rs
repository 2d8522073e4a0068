//! Bounds the memory that requests take: each by itself, and all of a tenant's together.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use futures_util::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::refusal::refusal_for;
use crate::api::value_count::JsonCensus;
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::session::Sessions;

/// So much of each request is not counted, so that large ones never crowd out the ordinary.
const FREE_BYTES: usize = 16 * 1024;

/// One request's share, which it holds until it is answered.
struct Meter {
    budget: Arc<Semaphore>,
    held: Option<OwnedSemaphorePermit>,
    bytes: usize,
    /// None for gRPC, whose handler counts by the descriptors.
    json: Option<JsonCensus>,
    refusal: Option<Error>,
}

pub async fn meter(request: Request, next: Next) -> Response {
    let Some(sessions) = request.extensions().get::<Arc<Sessions>>().filter(|_| request.method() != "GET") else {
        return next.run(request).await;
    };
    let is_grpc = ["/browserd.", "/grpc."].iter().any(|start| request.uri().path().starts_with(start));
    let meter = Arc::new(Mutex::new(Meter {
        budget: sessions.request_bytes.clone(),
        held: None,
        bytes: 0,
        json: (!is_grpc).then(|| JsonCensus::new(limits::REQUEST_VALUES)),
        refusal: None,
    }));
    let counting = meter.clone();
    let (head, body) = request.into_parts();
    let refuse = refusal_for(&head);
    let request = Request::from_parts(head, body).map(|body| {
        Body::from_stream(body.into_data_stream().map_err(axum::BoxError::from).map(move |piece| {
            let (piece, mut meter) = (piece?, counting.lock());
            meter.add(&piece).inspect_err(|error| meter.refusal = Some(error.clone()))?;
            Ok::<_, axum::BoxError>(piece)
        }))
    });
    let response = next.run(request).await;
    // Each face has its own words for a body that breaks off, and none knows the cause.
    let refusal = meter.lock().refusal.take();
    refusal.map_or(response, refuse)
}

impl Meter {
    fn add(&mut self, piece: &[u8]) -> Result<()> {
        self.json.iter_mut().try_for_each(|json| json.add(piece))?;
        self.bytes += piece.len();
        let counted = piece.len().min(self.bytes.saturating_sub(FREE_BYTES));
        if counted == 0 {
            return Ok(());
        }
        let Ok(more) = self.budget.clone().try_acquire_many_owned(counted as u32) else {
            // At once, so that of several that come together, some get through.
            self.held = None;
            return Err(Error::new(
                Reason::QuotaExceeded,
                format!(
                    "the requests under way would have more than {} bytes together. Wait for their replies",
                    limits::OPEN_REQUEST_BYTES
                ),
            ));
        };
        match &mut self.held {
            Some(held) => held.merge(more),
            None => self.held = Some(more),
        }
        Ok(())
    }
}
