//! The one error type. server/status.rs maps it to gRPC and HTTP.

use std::fmt::Display;

use heck::ToShoutySnakeCase;

use crate::words::quote;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub reason: Reason,
    /// What was wrong and what to try.
    pub message: String,
    pub input: Input,
    pub script: Option<Box<ScriptFailure>>,
}

/// Where a script or flow failed, and what there was to see.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ScriptFailure {
    /// A flow's path, or `script` for the text given to Eval. Empty if it is not known.
    pub file: String,
    /// Counted from 1; 0 if it is not known.
    pub line: u32,
    /// The call of `agent` that failed, or else the last one begun. Counted from 1; 0 before the first.
    pub step: u32,
    /// The page afterwards, as Look shows it.
    pub look: String,
    /// What the script wrote to its console.
    pub log: Vec<String>,
}

macro_rules! reasons {
    ($($reason:ident,)*) => {
        /// Callers match on these names, so they never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason { $($reason,)* }

        const REASONS: &[Reason] = &[$(Reason::$reason,)*];
    };
}

reasons! {
    InvalidArgument,
    InvalidSelector,
    LimitExceeded,
    Unauthenticated,
    HostNotAllowed,
    OriginNotAllowed,
    SessionNotFound,
    TabNotFound,
    StateNotFound,
    FileNotFound,
    ElementNotFound,
    SessionExists,
    BrowserCrashed,
    NavigationInterrupted,
    ElementNotActionable,
    SelectorAmbiguous,
    RefStale,
    NavigationFailed,
    ScriptFailed,
    ExpectationFailed,
    ControlPaused,
    WrongStateKey,
    StoreFailed,
    PoolExhausted,
    QuotaExceeded,
    ShuttingDown,
    BrowserUnavailable,
    StoreUnavailable,
    TimedOut,
    Internal,
}

/// Whether a failed action reached the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    NotSent,
    Sent,
    Unknown,
}

/// Marks a reply whose status does not show that nothing was done, because the session is not at this daemon.
#[derive(Clone)]
pub struct Unserved;

/// Marks a reply with the name of its error's reason, whatever its face has made of the error.
#[derive(Clone)]
pub struct Failed(pub String);

impl Error {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), input: Input::NotSent, script: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Reason::InvalidArgument, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(Reason::LimitExceeded, message)
    }

    pub fn paused() -> Self {
        let problem = "a person has control of the session. Reads still work; try again when they hand it back";
        Self::new(Reason::ControlPaused, problem)
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(Reason::Internal, message)
    }

    pub fn required(field: &str) -> Self {
        Self::invalid(format!("{field} is required"))
    }

    pub fn shutting_down() -> Self {
        Self::new(Reason::ShuttingDown, "the daemon is shutting down")
    }

    pub fn session_exists(id: &str) -> Self {
        Self::new(Reason::SessionExists, format!("the session {} exists already. Use it, or close it first", quote(id)))
    }

    /// Puts what the error is about in front of its message.
    pub fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}

impl Reason {
    pub fn named(name: &str) -> Option<Self> {
        REASONS.iter().copied().find(|reason| reason.name() == name)
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_shouty_snake_case()
    }
}

impl Unserved {
    /// Takes names, as a client's error has them.
    pub fn of(reason: &str, input: &str) -> Option<Self> {
        let is_astray = [Reason::SessionNotFound, Reason::ShuttingDown].iter().any(|astray| astray.name() == reason);
        (is_astray && input == Input::NotSent.name()).then_some(Self)
    }
}

impl Input {
    pub fn name(self) -> &'static str {
        match self {
            Self::NotSent => "not_sent",
            Self::Sent => "sent",
            Self::Unknown => "unknown",
        }
    }
}
