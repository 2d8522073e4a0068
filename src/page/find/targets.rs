//! The elements that the running action's selectors have found, for its trace and its flow.

use std::time::SystemTime;

use crate::page::bridge::Naming;
use crate::page::model::Context;
use crate::selector::Selector;

/// What is wanted of the action's searches.
#[derive(Clone, Copy, Default)]
pub struct Wishes {
    /// The action will be a step of a flow.
    pub names: bool,
    /// It is the replay of one.
    pub must_be_alone: bool,
}

#[derive(Clone)]
pub struct Target {
    pub selector: Selector,
    pub frame_id: String,
    /// The start of a selector that leads into its frame.
    pub path: String,
    /// Other frames have matches too.
    pub has_twins: bool,
    pub place_in_snapshot: Option<u32>,
    pub naming: Option<Box<Naming>>,
    pub found_at: SystemTime,
}

#[derive(Default)]
struct Targets(Wishes, Vec<Target>);

/// Forgets those of the action before.
pub fn begin(context: &Context, wishes: Wishes) {
    *context.state().features.get() = Targets(wishes, Vec::new());
}

pub fn found(context: &Context) -> Vec<Target> {
    context.state().features.get::<Targets>().1.clone()
}

pub(super) fn wishes(context: &Context) -> Wishes {
    context.state().features.get::<Targets>().0
}

/// The first naming stays, since a later search may see what the action has done.
pub(super) fn note(context: &Context, target: Target) {
    let state = &mut *context.state();
    let Targets(_, targets) = state.features.get();
    match targets.iter_mut().find(|known| known.selector == target.selector) {
        Some(known) if known.naming.is_none() => *known = target,
        Some(_) => {}
        None => targets.push(target),
    }
}
