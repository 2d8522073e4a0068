//! A client's connection from its beginning to its end.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::SystemTime;

use futures_util::{Stream, StreamExt};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::auto_attach::AutoAttach;
use super::commands::Burst;
use super::contexts::Contexts;
use super::downloads::Downloads;
use super::inbox::{Inbox, Incoming};
use super::queue;
use super::replies::{After, Asker, Pending};
use crate::api::Action;
use crate::api::proto::{self, CreateSessionRequest, ListTabsRequest, Secret};
use crate::chrome::protocol::target::{AttachToBrowserTarget, DetachFromTarget, GetTargetInfo, TargetInfo};
use crate::chrome::{Link, TappedLink};
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::Context;
use crate::session::handle::{ClientPermit, Session};
use crate::session::lifecycle::Sessions;
use crate::timeline::Event;

/// The messages for the client.
pub type Outbox = queue::Receiver<String>;

#[derive(Clone, Copy)]
pub struct Access {
    /// The client is the daemon's own user, and so may name paths of its machine.
    pub is_own_user: bool,
    /// A ticket holds only for the session that was made at this time, and not for a later one of its id.
    pub created_at: Option<SystemTime>,
}

pub struct Relay {
    pub(super) session: Arc<Session>,
    pub(super) access: Access,
    /// Our own link, whose replies the client does not see.
    pub(super) browser: Link,
    /// The DevTools session that the client's messages mean when they name none.
    pub(super) root: String,
    pub(super) attachments: HashMap<String, Attachment>,
    pub(super) pending: HashMap<u64, Pending>,
    pub(super) contexts: Contexts,
    pub(super) auto_attach: AutoAttach,
    pub(super) downloads: Downloads,
    /// The windows that Chrome has named as those of the client's tabs.
    pub(super) windows: HashSet<i64>,
    pub(super) burst: Burst,
    pub(super) inbox: Arc<Inbox>,
    pub(super) is_closing: bool,
    incoming: queue::Receiver<Incoming>,
    outbox: queue::Sender<String>,
    overflowed: CancellationToken,
    _permit: ClientPermit,
    /// A session that was made for this client ends with this.
    transient: Option<Transient>,
}

/// One of the client's DevTools sessions.
pub(super) struct Attachment {
    pub link: TappedLink,
    pub parent: String,
    pub target: TargetInfo,
    pub is_automatic: bool,
    /// Its target is new, and the client has not yet resumed it.
    pub is_waiting: bool,
    pub hears_downloads: bool,
    /// The targets that it has been told of, since the event of a target's end does not name its context.
    pub discovered: HashSet<String>,
}

/// Dropping it closes the session.
struct Transient(Arc<Sessions>, Arc<Session>);

impl Relay {
    /// Describes a session that a client may connect to.
    pub fn describe(sessions: &Sessions, id: &str, access: Access) -> Result<proto::Session> {
        Ok(find(sessions, id, access)?.describe())
    }

    pub async fn to_session(sessions: &Arc<Sessions>, id: &str, access: Access) -> Result<(Self, Outbox)> {
        Self::open(sessions, find(sessions, id, access)?, access).await
    }

    pub async fn to_new_session(
        sessions: &Arc<Sessions>,
        request: CreateSessionRequest,
        access: Access,
    ) -> Result<(Self, Outbox)> {
        refuse_secrets(&request.secrets)?;
        let session = sessions.create_transient(request).await?;
        let transient = Transient(sessions.clone(), session.clone());
        let (mut relay, outbox) = Self::open(sessions, session, access).await?;
        relay.transient = Some(transient);
        Ok((relay, outbox))
    }

    async fn open(sessions: &Arc<Sessions>, session: Arc<Session>, access: Access) -> Result<(Self, Outbox)> {
        let permit = session.client_permit()?;
        let context = living_context(&session).await?;
        let overflowed = CancellationToken::new();
        let ((to_relay, incoming), (outbox, to_client)) = (queue::new(&overflowed), queue::new(&overflowed));
        let inbox = Arc::new(Inbox::new(to_relay));
        let browser = context.browser_link().clone();
        let root = browser.call(AttachToBrowserTarget {}).await?.session_id;
        let mut relay = Self {
            contexts: Contexts::new(sessions.clone(), context, Arc::downgrade(&inbox) as _),
            session,
            access,
            browser,
            root: root.clone(),
            attachments: HashMap::new(),
            pending: HashMap::new(),
            auto_attach: AutoAttach::default(),
            downloads: Downloads::default(),
            windows: HashSet::new(),
            burst: Burst::default(),
            inbox,
            is_closing: false,
            incoming,
            outbox,
            overflowed,
            _permit: permit,
            transient: None,
        };
        let attachment = relay.attach(&root, "", TargetInfo { r#type: "browser".into(), ..Default::default() });
        let id = attachment.link.send(GetTargetInfo::default());
        relay.pending.insert(id, Pending { asker: Asker::default(), sent_on: root, after: After::RootDescribed });
        Ok((relay, to_client))
    }

    pub fn session_id(&self) -> &str {
        &self.session.id
    }

    /// Ends without an error when the client does, or asks to.
    pub async fn run(
        mut self,
        commands: impl Stream<Item = Result<impl AsRef<str>>> + Unpin,
        revoked: CancellationToken,
    ) -> Result<()> {
        let session = self.session.clone();
        session.note_use();
        session.journal().note_gap("A DevTools client was connected here. What it did is not in the flow.");
        session.publish(Event::new("devtools", 0, "a DevTools client connected"));
        let outcome = tokio::select! {
            biased;
            () = revoked.cancelled() => Err(Error::new(Reason::Unauthenticated, "the token was revoked")),
            error = self.interruption() => Err(error),
            outcome = self.relay(commands) => outcome,
        };
        let text = match &outcome {
            Ok(()) => "a DevTools client left".into(),
            Err(error) => format!("a DevTools client was disconnected: {error}"),
        };
        tracing::info!(session = session.id, "{text}");
        session.publish(Event::new("devtools", 0, text));
        if let Some(Transient(sessions, session)) = &self.transient {
            let _ = sessions.close(session).await;
        }
        outcome
    }

    fn interruption(&self) -> impl Future<Output = Error> + use<> {
        let (session, overflowed) = (self.session.clone(), self.overflowed.clone());
        let (draining, loss) = (self.contexts.sessions.draining.clone(), self.contexts.default.context.loss());
        async move {
            tokio::select! {
                biased;
                () = draining.cancelled() => Error::shutting_down(),
                () = session.closed.cancelled() => session.closed_error(),
                () = loss => Error::new(Reason::BrowserCrashed, "Chrome has exited. Connect again"),
                () = overflowed.cancelled() => Error::limit(format!(
                    "the client left more than {} bytes unread",
                    limits::DEVTOOLS_UNREAD_BYTES
                )),
            }
        }
    }

    async fn relay(&mut self, mut commands: impl Stream<Item = Result<impl AsRef<str>>> + Unpin) -> Result<()> {
        while !self.is_closing {
            tokio::select! {
                Some(incoming) = self.incoming.next() => self.on_incoming(incoming).await?,
                command = commands.next() => match command {
                    Some(command) => self.on_command(command?.as_ref()).await?,
                    None => break,
                },
            }
        }
        Ok(())
    }

    pub(super) fn attach(&mut self, session: &str, parent: &str, target: TargetInfo) -> &mut Attachment {
        let link = self.browser.tap(session, Arc::downgrade(&self.inbox) as _);
        let (parent, discovered) = (parent.into(), HashSet::new());
        let attachment = Attachment {
            link,
            parent,
            target,
            is_automatic: false,
            is_waiting: false,
            hears_downloads: false,
            discovered,
        };
        self.attachments.entry(session.into()).insert_entry(attachment).into_mut()
    }

    /// Whether the client may know of a target.
    pub(super) async fn reaches(&self, target: &TargetInfo) -> bool {
        match self.contexts.find(&target.browser_context_id) {
            Some(context) if ["page", "tab"].contains(&&*target.r#type) => !context.hides(&target.target_id).await,
            Some(_) => true,
            None if target.is_browser() => {
                self.attachments.values().any(|own| own.target.target_id == target.target_id)
            }
            None => false,
        }
    }

    /// Sends the client a message that names no session yet, as one of that session.
    pub(super) fn send(&self, session: &str, mut message: String) {
        if session != self.root {
            message.pop();
            message.extend([",\"sessionId\":", &Value::from(session).to_string(), "}"]);
        }
        self.send_whole(message);
    }

    pub(super) fn send_whole(&self, message: String) {
        let bytes = message.len();
        self.outbox.push(message, bytes);
    }
}

fn find(sessions: &Sessions, id: &str, access: Access) -> Result<Arc<Session>> {
    let session = sessions.find(id)?;
    if access.created_at.is_some_and(|time| !session.was_created_at(time)) {
        return Err(Error::new(Reason::Unauthenticated, "the ticket is for an earlier session of this id"));
    }
    refuse_secrets(&session.profile.settings()?.secrets).map(|()| session)
}

fn refuse_secrets(secrets: &[Secret]) -> Result<()> {
    match secrets {
        [] => Ok(()),
        _ => Err(Error::invalid(
            "the session has secrets, which a DevTools client could read out of its pages. Save its state, and connect \
             to a session that starts from that and has none",
        )),
    }
}

/// Brings the session back first, if it is down.
async fn living_context(session: &Session) -> Result<Arc<Context>> {
    if session.is_down() {
        let wake = Action::ListTabs(ListTabsRequest { session_id: session.id.clone(), options: None });
        let notice = std::mem::take(session.enqueue(wake, None).await?.notice_mut());
        // The client has no place for it, so the next reply tells it.
        if !notice.is_empty() {
            session.add_notice(notice);
        }
    }
    session.living_context().ok_or_else(|| Error::new(Reason::BrowserCrashed, "Chrome has exited. Connect again"))
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.auto_attach = AutoAttach::default();
        self.browser.post(DetachFromTarget { session_id: self.root.clone() });
        self.contexts.default.leave();
    }
}

impl Drop for Transient {
    fn drop(&mut self) {
        let (sessions, session) = (self.0.clone(), self.1.clone());
        if !session.has_ended() {
            tokio::spawn(async move { sessions.close(&session).await });
        }
    }
}
