//! A stream of newline-delimited JSON, read as it comes.

use std::io::{BufRead, BufReader};

use serde_json::Value;

use super::{Session, WAIT_TIMEOUT};

pub struct Lines(std::io::Lines<BufReader<ureq::BodyReader<'static>>>);

impl Session {
    /// Opens `GET /sessions/{id}/…`, such as `events?after_sequence=3`.
    #[track_caller]
    pub fn watch(&self, what: &str) -> Lines {
        let agent =
            ureq::Agent::config_builder().proxy(None).timeout_global(Some(WAIT_TIMEOUT * 2)).build().new_agent();
        let response = agent.get(self.daemon.url(&format!("/sessions/{}/{what}", self.id))).call().unwrap();
        Lines(BufReader::new(response.into_body().into_reader()).lines())
    }

    /// Closes the session, and returns all of the events that it still had.
    #[track_caller]
    pub fn last_events(&self) -> Vec<Value> {
        let events = self.watch("events");
        self.act("close_session", serde_json::json!({}));
        events.collect()
    }
}

impl Lines {
    /// The next item with this value in this field.
    #[track_caller]
    pub fn next_with(&mut self, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.find(|item| item[field] == value).unwrap_or_else(|| panic!("the stream ended before {field} was {value}"))
    }
}

/// A stream that breaks off or stalls fails the test.
impl Iterator for Lines {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.0.next().map(|line| serde_json::from_str(&line.unwrap()).unwrap())
    }
}
