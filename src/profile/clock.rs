//! The date that a session's pages see.

use jiff::Timestamp;
use prost::Message;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::words::quote;

/// The times are in milliseconds since 1970.
#[derive(Clone, Copy, Message, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Clock {
    /// How far it is ahead of the real time, while it runs.
    #[prost(double, tag = 1)]
    offset_ms: f64,
    #[prost(double, optional, tag = 2)]
    frozen_at: Option<f64>,
}

impl Clock {
    /// An empty time and an absent `frozen` stay as they are.
    pub fn set(self, time: &str, frozen: Option<bool>) -> Result<Self> {
        let unreadable =
            |_| Error::invalid(format!("time {} is not in RFC 3339, such as 2030-01-31T09:00:00Z", quote(time)));
        let now = match time.trim() {
            "" => self.now(),
            time => time.parse::<Timestamp>().map_err(unreadable)?.as_millisecond() as f64,
        };
        Ok(Self { offset_ms: now - real_now(), frozen_at: frozen.unwrap_or(self.is_frozen()).then_some(now) })
    }

    pub fn advanced(self, millis: f64) -> Result<Self> {
        let later = Self { offset_ms: self.offset_ms + millis, frozen_at: self.frozen_at.map(|time| time + millis) };
        match millis >= 0.0 && later.timestamp().is_some() {
            true => Ok(later),
            false => Err(Error::invalid("advance_ms cannot be negative, or lead past the year 9999")),
        }
    }

    pub fn is_frozen(self) -> bool {
        self.frozen_at.is_some()
    }

    /// The time that it shows, in RFC 3339.
    pub fn shown(self) -> String {
        self.timestamp().unwrap_or(Timestamp::MAX).to_string()
    }

    fn timestamp(self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.now() as i64).ok()
    }

    fn now(self) -> f64 {
        self.frozen_at.unwrap_or_else(|| real_now() + self.offset_ms)
    }
}

fn real_now() -> f64 {
    Timestamp::now().as_millisecond() as f64
}
