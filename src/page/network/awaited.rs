//! The answer that an action waits for.

use std::sync::Arc;

use super::log::{self, Log};
use super::{bodies, interception};
use crate::api::proto::Response;
use crate::call::Call;
use crate::error::Reason;
use crate::exchange::KeptBody;
use crate::page::model::{Context, State};
use crate::url_pattern::UrlPattern;
use crate::words::{quote, shorten};

pub(super) const BODY_BYTES: usize = 1_000_000;
const LISTED_OTHERS: usize = 3;

#[derive(Default)]
struct Wanted(Option<UrlPattern>);

/// Dropping it ends the wait.
pub struct AwaitedResponse {
    context: Arc<Context>,
    method: Option<String>,
    pattern: UrlPattern,
    /// The last request before the action.
    after: u32,
}

impl AwaitedResponse {
    /// Chrome has yet to be told, by `page::apply`.
    pub fn begin(context: &Arc<Context>, method: Option<String>, pattern: UrlPattern) -> Self {
        bodies::forget(context);
        let state = &mut *context.state();
        *state.features.get() = Wanted(Some(pattern.clone()));
        Self { context: context.clone(), method, pattern, after: log::last_id(state) }
    }

    pub async fn response(&self, call: &Call) -> Response {
        let response =
            self.context.until(|state| self.find(state).map_err(|why| call.waiting(Reason::TimedOut, why)).ok());
        let response = response.await;
        call.stop_waiting();
        response
    }

    fn find(&self, state: &mut State) -> Result<Response, String> {
        let (is_reading, mut others) = (bodies::is_reading(state), Vec::new());
        let mut problem = None;
        for logged in state.features.get::<Log>().entries.iter().filter(|logged| logged.id > self.after) {
            let exchange = logged.exchange.lock();
            let url = shorten(&exchange.url, 200);
            let has_other_method = self.method.as_ref().is_some_and(|method| *method != exchange.method);
            if exchange.r#type == "preflight" || has_other_method || !self.pattern.matches(&exchange.url) {
                others.push(if has_other_method { format!("{} {url}", exchange.method) } else { url });
                continue;
            }
            let has_ended = exchange.is_finished && exchange.failure.is_empty();
            let body = match &exchange.body {
                KeptBody::Whole(body) => str::from_utf8(body).ok().filter(|_| body.len() <= BODY_BYTES),
                KeptBody::TooLarge(_) => None,
                KeptBody::None if has_ended && !exchange.may_have_body() => Some(""),
                KeptBody::None if has_ended && !is_reading => None,
                KeptBody::None => {
                    problem = Some(match (exchange.failure.as_str(), exchange.status) {
                        ("", 0) => format!("{url} has not answered"),
                        ("", _) => format!("the answer of {url} has not ended"),
                        (failure, _) => format!("{url} failed: {failure}"),
                    });
                    continue;
                }
            };
            let (id, url, http_status) = (logged.id, exchange.url.clone(), exchange.status);
            return Ok(Response {
                id,
                url,
                http_status,
                body: body.unwrap_or_default().into(),
                truncated: body.is_none(),
            });
        }
        others.drain(..others.len().saturating_sub(LISTED_OTHERS));
        let others = if others.is_empty() { "none".into() } else { others.join(", ") };
        let unseen = format!("no request matches {}. The latest since: {others}", quote(self.pattern.as_str()));
        Err(format!("it was done, but {}", problem.unwrap_or(unseen)))
    }
}

impl Drop for AwaitedResponse {
    fn drop(&mut self) {
        let state = &mut *self.context.state();
        state.features.take::<Wanted>();
        interception::update(state);
    }
}

pub(super) fn pattern(state: &mut State) -> Option<&UrlPattern> {
    state.features.get::<Wanted>().0.as_ref()
}

pub(super) fn wants(state: &mut State, url: &str) -> bool {
    pattern(state).is_some_and(|pattern| pattern.matches(url))
}
