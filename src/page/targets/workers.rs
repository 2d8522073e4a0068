//! Takes in the workers that a session's settings and routes concern. The others run without DevTools, at no cost.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::join_all;
use serde::de::IgnoredAny;

use super::attach::adopt;
use super::setup;
use crate::chrome::Pending;
use crate::chrome::protocol::target::AttachToTarget;
use crate::page::emulation;
use crate::page::model::{Context, State, TargetKind};
use crate::page::network::{interception, requests};

/// Chrome does not tell when these end, so the newest are kept.
const REMEMBERED: usize = 500;

#[derive(Default)]
struct Unattached {
    /// The target ids of the workers that nothing concerned when they began, newest first.
    workers: VecDeque<(String, TargetKind)>,
    /// For those that are being attached late, the replies that their requests are paused.
    pausing: Vec<Pending<IgnoredAny>>,
}

/// `None` for a worker that we have no use for.
pub(super) fn add(
    context: &Arc<Context>,
    state: &mut State,
    parent_session: &str,
    session: &str,
    target_id: String,
    r#type: &str,
) -> Option<()> {
    if let Some(tab) = state.tabs.of_session(parent_session).and_then(|(id, _)| state.tabs.get_mut(id)) {
        requests::note_side_channel(tab);
    }
    let kind = match r#type {
        "worker" => TargetKind::DedicatedWorker,
        "shared_worker" => TargetKind::SharedWorker,
        "service_worker" => TargetKind::ServiceWorker,
        _ => return None,
    };
    if !is_concerned(state, kind) {
        let workers = &mut state.features.get::<Unattached>().workers;
        workers.retain(|(known, _)| *known != target_id);
        // A page may start short-lived workers without end, which must not crowd its service worker out.
        let dedicated = workers.iter().rposition(|(_, kind)| *kind == TargetKind::DedicatedWorker);
        if workers.len() >= REMEMBERED {
            workers.remove(dedicated.unwrap_or(REMEMBERED - 1));
        }
        workers.push_front((target_id, kind));
        return None;
    }
    let link = adopt(context, session);
    let pausing = setup::prepare(&link, kind, state, &context.browser);
    let waiting = &mut state.features.get::<Unattached>().pausing;
    waiting.extend(pausing.filter(|_| parent_session.is_empty() && waiting.len() < REMEMBERED));
    state.workers.add(link, kind, target_id, parent_session, &state.tabs);
    Some(())
}

/// Attaches the running workers that have come to be concerned. The result ends once their requests are paused.
pub fn attach_concerned(context: &Arc<Context>, state: &mut State) -> impl Future<Output = ()> + use<> {
    let mut workers = std::mem::take(&mut state.features.get::<Unattached>().workers);
    let mut attaching = Vec::new();
    workers.retain(|(target_id, kind)| {
        let is_due = is_concerned(state, *kind);
        attaching.extend(
            is_due.then(|| context.browser.link.call(AttachToTarget { target_id: target_id.clone(), flatten: true })),
        );
        !is_due
    });
    state.features.get::<Unattached>().workers = workers;
    let context = context.clone();
    async move {
        join_all(attaching).await;
        let pausing = std::mem::take(&mut context.state().features.get::<Unattached>().pausing);
        join_all(pausing).await;
    }
}

fn is_concerned(state: &mut State, kind: TargetKind) -> bool {
    emulation::concerns_workers(state.settings()) || interception::concerns(kind, state)
}
