//! Plain HTTP calls whose status is an answer and not an error.

use serde_json::Value;

use super::{WAIT_TIMEOUT, assert_contains};

pub const GRPC_WEB: (&str, &str) = ("content-type", "application/grpc-web+proto");

pub struct Answer {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub body: Vec<u8>,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", String::from_utf8_lossy(&self.body));
        self.json
    }

    /// Asserts a failure for this reason, with the HTTP status that belongs to it.
    #[track_caller]
    pub fn fails(self, reason: &str) -> Self {
        let body = String::from_utf8_lossy(&self.body);
        assert_eq!((&self.json["success"], &self.json["reason"]), (&false.into(), &reason.into()), "{body}");
        assert_eq!(self.status, status_of(reason), "{body}");
        self
    }

    #[track_caller]
    pub fn saying(self, part: &str) -> Self {
        assert_contains(&self.json["error"], part);
        self
    }

    #[track_caller]
    pub fn with_input(self, input: &str) -> Self {
        assert_eq!(self.json["input"], input, "{}", self.json);
        self
    }
}

pub fn request(method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> Result<Answer, ureq::Error> {
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
    let agent = config.timeout_global(Some(WAIT_TIMEOUT * 2)).build().new_agent();
    let request = http::Request::builder().method(method).uri(url);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let response = if body.is_empty() { agent.run(request.body(())?) } else { agent.run(request.body(body)?) };
    let (head, mut body) = response?.into_parts();
    let body = body.with_config().limit(u64::MAX).read_to_vec()?;
    let json = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Answer { status: head.status.as_u16(), headers: head.headers, body, json })
}

fn status_of(reason: &str) -> u16 {
    match reason {
        "INVALID_ARGUMENT" | "INVALID_SELECTOR" | "LIMIT_EXCEEDED" => 400,
        "UNAUTHENTICATED" => 401,
        "HOST_NOT_ALLOWED" | "ORIGIN_NOT_ALLOWED" => 403,
        _ if reason.ends_with("_NOT_FOUND") => 404,
        "SESSION_EXISTS" | "BROWSER_CRASHED" | "NAVIGATION_INTERRUPTED" => 409,
        "ELEMENT_NOT_ACTIONABLE" | "SELECTOR_AMBIGUOUS" | "REF_STALE" | "CONTROL_PAUSED" => 422,
        "NAVIGATION_FAILED" | "SCRIPT_FAILED" | "EXPECTATION_FAILED" => 422,
        "POOL_EXHAUSTED" | "QUOTA_EXCEEDED" => 429,
        "SHUTTING_DOWN" | "BROWSER_UNAVAILABLE" | "STORE_UNAVAILABLE" => 503,
        "TIMED_OUT" => 504,
        _ => 500,
    }
}
