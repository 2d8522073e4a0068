//! The scripts that run before a page's own: ours for the clock, and then the session's init scripts.

use std::collections::HashMap;

use futures_util::FutureExt;
use serde::Serialize;

use super::Applied;
use crate::chrome::protocol::page::{AddScript, AddedScript, RemoveScript};
use crate::chrome::protocol::runtime::Evaluate;
use crate::chrome::{Link, Pending};
use crate::page::bridge::scripts::{EMULATION, json_literal};
use crate::page::model::{State, TargetKind};
use crate::profile::{Clock, Settings};

/// The scripts of each target, by its DevTools session.
#[derive(Default)]
struct Added(HashMap<String, Vec<Pending<AddedScript>>>);

/// What Chrome has no command for. `src/injected/standalone/emulation.js` takes it.
#[derive(Default, PartialEq, Serialize)]
struct Emulated {
    clock: Option<Clock>,
    notifications: bool,
}

impl Emulated {
    fn of(settings: &Settings) -> Self {
        Self { clock: settings.clock, notifications: settings.permissions.contains("notifications") }
    }

    fn script(&self) -> String {
        format!("void {EMULATION}(JSON.parse({}))", json_literal(self))
    }
}

/// An expression that moves the clock of a document or a worker on, and tells whether it had to skip timers.
pub fn advancing(millis: f64) -> String {
    format!("globalThis[Symbol.for('browserd.clock')]?.advance({millis})")
}

/// Sends what differs from the settings `before`. A new target has had none.
pub fn apply(state: &mut State, link: &Link, kind: TargetKind, before: Option<&Settings>) -> Option<Applied> {
    let settings = state.settings().clone();
    let (emulated, was_emulated) = (Emulated::of(&settings), before.map(Emulated::of).unwrap_or_default());
    if kind.is_worker() {
        return (emulated != was_emulated).then(|| ("clock", link.call(Evaluate::new(emulated.script()))));
    }
    if emulated == was_emulated && settings.init_scripts == before.map_or(&[][..], |before| &before.init_scripts) {
        return None;
    }
    let mut added = state.features.take::<Added>();
    added.0.retain(|session, _| state.links().any(|(link, _)| link.session() == session));
    // They run in the order of their adding, so all are added anew.
    added.0.remove(link.session()).into_iter().flatten().for_each(|script| remove(link, script));
    let add = |source, run_immediately| link.call(AddScript { source, world_name: None, run_immediately });
    let ours = (emulated != was_emulated || emulated != Emulated::default()).then(|| add(emulated.script(), true));
    let theirs = settings.init_scripts.iter().map(|script| add(script.clone(), before.is_none()));
    added.0.insert(link.session().into(), ours.into_iter().chain(theirs).collect());
    *state.features.get() = added;
    Some(("init_scripts", link.call(Evaluate::new("0"))))
}

fn remove(link: &Link, mut script: Pending<AddedScript>) {
    let link = link.clone();
    let remove = move |added: AddedScript| link.post(RemoveScript { identifier: added.identifier });
    match (&mut script).now_or_never() {
        Some(added) => added.into_iter().for_each(remove),
        None => drop(tokio::spawn(async { script.await.map(remove) })),
    }
}
