//! Adds an action to the session's trace, with the page before and after it.

use std::time::SystemTime;

use serde_json::{Map, Value};

use crate::api::{Action, Reply, Runs, to_json};
use crate::call::Call;
use crate::error::Result;
use crate::page::find::targets;
use crate::page::watch::tracing::snapshots;
use crate::session::handle::Session;
use crate::timeline::Event;
use crate::trace::{Snapshot, TracedAction};
use crate::words::shorten;

/// Any other text may be a password that never reached its field, and so was never known for one.
const SHOWN_TEXTS: [&str; 7] = ["selector", "target", "url", "script", "path", "state", "snapshot_name"];
const TEXT_CHARACTERS: usize = 2000;
const TITLE_CHARACTERS: usize = 200;

pub struct Tracing {
    title: String,
    parameters: Map<String, Value>,
    began: SystemTime,
    /// The tab that it runs in, if it runs in one.
    tab_id: Option<u32>,
    before: Vec<Snapshot>,
}

impl Tracing {
    /// The time that this takes is not the action's.
    pub async fn begin(session: &Session, call: &Call, action: &Action) -> Self {
        let mut parameters = to_json::fields_set(action);
        parameters.retain(|name, value| match value {
            Value::String(text) if SHOWN_TEXTS.contains(&name.as_str()) => {
                session.profile.redactor().inspect(|redactor| redactor.redact_log(text));
                *text = shorten(text, TEXT_CHARACTERS);
                true
            }
            other => other.is_number() || other.is_boolean(),
        });
        let subject = ["selector", "url", "path"].iter().find_map(|name| parameters.get(*name)?.as_str());
        let title = subject.map_or(action.name().into(), |subject| {
            format!("{} {}", action.name(), shorten(subject, TITLE_CHARACTERS))
        });
        let tab_id = (action.description().runs == Runs::OnPage).then_some(call.options.tab_id);
        let before = snapshots_of(session, tab_id).await;
        call.restart();
        Self { title, parameters, began: SystemTime::now(), tab_id, before }
    }

    pub async fn end(self, session: &Session, outcome: Event, result: &mut Result<Reply>) {
        let (Self { title, mut parameters, began, tab_id, mut before }, ended) = (self, SystemTime::now());
        let receipt = result.as_mut().ok().and_then(Reply::receipt_mut);
        let has_left = receipt.as_ref().is_some_and(|receipt| receipt.new_tab.is_some() || receipt.tab_closed);
        // A value that has been read back is no password.
        parameters
            .extend(receipt.and_then(|receipt| receipt.value.clone()).map(|value| ("value".into(), value.into())));
        for target in session.context().filter(|_| tab_id.is_some()).iter().flat_map(|context| targets::found(context))
        {
            let frame = before.iter_mut().find(|snapshot| snapshot.frame_id == target.frame_id);
            if let Some((frame, place)) = frame.zip(target.place_in_snapshot) {
                frame.mark_target(place, outcome.started_sequence);
            }
        }
        let after = snapshots_of(session, if has_left { Some(0) } else { tab_id }).await;
        let passwords = session.profile.passwords();
        if let Some(trace) = &mut session.profile.recordings().trace {
            passwords.into_iter().for_each(|password| trace.add_password(password));
            let action = TracedAction { title, parameters: parameters.into(), began, ended, outcome };
            trace.add_action(action, [before, after]);
        }
    }
}

async fn snapshots_of(session: &Session, tab_id: Option<u32>) -> Vec<Snapshot> {
    match tab_id.and_then(|id| session.living_context()?.find_tab(id)) {
        Some(tab) => snapshots(&tab).await,
        None => Vec::new(),
    }
}
