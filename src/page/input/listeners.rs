//! Tells whether a page hears of a field's new value only once the focus leaves it.

use crate::chrome::protocol::runtime::Evaluate;
use crate::page::bridge::Evaluated;
use crate::page::model::{Frame, WorldKind};

/// A listener on the field itself says more than those further out, which serve all fields.
const HEARS_ONLY_CHANGE: &str = "(sooner => {
  let field = document.activeElement;
  while (field.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
  const all = [];
  for (let node = field; node; node = node.parentNode ?? node.host) all.push(getEventListeners(node));
  const asked = all[0].change ? [all[0]] : all;
  return asked.some(heard => heard.change) && !asked.some(heard => sooner.some(type => heard[type]));
})";

/// Asks about the focused field at once, so that the answer can travel beside the input.
pub(super) fn hears_only_change(frame: &Frame, with_keys: bool) -> impl Future<Output = bool> + use<> {
    let sooner = if with_keys { "['input', 'beforeinput', 'keyup', 'keypress']" } else { "['input', 'beforeinput']" };
    let asking = frame.with(|frame| frame.world(WorldKind::Main).cloned()).flatten().map(|world| {
        let script = world.evaluating(format!("{HEARS_ONLY_CHANGE}({sooner})"));
        world.link.call_as::<Evaluated, _>(Evaluate {
            include_command_line_a_p_i: Some(true),
            silent: Some(true),
            ..script
        })
    });
    async move {
        let Some(asking) = asking else { return false };
        asking.await.is_ok_and(|answer| answer.result.value == true)
    }
}
