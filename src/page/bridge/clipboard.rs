//! Carries a session's clipboard to its pages and back. `src/injected/standalone/clipboard.js` is the other side.

use serde_json::json;

use super::scripts::json_literal;
use super::{BUSY_FRAME_TIMEOUT, evaluate, unless_silent};
use crate::error::{Error, Reason, Result};
use crate::page::model::{Frame, TabEvent, World};
use crate::profile::{Clipboard, ClipboardPart, Profile};
use crate::{address, limits};

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Shortcut {
    Copy,
    Cut,
    Paste,
    PasteText,
}

impl Shortcut {
    pub fn pastes(self) -> bool {
        matches!(self, Self::Paste | Self::PasteText)
    }
}

/// Gets a document ready for a shortcut's keys. True if it runs no listeners, and so has carried it out at once.
pub async fn prepare(frame: &Frame, shortcut: Shortcut) -> Result<bool> {
    let mut parts = Vec::new();
    if shortcut.pastes() {
        // A blank frame has the origin of the document around it.
        let lineage = std::iter::successors(Some(frame.clone()), Frame::parent);
        let url = lineage
            .filter_map(|frame| frame.with(|frame| frame.url().to_owned()))
            .find(|url| !url.starts_with("about:"));
        let origin = url.and_then(|url| address::origin(&url).ok()).unwrap_or_default();
        parts = parts_for(&frame.tab.context.profile(), &origin)?;
    }
    let script = format!("browserdClipboard.prepare({})", json_literal(&json!({"shortcut": shortcut, "parts": parts})));
    let preparing = async { Ok(evaluate(frame, &script).await.ok()) };
    let done =
        if frame.is_main() { preparing.await? } else { unless_silent(frame, BUSY_FRAME_TIMEOUT, preparing).await? };
    Ok(done.is_some_and(|done| done.value == true))
}

pub(super) fn on_copied(at: &mut TabEvent, origin: String, parts: Vec<ClipboardPart>) {
    let bytes = parts.iter().map(|part| part.r#type.len() + part.data.len()).sum();
    let fits = limits::check_bytes("what the page copied", bytes, limits::CLIPBOARD_BYTES);
    // What was there before would be a wrong thing to paste.
    at.profile.set_clipboard(Clipboard { parts: if fits.is_ok() { parts } else { Vec::new() }, origin });
    fits.unwrap_or_else(|error| at.record.add_note(format!("the clipboard is empty, because {error}")));
}

/// A script gets what another origin has copied only just after a click or a key, where a browser would ask.
pub(super) fn on_wanted(at: &TabEvent, world: &World, id: u32, origin: &str, is_activated: bool) {
    let clipboard = at.profile.clipboard();
    let is_own = clipboard.parts.is_empty() || (clipboard.origin == origin && origin != "null");
    let parts = parts_for(at.profile, origin).ok().filter(|_| is_own || is_activated);
    let answer = json_literal(&json!({"id": id, "parts": parts}));
    world.link.post(world.evaluating(format!("browserdClipboard.answer({answer})")));
}

/// A secret goes only to its own origins, by this way too.
fn parts_for(profile: &Profile, origin: &str) -> Result<Vec<ClipboardPart>> {
    let (clipboard, settings) = (profile.clipboard(), profile.settings()?);
    let mut foreign = settings.secrets.iter().filter(|secret| !secret.origins.iter().any(|own| own == origin));
    match foreign.find(|secret| clipboard.parts.iter().any(|part| part.data.contains(&secret.value))) {
        Some(secret) => Err(Error::new(
            Reason::OriginNotAllowed,
            format!("the clipboard holds the secret {}, and this page is not among its origins", secret.name),
        )),
        None => Ok(clipboard.parts.clone()),
    }
}
