//! A session driven through `POST /sessions/{id}/proxy`.

use serde_json::{Value, json};

use super::{Answer, Session};

impl Session {
    #[track_caller]
    pub fn proxy(&self, js: &str) -> Answer {
        self.proxy_with(json!({"js": js}))
    }

    /// With the Content-Type of `curl -d`.
    #[track_caller]
    pub fn proxy_with(&self, body: Value) -> Answer {
        let form = [("content-type", "application/x-www-form-urlencoded")];
        self.daemon.request("POST", &format!("/sessions/{}/proxy", self.id), &form, body.to_string().as_bytes())
    }

    /// Runs a script that must succeed, and returns its value.
    #[track_caller]
    pub fn script(&self, js: &str) -> Value {
        self.proxy(js).ok()
    }
}
