//! What a page does that an action's caller should hear of: dialogs, popups, file choosers.

use serde::Deserialize;

use super::TabEvent;
use crate::api::proto::Dialog;
use crate::chrome::protocol::page::HandleJavaScriptDialogParams;
use crate::page::model::state::{FileChooser, Isolated, list};
use crate::timeline::Event;
use crate::words::{quote, shorten};

const DIALOG_CHARACTERS: usize = 1000;

#[derive(Deserialize)]
pub struct WindowOpen {
    url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DialogOpening {
    r#type: String,
    message: String,
    default_prompt: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChooserOpened {
    frame_id: String,
    backend_node_id: Option<i64>,
}

#[derive(Deserialize)]
pub struct DragIntercepted {
    data: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Signal {
    payload: String,
    execution_context_id: i64,
}

pub fn window_announced(at: TabEvent, event: WindowOpen) -> Option<()> {
    at.record.tabs_announced += 1;
    at.record.new_tab_navigates = !["about:", "javascript:"].iter().any(|scheme| event.url.starts_with(scheme));
    Some(())
}

/// Answers at once, because an open dialog blocks the whole tab.
pub fn dialog_opened(
    at: TabEvent,
    (accept, text): &(Option<bool>, Option<String>),
    event: DialogOpening,
) -> Option<()> {
    let accepted = accept.unwrap_or(text.is_some() || matches!(event.r#type.as_str(), "alert" | "beforeunload"));
    at.link.post(HandleJavaScriptDialogParams { accept: accepted, prompt_text: text.clone().or(event.default_prompt) });
    if event.r#type == "beforeunload" && !accepted {
        at.tab.main_frame_mut().abort_navigation(at.now, "the beforeunload dialog was dismissed");
    }
    let dialog = Dialog { r#type: event.r#type, text: shorten(&event.message, DIALOG_CHARACTERS), accepted };
    let text = format!("{} {} {}", dialog.r#type, quote(&dialog.text), if accepted { "accepted" } else { "dismissed" });
    at.publish(Event { dialog: Some(dialog.clone()), ..Event::new("dialog", at.tab_id, text) });
    list(&mut at.record.dialogs, dialog);
    Some(())
}

pub fn file_chooser_opened(at: TabEvent, event: ChooserOpened) -> Option<()> {
    at.record.file_chooser = Some(FileChooser { frame: event.frame_id, node: event.backend_node_id });
    Some(())
}

pub fn drag_intercepted(at: TabEvent, event: DragIntercepted) -> Option<()> {
    at.record.drag_data = Some(event.data);
    Some(())
}

pub fn channel_opened(at: TabEvent) -> Option<()> {
    at.tab.has_side_channel = true;
    Some(())
}

/// A word from our own scripts.
pub fn signalled(at: TabEvent, event: Signal) -> Option<()> {
    match event.payload.as_str() {
        "changed" => at.tab.revision += 1,
        // A guard that may see nothing cannot tell of a miss either.
        "hit" | "unsure" => at.record.hit = Some(true),
        "cookies" => at.unsaved.anything = true,
        "miss" => at.record.hit = Some(false),
        answer if answer.starts_with('{') => at.record.advance_answer = Some(event.payload),
        other => {
            let mut worlds = at.tab.frames.values_mut().filter_map(|frame| frame.isolated.as_mut());
            let sender = worlds.find(|Isolated { world, .. }| {
                world.number == event.execution_context_id && world.link.session() == at.link.session()
            })?;
            sender.own_report = Some(other.strip_prefix("report ")?.into());
        }
    }
    Some(())
}
