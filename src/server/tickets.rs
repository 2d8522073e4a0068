//! A session's `cdp_url`, and the ticket in it. A ticket opens the DevTools endpoint of one session for as long as the
//! token that it was given to holds. It is signed and not stored, so every node can check it.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;

use crate::api::Reply;
use crate::api::proto::{ForkSessionResponse, GetSessionResponse, Session, UpdateSessionResponse};

/// Makes and checks the tickets of one token.
pub struct Signer {
    token_id: String,
    key: hmac::Key,
}

pub struct Ticket<'a> {
    pub token_id: &'a str,
    created_millis: u64,
    signature: Vec<u8>,
}

/// Gives descriptions the `cdp_url` that is right for one caller.
#[derive(Clone)]
pub struct CdpUrls {
    /// The daemon's scheme, host and port as the caller has named them.
    pub origin: Option<String>,
    /// There is none without tokens.
    pub signer: Option<Arc<Signer>>,
}

impl Signer {
    pub fn new(token_id: &str, digest: &str, secret: &[u8]) -> Arc<Self> {
        let key = hmac::Key::new(hmac::HMAC_SHA256, &[secret, digest.as_bytes()].concat());
        Arc::new(Self { token_id: token_id.into(), key })
    }

    pub fn token_id(&self) -> &str {
        &self.token_id
    }

    pub fn has_signed(&self, ticket: &Ticket, session_id: &str) -> bool {
        hmac::verify(&self.key, signed_text(session_id, ticket.created_millis).as_bytes(), &ticket.signature).is_ok()
    }

    fn ticket(&self, session: &Session) -> String {
        let created_at = session.created_at.unwrap_or_default();
        let millis = created_at.seconds as u64 * 1000 + created_at.nanos as u64 / 1_000_000;
        let signature = hmac::sign(&self.key, signed_text(&session.id, millis).as_bytes());
        format!("{}.{millis}.{}", self.token_id, URL_SAFE_NO_PAD.encode(signature))
    }
}

impl<'a> Ticket<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (token_id, rest) = text.split_once('.')?;
        let (millis, signature) = rest.split_once('.')?;
        let signature = URL_SAFE_NO_PAD.decode(signature).ok()?;
        Some(Self { token_id, created_millis: millis.parse().ok()?, signature })
    }

    /// When its session was made.
    pub fn created_at(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.created_millis)
    }
}

impl CdpUrls {
    /// The start of a WebSocket's URL, such as `ws://localhost:4444`.
    pub fn base(&self) -> Option<String> {
        self.origin.as_ref().map(|origin| origin.replacen("http", "ws", 1))
    }

    pub fn add(&self, mut session: Session) -> Session {
        self.add_to([&mut session]);
        session
    }

    pub fn add_to<'a>(&self, sessions: impl IntoIterator<Item = &'a mut Session>) {
        let Some(base) = self.base() else { return };
        for session in sessions.into_iter().filter(|session| session.secret_names.is_empty()) {
            let ticket = self.signer.as_ref().map(|signer| format!("?ticket={}", signer.ticket(session)));
            session.cdp_url = format!("{base}/sessions/{}/cdp{}", session.id, ticket.unwrap_or_default());
        }
    }

    pub fn add_to_reply(&self, mut reply: Reply) -> Reply {
        match &mut reply {
            Reply::GetSession(GetSessionResponse { session, .. })
            | Reply::UpdateSession(UpdateSessionResponse { session, .. }) => self.add_to(session),
            Reply::ForkSession(ForkSessionResponse { sessions, .. }) => self.add_to(sessions),
            _ => {}
        }
        reply
    }
}

fn signed_text(session_id: &str, created_millis: u64) -> String {
    format!("devtools {created_millis} {session_id}")
}
