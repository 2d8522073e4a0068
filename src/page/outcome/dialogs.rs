//! Dialogs and file choosers, which a page opens and a caller should hear of.

use serde::Deserialize;

use crate::api::proto::Dialog;
use crate::chrome::protocol::page::HandleDialog;
use crate::page::model::{Context, Listed, TabEvent};
use crate::timeline::Event;
use crate::words::{quote, shorten};

const DIALOG_CHARACTERS: usize = 1000;

/// The running action's answer to dialogs.
#[derive(Default)]
struct Answer {
    accept: Option<bool>,
    prompt_text: Option<String>,
}

/// The dialogs that have been answered during an action.
#[derive(Default)]
pub(super) struct Dialogs(pub(super) Listed<Dialog>);

/// The file chooser that an action has opened, until it is answered.
#[derive(Default)]
pub(super) struct OpenChooser(pub(super) Option<FileChooser>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DialogOpening {
    r#type: String,
    message: String,
    default_prompt: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileChooser {
    pub frame_id: String,
    pub backend_node_id: Option<i64>,
}

pub fn answer_with(context: &Context, accept: Option<bool>, prompt_text: Option<String>) {
    *context.state().features.get() = Answer { accept, prompt_text };
}

/// Waits for the running action to open a file chooser, which the caller then answers.
pub(in crate::page) async fn take_file_chooser(context: &Context) -> FileChooser {
    context.until(|state| state.record.features.take::<OpenChooser>().0).await
}

/// Answers at once, because an open dialog blocks the whole tab.
pub(in crate::page) fn on_dialog(at: &mut TabEvent, event: DialogOpening) -> Option<()> {
    let Answer { accept, prompt_text } = at.features.get();
    let accepted = accept.unwrap_or(prompt_text.is_some() || matches!(event.r#type.as_str(), "alert" | "beforeunload"));
    at.link.post(HandleDialog { accept: accepted, prompt_text: prompt_text.clone().or(event.default_prompt) });
    if event.r#type == "beforeunload" && !accepted {
        at.tab.main_frame_mut().abort_navigation(at.now, "the beforeunload dialog was dismissed");
    }
    let dialog =
        Dialog { r#type: event.r#type, text: shorten(&at.redacted_log(event.message), DIALOG_CHARACTERS), accepted };
    let text = format!("{} {} {}", dialog.r#type, quote(&dialog.text), if accepted { "accepted" } else { "dismissed" });
    at.publish(Event { dialog: Some(dialog.clone()), ..Event::new("dialog", at.tab_id, text) });
    at.record.features.get::<Dialogs>().0.add(dialog);
    Some(())
}

pub(in crate::page) fn on_file_chooser(at: &mut TabEvent, chooser: FileChooser) -> Option<()> {
    *at.record.features.get() = OpenChooser(Some(chooser));
    Some(())
}
